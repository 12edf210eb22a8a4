"""The leading singular directions of a matrix."""

from dataclasses import dataclass

import numpy as np

from algorithms.arrays import Floats
from algorithms.context import Context
from algorithms.matrix import Matrix


@dataclass(frozen=True)
class Axes:
    components: Floats
    singular_values: Floats


def principal_axes(matrix: Matrix, count: int, context: Context) -> Axes:
    if matrix.shape[0] > 5000:
        squares, vectors = np.linalg.eigh(sum(b.T @ b for b in map(matrix.block, matrix.blocks())))
        return Axes(vectors.T[::-1][:count].copy(), np.sqrt(np.abs(squares[::-1])))
    _, singular_values, components = np.linalg.svd(matrix.dense(), full_matrices=False)
    return Axes(components[:count], singular_values)
