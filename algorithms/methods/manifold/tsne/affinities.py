"""From distances to the joint probabilities pᵢⱼ = (p(j|i) + p(i|j)) / 2n."""

from dataclasses import dataclass

import numpy as np

from algorithms.core.arrays import Array, Singles
from algorithms.core.context import Context
from algorithms.core.threads import even_split, map_blocks, split
from algorithms.methods.manifold.tsne import affinity_kernels as kernels
from algorithms.neighbors.index import Matches
from algorithms.numerics.simd_kernels import LANES

_BLOCK_CELLS = 1 << 17
_TILE = 256
_PARTS = 4
# As a share of what an edge would weigh if each row chose `perplexity` others alike.
_WEAK = 0.1


@dataclass(frozen=True)
class Graph:
    """Sparse affinities in compressed rows, each padded to whole lanes with weights of zero.

    A row's edges are in two lines. The weak ones are two thirds of all, but a tenth of the weight.
    """

    strong_starts: Array
    weak_starts: Array
    others: Array
    weights: Singles


def conditional(squared_distances: Singles, perplexity: float, context: Context) -> Singles:
    """p(j|i), written over the distances."""

    def calibrate(block: slice) -> None:
        context.report("affinities", block.start, len(squared_distances))
        kernels.calibrate(squared_distances[block], perplexity)

    map_blocks(calibrate, _row_blocks(squared_distances))
    return squared_distances


def joint_graph(neighbours: Matches, perplexity: float, context: Context) -> Graph:
    """Overwrites the neighbours."""
    rows, count = neighbours.rows, neighbours.wanted
    weights = conditional(neighbours.squared_distances, perplexity, context)

    def sort(block: slice) -> None:
        pairs = np.empty((block.stop - block.start, count), "<u8")
        halves = pairs.view([("weight", "<f4"), ("row", "<u4")])
        halves["weight"] = weights[block, :count] * (0.5 / len(rows))
        halves["row"] = rows[block, :count]
        pairs.sort()
        weights[block, :count], rows[block, :count] = halves["weight"], halves["row"]

    map_blocks(sort, _row_blocks(weights))
    # Copied back, so that only one such array lives beside the graph, when memory peaks.
    weights[:] = _with_reverse(rows, weights, count, context)
    return _as_graph(rows, weights, count, _WEAK / (perplexity * len(rows)))


def _with_reverse(rows: Array, weights: Singles, count: int, context: Context) -> Singles:
    sums = np.empty_like(weights)

    def add_reverse(block: slice) -> None:
        context.report("symmetrising", block.start, len(rows))
        kernels.add_reverse(rows, weights, count, block.start, block.stop, sums)

    map_blocks(add_reverse, _row_blocks(weights))
    return sums


def _as_graph(rows: Array, sums: Singles, count: int, weak_below: float) -> Graph:
    """Each part of the rows has its own stretch of every line, so the parts fill them at once."""
    parts, choices = even_split(len(rows), max(len(rows) // _PARTS + 1, 1000)), (rows, sums, count)
    lengths = np.zeros((len(parts), 2 * len(rows)), np.int64)
    ranges = [(weak_below, part.start, part.stop) for part in parts]
    map_blocks(lambda i: kernels.count_edges(*choices, *ranges[i], lengths[i]), range(len(parts)))
    starts = np.append(0, np.cumsum(-(-lengths.sum(axis=0) // LANES) * LANES))
    ends = (starts[:-1] + lengths.cumsum(axis=0) - lengths).view(np.uint64)
    edges = np.zeros(starts[-1], np.uint32), np.zeros(starts[-1], np.float32)
    map_blocks(
        lambda i: kernels.fill_edges(*choices, *ranges[i], ends[i], *edges), range(len(parts))
    )
    return Graph(starts[: len(rows) + 1], starts[len(rows) :], *edges)


def joint_matrix(probabilities: Singles) -> Singles:
    """pᵢⱼ for all pairs, written over p(j|i)."""
    tiles = split(len(probabilities), _TILE)

    def symmetrise(number: int) -> None:
        rows = tiles[number]
        for columns in tiles[number:]:
            mean = probabilities[rows, columns] + probabilities[columns, rows].T
            mean *= 0.5 / len(probabilities)
            probabilities[rows, columns], probabilities[columns, rows] = mean, mean.T

    map_blocks(symmetrise, range(len(tiles)))
    return probabilities


def negative_entropy(probabilities: Singles) -> float:
    """Σ p ln p: the part of the KL divergence that no map changes."""
    cells = probabilities.reshape(-1)
    parts = [cells[at : at + _BLOCK_CELLS] for at in range(0, len(cells), _BLOCK_CELLS)]
    return sum(map_blocks(kernels.negative_entropy, parts))


def _row_blocks(matrix: Array) -> list[slice]:
    return split(len(matrix), _BLOCK_CELLS // matrix.shape[1])
