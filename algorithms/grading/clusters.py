"""Comparing clusters whatever their numbers."""

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers


def cluster_numbers(labels: Floats, count: int) -> Integers:
    """Labels as indices of clusters: counted from 0 or from 1, or else taken in rising order."""
    for first in (0, 1):
        if first <= labels.min() and labels.max() < first + count:
            return labels.astype(np.int64) - first
    return np.unique(labels, return_inverse=True)[1]


def count_clusters(labels: Array) -> int:
    return len(np.unique(labels))


def same_partition(one: Integers, other: Integers) -> bool:
    pairs = count_clusters(one * (other.max() + 1) + other)
    return pairs == count_clusters(one) == count_clusters(other)


def match_clusters(given: Floats, known: Floats) -> Integers:
    """A different known cluster for each given one, the nearest that is still free."""
    flat = known.reshape(len(known), -1)
    order, taken = np.empty(len(given), np.int64), np.zeros(len(known), bool)
    for index, cluster in enumerate(given):
        free = np.flatnonzero(~taken)
        order[index] = free[np.abs(flat[free] - cluster.ravel()).max(axis=1).argmin()]
        taken[order[index]] = True
    return order
