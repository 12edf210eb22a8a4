"""What clusterings share: their cluster count, their restarts and their numbering."""

from collections.abc import Callable, Iterator

import numpy as np

from algorithms.core.arrays import Integers
from algorithms.core.fields import Field
from algorithms.core.threads import map_blocks, split, thread_count
from algorithms.data.summary import Summary
from algorithms.methods.method import bounded

# Below this, threads only contend for the GIL. Above the other, one run keeps every thread busy,
# and several at once would multiply the memory.
_FEW_CELLS, _MANY_CELLS = 1 << 14, 1 << 24

ORIGIN = Field("origin", ("column",), "A point among the rows, from which they are measured.")
NUMBERS = Field(
    "numbers", ("cluster",), "Each one's number in `labels`.", "integer", indexes="cluster"
)


def check_cluster_count(n_clusters: int, summary: Summary) -> None:
    because = f"as there are {summary.n_rows:,} rows"
    bounded("n_clusters", n_clusters, default=1, most=summary.n_rows, because=because)


def restarts_in_waves[Run](run: Callable[[int], Run], count: int, cells: float) -> Iterator[Run]:
    """`run(0)`, `run(1)`… in parallel where that pays. `cells` is the size of a run."""
    at_once = 5 * thread_count() if _FEW_CELLS < cells < _MANY_CELLS else 1
    for wave in split(count, at_once):
        yield from map_blocks(run, range(count)[wave])


def first_unbeaten[Run](runs: Iterator[Run], beats: Callable[[Run, Run], bool]) -> Run:
    """The first of the runs that no later one beats."""
    best = next(runs)
    for each in runs:
        if beats(each, best):
            best = each
    return best


def restart_stage(restart: int, count: int) -> str:
    return f"restart {restart + 1} of {count}" if count > 1 else "iterations"


def numbering(labels: Integers, n_clusters: int) -> Integers:
    """Each cluster's number by first appearance in the rows; empty clusters come last."""
    first_row = np.full(n_clusters, len(labels))
    np.minimum.at(first_row, labels, np.arange(len(labels)))
    return first_row.argsort(kind="stable").argsort()


def numbered_by_appearance(names: Integers) -> Integers:
    """Labels from 0, given any numbers that are not negative as the clusters' names."""
    return numbering(names, int(names.max(initial=0)) + 1)[names]
