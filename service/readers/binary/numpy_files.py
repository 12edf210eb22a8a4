"""NumPy's .npy and .npz, SciPy's sparse .npz, and MNIST's IDX."""

import math
import struct
from functools import partial
from typing import IO, Any, BinaryIO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from service.readers.binary.arrays import Variable, grid_of, read_variables, sparse_matrix
from service.readers.grid import Grid
from service.readers.options import Limits
from service.readers.reading import ReadContext, size_of

IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
# The arrays that place the values of each of SciPy's layouts.
_INDICES = {"coo": ["row", "col"], "dia": ["offsets"]}
_INDICES |= {layout: ["indices", "indptr"] for layout in ("csr", "csc", "bsr")}


def read_npy(file: BinaryIO, context: ReadContext) -> Grid:
    return grid_of(_load(file, size_of(file), context.limits), context)


def read_npz(file: BinaryIO, context: ReadContext) -> Grid:
    with ZipFile(file) as archive:
        variables = {}
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as stream:
                    shape, dtype = read_header(stream)
                name = member.removesuffix(".npy")
                load = partial(_load_member, archive, member, context.limits)
                variables[name] = Variable(name, shape, dtype.kind in "buifc", load)
        if {"format", "shape", "data"} <= variables.keys():
            matrix = _take_sparse(variables, context.limits)
            variables["data"] = Variable("data", matrix.shape, True, lambda: matrix)
        return read_variables(list(variables.values()), context)


def read_idx(file: BinaryIO, context: ReadContext) -> Grid:
    size = size_of(file)
    _, _, code, n_axes = file.read(4)
    shape = struct.unpack(f">{n_axes}I", file.read(4 * n_axes))
    dtype = np.dtype(IDX_TYPES[code])
    context.limits.check_cells(math.prod(shape))
    _check_length(shape, dtype, size - file.tell())
    return grid_of(np.frombuffer(file.read(), dtype).reshape(shape), context)


def read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    is_first_version = npy.read_magic(stream) == (1, 0)
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read(stream)
    return shape, dtype


def _load(stream: IO[bytes], size: int, limits: Limits) -> Array:
    shape, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(
            "The array holds Python objects, which are never unpickled. Save it again after "
            "astype(float), or astype(str) for labels."
        )
    limits.check_cells(math.prod(shape) * len(dtype.names or [0]))
    _check_length(shape, dtype, size - stream.tell())
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


def _load_member(archive: ZipFile, member: str, limits: Limits) -> Array:
    with archive.open(member) as stream:
        return _load(stream, archive.getinfo(member).file_size, limits)


def _check_length(shape: tuple[int, ...], dtype: np.dtype[Any], n_bytes: int) -> None:
    needed = math.prod(shape) * dtype.itemsize
    if n_bytes != needed or not dtype.itemsize:
        raise InputError(
            f"The file declares an array of shape {shape}, which takes {needed:,} bytes, but "
            f"holds {n_bytes:,}. Save one whole array, and send it again."
        )


def _take_sparse(variables: dict[str, Variable], limits: Limits) -> Any:
    """Puts together the arrays that scipy.sparse.save_npz writes, which are then no variables."""
    layout, shape, values = (variables.pop(name).load() for name in ("format", "shape", "data"))
    layout = layout.astype(str).item()
    variables.pop("_is_array", None)
    arrays = (variables.pop(name).load() for name in _INDICES[layout])
    indices = variables.pop("coords").load() if "coords" in variables else arrays
    return sparse_matrix(layout, [values, *indices], tuple(shape.tolist()), limits)
