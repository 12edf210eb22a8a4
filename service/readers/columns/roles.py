"""Settles which columns are features, labels and names, and builds the table."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.core.threads import split
from algorithms.data.table import Table, name_key
from service.readers.columns.damage import check_text_columns, check_totals
from service.readers.columns.dates import with_iso_dates
from service.readers.columns.labels import guess_label, make_labels
from service.readers.columns.names import COUNTER_NAME, ID_NAME, INDEX_NAME, is_label_name
from service.readers.columns.notation import mark_missing, read_spelled_numbers, read_truth_values
from service.readers.columns.orientation import transposed
from service.readers.columns.suspicions import orientation_doubt
from service.readers.columns.vectors import spread_vectors
from service.readers.grid import (
    ROW_NAMES,
    Grid,
    all_differ,
    as_text,
    counts_rows,
    find_name,
    is_whole,
    split_names,
)
from service.readers.reading import ReadContext, listing, quote, quoted

_INDEX_LEVELS = 4
_MOVED_CELLS = 1 << 15
_MOST_MADE_UP_NAMES = 100_000


def interpreted(grid: Grid, context: ReadContext, *, samples_in_columns: bool = False) -> Grid:
    """The grid with every number read, and a row for each sample.

    `samples_in_columns` is the format's convention, which the transpose option overrides.
    """
    if grid.decimal and context.options.decimal:
        grid.decimal = context.read_as["decimal"] = context.options.decimal
    mark_missing(grid, context.options.na)
    if not context.for_labels:
        grid = spread_vectors(grid, _kept_as_written(grid, context), context)
    read_spelled_numbers(grid, _kept_as_written(grid, context), context)
    transpose = context.options.transpose
    if grid.n_columns and (samples_in_columns if transpose is None else transpose):
        grid = transposed(grid, context)
    if not isinstance(grid.numbers, np.ndarray):
        grid.numbers = grid.numbers.tocsr()
    return grid


def _kept_as_written(grid: Grid, context: ReadContext) -> set[int]:
    """The text columns that are known to be no features, whatever they hold."""
    if not grid.words:
        return set()
    wanted = [*split_names(context.options.drop, grid.names), context.label]
    kept = {grid.position(name) for name in wanted if name} | set(range(grid.n_index_columns))
    return {at for at in grid.words if at in kept or is_label_name(grid.name_of(at))}


def build_table(grid: Grid, context: ReadContext) -> Table:
    """`grid` has been `interpreted`, and is used up."""
    if not grid.n_rows or not grid.n_columns:
        raise InputError("There are no rows of data. Give one row of numbers for each sample.")
    if doubt := orientation_doubt(grid, context):
        context.warn(doubt)
    if grid.lines is not None:
        check_totals(grid, context)
    keys = [name_key(name) for name in grid.names or []]
    _make_names_unique(grid, context)
    known = list(grid.annotations)
    dropped = split_names(context.options.drop, grid.names)
    aside = {grid.find(name, "drop") for name in dropped if find_name(name, known) is None}
    label = _named_label(grid, aside, context)
    aside |= {label} if isinstance(label, int) else set()
    read_truth_values(grid, grid.words.keys() - aside - grid.categorical, context)
    indices = _index_columns(grid, keys, aside, context)
    text = sorted((grid.words.keys() | grid.categorical) - aside - set(indices))
    check_text_columns(grid, [column for column in text if column not in grid.categorical], context)
    aside |= {*indices, *text}
    aside |= _empty_columns(grid, aside, context)
    features = np.delete(np.arange(grid.n_columns), list(aside))

    names = _annotation_names(grid, aside, indices)
    annotations = grid.annotations | {
        name: grid.names_in(at) if at in indices else grid.values_of(at)
        for at, name in names.items()
    }
    row_names = names[indices[0]] if indices else ROW_NAMES
    label_name = names[label] if isinstance(label, int) else label
    if label_name is None and context.guesses_label and grid.labels is None:
        candidates = [name for name in (*known, *map(names.__getitem__, text)) if name != row_names]
        label_name = guess_label({name: annotations[name] for name in candidates})
    labels = grid.labels
    if label_name is not None and labels is None and not context.has_labels:
        labels = label_name, annotations.pop(label_name)
        if context.options.label is None:
            context.warn_of_label(f"column {quote(label_name)}")
    elif label_name is not None:
        context.warn(f"Labels were given separately, so {quote(label_name)} is an annotation.")
    left_out = [at for at in text if names[at] in annotations]
    _warn_of_text(grid, left_out, len(features), context.guesses_label and not labels, context)
    categories = {names[column] for column in grid.categorical}
    declared = {*categories, grid.usual_label}
    return Table.of(
        _take_columns(grid.numbers, features) if aside else grid.numbers,
        columns=_feature_names(grid, features),
        labels=labels
        and make_labels(labels[1], labels[0], context, declared=labels[0] in declared),
        annotations={
            name: with_iso_dates(name, as_text(values) if name in categories else values, context)
            for name, values in annotations.items()
        },
        row_names=row_names if row_names in annotations else None,
        image_shape=None if aside else grid.image_shape,
        copy=False,
    )


def _named_label(grid: Grid, dropped: set[int], context: ReadContext) -> int | str | None:
    """The column, or the annotation, that the option, its own name or the format makes labels."""
    wanted = context.label
    if wanted and grid.labels is not None:  # the option named a variable
        return None
    if context.options.label is None:
        named = (
            name
            for column, name in enumerate(grid.names or ())
            if is_label_name(name)
            and column not in dropped
            and (column in grid.words or is_whole(grid.numbers_of(column)))
        )
        wanted = next(named, grid.usual_label)
    if wanted is None:
        return None
    if (found := find_name(wanted, annotations := list(grid.annotations))) is not None:
        return annotations[found]
    column = grid.find(wanted, "label")
    return column if context.label or column not in dropped else None


def _index_columns(grid: Grid, keys: list[str], taken: set[int], context: ReadContext) -> list[int]:
    """The columns that identify the rows; the first of them names the rows."""
    if grid.n_columns < 2 or grid.row_names is not None:
        return []
    signs = [*range(grid.n_index_columns), *_unnamed_indices(grid, keys), *_named_keys(grid)]
    found = [column for column in dict.fromkeys(signs) if column not in taken]
    for column in found:
        if column not in grid.words and column >= grid.n_index_columns:
            context.warn(
                f"The values of {grid.name_column(column)} identify the rows, and are no feature."
            )
    is_text = 0 in grid.words and 0 not in taken and 2 * grid.has_word(0).sum() > grid.n_rows
    if not found and is_text and all_differ(grid.values_of(0)):
        check_text_columns(grid, [0], context, warn=False)
        context.warn(f"The values of {grid.name_column(0)} were taken as the row names.")
        return [0]
    return found


def _unnamed_indices(grid: Grid, keys: list[str]) -> Iterator[int]:
    # A matrix of distances has the names of its rows above its columns too.
    is_square = len(keys) == grid.n_rows + 1 > 2
    if is_square and as_text(grid.values_of(0)).tolist() == (grid.names or [])[1:]:
        yield 0
    # A table that was saved more than once has an index from each time.
    for column, key in enumerate(keys[:_INDEX_LEVELS]):
        if INDEX_NAME.fullmatch(key) and any(keys[column:]):
            if column == 0 or (column not in grid.words and is_whole(grid.numbers_of(column))):
                yield column
        elif column not in grid.words and column >= grid.n_index_columns:
            return


def _named_keys(grid: Grid) -> Iterator[int]:
    for column, name in enumerate(grid.names or ()):
        if (is_id := ID_NAME.fullmatch(name)) or COUNTER_NAME.fullmatch(name):
            values = grid.values_of(column)
            is_key = values.dtype == object or (is_whole(values) if is_id else counts_rows(values))
            if is_key and all_differ(values):
                yield column


def _empty_columns(grid: Grid, taken: set[int], context: ReadContext) -> set[int]:
    is_table = grid.names or grid.lines is not None
    if not (is_table and grid.n_rows > 1 and isinstance(grid.numbers, np.ndarray)):
        return set()
    gaps = np.flatnonzero(np.isnan(grid.numbers[[0, -1]]).all(axis=0)).tolist()
    empty = [at for at in gaps if at not in taken and np.isnan(grid.numbers[:, at]).all()]
    if empty:
        listed = listing(map(grid.name_column, empty), 5)
        context.warn(f"Empty columns were left out of the matrix: {listed}.")
    return set(empty)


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
            f"Text is kept beside the matrix: {listing(map(grid.name_column, text), 5)}. "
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


def _annotation_names(grid: Grid, columns: set[int], indices: list[int]) -> dict[int, str]:
    names = {column: grid.name_of(column) for column in sorted(columns)}
    if indices and not (grid.names and grid.names[indices[0]]):
        names[indices[0]] = ROW_NAMES
    return dict(zip(names, unique_names(names.values(), grid.annotations), strict=True))


def _make_names_unique(grid: Grid, context: ReadContext) -> None:
    if grid.names:
        given = [unicodedata.normalize("NFC", name).strip() for name in grid.names]
        grid.names = unique_names(given, grid.annotations)
        if renamed := [new for old, new in zip(given, grid.names, strict=True) if old != new]:
            context.warn(f"Repeated column names were made unique: {quoted(renamed, 5)}.")


def unique_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """A name that came before gets a suffix, as in x_2. Empty names stay empty."""
    used, copies, unique = set(taken), Counter[str](), []
    for given in names:
        name = given
        while name and name in used:
            copies[given] += 1
            name = f"{given}_{copies[given] + 1}"
        used.add(name)
        unique.append(name)
    return unique
