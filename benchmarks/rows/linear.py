"""PCA and its relatives, LDA, factor analysis and kernel PCA, against scikit-learn."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

import algorithms
from algorithms import Table
from benchmarks.data import digits, digits_reduced, real_file
from benchmarks.harness import OURS, Row


def _digits(n_rows: int, dtype: type = np.uint8) -> tuple[Any, Any, Table]:
    rows, labels = (each[:n_rows] for each in digits())
    # Dividing makes values that no narrower type can hold.
    return _input(rows if dtype is np.uint8 else rows / 255, labels)


def _factors(n_rows: int, n_columns: int) -> tuple[Any, Any, Table]:
    random = np.random.default_rng(0)
    noise = random.normal(size=(n_rows, n_columns)) * random.uniform(0.5, 3, n_columns)
    return _input(random.normal(size=(n_rows, 10)) @ random.normal(size=(10, n_columns)) + noise)


def _counts() -> tuple[Any, Any, Table]:
    """200,000 documents of 60 words, each drawn from one of 30 topics over 2,000 words."""
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(2000, 0.1), 30)
    words = np.concatenate([random.choice(2000, 400_000, p=topic) for topic in topics])
    cells = np.ones(len(words)), (np.arange(len(words)) // 60, words)
    return _input(sparse.csr_array(cells, shape=(200_000, 2000)))


def _articles() -> tuple[Any, Any, Table]:
    """2,246 news articles' counts of 10,473 words, or random counts with as uneven a vocabulary."""
    if path := real_file("associated_press_csr.npz"):
        return _input(sparse.csr_array(sparse.load_npz(path)).astype(np.float64))
    words = (10_473 ** np.random.default_rng(0).random(2246 * 194)).astype(int)
    cells = np.ones(len(words)), (np.arange(len(words)) // 194, words)
    return _input(sparse.csr_array(cells, shape=(2246, 10_473)))


def _input(rows: Any, labels: Any = None) -> tuple[Any, Any, Table]:
    return rows, labels, Table.of(rows, labels=labels)


def _ours(method: str, count: int) -> Callable[[Any], Any]:
    return lambda data: algorithms.fit(method, data[2], n_components=count)["embedding"]


def _peer(path: str, count: int, **options: Any) -> Callable[[Any], Any]:
    def run(data: Any) -> Any:
        module, _, name = path.rpartition(".")
        model = getattr(import_module(module), name)(n_components=count, **options)
        return model.fit_transform(data[0], data[1])

    return run


def _explained(data: Any, embedding: Any) -> dict[str, float]:
    """The share of the variance that the best linear decoder gets back from the embedding."""
    basis, matrix = np.linalg.qr(embedding - embedding.mean(axis=0))[0], data[2].matrix
    return {"explained": np.sum(matrix.transposed_times(basis) ** 2) / matrix.moments.squares.sum()}


def _separation(data: Any, embedding: Any) -> dict[str, float]:
    centred = embedding - embedding.mean(axis=0)
    within = sum(np.cov(centred[data[1] == c].T, ddof=0) * np.sum(data[1] == c) for c in range(10))
    return {"fisher": np.trace(np.linalg.solve(within, centred.T @ centred - within))}


def _principal(name: str, title: str, load: Callable[[], Any], method: str, *solvers: str) -> Row:
    peers = {
        f"scikit-learn {solver}": _peer("sklearn.decomposition.PCA", 50, svd_solver=solver)
        for solver in solvers
    }
    return Row(name, f"{title}, d = 50", 1, load, {OURS: _ours(method, 50), **peers}, _explained)


def _lda(name: str, dtype: type) -> Row:
    path = "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"
    peer = _peer(path, 9, solver="eigen", shrinkage=1e-8)
    contenders = {OURS: _ours("lda", 9), "scikit-learn": peer}
    title = f"LDA, 60,000 × 784 {dtype.__name__}"
    return Row(name, title, 3, lambda: _digits(60_000, dtype), contenders, _separation)


def _kernel_pca(count: int) -> Row:
    def load() -> tuple[Any, ...]:
        data = _digits(6000, np.float64)
        return *data, 1 / data[0].var(axis=0).sum()  # the peers are told γ off the clock

    def peer(solver: str) -> Callable[[Any], Any]:
        path = "sklearn.decomposition.KernelPCA"
        options = {"kernel": "rbf", "eigen_solver": solver, "copy_X": False}
        return lambda data: _peer(path, count, gamma=data[3], **options)(data)

    peers = {f"scikit-learn {solver}": peer(solver) for solver in ("arpack", "randomized")}
    return Row(
        f"kernel-pca-{count}",
        f"Kernel PCA, 6,000 × 784, d = {count}",
        1.5,
        load,
        {OURS: _ours("kernel_pca", count), **peers},
        lambda _, embedding: {"eigenvalue_sum": np.sum(embedding**2)},
    )


def _nystroem_and_pca(data: Any) -> Any:
    from sklearn.decomposition import PCA
    from sklearn.kernel_approximation import Nystroem

    kernel = Nystroem(gamma=1 / data[0].var(axis=0).sum(), n_components=2000, random_state=0)
    return PCA(2, random_state=0).fit_transform(kernel.fit_transform(data[0]))


def _our_factors(data: Any) -> tuple[Any, Any]:
    result = algorithms.fit("factor_analysis", data[2], n_components=10)
    scale = result["scale"]
    return result["loadings"].T * scale, result["uniquenesses"] * scale**2


def _their_factors(data: Any) -> tuple[Any, Any]:
    from sklearn.decomposition import FactorAnalysis

    model = FactorAnalysis(10).fit(data[0])
    model.transform(data[0])
    return model.components_, model.noise_variance_


def _likelihood(data: Any, factors: tuple[Any, Any]) -> dict[str, float]:
    model = factors[0].T @ factors[0] + np.diag(factors[1])
    misfit = np.trace(np.linalg.solve(model, np.cov(data[0].T, ddof=0)))
    return {"log_likelihood_per_row": -(np.linalg.slogdet(2 * np.pi * model)[1] + misfit) / 2}


ROWS = [
    *(
        _principal(
            f"{method}-{dtype.__name__}",
            f"{method.upper()}, 60,000 × 784 {dtype.__name__}",
            partial(_digits, 60_000, dtype),
            method,
            "covariance_eigh",
        )
        for method, dtype in (
            ("pca", np.uint8),
            ("pca", np.float64),
            ("dro", np.float64),
            ("drlv", np.float64),
        )
    ),
    _principal(
        "pca-wide", "PCA, 500 × 20,000", lambda: _factors(500, 20_000), "pca", "randomized", "full"
    ),
    _principal(
        "pca-sparse", "PCA, sparse 200,000 × 2,000", _counts, "pca", "covariance_eigh", "arpack"
    ),
    _principal("pca-articles", "PCA, sparse 2,246 × 10,473", _articles, "pca", "arpack"),
    _lda("lda-uint8", np.uint8),
    _lda("lda-float64", np.float64),
    _kernel_pca(2),
    _kernel_pca(10),
    Row(
        "kernel-pca-many",
        "Kernel PCA, 70,000 × 50, from 2,000 landmarks",
        3,
        lambda: _input(digits_reduced()),
        {OURS: _ours("kernel_pca", 2), "scikit-learn": _nystroem_and_pca},
        lambda _, embedding: {"eigenvalue_sum": np.sum(embedding**2)},
    ),
    Row(
        "factor-analysis",
        "Factor analysis, 20,000 × 500, d = 10",
        5,
        lambda: _factors(20_000, 500),
        {OURS: _our_factors, "scikit-learn": _their_factors},
        _likelihood,
    ),
]
