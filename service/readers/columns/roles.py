"""Settles which columns are features, labels and names, and builds the table."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.core.threads import split
from algorithms.data.table import Table, name_key
from service.readers.columns.damage import check_text_columns, check_totals
from service.readers.columns.labels import LABEL_NAMES, make_labels
from service.readers.columns.notation import read_truth_values
from service.readers.columns.suspicions import ID_NAME, warn_of_suspects
from service.readers.grid import Grid, counts_rows, find_name, is_whole, spell, text_array
from service.readers.reading import ReadContext, listing, quote

ROW_NAMES = "row_names"
_INDEX_LEVELS = 4
_MOVED_CELLS = 1 << 15
_INDEX_NAME = re.compile(r"|unnamed: 0(\.\d)?|\.\.\.1|rownames|row\.names|__index_level_0__")


def label_option(context: ReadContext) -> str | None:
    """The column or variable that the caller chose as labels."""
    label = context.options.label
    return None if label is None or name_key(label) == "none" else label


def build_table(grid: Grid, context: ReadContext) -> Table:
    """`grid` is the right way up already, and is used up."""
    if not grid.n_rows or not grid.n_columns:
        raise InputError("There are no rows of data. Give one row of numbers for each sample.")
    if grid.lines is not None:
        check_totals(grid)
    keys = [name_key(name) for name in grid.names or []]
    aside = _dropped(grid, context.options.drop)
    chosen = label_option(context)
    label = grid.find(chosen, "label") if chosen and grid.labels is None else None
    named_label = {column for column in grid.words if keys and keys[column] in LABEL_NAMES}
    read_truth_values(grid, grid.words.keys() - aside - named_label - {label}, context)
    index = _index_column(grid, keys, {*aside, label}, context)
    if context.options.label is None:
        label = _guess_label(grid, keys, {*aside, index}, context)
    aside |= {column for column in (label, index) if column is not None}
    text = sorted(grid.words.keys() - aside)
    check_text_columns(grid, text, context)
    _warn_of_text(grid, text, label is not None or grid.labels is not None, context)
    aside |= {*text, *_further_indices(grid, keys, aside, context)}
    if len(aside) == grid.n_columns:
        remedy = "delimiter, decimal and header" if grid.lines is not None else "label and drop"
        raise InputError(
            f"No column of numbers is left to work on, among {grid.n_columns:,} column(s) that "
            f"begin with {quote(grid.values_of(0).tolist()[0])}. Check the {remedy} options."
        )

    features = np.delete(np.arange(grid.n_columns), list(aside))
    names = _unique_names(grid, aside, index, context)
    labels, annotations = grid.labels, dict(grid.annotations)
    if labels is None and label is not None:
        labels = names[label], grid.values_of(label)
        aside.remove(label)
    annotations |= {names[column]: grid.values_of(column) for column in sorted(aside)}
    warn_of_suspects(grid, keys, features, labels is not None, context)
    whole = len(features) == grid.n_columns
    return Table.of(
        grid.numbers if whole else _take_columns(grid.numbers, features),
        columns=[names[column] for column in features.tolist()] if grid.names else None,
        labels=labels and make_labels(labels[1], labels[0], context),
        annotations=annotations,
        row_names=grid.row_names if index is None else names[index],
        image_shape=grid.image_shape if whole else None,
        copy=False,
    )


def transposed(grid: Grid) -> Grid:
    """Row names become the header, and the header becomes row names."""
    skipped = int(_has_row_names(grid))
    flipped = Grid(grid.numbers[:, skipped:].T)
    if not isinstance(flipped.numbers, np.ndarray):
        flipped.numbers = flipped.numbers.tocsr()
    row_names = grid.values_of(0) if skipped else grid.annotations.get(grid.row_names or "")
    if row_names is not None:
        flipped.names = [
            name if isinstance(name, str) else "" if name is None else spell(name)
            for name in row_names.tolist()
        ]
    if grid.names:
        flipped.annotations = {ROW_NAMES: text_array(grid.names[skipped:])}
        flipped.row_names = ROW_NAMES
    for column in grid.words.keys() - range(skipped):
        for row in np.flatnonzero(grid.has_word(column)).tolist():
            if row not in flipped.words:
                flipped.words[row] = np.full(flipped.n_rows, None)
            flipped.words[row][column - skipped] = grid.words[column][row]
    return flipped


def _has_row_names(grid: Grid) -> bool:
    if grid.n_index_columns:
        return True
    if 0 in grid.words:
        return 2 * int(grid.has_word(0).sum()) > grid.n_rows
    name = grid.names[0] if grid.names else "x"
    return bool(_INDEX_NAME.fullmatch(name_key(name)) or ID_NAME.fullmatch(name))


def _take_columns(numbers: Any, columns: Array) -> Any:
    """Where it can, this moves them up within `numbers`, since a copy would double the memory."""
    if not (isinstance(numbers, np.ndarray) and numbers.flags.carray):
        return numbers[:, columns]
    is_run = columns[-1] - columns[0] == len(columns) - 1  # which a slice copies far quicker
    chosen = slice(columns[0], columns[-1] + 1) if is_run else columns
    taken = numbers.reshape(-1)[: len(numbers) * len(columns)].reshape(len(numbers), -1)
    for rows in split(len(numbers), _MOVED_CELLS // len(columns)):
        taken[rows] = numbers[rows, chosen]
    return taken


def _dropped(grid: Grid, drop: str | None) -> set[int]:
    if drop is None:
        return set()
    # A column's own name may contain a comma.
    whole = find_name(drop, grid.names or [])
    parts = filter(str.strip, drop.split(","))
    return {grid.find(part, "drop") for part in parts} if whole is None else {whole}


def _index_column(
    grid: Grid, keys: list[str], taken: set[int | None], context: ReadContext
) -> int | None:
    if grid.row_names or grid.n_columns < 2:
        return None
    named_id = [
        column
        for column, name in enumerate(grid.names or [])
        if len(name) < 80 and ID_NAME.fullmatch(name)
    ]
    unnamed = [0] if grid.n_index_columns or (keys and _INDEX_NAME.fullmatch(keys[0])) else []
    for column in unnamed + named_id:
        if column in taken:
            continue
        if column in grid.words:
            if column in unnamed or _all_differ(grid.values_of(column)):
                return column
            continue
        if any(keys) if column in unnamed else counts_rows(grid.numbers_of(column)):
            context.warn(
                f"The {grid.name_column(column)} indexes the rows, so it was kept as row names "
                "rather than as a feature."
            )
            return column
    only_text = 0 in grid.words and np.isnan(grid.numbers[:, 0]).all()
    is_free = 0 not in taken and not (keys and keys[0] in LABEL_NAMES)
    if only_text and is_free and _all_differ(grid.words[0]):
        check_text_columns(grid, [0], context)
        context.warn(f"The {grid.name_column(0)} was taken as the row names.")
        return 0
    return None


def _further_indices(
    grid: Grid, keys: list[str], aside: set[int], context: ReadContext
) -> list[int]:
    """The other levels of an index, and the indices of a table that was saved more than once."""
    found = []
    for column, key in enumerate(keys[: max(grid.n_index_columns, _INDEX_LEVELS)]):
        if column in aside or column in grid.words:
            continue
        is_declared = column < grid.n_index_columns
        if not (is_declared or (any(keys[column:]) and _INDEX_NAME.fullmatch(key))):
            break
        if is_declared or is_whole(grid.numbers_of(column)):
            context.warn(f"The {grid.name_column(column)} is an index, and is not a feature.")
            found.append(column)
    return found


def _warn_of_text(grid: Grid, text: list[int], labelled: bool, context: ReadContext) -> None:
    if text:
        remedy = " To take class labels from one, set the label option."
        context.warn(
            f"Text was kept out of the matrix: {listing(list(map(grid.name_column, text)), 5)}."
            + remedy * (not labelled and context.options.label is None)
        )


def _all_differ(values: Array) -> bool:
    if len(values) > 1000 and not _all_differ(values[:1000]):  # spares labels a full pass
        return False
    listed = values.tolist()
    n_missing: int = listed.count(None)
    return len(set(listed) - {None}) == len(listed) - n_missing


def _guess_label(
    grid: Grid, keys: list[str], taken: set[int | None], context: ReadContext
) -> int | None:
    named = [
        column
        for column, key in enumerate(keys)
        if key in LABEL_NAMES
        and column not in taken
        and (column in grid.words or is_whole(grid.numbers_of(column)))
    ]
    if grid.labels is not None:
        if named:
            context.warn(
                f"Labels were given separately, so {grid.name_column(named[0])} was kept as an "
                "annotation."
            )
        return named[0] if named else None
    if not named:
        text = sorted(grid.words.keys() - taken)
        named = [column for column in text if not _all_differ(grid.words[column])]
        if len(named) > 1:  # a column that never changes divides nothing into classes
            named = [column for column in named if len(set(grid.words[column]) - {None}) > 1]
        if len(named) != 1:
            return None
        check_text_columns(grid, text, context)
    context.warn_of_label(grid.name_column(named[0]))
    return named[0]


def _unique_names(
    grid: Grid, aside: Iterable[int], index: int | None, context: ReadContext
) -> dict[int, str]:
    columns = range(grid.n_columns) if grid.names else sorted(aside)
    used = set(grid.annotations)
    names, renamed, copies = {}, [], dict[str, int]()
    for column in columns:
        given = unicodedata.normalize("NFC", grid.name_of(column)).strip()
        if column == index and not (grid.names and grid.names[column]):
            given = ROW_NAMES
        name = given
        while name in used:
            copies[given] = copies.get(given, 1) + 1
            name = f"{given}_{copies[given]}"
        if name != given:
            renamed.append(quote(name))
        used.add(name)
        names[column] = name
    if renamed:
        context.warn(f"Repeated column names were made unique: {listing(renamed, 5)}.")
    return names
