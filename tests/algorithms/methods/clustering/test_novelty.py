from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import multivariate_normal

from algorithms import fit
from algorithms.model.file import dump_model, load_model
from algorithms.solution import as_data, operate

_RANDOM = np.random.default_rng(0)
_DRAWN = _RANDOM.normal(size=(360, 3)) * [1, 2, 9] + np.arange(360)[:, None] % 3 * [4, 3, 0]
ROWS, NEW = _DRAWN[:300].clip(0), np.vstack([_DRAWN[300:].clip(0), [90, 90, 90]])


def transformed(model, rows=NEW):
    return operate(model, "transform", as_data(rows), 1).fields


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_kmeans_novelty_is_the_share_of_training_rows_nearer_their_centre(form):
    result = fit("kmeans", form(ROWS), prepare={"standardize": True}, n_clusters=3)

    def distances(rows):
        scores = (rows - ROWS.mean(axis=0)) / ROWS.std(axis=0, ddof=1)
        return np.linalg.norm(scores[:, None] - result["centers"], axis=2).min(axis=1).round(9)

    expected = (distances(ROWS) < distances(NEW)[:, None]).mean(axis=1)
    assert_allclose(transformed(result.run, form(NEW))["novelty"], expected)
    assert expected[-1] == 1


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
def test_gmm_novelty_is_the_share_of_training_rows_at_a_higher_density(covariance):
    rows, new = _DRAWN[:300], _DRAWN[300:]
    result = fit("gmm", rows, n_clusters=3, covariance=covariance, restarts=1)
    spreads = [result["covariances"]] * 3 if covariance == "tied" else result["covariances"]

    def densities(points):
        parts = zip(result["weights"], result["means"], spreads, strict=True)
        return np.array([w * multivariate_normal(m, c).pdf(points) for w, m, c in parts]).T

    found, joint = transformed(result.run, new), densities(new)
    expected = (densities(rows).sum(axis=1) > joint.sum(axis=1)[:, None]).mean(axis=1)
    assert_allclose(found["novelty"], expected)
    assert_allclose(found["responsibilities"], joint / joint.sum(axis=1)[:, None], atol=1e-10)


def test_a_model_of_many_rows_stays_small_and_close():
    rows = np.random.default_rng(0).normal(size=(20_000, 2))
    content = dump_model(fit("kmeans", rows, n_clusters=2, restarts=1).run.model)
    assert len(content) < 40_000
    shares = np.sort(transformed(load_model(content), rows)["novelty"])
    assert_allclose(shares, np.arange(20_000) / 20_000, atol=6e-4)


@pytest.mark.parametrize("method", ["kmeans", "gmm"])
def test_a_fit_stored_without_the_quantiles_gives_the_same(method):
    run = fit(method, _DRAWN, n_clusters=3, restarts=1).run
    state = {n: v for n, v in run.state.items() if n not in ("remoteness", "shares_below")}
    old = replace(run, state=state)
    assert_array_equal(transformed(old)["novelty"], transformed(run)["novelty"])
    assert dump_model(old.model) == dump_model(run.model)
