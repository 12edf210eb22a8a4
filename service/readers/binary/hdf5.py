"""HDF5: AnnData's .h5ad, MATLAB's .mat 7.3, and plain files of arrays."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

import h5py
import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError, TooLargeError
from service.readers.binary.arrays import (
    Variable,
    column_of,
    compressed,
    grid_of,
    oriented,
    read_variables,
)
from service.readers.columns.labels import LABEL_NAMES
from service.readers.columns.roles import ROW_NAMES, label_option
from service.readers.grid import Grid, find_name, from_columns, is_whole
from service.readers.options import ReadOptions
from service.readers.reading import ReadContext, listing, quote

MOST_OBJECTS = 100_000
# Deflate, shuffle, Fletcher-32, SZIP, N-bit, scale-offset, LZF; any other is a plugin to load.
BUILT_IN_FILTERS = {1, 2, 3, 4, 5, 6, 32000}


def read_hdf5(file: BinaryIO, context: ReadContext) -> Grid:
    is_matlab = file.read(6) == b"MATLAB"
    with h5py.File(file, "r") as root:
        _refuse_links(root)
        store = _Store(root, is_matlab, context)
        if not is_matlab and "obs" in root and "var" in root:
            context.read_as["format"] = "h5ad"
            return _read_anndata(store, context)
        context.read_as["format"] = "mat" if is_matlab else "hdf5"
        return read_variables(list(store.variables(root)), context)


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


class _Store:
    """Reads a file's arrays, holding their total size to the limits."""

    def __init__(self, root: Any, is_matlab: bool, context: ReadContext) -> None:
        self.root = root
        self.is_matlab = is_matlab
        self.limits = context.limits
        self.n_bytes = 0

    def variables(self, group: Any) -> Iterator[Variable]:
        paths: list[str] = []
        group.visit(paths.append)
        inside_sparse: tuple[str, ...] = ("#",)
        for path in paths:
            if path.startswith(inside_sparse):
                continue
            node = group[path]
            if "pandas_type" in node.attrs:
                # Its columns are spread over several arrays, and its text is pickled.
                raise InputError("The file was written by pandas' to_hdf. Use to_parquet instead.")
            if shape := self.sparse_shape(node):
                inside_sparse += (f"{path}/",)
                yield Variable(path, shape, True, partial(self.matrix, node))
            elif isinstance(node, h5py.Dataset) and node.shape and "MATLAB_empty" not in node.attrs:
                shape = node.shape[::-1] if self.is_matlab else node.shape
                is_text = _attribute(node, "MATLAB_class") == "char"
                is_numeric = node.dtype.kind in "buif" and not is_text
                shape = shape[:1] if is_text else shape
                yield Variable(path, shape, is_numeric, partial(self.matrix, node))

    def sparse_shape(self, node: Any) -> tuple[int, ...] | None:
        if not isinstance(node, h5py.Group):
            return None
        if "MATLAB_sparse" in node.attrs:
            return int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
        shape = node.attrs.get("shape", node.attrs.get("h5sparse_shape"))
        return tuple(map(int, shape)) if shape is not None and "indptr" in node else None

    def matrix(self, node: Any) -> Any:
        shape = self.sparse_shape(node)
        if shape is None:
            return self._matlab_array(node) if self.is_matlab else self.array(node)
        self.limits.check_sparse(shape, 0)
        layout = _attribute(node, "encoding-type") or _attribute(node, "h5sparse_format")
        parts = ("data", "ir", "jc") if self.is_matlab else ("data", "indices", "indptr")
        arrays = tuple(self.array(node[part]) for part in parts)
        return compressed("csr" if layout.startswith("csr") else "csc", arrays, shape)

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

    def frame(self, node: Any) -> tuple[Array, dict[str, Array]]:
        """The index and the columns of one of AnnData's tables."""
        if isinstance(node, h5py.Dataset):
            records = self.array(node)
            columns = {name: column_of(records[name]) for name in records.dtype.names or ()}
            return columns.pop(next(iter(columns))), columns
        index = _attribute(node, "_index") or "_index"
        names = [name for name in node if name not in (index, "__categories")]
        order = [str(name) for name in node.attrs.get("column-order", ())]
        names = order if sorted(order) == sorted(names) else names
        return self._column(node, index), {name: self._column(node, name) for name in names}

    def _column(self, frame: Any, name: str) -> Array:
        node = frame[name]
        if isinstance(node, h5py.Dataset):
            values = column_of(self.array(node))
            if name not in frame.get("__categories", ()):
                return values
            return _decode(values, self._column(frame["__categories"], name))
        if "codes" in node:
            return _decode(self.array(node["codes"]), self._column(node, "categories"))
        values = column_of(self.array(node["values"]))
        codes = np.where(self.array(node["mask"]), -1, np.arange(len(values)))
        return _decode(codes, values)


