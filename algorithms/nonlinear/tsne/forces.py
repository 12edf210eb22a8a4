"""The objectives. Each gives the cost of a map and the two parts of its gradient."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import logsumexp

from algorithms.arrays import Singles
from algorithms.nonlinear.tsne import force_kernels as kernels
from algorithms.nonlinear.tsne.affinities import Graph, joint_matrix, negative_entropy
from algorithms.nonlinear.tsne.lane_kernels import padded
from algorithms.nonlinear.tsne.mesh import Grid, Mesh
from algorithms.nonlinear.tsne.tree import Tree
from algorithms.threads import map_blocks, split

_BLOCK_EDGES = 1 << 18
_BLOCK_PAIRS = 1 << 20
# Past this, a grid costs more than a tree. It also bounds the memory that a stray point can take.
MESH_NODES_PER_ROW = 3
MESH_ROWS = 3000


class Forces(NamedTuple):
    """With exaggeration α, the gradient is 4 (α pull − push / normaliser)."""

    pull: Singles
    push: Singles
    normaliser: float
    cost: float
    """Meaningful only if it was asked for."""


class Objective(Protocol):
    cost_scale: int
    """How many divergences the reported cost sums; `Forces` is about their mean."""

    def __call__(self, points: Singles, with_cost: bool) -> Forces: ...


class SparseStudent:
    """t-SNE with attraction between neighbours only, and repulsion from a mesh or a tree."""

    cost_scale = 1

    def __init__(self, graph: Graph) -> None:
        self._edges = graph.starts, graph.others, graph.weights
        self._entropy = negative_entropy(graph.weights)
        n_rows = len(graph.starts) - 1
        self._blocks = split(n_rows, n_rows * _BLOCK_EDGES // len(graph.others))

    def __call__(self, points: Singles, with_cost: bool) -> Forces:
        pull, push = np.zeros_like(points), np.zeros_like(points)
        tasks: list[Callable[[], Any]] = [
            partial(kernels.attract, points, *self._edges, rows.start, rows.stop, with_cost, pull)
            for rows in self._blocks
        ]
        # Building the field is serial, so it goes first and the attraction fills the other cores.
        tasks.insert(0, partial(repulsive_field, points))
        if len(self._blocks) > 1:
            field, *costs = map_blocks(lambda task: task(), tasks)
        else:
            field, *costs = (task() for task in tasks)
        normaliser = field.repel(push)
        return Forces(pull, push, normaliser, self._entropy + sum(costs) + math.log(normaliser))


def repulsive_field(points: Singles) -> Mesh | Tree:
    if points.shape[1] == 2 and len(points) >= MESH_ROWS:
        low, high = kernels.bounds(points)
        grid = Grid.covering(high.astype(np.float64) - low)
        if math.prod(grid.shape) <= MESH_NODES_PER_ROW * len(points):
            return Mesh(points, low, grid)
    return Tree(points)


class DenseStudent:
    """t-SNE over all pairs."""

    cost_scale = 1

    def __init__(self, conditional: Singles) -> None:
        self._affinities = joint_matrix(conditional)
        self._entropy = negative_entropy(self._affinities)

    def __call__(self, points: Singles, with_cost: bool) -> Forces:
        pull, push, planes = np.zeros_like(points), np.zeros_like(points), _planes(points)

        def sum_pairs(rows: slice) -> tuple[float, float]:
            return kernels.student_pairs(
                planes, self._affinities, rows.start, rows.stop, with_cost, pull, push
            )

        cost, normaliser = map(sum, zip(*map_blocks(sum_pairs, _pair_blocks(points)), strict=True))
        return Forces(pull, push, normaliser, self._entropy + cost + math.log(normaliser))


class DenseGaussian:
    """SNE. Both kinds attract by the joint affinities; they differ in how q is normalised."""

    def __init__(self, conditional: Singles, symmetric: bool) -> None:
        n_rows = len(conditional)
        self._symmetric, self.cost_scale = symmetric, 1 if symmetric else n_rows
        row_entropy = negative_entropy(conditional) / n_rows
        self._affinities = joint_matrix(conditional)
        self._entropy = (
            negative_entropy(self._affinities) + math.log(n_rows) if symmetric else row_entropy
        )

    def __call__(self, points: Singles, with_cost: bool) -> Forces:
        pull, push, planes = np.zeros_like(points), np.zeros_like(points), _planes(points)
        n_rows, blocks, logs = len(points), _pair_blocks(points), np.empty(len(points))
        map_blocks(
            lambda rows: kernels.gaussian_normalisers(planes, rows.start, rows.stop, logs), blocks
        )
        if self._symmetric:  # every row takes an equal share of one normaliser
            logs[:] = logsumexp(logs) - math.log(n_rows)
        lanes = np.zeros(planes.shape[1], np.float32)
        lanes[:n_rows] = logs

        def sum_pairs(rows: slice) -> float:
            return kernels.gaussian_pairs(
                planes, self._affinities, lanes, rows.start, rows.stop, pull, push
            )

        cost = self._entropy + sum(map_blocks(sum_pairs, blocks)) + float(logs.mean())
        return Forces(pull, push, 2 * n_rows, cost)


def _planes(points: Singles) -> Singles:
    planes = np.zeros((4, padded(len(points))), np.float32)
    planes[: points.shape[1], : len(points)] = points.T
    return planes


def _pair_blocks(points: Singles) -> list[slice]:
    return split(len(points), _BLOCK_PAIRS // len(points))
