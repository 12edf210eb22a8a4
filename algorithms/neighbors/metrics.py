"""The metrics, as SciPy defines them: which data each suits, and what it costs.

SciPy leaves some distances undefined. Here, rows without a direction (zeros under `cosine`, equal
values under `correlation`) are at 0 from each other and at 1 from all others, and so are rows of
zeros under `jaccard` and `braycurtis`.
"""

from typing import Annotated, Any, Literal

import numpy as np
import pydantic

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.errors import InputError
from algorithms.core.estimate import CELLS_PER_SECOND, FLOPS
from algorithms.core.threads import map_blocks, split
from algorithms.data.matrix import BLOCK_CELLS, ROUNDING, Matrix
from algorithms.data.summary import Summary
from algorithms.data.table import Table

ALL_PAIRS_ROWS = 20_000
"""The most rows for a metric that no index serves, so that every pair of rows is measured."""

Metric = Annotated[
    Literal["euclidean", "cosine", "correlation", "manhattan", "jaccard", "braycurtis"],
    pydantic.Field(
        description="How rows are compared, as SciPy defines it. manhattan, jaccard and "
        f"braycurtis take up to {ALL_PAIRS_ROWS:,} rows. A distance matrix is used as it is."
    ),
]
"""The type of a method's parameter: `metric: Metric = "euclidean"`."""

PRECOMPUTED = "precomputed"
"""Stands in for the metric where the rows are distances already."""
ANGULAR = ("cosine", "correlation")
"""These are half the squared Euclidean distance between `unit_rows`."""
GEOMETRIC = ("euclidean", *ANGULAR)
"""The metrics that order pairs as Euclidean distance between some points does."""

QUERY_ROWS = 128
"""How many rows are measured against the others at a time."""
_DIFFERENCES_PER_SECOND = 4e9


def metric_in_use(metric: str, data: Table | Summary) -> str:
    """`metric`, or `PRECOMPUTED` if the data are distances."""
    return PRECOMPUTED if data.kind == "distances" else metric


def keeps_zeros(metric: str, is_centred: bool) -> bool:
    """Whether sparse rows can be compared by products of their stored cells alone.

    Centring a row, or scaling one that was centred, would fill it.
    """
    return metric == "euclidean" or (metric == "cosine" and not is_centred)


def check_metric(metric: str, data: Summary) -> None:
    """Refuse a metric that cannot apply to the prepared data, or would take too long on it."""
    if data.kind == "distances" and metric != "euclidean":
        raise InputError(
            f"metric is {metric!r}, but the data are distances already, and are used as they are. "
            'Leave metric out, or upload the file with kind "features".',
            "/params/metric",
        )
    if metric not in GEOMETRIC and data.n_rows > ALL_PAIRS_ROWS:
        raise InputError(
            f"The metric {metric} measures every pair of rows, so it takes up to "
            f"{ALL_PAIRS_ROWS:,}, and there are {data.n_rows:,}. Use prepare.sample, or the metric "
            "euclidean, cosine or correlation.",
            "/params/metric",
        )


def all_pairs_seconds(metric: str, data: Summary) -> float:
    """About how long one core takes to measure every row against every row."""
    if data.kind == "distances":
        return data.n_cells / CELLS_PER_SECOND
    row_cells = data.n_cells / data.n_rows
    filling = 4 * data.n_columns / QUERY_ROWS / CELLS_PER_SECOND
    if metric in ("manhattan", "braycurtis"):
        per_pair = filling + min(data.n_columns, QUERY_ROWS * row_cells) / _DIFFERENCES_PER_SECOND
    elif data.n_stored is None or metric == "correlation":
        per_pair = filling + 2 * data.n_columns / FLOPS
    else:
        per_pair = (10 + row_cells / 4) / CELLS_PER_SECOND
    return data.n_rows**2 * (per_pair + 2 / CELLS_PER_SECOND)


def unit_rows(block: Floats, metric: str) -> Floats:
    """Rows of length 1 for an `ANGULAR` metric, with one more column that is 1 for the rows without
    a direction, and so sets them at right angles to the rest."""
    if metric == "correlation":
        sizes = np.abs(block).max(axis=1)
        block = block - block[:, :1]  # first, so that a large offset costs no digits
        block -= block.mean(axis=1, keepdims=True)
        block[np.abs(block).max(axis=1) <= ROUNDING * sizes] = 0
    block = np.column_stack([block, ~block.any(axis=1)])
    block /= np.abs(block).max(axis=1, keepdims=True)
    block /= np.linalg.norm(block, axis=1, keepdims=True)
    return block


def paired_distances(matrix: Matrix, firsts: Integers, seconds: Integers, metric: str) -> Floats:
    """From each row in `firsts` to its fellow in `seconds`, under a `GEOMETRIC` metric."""

    def measure(pairs: slice) -> Floats:
        one, other = matrix.block(firsts[pairs]), matrix.block(seconds[pairs])
        if metric in ANGULAR:
            return squared_lengths(unit_rows(one, metric) - unit_rows(other, metric)) / 2
        return np.sqrt(squared_lengths(one - other))

    return np.concatenate(map_blocks(measure, split(len(firsts), BLOCK_CELLS // matrix.shape[1])))


def squared_lengths(rows: Any) -> Array:
    """Of dense or sparse rows."""
    dense = isinstance(rows, np.ndarray)
    lengths: Array = np.einsum("ij,ij->i", rows, rows) if dense else (rows * rows).sum(axis=1)
    return lengths
