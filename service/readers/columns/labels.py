"""Class labels: one spelling for each class, from a column, a list or a second file."""

import math
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.data.labels import Labels
from algorithms.data.table import name_key
from service.readers.grid import Grid, counts_rows, spell
from service.readers.reading import ReadContext, quote

LABEL_NAMES = ("label", "labels", "class", "target")


def make_labels(values: Array, name: str, context: ReadContext) -> Labels:
    labels = _one_spelling_each(values, name)
    if (unlabelled := np.flatnonzero(labels.codes < 0)).size:
        context.warn(
            f"{len(unlabelled):,} row(s) have no label, from row {unlabelled[0] + 1} on: an empty "
            "cell or NA is not a class."
        )
    _warn_of_slips(labels, context)
    return labels


def _warn_of_slips(labels: Labels, context: ReadContext) -> None:
    """A class of one row may be another with a stray mark, or the end of a file cut short."""
    counts = np.bincount(labels.codes + 1, minlength=len(labels.classes) + 1)[1:].tolist()
    sizes = dict(zip(labels.classes, counts, strict=True))
    usual = [name for name, size in sizes.items() if size > 2 and isinstance(name, str)]
    for code, name in enumerate(labels.classes):
        if sizes[name] > 1 or not isinstance(name, str):
            continue
        meant = name.rstrip(".,;")
        if code == labels.codes[-1]:
            meant = next((other for other in usual if other.startswith(name)), meant)
        if sizes.get(meant, 0) > 2:
            context.warn(
                f"Only row {int((labels.codes == code).argmax()) + 1} has the label {quote(name)}, "
                f"which was read as a class of its own. Correct it if it means {quote(meant)}."
            )
            return


def _one_spelling_each(values: Array, name: str) -> Labels:
    listed = values.tolist()
    distinct = dict.fromkeys(listed)
    for value in distinct:
        if isinstance(value, float) and math.isinf(value):
            raise InputError(
                f"The label of row {listed.index(value) + 1} is infinite. Correct it, or leave "
                "it empty.",
                "/labels",
            )
    if not any(isinstance(value, str) for value in distinct):
        return Labels.of(listed, name)
    tidy = {value: _tidy(value) for value in distinct}
    first_spelling: dict[str, Any] = {}
    for value, text in tidy.items():
        other = first_spelling.setdefault(name_key(text or ""), value)
        if tidy[other] != text:
            raise InputError(
                f"The labels {quote(tidy[other])} (row {listed.index(other) + 1}) and "
                f"{quote(text)} (row {listed.index(value) + 1}) in {quote(name)} differ only in "
                "case. Spell them alike if they are one class, or rename one if they are two.",
                "/labels",
            )
    spellings = Labels.of(list(tidy.values()), name)
    code_of = dict(zip(tidy, spellings.codes.tolist(), strict=True))
    return replace(spellings, codes=np.fromiter(map(code_of.get, listed), np.int32, len(listed)))


def _tidy(value: Any) -> str | None:
    if value is None or value != value:
        return None
    text = value if isinstance(value, str) else spell(value)
    return unicodedata.normalize("NFKC", text).strip() or None


def labels_in(grid: Grid, n_rows: int, context: ReadContext) -> Array:
    """The labels that a second file holds for `n_rows` rows."""
    if grid.n_rows == 1 and grid.n_columns == n_rows > 1:
        if not grid.words:
            return np.asarray(grid.numbers).reshape(-1)
        return np.array([grid.values_of(column).item() for column in range(n_rows)], object)
    column = _label_column(grid, context)
    values = grid.values_of(column)
    if grid.lines is None or len(values) != n_rows + 1:
        if column in grid.words and name_key(values[0] or "") in (*LABEL_NAMES, "x", "y"):
            _refuse_lone_header(values, n_rows)
        return values
    # Text labels look like their header, so the length tells whether there is one.
    first, rest = values[0], values[1:]
    under_blank_corner = column > 0 and 0 not in grid.words and np.isnan(grid.numbers[0, 0])
    if not under_blank_corner and (not isinstance(first, str) or first in rest.tolist()):
        return values
    context.warn(f"Its first line, {quote(first)}, was taken as a header.")
    if column in grid.words and not grid.has_word(column)[1:].any():
        return grid.numbers_of(column)[1:]
    return rest


def _refuse_lone_header(values: Array, n_rows: int) -> None:
    if values[0] not in values[1:].tolist() and len(values) == n_rows > 3:
        raise InputError(
            f"Below the header {quote(values[0])} there are {n_rows - 1:,} labels for "
            f"{n_rows:,} rows; give one a row."
        )


def _label_column(grid: Grid, context: ReadContext) -> int:
    if grid.n_columns == 1:
        return 0
    if grid.n_columns == 2:
        first = grid.values_of(0).tolist()
        is_name = 0 in grid.words and len(set(first)) == grid.n_rows
        if is_name or counts_rows(grid.numbers_of(0)[1:]):
            context.warn("Its second column was taken as the labels, in the order of its rows.")
            return 1
    raise InputError(
        f"It holds {grid.n_rows:,} × {grid.n_columns:,} values. Give one column, with one label "
        "a row."
    )
