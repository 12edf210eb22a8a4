"""What sets groups of a job's rows apart, in the columns and units of its source."""

from typing import Any, NamedTuple

import numpy as np

from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.data.labels import Labels
from algorithms.explanation.groups import typical_rows
from algorithms.explanation.traits import (
    MOST_CELLS,
    Traits,
    category_traits,
    column_traits,
    crosstab,
    group_sizes,
)
from algorithms.model.run import Run
from algorithms.preparation.selection import indicator_name

DEFAULT_TOP = 10
_OVERVIEW_GROUPS, _OVERVIEW_TRAITS = 40, 30


class Profile(NamedTuple):
    fields: dict[str, Any]
    overview: dict[str, Any]
    """For the heat map: a few `traits` (with their `kinds`) of the largest `groups`, and the
    `means` and `areas` of each such trait in each such group."""


def profile(run: Run, groups: Labels, top: int, context: Context) -> Profile:
    """Compare each group with the job's other rows.

    Args:
        run: A fit. Rows that it left out count nowhere.
        groups: Each of its rows' group, or -1 for a row that only counts among the rest. A column
            of the same name is not compared.
        top: How many columns, and how many categories, to list for each group.
        context: Hears of progress.
    """
    sizes = group_sizes(groups).tolist()
    if not sizes or sizes[0] == len(groups.codes):
        found = "Every row is in one group" if sizes else "No row is in a group"
        raise InputError(f"{found}, so there is nothing to compare.")
    columns, categories = column_traits(run, groups, context), category_traits(run, groups)
    dates = run.model.links[0].selection.dates
    described = [
        {
            "group": groups.classes[group],
            "size": sizes[group],
            "columns": [
                _column_entry(columns, group, at, dates) for at in columns.best(group, top)
            ],
            "categories": [
                _category_entry(categories, group, at) for at in categories.best(group, top)
            ],
            "typical_rows": rows.tolist(),
        }
        for group, rows in enumerate(typical_rows(run, groups))
    ]
    n_features = run.source.summary.n_columns
    means: Any = np.ascontiguousarray(columns.contrasts.means[:, :n_features])
    if np.isnan(means).any():
        means = np.where(np.isnan(means), np.array(None), means).tolist()
    fields = {"groups": described, "columns": columns.names[:n_features], "means": means}
    labels = run.rows.labels
    if labels and 0 < len(labels.classes) * len(sizes) <= MOST_CELLS:
        counts = crosstab(groups, labels.codes, len(labels.classes))
        fields |= {"classes": labels.classes, "crosstab": counts}
    return Profile(fields, _overview(columns, categories, sizes, dates, top))


def _column_entry(columns: Traits, group: int, at: int, dates: list[str]) -> dict[str, Any]:
    mean, rest_mean, area = (float(each[group, at]) for each in columns.contrasts)
    entry = {"name": columns.names[at], "mean": mean, "rest_mean": rest_mean, "auc": area}
    return entry | {"is_date": True} if columns.names[at] in dates else entry


def _category_entry(categories: Traits, group: int, at: int) -> dict[str, Any]:
    share, rest_share, _ = (float(each[group, at]) for each in categories.contrasts)
    column, value = categories.names[at]
    return {"column": column, "value": value, "share": share, "rest_share": rest_share}


def _overview(
    columns: Traits, categories: Traits, sizes: list[int], dates: list[str], top: int
) -> dict[str, Any]:
    shown = np.sort(np.argsort(-np.array(sizes), kind="stable")[:_OVERVIEW_GROUPS])
    count, offset = min(top, max(1, _OVERVIEW_TRAITS // len(shown))), len(columns.names)
    chosen: dict[int, None] = {}
    for group in shown:
        strengths = np.concatenate([columns.strengths(group), categories.strengths(group)])
        best = [*columns.best(group, count), *(offset + i for i in categories.best(group, count))]
        chosen |= dict.fromkeys(sorted(best, key=lambda at: -strengths[at])[:count])
    places = list(chosen)
    names = [*columns.names, *(indicator_name(*each) for each in categories.names)]
    means, _, areas = (
        np.hstack([of_columns[shown], of_categories[shown]]).take(np.array(places, int), axis=1)
        for of_columns, of_categories in zip(columns.contrasts, categories.contrasts, strict=True)
    )
    kinds = ["share" if at >= offset else "date" if names[at] in dates else "mean" for at in places]
    return {
        "groups": shown,
        "traits": [names[at] for at in places],
        "kinds": kinds,
        "means": means,
        "areas": areas,
    }
