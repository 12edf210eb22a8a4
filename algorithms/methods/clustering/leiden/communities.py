"""Maximising modularity by the Leiden algorithm.

Traag, Waltman and van Eck, "From Louvain to Leiden: guaranteeing well-connected communities"
(2019). Modularity is Σ over communities of (inner weight / W − resolution × (degree / W)²), where W
is the sum of all degrees.
"""

from dataclasses import dataclass

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.context import Context
from algorithms.methods.clustering.leiden import community_kernels as kernels
from algorithms.neighbors.weighted import WeightedGraph

_MOST_ROUNDS = 20
_LEAST_GAIN = 2e-4


@dataclass(frozen=True)
class Network:
    """A graph whose nodes stand for sets of rows. The edges within a node are left out."""

    graph: WeightedGraph
    degrees: Floats
    """Which count the edges within too."""

    def __len__(self) -> int:
        return len(self.degrees)

    def merged(self, groups: Array) -> "Network":
        """With a node for each group, which are numbered from 0 without a gap."""
        degrees: Array = np.bincount(groups, self.degrees)
        return Network(self.graph.merged(groups, len(degrees)), degrees)


def find_communities(
    graph: WeightedGraph, resolution: float, context: Context, bound: Integers | None = None
) -> tuple[Integers, float]:
    """Each node's community, and their modularity. Every community is connected.

    Args:
        graph: Symmetric, with no loops, and with an edge at every node.
        resolution: The weight of the penalty on large communities.
        context: Hears of progress, and orders the nodes.
        bound: A group for each node, of connected nodes that must stay together.
    """
    network = Network(graph, np.add.reduceat(graph.weights, graph.starts[:-1], dtype=np.float64))
    if bound is not None:
        network = network.merged(bound.astype(np.uint32))
    total = network.degrees.sum()
    communities, modularity = np.arange(len(network), dtype=np.uint32), -np.inf
    for number in range(_MOST_ROUNDS):
        communities, top = _improve(network, communities, resolution / total, number, context)
        between = top.graph.weights.sum(dtype=np.float64)
        before = modularity
        modularity = 1 - between / total - resolution * np.sum((top.degrees / total) ** 2)
        if modularity - before < _LEAST_GAIN:
            break
    return communities if bound is None else communities[bound], float(modularity)


def _improve(
    network: Network, start: Array, penalty: float, number: int, context: Context
) -> tuple[Array, Network]:
    """One round of moving, refining and merging: the communities, and the network of them."""
    random, communities = context.random("leiden", number), start.copy()
    nodes = np.arange(len(network), dtype=np.uint32)
    while True:
        context.report("communities", number, _MOST_ROUNDS)
        order = random.permutation(len(network)).astype(np.uint32)
        kernels.move_nodes(*network.graph, network.degrees, penalty, order, communities)
        parts = kernels.refine(*network.graph, network.degrees, penalty, order, communities)
        parts = _without_gaps(parts)
        # The answer is the last network's nodes, which only ever grew along edges.
        if parts.max() + 1 == len(network):
            return nodes, network
        network, nodes = network.merged(parts), parts[nodes]
        of_parts = np.empty(len(network), np.uint32)
        of_parts[parts] = communities
        communities = _without_gaps(of_parts)


def _without_gaps(groups: Array) -> Array:
    numbers: Array = np.cumsum(np.bincount(groups) > 0, dtype=np.uint32) - np.uint32(1)
    return numbers[groups]
