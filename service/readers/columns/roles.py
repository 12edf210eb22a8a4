"""Settles which columns are features, labels and names, and builds the table."""

import unicodedata
from typing import Any

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.core.threads import split
from algorithms.data.names import name_key, unique_names
from algorithms.data.table import Table
from service.readers.columns.damage import check_text_columns, check_totals
from service.readers.columns.dates import with_iso_dates
from service.readers.columns.identifiers import find_identifiers
from service.readers.columns.labels import guess_label, is_label_name, make_labels
from service.readers.columns.notation import read_truth_values
from service.readers.columns.orientation import orientation_doubt
from service.readers.grid import ROW_NAMES, Grid, all_differ, as_text, is_whole, split_names
from service.readers.reading import ReadContext, quote, quoted

_MOVED_CELLS = 1 << 15
_MOST_MADE_UP_NAMES = 100_000


def kept_as_written(grid: Grid, context: ReadContext) -> set[int]:
    """The text columns that are known to be no features, whatever they hold."""
    if not grid.words:
        return set()
    wanted = [*split_names(context.options.drop, grid.names), context.label]
    kept = {grid.position(name) for name in wanted if name} | set(range(grid.n_index_columns))
    return {at for at in grid.words if at in kept or is_label_name(grid.name_of(at))}


def build_table(grid: Grid, context: ReadContext) -> Table:
    """The grid is used up. Each role goes only to columns that the roles before it left."""
    if not grid.n_rows or not grid.n_columns:
        raise InputError("There are no rows of data. Give one row of numbers for each sample.")
    if doubt := orientation_doubt(grid, context):
        context.warn(doubt)
    check_totals(grid, context)
    keys = [name_key(name) for name in grid.names or []]
    _make_names_unique(grid, context)

    dropped = [grid.find(name, "drop") for name in split_names(context.options.drop, grid.names)]
    label = _named_label(grid, dropped, context)
    aside = {each for each in (*dropped, label) if isinstance(each, int)}
    read_truth_values(grid, grid.words.keys() - aside - grid.categorical, context)
    identifiers = _identifiers(grid, keys, aside, context)
    text = _text_columns(grid, {*aside, *identifiers}, context)
    aside |= {*identifiers, *text}
    aside |= _empty_columns(grid, aside, context)
    features = np.delete(np.arange(grid.n_columns), list(aside))

    names, annotations = _set_aside(grid, sorted(aside), identifiers)
    row_names = names[identifiers[0] if identifiers else ROW_NAMES]
    categories = {names[column] for column in grid.categorical}
    chosen = None if label is None else names[label]
    if chosen is None and context.guesses_label:
        candidates = [*grid.annotations, *(names[at] for at in text)]
        chosen = guess_label({name: annotations[name] for name in candidates if name != row_names})
    labels = None
    if chosen is not None and context.has_labels:
        context.warn(f"Labels were given separately, so {quote(chosen)} is an annotation.")
    elif chosen is not None:
        if context.options.label is None:
            context.warn_of_label(f"column {quote(chosen)}")
        is_declared = chosen in {*categories, grid.usual_label}
        labels = make_labels(chosen, annotations.pop(chosen), context, declared=is_declared)
    text = [at for at in text if names[at] in annotations]
    _warn_of_text(grid, text, len(features), context.guesses_label and not labels, context)
    return Table.of(
        _take_columns(grid.numbers, features) if aside else grid.numbers,
        columns=_feature_names(grid, features),
        labels=labels,
        annotations={
            name: with_iso_dates(name, as_text(values) if name in categories else values, context)
            for name, values in annotations.items()
        },
        row_names=row_names if row_names in annotations else None,
        image_shape=None if aside else grid.image_shape,
        dropped=[names[each] for each in dropped],
        copy=False,
    )


def _make_names_unique(grid: Grid, context: ReadContext) -> None:
    if grid.names:
        given = [unicodedata.normalize("NFC", name).strip() for name in grid.names]
        grid.names = unique_names(given, grid.annotations)
        if renamed := [new for old, new in zip(given, grid.names, strict=True) if old != new]:
            context.warn(f"Repeated column names were made unique: {quoted(renamed, 5)}.")


