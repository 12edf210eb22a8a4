"""The objectives. Each gives the cost of a map and the two parts of its gradient."""

import math
from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import logsumexp

from algorithms.core.arrays import Array, Singles
from algorithms.core.threads import map_blocks, split
from algorithms.methods.manifold.tsne import force_kernels, pair_kernels
from algorithms.methods.manifold.tsne.affinities import Graph, joint_matrix, negative_entropy
from algorithms.methods.manifold.tsne.mesh import Mesh, MeshGrid
from algorithms.methods.manifold.tsne.tree import Tree
from algorithms.numerics.simd_kernels import padded

_BLOCK_EDGES = 1 << 18
_BLOCK_PAIRS = 1 << 20
_MOST_PAIR_BLOCKS = 63
# Past this, a grid costs more than a tree. It also bounds the memory that a stray point can take.
MESH_NODES_PER_ROW = 7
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
    """t-SNE with attraction between neighbours only, and repulsion from a mesh or a tree.

    The pull of the weak edges changes slowly, so it is renewed only on every `patience`-th call.
    That moves no equilibrium, and the cost always counts every edge.
    """

    cost_scale = 1

    def __init__(self, graph: Graph, patience: int = 1) -> None:
        self._graph, self._entropy = graph, negative_entropy(graph.weights)
        self._is_due = cycle([True] + [False] * (patience - 1))

    def __call__(self, points: Singles, with_cost: bool) -> Forces:
        pull, weak, push = (np.zeros_like(points) for _ in range(3))
        tasks = self._attraction(points, self._graph.strong_starts, with_cost, pull)
        if is_due := next(self._is_due):
            self._weak = weak
        if is_due or with_cost:
            tasks += self._attraction(points, self._graph.weak_starts, with_cost, weak)
        # Building the field is serial, so it goes first and the attraction fills the other cores.
        tasks.insert(0, partial(repulsive_field, points))
        if len(self._graph.others) > _BLOCK_EDGES:
            field, *costs = map_blocks(lambda task: task(), tasks)
        else:
            field, *costs = (task() for task in tasks)
        normaliser = field.repel(push)
        pull += self._weak
        return Forces(pull, push, normaliser, self._entropy + sum(costs) + math.log(normaliser))

    def _attraction(
        self, points: Singles, starts: Array, with_cost: bool, pull: Singles
    ) -> list[Callable[[], Any]]:
        attract = partial(
            force_kernels.attract, points, starts, self._graph.others, self._graph.weights
        )
        size = len(points) * _BLOCK_EDGES // max(1, int(starts[-1] - starts[0]))
        blocks = split(len(points), size)
        return [partial(attract, rows.start, rows.stop, with_cost, pull) for rows in blocks]


def repulsive_field(points: Singles) -> Mesh | Tree:
    if points.shape[1] == 2 and len(points) >= MESH_ROWS:
        low, high = force_kernels.bounds(points)
        grid = MeshGrid.covering(high.astype(np.float64) - low)
        if math.prod(grid.shape) <= MESH_NODES_PER_ROW * len(points):
            return Mesh(points, low, grid)
    return Tree(points)


class DenseStudent:
    """t-SNE over all pairs."""

    cost_scale = 1

    def __init__(self, conditional: Singles) -> None:
        self.affinities = joint_matrix(conditional)
        self._entropy = negative_entropy(self.affinities)

    def __call__(self, points: Singles, with_cost: bool) -> Forces:
        forces = _all_pairs(points, self.affinities, np.empty(0, np.float32), with_cost)
        return forces._replace(cost=self._entropy + forces.cost + math.log(forces.normaliser))


class DenseGaussian:
    """SNE. Both kinds attract by the joint affinities; they differ in how q is normalised."""

    def __init__(self, conditional: Singles, symmetric: bool) -> None:
        n_rows = len(conditional)
        self._symmetric, self.cost_scale = symmetric, 1 if symmetric else n_rows
        row_entropy = negative_entropy(conditional) / n_rows
        self.affinities = joint_matrix(conditional)
        self._entropy = (
            negative_entropy(self.affinities) + math.log(n_rows) if symmetric else row_entropy
        )

    def __call__(self, points: Singles, with_cost: bool) -> Forces:
        n_rows, planes, logs = len(points), _planes(points), np.empty(len(points))
        map_blocks(
            lambda rows: pair_kernels.gaussian_normalisers(planes, rows.start, rows.stop, logs),
            split(n_rows, _BLOCK_PAIRS // n_rows),
        )
        if self._symmetric:  # every row takes an equal share of one normaliser
            logs[:] = logsumexp(logs) - math.log(n_rows)
        lanes = np.zeros(padded(n_rows), np.float32)
        lanes[:n_rows] = logs
        pull, push, _, cost = _all_pairs(points, self.affinities, lanes, with_cost)
        return Forces(pull, push, 2 * n_rows, self._entropy + cost + float(logs.mean()))


def _all_pairs(points: Singles, affinities: Singles, logs: Singles, with_cost: bool) -> Forces:
    (n_rows, width), planes = points.shape, _planes(points)
    # Row i has i pairs, so blocks of equal work end at square roots.
    shares = np.linspace(0, 1, 2 + min(n_rows**2 // (2 * _BLOCK_PAIRS), _MOST_PAIR_BLOCKS))
    ends = np.rint(n_rows * np.sqrt(shares)).astype(int)
    sums = np.zeros((len(ends) - 1, 6, planes.shape[1]), np.float32)

    def add_block(block: int) -> tuple[float, float]:
        return pair_kernels.sum_pairs(
            planes,
            affinities,
            logs,
            ends[block],
            ends[block + 1],
            width > 2,
            with_cost,
            sums[block],
        )

    cost, normaliser = np.sum(map_blocks(add_block, range(len(sums))), axis=0).tolist()
    forces, axes = np.zeros((2, n_rows, width), np.float32), min(width, 3)
    forces[:, :, :axes] = sums.sum(axis=0).reshape(2, 3, -1)[:, :axes, :n_rows].transpose(0, 2, 1)
    return Forces(forces[0], forces[1], normaliser, cost)


def _planes(points: Singles) -> Singles:
    planes = np.zeros((4, padded(len(points))), np.float32)
    planes[: points.shape[1], : len(points)] = points.T
    return planes
