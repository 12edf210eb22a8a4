from typing import get_args

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.data.matrix import Matrix
from algorithms.data.summary import Summary
from algorithms.neighbors.distances import Distances
from algorithms.neighbors.metrics import ALL_PAIRS_ROWS, Metric, check_metric

METRICS = get_args(get_args(Metric)[0])
FORMS = pytest.mark.parametrize("form", [np.asarray, csr_array])


def scipys(queries, rows, metric):
    return cdist(queries, rows, "cityblock" if metric == "manhattan" else metric)


def ours(queries, rows, metric):
    return Distances.of(rows, metric).lines(queries, Context())


@FORMS
@pytest.mark.parametrize("query_form", [np.asarray, csr_array])
@pytest.mark.parametrize("metric", METRICS)
def test_distances_are_scipys(metric, form, query_form):
    counts = np.random.default_rng(0).poisson(0.9, (2120, 25)).astype(np.uint8)
    scale = np.linspace(1, 3, 25)
    queries, rows = counts[:20], counts[10:]
    found = ours(Matrix(query_form(queries), scale=scale), Matrix(form(rows), scale=scale), metric)
    np.testing.assert_allclose(found, scipys(queries / scale, rows / scale, metric), atol=1e-12)
    assert not found[10:].diagonal().any()


@FORMS
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "manhattan"])
def test_centred_rows_are_measured_as_centred(metric, form):
    counts = np.random.default_rng(1).poisson(0.9, (30, 12)).astype(np.float64)
    matrix = Matrix(form(counts), counts.mean(axis=0), counts.std(axis=0))
    expected = scipys(matrix.dense(), matrix.dense(), metric)
    np.testing.assert_allclose(ours(matrix, matrix, metric), expected, atol=1e-12)


@FORMS
@pytest.mark.parametrize("metric", ["cosine", "correlation", "jaccard", "braycurtis"])
def test_rows_of_zeros_are_alike_and_unlike_the_rest(metric, form):
    matrix = Matrix(form(np.array([[0.0, 0, 0], [0, 0, 0], [1, 2, 0], [3, 1, 2]])))
    np.testing.assert_allclose(ours(matrix, matrix, metric)[0], [0, 0, 1, 1], atol=1e-15)


@pytest.mark.parametrize("metric", ["euclidean", "correlation", "manhattan"])
def test_a_large_offset_costs_no_digits(metric):
    rows = np.random.default_rng(2).integers(0, 50, (40, 6)).astype(np.float64)
    moved = Matrix(rows + 1e12)
    np.testing.assert_allclose(ours(moved, moved, metric), scipys(rows, rows, metric), atol=1e-12)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.slow
def test_the_condensed_form_is_scipys(monkeypatch, metric):
    monkeypatch.setattr("algorithms.neighbors.distances._TILE_ROWS", 100)
    rows = np.random.default_rng(3).poisson(0.01, (300, 3000)).astype(np.uint8)
    found = Distances.of(Matrix(csr_array(rows)), metric).condensed(Context())
    np.testing.assert_allclose(found, scipys(rows, rows, metric)[np.triu_indices(300, 1)])


def test_braycurtis_refuses_negative_amounts():
    matrix = Matrix(np.array([[1.0, 2], [-1, -2]]))
    with pytest.raises(InputError, match="negative"):
        ours(matrix, matrix, "braycurtis")


def test_a_metric_is_refused_on_too_many_rows_and_on_distances():
    many = Summary(n_rows=ALL_PAIRS_ROWS + 1, n_columns=3)
    check_metric("cosine", many)
    with pytest.raises(InputError, match="up to 20,000"):
        check_metric("jaccard", many)
    with pytest.raises(InputError, match="distances already"):
        check_metric("cosine", Summary(n_rows=9, n_columns=9, kind="distances"))
