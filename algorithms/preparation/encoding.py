"""Categories as indicator columns, weighted for factor analysis of mixed data (FAMD).

Pagès (2004), "Analyse factorielle de données mixtes", Revue de Statistique Appliquée 52(4).
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.context import Context
from algorithms.data.labels import Labels
from algorithms.data.names import name_key
from algorithms.data.summary import SideRole
from algorithms.data.table import Table
from algorithms.preparation.selection import Selection, indicator_name, listed

_RARE_SHARE = 0.01


def categorize(values: Array) -> tuple[list[str | None], Integers]:
    """A column's categories as text, with None last for missing values, and each row's index."""
    labels = Labels.of(values)
    spelt = [_spelling(each) for each in labels.classes]
    categories: list[str | None] = list(dict.fromkeys(spelt))
    places = {category: index for index, category in enumerate(categories)}
    codes = np.array([*(places[each] for each in spelt), len(categories)])[labels.codes]
    return categories + [None] * bool(labels.codes.min() < 0), codes


def learn_categories(
    table: Table, selection: Selection, weighted: bool, context: Context
) -> Selection:
    """The selection with the categories that these rows have."""
    learnt, rare = {}, []
    for column in selection.categories:
        learnt[column], codes = categorize(table.annotations[column])
        is_rare = np.bincount(codes) < _RARE_SHARE * len(codes)
        rare += [indicator_name(column, learnt[column][at]) for at in np.flatnonzero(is_rare)]
    if weighted and rare:
        context.warn(
            f"These categories each have under {_RARE_SHARE:.0%} of the rows: {listed(rare)}. With "
            "standardize, a rare category weighs so much that it can become a cluster or a "
            "component of its own. Merge it into another, or leave its column out of "
            "prepare.columns."
        )
    return selection.model_copy(update={"categories": learnt})


def indicators(table: Table, selection: Selection) -> Array:
    """A column of 0 and 1 for each category. One that the fit never saw has none."""
    block = np.zeros((table.matrix.shape[0], selection.n_indicators), np.uint8)
    start = 0
    for column, known in selection.categories.items():
        found, codes = categorize(table.annotations[column])
        places = _places(found, known)[codes]
        rows = np.flatnonzero(places >= 0)
        block[rows, start + places[rows]] = 1
        start += len(known)
    return block


def famd_deviations(shares: Floats, n_rows: int) -> Floats:
    """What to divide indicators by: √share, on the n − 1 scale of the standardised columns."""
    return np.sqrt(shares * n_rows / max(n_rows - 1, 1))


def recommends_encode(warning: str) -> bool:
    """Whether a reader's warning advises `encode`, which only a fit without it needs to hear."""
    return "prepare.encode" in warning


def warn_of_left_out(roles: Mapping[str, SideRole], context: Context) -> None:
    """Say which side columns `encode` does not use unless they are named."""
    reasons, otherwise = {"text": "identifiers or free text", "label": "the label"}, "set aside"
    left_out: dict[str, list[str]] = {reason: [] for reason in (*reasons.values(), otherwise)}
    for name, role in roles.items():
        if not role.is_encoded_by_default:
            left_out[reasons.get(role.kind, otherwise)].append(name)
    if parts := [f"{listed(names)} ({reason})" for reason, names in left_out.items() if names]:
        context.warn(
            f"encode left out {'; '.join(parts)}. To use such a column, name it with the others in "
            "prepare.columns."
        )


def warn_of_unseen(table: Table, selection: Selection, context: Context) -> None:
    """Name the new rows' categories that the fit never saw."""
    names, affected = [], np.zeros(table.matrix.shape[0], bool)
    for column, known in selection.categories.items():
        found, codes = categorize(table.annotations[column])
        is_unseen = _places(found, known) < 0
        names += [indicator_name(column, found[at]) for at in np.flatnonzero(is_unseen)]
        affected |= is_unseen[codes]
    if names:
        context.warn(
            f"{np.count_nonzero(affected):,} row(s) have a category that the fit never saw, which "
            f"counts as none: {listed(names)}."
        )


def _places(found: list[str | None], known: list[str | None]) -> Integers:
    """Where each category stands among the known ones, or -1."""
    exact = {category: index for index, category in enumerate(known)}
    loose = {_loose_key(category): index for category, index in exact.items()}
    return np.array([exact.get(each, loose.get(_loose_key(each), -1)) for each in found])


def _loose_key(category: str | None) -> str | None:
    """Another file may differ in case, and may have been read as numbers, with 07 as 7."""
    if category is None:
        return None
    with suppress(ValueError):
        return repr(float(category))
    return name_key(category)


def _spelling(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
