"""A result field as a table, with names along its axes."""

import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from algorithms.core.errors import InputError
from algorithms.core.fields import Axis
from algorithms.methods.outputs import component_names
from algorithms.model.rows import Column, as_column
from algorithms.model.run import Run
from algorithms.operations.catalog import OPERATIONS
from service.results.encodings import as_array

_NAMED_BY_FIELD = {"class": "classes", "value": "values", "feature": "columns"}


def field_table(run: Run, name: str) -> list[Column]:
    """The last axis of a matrix runs across; the others run down, each named in a column."""
    field = OPERATIONS[run.spec.operation].fields(run.method).get(name)
    if field is None:
        raise InputError(f"A verdict is not a table; fetch {name}.json.")
    array = as_array(name, run.fields[name])
    axes = field.axes_for(SimpleNamespace(**run.params))[: array.ndim]
    down = axes[:-1] if array.ndim > 1 else axes
    lengths = array.shape[: len(down)]
    cells = array.reshape(math.prod(lengths), array.shape[-1] if array.ndim > 1 else 1)
    header: Sequence[Any] = [name]
    if array.ndim > 1:
        numbered = [f"{axes[-1]}_{index}" for index in range(cells.shape[1])]
        header = _names_along(axes[-1], cells.shape[1], run, name) or numbered

    before: list[Column] = []
    after: list[Column] = []
    positions = np.indices(lengths).reshape(len(down), -1) if down else ()
    for axis, length, at in zip(down, lengths, positions, strict=True):
        if axis == "row":
            rows = run.rows
            if rows.row_names is not None:
                before.append(as_column(rows.row_names, rows.annotations[rows.row_names][at]))
            elif length < run.source.summary.n_rows:
                before.append(Column("row", rows.source_indices[at] + 1))
            if rows.labels:
                after.append(Column(rows.labels.name, np.array(rows.labels.values(), object)[at]))
        elif names := _names_along(axis, length, run, name):
            title = "column" if axis == "given" else axis
            before.append(Column(title, np.array(names, object)[at]))
        elif len(down) > 1:
            before.append(Column(axis, at))
    values = [Column(str(title), each) for title, each in zip(header, cells.T, strict=True)]
    return [*before, *values, *after]


def _names_along(axis: Axis, length: int, run: Run, field: str) -> Sequence[Any] | None:
    if field == "columns":  # its values are the names
        return None
    match axis:
        case "component":
            return component_names(run.method.name, length)
        case "column" if run.model.last.options.prepare.pca and field != "reconstruction":
            return component_names("pca", length)
        case "column" | "given":
            return run.model.last.selection.column_names()
        case "merge_column":
            return "first", "second", "height", "size"
        case "group":
            return [each["group"] for each in run.fields["groups"]]
        case "snapshot":
            return run.params.get("snapshots")
    return run.fields.get(_NAMED_BY_FIELD[axis]) if axis in _NAMED_BY_FIELD else None
