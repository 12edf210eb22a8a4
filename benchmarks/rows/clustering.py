"""k-means and Gaussian mixtures beside scikit-learn, its Intel extension and faiss."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import algorithms
from algorithms.core.arrays import Array, Floats
from benchmarks.data import digits, digits_reduced
from benchmarks.harness import OURS, Row

# A case is the rows as users hold them, the same in float32 for the peers (their fastest type,
# converted off the clock), and our table, which the service also builds off the clock.
Case = tuple[Any, Any, algorithms.Table]


def _case(rows: Any) -> Case:
    return rows, rows.astype(np.float32), algorithms.Table.of(rows)


def _start(rows: Any, count: int) -> Floats:
    return rows[np.random.default_rng(0).choice(rows.shape[0], count, replace=False)].astype(float)


def _blobs(n_rows: int, n_columns: int, count: int) -> Floats:
    random = np.random.default_rng(0)
    rows = random.normal(size=(n_rows, n_columns))
    rows += random.normal(0, 2 / n_columns**0.25, (count, n_columns))[
        random.integers(count, size=n_rows)
    ]
    return rows


def _word_counts(n_rows: int = 20_000, n_words: int = 10_000, length: int = 100) -> Any:
    """Documents on twenty topics, each of unit length."""
    from scipy.sparse import csr_array

    random = np.random.default_rng(0)
    vocabularies = np.array([random.permutation(n_words) for _ in range(20)])
    ranks = (n_words ** random.random((n_rows, length))).astype(int) - 1
    topical = vocabularies[random.integers(20, size=(n_rows, 1)), ranks]
    words = np.where(random.random(ranks.shape) < 0.4, topical, ranks).astype(np.int32)
    documents = np.repeat(np.arange(n_rows, dtype=np.int32), length)
    counts = csr_array((np.ones(words.size), (documents, words.ravel())), (n_rows, n_words))
    counts.data /= np.repeat(np.sqrt((counts * counts).sum(axis=1)), np.diff(counts.indptr))
    return counts


def _our_kmeans(count: int, same_start: bool, case: Case) -> Array:
    start = {"init": _start(case[0], count), "max_iterations": 1000} if same_start else {}
    return algorithms.fit("kmeans", case[2], n_clusters=count, **start)["labels"]


def _their_kmeans(peer: str, count: int, same_start: bool, case: Case) -> Array:
    if peer == "intelex":
        from sklearnex.cluster import KMeans
    else:
        from sklearn.cluster import KMeans

    start = {"init": _start(case[0], count), "n_init": 1, "max_iter": 1000}
    options = start if same_start else {"n_init": 10, "random_state": 0}
    algorithm = "elkan" if peer == "elkan" else "lloyd"
    return KMeans(count, tol=0, algorithm=algorithm, **options).fit(case[1]).labels_


def _faiss_kmeans(count: int, case: Case) -> Array:
    import faiss

    rows = case[1]
    model = faiss.Kmeans(rows.shape[1], count, niter=100, max_points_per_centroid=len(rows))
    model.train(rows, init_centroids=_start(rows, count).astype(np.float32))
    return model.assign(rows)[1]


def _objective(case: Case, labels: Array) -> dict[str, float]:
    total = 0.0
    for label in np.unique(labels):
        rows = case[0][labels == label].astype(float)
        total += (rows * rows).sum() - (rows.sum(axis=0) ** 2).sum() / rows.shape[0]
    return {"objective": total}


def _kmeans(
    name: str, title: str, target: float, load: Callable[[], Any], count: int, same_start: bool
) -> Row:
    peers = {"scikit-learn": "lloyd", "scikit-learn, Elkan": "elkan", "intelex": "intelex"}
    contenders = {OURS: partial(_our_kmeans, count, same_start)} | {
        label: partial(_their_kmeans, peer, count, same_start) for label, peer in peers.items()
    }
    if same_start:
        contenders["faiss, 100 iterations"] = partial(_faiss_kmeans, count)
    how = "same start" if same_start else "k-means++, 10 restarts"
    title = f"k-means, {title}, k = {count}, {how}, to convergence"
    return Row(
        f"kmeans-{name}", title, target, lambda: _case(load()), contenders, _objective, repeats=2
    )


def _our_gmm(case: Case, **params: Any) -> tuple[Array, ...]:
    fitted = algorithms.fit("gmm", case[2], n_clusters=10, **params)
    return fitted["weights"], fitted["means"], fitted["covariances"]


def _their_gmm(column: int, case: Case, **params: Any) -> tuple[Array, ...]:
    from sklearn.mixture import GaussianMixture

    with warnings.catch_warnings(action="ignore"):  # that 30 iterations do not converge
        fitted = GaussianMixture(10, random_state=0, **params).fit(case[column])
    return fitted.weights_, fitted.means_, fitted.covariances_


def _likelihood(case: Case, mixture: tuple[Array, ...]) -> dict[str, float]:
    from scipy.stats import multivariate_normal

    logs = [
        np.log(weight) + multivariate_normal(mean, covariance).logpdf(case[0])
        for weight, mean, covariance in zip(*(part.astype(float) for part in mixture), strict=True)
    ]
    return {"mean log-likelihood": np.logaddexp.reduce(logs).mean()}


ROWS = [
    _kmeans("digits", "60,000 × 784", 3, lambda: digits()[0][:60_000], 10, same_start=True),
    _kmeans("many", "70,000 × 50", 2, digits_reduced, 100, same_start=True),
    _kmeans("default", "70,000 × 50", 2, digits_reduced, 10, same_start=False),
    _kmeans("sparse", "20,000 × 10,000 word counts", 2, _word_counts, 20, same_start=False),
    _kmeans("wide", "500 × 20,000", 2, partial(_blobs, 500, 20_000, 10), 10, same_start=False),
    _kmeans("million", "1,000,000 × 50", 2, partial(_blobs, 10**6, 50, 30), 30, same_start=True),
    Row(
        "gmm",
        "Gaussian mixture, 70,000 × 50, 10 full components, 30 iterations",
        5,
        lambda: _case(digits_reduced()),
        {
            OURS: partial(_our_gmm, restarts=1, max_iterations=30, tol=0.0),
            "scikit-learn": partial(_their_gmm, 0, max_iter=30, tol=0),
            "scikit-learn, float32": partial(_their_gmm, 1, max_iter=30, tol=0),
        },
        _likelihood,
        repeats=2,
    ),
    Row(
        "gmm-default",
        "Gaussian mixture, 70,000 × 50, 10 components, each library's defaults",
        8,
        lambda: _case(digits_reduced()),
        {OURS: _our_gmm, "scikit-learn": partial(_their_gmm, 0)},
        _likelihood,
        repeats=2,
    ),
]
