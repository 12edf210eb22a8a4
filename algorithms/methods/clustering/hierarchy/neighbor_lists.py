"""Each row's nearest others, which give its core distance and most of its links with no search."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from algorithms.core.arrays import Array, Integers
from algorithms.core.threads import map_blocks, split

_BLOCK_CELLS = 1 << 16


@dataclass(frozen=True)
class NeighborLists:
    """A line for each query, in the order and the scale of costs of a `Reachability`."""

    others: Integers
    costs: Array

    def costs_at(self, rank: int) -> Array:
        """Of each row's `rank`-th nearest row, from 1. A row counts itself."""
        if rank == 1:
            return np.zeros_like(self._reaches)
        return np.sort(self.costs)[:, rank - 2].copy()

    def cheapest(self, floors: Array) -> tuple[Array, Integers]:
        """The cost of each query's cheapest listed link, given the rows' floors, and its row."""
        links = np.maximum(self.costs, floors.take(self.others))
        best = np.arange(len(links)), links.argmin(axis=1)
        return links[best], self.others[best]

    def settle(self, costs: Array, partners: Integers, cores: Array, groups: Integers) -> None:
        """Give each row without a partner its cheapest link out of its group, where no unlisted
        row could be cheaper. Elsewhere, raise its cost to the least that one could be."""
        unsettled = np.flatnonzero((partners < 0) & (costs <= self._reaches))

        def settle_block(block: slice) -> None:
            rows = unsettled[block]
            others = self.others[rows]
            links = np.maximum(self.costs[rows], cores.take(others))
            links[groups.take(others) == groups[rows, None]] = np.inf
            best = np.arange(len(rows)), links.argmin(axis=1)
            partners[rows] = np.where(links[best] <= self._reaches[rows], others[best], -1)
            costs[rows] = np.clip(links[best], costs[rows], self._reaches[rows])

        map_blocks(settle_block, split(len(unsettled), _BLOCK_CELLS // self.others.shape[1]))

    @cached_property
    def _reaches(self) -> Array:
        reaches: Array = self.costs.max(axis=1)
        return reaches
