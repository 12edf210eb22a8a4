"""Plain float64 versions of what the kernels compute, and data to try them on."""

import numpy as np
from scipy.optimize import brentq
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import entr, log_softmax, softmax, xlogy


def blobs(n_rows, n_columns=10, n_blobs=5, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(n_rows) % n_blobs
    centres = 6 * random.normal(size=(n_blobs, n_columns))
    return centres[labels] + random.normal(size=(n_rows, n_columns)), labels


def squared_distances(rows):
    return cdist(rows, rows, "sqeuclidean") + np.diag(np.full(len(rows), np.inf))


def conditional(squared, perplexity):
    def calibrated(distances):
        def excess(log_beta):
            return entr(softmax(-np.exp(log_beta) * distances)).sum() - np.log(perplexity)

        return softmax(-np.exp(brentq(excess, -80, 80)) * distances)

    return np.array([calibrated(row) for row in squared])


def joint(probabilities):
    return (probabilities + probabilities.T) / (2 * len(probabilities))


def divergence(p, log_q):
    return xlogy(p, p).sum() - p[p > 0] @ log_q[p > 0]


def student_cost(probabilities, points):
    return divergence(joint(probabilities), log_softmax(-np.log1p(squared_distances(points))))


def gaussian_cost(probabilities, points):
    return divergence(probabilities, log_softmax(-squared_distances(points), axis=1))


def symmetric_gaussian_cost(probabilities, points):
    return divergence(joint(probabilities), log_softmax(-squared_distances(points)))


def repulsion(points):
    weights = 1 / (1 + squared_distances(points))
    return (weights**2).sum(axis=1)[:, None] * points - weights**2 @ points, weights.sum()


def nearest(rows, count):
    return np.argsort(squared_distances(rows), axis=1)[:, :count]


def recall(rows, embedding, count=10):
    return (nearest(rows, count)[:, :, None] == nearest(embedding, count)[:, None]).any(2).mean()


def purity(embedding, labels):
    """The share of points whose nearest point has their label."""
    return np.mean(labels[KDTree(embedding).query(embedding, 2)[1][:, 1]] == labels)
