import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.manifold import ClassicalMDS

from algorithms import InputError, Table, fit
from lowdim.files import read_dataset

COUNTS = np.random.default_rng(0).gamma(0.7, 5, (400, 12))


@pytest.mark.parametrize("n_rows", [40, 400])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "braycurtis"])
@pytest.mark.slow
def test_the_map_is_scikit_learns(metric, n_rows):
    rows = COUNTS[:n_rows]
    ours, theirs = fit("mds", rows, n_components=3, metric=metric), ClassicalMDS(3, metric=metric)
    expected = theirs.fit_transform(rows)
    np.testing.assert_allclose(ours["embedding"], expected, atol=1e-7)
    np.testing.assert_allclose(ours["eigenvalues"], theirs.eigenvalues_)
    centring = np.eye(n_rows) - 1 / n_rows
    spectrum = np.linalg.eigvalsh(-centring @ theirs.dissimilarity_matrix_**2 @ centring / 2)
    positive = spectrum.clip(0).sum()
    np.testing.assert_allclose(ours["explained_variance_ratio"], theirs.eigenvalues_ / positive)
    assert ours["negative_ratio"] == pytest.approx(1 - spectrum.sum() / positive, abs=1e-9)
    np.testing.assert_allclose(ours.transform(rows[:7]), expected[:7], atol=1e-7)


def test_components_with_no_positive_eigenvalue_are_left_out():
    plane = COUNTS[:30, :2]
    for data in (plane, Table.of(cdist(plane, plane), kind="distances")):
        solution = fit("mds", data, n_components=5)
        np.testing.assert_allclose(cdist(*[solution["embedding"]] * 2), cdist(plane, plane))
        assert solution.warnings == [
            "Only 2 eigenvalue(s) are positive, so that many components were kept, not 5."
        ]


def test_distances_that_no_map_can_hold_are_warned_of():
    star = np.array([[0, 1, 1, 1], [1, 0, 5, 5], [1, 5, 0, 5], [1, 5, 5, 0]])
    assert not fit("mds", Table.of(star, kind="distances")).warnings
    rows = COUNTS[:40]
    assert "negative eigenvalue" in fit("mds", rows, n_components=20, metric="cosine").warnings[0]


def test_only_euclidean_features_may_have_many_rows():
    rows = np.random.default_rng(0).normal(size=(10_001, 3))
    assert len(fit("mds", rows)["embedding"]) == 10_001
    with pytest.raises(InputError, match="up to 10,000 rows"):
        fit("mds", rows, metric="cosine")


def test_the_known_axes_of_the_mites(real_file):
    for name, metric in (("mite_bray.csv", "euclidean"), ("mite.csv", "braycurtis")):
        solution = fit("mds", read_dataset(real_file(name), {}), metric=metric)
        assert solution["explained_variance_ratio"].round(3).tolist() == [0.351, 0.115]
