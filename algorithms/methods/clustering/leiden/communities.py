"""Maximising modularity by the Leiden algorithm.

Traag, Waltman and van Eck, "From Louvain to Leiden: guaranteeing well-connected communities"
(2019). Modularity is Σ over communities of (inner weight / W − resolution × (degree / W)²), where W
is the sum of all degrees.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.context import Context
from algorithms.methods.clustering.leiden import community_kernels as kernels
from algorithms.neighbors.weighted import WeightedGraph

_MOST_ROUNDS = 20
_LEAST_GAIN = 5e-4
# Which large communities form is settled on the coarse networks, where more tries cost little.
_TRIES, _COARSE_SHARE, _FEW_EDGES = 3, 1 / 12, 20_000


@dataclass(frozen=True)
class AggregateGraph:
    """A graph whose nodes stand for sets of rows. The edges within a node are left out."""

    graph: WeightedGraph
    degrees: Floats
    """Which count the edges within too."""

    def __len__(self) -> int:
        return len(self.degrees)

    def merged(self, groups: Array) -> AggregateGraph:
        """With a node for each group, which are numbered from 0 without a gap."""
        degrees: Array = np.bincount(groups, self.degrees)
        return AggregateGraph(self.graph.merged(groups, len(degrees)), degrees)

    def modularity(self, resolution: float) -> float:
        """With each node as a community."""
        total, between = self.degrees.sum(), self.graph.weights.sum(dtype=np.float64)
        return float(1 - between / total - resolution * np.sum((self.degrees / total) ** 2))


class Communities(NamedTuple):
    communities: Array
    modularity: float


def find_communities(
    graph: WeightedGraph, resolution: float, context: Context, bound: Integers | None = None
) -> Communities:
    """Each node's community, and their modularity. Every community is connected.

    Args:
        graph: Symmetric, with no loops, and with an edge at every node.
        resolution: The weight of the penalty on large communities.
        context: Hears of progress, and orders the nodes.
        bound: A group for each node, of connected nodes that must stay together.
    """
    network = AggregateGraph(
        graph, np.add.reduceat(graph.weights, graph.starts[:-1], dtype=np.float64)
    )
    if bound is not None:
        network = network.merged(bound.astype(np.uint32))
    random, coarse = context.random("leiden"), max(_COARSE_SHARE * len(graph.others), _FEW_EDGES)
    best = Communities(_singletons(network), -np.inf)
    for number in range(_MOST_ROUNDS):
        report = partial(context.report, "communities", number, _MOST_ROUNDS)
        search = _Search(resolution, random, report, coarse)
        before, best = best, search.improve(network, best.communities)
        if best.modularity - before.modularity < _LEAST_GAIN:
            break
    return best if bound is None else best._replace(communities=best.communities[bound])


@dataclass(frozen=True)
class _Search:
    resolution: float
    random: np.random.Generator
    report: Callable[[], None]
    coarse_edges: float
    """A network with fewer edges is also tried afresh."""

    def improve(self, network: AggregateGraph, start: Array) -> Communities:
        """One round of moving, refining and merging, down to a node for each community."""
        self.report()
        if len(network.graph.others) < self.coarse_edges:
            return self._best_of_tries(network, start)
        order, communities = self.random.permutation(len(network)).astype(np.uint32), start.copy()
        phase = *network.graph, network.degrees, self.resolution / network.degrees.sum(), order
        kernels.move_nodes(*phase, communities)
        parts = _without_gaps(kernels.refine(*phase, communities))
        # The answer is the last network's nodes, which only ever grew along edges.
        if parts.max() + 1 == len(network):
            return Communities(_singletons(network), network.modularity(self.resolution))
        merged = network.merged(parts)
        of_parts = np.empty(len(merged), np.uint32)
        of_parts[parts] = communities
        found = self.improve(merged, _without_gaps(of_parts))
        return found._replace(communities=found.communities[parts])

    def _best_of_tries(self, network: AggregateGraph, start: Array) -> Communities:
        plain = replace(self, coarse_edges=0)
        starts = [start, *[_singletons(network)] * _TRIES]
        tries = [plain.improve(network, plain.improve(network, s).communities) for s in starts]
        return max(tries, key=lambda each: each.modularity)


def _singletons(network: AggregateGraph) -> Array:
    return np.arange(len(network), dtype=np.uint32)


def _without_gaps(groups: Array) -> Array:
    numbers: Array = np.cumsum(np.bincount(groups) > 0, dtype=np.uint32) - np.uint32(1)
    return numbers[groups]
