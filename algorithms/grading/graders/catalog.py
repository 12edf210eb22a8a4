"""Which grader marks which method. A method without one cannot be checked."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from algorithms.grading.case import Case, PreparedRows
from algorithms.grading.graders import (
    codes,
    discriminant,
    divergence,
    drlv,
    factors,
    kernel,
    maps,
    mixture,
    new_rows,
    partition,
    principal,
    projection,
    subspace,
    trees,
)
from algorithms.grading.graders.mixture_steps import MixtureSteps
from algorithms.grading.iteration import Iteration
from algorithms.grading.marks import Theory

GRADERS: dict[str, Callable[[Case], Sequence[Theory]]] = {
    "pca": principal.theories,
    "dro": subspace.theories,
    "drlv": drlv.theories,
    "lda": discriminant.theories,
    "factor_analysis": factors.theories,
    "random_projection": projection.theories,
    "kernel_pca": kernel.theories,
    "mds": kernel.scaling_theories,
    "umap": maps.theories,
    "tsne": divergence.theories,
    "sne": divergence.theories,
    "kmeans": partition.theories,
    "gmm": mixture.theories,
    "hdbscan": trees.theories,
    "hierarchical": trees.theories,
    "autoencoder": codes.theories,
}


ITERATIONS: dict[str, Callable[[Case, PreparedRows], Iteration]] = {
    "drlv": drlv.DrlvSteps,
    "kmeans": partition.Lloyd,
    "gmm": MixtureSteps,
}
"""The methods whose updates are replayed."""


def theories_of(case: Case) -> Sequence[Theory]:
    """How an answer may have been made, the right way first."""
    grader, fit = GRADERS[case.reference.method.name], case.reference.fit
    if fit is case.reference:
        return grader(case)
    grader(replace(case, reference=fit))  # it refuses fields that rest on the fit's own choices
    return new_rows.theories(case)
