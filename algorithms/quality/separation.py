"""How well an embedding separates the rows' classes."""

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.data.matrix import Matrix
from algorithms.numerics.within import Classes, fit_whitener


def fisher_criterion(embedding: Floats, classes: Integers, context: Context) -> float | None:
    """The trace of S_W⁻¹S_B, with S_W shrunk as LDA would shrink it if it is singular.

    None where no class has two rows, so that there is no S_W, or where far rows drown it.
    """
    codes = np.unique(classes, return_inverse=True)[1]
    if codes.max() + 1 == len(codes):
        return None
    matrix = Matrix(embedding, embedding[0])
    if matrix.moments.constant.all():
        return 0.0
    grouped, inner = Classes.of(matrix, codes), Context(context.seed, callback=context.callback)
    means, whitener = fit_whitener(grouped, None, inner)
    if whitener.far.drown_others:
        return None
    if whitener.shrinkage:
        context.warn(
            "The embedding's within-class scatter is singular, so embedding_fisher_criterion "
            "comes from a shrunk one."
        )
    between = whitener.whiten(means - grouped.sizes @ means / len(codes))
    return float(grouped.sizes @ np.vecdot(between, between))
