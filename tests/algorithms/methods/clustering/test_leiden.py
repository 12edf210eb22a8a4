import numpy as np
import pytest
from scipy.sparse import csgraph, csr_array
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score

from algorithms import fit
from algorithms.core.context import Context
from algorithms.neighbors.fuzzy import fuzzy_graph

DIGITS = load_digits().data
BLOBS, GROUPS = make_blobs(300, 10, centers=6, random_state=0)


def weights_of(neighbors):
    graph = fuzzy_graph(neighbors.run.table.neighbors, Context())
    return csr_array((graph.weights.astype(float), graph.others, graph.starts))


def modularity(weights, labels, resolution):
    members = np.eye(labels.max() + 1)[labels]
    shares = members.T @ (weights @ members) / weights.sum()
    return np.trace(shares) - resolution * np.sum(shares.sum(axis=1) ** 2)


def test_the_modularity_reaches_that_of_igraph():
    """Version 1.0.0, run to convergence on this graph, reaches 0.8803."""
    assert fit("leiden", DIGITS)["modularity"] > 0.8803 - 0.001


@pytest.mark.parametrize("resolution", [0, 0.1, 1, 5, 100])
@pytest.mark.parametrize("rows", [DIGITS, np.random.default_rng(0).normal(size=(800, 20))])
def test_clusters_are_connected_and_have_the_stated_modularity(rows, resolution):
    neighbors = fit("neighbors", rows, n_neighbors=14)
    result, weights = fit("leiden", neighbors, resolution=resolution), weights_of(neighbors)
    labels = result["labels"]
    assert result["modularity"] == pytest.approx(modularity(weights, labels, resolution), abs=1e-6)
    within = csr_array(weights.toarray() * (labels[:, None] == labels))
    assert csgraph.connected_components(within)[0] == result["n_clusters"]
    assert list(dict.fromkeys(labels)) == list(range(result["n_clusters"]))


def test_a_higher_resolution_gives_more_clusters():
    counts = [fit("leiden", DIGITS, resolution=each)["n_clusters"] for each in (0.1, 1, 5)]
    assert counts[0] < counts[1] < counts[2]


def test_groups_that_no_edge_joins_are_the_clusters():
    assert fit("leiden", BLOBS + 1e12, GROUPS)["adjusted_rand"] == 1


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.slow
def test_thousands_of_equal_rows_are_one_cluster(metric):
    labels = fit("leiden", np.vstack([BLOBS, np.tile(BLOBS[0], (3000, 1))]), metric=metric)[
        "labels"
    ]
    assert set(labels[300:]) == {labels[0]}


def test_new_rows_join_the_cluster_of_their_neighbours():
    result = fit("leiden", BLOBS[:200])
    labels = np.append(result["labels"], result.transform(BLOBS[200:]))
    assert adjusted_rand_score(GROUPS, labels) == 1
