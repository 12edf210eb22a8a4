"""Finding a model's columns among those of new rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from algorithms.core.arrays import Array, Floats
from algorithms.core.errors import InputError
from algorithms.data.summary import Summary
from algorithms.data.table import Table, name_key

_MOST_NAMED = 10


def match_columns(trained: Summary, given: Summary) -> list[int] | None:
    """Where each training column stands among the given features, followed by their side columns.

    None if the features are in place already.
    """
    if trained.columns is None or given.columns is None or trained.columns == given.columns:
        if given.n_columns != trained.n_columns:
            raise InputError(
                f"The new rows have {given.n_columns:,} columns, but the model was fitted on "
                f"{trained.n_columns:,}."
            )
        return None
    offered = list(enumerate([*given.columns, *given.side_columns]))[::-1]  # so the first wins
    exact = {name: index for index, name in offered}
    loose = {name_key(name): index for index, name in offered}
    found = {name: exact.get(name, loose.get(name_key(name))) for name in trained.columns}
    if absent := [repr(name) for name, index in found.items() if index is None]:
        more = f" and {len(absent) - _MOST_NAMED:,} more" if len(absent) > _MOST_NAMED else ""
        raise InputError(
            f"The new rows lack the column(s) {', '.join(absent[:_MOST_NAMED])}{more}, which the "
            "model was fitted on. Columns are matched by name."
        )
    positions = [index for index in found.values() if index is not None]
    if len(set(positions)) < trained.n_columns or len(set(given.columns)) < given.n_columns:
        raise InputError("Column names repeat, so they cannot be matched; keep the training order.")
    return positions


def count_unused(positions: Sequence[int] | None, given: Summary) -> int:
    """How many of the given features a match leaves aside."""
    return 0 if positions is None else given.n_columns - sum(p < given.n_columns for p in positions)


def arrange(table: Table, trained: Summary) -> Table:
    """The table with the training columns as its features, in their order."""
    given = table.summary()
    if (positions := match_columns(trained, given)) is None:
        return table
    values = table.matrix.values
    if borrowed := [at for at in positions if at >= given.n_columns]:
        side = table.side_columns()
        names = [given.side_columns[at - given.n_columns] for at in borrowed]
        values = _joined(values, np.column_stack([_as_numbers(n, side[n]) for n in names]))
        places = {at: given.n_columns + index for index, at in enumerate(borrowed)}
        positions = [places.get(at, at) for at in positions]
    matrix = Table.of(values[:, positions], columns=trained.columns, copy=False).matrix
    return replace(table, matrix=matrix, columns=trained.columns, image_shape=None)


def _joined(values: Array, more: Floats) -> Array:
    if isinstance(values, np.ndarray):
        return np.hstack([values, more])
    from scipy.sparse import hstack  # slow to import, and dense data never needs it

    joined: Array = hstack([values, type(values)(more)], format="csr")
    return joined


def _as_numbers(name: str, column: Array) -> Floats:
    try:
        return column.astype(np.float64)
    except ValueError as error:
        raise InputError(
            f"The model was fitted on numbers in the column {name!r}, but the new rows have text "
            f"there ({error})."
        ) from None
