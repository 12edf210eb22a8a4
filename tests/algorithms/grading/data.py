"""The data sets that answers are graded on, and their reference fits."""

import json
from functools import cache

import numpy as np
from sklearn import datasets

import algorithms


def _random(seed):
    return np.random.default_rng(seed)


def rotation(size, seed=0):
    return np.linalg.qr(_random(seed).standard_normal((size, size)))[0]


def with_spectrum(singular_values, n_rows=60):
    """Rows whose centred singular values are exactly these."""
    size = len(singular_values)
    noise = _random(1).standard_normal((n_rows, size))
    left = np.linalg.qr(noise - noise.mean(axis=0))[0]
    return left * singular_values @ rotation(size) + np.arange(1, size + 1)


def _classes(centres, sizes, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    noise = _random(seed).standard_normal((len(labels), len(centres[0])))
    return np.array(centres, float)[labels] + noise, labels


def _triangle():
    """Three classes whose two discriminant eigenvalues are equal."""
    angles = 2 * np.pi * np.arange(3) / 3
    corners = np.column_stack([4 * np.cos(angles), 4 * np.sin(angles), np.zeros(3)])
    rows = np.vstack([corner + np.vstack([np.eye(3), -np.eye(3)]) for corner in corners])
    return rows @ (rotation(3) * [1, 2, 3]), np.repeat(np.arange(3), 6)


def _ring():
    angles = 2 * np.pi * np.arange(60) / 60
    return np.column_stack([np.cos(angles), np.sin(angles)]) @ rotation(5)[:2]


def _factors():
    random = _random(2)
    rows = random.standard_normal((400, 2)) @ random.standard_normal((2, 8))
    return (rows + random.standard_normal((400, 8)) * np.linspace(0.6, 1.2, 8)) * np.arange(1, 9)


def three_gaussians(spread, seed):
    """They overlap, so that sound runs end at many different optima."""
    means, random = [(-1, -1), (1, -1), (0, 1)], _random(seed)
    covariances = spread * np.array(
        [[[2, 0.5], [0.5, 1]], [[1, -0.5], [-0.5, 2]], [[1, 0], [0, 2]]]
    )
    return np.vstack(
        [random.multivariate_normal(m, c, 100) for m, c in zip(means, covariances, strict=True)]
    )


_MAKERS = {
    "iris": lambda: datasets.load_iris(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "digits": lambda: tuple(part[:500] for part in datasets.load_digits(return_X_y=True)),
    "wide": lambda: (_random(3).standard_normal((12, 40)) + 2, None),
    "tied": lambda: (with_spectrum([9, 5, 5, 5, 1]), None),
    "steep": lambda: (with_spectrum([1e5, 3, 2, 1]), None),
    "far": lambda: (datasets.load_iris().data + 1e7, None),
    "factors": lambda: (_factors(), None),
    "uneven": lambda: _classes([[0, 0, 0, 1], [4, 0, 1, 0], [2, 5, 0, 0]], [80, 25, 10], 4),
    "triangle": _triangle,
    "blobs": lambda: _classes([[0, 0], [9, 0], [0, 30], [9, 30]], [40, 50, 60, 30], 5),
    "ring": lambda: (_ring(), None),
    "square": lambda: (np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), None),
}


@cache
def load(name):
    """The rows, and their classes or None."""
    return _MAKERS[name]()


def reference(method, data, standardize=False, **params):
    return _reference(method, data, standardize, json.dumps(params))


@cache
def _reference(method, data, standardize, params):
    return algorithms.fit(
        method, *load(data), prepare={"standardize": standardize}, threads=1, **json.loads(params)
    )
