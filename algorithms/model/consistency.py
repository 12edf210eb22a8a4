"""What a saved model holds, and the checks that let kernels trust its arrays' shapes."""

from typing import Any

import numpy as np

from algorithms.core.fields import AtMost, Axis, Field
from algorithms.core.validation import parse
from algorithms.data.table import Table
from algorithms.model.chain import Link, Model
from algorithms.preparation.pipeline import Preparation
from algorithms.preparation.selection import Selection

_STORED_TYPES = (np.uint8, np.float32, np.float64)
_TRAINING_AXES = {"row", "iteration"}


def saved_fields(link: Link) -> list[Field]:
    """The state, and the result fields that describe the model rather than its training."""
    method = link.method
    needed = [method.output.field] if method.needs_training else []
    results = [
        each
        for each in method.fields
        if each.name in needed or not (each.extra or each.optional or _TRAINING_AXES & {*each.axes})
    ]
    declared = [*Preparation.state_fields(link.options.prepare), *results, *method.state]
    return [each for each in declared if not each.optional or each.name in link.values]


def check_chain(model: Model) -> None:
    """Raises `ValueError`, or an error of looking up what is not there, unless all parts agree."""
    if not model.links:
        raise ValueError("it holds no fit")
    for link in model.links:
        _check_link(link)
    for link in model.links[:-1]:
        if link.output is None or link.method.output.as_data is None:
            raise ValueError(f"the result of {link.method.name} cannot be another fit's data")


def _check_link(link: Link) -> None:
    method, given = link.method, link.input
    parse(method.params, link.options.params)  # the resolved type does not repeat their bounds
    if given.columns is not None and len(given.columns) != given.n_columns:
        raise ValueError("its columns and their names differ in number")
    prepared, selection = link.prepared, link.selection
    _check_selection(selection)
    lengths = method.axis_lengths(link.params, prepared)
    lengths |= {"given": selection.width, "row": AtMost(prepared.n_rows)}
    lengths["read"] = selection.n_numeric + len(selection.dates)
    if method.needs_training:
        _check_training(link.training.table, lengths)
    fields = saved_fields(link)
    if unknown := link.values.keys() - {each.name for each in fields}:
        raise ValueError(f"{min(unknown)} does not belong in it")
    for each in fields:
        if each.type in ("number", "integer"):
            _check_numbers(each.name, link.values[each.name], each.type)
        _check_shape(
            each.name, np.shape(link.values[each.name]), each.axes_for(link.params), lengths
        )
    for each in fields:
        indices = link.values[each.name]
        if each.indexes and not (indices.min() >= 0 and indices.max() < lengths[each.indexes]):
            raise ValueError(f"{each.name} points outside the model")


def _check_selection(selection: Selection) -> None:
    n_numeric, positions = selection.n_numeric, selection.positions
    fits = n_numeric == (selection.n_given if positions is None else len(positions))
    fits &= all(at is None or 0 <= at < selection.n_given for at in positions or ())
    fits &= all(0 <= at < n_numeric for at in selection.variable or ())
    if not (fits and selection.width):
        raise ValueError("its choice of columns does not fit the rest")


def _check_training(table: Table, lengths: dict[Axis, int]) -> None:
    matrix = table.matrix
    columns = "row" if table.kind == "distances" else "column"
    _check_shape("the training rows", matrix.values.shape, ("row", columns), lengths)
    if matrix.is_sparse:
        matrix.values.check_format(full_check=True)
    if matrix.cells.dtype not in _STORED_TYPES or not np.isfinite(matrix.cells).all():
        raise ValueError("the training rows are not finite numbers")
    for name, values in (("shift", matrix.shift), ("scale", matrix.scale)):
        if values is not None:
            _check_numbers(name, values, "number")
            _check_shape(name, values.shape, (columns,), lengths)


def _check_numbers(name: str, value: Any, declared: str) -> None:
    array = np.asarray(value)
    is_right = array.dtype.kind in "iu" if declared == "integer" else array.dtype == np.float64
    is_right &= array.dtype.isnative and (isinstance(value, np.ndarray) or not array.ndim)
    if not (is_right and np.isfinite(array).all()):
        raise ValueError(f"{name} does not hold finite {declared}s")


def _check_shape(
    name: str, shape: tuple[int, ...], axes: tuple[Axis, ...], lengths: dict[Axis, int]
) -> None:
    """The first array along an axis of open length settles that length for the others."""
    fits = len(shape) == len(axes)
    for axis, length in zip(axes, shape, strict=False):
        known = lengths.get(axis, length)
        fits &= length <= known if isinstance(known, AtMost) else length == known
        fits &= length > 0 or axis == "read"  # a table of categories alone has no gaps to fill
        lengths[axis] = length
    if not fits:
        raise ValueError(f"the shape of {name}, {shape}, does not fit the rest")
