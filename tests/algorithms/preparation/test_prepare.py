import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.decomposition import PCA

from algorithms import InputError, Table, fit
from algorithms.core.context import Context
from algorithms.preparation.pipeline import prepare
from algorithms.preparation.steps import Prepare

COUNTS = {"normalize": "total", "log1p": True, "standardize": True, "pca": 3}
GAPPED = [[1, 2], [np.nan, 4], [3, 0], [8, 6]]


def prepared(rows, **steps):
    return prepare(Table.of(rows), Prepare(**steps), Context())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_steps_run_in_order_and_repeat_on_new_rows(form):
    counts = np.random.default_rng(0).poisson(1, (80, 12))
    totals = counts.sum(axis=1, keepdims=True)
    logs = np.log1p(counts / totals * np.median(totals))
    expected = PCA(3).fit_transform((logs - logs.mean(axis=0)) / logs.std(axis=0, ddof=1))
    result = prepared(form(counts), **COUNTS)
    assert_allclose(result.table.matrix.dense(), expected, atol=1e-10)
    again = result.preparation.apply(Table.of(form(counts[:5])))
    assert_allclose(again.matrix.dense(), expected[:5], atol=1e-10)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_missing_values_are_filled_dropped_or_named(form):
    assert_allclose(prepared(form(GAPPED), missing="mean").table.matrix.dense()[1], [4, 4])
    assert prepared(form(GAPPED), missing="drop").table.source_indices.tolist() == [0, 2, 3]
    with pytest.raises(InputError, match="row 2, column 1"):
        prepared(form(GAPPED))


def test_a_row_of_zeros_stays_zero_when_normalized():
    rows = prepared([[0, 0], [150, 200]], normalize="l2").table.matrix.dense()
    assert_allclose(rows, [[0, 0], [0.6, 0.8]])


def test_sparse_rows_never_become_dense():
    rows = sparse.random_array((40_000, 500), density=0.01, rng=0, format="csr")
    tracemalloc.start()
    try:
        fit("pca", rows, prepare=COUNTS, threads=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * 40_000 * 500 / 4
