import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from algorithms import InputError, fit
from algorithms.core.context import Context
from algorithms.data.matrix import Matrix
from algorithms.numerics import linalg, solvers


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def graded(n_rows, n_columns, least):
    side = min(n_rows, n_columns)
    left, right = np.linalg.qr(normal(n_rows, side))[0], np.linalg.qr(normal(n_columns, side))[0]
    return left * np.geomspace(1, least, side) @ right.T


def counts(n_rows, n_columns, density):
    random = np.random.default_rng(0)
    return sparse.csr_array(random.poisson(density * random.random(n_columns), (n_rows, n_columns)))


CASES = {
    "small": lambda: normal(30, 6),
    "tall": lambda: graded(5000, 40, 0.1),
    "wide": lambda: graded(40, 5000, 0.1),
    "tall and steep": lambda: graded(5000, 30, 1e-30),
    "wide and steep": lambda: graded(30, 5000, 1e-30),
    "bytes": lambda: np.random.default_rng(0).integers(200, 256, (9000, 30), np.uint8),
    "float32": lambda: (graded(5000, 40, 0.1) + 1).astype(np.float32),
    "wild units": lambda: normal(3000, 40) * np.geomspace(1e8, 1e-8, 40),
    "sparse and tall": lambda: counts(4000, 100, 0.05),
    "sparse and wide": lambda: counts(100, 4000, 0.05),
    "sparse and large": lambda: counts(700, 600, 0.02),
}


@pytest.mark.parametrize("variant", ["demeaned", "normalized", "buggy"])
@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_every_solver_agrees_with_an_svd(case, variant):
    data = CASES[case]()
    rows = (data.toarray() if sparse.issparse(data) else data).astype(float)
    rows -= rows.mean(axis=0) * (variant != "buggy")
    deviation = rows.std(axis=0, ddof=1) * (variant == "normalized")
    scale = np.where(deviation > 0, deviation, 1)
    _, values, vectors = np.linalg.svd(rows / scale, full_matrices=False)
    result = fit("pca", data, n_components=5, variant=variant, threads=1)
    assert_allclose(result["singular_values"], values[:5], atol=1e-12 * values[0])
    assert_allclose(result["components"], linalg.signed(vectors[:5]), atol=1e-9)
    error = np.sum((linalg.project_out(rows / scale, vectors[:5]) * scale) ** 2)
    assert_allclose(result["reconstruction_error_sum"], error, rtol=1e-6)
    assert_allclose(result.transform(data), result["embedding"], atol=1e-12 * values[0])
    again = fit("pca", data, n_components=5, variant=variant, threads=3)
    assert again["embedding"].tobytes() == result["embedding"].tobytes()


@pytest.mark.parametrize(
    "values",
    [[1e9, 1e4, 3, 2, 1], [5] * 11 + [*np.linspace(2, 1, 200)], [2, 1], [0]],
    ids=["steep", "repeated", "low rank", "zero"],
)
def test_lanczos_finds_hard_spectra(values):
    values = np.pad(values, (0, 400 - len(values))).astype(float)
    found = solvers.by_lanczos(Matrix(sparse.csr_array(np.diag(values))), 12, Context())
    assert_allclose(found.singular_values, values[:12], rtol=1e-9, atol=1e-13 * values[0])
    assert_allclose(found.directions(12) @ found.directions(12).T, np.eye(12), atol=1e-12)


@pytest.mark.parametrize(
    ("method", "params", "error"),
    [
        ("pca", {"variant": "buggy"}, 0.886903),
        ("pca", {}, 0.010006),
        ("pca", {"variant": "normalized"}, 0.049472),
        ("dro", {}, 0.010006),
        ("drlv", {}, 0.010081),
        ("drlv", {"iterations": 1000}, 0.010082),
    ],
)
def test_published_reconstruction_errors(real_file, method, params, error):
    rows = np.loadtxt(real_file("data2D.csv"), delimiter=",")
    assert round(fit(method, rows, n_components=1, **params)["reconstruction_error"], 6) == error


def test_mnist_needs_154_components_for_95_percent(real_file):
    result = fit("pca", np.load(real_file("mnist.npz"))["X"][:60_000], n_components=0.95)
    assert result["embedding"].shape[1] == 154
    assert_allclose(result["explained_variance_ratio"][:2], [0.097047, 0.070959], atol=1e-6)
    assert result["knee"] is None


def test_the_knee_is_the_number_of_signals():
    rows = normal(500, 30) @ normal(30, 1000, seed=1) + normal(500, 1000, seed=2)
    assert fit("pca", rows, n_components="knee")["embedding"].shape == (500, 30)
    assert fit("dro", rows)["knee"] == 30