def _named_label(grid: Grid, dropped: list[int | str], context: ReadContext) -> int | str | None:
    """The column, or the annotation, that the option, its own name or the format makes labels."""
    if context.options.label is not None:
        return None if context.label is None else grid.find(context.label, "label")
    for column, name in enumerate(grid.names or ()):
        is_named = is_label_name(name) and column not in dropped
        if is_named and (column in grid.words or is_whole(grid.numbers_of(column))):
            return column
    usual = grid.find(grid.usual_label, "label") if grid.usual_label else None
    return None if usual in dropped else usual


def _identifiers(grid: Grid, keys: list[str], taken: set[int], context: ReadContext) -> list[int]:
    """The first of them names the rows. Failing any other sign, distinct text on the left does."""
    if grid.n_columns < 2 or grid.row_names is not None:
        return []
    found = find_identifiers(grid, keys, taken, context)
    if not found and 0 not in taken and grid.is_mostly_text(0) and all_differ(grid.values_of(0)):
        check_text_columns(grid, [0], context)
        context.warn(f"The values of {grid.name_column(0)} were taken as the row names.")
        return [0]
    return found


def _text_columns(grid: Grid, taken: set[int], context: ReadContext) -> list[int]:
    text = sorted((grid.words.keys() | grid.categorical) - taken)
    undeclared = [column for column in text if column not in grid.categorical]
    check_text_columns(grid, undeclared, context)
    if mixed := [at for at in undeclared if grid.has_number(at).any()]:
        context.warn(f"There are some numbers among the text of {grid.name_columns(mixed)}.")
    return text


def _empty_columns(grid: Grid, taken: set[int], context: ReadContext) -> set[int]:
    is_table = grid.names or grid.lines is not None
    if not (is_table and grid.n_rows > 1 and isinstance(grid.numbers, np.ndarray)):
        return set()
    gaps = np.flatnonzero(np.isnan(grid.numbers[[0, -1]]).all(axis=0)).tolist()
    empty = [at for at in gaps if at not in taken and not grid.has_number(at).any()]
    if empty:
        context.warn(f"Empty columns were left out of the matrix: {grid.name_columns(empty)}.")
    return set(empty)


def _set_aside(
    grid: Grid, columns: list[int], identifiers: list[int]
) -> tuple[dict[int | str, str], dict[str, Array]]:
    """The name that each of those columns and of the grid's annotations gets, and their values."""
    unnamed = [at for at in identifiers[:1] if not (grid.names and grid.names[at])]
    wanted = (ROW_NAMES if at in unnamed else grid.name_of(at) for at in columns)
    names: dict[int | str, str] = {name: name for name in (ROW_NAMES, *grid.annotations)}
    names.update(zip(columns, unique_names(wanted, grid.annotations), strict=True))
    values = {
        names[at]: grid.names_in(at) if at in identifiers else grid.values_of(at) for at in columns
    }
    return names, grid.annotations | values


def _warn_of_text(
    grid: Grid, text: list[int], n_features: int, lacks_label: bool, context: ReadContext
) -> None:
    if not n_features and grid.n_columns == 1:
        raise InputError(
            "No column of numbers is left to work on: there is one column, which begins with "
            f"{quote(grid.values_of(0).tolist()[0])}. If the file is a table, check the delimiter "
            "option."
        )
    if text:
        hint = " To take class labels from a column, set the label option." if lacks_label else ""
        context.warn(
            f"Text is kept beside the matrix: {grid.name_columns(text)}. "
            f"prepare.encode uses it as categories or dates.{hint}"
        )
    if not n_features:
        context.warn("No column holds numbers, so a job on this table needs prepare.encode.")


def _take_columns(numbers: Any, columns: Array) -> Any:
    """Where it can, this moves them up within `numbers`, since a copy would double the memory."""
    if not (len(columns) and isinstance(numbers, np.ndarray) and numbers.flags.carray):
        return numbers[:, columns]
    is_run = columns[-1] - columns[0] == len(columns) - 1  # which a slice copies far quicker
    chosen = slice(columns[0], columns[-1] + 1) if is_run else columns
    taken = numbers.reshape(-1)[: len(numbers) * len(columns)].reshape(len(numbers), -1)
    for rows in split(len(numbers), _MOVED_CELLS // len(columns)):
        taken[rows] = numbers[rows, chosen]
    return taken


def _feature_names(grid: Grid, features: Array) -> list[str] | None:
    """Unnamed columns need names only where leaving some out would renumber the others."""
    is_renumbered = 0 < len(features) <= min(_MOST_MADE_UP_NAMES, features.max(initial=0))
    if not (grid.names or is_renumbered):
        return None
    return unique_names(map(grid.name_of, features.tolist()))
