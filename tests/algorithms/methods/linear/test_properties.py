import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from algorithms import InputError, fit

# The power of the data's unit that each embedding carries.
POWERS = {"pca": 1, "dro": 0, "drlv": 0, "lda": 1, "factor_analysis": 0, "kernel_pca": 0}
DEGENERATE = {
    "one row": np.ones((1, 3)),
    "two rows": np.array([[1.0, 2, 3], [2, 0, 3]]),
    "one column": np.arange(8.0)[:, None],
    "equal rows": np.full((8, 3), 0.1),
    "one varying column": np.pad(np.arange(8.0)[:, None], [(0, 0), (0, 3)]),
    "rank one": np.outer(np.arange(8.0), [1, 2, 3, 4]),
    "wide copies": np.tile(np.eye(3, 20), (2, 1)),
    "huge": np.random.default_rng(0).normal(size=(9, 4)) * 1e99,
    "tiny": np.random.default_rng(0).normal(size=(9, 4)) * 1e-99,
}


@pytest.mark.parametrize("n_rows", [60, 3300])
@pytest.mark.parametrize("method", POWERS)
def test_origin_and_unit_do_not_matter(method, n_rows):
    random = np.random.default_rng(0)
    n_rows = min(n_rows, 600) if method == "kernel_pca" else n_rows
    labels = np.arange(n_rows) % 3
    rows = random.normal(size=(3, 30))[labels] + random.normal(size=(n_rows, 30))
    rows = rows + 1e9 - 1e9
    expected = fit(method, rows, labels)["embedding"]
    for unit, origin in [(1, 1e9), (1e8, 0), (1e-8, 0)]:
        moved = fit(method, rows * unit + origin, labels)["embedding"]
        assert_allclose(moved / unit ** POWERS[method], expected, atol=1e-5)


@pytest.mark.parametrize("case", DEGENERATE)
@pytest.mark.parametrize("method", [*POWERS, "random_projection"])
def test_degenerate_data_round_trips_or_is_refused_with_a_cause(method, case):
    rows, refusal = DEGENERATE[case], None
    try:
        result = fit(method, rows, np.arange(len(rows)) % 3)
    except InputError as error:
        refusal = error.detail
    if refusal:
        assert case in ("one row", "two rows", "one column", "equal rows")
        assert "floating-point" not in refusal
    else:
        size = np.abs(result["embedding"]).max()
        assert_allclose(result.transform(rows), result["embedding"], atol=1e-9 * size)


@pytest.mark.parametrize("distribution", ["rademacher", "gaussian", "sparse", "orthonormal"])
def test_random_projections_keep_lengths_of_sparse_rows(distribution):
    rows = sparse.random_array((50, 400), density=0.2, rng=0, format="csr")
    result = fit("random_projection", rows, n_components=200, distribution=distribution)
    assert_allclose(result["embedding"], rows @ result["components"].T, atol=1e-12)
    kept = np.sum(result["embedding"] ** 2) / np.sum(rows.data**2)
    assert_allclose(kept, 0.5 if distribution == "orthonormal" else 1, rtol=0.1)
