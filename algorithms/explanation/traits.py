"""A source's columns and categories, measured in each group of a job's rows and in the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import TooLargeError
from algorithms.data.annotations import MOST_CATEGORIES
from algorithms.data.labels import Labels
from algorithms.data.matrix import Matrix
from algorithms.explanation.contrasts import Contrasts, contrast
from algorithms.model.run import Run
from algorithms.preparation.encoding import categorize
from algorithms.preparation.matching import arrange, columns_of

MOST_CELLS = 50_000_000
"""Of groups × columns."""


@dataclass(frozen=True)
class Traits:
    names: list[Any]
    """Of columns, or of categories as pairs of a column and a value."""
    contrasts: Contrasts
    """A category counts as a column of 0 and 1, so its means are shares."""
    only_higher: bool
    """Whether lower values say little, as of a sparse matrix, where most values are zero."""

    def strengths(self, group: int) -> Floats:
        """From 0 to 1, how well each tells the group from the rest; NaN if it does not count."""
        signed = 2 * self.contrasts.areas[group] - 1
        return np.where(signed > 0, signed, np.nan) if self.only_higher else np.abs(signed)

    def best(self, group: int, count: int) -> list[int]:
        """The positions of the strongest, in order."""
        strengths = self.strengths(group)
        usable = np.flatnonzero(~np.isnan(strengths))
        if len(usable) > count:  # so that only a few need sorting
            usable = usable[strengths[usable] >= np.partition(strengths[usable], -count)[-count]]
        best: list[int] = usable[np.argsort(-strengths[usable], kind="stable")[:count]].tolist()
        return best


def column_traits(run: Run, groups: Labels, context: Context) -> Traits:
    """The source's features, and then the dates and side numbers that the chain is fitted on."""
    n_groups, summary = len(groups.classes), run.source.summary
    found = Contrasts(*np.empty((3, n_groups, 0)))
    if summary.kind != "features":
        return Traits([], found, only_higher=False)
    if n_groups * summary.n_columns > MOST_CELLS:
        raise TooLargeError(
            f"A profile of {n_groups:,} groups and {summary.n_columns:,} columns is over the limit "
            f"of {MOST_CELLS:,} means. Compare fewer groups, or one subset with the rest."
        )
    table, indices, first = run.source.table, run.rows.source_indices, run.model.links[0]
    if len(indices) < summary.n_rows:
        table = table.take(indices)
    if summary.n_columns:
        divisors = first.preparation.row_sizes(table)
        found = contrast(table.matrix, groups.codes, n_groups, divisors, context)
    selection = first.selection
    read = [*selection.numeric_names(), *selection.dates]
    borrowed = [index for index, at in enumerate(selection.positions or ()) if at is None]
    borrowed += range(selection.n_numeric, len(read))
    if borrowed := [index for index in borrowed if read[index] != groups.name]:
        matrix = Matrix(columns_of(arrange(table, selection).matrix.values, borrowed))
        more = contrast(matrix, groups.codes, n_groups, None, context)
        found = Contrasts(*map(np.hstack, zip(found, more, strict=True)))
    names = [*summary.column_names(), *(read[index] for index in borrowed)]
    return Traits(names, found, table.matrix.is_sparse)


def category_traits(run: Run, groups: Labels) -> Traits:
    """Those of the label and of every categorical annotation, but for the groups' own column."""
    roles = run.source.roles
    encoded, sizes = run.model.links[0].selection.categories, group_sizes(groups)[:, None]
    names: list[tuple[str, str | None]] = []
    counts: list[Array] = [np.empty((len(sizes), 0))]
    totals: list[Array] = [np.empty(0)]
    for column, values in run.rows.side_columns().items():
        is_categorical = roles[column].kind in ("categories", "label") or column in encoded
        if is_categorical and roles[column].width <= MOST_CATEGORIES + 1 and column != groups.name:
            categories, codes = categorize(values)
            names += [(column, each) for each in categories]
            counts.append(crosstab(groups, codes, len(categories)))
            totals.append(np.bincount(codes))
    inside = np.hstack(counts)
    shares, rest_shares = inside / sizes, (np.hstack(totals) - inside) / (len(groups.codes) - sizes)
    areas = (1 + shares - rest_shares) / 2
    areas[shares == rest_shares] = 0.5  # whatever the rounding
    return Traits(names, Contrasts(shares, rest_shares, areas), only_higher=True)


def group_sizes(groups: Labels) -> Integers:
    return np.bincount(groups.codes + 1, minlength=len(groups.classes) + 1)[1:]


def crosstab(groups: Labels, codes: Integers, n_codes: int) -> Integers:
    """How many rows of each group have each code."""
    counted = (groups.codes >= 0) & (codes >= 0)
    pairs = groups.codes[counted].astype(np.int64) * n_codes + codes[counted]
    return np.bincount(pairs, minlength=len(groups.classes) * n_codes).reshape(-1, n_codes)
