import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris

from algorithms import InputError, fit
from algorithms.methods.autoencoder.network import ACTIVATIONS, Network

IRIS = load_iris().data


def error(model, rows):
    return ((model.reconstruct(model.transform(rows)) - rows) ** 2).sum(axis=1).mean()


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("widths", [[4, 2], [5, 6, 3, 2]])
def test_the_gradient_matches_finite_differences(activation, widths):
    network, random = Network(widths, ACTIVATIONS[activation]), np.random.default_rng(0)
    flat, rows = random.normal(size=network.size) / 2, random.normal(size=(7, widths[0]))

    def half_cost(weights):
        return ((network.decode(weights, network.encode(weights, rows)) - rows) ** 2).sum() / 2

    gradient = np.empty_like(flat)
    cost = network.backpropagate(network.layers(flat), rows, network.layers(gradient))
    steps = 1e-6 * np.eye(len(flat))
    differences = [(half_cost(flat + step) - half_cost(flat - step)) / 2e-6 for step in steps]
    assert cost == pytest.approx(2 * half_cost(flat))
    np.testing.assert_allclose(gradient, differences, rtol=1e-5, atol=1e-6)


def test_defaults_beat_pca_on_iris():
    result = fit("autoencoder", IRIS)
    assert result["reconstruction_error"] < 0.9 * fit("pca", IRIS)["reconstruction_error"]
    assert result["costs"][-1] == pytest.approx(result["reconstruction_error"], rel=0.01)
    assert error(result, IRIS) == pytest.approx(result["reconstruction_error"])
    np.testing.assert_array_equal(result.transform(IRIS), result["embedding"])
    assert result["converged"]


@pytest.mark.slow
def test_defaults_beat_pca_on_held_out_digits():
    digits = np.random.default_rng(0).permutation(load_digits().data)
    ours, pca = (error(fit(name, digits[:1400]), digits[1400:]) for name in ("autoencoder", "pca"))
    assert ours < 0.8 * pca


def test_a_linear_network_finds_the_principal_subspace():
    result = fit("autoencoder", IRIS, hidden=[], learning_rate=0.05)
    expected = fit("pca", IRIS)["reconstruction_error"]
    assert result["reconstruction_error"] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("unit", "origin"), [(1e-8, 0), (1e80, 0), (1, 1e9)])
def test_ignores_origin_and_unit(unit, origin):
    rows = np.round(IRIS * 10)
    plain, moved = (fit("autoencoder", x, epochs=50) for x in (rows, rows * unit + origin))
    np.testing.assert_allclose(moved["embedding"], plain["embedding"], atol=1e-6)
    np.testing.assert_allclose(moved["costs"], plain["costs"] * unit**2, rtol=1e-6)


def test_bytes_do_not_depend_on_threads():
    rows = np.random.default_rng(0).normal(size=(1100, 300))
    one, three = (fit("autoencoder", rows, epochs=2, batch_size=400, threads=t) for t in (1, 3))
    for name in ("embedding", "costs"):
        assert one[name].tobytes() == three[name].tobytes()


@pytest.mark.parametrize("rows", [np.full((20, 3), 0.1), [[1.0, 2.0]], [[1.0], [2.0], [4.0]]])
def test_rebuilds_degenerate_rows(rows):
    result = fit("autoencoder", rows, extras=["reconstruction"])
    np.testing.assert_allclose(result["reconstruction"], rows, atol=0.01)
    assert not result.warnings


def test_divergence_names_the_learning_rate():
    with pytest.raises(InputError, match="lower learning_rate"):
        fit("autoencoder", IRIS, hidden=[256] * 8, activation="linear", learning_rate=1.0, epochs=4)
