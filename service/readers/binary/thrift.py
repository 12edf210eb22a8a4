"""Thrift's compact protocol, as far as a Parquet footer needs it.

polars does not tell the sizes that a footer declares.
"""

import io
from typing import Any

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)


def read_struct(stream: io.BytesIO) -> dict[int, Any]:
    """A structure's fields by their numbers. Damage raises `ValueError` or `RecursionError`."""
    fields, number = {}, 0
    while header := _byte(stream):
        step, kind = divmod(header, 16)
        number = number + step if step else _integer(stream)
        fields[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else _value(stream, kind)
    return fields


def _value(stream: io.BytesIO, kind: int) -> Any:
    if kind in (_I16, _I32, _I64):
        return _integer(stream)
    if kind == _STRUCT:
        return read_struct(stream)
    if kind in (_LIST, _SET):
        length, element = divmod(_byte(stream), 16)
        return [_value(stream, element) for _ in range(length if length < 15 else _varint(stream))]
    if kind == _BINARY:
        return stream.read(_varint(stream))
    if kind in (_TRUE, _FALSE, _BYTE, _DOUBLE):
        return bytes(_byte(stream) for _ in range(8 if kind == _DOUBLE else 1))
    raise ValueError("its footer has a field of an unknown type")


def _integer(stream: io.BytesIO) -> int:
    zigzag = _varint(stream)
    return (zigzag >> 1) ^ -(zigzag & 1)


def _varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = _byte(stream)
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise ValueError("its footer has an overlong number")


def _byte(stream: io.BytesIO) -> int:
    if not (byte := stream.read(1)):
        raise ValueError("its footer ends early")
    return byte[0]
