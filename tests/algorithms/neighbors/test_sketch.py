import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from algorithms import fit
from algorithms.neighbors import sketch

N_ROWS, WIDTH, COUNT = 4000, 260, 10


@pytest.fixture
def refinements(monkeypatch):
    """Lets a small table be sketched, and lists the searches that were."""
    calls, refine = [], sketch._refine
    monkeypatch.setattr(sketch, "_LEAST_ROWS", N_ROWS)
    monkeypatch.setattr(sketch, "_refine", lambda *given: calls.append(1) or refine(*given))
    return calls


def near_a_subspace(noise=0.5):
    random = np.random.default_rng(0)
    signal = random.normal(size=(N_ROWS, 12)) @ random.normal(size=(12, WIDTH))
    return signal + noise * random.normal(size=signal.shape)


def recall_of(found, rows):
    exact = NearestNeighbors(n_neighbors=COUNT).fit(rows).kneighbors(return_distance=False)
    return (found["indices"][:, :, None] == exact[:, None]).any(axis=2).mean(axis=1)


def test_wide_rows_get_their_true_neighbours_and_distances(refinements):
    rows = near_a_subspace()
    found = fit("neighbors", rows, n_neighbors=COUNT, threads=1)
    assert refinements
    assert found["recall"] == pytest.approx(recall_of(found, rows).mean(), abs=0.02)
    assert found["recall"] > 0.97
    distances = np.linalg.norm(rows[:50, None] - rows[found["indices"][:50]], axis=2)
    np.testing.assert_allclose(found["distances"][:50], distances, rtol=1e-5)
    on_three_threads = fit("neighbors", rows, n_neighbors=COUNT, threads=3)
    assert on_three_threads["indices"].tobytes() == found["indices"].tobytes()


def test_a_rare_group_outside_the_principal_components_stays_together(refinements, monkeypatch):
    monkeypatch.setattr(sketch, "_COMPONENTS", 12)  # so that none is left over for the group
    rows = near_a_subspace()
    rows[:15] = rows[:15] / 2 + 5 * np.random.default_rng(1).normal(size=WIDTH)
    found = fit("neighbors", rows, n_neighbors=COUNT)
    assert refinements
    assert (found["indices"][:15] < 15).mean() > 0.9


def test_rows_whose_neighbours_a_sketch_would_lose_are_searched_whole(refinements):
    random = np.random.default_rng(0)
    centres = 10 * random.normal(size=(4, WIDTH))  # nearly all the variance, and none of the detail
    rows = centres[np.arange(N_ROWS) % 4] + random.normal(size=(N_ROWS, WIDTH))
    found = fit("neighbors", rows, n_neighbors=COUNT)
    assert not refinements
    assert recall_of(found, rows).mean() > 0.95


def test_copies_and_a_far_row_do_no_harm(refinements):
    rows = near_a_subspace()
    rows[:300], rows[-1] = rows[0], 300 * rows[-1]
    found = fit("neighbors", rows, n_neighbors=COUNT)
    assert refinements
    assert not found["distances"][:300].any()
    assert (found["indices"] != np.arange(N_ROWS)[:, None]).all()
