"""Data in memory: pandas and Polars frames, AnnData and arrays.

They are known by their attributes, so that none of those libraries need be installed. Every
array is copied, since a grid is used up and a table must not change with the caller's data.
"""

from operator import attrgetter
from typing import Any

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from service.readers.binary.annotated import SCHEMAS, read_annotated
from service.readers.binary.arrays import column_of, grid_of
from service.readers.binary.frames import NamedColumn, cell_text, frame_grid, polars_grid
from service.readers.grid import ROW_NAMES, Grid, as_text, text_array
from service.readers.reading import ReadContext
from service.readers.text.json_tables import grid_of_document


def grid_of_object(data: Any, context: ReadContext) -> Grid:
    if hasattr(data, "obsm") and not hasattr(data, "iloc"):
        context.read_as["format"] = "anndata"
        return _annotated_grid(data, context)
    if hasattr(data, "collect_schema") or hasattr(data, "iloc") or hasattr(data, "to_frame"):
        context.read_as["format"] = "frame"
        frame = data if hasattr(type(data), "columns") else data.to_frame()
        if hasattr(frame, "iloc"):
            return _pandas_grid(frame, context)
        return polars_grid(frame.lazy().collect(), {}, context)
    context.read_as["format"] = "array"
    if isinstance(data, list | tuple | dict) or getattr(data, "dtype", None) == np.dtype(object):
        return grid_of_document(_plain(data), context)
    if not (hasattr(data, "tocsr") or hasattr(data, "__array__")):
        raise InputError(
            f"The data is a {type(data).__name__}. Give a frame, an AnnData, an array, a list of "
            "rows or a file's Path."
        )
    return grid_of(_copy(data), context)


def _plain(value: Any) -> Any:
    """As JSON would hold it."""
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if hasattr(value, "tolist"):
        return _plain(value.tolist()) if getattr(value, "dtype", None) == "O" else value.tolist()
    return value if isinstance(value, str | int | float | None) else str(value)


def _copy(matrix: Any) -> Any:
    if hasattr(matrix, "tocsr"):
        return matrix.tocsr(copy=True)
    if np.ma.is_masked(matrix):
        return matrix.astype(np.float64).filled(np.nan)
    return np.array(np.asarray(matrix), order="C")


def _pandas_grid(frame: Any, context: ReadContext) -> Grid:
    index = frame.index
    is_default = index.names == [None] and index.dtype.kind in "iu"
    is_default = is_default and np.array_equal(index, np.arange(len(index)))
    levels = [] if is_default else map(index.get_level_values, range(index.nlevels))
    series = [(_name(name), each) for name, each in frame.items()]
    return frame_grid(
        [(_name(level.name), _values(level)) for level in levels],
        [part for name, each in series for part in _spread(name, each)],
        {name for name, each in series if each.dtype.name == "category"},
        context,
    )


def _name(name: Any) -> str:
    if isinstance(name, tuple):
        return "_".join(filter(None, map(_name, name)))
    return "" if name is None else str(name)


def _spread(name: str, series: Any) -> list[NamedColumn]:
    """A column of vectors as one column for each element, without a detour through text."""
    cells = series.to_numpy() if series.dtype == object else ()
    if len(cells) and all(isinstance(cell, np.ndarray | list) for cell in cells):
        matrix = np.array(list(cells)) if len(set(map(np.shape, cells))) == 1 else np.empty(0)
        if matrix.ndim == 2 and matrix.dtype.kind in "iuf":
            return [(f"{name}_{i}", matrix[:, i]) for i in range(matrix.shape[1])]
    return [(name, _values(series))]


def _values(series: Any) -> Array:
    """A pandas column or index as numbers, or as text and None."""
    is_missing = np.asarray(series.isna())
    dtype = series.dtype.categories.dtype if series.dtype.name == "category" else series.dtype
    if dtype.kind in "iuf" and not is_missing.any():
        return np.array(series.to_numpy(getattr(dtype, "numpy_dtype", None)))
    if dtype.kind in "iuf":
        return np.array(series.astype(np.float64).to_numpy())
    cells = zip(series.tolist(), is_missing.tolist(), strict=True)
    return text_array([None if missing else cell_text(cell) for cell, missing in cells])


def _annotated_grid(data: Any, context: ReadContext) -> Grid:
    def load(path: str) -> Any:
        group, _, name = path.partition("/")
        is_entry = group in ("layers", "obsm")
        part = getattr(data, group)[name] if is_entry else attrgetter(path.replace("/", "."))(data)
        if hasattr(part, "iloc"):
            columns = {_name(name): column_of(_values(each)) for name, each in part.items()}
            return columns | {ROW_NAMES: as_text(_values(part.index))}
        return _copy(part.to_memory() if hasattr(part, "to_memory") else part)

    paths = [path for path, part in (("X", data.X), ("raw/X", data.raw)) if part is not None]
    paths += [
        f"{each}/{name}" for each in ("layers", "obsm") for name in getattr(data, each) if name
    ]
    return read_annotated(SCHEMAS["h5ad"], paths, load, context)
