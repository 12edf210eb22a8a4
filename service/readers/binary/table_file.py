"""A table that has been read already, as the Python client sends it. Nothing in it is guessed at.

The file is a signature and then .npy arrays, one after another. The first array holds the bytes of
a JSON object: the reader's `warnings`, the table's plain `values`, and the names of the `arrays`
that follow. Both are as `algorithms.model.codec` names them.
"""

import io
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import orjson
from numpy.lib import format as npy
from pydantic import BaseModel, PositiveInt

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.core.validation import Strict, parse
from algorithms.data.labels import Label, Labels
from algorithms.data.summary import Kind
from algorithms.data.table import Table
from algorithms.model.codec import decode_table, encode_table
from service.readers.binary.arrays import checked_sparse
from service.readers.binary.numpy_files import read_header
from service.readers.columns.distances import with_kind
from service.readers.options import Limits, ReadOptions
from service.readers.reading import ReadContext, size_of
from service.readers.signatures import TABLE_SIGNATURE

_PIECE_BYTES = 1 << 20


class _Index(Strict):
    warnings: list[str]
    values: dict[str, Any]
    arrays: list[str]


class _LabelColumn(Strict):
    name: str
    classes: list[Label]


class _About(BaseModel, defer_build=True):
    shape: tuple[PositiveInt, int]
    columns: list[str] | None
    label: _LabelColumn | None
    annotations: list[str]
    row_names: str | None
    image_shape: list[PositiveInt] | None
    kind: Kind
    dropped: list[str] = []


def dump_table(table: Table, warnings: Sequence[str]) -> list[bytes | memoryview]:
    """The file in pieces, which share the table's memory."""
    values = encode_table(table)
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    plain = {name: value for name, value in values.items() if name not in arrays}
    index = {"warnings": list(warnings), "values": plain, "arrays": list(arrays)}
    text = orjson.dumps(index, option=orjson.OPT_SERIALIZE_NUMPY, default=str)
    pieces: list[bytes | memoryview] = [TABLE_SIGNATURE]
    for array in map(np.ascontiguousarray, (np.frombuffer(text, np.uint8), *arrays.values())):
        header = io.BytesIO()
        npy.write_array_header_1_0(header, npy.header_data_from_array_1_0(array))
        content = array.reshape(-1).view(np.uint8).data
        pieces.append(header.getvalue())
        pieces += [content[at : at + _PIECE_BYTES] for at in range(0, len(content), _PIECE_BYTES)]
    return pieces


def read_table(file: BinaryIO, context: ReadContext) -> Table:
    """Raises `ValueError`, or an error of looking up what is not there, unless all parts agree."""
    context.read_as["format"] = "lowdim"
    if context.has_labels or context.options != ReadOptions():
        raise InputError("This table has been read already, so it takes no options or labels.")
    size, limits = size_of(file), context.limits
    file.seek(len(TABLE_SIGNATURE))
    index = parse(_Index, orjson.loads(_read_array(file, size).tobytes()))
    values = index.values | {name: _read_array(file, size) for name in index.arrays}
    about = parse(_About, values["about"])
    if file.tell() != size:
        raise ValueError("it goes on after its last array")
    table = decode_table(values)
    _check_matrix(table, about, limits)
    checked = Table.of(
        table.matrix.values,
        columns=table.columns,
        annotations=table.annotations,
        row_names=table.row_names,
        copy=False,
    )
    _check_rows(table)
    context.warnings += index.warnings
    context.change(kind=about.kind)
    return with_kind(replace(table, matrix=checked.matrix, kind="features"), context, guess=False)


def _read_array(file: BinaryIO, size: int) -> Array:
    start = file.tell()
    shape, dtype = read_header(file)
    if dtype.kind not in "biuf" or not 0 <= math.prod(shape) * dtype.itemsize <= size - file.tell():
        raise ValueError("an array is not as its header says")
    file.seek(start)
    return npy.read_array(file, allow_pickle=False)


def _check_matrix(table: Table, about: _About, limits: Limits) -> None:
    matrix = table.matrix
    if matrix.values.shape != about.shape or matrix.shift is not None or matrix.scale is not None:
        raise ValueError("its matrix is not as its index says")
    if about.image_shape is not None and math.prod(about.image_shape) != about.shape[1]:
        raise ValueError("its images are not the size of its rows")
    limits.check_matrix(matrix.values)
    if matrix.is_sparse:
        checked_sparse(matrix.values)


def _check_rows(table: Table) -> None:
    """The annotations need plain values, and the label a known class for each row."""
    for column in table.annotations.values():
        if column.dtype == object and set(map(type, column)) - {str, int, float, type(None)}:
            raise ValueError("a column holds more than text and numbers")
    if labels := table.labels:
        codes, ordered = labels.codes, Labels.of(labels.classes).classes
        if not isinstance(codes, np.ndarray) or codes.shape != table.matrix.shape[:1]:
            raise ValueError("its labels are not as long as the table")
        is_known = codes.dtype == np.int32 and -1 <= codes.min() <= codes.max() < len(ordered)
        if not is_known or ordered != labels.classes:
            raise ValueError("its labels do not match their classes")
