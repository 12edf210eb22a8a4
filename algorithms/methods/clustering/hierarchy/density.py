"""HDBSCAN's flat clusters, from the tree of merges under mutual reachability."""

from typing import NamedTuple

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.data.labels import NOISE
from algorithms.methods.clustering.hierarchy import merge_kernels as kernels
from algorithms.methods.clustering.restarts import numbered_by_appearance


class Membership(NamedTuple):
    """Each member holds a value for each row. Heights are 0 for noise."""

    labels: Integers
    exits: Floats
    """The height below which the row is in no cluster."""
    births: Floats
    """The height at which the row's cluster parts from the others."""
    deaths: Floats
    """The height at which that cluster splits or dissolves."""


def stable_clusters(merges: Floats, min_cluster_size: int) -> Membership:
    """The clusters of greatest total stability, given SciPy's linkage matrix."""
    n_rows = len(merges) + 1
    homes, exits = np.zeros(2 * n_rows - 1, np.int64), np.full(2 * n_rows - 1, -1.0)
    most = 2 * (n_rows // min_cluster_size) + 1
    parents, (births, deaths, stabilities) = np.zeros(most, np.int64), np.zeros((3, most))
    count = kernels.condense(
        merges, min_cluster_size, homes, exits, parents, births, deaths, stabilities
    )
    chosen = np.full(count, NOISE)
    kernels.select(parents[:count], stabilities, np.zeros(count), chosen)
    clusters = chosen[homes[:n_rows]]
    is_member = clusters != NOISE
    labels = np.full(n_rows, NOISE)
    labels[is_member] = numbered_by_appearance(clusters[is_member])
    heights = exits[:n_rows], births[clusters], deaths[clusters]
    return Membership(labels, *(each * is_member for each in heights))
