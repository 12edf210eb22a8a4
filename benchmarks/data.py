"""The inputs: real files from the folder in LOWDIM_BENCH_DATA, or generated stand-ins."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import algorithms
from algorithms.core.arrays import Array, Floats


def real_file(name: str) -> Path | None:
    folder = os.environ.get("LOWDIM_BENCH_DATA")
    return Path(folder, name) if folder and Path(folder, name).exists() else None


@cache
def digits() -> tuple[Array, Array]:
    """70,000 × 784 uint8 rows and their ten classes: MNIST, or curved clusters of its shape."""
    if path := real_file("mnist.npz"):
        with np.load(path) as arrays:
            return arrays["X"], arrays["y"]
    random = np.random.default_rng(0)
    labels = random.integers(10, size=70_000)
    rows = np.empty((len(labels), 784), np.uint8)
    for label in range(10):
        styles = random.normal(size=(np.sum(labels == label), 12))
        strokes = np.tanh(styles @ random.normal(size=(12, 60)) / 3 + random.normal(size=60) / 2)
        rows[labels == label] = np.clip(strokes @ random.normal(size=(60, 784)) * 25 - 60, 0, 255)
    return rows, labels


@cache
def digits_reduced(width: int = 50) -> Floats:
    """The digits on their first principal components."""
    centred = digits()[0] - digits()[0].mean(axis=0)
    directions = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    return centred @ directions[:, :width]


def swiss_roll() -> Floats:
    from scipy.io import loadmat

    if path := real_file("swiss_roll_data.mat"):
        return np.ascontiguousarray(loadmat(path)["X_data"].T)
    turn, height = np.random.default_rng(0).uniform((4.7, 0), (14.1, 50), (20_000, 2)).T
    return np.column_stack([turn * np.cos(turn), turn * np.sin(turn), height])


def _texts() -> Any:
    from scipy.sparse import csr_array, load_npz

    if path := real_file("associated_press_csr.npz"):
        return csr_array(load_npz(path))
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(10_000, 0.02), 40)
    return csr_array(random.poisson(200 * random.dirichlet(np.full(40, 0.1), 2246) @ topics))


def word_counts() -> Floats:
    steps = {"normalize": "total", "log1p": True}
    return algorithms.fit("pca", _texts(), n_components=50, prepare=steps)["embedding"]


def sparse_word_counts(n_rows: int) -> Any:
    """Each row has some of the words of two texts."""
    texts, random = _texts(), np.random.default_rng(0)
    counts = sum(texts[random.integers(texts.shape[0], size=n_rows)] for _ in range(2))
    counts.data = random.binomial(counts.data.astype(np.int64), 0.4).astype(np.float64)
    counts.eliminate_zeros()
    return counts


def clusters(n_clusters: int, size: int, n_columns: int) -> Floats:
    random = np.random.default_rng(0)
    rows = np.repeat(3 * random.normal(size=(n_clusters, n_columns)), size, axis=0)
    return rows + random.normal(size=rows.shape)
