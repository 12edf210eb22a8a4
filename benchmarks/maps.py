"""Judging a t-SNE map from outside, with none of lowdim's own code."""

from typing import Any

import numpy as np
from joblib import Memory
from platformdirs import user_cache_path

from algorithms.core.arrays import Array, Floats

_PERPLEXITY = 30
_RECALLED = 10


@Memory(user_cache_path("lowdim") / "benchmarks", verbose=0).cache  # every contender needs them
def exact_neighbourhoods(rows: Floats) -> tuple[Any, Array]:
    """The joint affinities of each row's exact 90 neighbours, and its nearest ten."""
    from openTSNE.affinity import joint_probabilities_nn
    from sklearn.neighbors import NearestNeighbors

    count = min(3 * _PERPLEXITY, len(rows) - 1)
    distances, neighbours = NearestNeighbors(n_neighbors=count).fit(rows).kneighbors()
    affinities = joint_probabilities_nn(neighbours, distances, [_PERPLEXITY]).tocoo()
    return affinities, neighbours[:, :_RECALLED]


def judge(neighbourhoods: tuple[Any, Array], embedding: Array) -> dict[str, float]:
    """The KL divergence with an exact normaliser, and the share of ten neighbours kept."""
    from scipy.spatial import KDTree
    from scipy.special import xlogy

    (affinities, nearest), points = neighbourhoods, np.asarray(embedding, np.float64)
    squared = sum((axis[affinities.row] - axis[affinities.col]) ** 2 for axis in points.T)
    divergence = xlogy(affinities.data, affinities.data * (1 + squared)).sum()
    mapped = KDTree(points).query(points, _RECALLED + 1)[1][:, 1:]
    kept = (mapped[:, :, None] == nearest[:, None]).any(axis=2)
    return {"KL": float(divergence + np.log(_normaliser(points))), "recall": float(kept.mean())}


def among_own_class(known: Array, labels: Array, placed: Array, own: Array) -> dict[str, float]:
    """How often most of a placed row's ten nearest known points have its class."""
    from sklearn.neighbors import KNeighborsClassifier

    return {"own class": KNeighborsClassifier(_RECALLED).fit(known, labels).score(placed, own)}


def _normaliser(points: Floats) -> float:
    import numba

    @numba.njit(fastmath=True, error_model="numpy")
    def sum_pairs(x: Floats, y: Floats, z: Floats) -> float:
        result = 0.0
        for i in range(len(x)):
            for j in range(i):
                result += 2 / (1 + (x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2 + (z[i] - z[j]) ** 2)
        return result

    planes = np.zeros((3, len(points)))
    planes[: points.shape[1]] = points.T
    return sum_pairs(*planes)
