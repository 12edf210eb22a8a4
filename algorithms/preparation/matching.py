"""Finding a model's columns among those of new rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from algorithms.core.arrays import Array, Floats
from algorithms.core.errors import InputError
from algorithms.data.annotations import as_days
from algorithms.data.matrix import Matrix
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.preparation.selection import NameIndex, Selection, listed


class Match(NamedTuple):
    """Places count along the given features, and then along their side columns."""

    numeric: list[int] | None
    """Where the numeric columns stand; None if they are the features, in order."""
    encoded: dict[str, int]
    """Where the dates and the categorical columns stand."""
    n_ignored: int
    """How many features are left aside, unless the rows are as wide as the training rows."""


def match_columns(selection: Selection, given: Summary) -> Match:
    """Raises `InputError` where the rows lack a column that the model reads."""
    found = _by_position(selection, given)
    encoded = [*selection.dates, *selection.categories]
    if found is None and not encoded:
        return Match(None, {}, 0)
    names = [] if found is None else selection.numeric_names()
    features = given.column_names()
    places = [*(found or ()), *[None] * len(encoded)]
    offered = [*features, *given.side_columns]
    index, wanted = NameIndex(offered), [*names, *encoded]
    by_name = [name for name, at in zip(wanted, places, strict=True) if at is None]
    looked_up = [index.find(n) if at is None else at for n, at in zip(wanted, places, strict=True)]
    if absent := [name for name, at in zip(wanted, looked_up, strict=True) if at is None]:
        raise InputError(
            f"The new rows lack the column(s) {listed(absent)}, which the model was fitted on. "
            "Columns are matched by name."
        )
    taken = [at for at in looked_up if at is not None]
    if len(set(taken)) < len(taken) or _repeats(by_name, features):
        raise InputError("Column names repeat, so they cannot be matched; keep the training order.")
    is_as_wide = not selection.reads_all_features and given.n_columns <= selection.n_given
    n_read = given.n_columns if found is None else sum(at < given.n_columns for at in taken)
    return Match(
        None if found is None else taken[: len(names)],
        dict(zip(encoded, taken[len(names) :], strict=True)),
        0 if is_as_wide else given.n_columns - n_read,
    )


def arrange(table: Table, selection: Selection) -> Table:
    """The model's numeric columns and dates as the features, in its order, and its categorical
    columns among the annotations. A table in that form is returned as it is."""
    if _is_arranged(table, selection):
        return table
    given = outline(table)
    match = match_columns(selection, given)
    if match.numeric is None and not match.encoded:
        return table
    side = table.side_columns()

    def column(at: int) -> Array:
        if at >= given.n_columns:
            return side[given.side_columns[at - given.n_columns]]
        return table.matrix.take_columns(slice(at, at + 1)).dense()[:, 0]

    values, names = table.matrix.values, selection.numeric_names()
    if (positions := match.numeric) is not None:
        borrowed = [i for i, at in enumerate(positions) if at >= given.n_columns]
        values = joined(values, [_as_numbers(names[i], column(positions[i])) for i in borrowed])
        places = {positions[i]: given.n_columns + order for order, i in enumerate(borrowed)}
        values = columns_of(values, [places.get(at, at) for at in positions])
    days = [_as_dates(name, column(match.encoded[name])) for name in selection.dates]
    categorical = {name: column(match.encoded[name]) for name in selection.categories}
    return replace(
        table,
        matrix=Matrix(joined(values, days)),
        columns=[*names, *selection.dates],
        annotations={**table.annotations, **categorical},
        image_shape=None,
    )


def outline(table: Table) -> Summary:
    """As much of a table's summary as matching needs, for which no value is read."""
    n_rows, n_columns = table.matrix.shape
    return Summary.model_construct(
        n_rows=n_rows,
        n_columns=n_columns,
        kind=table.kind,
        columns=table.columns,
        side_columns=table.side_names,
    )


def columns_of(values: Array, positions: Sequence[int] | slice) -> Array:
    """Those columns of a dense or sparse matrix, in the form that a `Matrix` holds."""
    chosen = values[:, positions]
    if isinstance(chosen, np.ndarray):
        return np.ascontiguousarray(chosen)
    chosen.sort_indices()
    return chosen


def joined(values: Array, more: Sequence[Array]) -> Array:
    """A dense or sparse matrix with more columns, which come singly or in dense blocks."""
    if not more:
        return values
    if isinstance(values, np.ndarray):
        return np.column_stack([values, *more])
    from scipy.sparse import hstack  # slow to import, and dense data never needs it

    whole: Array = hstack([values, type(values)(np.column_stack(more))], format="csr")
    return whole


def _is_arranged(table: Table, selection: Selection) -> bool:
    return (
        not selection.is_plain
        and table.columns == [*selection.numeric_names(), *selection.dates]
        and selection.categories.keys() <= table.annotations.keys()
    )


def _by_position(selection: Selection, given: Summary) -> Sequence[int | None] | None:
    """Where each numeric column stands, or None for one to look up by name.

    None if they are the features, in order.
    """
    names, positions = selection.numeric, selection.positions
    if names is not None and given.columns is not None:
        if names == given.columns:
            return None
        if positions is not None and given.n_columns == selection.n_given:
            pairs = zip(names, positions, strict=True)
            if all(at is None or given.columns[at] == name for name, at in pairs):
                return positions
        is_named = selection.is_named or set(names) <= set(given.columns)
        if is_named and not (positions is None and _are_places(names, given.columns)):
            return [None] * len(names)
    if given.n_columns == selection.n_given:
        return positions
    if given.n_columns == selection.n_numeric:
        return None
    if selection.is_named and not given.n_columns:
        return [None] * selection.n_numeric
    used = "" if positions is None else f", of which it uses {selection.n_numeric:,}"
    # A LIBSVM file, which has labels and no names, ends at the last column that it uses.
    may_be_libsvm = given.columns is None and "label" in given.side_columns
    remedy = (
        f" If they are a LIBSVM file, read it with indices=1-{selection.n_given}, or with "
        f"indices=0-{selection.n_given - 1} if the training file has the index 0."
    )
    raise InputError(
        f"The new rows have {given.n_columns:,} columns, but the model was fitted on "
        f"{selection.n_given:,}{used}.{remedy if may_be_libsvm else ''}"
    )


def _are_places(trained: list[str], given: list[str]) -> bool:
    """A file without a header has columns such as x2, x3, x5, which are places and not names."""
    if len(trained) != len(given) or set(trained) == set(given):
        return False
    return any(
        all(re.fullmatch(r"x\d+", name) for name in names) and names[-1] != f"x{len(names)}"
        for names in (trained, given)
    )


def _repeats(wanted: Sequence[str], features: list[str]) -> bool:
    wanted_once = set(wanted)
    among = [name for name in features if name in wanted_once]
    return len(set(among)) < len(among)


def _as_numbers(name: str, column: Array) -> Floats:
    try:
        return column.astype(np.float64)
    except ValueError as error:
        raise InputError(
            f"The column {name!r} must hold numbers, but has text ({error}). A fit uses a column "
            "of categories with prepare.encode."
        ) from None


def _as_dates(name: str, column: Array) -> Floats:
    try:
        return as_days(column)
    except ValueError as error:
        raise InputError(
            f"The model was fitted on dates in the column {name!r}, but {error}."
        ) from None
