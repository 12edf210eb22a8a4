import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from algorithms.core.context import Context
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.neighbors.graph import neighbor_graph, neighbors_among, uses_index
from algorithms.preparation.planning import plan_shapes
from algorithms.preparation.steps import Prepare

METRICS = ["euclidean", "cosine", "correlation", "manhattan", "jaccard", "braycurtis"]


def counts(n_rows, n_columns=30, share=0.6, seed=0):
    random = np.random.default_rng(seed)
    return random.gamma(2, 3, (n_rows, n_columns)) * (random.random((n_rows, n_columns)) < share)


def scipy_distances(queries, rows, metric):
    if metric == "jaccard":
        queries, rows = queries != 0, rows != 0
    return cdist(queries, rows, "cityblock" if metric == "manhattan" else metric)


def assert_nearest(graph, distances):
    np.testing.assert_allclose(graph.distances, np.sort(distances)[:, : graph.count], rtol=1e-5)
    listed = np.take_along_axis(distances, graph.indices, axis=1)
    np.testing.assert_allclose(graph.distances, listed, rtol=1e-5)


def without_selves(distances):
    return distances + np.diag(np.full(len(distances), np.inf))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("form", ["dense", "thin"])
def test_neighbours_and_distances_are_those_of_scipy(metric, form):
    shape = (30, 0.6) if form == "dense" else (600, 0.03)
    rows, new = counts(200, *shape), counts(20, *shape, seed=1)
    table, queries = (Table.of(e if form == "dense" else sparse.csr_array(e)) for e in (rows, new))
    own = neighbor_graph(table, 7, metric, Context())
    assert_nearest(own, without_selves(scipy_distances(rows, rows, metric)))
    placed = neighbors_among(table, queries, 7, metric, Context())
    assert_nearest(placed, scipy_distances(new, rows, metric))


def test_a_distance_matrix_is_used_as_it_is():
    distances = scipy_distances(counts(50), counts(50), "braycurtis")
    graph = neighbor_graph(Table.of(distances, kind="distances"), 49, "euclidean", Context())
    assert_nearest(graph, without_selves(distances))


def test_an_approximate_graph_is_in_the_rows_order_and_knows_its_recall():
    rows = np.random.default_rng(0).normal(size=(4000, 8)) * 1e-3 + 1e6
    graph = neighbor_graph(Table.of(rows), 10, "euclidean", Context())
    distances = without_selves(cdist(rows[:1000], rows)[:, :1000]), cdist(rows[:1000], rows[1000:])
    distances = np.hstack(distances)
    listed = np.take_along_axis(distances, graph.indices[:1000], axis=1)
    np.testing.assert_allclose(graph.distances[:1000], listed, rtol=1e-5)
    assert (np.diff(graph.distances) >= 0).all()
    recall = np.mean(listed <= np.sort(distances)[:, 9:10])
    assert 0.95 < recall < 1
    assert graph.recall == pytest.approx(recall, abs=0.015)


def test_equal_rows_do_not_all_choose_the_same_neighbours():
    graph = neighbor_graph(Table.of(np.repeat(np.eye(2), 400, axis=0)), 10, "jaccard", Context())
    assert not graph.distances.any()
    assert np.bincount(graph.indices.ravel()).max() < 40


@pytest.mark.parametrize("count", [1, 40, 299])
def test_sparse_copies_are_at_no_distance_and_far_rows_keep_their_digits(count):
    rows = counts(300, 600, 0.02)
    rows[:100] = rows[0]
    rows[100:200, 7] = 1e9
    rows[-5:] = 0
    graph = neighbor_graph(Table.of(sparse.csr_array(rows)), count, "euclidean", Context())
    assert_nearest(graph, without_selves(cdist(rows, rows)))
    assert np.bincount(graph.indices[:100].ravel()).max() <= 2 * count + 5


@pytest.mark.parametrize(
    ("n_rows", "metric", "is_made_dense"),
    [(30_000, "cosine", False), (30_000, "correlation", True), (500_000, "euclidean", True)],
)
def test_thin_rows_stay_sparse_while_that_is_quicker(n_rows, metric, is_made_dense):
    summary = Summary(n_rows=n_rows, n_columns=4000, n_stored=40 * n_rows)
    assert uses_index(summary, metric) == is_made_dense


def test_standardised_rows_have_no_zeros_to_keep_under_cosine():
    given = Table.of(sparse.random_array((20_001, 400), density=0.01, rng=0, format="csr"))
    steps = Prepare(standardize=True)
    planned = plan_shapes(given.summary(), steps).prepared
    centred = Table(given.matrix.rescaled(given.matrix.moments.mean)).summary()
    assert not uses_index(given.summary(), "cosine")
    assert uses_index(planned, "cosine")
    assert uses_index(centred, "cosine")
    assert not uses_index(centred, "euclidean")
