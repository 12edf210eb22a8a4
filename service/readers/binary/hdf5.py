"""HDF5: .h5ad, Loom, GCTX, 10x Genomics' .h5, MATLAB's .mat 7.3, and plain files of arrays."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

import h5py
import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError, TooLargeError
from service.readers.binary import tenx
from service.readers.binary.annotated import SCHEMAS, read_annotated
from service.readers.binary.arrays import (
    Variable,
    column_of,
    matlab_object,
    read_variables,
    sparse_matrix,
)
from service.readers.grid import ROW_NAMES, Grid, decoded, text_array
from service.readers.reading import ReadContext, quote

MOST_OBJECTS = 100_000
# Deflate, shuffle, Fletcher-32, SZIP, N-bit, scale-offset, LZF; any other is a plugin to load.
BUILT_IN_FILTERS = {1, 2, 3, 4, 5, 6, 32000}
# What names the rows of a frame that does not say, in AnnData, Loom and GCTX; the first wins.
_INDEX_NAMES = ("_index", "obs_names", "var_names", "CellID", "Gene", "id", "Accession")
_FRAMES = {"raw/var", *(path for each in SCHEMAS.values() for path in (each.rows, each.columns))}


def read_hdf5(file: BinaryIO, context: ReadContext) -> Grid:
    is_matlab = file.read(6) == b"MATLAB"
    with h5py.File(file, "r") as root:
        _refuse_links(root)
        loader = _ArrayLoader(root, is_matlab, context)
        wanted = context.options.variable
        for name, schema in () if is_matlab else SCHEMAS.items():
            if schema.rows in root and schema.columns in root:
                paths = [path for path in (schema.matrix, "raw/X") if path in root]
                paths += [f"{at}/{each}" for at in ("layers", "obsm") for each in root.get(at, ())]
                if wanted and wanted not in paths and wanted in root:  # any other array, as it is
                    break
                context.read_as["format"] = name
                return read_annotated(schema, paths, loader.annotated_part, context)
        if runs := [name for name in root if all(f"{name}/{part}" in root for part in tenx.PARTS)]:
            return tenx.read_groups(root, runs, loader.array, context)
        context.read_as["format"] = "mat" if is_matlab else "hdf5"
        return read_variables(list(loader.variables()), context)


def _refuse_links(root: Any) -> None:
    links: list[tuple[bytes, int]] = []

    def note(name: bytes, info: Any) -> bool | None:
        links.append((name, info.type))
        return len(links) > MOST_OBJECTS or None

    root.id.links.visit(note, info=True)
    if len(links) > MOST_OBJECTS:
        raise TooLargeError(
            f"The file has more than the limit of {MOST_OBJECTS:,} objects. Save the matrix alone."
        )
    for name, kind in links:
        if kind not in (h5py.h5l.TYPE_HARD, h5py.h5l.TYPE_SOFT):
            raise _points_elsewhere(name.decode(errors="replace"))


def _points_elsewhere(name: str) -> InputError:
    return InputError(
        f"{quote(name)} points to another file, which is never opened. Save the data itself."
    )


class _ArrayLoader:
    """Reads a file's arrays, holding their total size to the limits."""

    def __init__(self, root: Any, is_matlab: bool, context: ReadContext) -> None:
        self.root = root
        self.is_matlab = is_matlab
        self.limits = context.limits
        self.n_bytes = 0

    def variables(self) -> Iterator[Variable]:
        paths: list[str] = []
        self.root.visit(paths.append)
        passed_over: tuple[str, ...] = ("#",)
        for path in paths:
            if path.startswith(passed_over):
                continue
            node = self.root[path]
            if "pandas_type" in node.attrs:
                # Its columns are spread over several arrays, and its text is pickled.
                raise InputError("The file was written by pandas' to_hdf. Use to_parquet instead.")
            if "MATLAB_object_decode" in node.attrs:  # its numbers are handles, not data
                passed_over += (f"{path}/",)
                yield matlab_object(path, _attribute(node, "MATLAB_class"))
            elif shape := _sparse_shape(node):
                passed_over += (f"{path}/",)
                yield Variable(path, shape, True, partial(self.matrix, node))
            elif isinstance(node, h5py.Dataset) and node.shape and "MATLAB_empty" not in node.attrs:
                shape = node.shape[::-1] if self.is_matlab else node.shape
                is_text = _attribute(node, "MATLAB_class") == "char"
                is_numeric = node.dtype.kind in "buif" and not is_text
                shape = shape[:1] if is_text else shape
                yield Variable(path, shape, is_numeric, partial(self.matrix, node))

    def matrix(self, node: Any) -> Any:
        shape = _sparse_shape(node)
        if shape is None:
            return self._matlab_array(node) if self.is_matlab else self.array(node)
        self.limits.check_sparse(shape, 0)
        layout = _attribute(node, "encoding-type") or _attribute(node, "h5sparse_format")
        parts = ("data", "ir", "jc") if self.is_matlab else ("data", "indices", "indptr")
        arrays = [self.array(node[part]) for part in parts]
        return sparse_matrix("csr" if "csr" in layout else "csc", arrays, shape, self.limits)

    def _matlab_array(self, node: Any) -> Array:
        # MATLAB stores columns first, and text as UTF-16 code units.
        array, kind = self.array(node).T, _attribute(node, "MATLAB_class")
        if kind == "char":
            rows = np.atleast_2d(array).astype("<u2")
            return np.array([row.tobytes().decode("utf-16le").rstrip("\0 ") for row in rows])
        if kind == "cell":
            cells = [self._matlab_array(self.root[cell]).ravel()[0] for cell in array.ravel()]
            return np.array(cells).reshape(array.shape)
        return array

    def array(self, dataset: Any) -> Array:
        plan = dataset.id.get_create_plist()
        if plan.get_layout() == h5py.h5d.VIRTUAL or plan.get_external_count():
            raise _points_elsewhere(dataset.name)
        if {plan.get_filter(i)[0] for i in range(plan.get_nfilters())} - BUILT_IN_FILTERS:
            raise InputError(
                f"{quote(dataset.name)} uses a compression plugin. Save it with gzip or none."
            )
        self.limits.check_cells(dataset.size)
        self.n_bytes += max(dataset.size, math.prod(dataset.chunks or ())) * dataset.dtype.itemsize
        self.limits.check_bytes(self.n_bytes)
        return np.asarray(dataset[()])

    def annotated_part(self, path: str) -> Any:
        node = self.root[path]
        is_frame = path in _FRAMES or _attribute(node, "encoding-type") == "dataframe"
        return self._frame(node) if is_frame else self.matrix(node)

    def _frame(self, node: Any) -> dict[str, Array]:
        if isinstance(node, h5py.Dataset):
            records = self.array(node)
            index, *names = records.dtype.names or ()
            columns = {name: column_of(records[name]) for name in names}
            return columns | {ROW_NAMES: column_of(records[index])}
        index = _attribute(node, "_index") or next((n for n in _INDEX_NAMES if n in node), "")
        # A name with a slash is stored as a path, so only the declared order has it whole.
        names = [str(name) for name in node.attrs.get("column-order", node)]
        names = [name for name in names if name not in (index, "__categories")]
        columns = {name: self._column(node, name) for name in names if _is_column(node.get(name))}
        return columns | ({ROW_NAMES: self._column(node, index)} if index else {})

    def _column(self, frame: Any, name: str) -> Array:
        node = frame[name]
        if isinstance(node, h5py.Dataset):
            values = self._values(node)
            if name not in frame.get("__categories", ()):
                return values
            return decoded(values, self._column(frame["__categories"], name))
        if "codes" in node:
            return decoded(self.array(node["codes"]), self._column(node, "categories"))
        values = self._values(node["values"])
        codes = np.where(self.array(node["mask"]), -1, np.arange(len(values)))
        return decoded(codes, values)

    def _values(self, dataset: Any) -> Array:
        values = self.array(dataset)
        is_truth = values.dtype.kind == "b"
        return column_of(text_array(["False", "True"])[values.astype(int)] if is_truth else values)


def _is_column(node: Any) -> bool:
    """Among a Loom file's attributes are also embeddings and records."""
    if isinstance(node, h5py.Dataset):
        return sum(length != 1 for length in node.shape) <= 1 and not node.dtype.names
    return node is not None


def _sparse_shape(node: Any) -> tuple[int, ...] | None:
    if not isinstance(node, h5py.Group):
        return None
    if "MATLAB_sparse" in node.attrs:
        return int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
    shape = node.attrs.get("shape", node.attrs.get("h5sparse_shape"))
    return tuple(map(int, shape)) if shape is not None and "indptr" in node else None


def _attribute(node: Any, name: str) -> str:
    value = node.attrs.get(name, "")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
