"""`algorithms.fit` as a Python function: what it takes, and what it leaves behind."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from algorithms import InputError, Table, fit

ROWS = np.random.default_rng(0).normal(size=(40, 3))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, lambda rows: Table.of(rows.view())])
def test_the_callers_array_is_not_kept(form):
    rows = ROWS.copy()
    given = form(rows)
    solution = fit("kernel_pca", given)
    rows[:] = 0
    if not isinstance(given, Table):
        (given.data if sparse.issparse(given) else given)[:] = 0
    np.testing.assert_allclose(solution.transform(ROWS), solution["embedding"], atol=1e-9)


def test_masked_cells_are_missing():
    masked = np.ma.masked_equal([[1, 2], [3, -999], [5, 9], [0, 4]], -999)
    with pytest.raises(InputError, match="row 2, column 2"):
        fit("pca", masked)
    assert fit("pca", masked, prepare={"missing": "drop"})["rows"].tolist() == [0, 2, 3]


def test_labels_beside_a_table_replace_its_own():
    table = Table.of(ROWS, labels=["a", "b"] * 20)
    assert fit("lda", table, ["x", "y", "z", "z"] * 10)["classes"] == ["x", "y", "z"]


@pytest.mark.parametrize("labels", [np.zeros((40, 1)), 3])
def test_labels_that_are_no_flat_list_are_refused(labels):
    with pytest.raises(InputError, match="flat list"):
        fit("lda", ROWS, labels)


@pytest.mark.parametrize("threads", [-1, 1.5, "2"])
def test_an_impossible_thread_count_is_refused(threads):
    with pytest.raises(InputError, match="threads is"):
        fit("pca", ROWS, threads=threads)


def test_concurrent_fits_hold_blas_to_one_thread_and_then_restore_it():
    def blas_threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    seen = set()

    def run(iterations):
        fit("drlv", ROWS, iterations=iterations, callback=lambda _: seen.update(blas_threads()))

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        list(pool.map(run, [1, 9, 3, 6, 2, 12, 1, 4]))
        assert (seen, blas_threads()) == ({1}, {2})


@pytest.mark.parametrize("is_refused", [False, True])
def test_the_rows_are_freed_with_the_result_or_the_refusal(is_refused):
    gaps = np.where(np.arange(40)[:, None] % 3 == np.arange(3), np.nan, 0)
    table = Table.of(ROWS + gaps if is_refused else ROWS)
    watched = weakref.ref(table.matrix)
    gc.disable()  # a reference cycle would hold gigabytes until the collector happens to run
    try:
        if is_refused:
            with pytest.raises(InputError, match="Every row"):
                fit("pca", table, prepare={"missing": "drop", "rows": [0, 30]})
        else:
            fit("kernel_pca", table).transform(ROWS)
        del table
        assert watched() is None
    finally:
        gc.enable()
