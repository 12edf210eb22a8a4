import numpy as np
import pytest
from scipy.spatial import KDTree

from algorithms import fit
from tests.algorithms.methods.manifold.tsne.oracles import blobs

ROWS, LABELS = blobs(4500)
KNOWN, NEW = ROWS[:4000], ROWS[4000:]


@pytest.fixture(scope="module")
def fitted():
    return fit("tsne", KNOWN)


@pytest.mark.parametrize(
    "params", [{"n_components": 1}, {}, {"n_components": 3}, {"metric": "cosine"}]
)
def test_new_rows_land_among_their_own_class(params):
    result = fit("tsne", KNOWN[:600], **params)
    gaps, nearest = KDTree(result["embedding"]).query(result.transform(NEW))
    assert np.array_equal(LABELS[nearest], LABELS[4000:])
    assert gaps.max() < 2


def test_training_rows_come_back(fitted):
    assert np.array_equal(fitted.transform(KNOWN), fitted["embedding"])
    errors = np.linalg.norm(fitted.transform(KNOWN + 1e-3) - fitted["embedding"], axis=1)
    assert np.quantile(errors, 0.99) < 0.01 * np.ptp(fitted["embedding"])


def test_a_place_does_not_depend_on_the_other_rows_sent(fitted):
    together = fitted.transform(NEW)
    assert np.array_equal(fitted.transform(NEW[::-3]), together[::-3])
    assert np.array_equal(fitted.transform(NEW[7:8]), together[7:8])


def test_nor_does_it_where_distances_tie():
    rows = np.random.default_rng(0).integers(3, size=(4300, 9))
    result = fit("tsne", rows[:4000], iterations=60)
    assert np.array_equal(result.transform(rows[4000:])[::7], result.transform(rows[4000::7]))


def test_a_row_unlike_any_other_stays_on_the_map(fitted):
    assert np.abs(fitted.transform(NEW[:3] * 1e80)).max() < 1.1 * np.abs(fitted["embedding"]).max()


def test_a_map_of_three_rows_takes_new_ones():
    result = fit("tsne", [[0], [1], [10]])
    assert KDTree(result["embedding"]).query(result.transform([[9.5]]))[1] == 2
