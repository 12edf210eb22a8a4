"""What the searches for links take and cost. Unlike the modules beside it, this loads no Numba."""

from algorithms.core.errors import InputError
from algorithms.core.estimate import CELLS_PER_SECOND, Estimate
from algorithms.data.summary import Summary
from algorithms.neighbors.graph import uses_index
from algorithms.neighbors.metrics import all_pairs_seconds

TREE_KERNELS = (
    "algorithms.methods.clustering.hierarchy.kdtree_kernels",
    "algorithms.methods.clustering.hierarchy.merge_kernels",
)
CHAIN_KERNELS = ("algorithms.methods.clustering.hierarchy.chain_kernels",)

# The search holds row numbers in float32 lanes.
_MOST_ROWS = 1 << 24


def check_tree_rows(summary: Summary) -> None:
    if summary.n_rows > _MOST_ROWS:
        raise InputError(
            f"This method takes up to {_MOST_ROWS:,} rows, and there are {summary.n_rows:,}. Use "
            "prepare.sample."
        )


def estimate_searches(summary: Summary, metric: str, passes: float) -> Estimate:
    """Of searching for a link from every row, `passes` times."""
    n_rows, n_columns = summary.n_rows, summary.n_columns
    if not uses_index(summary, metric):
        one_pass = all_pairs_seconds(metric, summary) + 3 * n_rows**2 / CELLS_PER_SECOND
        return Estimate(passes * one_pass, 8 * summary.n_cells + 8000 * n_rows)
    # Each further column lets the tree rule out fewer rows.
    compared = min(n_rows, 100 * 1.5 ** min(n_columns, 50))
    one_pass = n_rows * (4e-7 + n_columns * (1e-8 + compared * 1.5e-11))
    return Estimate(passes * one_pass, n_rows * (24 * n_columns + 300))
