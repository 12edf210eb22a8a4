"""What the steps will give and cost, from a table's summary alone."""

from algorithms.core.errors import InputError
from algorithms.core.estimate import CELLS_PER_SECOND, FLOPS, Estimate
from algorithms.data.summary import Summary
from algorithms.preparation.missing import check_missing
from algorithms.preparation.steps import Prepare


def prepared_summary(summary: Summary, steps: Prepare) -> Summary:
    """The shape that the method will get. Dropping rows within a range may still lower it."""
    start, stop = steps.rows or (0, summary.n_rows)
    if not start < stop <= summary.n_rows:
        raise InputError(
            f"prepare.rows is [{start}, {stop}], but must be [start, stop] with "
            f"0 ≤ start < stop ≤ {summary.n_rows}.",
            "/prepare/rows",
        )
    n_rows = stop - start
    if n_rows == summary.n_rows:
        check_missing(summary, steps)
        n_rows -= summary.n_incomplete_rows if steps.missing == "drop" else 0
    if steps.sample and steps.sample > n_rows:
        raise InputError(
            f"prepare.sample is {steps.sample:,}, but must be from 1 to {n_rows:,}, the rows there "
            "are to draw from.",
            "/prepare/sample",
        )
    n_rows = steps.sample or n_rows
    if steps.pca:
        check_pca(steps.pca, n_rows, summary.n_columns)
        return Summary(n_rows=n_rows, n_columns=steps.pca, n_classes=summary.n_classes)
    stored = summary.n_stored and summary.n_stored * n_rows // summary.n_rows
    return Summary(
        n_rows=n_rows,
        n_columns=summary.n_columns,
        n_stored=stored,
        n_classes=summary.n_classes,
        neighbors=summary.neighbors,
    )


def estimate_preparation(given: Summary, prepared: Summary, steps: Prepare) -> Estimate:
    copies = 1 + bool(steps.normalize or steps.log1p or steps.missing != "error")
    seconds = 3 * copies * given.n_cells / CELLS_PER_SECOND
    if steps.pca:
        side = min(prepared.n_rows, given.n_columns, 2000)
        seconds += 2 * (given.n_cells + 5 * side**2) * side / FLOPS
    return Estimate(seconds, 8 * copies * given.n_cells)


def check_pca(count: int, n_rows: int, n_columns: int) -> None:
    if count > min(n_rows, n_columns):
        raise InputError(
            f"prepare.pca is {count:,}, but must be from 1 to {min(n_rows, n_columns):,}, as the "
            f"data is {n_rows:,} × {n_columns:,}.",
            "/prepare/pca",
        )
