import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from algorithms.core.context import Context
from algorithms.neighbors.index import USUAL_EFFORT, Index, all_squared_distances
from tests.algorithms.methods.manifold.tsne import oracles

RANDOM = np.random.default_rng(0)
KINDS = {
    "blobs": oracles.blobs(6000, 20)[0],
    "noise": RANDOM.normal(size=(6000, 30)),
    "plane": RANDOM.uniform(size=(6000, 2)),
    "heavy tails": RANDOM.standard_cauchy(size=(6000, 8)),
    "many small clusters": oracles.blobs(6000, 20, 400)[0],
}


def search(rows, count, context=None, effort=USUAL_EFFORT):
    index = Index.of(rows.astype(np.float32), Context())
    found = index.neighbors(count, context or Context(), effort=effort)
    return index.rows.astype(float), found.rows[:, :count], found.squared_distances[:, :count]


def exact(rows, count):
    return NearestNeighbors(n_neighbors=count).fit(rows).kneighbors()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_nearly_all_true_neighbours_are_found(kind):
    rows, found, distances = search(KINDS[kind], 30)
    assert (found[:, :, None] == exact(rows, 30)[1][:, None]).any(axis=2).mean() > 0.95
    assert distances == pytest.approx(((rows[:, None] - rows[found]) ** 2).sum(axis=2), rel=1e-5)


@pytest.mark.parametrize(("n_rows", "count"), [(3, 2), (17, 16), (33, 1), (300, 90), (700, 699)])
def test_small_data_is_searched_exactly(n_rows, count):
    rows, _, distances = search(oracles.blobs(n_rows)[0], count)
    np.testing.assert_allclose(np.sort(distances), exact(rows, count)[0] ** 2, rtol=1e-5)


def test_copies_share_their_neighbours_out_evenly():
    rows = np.repeat(np.eye(2), 2500, axis=0)
    _, found, distances = search(rows, 30)
    assert not distances.any()
    assert (found != np.arange(len(rows))[:, None]).all()
    assert (np.diff(np.sort(found.astype(int))) > 0).all()
    assert np.bincount(found.ravel()).max() < 4 * 30


def test_many_cells_are_found_through_groups_of_their_centres(monkeypatch):
    monkeypatch.setattr("algorithms.neighbors.index._CELL_ROWS", 32)
    monkeypatch.setattr("algorithms.neighbors.index._MOST_SCANNED_CENTRES", 100)
    rows = np.random.default_rng(0).normal(size=(20_000, 4))
    assert len(Index.of(rows, Context()).centres.cells) > 10
    rows, found, _ = search(rows, 10)
    assert np.mean((found[:, :, None] == exact(rows, 10)[1][:, None]).any(axis=2)) > 0.96


def test_a_search_cut_short_says_so():
    context = Context()
    search(KINDS["noise"], 10, context, USUAL_EFFORT._replace(most_candidates=500))
    assert "nearest neighbours were found" in context.warnings[0]


def test_all_distances_are_those_of_scipy():
    rows = oracles.blobs(301)[0].astype(np.float32)
    distances = all_squared_distances(rows, Context())
    np.testing.assert_allclose(distances[:, :301], oracles.squared_distances(rows), rtol=1e-5)
    assert np.isinf(distances[:, 301:]).all()
