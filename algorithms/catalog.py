"""The one list of methods."""

from algorithms.core.errors import InputError
from algorithms.methods import neighbors
from algorithms.methods.autoencoder import method as autoencoder
from algorithms.methods.clustering import gmm, hdbscan, hierarchical, kmeans
from algorithms.methods.clustering.leiden import method as leiden
from algorithms.methods.linear import (
    drlv,
    dro,
    factor_analysis,
    kernel_pca,
    lda,
    pca,
    random_projection,
)
from algorithms.methods.manifold import mds, sne
from algorithms.methods.manifold.tsne import method as tsne
from algorithms.methods.manifold.umap import method as umap
from algorithms.methods.method import AnyMethod

_ALL: list[AnyMethod] = [
    pca.METHOD,
    dro.METHOD,
    drlv.METHOD,
    lda.METHOD,
    factor_analysis.METHOD,
    random_projection.METHOD,
    kernel_pca.METHOD,
    mds.METHOD,
    umap.METHOD,
    tsne.METHOD,
    sne.METHOD,
    kmeans.METHOD,
    gmm.METHOD,
    leiden.METHOD,
    hdbscan.METHOD,
    hierarchical.METHOD,
    autoencoder.METHOD,
    neighbors.METHOD,
]

METHODS = {method.name: method for method in _ALL}


def find_method(name: str) -> AnyMethod:
    if name not in METHODS:
        raise InputError(
            f"There is no method {name!r}; use one of {', '.join(METHODS)}.", "/method"
        )
    return METHODS[name]
