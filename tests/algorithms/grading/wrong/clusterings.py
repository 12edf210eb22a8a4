"""Wrong solutions for k-means and Gaussian mixtures."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import HDBSCAN
from sklearn.preprocessing import scale

from tests.algorithms.grading import students as s
from tests.algorithms.grading.wrong.cases import case, changed, shuffled

GMM = ("means", "covariances", "weights")


def reversed_rows(values):
    return values[::-1]


def stuck_kmeans(rows):
    return s.lloyd(rows, np.array([[-1.0, 0], [1, 0], [9, 0], [5, 30]]))


def stuck_gmm(rows):
    start = np.array([[-1.0, 0], [1, 0], [9, 0], [5, 30]])
    return s.sklearn_gmm(rows, 4, means_init=start, tol=1e-8, max_iter=2000)


def collapsed_gmm(rows):
    """One component on a single row, whose likelihood is as high as one likes."""
    answer = s.only(s.sklearn_gmm(rows, 2), *GMM)
    return {
        "means": np.vstack([answer["means"], rows[0]]),
        "covariances": np.concatenate([answer["covariances"], 1e-60 * np.eye(4)[None]]),
        "weights": np.append(answer["weights"] * 149 / 150, 1 / 150),
    }


CASES = [
    case(
        "stuck",
        "kmeans",
        "blobs",
        lambda X, y: stuck_kmeans(X),
        "local_optimum",
        "labels",
        "centers",
        "objective",
        n_clusters=4,
    ),
    case(
        "two-steps",
        "kmeans",
        "iris",
        lambda X, y: s.lloyd(X, X[:3], 2),
        "not_converged",
        "labels",
        "centers",
        "objective",
        n_clusters=3,
    ),
    case(
        "standardized",
        "kmeans",
        "wine",
        lambda X, y: s.sklearn_kmeans(s.standardized(X), 3),
        "standardized",
        "labels",
        "centers",
        "objective",
        n_clusters=3,
    ),
    case(
        "prepare-ignored",
        "kmeans",
        "wine",
        lambda X, y: s.sklearn_kmeans(X, 3),
        "not_standardized",
        "labels",
        "centers",
        n_clusters=3,
        standardize=True,
    ),
    case(
        "invented-objective",
        "kmeans",
        "iris",
        lambda X, y: changed(s.sklearn_kmeans(X, 3), objective=lambda v: v - 1),
        None,
        "objective",
        n_clusters=3,
    ),
    case(
        "borrowed-objective",
        "kmeans",
        "blobs",
        lambda X, y: stuck_kmeans(X) | s.only(s.sklearn_kmeans(X, 4), "objective"),
        None,
        "objective",
        n_clusters=4,
    ),
    case(
        "unbacked-objective",
        "kmeans",
        "iris",
        lambda X, y: {"objective": 0},
        None,
        "objective",
        n_clusters=3,
    ),
    case(
        "more-clusters",
        "kmeans",
        "iris",
        lambda X, y: s.only(s.sklearn_kmeans(X, 4), "labels"),
        None,
        "labels",
        n_clusters=3,
    ),
    case(
        "one-cluster",
        "kmeans",
        "iris",
        lambda X, y: {"labels": 0 * y},
        None,
        "labels",
        n_clusters=3,
    ),
    case(
        "shuffled",
        "kmeans",
        "iris",
        lambda X, y: {"labels": shuffled(y)},
        None,
        "labels",
        n_clusters=3,
    ),
    case(
        "numbers-disagree",
        "kmeans",
        "blobs",
        lambda X, y: changed(s.sklearn_kmeans(X, 4), centers=reversed_rows),
        None,
        "centers",
        n_clusters=4,
    ),
    case(
        "centres-off",
        "kmeans",
        "far",
        lambda X, y: changed(s.sklearn_kmeans(X, 3), centers=lambda c: c + 1),
        None,
        "centers",
        n_clusters=3,
    ),
    case(
        "stuck",
        "gmm",
        "blobs",
        lambda X, y: stuck_gmm(X),
        "local_optimum",
        *GMM,
        "labels",
        "log_likelihood",
        n_clusters=4,
    ),
    case(
        "collapsed",
        "gmm",
        "iris",
        lambda X, y: collapsed_gmm(X),
        "collapsed",
        *GMM,
        n_clusters=3,
    ),
    case(
        "two-steps",
        "gmm",
        "iris",
        lambda X, y: s.sklearn_gmm(X, 3, max_iter=2),
        "not_converged",
        *GMM,
        n_clusters=3,
    ),
    case(
        "standardized",
        "gmm",
        "iris",
        lambda X, y: s.sklearn_gmm(
            s.standardized(X),
            3,
            means_init=[s.standardized(X)[y == k].mean(axis=0) for k in range(3)],
        ),
        "standardized",
        "means",
        "covariances",
        n_clusters=3,
    ),
    case(
        "mean-likelihood",
        "gmm",
        "iris",
        lambda X, y: changed(s.sklearn_gmm(X, 3), log_likelihood=lambda v: v / len(X)),
        "sum_not_mean",
        "log_likelihood",
        n_clusters=3,
    ),
    case(
        "invented-likelihood",
        "gmm",
        "iris",
        lambda X, y: changed(s.sklearn_gmm(X, 3), log_likelihood=lambda v: v + 0.1),
        None,
        "log_likelihood",
        n_clusters=3,
    ),
    case(
        "doubled-weights",
        "gmm",
        "iris",
        lambda X, y: changed(s.sklearn_gmm(X, 3), weights=lambda w: 2 * w),
        None,
        "weights",
        n_clusters=3,
    ),
    case(
        "doubled-covariances",
        "gmm",
        "iris",
        lambda X, y: changed(s.sklearn_gmm(X, 3), covariances=lambda c: 2 * c),
        None,
        "covariances",
        n_clusters=3,
    ),
    case(
        "numbers-disagree",
        "gmm",
        "iris",
        lambda X, y: changed(s.sklearn_gmm(X, 3), labels=lambda k: (k + 1) % 3),
        None,
        "labels",
        n_clusters=3,
    ),
    case(
        "kmeans-labels",
        "gmm",
        "iris",
        lambda X, y: s.only(s.sklearn_kmeans(X, 3), "labels"),
        None,
        "labels",
        n_clusters=3,
    ),
    case(
        "shuffled",
        "gmm",
        "iris",
        lambda X, y: {"labels": shuffled(y)},
        None,
        "labels",
        n_clusters=3,
    ),
    case(
        "single-for-ward",
        "hierarchical",
        "wine",
        lambda X, y: {"merges": linkage(X)},
        "wrong_linkage",
        "merges",
        n_clusters=3,
    ),
    case(
        "noise-as-zero",
        "hdbscan",
        "iris",
        lambda X, y: {"labels": HDBSCAN(copy=True).fit_predict(scale(X)) + 1},
        "noise_label",
        "labels",
        standardize=True,
    ),
]
