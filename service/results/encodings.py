"""Result fields as JSON and NPY."""

import io
from itertools import zip_longest
from typing import Any

import numpy as np
import orjson
from numpy.lib.format import write_array_header_1_0

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError, TooLargeError

_MAX_TEXT_BYTES = 256 << 20


def as_json(value: Any) -> bytes:
    # `default` gets the arrays that are not C-ordered.
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY, default=np.ndarray.tolist)


def as_npy(name: str, value: Any) -> bytes:
    array = as_array(name, value)
    if array.dtype == object:
        is_text = any(isinstance(cell, str) for cell in array.flat)
        if (
            is_text
            and 4 * array.size * max(len(str(cell)) for cell in array.flat) > _MAX_TEXT_BYTES
        ):
            raise TooLargeError(
                f"In .npy, each text of {name} is padded to the length of the longest, which takes "
                f"over {_MAX_TEXT_BYTES:,} bytes. Fetch it as {name}.json."
            )
        array = array.astype(str if is_text else float)
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def npy_header(dtype: str, shape: tuple[int, ...]) -> bytes:
    file = io.BytesIO()
    write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
    return file.getvalue()


def as_array(name: str, value: Any) -> Array:
    if isinstance(value, np.ndarray):
        return value
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict) for item in items):
        raise InputError(f"{name} is not an array; fetch it as {name}.json.")
    if items and all(isinstance(item, list) for item in items):
        value = list(zip(*zip_longest(*items), strict=True))  # a sweep's curves differ in length
    loose = np.array(value, object)
    is_plain = all(isinstance(cell, int | float) for cell in loose.flat)
    return np.array(value) if is_plain else loose
