"""The one list of methods."""

from typing import Any

from algorithms.clustering import gmm, kmeans
from algorithms.errors import InputError
from algorithms.linear import drlv, dro, factor_analysis, lda, pca, random_projection
from algorithms.method import Method
from algorithms.nonlinear import autoencoder, kernel_pca, sne
from algorithms.nonlinear.tsne import method as tsne

_ALL: list[Method[Any]] = [
    pca.METHOD,
    dro.METHOD,
    drlv.METHOD,
    lda.METHOD,
    factor_analysis.METHOD,
    random_projection.METHOD,
    kernel_pca.METHOD,
    tsne.METHOD,
    sne.METHOD,
    kmeans.METHOD,
    gmm.METHOD,
    autoencoder.METHOD,
]

METHODS = {method.name: method for method in _ALL}


def find_method(name: str) -> Method[Any]:
    if name not in METHODS:
        raise InputError(
            f"There is no method {name!r}; use one of {', '.join(METHODS)}.", "/method"
        )
    return METHODS[name]
