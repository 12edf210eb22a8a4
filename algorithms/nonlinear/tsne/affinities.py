"""From distances to the joint probabilities pᵢⱼ = (p(j|i) + p(i|j)) / 2n."""

from dataclasses import dataclass

import numpy as np

from algorithms.arrays import Array, Singles
from algorithms.context import Context
from algorithms.nonlinear.tsne import affinity_kernels as kernels
from algorithms.nonlinear.tsne.lane_kernels import LANES
from algorithms.nonlinear.tsne.neighbours import Neighbours
from algorithms.threads import map_blocks, split

_BLOCK_CELLS = 1 << 17
_TILE = 256


@dataclass(frozen=True)
class Graph:
    """Sparse affinities in compressed rows, each padded to whole lanes with weights of zero."""

    starts: Array
    others: Array
    weights: Singles


def conditional(squared_distances: Singles, perplexity: float, context: Context) -> Singles:
    """p(j|i), written over the distances."""

    def calibrate(block: slice) -> None:
        context.report("affinities", block.start, len(squared_distances))
        kernels.calibrate(squared_distances[block], perplexity)

    map_blocks(calibrate, _row_blocks(squared_distances))
    return squared_distances


def joint_graph(neighbours: Neighbours, perplexity: float, context: Context) -> Graph:
    """Overwrites the neighbours."""
    rows, count = neighbours.rows, neighbours.wanted
    weights = conditional(neighbours.squared_distances, perplexity, context)
    sums = np.empty_like(weights)

    def sort(block: slice) -> None:
        pairs = np.empty((block.stop - block.start, count), "<u8")
        halves = pairs.view([("weight", "<f4"), ("row", "<u4")])
        halves["weight"] = weights[block, :count] * (0.5 / len(rows))
        halves["row"] = rows[block, :count]
        pairs.sort()
        weights[block, :count], rows[block, :count] = halves["weight"], halves["row"]

    def add_reverse(block: slice) -> None:
        context.report("symmetrising", block.start, len(rows))
        kernels.add_reverse(rows, weights, count, block.start, block.stop, sums)

    map_blocks(sort, _row_blocks(weights))
    map_blocks(add_reverse, _row_blocks(weights))
    starts = np.append(0, np.cumsum(-(-kernels.degrees(rows, sums, count) // LANES) * LANES))
    edges = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
    map_blocks(
        lambda block: kernels.fill_own(
            rows[block], sums[block], count, starts[block.start :], *edges
        ),
        _row_blocks(weights),
    )
    kernels.fill_unrequited(rows, sums, count, starts, *edges)
    return Graph(starts, *edges)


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
