"""Matrix Market, and MATLAB's .mat before version 7.3."""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

import scipy.io

from service.readers.binary.arrays import Variable, matlab_object, matrix_grid, read_variables
from service.readers.grid import Grid
from service.readers.options import Limits
from service.readers.reading import ReadContext

_NOT_NUMERIC = {"char", "cell", "struct", "object", "function", "opaque", "unknown"}
_COMPRESSED = 15


def read_matrix_market(file: BinaryIO, context: ReadContext) -> Grid:
    is_cell_ranger = b"\n%metadata_json:" in file.read(200)  # which writes genes × cells
    file.seek(0)
    grid = matrix_grid(load_matrix_market(file, context))
    grid.samples_in_columns = is_cell_ranger
    return grid


def load_matrix_market(file: BinaryIO, context: ReadContext) -> Any:
    # SciPy's parser reads past the end of a last line that has no line end.
    text = file.read() + b"\n"
    if b"\0" in text:
        raise ValueError("it has a NUL byte")
    n_rows, n_columns, n_stored, layout, _, symmetry = scipy.io.mminfo(io.BytesIO(text))
    if layout == "array":
        context.limits.check_cells(n_rows * n_columns)
    else:
        mirrored = 1 if symmetry == "general" else 2
        context.limits.check_sparse((n_rows, n_columns), n_stored * mirrored)
    if not n_rows * n_columns or n_stored > len(text):
        raise ValueError("its entries do not match its size line")
    if symmetry != "general" and n_rows != n_columns:
        raise ValueError("it is symmetric but not square")
    _check_entries(text)
    return scipy.io.mmread(io.BytesIO(text), spmatrix=False)


def _check_entries(text: bytes) -> None:
    """SciPy stops at the first character it does not expect, so it would read 1,5 as 1."""
    lines = io.BytesIO(text)
    is_integer = b"integer" in lines.readline().lower()
    while lines.readline().lstrip()[:1] in (b"%", b"") and lines.tell() < len(text):
        pass
    allowed = b"0123456789+- \t\r\n" + (b"" if is_integer else b".eEnNaAiIfF")
    start = lines.tell()
    if stray := lines.read().translate(None, allowed):
        line = text.count(b"\n", 0, text.index(stray[:1], start)) + 1
        raise ValueError(f"line {line} has {stray[:1].decode('latin-1')!r} in a number")


def read_mat(file: BinaryIO, context: ReadContext) -> Grid:
    _check_unpacked_size(file, context.limits)
    is_version_4 = scipy.io.matlab.matfile_version(file)[0] == 0
    # One variable at a time, since SciPy cannot list a file that has any of MATLAB's objects.
    parts = [("all", file)] if is_version_4 else scipy.io.matlab.varmats_from_mat(file)
    return read_variables(
        [each for name, part in parts if name for each in _variables(name, part, context.limits)],
        context,
    )


def _variables(stored_as: str, file: BinaryIO, limits: Limits) -> Iterator[Variable]:
    try:
        listed = scipy.io.whosmat(file)
    except TypeError:  # an object has no shape to list
        yield _object(stored_as, scipy.io.loadmat(file, spmatrix=False)[stored_as])
        return
    for name, shape, kind in listed:
        load = partial(_load, file, name, shape, kind, limits)
        if kind == "struct" and shape == (1, 1):
            yield from _fields(name, load(), limits)
        elif not name.startswith("__"):
            yield Variable(name, shape, kind not in _NOT_NUMERIC, load)


def _fields(name: str, record: Any, limits: Limits) -> Iterator[Variable]:
    """The arrays in a struct, named as version 7.3 names them."""
    for field in record.dtype.names or ():
        path, value = f"{name}/{field}", record[field].item()
        if isinstance(value, scipy.io.matlab.MatlabOpaque):
            yield _object(path, value)
        elif value.dtype.names and value.shape == (1, 1):
            yield from _fields(path, value, limits)
        else:
            is_numeric = value.dtype.kind in "buifc"
            yield Variable(path, value.shape, is_numeric, partial(limits.check_matrix, value))


def _object(name: str, value: scipy.io.matlab.MatlabOpaque) -> Variable:
    return matlab_object(name, value["_Class"].item())


def _load(file: BinaryIO, name: str, shape: tuple[int, ...], kind: str, limits: Limits) -> Any:
    if kind == "sparse":
        limits.check_sparse(shape, 0)
    else:
        limits.check_cells(math.prod(shape))
    return limits.check_matrix(scipy.io.loadmat(file, variable_names=[name], spmatrix=False)[name])


def _check_unpacked_size(file: BinaryIO, limits: Limits) -> None:
    """A compressed variable begins with its own unpacked length."""
    order = {b"IM": "<", b"MI": ">"}.get(file.read(128)[126:])
    total = 0
    while order and len(tag := file.read(8)) == 8:
        kind, length = struct.unpack(f"{order}II", tag)
        end = file.tell() + length
        if kind == _COMPRESSED:
            inner = zlib.decompressobj().decompress(file.read(min(length, 4096)), 8)
            total += struct.unpack(f"{order}II", inner)[1]
            limits.check_bytes(total)
        file.seek(end)
    file.seek(0)
