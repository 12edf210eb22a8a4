import numpy as np
import pytest
from scipy import sparse
from scipy.stats import multivariate_normal
from sklearn.datasets import load_iris

from algorithms import InputError, fit

IRIS = load_iris().data
DECODER = np.random.default_rng(0).normal(size=(4, 2))


def textbook_step(decoder, eta):
    centred = IRIS - IRIS.mean(axis=0)
    gain = decoder.T @ np.linalg.inv(decoder @ decoder.T + eta**2 * np.eye(4))
    codes, uncertainty = centred @ gain.T, len(IRIS) * (np.eye(2) - gain @ decoder)
    decoder = centred.T @ codes @ np.linalg.inv(codes.T @ codes + uncertainty)
    error = np.sum((centred - codes @ decoder.T) ** 2) + np.trace(decoder @ uncertainty @ decoder.T)
    return decoder, np.sqrt(error / IRIS.size)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("given", [("A",), ("eta",), ("A", "eta")])
def test_from_a_given_start_each_iteration_is_one_em_step(given, form):
    start = {name: {"A": DECODER.tolist(), "eta": 3.0}[name] for name in given}
    dro = fit("dro", IRIS)
    decoder = np.array(start.get("A", dro["A"]))
    eta = start.get("eta", np.sqrt(dro["reconstruction_error"] / 4))
    for _ in range(3):
        decoder, eta = textbook_step(decoder, eta)
    result = fit("drlv", form(IRIS), init=start, iterations=3, extras=["reconstruction"])
    np.testing.assert_allclose(result["A"], decoder, rtol=1e-8)
    assert result["eta"] == pytest.approx(eta)
    model = multivariate_normal(IRIS.mean(axis=0), decoder @ decoder.T + eta**2 * np.eye(4))
    assert result["log_likelihood"] == pytest.approx(model.logpdf(IRIS).sum())
    error = np.sum((IRIS - result["reconstruction"]) ** 2)
    assert result["reconstruction_error_sum"] == pytest.approx(error)


@pytest.mark.parametrize("decoder", [DECODER.T, np.ones((4, 2)), np.empty((0, 2))])
def test_an_impossible_decoder_is_refused(decoder):
    with pytest.raises(InputError, match=r"init\.A must have 4 rows"):
        fit("drlv", IRIS, n_components=2, init={"A": decoder.tolist()})
