"""`--subset`: choosing rows by a column of the file, or of an earlier run's rows table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from algorithms.core.arrays import Array, Integers
from algorithms.core.errors import InputError
from algorithms.data.table import Table
from lowdim.cli.flags import split_pair
from lowdim.files import read_dataset
from service.readers.grid import as_text, find_name
from service.readers.reading import listing, quote


def chosen_rows(source: Table, conditions: Sequence[str], rows_file: Path | None) -> Integers:
    """The indices of the rows that have, in each column that is named, one of its values.

    Args:
        source: The file that the run works on.
        conditions: Each as `column=value`.
        rows_file: A rows table of that file, whose columns are meant instead of the file's.
    """
    if not conditions:
        raise InputError("--subset-from needs --subset, such as --subset cluster=3.")
    table = source if rows_file is None else _read_rows_table(rows_file)
    wanted: dict[str, set[str]] = {}
    for name, value in map(split_pair, conditions):
        wanted.setdefault(name, set()).add(value)
    is_chosen, own = np.ones(table.matrix.shape[0], bool), _names(source)
    for name, values in wanted.items():
        if rows_file and name in own and f"{name}_2" in _names(table):
            raise InputError(
                f"The file has a column {quote(name)} of its own, so in {rows_file} the result is "
                f"called {name}_2. Use that name, or leave out --subset-from for the file's."
            )
        cells = as_text(_column(table, name, rows_file)).tolist()
        if absent := values - set(cells):
            held = listing([quote(cell) for cell in sorted(set(cells) - {None})])
            raise InputError(f"No row has {quote(min(absent))} as its {name}; there are {held}.")
        is_chosen &= [cell in values for cell in cells]
    if not is_chosen.any():
        raise InputError("No row meets every --subset.")
    if rows_file is None:
        return np.flatnonzero(is_chosen)
    numbers, n_rows = _column(table, "row", rows_file), source.matrix.shape[0]
    if set(numbers.tolist()) != set(range(1, n_rows + 1)):
        raise InputError(
            f"{rows_file} is not a rows table of this file: its column 'row' must count the "
            f"file's {n_rows:,} rows."
        )
    return np.sort(numbers[is_chosen].astype(np.intp) - 1)  # the table may have been sorted


def _read_rows_table(path: Path) -> Table:
    """A workbook has the table on its first sheet. A format without sheets ignores that option."""
    return read_dataset(path, {"label": "none", "kind": "features", "sheet": "0"}).table


def _names(table: Table) -> list[str]:
    return [*table.side_columns(), *table.summary().column_names()]


def _column(table: Table, name: str, rows_file: Path | None) -> Array:
    side, names = table.side_columns(), _names(table)
    at = find_name(name, names)
    if at is None:
        remedy = "" if rows_file else " For a result, give its rows table in --subset-from."
        raise InputError(
            f"{rows_file or 'The file'} has no column {quote(name)}; it has "
            f"{listing(list(map(quote, names)))}.{remedy}"
        )
    if at < len(side):
        return side[names[at]]
    return table.matrix.take_columns(np.array([at - len(side)])).dense()[:, 0]
