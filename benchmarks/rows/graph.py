"""Neighbours, UMAP and Leiden beside faiss, PyNNDescent, umap-learn, manifolds-rs and igraph."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import algorithms
from algorithms.core.arrays import Array, Floats
from algorithms.core.context import Context
from benchmarks.data import (
    clusters,
    digits,
    digits_reduced,
    sparse_word_counts,
    swiss_roll,
    word_counts,
)
from benchmarks.harness import OURS, Row
from benchmarks.maps import among_own_class

NEIGHBORS = 15
TRAINING = 60_000
_ANCHORS, _PAIRS = 5000, 20_000


def _nearest(rows: Array, metric: str = "euclidean") -> tuple[Array, Array]:
    """Some rows, and their exact neighbours."""
    from sklearn.neighbors import NearestNeighbors

    anchors = np.random.default_rng(0).permutation(rows.shape[0])[:_ANCHORS]
    search = NearestNeighbors(n_neighbors=NEIGHBORS + 1, metric=metric).fit(rows)
    return anchors, search.kneighbors(rows[anchors], return_distance=False)[:, 1:]


def _shared(first: Array, second: Array) -> float:
    return float((first[:, :, None] == second[:, None]).any(axis=2).mean())


def _pixels() -> Array:
    return digits()[0].astype(np.float32)


def _digits(n_rows: int) -> Floats:
    return digits_reduced()[:n_rows]


# Neighbours. faiss gets the probes that find 97% of MNIST's; PyNNDescent has its defaults.


def _faiss(rows: Array) -> Array:
    import faiss

    index = faiss.index_factory(rows.shape[1], "IVF256,Flat")
    index.train(rows[::7])
    index.add(rows)
    index.nprobe = 8
    return index.search(rows, NEIGHBORS + 1)[1][:, 1:]


def _pynndescent(rows: Array, metric: str = "euclidean") -> Array:
    from pynndescent import NNDescent

    return NNDescent(rows, metric, n_neighbors=NEIGHBORS + 1).neighbor_graph[0][:, 1:]


def _scikit_learn_cosine(rows: Any) -> Array:
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=NEIGHBORS, metric="cosine", n_jobs=-1)
    return search.fit(rows).kneighbors(return_distance=False)


def _judge_neighbors(rows: Array, found: Array, metric: str = "euclidean") -> dict[str, float]:
    anchors, exact = _nearest(rows, metric)
    return {"recall": _shared(exact, found[anchors])}


# UMAP.


def _ours(rows: Array, width: int, metric: str) -> Array:
    return algorithms.fit("umap", rows, n_components=width, metric=metric)["embedding"]


def _umap_learn(rows: Array, width: int, metric: str) -> Array:
    from umap import UMAP

    return UMAP(n_components=width, metric=metric).fit_transform(rows)


def _manifolds(rows: Array, width: int, metric: str) -> Array:
    from manifolds_rs import UMAP

    is_large = len(rows) > 10_000
    options = {"n_epochs": 200, "ann": "nndescent"} if is_large else {"ann": "exhaustive"}
    return UMAP(width, metric=metric, min_dist=0.1, **options).fit_transform(np.float32(rows))


def _judge_map(rows: Array, embedding: Array, metric: str) -> dict[str, float]:
    """The share of neighbours kept, and the rank correlation of sampled distances."""
    from scipy.stats import spearmanr
    from sklearn.metrics.pairwise import paired_distances

    firsts, seconds = np.random.default_rng(0).integers(len(rows), size=(2, _PAIRS))
    given = paired_distances(rows[firsts], rows[seconds], metric=metric)
    mapped = paired_distances(embedding[firsts], embedding[seconds])
    recall = _shared(_nearest(rows, metric)[1], _nearest(embedding)[1])
    return {"recall": recall, "rank correlation": spearmanr(given, mapped)[0]}


def _umap_row(
    name: str,
    title: str,
    load: Callable[[], Array],
    target: float = 4,
    width: int = 2,
    metric: str = "euclidean",
) -> Row:
    runs = {OURS: _ours, "manifolds-rs": _manifolds, "umap-learn": _umap_learn}
    contenders = {each: partial(run, width=width, metric=metric) for each, run in runs.items()}
    judge = partial(_judge_map, metric=metric)
    return Row(f"umap-{name}", f"UMAP, {title}", target, load, contenders, judge)


def _place_ours(rows: Floats) -> tuple[Array, Array]:
    fitted = algorithms.fit("umap", rows[:TRAINING])
    return fitted["embedding"], fitted.transform(rows[TRAINING:])


def _place_umap_learn(rows: Floats) -> tuple[Array, Array]:
    from umap import UMAP

    fitted = UMAP().fit(rows[:TRAINING])
    return fitted.embedding_, fitted.transform(rows[TRAINING:])


def _judge_placement(_: Floats, maps: tuple[Array, Array]) -> dict[str, float]:
    labels = digits()[1]
    return among_own_class(maps[0], labels[:TRAINING], maps[1], labels[TRAINING:])


# Leiden. The peers are handed the weighted graph, which lowdim's time includes making.


class _Graph(NamedTuple):
    job: Any
    weights: Any


def _digits_graph() -> _Graph:
    from scipy.sparse import csr_array

    from algorithms.neighbors.fuzzy import fuzzy_graph

    job = algorithms.fit("neighbors", digits_reduced(), n_neighbors=NEIGHBORS - 1)
    graph = fuzzy_graph(job.run.table.neighbors, Context())
    weights = csr_array((graph.weights, graph.others, graph.starts)).sorted_indices()
    return _Graph(job, weights.maximum(weights.T))  # symmetric to the last bit


def _libreville(graph: _Graph) -> Array:
    from cluster_libreville import leiden

    return leiden(graph.weights, check_symmetry=False)


def _igraph(graph: _Graph) -> Array:
    import igraph
    from scipy.sparse import triu

    edges = triu(graph.weights)
    network = igraph.Graph(edges.shape[0], np.column_stack(edges.coords))
    found = network.community_leiden("modularity", edges.data.tolist(), n_iterations=-1)
    return np.array(found.membership)


def _judge_communities(graph: _Graph, labels: Array) -> dict[str, float]:
    edges = graph.weights.astype(np.float64).tocoo()
    within, total = edges.data[labels[edges.row] == labels[edges.col]].sum(), edges.data.sum()
    shares = np.bincount(labels[edges.row], edges.data) / total
    return {"modularity": within / total - np.sum(shares**2)}


ROWS = [
    Row(
        "neighbors-70k",
        "15 neighbours of 70,000 × 784 digits",
        2,
        _pixels,
        {
            OURS: lambda rows: algorithms.fit("neighbors", rows)["indices"],
            "faiss": _faiss,
            "PyNNDescent": _pynndescent,
        },
        _judge_neighbors,
    ),
    Row(
        "neighbors-sparse",
        "15 neighbours of 20,000 sparse rows of word counts, cosine",
        2,
        partial(sparse_word_counts, 20_000),
        {
            OURS: lambda rows: algorithms.fit("neighbors", rows, metric="cosine")["indices"],
            "scikit-learn": _scikit_learn_cosine,
            "PyNNDescent": partial(_pynndescent, metric="cosine"),
        },
        partial(_judge_neighbors, metric="cosine"),
    ),
    _umap_row("digits-70k", "70,000 × 50 digits", partial(_digits, 70_000), 8),
    _umap_row("pixels", "70,000 × 784 digits to 5, cosine", _pixels, width=5, metric="cosine"),
    _umap_row("digits-5k", "5,000 × 50 digits", partial(_digits, 5000)),
    _umap_row("digits-2k", "2,000 × 50 digits", partial(_digits, 2000)),
    _umap_row("150", "150 × 50 digits", partial(_digits, 150), 2),
    _umap_row("swiss-roll", "a Swiss roll of 20,000 points", swiss_roll),
    _umap_row("words", "word counts of 2,246 texts on 50 components", word_counts),
    _umap_row("clusters", "500 clusters of 20 rows", partial(clusters, 500, 20, 30)),
    Row(
        "umap-transform",
        "UMAP of 60,000 digits, then placing 10,000 more",
        4,
        digits_reduced,
        {OURS: _place_ours, "umap-learn": _place_umap_learn},
        _judge_placement,
    ),
    Row(
        "leiden-70k",
        "Leiden on the graph of 70,000 digits",
        2,
        _digits_graph,
        {
            OURS: lambda graph: algorithms.fit("leiden", graph.job)["labels"],
            "sc-cluster-libreville": _libreville,
            "igraph": _igraph,
        },
        _judge_communities,
    ),
]
