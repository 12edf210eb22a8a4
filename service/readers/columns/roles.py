"""Settles which columns are features, labels and names, and builds the table."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.core.threads import split
from algorithms.data.labels import Labels
from algorithms.data.names import name_key, unique_names
from algorithms.data.table import Table
from service.readers.columns.damage import check_text_columns, check_totals
from service.readers.columns.dates import with_iso_dates
from service.readers.columns.identifiers import find_identifiers
from service.readers.columns.labels import guess_label, make_labels
from service.readers.columns.names import is_label_name
from service.readers.columns.notation import mark_missing, read_spelled_numbers, read_truth_values
from service.readers.columns.orientation import transposed
from service.readers.columns.suspicions import orientation_doubt
from service.readers.columns.vectors import spread_vectors
from service.readers.grid import (
    ROW_NAMES,
    Grid,
    as_text,
    find_name,
    is_whole,
    split_names,
)
from service.readers.reading import ReadContext, listing, quote, quoted

_MOVED_CELLS = 1 << 15
_MOST_MADE_UP_NAMES = 100_000


@dataclass(frozen=True)
class _Roles:
    """The columns that are no features."""

    aside: set[int]
    """All of them, with those that are dropped or empty."""
    dropped: list[int | str]
    """The columns and annotations that the option names."""
    identifiers: list[int]
    text: list[int]
    label: int | str | None
    """The column or annotation that is named as the labels, if any is."""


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
    roles = _assign_roles(grid, context)
    features = np.delete(np.arange(grid.n_columns), list(roles.aside))
    names = _annotation_names(grid, roles)
    annotations = grid.annotations | {
        name: grid.names_in(at) if at in roles.identifiers else grid.values_of(at)
        for at, name in names.items()
    }
    row_names = names[roles.identifiers[0]] if roles.identifiers else ROW_NAMES
    label = names[roles.label] if isinstance(roles.label, int) else roles.label
    if label is None and context.guesses_label and grid.labels is None:
        candidates = [*grid.annotations, *(names[at] for at in roles.text)]
        label = guess_label({name: annotations[name] for name in candidates if name != row_names})
    categories = {names[column] for column in grid.categorical}
    labels = _take_labels(grid, label, annotations, categories, context)
    text = [at for at in roles.text if names[at] in annotations]
    _warn_of_text(grid, text, len(features), context.guesses_label and not labels, context)
    return Table.of(
        _take_columns(grid.numbers, features) if roles.aside else grid.numbers,
        columns=_feature_names(grid, features),
        labels=labels,
        annotations={
            name: with_iso_dates(name, as_text(values) if name in categories else values, context)
            for name, values in annotations.items()
        },
        row_names=row_names if row_names in annotations else None,
        image_shape=None if roles.aside else grid.image_shape,
        dropped=[names[each] if isinstance(each, int) else each for each in roles.dropped],
        copy=False,
    )


def _assign_roles(grid: Grid, context: ReadContext) -> _Roles:
    """Each step looks only at the columns that the steps before it left."""
    keys = [name_key(name) for name in grid.names or []]
    _make_names_unique(grid, context)
    annotations = list(grid.annotations)
    dropped: list[int | str] = [
        grid.find(name, "drop") if (at := find_name(name, annotations)) is None else annotations[at]
        for name in split_names(context.options.drop, grid.names)
    ]
    aside = {each for each in dropped if isinstance(each, int)}
    label = _named_label(grid, aside, context)
    if isinstance(label, int):
        aside.add(label)
    read_truth_values(grid, grid.words.keys() - aside - grid.categorical, context)
    identifiers = find_identifiers(grid, keys, aside, context)
    aside.update(identifiers)
    text = sorted((grid.words.keys() | grid.categorical) - aside)
    undeclared = [column for column in text if column not in grid.categorical]
    check_text_columns(grid, undeclared, context)
    if mixed := [grid.name_column(at) for at in undeclared if grid.has_number(at).any()]:
        context.warn(f"There are some numbers among the text of {listing(mixed, 5)}.")
    aside.update(text)
    return _Roles(aside | _empty_columns(grid, aside, context), dropped, identifiers, text, label)


def _take_labels(
    grid: Grid,
    name: str | None,
    annotations: dict[str, Array],
    categories: set[str],
    context: ReadContext,
) -> Labels | None:
    """Those that the file keeps apart; else the annotation `name`, which then is one no more."""
    if name is not None and (grid.labels or context.has_labels):
        context.warn(f"Labels were given separately, so {quote(name)} is an annotation.")
    if grid.labels:
        name, values = grid.labels
    elif name is None or context.has_labels:
        return None
    else:
        values = annotations.pop(name)
        if context.options.label is None:
            context.warn_of_label(f"column {quote(name)}")
    return make_labels(values, name, context, declared=name in {*categories, grid.usual_label})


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


def _empty_columns(grid: Grid, taken: set[int], context: ReadContext) -> set[int]:
    is_table = grid.names or grid.lines is not None
    if not (is_table and grid.n_rows > 1 and isinstance(grid.numbers, np.ndarray)):
        return set()
    gaps = np.flatnonzero(np.isnan(grid.numbers[[0, -1]]).all(axis=0)).tolist()
    empty = [at for at in gaps if at not in taken and not grid.has_number(at).any()]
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


def _annotation_names(grid: Grid, roles: _Roles) -> dict[int, str]:
    names = {column: grid.name_of(column) for column in sorted(roles.aside)}
    if roles.identifiers and not (grid.names and grid.names[roles.identifiers[0]]):
        names[roles.identifiers[0]] = ROW_NAMES
    return dict(zip(names, unique_names(names.values(), grid.annotations), strict=True))


def _make_names_unique(grid: Grid, context: ReadContext) -> None:
    if grid.names:
        given = [unicodedata.normalize("NFC", name).strip() for name in grid.names]
        grid.names = unique_names(given, grid.annotations)
        if renamed := [new for old, new in zip(given, grid.names, strict=True) if old != new]:
            context.warn(f"Repeated column names were made unique: {quoted(renamed, 5)}.")
