"""The inputs: real files from the folder in LOWDIM_BENCH_DATA, or generated stand-ins."""

import os
from functools import cache
from pathlib import Path

import numpy as np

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
