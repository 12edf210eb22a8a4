"""Minimising UMAP's cross-entropy.

umap-learn samples edges and moves points one at a time, so its threads race. Here every point sums
all its edges and a few random others from the last epoch's map, and then takes a step of Adam
(Kingma and Ba, 2015). The expected gradient is the same, and no result depends on the threads.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers, Singles
from algorithms.core.context import Context
from algorithms.core.threads import even_split, map_blocks
from algorithms.methods.manifold.umap import layout_kernels as kernels
from algorithms.methods.manifold.umap.params import COST_EVERY, ResolvedUmapParams
from algorithms.neighbors.weighted import WeightedGraph
from algorithms.numerics.simd_kernels import LANES, padded

NEGATIVE_RATE = 5
"""How many random rows push a row for each neighbour that pulls it, as in umap-learn."""
NEGATIVES = 32
"""How many random rows stand in for those, for each row in each epoch."""
_RATE = 3.0  # the first step's length, in spreads
_EARLY, _EXAGGERATION = 0.2, 4  # for that share of the epochs, attraction is this much stronger
# Where a map's bulk ends: a multiple of the radius of nine rows in ten, or so many spreads.
_RIM, _LEAST_RIM = 1.1, 8
_PART_GROUPS = 512
_WINDOW = 1024  # rows that are sorted by degree together
_SETTLED = 0.02  # the change in cost, as a share of it


@dataclass(frozen=True)
class MovingMap:
    """Points that move, in groups of sixteen whose edges are interleaved (sliced ELLPACK)."""

    edges: WeightedGraph
    """A line for each group. Lanes with fewer edges than others are padded with weights of 0."""
    state: Singles
    curve: tuple[float, float]

    @classmethod
    def of(
        cls,
        graph: WeightedGraph,
        order: Integers,
        places: Array,
        start: Singles,
        curve: tuple[float, float],
    ) -> MovingMap:
        """Point i is node `order[i]`, at `start[i]`. Its edge to j leads to row `places[j]`."""
        degrees = np.zeros(len(start), np.int64)
        degrees[: len(order)] = np.diff(graph.starts)[order]
        starts = np.append(0, np.cumsum(LANES * degrees.reshape(-1, LANES).max(axis=1)))
        edges = WeightedGraph(
            starts, np.zeros(starts[-1], np.uint32), np.zeros(starts[-1], np.float32)
        )
        map_blocks(
            lambda part: kernels.interleave(
                *graph, order, places, starts, part.start, part.stop, *edges[1:]
            ),
            even_split(edges.n_nodes, _PART_GROUPS),
        )
        state = np.zeros((edges.n_nodes, 2 * start.shape[1] + 1, LANES), np.float32)
        layout = cls(edges, state, curve)
        layout.place(start)
        return layout

    def place(self, points: Singles) -> None:
        width = points.shape[1]
        self.state[:, :width] = points.reshape(-1, LANES, width).transpose(0, 2, 1)

    def advance(
        self,
        points: Singles,
        negatives: Array,
        repulsion: float,
        rate: float,
        moved: Singles,
        with_cost: bool = False,
    ) -> float:
        """One epoch against the map `points`, whose result is written to `moved`.

        `negatives` lists `NEGATIVES` rows of the map for each group, or one list for all.
        """
        stride = NEGATIVES if len(negatives) > NEGATIVES else 0

        def advance_part(part: slice) -> float:
            return kernels.advance(
                *(points, *self.edges, negatives, NEGATIVES, stride, part.start, part.stop),
                *(*self.curve, repulsion, rate, with_cost, self.state, moved),
            )

        return sum(map_blocks(advance_part, even_split(self.edges.n_nodes, _PART_GROUPS)))


def lay_out(
    graph: WeightedGraph,
    start: Floats,
    nearby: Integers,
    params: ResolvedUmapParams,
    context: Context,
) -> dict[str, Any]:
    """The result fields. In the order `nearby`, rows that are joined are mostly close together."""
    n_rows, last = len(start), params.iterations
    # Rows of like degree share a group, so that few lanes are padding.
    keys = np.arange(n_rows) // _WINDOW * n_rows + np.diff(graph.starts)[nearby]
    order = nearby[np.argsort(keys, kind="stable")]
    places = np.empty(n_rows, np.uint32)
    places[order] = np.arange(n_rows)
    points = as_points(start[order] / params.spread)
    moved = np.empty_like(points)
    layout = MovingMap.of(
        graph, order, places, points, similarity_curve(params.min_dist / params.spread)
    )

    random, n_draws = context.random("negatives"), NEGATIVES * layout.edges.n_nodes
    draws = np.resize(random.permutation(n_rows).astype(np.uint32), n_rows + n_draws)
    recorded = sorted({*range(COST_EVERY, last, COST_EVERY), last})
    total_weight = float(graph.weights.sum())
    costs: list[float] = []
    offsets = random.integers(n_rows, size=last + 1)
    offsets[recorded[-2:]] = 0  # so that those costs differ by what moved, and not by chance
    for done, offset in enumerate(offsets):
        context.report("optimising", done, last, costs[-1] if costs else None)
        progress, with_cost = done / last, done == recorded[len(costs)]
        # Halved, since umap-learn moves both ends of an edge but only one end of a push.
        repulsion = NEGATIVE_RATE / 2 / (_EXAGGERATION if progress < _EARLY else 1)
        rate = _RATE * (1 - progress) ** 2
        if done == round(_EARLY * last) and not isinstance(params.init, list):
            _draw_in_stragglers(points, n_rows)
            layout.place(points)
        cost = layout.advance(
            points, draws[offset : offset + n_draws], repulsion, rate, moved, with_cost
        )
        points, moved = moved, points
        if with_cost:
            costs.append(cost / total_weight)
    embedding = points[places, : params.n_components].astype(np.float64)
    return {
        "embedding": params.spread * (embedding - embedding.mean(axis=0)),
        "costs": np.array(costs),
        "cost_iterations": np.array(recorded, np.int64),
        "converged": len(costs) > 1 and math.isclose(*costs[-2:], rel_tol=_SETTLED),
    }


def _draw_in_stragglers(points: Singles, n_rows: int) -> None:
    """Nothing pulls at a small group that is not joined to the others, so it is left far out as
    they draw together, and would make them a speck in any plot. Its direction is kept."""
    offsets = points - np.median(points[:n_rows], axis=0)
    radii = np.linalg.norm(offsets, axis=1, keepdims=True)
    rim = max(_RIM * np.quantile(radii[:n_rows], 0.9), _LEAST_RIM)
    beyond = np.maximum(radii / rim, 1)
    drawn_in = 1.5 - 0.5 / beyond**2  # smoothly and in order, to under one and a half rims
    points -= offsets * (1 - drawn_in / beyond)


def as_points(coordinates: Floats) -> Singles:
    """As the kernel takes them: in whole groups, and of an even width."""
    n_rows, width = coordinates.shape
    points = np.zeros((padded(n_rows), width + width % 2), np.float32)
    points[:n_rows, :width] = coordinates
    return points


@cache
def similarity_curve(min_dist: float) -> tuple[float, float]:
    """The a and b with which 1 / (1 + a d²ᵇ) is nearest to min(1, exp(min_dist − d))."""
    from scipy.optimize import curve_fit  # slow to import

    distances = np.linspace(0, 3, 300)
    wanted = np.minimum(1, np.exp(min_dist - distances))
    (a, b), _ = curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), distances, wanted)
    return float(a), float(b)
