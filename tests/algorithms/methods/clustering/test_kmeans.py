import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs

from algorithms import InputError, Stopped, fit
from algorithms.data.matrix import Matrix
from algorithms.methods.clustering import kmeans, lloyd
from algorithms.methods.clustering.points import Points

seeds = st.integers(0, 2**16)
GRID = np.indices((12, 12)).reshape(2, -1).T.astype(float)


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def textbook_lloyd(rows, centres, iterations=300):
    def assign():
        squared = ((rows[:, None] - centres) ** 2).sum(axis=2)
        return squared.argmin(axis=1), squared.min(axis=1).sum()

    centres, costs = centres.copy(), []
    labels, _ = assign()
    for _ in range(iterations):
        for j in np.unique(labels):
            centres[j] = rows[labels == j].mean(axis=0)
        previous, (labels, cost) = labels, assign()
        costs.append(cost)
        if (labels == previous).all():
            break
    return labels, centres, costs


def assert_is_lloyd(data, rows, start, iterations=300):
    result = fit("kmeans", data, n_clusters=len(start), init=start, max_iterations=iterations)
    labels, centres, costs = textbook_lloyd(rows, start, iterations)
    np.testing.assert_array_equal(result["labels"], labels)
    np.testing.assert_allclose(result["centers"], centres, rtol=1e-11, atol=1e-11)
    np.testing.assert_allclose(result["costs"], costs, rtol=1e-10)
    np.testing.assert_array_equal(result.transform(data), labels)
    return result


@given(seeds, st.integers(1, 40), st.integers(1, 25), st.sampled_from([1, 3, 300]))
def test_follows_lloyds_path(seed, width, count, iterations):
    rows = normal(seed, 400, width)
    assert_is_lloyd(rows, rows, rows[:count], iterations)


@pytest.mark.parametrize("count", [1, 7, 24, 25])
def test_follows_it_on_long_rows(count):
    rows = normal(0, 403, 301)
    assert_is_lloyd(rows, rows, rows[:count])


@pytest.mark.parametrize("apart", [0, 1e3, 1e7])
def test_follows_it_where_float32_cannot_tell_centres_apart(apart):
    rows = normal(0, 1500, 2) + apart * (np.arange(1500) % 3)[:, None]
    result = fit("kmeans", rows, n_clusters=140, init=rows[:140])
    np.testing.assert_array_equal(result["labels"], textbook_lloyd(rows, rows[:140])[0])


@given(seeds, st.booleans())
def test_follows_it_on_bytes_and_sparse_rows(seed, as_sparse):
    random = np.random.default_rng(seed)
    rows = (random.integers(256, size=(300, 30)) * (random.random((300, 30)) < 0.2)).astype(float)
    assert_is_lloyd(
        sparse.csr_array(rows) if as_sparse else rows, rows, rows[:6] + normal(1, 6, 30)
    )


@pytest.mark.parametrize("far", [1e9, 1e30, 1e90])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_far_row_does_not_blur_the_rest(far, form):
    rows = normal(0, 300, 3)
    rows[0] = far
    result = fit("kmeans", form(rows), n_clusters=5)
    start = fit("kmeans", form(rows), n_clusters=5, max_iterations=1)["centers"]
    assert np.sum(result["labels"] == 0) == 1
    assert result["objective"] < 0.55 * (rows[1:] ** 2).sum()
    assert_is_lloyd(form(rows), rows, start)


def test_reaches_the_known_optimum_of_iris():
    result = fit("kmeans", *load_iris(return_X_y=True), n_clusters=3)
    assert result["objective"] == pytest.approx(78.85144143) == result["costs"][-1]
    assert result["accuracy"] == pytest.approx(134 / 150)
    assert result["converged"]
    assert not result.warnings


def test_starts_are_as_good_as_scikit_learns():
    rows, _ = make_blobs(2000, 5, centers=30, random_state=0)
    theirs = KMeans(30, n_init=10, random_state=0).fit(rows).inertia_
    assert fit("kmeans", rows, n_clusters=30)["objective"] <= 1.01 * theirs


@given(seeds, st.sampled_from(["k-means++", "random"]))
def test_clusters_are_filled_and_numbered_by_first_appearance(seed, init):
    rows = normal(seed, 60, 2) ** 3
    result = fit("kmeans", rows, n_clusters=20, init=init, restarts=2, seed=seed)
    assert list(dict.fromkeys(result["labels"])) == list(range(20))
    assert (np.diff(result["costs"]) <= 0).all()
    gaps = rows - result["centers"][result["labels"]]
    assert result["objective"] == pytest.approx((gaps**2).sum())


def test_an_emptied_cluster_takes_the_farthest_row():
    points = Points.of(Matrix(np.array([[0.0], [1], [2], [9]])))
    partition = lloyd.lloyd(points, np.array([[0.0], [1e3]]), 10, lambda *_: None)
    assert partition.labels.tolist() == [0, 0, 0, 1]
    assert partition.costs[-1] == 2


