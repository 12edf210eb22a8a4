"""How well a clustering separates the rows, and how well it agrees with their classes.

Rousseeuw (1987), "Silhouettes: a graphical aid to the interpretation and validation of cluster
analysis"; for the adjusted Rand index, Hubert and Arabie (1985), "Comparing partitions".
"""

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.threads import split
from algorithms.data.labels import NOISE
from algorithms.data.matrix import Matrix
from algorithms.neighbors.distances import Distances
from algorithms.quality.anchors import choose_anchors, map_anchors


def silhouette(
    matrix: Matrix, labels: Integers, context: Context, metric: str = "euclidean"
) -> float:
    """The mean of (b − a) / max(a, b), where a is a row's mean distance to the rest of its cluster
    and b that to the nearest other cluster. A row alone, or in the only cluster, counts as 0.
    Noise is left out."""
    members = np.flatnonzero(labels != NOISE)
    _, clusters, sizes = np.unique(labels[members], return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return 0.0
    space, by_cluster = Distances.of(matrix, metric), clusters.argsort(kind="stable")

    def widths(anchors: Integers) -> Floats:
        distances_to = space.seen_from(matrix.take(members[anchors]))
        sums = np.zeros((len(anchors), len(sizes)))
        for tile in split(len(members), space.tile_rows):
            context.report("quality")
            present, starts = np.unique(clusters[by_cluster[tile]], return_index=True)
            lines = distances_to(members[by_cluster[tile]])
            sums[:, present] += np.add.reduceat(lines, starts, axis=1)
        own, peers = (np.arange(len(anchors)), clusters[anchors]), sizes[clusters[anchors]] - 1
        within = sums[own] / np.maximum(peers, 1)
        sums[own] = np.inf
        between = (sums / sizes).min(axis=1)
        larger = np.maximum(within, between)
        return np.where(peers > 0, (between - within) / np.where(larger > 0, larger, 1), 0)

    return float(np.concatenate(map_anchors(widths, choose_anchors(len(members), context))).mean())


def accuracy(classes: Integers, labels: Integers) -> float:
    """The share of rows that agree under the best one-to-one matching of clusters to classes.
    Noise agrees with no class."""
    if not (clustered := labels != NOISE).any():
        return 0.0
    firsts, seconds, counts = _contingency(classes[clustered], labels[clustered])
    if firsts.max() > seconds.max():
        firsts, seconds = seconds, firsts
    n_firsts, n_seconds = firsts.max() + 1, seconds.max() + 1
    by_count = np.lexsort((-counts, firsts))
    favourites = by_count[np.unique(firsts[by_count], return_index=True)[1]]
    if len(np.unique(seconds[favourites])) == n_firsts:  # no contest, and so no slow import
        return float(counts[favourites].sum() / len(labels))

    from scipy.sparse import csr_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # Sparse, as there may be a class a row. Spare partners let a group go unmatched.
    weights = csr_array((counts + 1.0, (firsts, seconds)), (n_firsts, n_seconds))
    weights = hstack([weights, eye_array(n_firsts)], format="csr")
    matched = weights[min_weight_full_bipartite_matching(weights, maximize=True)]
    return float((matched.sum() - n_firsts) / len(labels))


def adjusted_rand(classes: Integers, labels: Integers) -> float:
    """Agreement on which pairs of rows belong together: 1 if complete, about 0 by chance.
    A row of noise is together with no other."""
    labels = np.where(labels == NOISE, -1 - np.arange(len(labels)), labels)

    def pairs(sizes: Integers) -> int:
        return int(sizes @ (sizes - 1)) // 2

    firsts, seconds, counts = _contingency(classes, labels)
    one, other = (pairs(np.bincount(side, counts).astype(np.int64)) for side in (firsts, seconds))
    every = len(labels) * (len(labels) - 1) // 2
    most = (one + other) * every - 2 * one * other
    return 2 * (pairs(counts) * every - one * other) / most if most else 1.0


def _contingency(one: Integers, other: Integers) -> tuple[Integers, Integers, Integers]:
    """The rows, columns and counts of the filled cells in the two labellings' cross table."""
    firsts, seconds = (np.unique(side, return_inverse=True)[1] for side in (one, other))
    cells, counts = np.unique(firsts * len(one) + seconds, return_counts=True)
    return cells // len(one), cells % len(one), counts
