"""Result fields as JSON, NPY and CSV."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from types import SimpleNamespace
from typing import Any

import numpy as np
import orjson
from numpy.lib.format import write_array_header_1_0

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.core.fields import Axis, Field
from algorithms.data.table import Summary, Table
from algorithms.results import embedding_columns
from algorithms.spec import FitOptions, Spec

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")


@dataclass(frozen=True)
class Legend:
    """What names the positions along a field's axes."""

    method: str
    axes: tuple[Axis, ...]
    rows: Table
    """Holds the labels and row names of the result's rows."""
    names: Mapping[Axis, Sequence[Any] | None]

    def along(self, axis: Axis, length: int) -> Sequence[Any] | None:
        if axis == "component":
            return embedding_columns(self.method, length)
        names = self.names.get(axis)
        return None if names is None else list(names)


def legend_of(
    field: Field,
    spec: Spec,
    params: Mapping[str, Any] | None,
    trained_on: Summary,
    rows: Table,
    fields: Mapping[str, Any],
) -> Legend:
    """`spec` and `trained_on` are those of the fit or the sweep that the field comes from."""
    assert isinstance(spec, FitOptions)
    columns = trained_on.column_names()
    if spec.prepare.pca and field.name != "reconstruction":
        columns = embedding_columns("pca", spec.prepare.pca)
    names: dict[Axis, Sequence[Any] | None] = {
        "column": columns,
        "class": fields.get("classes"),
        "value": fields.get("values"),
        "snapshot": (params or {}).get("snapshots"),
    }
    axes = field.axes_for(SimpleNamespace(**params or {}))
    return Legend(spec.method, axes, rows, names)


def as_json(value: Any) -> bytes:
    # `default` gets the arrays that are not C-ordered.
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY, default=np.ndarray.tolist)


def as_npy(name: str, value: Any) -> bytes:
    array = _as_array(name, value)
    if array.dtype == object:
        is_text = any(isinstance(cell, str) for cell in array.flat)
        array = array.astype(str if is_text else float)
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def npy_header(dtype: str, shape: tuple[int, ...]) -> bytes:
    file = io.BytesIO()
    write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
    return file.getvalue()


def as_csv(name: str, value: Any, legend: Legend) -> bytes:
    """The last axis of a matrix runs across; the others run down, each named in a column."""
    import polars as pl  # slow to import

    array = _as_array(name, value)
    axes = legend.axes[: array.ndim]
    down = axes[:-1] if array.ndim > 1 else axes
    lengths = array.shape[: len(down)]
    cells = array.reshape(int(np.prod(lengths)), -1) if array.size else np.empty((0, 1))
    header: Sequence[Any] = [name]
    if array.ndim > 1:
        numbered = [f"{axes[-1]}_{index}" for index in range(cells.shape[1])]
        header = legend.along(axes[-1], cells.shape[1]) or numbered

    before: list[tuple[Any, Array]] = []
    after: list[tuple[Any, Array]] = []
    positions = np.indices(lengths).reshape(len(down), -1) if down else ()
    for axis, length, at in zip(down, lengths, positions, strict=True):
        if axis == "row":
            rows = legend.rows
            if rows.row_names is not None:
                before.append((rows.row_names, rows.annotations[rows.row_names][at]))
            if rows.labels:
                after.append((rows.labels.name, np.array(rows.labels.values(), object)[at]))
        elif names := legend.along(axis, length):
            before.append((axis, np.array(names, object)[at]))
        elif len(down) > 1:
            before.append((axis, at))

    columns = [*before, *zip(header, cells.T, strict=True), *after]
    frame = pl.DataFrame(
        pl.Series(title, [*map(_as_text, column)], pl.String)
        if column.dtype == object
        else pl.Series(title, column)
        for title, (_, column) in zip(_titles(columns), columns, strict=True)
    )
    file = io.BytesIO()
    frame.write_csv(file)
    return file.getvalue()


def _as_array(name: str, value: Any) -> Array:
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


def _as_text(cell: Any) -> str | None:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) else cell
    return None if cell is None else str(cell)


def _titles(columns: Sequence[tuple[Any, Array]]) -> list[str]:
    titles: dict[str, None] = {}
    for name, _ in columns:
        title = _as_text(name) or "row"
        while title in titles:
            title += "_"
        titles[title] = None
    return list(titles)