def test_a_given_centre_that_gets_no_rows_stays_put():
    result = fit("kmeans", [[0], [1], [2]], n_clusters=2, init=[[50], [0]])
    assert result["centers"].tolist() == [[50], [1]]
    assert "no rows" in result.warnings[0]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("move", [lambda x: x + 1e9, lambda x: x * 1e-8, lambda x: x * 1e80])
def test_ties_ignore_origin_and_unit(move, form):
    for seed in range(4):
        expected = fit("kmeans", GRID, n_clusters=7, seed=seed)["labels"]
        result = fit("kmeans", form(move(GRID)), n_clusters=7, seed=seed)
        np.testing.assert_array_equal(result["labels"], expected)
        np.testing.assert_array_equal(result.transform(move(GRID)), expected)


def test_rotation_and_row_order_change_nothing():
    rows, order = normal(0, 300, 4), np.random.default_rng(0).permutation(300)
    turn = np.linalg.qr(normal(1, 4, 4))[0]
    plain = fit("kmeans", rows, n_clusters=5, init=rows[:5])
    other = fit("kmeans", rows[order] @ turn, n_clusters=5, init=rows[:5] @ turn)
    np.testing.assert_array_equal(other["labels"], plain["labels"][order])


@pytest.mark.parametrize("restarts", [1, 3])
def test_tied_points_give_the_same_bytes_at_any_thread_count(restarts):
    rows = np.indices((200, 200)).reshape(2, -1).T / 10
    one, three = (fit("kmeans", rows, n_clusters=7, restarts=restarts, threads=t) for t in (1, 3))
    for name in ("labels", "centers", "costs"):
        assert one[name].tobytes() == three[name].tobytes()


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("distinct", [1, 3])
def test_fewer_distinct_rows_than_clusters(form, init, distinct):
    rows = np.tile(normal(0, distinct, 4), (30, 1))
    result = fit("kmeans", form(rows), n_clusters=5, init=init)
    assert result["labels"].tolist() == list(range(distinct)) * 30
    assert result["centers"].shape == (5, 4)
    assert result["objective"] < 1e-25
    assert f"only {distinct} distinct" in result.warnings[0]


def test_standardised_sparse_rows_agree_with_dense_ones():
    rows = sparse.random_array((300, 20), density=0.3, rng=0)
    options = {"n_clusters": 4, "prepare": {"standardize": True}}
    one, other = fit("kmeans", rows, **options), fit("kmeans", rows.toarray(), **options)
    np.testing.assert_array_equal(one["labels"], other["labels"])
    np.testing.assert_allclose(one["centers"], other["centers"], atol=1e-12)
    np.testing.assert_allclose(np.bincount(one["labels"]) @ one["centers"], 0, atol=1e-10)


def test_sparse_rows_are_never_made_dense():
    rows = sparse.random_array((5000, 50_000), density=4e-4, rng=0, format="csr")
    tracemalloc.start()
    result = fit("kmeans", rows, n_clusters=3, restarts=1, prepare={"standardize": True})
    result.transform(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


@pytest.mark.parametrize(
    ("params", "pointer"),
    [
        ({"n_clusters": 145}, "/params/n_clusters"),
        ({"n_clusters": 2, "init": [[0, 0]]}, "/params/init"),
        ({"n_clusters": 2, "init": [[0, 0], [1]]}, "/params/init"),
    ],
)
def test_refuses_impossible_parameters(params, pointer):
    with pytest.raises(InputError) as refusal:
        fit("kmeans", GRID, **params)
    assert refusal.value.pointer == pointer


@pytest.mark.parametrize("method", ["kmeans", "gmm"])
def test_can_be_stopped_between_iterations(method):
    def stop(progress):
        if progress.step == 2 and progress.cost is not None:
            raise Stopped

    with pytest.raises(Stopped):
        fit(method, normal(0, 5000, 3), n_clusters=5, callback=stop)


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows,
        lambda rows: rows + 1e9,
        lambda rows: (rows * 30).clip(0, 255).astype(np.uint8),
        lambda rows: rows[np.arange(60) % 3],
        lambda rows: rows[np.arange(60) % 9],
        lambda rows: rows + 1e9 * (np.arange(60) % 2)[:, None],
    ],
    ids=["plain", "offset", "bytes", "too few rows", "repeated rows", "far groups"],
)
def test_wide_rows_end_as_if_every_restart_saw_all_columns(change, monkeypatch):
    rows = change(normal(0, 60, 600))
    rehearsed = fit("kmeans", rows, n_clusters=5)
    monkeypatch.setattr(kmeans, "_rehearsal_pays", lambda *_: False)
    plain = fit("kmeans", rows, n_clusters=5)
    for name in ("labels", "centers", "costs"):
        np.testing.assert_array_equal(rehearsed[name], plain[name])
