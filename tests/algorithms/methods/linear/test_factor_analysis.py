import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import FactorAnalysis

from algorithms import fit
from algorithms.core.context import Context
from algorithms.methods.linear.factors import varimax


@pytest.mark.parametrize(("n_rows", "n_columns"), [(300, 10), (300, 170), (40, 80)])
def test_the_likelihood_is_true_and_at_least_scikit_learns(n_rows, n_columns):
    random = np.random.default_rng(0)
    rows = random.normal(size=(n_rows, 3)) @ random.normal(size=(3, n_columns))
    rows += random.normal(size=rows.shape) * random.uniform(0.7, 2, n_columns)
    result = fit("factor_analysis", rows, n_components=3, rotation="varimax")
    peer = FactorAnalysis(3, svd_method="lapack").fit(rows)
    assert result["converged"]
    assert result["log_likelihood"] >= n_rows * peer.score(rows) - 1e-6
    peer.components_ = result["loadings"].T * result["scale"]
    peer.noise_variance_ = result["uniquenesses"] * result["scale"] ** 2
    assert_allclose(result["log_likelihood"], n_rows * peer.score(rows))
    assert_allclose(result["embedding"], peer.transform(rows), atol=1e-9)
    error = np.sum((result.reconstruct(result["embedding"]) - rows) ** 2)
    assert_allclose(result["reconstruction_error_sum"], error)


def test_varimax_recovers_simple_structure_from_the_worst_rotation():
    simple = np.repeat(np.eye(2), 3, axis=0)
    turned = varimax(simple @ np.array([[1, 1], [1, -1]]) / np.sqrt(2), Context())
    assert_allclose(np.sort(np.abs(turned)), np.sort(simple), atol=1e-9)
