"""What sets groups of a job's rows apart, in the columns and units of its source."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.context import Context
from algorithms.core.errors import InputError, TooLargeError
from algorithms.data.annotations import MOST_CATEGORIES, side_roles
from algorithms.data.labels import Labels
from algorithms.data.matrix import Matrix
from algorithms.data.table import Table
from algorithms.explanation.contrasts import Contrasts, contrast
from algorithms.explanation.groups import typical_rows
from algorithms.model.run import Run
from algorithms.preparation.encoding import categorize
from algorithms.preparation.matching import arrange, columns_of

DEFAULT_TOP = 10
MOST_CELLS = 20_000_000
"""Of groups × columns."""

Entries = list[dict[str, Any]]


def profile(run: Run, groups: Labels, top: int, context: Context) -> dict[str, Any]:
    """The result fields of a profile.

    Args:
        run: A fit. Rows that it left out count nowhere.
        groups: Each of its rows' group, or -1 for a row that only counts among the rest. A column
            of the same name is not compared.
        top: How many columns, and how many categories, to list for each group.
        context: Hears of progress.
    """
    sizes = np.bincount(groups.codes + 1, minlength=len(groups.classes) + 1)[1:]
    if not len(sizes) or sizes[0] == len(groups.codes):
        found = "Every row is in one group" if len(sizes) else "No row is in a group"
        raise InputError(f"{found}, so there is nothing to compare.")
    names, means, columns = _compare_columns(run, groups, top, context)
    categories = _compare_categories(run, groups, sizes, top)
    described = zip(
        groups.classes, sizes, columns, categories, typical_rows(run, groups), strict=True
    )
    fields: dict[str, Any] = {
        "groups": [
            {
                "group": group,
                "size": int(size),
                "columns": its_columns,
                "categories": its_categories,
                "typical_rows": rows.tolist(),
            }
            for group, size, its_columns, its_categories, rows in described
        ],
        "columns": names,
        "means": np.where(np.isnan(means), np.array(None), means).tolist()
        if np.isnan(means).any()
        else means,
    }
    labels = run.rows.labels
    if labels and 0 < len(labels.classes) * len(sizes) <= MOST_CELLS:
        crosstab = _crosstab(groups, labels.codes, len(labels.classes))
        fields |= {"classes": labels.classes, "crosstab": crosstab}
    return fields


def source_rows(run: Run) -> Table:
    """The job's rows as its source has them."""
    table, indices = run.source.table, run.rows.source_indices
    return table if len(indices) == table.matrix.shape[0] else table.take(indices)


def check_size(n_groups: int, n_columns: int) -> None:
    if n_groups * n_columns > MOST_CELLS:
        raise TooLargeError(
            f"A profile of {n_groups:,} groups and {n_columns:,} columns is over the limit of "
            f"{MOST_CELLS:,} means. Compare fewer groups, or one subset with the rest."
        )


def _compare_columns(
    run: Run, groups: Labels, top: int, context: Context
) -> tuple[list[str], Floats, list[Entries]]:
    """The features' names and means, and for each group the columns that best tell it apart."""
    n_groups, summary = len(groups.classes), run.source.summary
    names: list[str] = []
    means, entries = np.empty((n_groups, 0)), [Entries() for _ in groups.classes]
    if summary.kind != "features":
        return names, means, entries
    check_size(n_groups, summary.n_columns)
    table, first = source_rows(run), run.model.links[0]
    if summary.n_columns:
        divisors = first.preparation.row_sizes(table)
        found = contrast(table.matrix, groups.codes, n_groups, divisors, context)
        names, means = summary.column_names(), found.means
        entries = list(_best_columns(found, names, top, only_higher=table.matrix.is_sparse))

    # Dates, and numbers from beside the matrix, are compared if the chain was fitted on them.
    selection = first.selection
    borrowed = [i for i, at in enumerate(selection.positions or ()) if at is None]
    borrowed += range(selection.n_numeric, selection.n_numeric + len(selection.dates))
    read = [*selection.numeric_names(), *selection.dates] if borrowed else []
    if borrowed := [i for i in borrowed if read[i] != groups.name]:
        matrix = Matrix(columns_of(arrange(table, selection).matrix.values, borrowed))
        found = contrast(matrix, groups.codes, n_groups, None, context)
        more = _best_columns(found, [read[i] for i in borrowed], top, only_higher=False)
        for own, added in zip(entries, more, strict=True):
            own += [
                each | {"is_date": True} if each["name"] in selection.dates else each
                for each in added
            ]
            own[:] = sorted(own, key=lambda each: -abs(each["auc"] - 0.5))[:top]
    return names, means, entries


def _best_columns(
    found: Contrasts, names: list[str], top: int, only_higher: bool
) -> Iterator[Entries]:
    for means, rest_means, areas in zip(found.means, found.rest_means, found.areas, strict=True):
        usable = np.flatnonzero(areas > 0.5 if only_higher else ~np.isnan(areas))
        best = usable[np.argsort(-np.abs(areas[usable] - 0.5), kind="stable")[:top]]
        yield [
            {
                "name": names[at],
                "mean": float(means[at]),
                "rest_mean": float(rest_means[at]),
                "auc": float(areas[at]),
            }
            for at in best
        ]


def _compare_categories(run: Run, groups: Labels, sizes: Integers, top: int) -> list[Entries]:
    """For each group, the categories whose share in it most exceeds their share in the rest."""
    rows = run.rows
    roles = run.source.summary.side_roles or side_roles(run.source.rows)
    encoded = run.model.links[0].selection.categories
    names: list[tuple[str, str | None]] = []
    counts: list[Array] = [np.empty((len(sizes), 0))]
    totals: list[Array] = [np.empty(0)]
    for column, values in rows.side_columns().items():
        is_categorical = roles[column].kind in ("categories", "label") or column in encoded
        if is_categorical and roles[column].width <= MOST_CATEGORIES + 1 and column != groups.name:
            categories, codes = categorize(values)
            names += [(column, each) for each in categories]
            counts.append(_crosstab(groups, codes, len(categories)))
            totals.append(np.bincount(codes))
    inside = np.hstack(counts)
    shares = inside / sizes[:, None]
    rest_shares = (np.hstack(totals) - inside) / (len(groups.codes) - sizes[:, None])
    return [
        [
            {
                "column": names[at][0],
                "value": names[at][1],
                "share": float(share[at]),
                "rest_share": float(rest[at]),
            }
            for at in np.argsort(rest - share, kind="stable")[:top]
            if share[at] > rest[at]
        ]
        for share, rest in zip(shares, rest_shares, strict=True)
    ]


def _crosstab(groups: Labels, codes: Integers, n_codes: int) -> Integers:
    """How many rows of each group have each code."""
    counted = (groups.codes >= 0) & (codes >= 0)
    pairs = groups.codes[counted].astype(np.int64) * n_codes + codes[counted]
    return np.bincount(pairs, minlength=len(groups.classes) * n_codes).reshape(-1, n_codes)
