"""Which grader marks which method. A method without one cannot be checked."""

from collections.abc import Callable, Sequence

from algorithms.grading.case import Case
from algorithms.grading.graders import (
    codes,
    discriminant,
    kernel,
    latent,
    maps,
    mixture,
    partition,
    principal,
    projection,
    subspace,
    trees,
)
from algorithms.grading.marks import Theory

GRADERS: dict[str, Callable[[Case], Sequence[Theory]]] = {
    "pca": principal.theories,
    "dro": subspace.theories,
    "drlv": latent.theories,
    "lda": discriminant.theories,
    "factor_analysis": latent.theories,
    "random_projection": projection.theories,
    "kernel_pca": kernel.theories,
    "mds": kernel.scaling_theories,
    "umap": maps.theories,
    "tsne": maps.theories,
    "sne": maps.theories,
    "kmeans": partition.theories,
    "gmm": mixture.theories,
    "hdbscan": trees.theories,
    "hierarchical": trees.theories,
    "autoencoder": codes.theories,
}
