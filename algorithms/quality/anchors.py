"""The rows, called anchors, from which a score measures the distances to all rows.

Every score here is a mean over rows of something that depends on all the other rows. Taking that
mean over a sample of anchors estimates the very same quantity, which thinning the data would not.
"""

from collections.abc import Callable

import numpy as np

from algorithms.core.arrays import Integers
from algorithms.core.context import Context
from algorithms.core.threads import map_blocks, split

EXACT_ROWS = 5000
TIE = 1e-9
"""Distances this close, relatively, count as equal."""

ANCHORS_PER_BLOCK = 125


def choose_anchors(n_rows: int, context: Context, count: int | None = None) -> Integers:
    """`count` rows; by default all of a small table, and fewer the longer a large one is."""
    if count is None:
        count = n_rows if n_rows <= EXACT_ROWS else min(max(10**8 // n_rows, 500), 2000)
    if count >= n_rows:
        return np.arange(n_rows)
    return np.sort(context.random("anchors").choice(n_rows, count, replace=False))


def map_anchors[Value](
    work: Callable[[Integers], Value], anchors: Integers, size: int = ANCHORS_PER_BLOCK
) -> list[Value]:
    return map_blocks(work, [anchors[group] for group in split(len(anchors), size)])