@pytest.mark.parametrize("shape", [(10, 4), (20, 20), (21, 20), (6, 40), (200, 3), (3, 2)])
def test_noise_has_no_knee_even_beside_constant_columns(shape):
    for seed in range(20):
        rows = np.hstack([normal(*shape, seed=seed), np.full((shape[0], 9), 0.1)])
        assert fit("pca", rows)["knee"] is None


@pytest.mark.parametrize("n_rows", [50, 20_000])
@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize(("method", "params"), [("pca", {"whiten": True, "ddof": 0}), ("dro", {})])
def test_directions_beyond_the_rank_are_not_whitened(method, params, offset, n_rows):
    rows = normal(n_rows, 2) @ normal(2, 12, seed=1) + offset
    result = fit(method, rows, n_components=4, **params)
    assert_allclose(result["embedding"].var(axis=0), [1, 1, 0, 0], atol=1e-6)
    assert "only 2 direction" in result.warnings[0]
    assert_allclose(result.reconstruct(result["embedding"]), rows, atol=1e-6)


def test_a_column_constant_up_to_rounding_is_not_scaled_up():
    rows = np.column_stack([normal(10, 4), np.tile([0.3, 0.1 + 0.2], 5) * 2.0**80])
    result = fit("pca", rows, variant="normalized", extras=["covariance"])
    assert_allclose(result["spectrum"].sum(), 4)
    assert_allclose(result["covariance"], np.pad(np.corrcoef(rows[:, :4].T), (0, 1)))


def test_equal_rows_give_zeros_and_one_row_a_refusal():
    result = fit("pca", np.full((5, 3), 0.1), n_components=0.9, whiten=True)
    assert not result["embedding"].any()
    assert "All rows are equal" in result.warnings[0]
    with pytest.raises(InputError, match="One row"):
        fit("pca", [[1, 2]])


def test_drlv_takes_the_steps_of_em_on_the_rows():
    rows = normal(60, 5) @ normal(5, 5, seed=1)
    start, centred = fit("dro", rows), rows - rows.mean(axis=0)
    decoder, noise = start["A"], start["reconstruction_error"] / 5
    for _ in range(10):
        inverse = np.linalg.inv(decoder.T @ decoder + noise * np.eye(2))
        codes, spread = centred @ decoder @ inverse, 60 * noise * inverse
        decoder = centred.T @ codes @ np.linalg.inv(codes.T @ codes + spread)
        misfit = np.sum((centred - codes @ decoder.T) ** 2)
        noise = (misfit + np.trace(decoder @ spread @ decoder.T)) / rows.size
    result = fit("drlv", rows)
    assert_allclose(result["A"], decoder)
    assert_allclose(result["eta"] ** 2, noise)
    assert np.all(np.diff(result["costs"]) < 0)


@pytest.mark.parametrize("shape", [(3000, 40), (60, 2000)])
def test_a_column_in_far_larger_units_leaves_the_rest_of_the_spectrum(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    rows[:, 0] *= 1e8
    expected = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False) ** 2 / (len(rows) - 1)
    spectrum = fit("pca", rows, n_components=1)["spectrum"]
    np.testing.assert_allclose(spectrum[:40], expected[:40], rtol=1e-6)


@pytest.mark.slow
def test_sparse_products_are_whole_across_runs_and_panels():
    rows = counts(40_000, 500, 0.06)
    result = fit("pca", rows, n_components=12, extras=["covariance"], threads=1)
    mean = rows.mean(axis=0)
    expected = ((rows.T @ rows).toarray() - 40_000 * np.outer(mean, mean)) / 39_999
    assert_allclose(result["covariance"], expected, atol=1e-13)
    values, vectors = linalg.eigenpairs(expected)
    assert_allclose(result["spectrum"], values[:12], rtol=1e-11)
    assert_allclose(result["components"], linalg.signed(vectors[:12]), atol=1e-9)
    again = fit("pca", rows, n_components=12, threads=3)
    assert again["embedding"].tobytes() == result["embedding"].tobytes()


@pytest.mark.parametrize("unit", [1e-90, 1e90])
def test_the_iterative_solver_ignores_the_unit(unit):
    rows = sparse.random_array((1500, 1500), density=0.004, rng=0, format="csr")
    plain, scaled = fit("pca", rows), fit("pca", rows * unit)
    assert len(plain["spectrum"]) == 10
    assert_allclose(scaled["spectrum"], plain["spectrum"] * unit**2, rtol=1e-9)
    assert_allclose(scaled["components"], plain["components"], atol=1e-9)
