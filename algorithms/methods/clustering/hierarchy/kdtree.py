"""An exact search for each query's cheapest link to a row, by a k-d tree (Bentley, 1975)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from algorithms.core.arrays import Array, Floats, Integers, Singles
from algorithms.core.context import Context
from algorithms.core.threads import even_split, map_blocks
from algorithms.methods.clustering.hierarchy import kdtree_kernels as kernels
from algorithms.numerics.simd_kernels import LANES

# Of a block. Fewer are not worth a thread's while, and more would leave threads idle at the end.
_FEWEST_QUERIES, _MOST_QUERIES = 64, 4096
# The most cells that a block's packets scan if the tree rules nothing out, so that it ends soon.
_BLOCK_CELLS = 1 << 30


def traits_of(count: int, floors: ArrayLike, weights: ArrayLike, groups: ArrayLike) -> Singles:
    """The traits of `count` rows or queries; a single number stands for all of them."""
    traits = np.empty((count, 3), np.float32)
    for trait, values in enumerate((floors, weights, groups)):
        traits[:, trait] = values
    return traits


@dataclass(frozen=True)
class KDTree:
    """A link between a query and a row of another group costs

        max(their squared distance, either's floor) / (the sum of their weights).

    With squared core distances as floors, that is HDBSCAN's mutual reachability. With the inverse
    sizes of clusters as weights, it is what merging them adds to Ward's sum of squares.
    """

    order: Integers
    """The rows' positions in the data. Everything else is in the tree's own order."""
    padded_rows: Array
    nodes: Array
    cuts: Floats
    boxes: Array
    traits: Singles
    trait_boxes: Singles

    @classmethod
    def of(cls, rows: Array) -> KDTree:
        """Over float32 or float64 rows, which still need their traits."""
        n_rows, n_columns = rows.shape
        order, nodes = np.arange(n_rows), np.empty((2 * n_rows, 4), np.int64)
        cuts, moments = np.empty(len(nodes)), np.empty((2, n_columns))
        # The more columns, the less a box rules out, and the more it costs to try.
        leaf_rows = min(max(32, 4 * n_columns), 256)
        nodes = nodes[: kernels.divide(rows, leaf_rows, order, nodes, cuts, moments)]
        padded = rows.take(np.append(order, np.full(kernels.STRIDE, order[-1])), axis=0)
        unset = np.empty(0, np.float32)
        return cls(order, padded, nodes, cuts, _boxes(padded, nodes), unset, unset)

    @property
    def rows(self) -> Array:
        return self.padded_rows[: len(self.order)]

    def with_traits(self, traits: Singles) -> KDTree:
        return replace(self, traits=traits, trait_boxes=_boxes(traits, self.nodes))

    def search(
        self,
        queries: Array,
        traits: Singles,
        context: Context,
        stage: str,
        *,
        rank: int = 1,
        limits: ArrayLike = np.inf,
    ) -> tuple[Singles, Integers]:
        """The cost of each query's `rank`-th cheapest link and, for rank 1, the row it leads to.

        A query with no link under its limit gets that limit, and the row -1. The search is quickest
        if consecutive queries are near each other, as they are in a tree's order.
        """
        costs, partners = np.empty(len(queries), np.float32), np.empty(len(queries), np.int64)
        costs[:] = limits
        tree = self.padded_rows, self.traits, self.nodes, self.cuts, self.boxes, self.trait_boxes

        def search_block(block: slice) -> None:
            context.report(stage, block.start, len(queries))
            packet = _aligned_lanes(queries.shape[1], queries.dtype)
            lanes = _aligned_lanes(kernels.CHEAPEST + rank, np.float32)
            asked = queries[block], traits[block], costs[block], partners[block]
            kernels.search(*tree, *asked, packet, lanes, np.empty(len(self.nodes), np.int64))

        size = min(_BLOCK_CELLS // self.rows.size * LANES, len(queries) // 4, _MOST_QUERIES)
        map_blocks(search_block, even_split(len(queries), max(size, _FEWEST_QUERIES)))
        return costs, partners


def _boxes(values: Array, nodes: Array) -> Array:
    boxes = np.empty((len(nodes), 2, values.shape[1]), values.dtype)
    kernels.enclose(values, nodes, boxes)
    return boxes


def _aligned_lanes(count: int, dtype: np.dtype | type) -> Array:
    """Lanes that straddle two cache lines take twice as long to load and store."""
    room: Array = np.empty((count + 1) * LANES, dtype)
    skipped = -room.ctypes.data % 64 // room.itemsize
    return room[skipped : skipped + count * LANES].reshape(count, LANES)
