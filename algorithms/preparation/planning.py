"""What the steps will give and cost, from a table's summary alone."""

from typing import NamedTuple

from algorithms.core.errors import InputError
from algorithms.core.estimate import CELLS_PER_SECOND, Estimate
from algorithms.data.summary import Summary
from algorithms.numerics.principal import estimate_axes
from algorithms.preparation.distances import check_distance_steps
from algorithms.preparation.missing import check_missing
from algorithms.preparation.selection import Selection, select
from algorithms.preparation.steps import Prepare


class Shapes(NamedTuple):
    """The data on its way through the steps. The rows themselves may still lower the numbers."""

    given: Summary
    selected: Summary
    """Before `standardize` and `pca`."""
    prepared: Summary
    """As the method will get it."""


def plan_shapes(given: Summary, steps: Prepare, learnt: Selection | None = None) -> Shapes:
    """Raises `InputError` for a step that cannot be taken.

    Args:
        given: Of the rows as they are given; with `side_roles`, if the steps choose columns.
        steps: The steps to take.
        learnt: The selection of a finished fit, which settles the number of columns.
    """
    prepared = selected = _selected_summary(given, steps, learnt)
    if steps.pca:
        check_pca(steps.pca, selected.n_rows, selected.n_columns)
        prepared = Summary(n_rows=selected.n_rows, n_columns=steps.pca, n_classes=given.n_classes)
    elif steps.standardize and selected.n_stored is not None:
        prepared = selected.model_copy(update={"is_centred": True})
    return Shapes(given, selected, prepared)


def estimate_preparation(shapes: Shapes, steps: Prepare) -> Estimate:
    given, selected, _ = shapes
    copies = 1 + bool(steps.normalize or steps.log1p or steps.missing != "error")
    cells = max(given.n_cells, selected.n_cells)
    seconds = 3 * copies * cells / CELLS_PER_SECOND
    if not steps.pca:
        return Estimate(seconds, 8 * copies * cells)
    axes = estimate_axes((selected.n_rows, selected.n_columns), selected.n_stored, steps.pca)
    return Estimate(seconds + axes.seconds, 8 * copies * cells + axes.bytes)


def check_subset(subset: list[int] | None, source: Summary, pointer: str) -> None:
    if subset and (last := max(subset)) >= source.n_rows:
        raise InputError(
            f"subset has the index {last:,}, but the source's rows are counted from 0 to "
            f"{source.n_rows - 1:,}.",
            pointer,
        )


def check_top_variable(count: int, n_columns: int) -> None:
    if count > n_columns:
        raise InputError(
            f"prepare.top_variable is {count:,}, but there are only {n_columns:,} numeric columns "
            "to choose from.",
            "/prepare/top_variable",
        )


def check_pca(count: int, n_rows: int, n_columns: int) -> None:
    if count > min(n_rows, n_columns):
        raise InputError(
            f"prepare.pca is {count:,}, but must be from 1 to {min(n_rows, n_columns):,}, as the "
            f"data is {n_rows:,} × {n_columns:,}.",
            "/prepare/pca",
        )


def _selected_summary(summary: Summary, steps: Prepare, learnt: Selection | None) -> Summary:
    if summary.kind == "distances":
        check_distance_steps(summary, steps)
        n_rows = _count_rows(summary, steps, reads_all_features=True)
        return summary.model_copy(update={"n_rows": n_rows, "n_columns": n_rows, "columns": None})
    if learnt is None:
        learnt, width = _planned_selection(summary, steps)
    else:
        width = learnt.width
    n_rows = _count_rows(summary, steps, learnt.reads_all_features)
    stored = summary.n_stored
    if stored is not None:
        n_kept = min(steps.top_variable or learnt.n_numeric, learnt.n_numeric)
        n_encoded = len(learnt.dates) + len(learnt.categories)
        stored = stored * n_rows * n_kept // (summary.n_rows * summary.n_columns)
        stored += n_rows * n_encoded
    return Summary(
        n_rows=n_rows,
        n_columns=width,
        n_stored=stored,
        n_classes=summary.n_classes,
        neighbors=summary.neighbors,
    )


def _count_rows(summary: Summary, steps: Prepare, reads_all_features: bool) -> int:
    start, stop = steps.rows or (0, summary.n_rows)
    if not start < stop <= summary.n_rows:
        raise InputError(
            f"prepare.rows is [{start}, {stop}], but must be [start, stop] with "
            f"0 ≤ start < stop ≤ {summary.n_rows}.",
            "/prepare/rows",
        )
    n_rows = min(stop - start, len(set(steps.subset or ())) or summary.n_rows)
    if n_rows == summary.n_rows and reads_all_features and not steps.subset:
        check_missing(summary, steps)
        n_rows -= summary.n_incomplete_rows if steps.missing == "drop" else 0
    if steps.sample and steps.sample > n_rows:
        raise InputError(
            f"prepare.sample is {steps.sample:,}, but must be from 1 to {n_rows:,}, the rows there "
            "are to draw from.",
            "/prepare/sample",
        )
    return steps.sample or n_rows


def _planned_selection(summary: Summary, steps: Prepare) -> tuple[Selection, int]:
    """With the number of columns that it will give if the rows in use have every category."""
    roles = summary.side_roles or {}
    selection = select(summary, roles, steps)
    check_top_variable(steps.top_variable or 0, selection.n_numeric)
    n_encoded = sum(roles[name].width for name in (*selection.dates, *selection.categories))
    return selection, (steps.top_variable or selection.n_numeric) + n_encoded
