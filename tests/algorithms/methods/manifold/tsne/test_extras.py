import numpy as np
import pytest
from scipy.optimize import approx_fprime

from algorithms import InputError, fit
from tests.algorithms.methods.manifold.tsne import oracles

ROWS, _ = oracles.blobs(37)
START = np.random.default_rng(0).normal(size=(37, 2))


@pytest.mark.parametrize("iterations", [0, 7])
@pytest.mark.parametrize(
    ("method", "params", "cost"),
    [
        ("tsne", {"algorithm": "exact"}, oracles.student_cost),
        ("sne", {}, oracles.gaussian_cost),
        ("sne", {"symmetric": True}, oracles.symmetric_gaussian_cost),
    ],
)
def test_the_affinities_and_the_gradient_at_the_returned_map(method, params, cost, iterations):
    params = params | {"perplexity": 5, "init": START.tolist(), "iterations": iterations}
    result = fit(method, ROWS, extras=["affinities", "gradient"], **params)
    p, points = oracles.conditional(oracles.squared_distances(ROWS), 5), result["embedding"]
    slopes = approx_fprime(points.ravel(), lambda flat: cost(p, flat.reshape(-1, 2)))
    np.testing.assert_allclose(result["affinities"], oracles.joint(p), atol=2e-6)
    np.testing.assert_allclose(result["gradient"].ravel(), slopes, atol=1e-3 * abs(slopes).max())
    assert result["kl_divergence"] == pytest.approx(cost(p, points), rel=1e-3)
    assert np.allclose(points, START - START.mean(axis=0), atol=1e-6) == (iterations == 0)
    assert not result["converged"]


def test_an_approximate_run_has_neither():
    with pytest.raises(InputError, match="needs algorithm to be 'exact'"):
        fit("tsne", ROWS, extras=["gradient"])
