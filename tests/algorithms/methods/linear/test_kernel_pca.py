import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_circles
from sklearn.decomposition import PCA, KernelPCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer

from algorithms import fit
from algorithms.methods.linear import kernel_pca
from algorithms.methods.linear.kernel_matrix import KernelMatrix


@pytest.mark.parametrize("kernel", ["rbf", "poly", "sigmoid", "cosine", "linear"])
def test_agrees_with_scikit_learn(kernel):
    rows, new = np.split(np.random.default_rng(0).normal(size=(620, 5)) + 0.3, [600])
    result = fit("kernel_pca", rows, n_components=4, kernel=kernel)
    peer = KernelPCA(4, kernel=kernel, gamma=1 / rows.var(axis=0).sum(), eigen_solver="dense")
    assert_allclose(result["embedding"], peer.fit_transform(rows), atol=1e-8)
    assert_allclose(result["eigenvalues"], peer.eigenvalues_, rtol=1e-10)
    assert_allclose(result.transform(new), peer.transform(new), atol=1e-8)


def test_two_rings_part_and_nystroem_is_close(monkeypatch):
    rows, ring = make_circles(600, factor=0.3, noise=0.05, random_state=0)
    exact = fit("kernel_pca", rows, gamma=4.0)
    inner, outer = exact["embedding"][ring == 1], exact["embedding"][ring == 0]
    assert any(
        max(a.min() - b.max(), b.min() - a.max()) > 0 for a, b in zip(inner.T, outer.T, strict=True)
    )
    monkeypatch.setattr(kernel_pca, "EXACT_ROWS", 500)
    monkeypatch.setattr(kernel_pca, "LANDMARKS", 300)
    close = fit("kernel_pca", rows, gamma=4.0)
    assert "Nyström" in close.warnings[0]
    assert_allclose(close["embedding"], exact["embedding"], atol=1e-3)
    assert_allclose(close.transform(rows), close["embedding"], atol=1e-9)


@pytest.mark.parametrize("spread", [1, 100], ids=["a smooth kernel", "a flat spectrum"])
@pytest.mark.slow
def test_many_rows_get_the_components_of_the_landmarks_whole_space(spread, monkeypatch):
    monkeypatch.setattr(kernel_pca, "EXACT_ROWS", 400)
    monkeypatch.setattr(kernel_pca, "LANDMARKS", 400)
    rows = np.random.default_rng(0).normal(size=(1500, 8))
    result = fit("kernel_pca", rows, n_components=4, gamma=0.05 * spread)
    to_landmarks = rbf_kernel(rows, rows[result.run.state["landmarks"]], 0.05 * spread)
    among = KernelCenterer().fit_transform(to_landmarks[result.run.state["landmarks"]])
    values, vectors = np.linalg.eigh(among)
    features = to_landmarks @ (vectors[:, 1:] / np.sqrt(values[1:]))
    whole = PCA(4, svd_solver="full").fit(features)
    assert_allclose(result["eigenvalues"], whole.singular_values_**2, rtol=1e-8)
    assert_allclose(np.abs(result["embedding"]), np.abs(whole.transform(features)), atol=1e-4)


def test_the_compiled_exponential_is_numpys_at_every_size():
    from algorithms.methods.linear.rbf_kernels import scaled_expm1

    exponents = -np.r_[0, np.logspace(-280, 280, 999), np.linspace(0, 50, 999), np.inf]
    values = exponents / 4
    scaled_expm1(values, 4)
    assert_allclose(values, np.expm1(exponents), rtol=2e-15)


def test_only_the_positive_part_of_a_sigmoid_kernel_is_kept():
    rows = np.random.default_rng(0).normal(size=(20, 3))
    result = fit("kernel_pca", rows, kernel="sigmoid", n_components=20)
    assert 0 < np.sum(result["eigenvalues"] > 0) == result["embedding"].shape[1] < 20
    assert "positive" in result.warnings[0]


@pytest.mark.parametrize("count", [2, 20])
@pytest.mark.slow
def test_a_flat_spectrum_is_exact_after_a_bounded_number_of_products(count, monkeypatch):
    rows, multiplied, times = np.arange(900.0)[:, None], [], KernelMatrix.times
    monkeypatch.setattr(
        KernelMatrix, "times", lambda self, block: multiplied.extend(block) or times(self, block)
    )
    result = fit("kernel_pca", rows, n_components=count, gamma=1.0)
    peer = KernelPCA(count, kernel="rbf", gamma=1.0, eigen_solver="dense")
    assert_allclose(np.abs(result["embedding"]), np.abs(peer.fit_transform(rows)), atol=1e-8)
    assert_allclose(result["eigenvalues"], peer.eigenvalues_, rtol=1e-10)
    assert len(multiplied) < 0.6 * len(rows)


@pytest.mark.parametrize("n_rows", [50, 200, 300])
def test_rows_all_equally_far_apart_give_equal_eigenvalues(n_rows):
    result = fit("kernel_pca", np.eye(n_rows), n_components=3, gamma=50.0)
    assert_allclose(result["embedding"].T @ result["embedding"], np.eye(3), atol=1e-12)
