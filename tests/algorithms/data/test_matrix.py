import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from algorithms.core.context import Context
from algorithms.core.threads import even_split
from algorithms.data.matrix import Matrix
from algorithms.numerics.scatter import scatter


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_every_storage_acts_as_its_dense_rows_even_far_from_the_origin(dtype, form):
    random = np.random.default_rng(0)
    values = random.poisson(0.02, (3000, 40)).astype(dtype)
    values[:, 0] += {np.uint8: 250, np.float32: 1e6, np.float64: 1e12}[dtype]
    values[:, 1] = 7
    shift, scale = values[0] + 0.5 * np.ones(40), random.uniform(1, 2, 40)
    matrix, rows = Matrix(form(values), shift, scale), (values - shift) / scale
    right, centred = random.normal(size=(40, 3)), rows - rows.mean(axis=0)
    assert_allclose(matrix.dense(), rows)
    assert_allclose(matrix.times(right), rows @ right, atol=1e-12)
    assert_allclose(matrix.transposed_times(rows), rows.T @ rows, atol=1e-9)
    spread = scatter(matrix, Context())
    assert_allclose(spread.products, centred.T @ centred, atol=1e-10)
    for moments in (matrix.moments, spread.moments):
        assert_allclose(moments.mean, rows.mean(axis=0))
        assert_allclose(moments.squares, np.sum(centred**2, axis=0), atol=1e-10)
        assert np.flatnonzero(moments.constant).tolist() == [1]


@pytest.mark.parametrize(
    ("length", "size", "count"),
    [(0, 4, 1), (4, 4, 1), (9, 4, 4), (3, 1, 3), (50, 10, 8), (90, 10, 16)],
)
def test_even_splits_cover_every_row_once(length, size, count):
    parts = [range(length)[each] for each in even_split(length, size)]
    assert len(parts) == count
    assert max(map(len, parts)) <= size
    assert [row for part in parts for row in part] == list(range(length))
