"""The right answer that lies nearest to a student's, where eigenvectors are not unique."""

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.methods.linear.components import reciprocal
from algorithms.numerics import linalg

# Float32 work disturbs a matrix by this share of its largest singular value ...
_DISTURBANCE = 1e-6
# ... but two small values are not equal merely for being small.
_MOST_DISTURBANCE = 1e-4
_SLACK = 4
TIED = 1e-3
"""Directions with more leeway than this towards each other count as tied."""


def leeway(values: Floats, chosen: Integers) -> Floats:
    """How far each chosen direction may lean towards each direction, given their singular values.

    A disturbance turns two directions into each other by its size over their gap. So equal values
    mix freely, close ones a little, and no threshold separates the two cases.
    """
    own = values[chosen, None]
    gaps = np.abs(own - values)
    noise = np.minimum(_DISTURBANCE * values.max(), _MOST_DISTURBANCE * np.maximum(own, values))
    return np.where(gaps <= noise, 1, noise / gaps)


def ends_in_tie(values: Floats, count: int) -> bool:
    """Whether directions beyond these values could still mix with the first `count`."""
    return bool(values[-1] and leeway(values, np.array([count - 1]))[0, -1] > TIED)


def nearest_mix(overlap: Floats, values: Floats, chosen: Integers) -> Floats:
    """Orthonormal rows that mix the directions into a right answer, as near `overlap` as can be."""
    bounds = leeway(values, chosen)
    mix = nearest_orthonormal(np.clip(np.nan_to_num(overlap), -bounds, bounds))
    if np.all(np.abs(mix) <= _SLACK * bounds):
        return mix
    # So far off that only the signs are worth matching.
    own = np.equal.outer(chosen, np.arange(len(values)))
    return np.where(own, np.where(overlap < 0, -1.0, 1.0), 0)


def nearest_mix_of_scores(cosines: Floats, values: Floats, chosen: Integers) -> Floats:
    """The same from the cosines between scores, which weigh each direction by its value."""
    overlap = cosines * values[chosen, None] * reciprocal(values)
    empty = np.flatnonzero(values[chosen] == 0)  # their scores are only rounding
    overlap[empty, chosen[empty]] = 1
    return nearest_mix(overlap, values, chosen)


def nearest_rotated_mix(overlap: Floats, values: Floats, chosen: Integers) -> Floats:
    """For answers that are right up to any rotation of the latent space."""
    rotation = nearest_orthonormal(np.nan_to_num(overlap[:, chosen]))
    return rotation @ nearest_mix(rotation.T @ overlap, values, chosen)


def nearest_orthonormal(rows: Floats) -> Floats:
    left, _, right = linalg.svd(rows)
    return left @ right


def unit_rows(rows: Floats) -> Floats:
    """Each row at length 1, whatever its size; a row of zeros stays."""
    largest = np.abs(rows).max(axis=1, keepdims=True)
    rows = rows / np.where(largest > 0, largest, 1)
    unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    return unit


def nearest_eigenvector_rows(given: Floats, eigenvectors: Floats) -> Floats:
    """What taking rows of the eigenvector matrix for directions would give, near `given`.

    Its columns may have had any order and signs, so rows are matched by their sorted magnitudes.
    """
    candidates = np.sort(np.abs(eigenvectors.T), axis=1)
    order = np.argsort(np.abs(given), axis=1)
    found = np.empty_like(given)
    for row, wanted, places in zip(found, np.abs(given), order, strict=True):
        row[places] = candidates[np.abs(candidates - wanted[places]).max(axis=1).argmin()]
    return nearest_orthonormal(np.copysign(found, given))