def _decode(codes: Array, categories: Array) -> Array:
    """A code of -1 is a missing value."""
    missing = np.array([None if categories.dtype == object else np.nan])
    decoded: Array = np.concatenate([categories, missing])[codes]
    return decoded


def _attribute(node: Any, name: str) -> str:
    value = node.attrs.get(name, "")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _read_anndata(store: _Store, context: ReadContext) -> Grid:
    root, wanted = store.root, context.options.variable or "X"
    paths = [path for path in ("X", "raw/X") if path in root]
    paths += [f"{group}/{name}" for group in ("layers", "obsm") for name in root.get(group, ())]
    found = find_name(wanted, paths)
    if found is None:
        found = find_name(wanted, [path.rpartition("/")[2] for path in paths])
    if found is None:
        raise InputError(
            f"There is no matrix {quote(wanted)}. Set the variable option to one of: "
            f"{listing(list(map(quote, paths)))}.",
            "/variable",
        )
    path = context.read_as["variable"] = paths[found]
    if _attribute(root[path], "encoding-type") == "dataframe":
        _, features = store.frame(root[path])
        grid = from_columns(list(features), list(features.values()))
    else:
        grid = grid_of(store.matrix(root[path]), replace(context, options=ReadOptions()))
    cells, columns = store.frame(root["obs"])
    grid.annotations, grid.row_names = columns | {ROW_NAMES: cells}, ROW_NAMES
    if not path.startswith("obsm/"):
        genes, _ = store.frame(root["raw/var" if path == "raw/X" else "var"])
        grid.names = [str(gene) for gene in genes.tolist()]
    fits = all(len(column) == grid.n_rows for column in grid.annotations.values())
    if not fits or (grid.names is not None and len(grid.names) != grid.n_columns):
        raise ValueError("its cells and genes do not match its matrix")
    grid = oriented(grid, context)
    _take_labels(grid, context)
    return grid


def _take_labels(grid: Grid, context: ReadContext) -> None:
    names = [name for name in grid.annotations if name != ROW_NAMES]
    if chosen := label_option(context):
        found = find_name(chosen, names)
        if found is None:
            raise InputError(
                f"The cells have no annotation {quote(chosen)}. For label, give one of: "
                f"{listing(list(map(quote, names)), 30)}.",
                "/label",
            )
        grid.labels = names[found], grid.annotations.pop(names[found])
    elif context.options.label is None and not context.has_labels:
        text = [name for name in names if grid.annotations[name].dtype == object]
        named = [
            name
            for name in names
            if name.lower() in LABEL_NAMES and (name in text or is_whole(grid.annotations[name]))
        ]
        repeated = [name for name in text if len(set(grid.annotations[name])) < grid.n_rows]
        if named or len(repeated) == 1:
            name = (named or repeated)[0]
            grid.labels = name, grid.annotations.pop(name)
            context.warn_of_label(f"annotation {quote(name)}")
