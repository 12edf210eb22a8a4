import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.datasets import load_iris, make_blobs
from sklearn.mixture import GaussianMixture

from algorithms import METHODS, InputError, fit
from algorithms.methods.clustering.mixture import Mixture
from algorithms.methods.clustering.mixture_starts import _are_alike

KINDS = ["full", "tied", "diag", "spherical"]
IRIS = load_iris().data
every_kind = pytest.mark.parametrize("kind", KINDS)


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def matrices(result):
    (count, width), spread = result["means"].shape, result["covariances"]
    if result.params["covariance"] in ("diag", "spherical"):
        return spread.reshape(count, 1, -1) * np.eye(width)
    return np.broadcast_to(spread, (count, width, width))


def assert_consistent(result, rows):
    """Every field describes one and the same mixture."""
    parts = zip(result["weights"], result["means"], matrices(result), strict=True)
    logs = np.column_stack(
        [np.log(w) + multivariate_normal(m, c).logpdf(rows) for w, m, c in parts]
    )
    totals = np.logaddexp.reduce(logs, axis=1, keepdims=True)
    assert result["log_likelihood"] == pytest.approx(totals.sum(), rel=1e-8)
    assert result["costs"][-1] == -result["log_likelihood"]
    np.testing.assert_allclose(result["responsibilities"], np.exp(logs - totals), atol=1e-7)
    np.testing.assert_array_equal(result["labels"], logs.argmax(axis=1))
    np.testing.assert_array_equal(result.transform(rows), result["labels"])
    gaps = rows - result["means"][result["labels"]]
    assert result["objective"] == pytest.approx((gaps**2).sum())


@every_kind
@pytest.mark.slow
def test_agrees_with_scikit_learn_on_iris(kind):
    ours = fit("gmm", IRIS, n_clusters=3, covariance=kind, tol=1e-12)
    theirs = GaussianMixture(
        3, covariance_type=kind, tol=1e-12, reg_covar=0, max_iter=999, means_init=ours["means"]
    )
    theirs.set_params(random_state=0, weights_init=ours["weights"])
    inverses = (
        ours["covariances"] ** -1 if kind in KINDS[2:] else np.linalg.inv(ours["covariances"])
    )
    theirs.set_params(precisions_init=inverses).fit(IRIS)
    np.testing.assert_allclose(ours["covariances"], theirs.covariances_, atol=1e-5, strict=True)
    assert ours["bic"] == pytest.approx(theirs.bic(IRIS))
    restarted = GaussianMixture(3, covariance_type=kind, n_init=5, random_state=0).fit(IRIS)
    assert ours["log_likelihood"] >= 150 * restarted.score(IRIS)
    declared = next(each for each in METHODS["gmm"].fields if each.name == "covariances")
    lengths = [
        {"cluster": 3, "column": 4}[a] for a in declared.axes_for(ours.run.model.last.params)
    ]
    assert list(ours["covariances"].shape) == lengths


@given(st.integers(0, 999), st.sampled_from(KINDS), st.integers(1, 5), st.integers(1, 6))
def test_fields_come_from_one_fit_whose_cost_never_rose(seed, kind, count, width):
    rows = np.round(normal(seed, 300, width) ** 3, 1)
    result = fit(
        "gmm", rows, n_clusters=count, covariance=kind, restarts=3, extras=["responsibilities"]
    )
    assert_consistent(result, rows)
    assert np.diff(result["costs"]).max(initial=0) < 1e-7
    assert (np.diff(np.unique(result["labels"], return_index=True)[1]) > 0).all()


@pytest.mark.slow
def test_starts_that_lag_give_up_without_lowering_the_likelihood(monkeypatch):
    rows, _ = make_blobs(3000, 3, centers=14, cluster_std=1.5, random_state=1)

    def run(threads):
        stages = []
        result = fit("gmm", rows, n_clusters=14, threads=threads, callback=stages.append)
        return result, sum(each.stage.startswith("restart") for each in stages)

    patient, all_iterations = run(1)
    monkeypatch.setattr("algorithms.methods.clustering.gmm._LARGE_CELLS", 0)
    raced, iterations = run(1)
    assert iterations < 0.8 * all_iterations
    assert raced["log_likelihood"] == pytest.approx(patient["log_likelihood"], rel=1e-4)
    assert raced["converged"]
    assert run(3)[0]["means"].tobytes() == raced["means"].tobytes()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_lazy_iterations_reach_the_same_optimum_in_fewer_passes(kind):
    rows, labels = make_blobs(4000, 3, centers=5, cluster_std=1.5, random_state=2)

    def fitted(is_lazy):
        mixture = Mixture(kind, rows[np.unique(labels, return_index=True)[1]])
        mixture.start_from_partition(rows, labels)
        mixture.fit(rows, 1000, 1e-12, lambda *_: None, is_lazy=is_lazy)
        return mixture

    plain, lazy = fitted(False), fitted(True)
    assert len(lazy.costs) < 0.7 * len(plain.costs)
    assert np.diff(lazy.costs).max() < 1e-8
    np.testing.assert_allclose(lazy.means, plain.means, atol=1e-4)


@pytest.mark.parametrize("n_rare", [0, 25])
@pytest.mark.slow
def test_starts_are_tried_on_a_sample_unless_it_could_miss_a_cluster(n_rare, monkeypatch):
    rows, _ = make_blobs(12_000, 3, centers=14, cluster_std=1.0, random_state=1)
    rows[:n_rare] = normal(1, n_rare, 3) + 400

    def run():
        stages = []
        result = fit("gmm", rows, n_clusters=14, tol=1e-5, callback=stages.append)
        return result, any(each.stage.startswith("finishing") for each in stages)

    patient, _ = run()
    monkeypatch.setattr("algorithms.methods.clustering.gmm._LARGE_CELLS", 0)
    raced, was_sampled = run()
    assert was_sampled == (not n_rare)
    assert raced["log_likelihood"] == pytest.approx(patient["log_likelihood"], rel=1e-4)
    assert raced["converged"]
    assert np.diff(raced["costs"]).max(initial=0) < 1e-7


@pytest.mark.parametrize("kind", ["full", "tied"])
@pytest.mark.parametrize(("count", "width"), [(19, 11), (3, 70)])
def test_many_components_and_columns_are_weighed_alike(kind, count, width):
    rows = normal(0, 2000, width)
    options = {"restarts": 1, "max_iterations": 3, "extras": ["responsibilities"]}
    assert_consistent(fit("gmm", rows, n_clusters=count, covariance=kind, **options), rows)


@every_kind
@pytest.mark.parametrize(
    "rows",
    [
        normal(0, 200, 1) * [1e6, 2e6, 3e6],
        np.column_stack([normal(0, 80, 2), np.full(80, 0.1)]),
        normal(0, 12, 30),
        np.tile(normal(0, 3, 2), (20, 1)),
        normal(0, 3, 2),
    ],
    ids=["collinear", "constant column", "wide", "three rows repeated", "a row each"],
)
@pytest.mark.slow
def test_degenerate_rows_rest_on_a_relative_floor(rows, kind):
    options = {"n_clusters": 3, "covariance": kind, "extras": ["responsibilities"]}
    result, small = fit("gmm", rows, **options), fit("gmm", rows * 1e-8, **options)
    assert_consistent(result, rows)
    assert np.diff(result["costs"]).max(initial=0) < 1e-6
    np.testing.assert_array_equal(small["labels"], result["labels"])
    gained = small["log_likelihood"] - result["log_likelihood"]
    assert gained == pytest.approx(rows.size * np.log(1e8))


def test_the_floor_is_a_millionth_of_each_columns_variance():
    rows = np.repeat([[0.0, 0], [2, 2000]], 10, axis=0)
    result = fit("gmm", rows, n_clusters=2, covariance="diag")
    np.testing.assert_allclose(result["covariances"], [[1e-6, 1], [1e-6, 1]])
    assert "floor" in result.warnings[0]


def test_a_collapsed_restart_does_not_win(monkeypatch):
    rows = np.vstack([normal(0, 60, 2), normal(1, 60, 2) + np.array([4, 0]), [[2, 5]] * 3])
    guarded = fit("gmm", rows, n_clusters=3, restarts=30)
    monkeypatch.setattr(Mixture, "n_collapsed", lambda _: 0)
    unguarded = fit("gmm", rows, n_clusters=3, restarts=30)
    assert unguarded["weights"].min() * len(rows) == pytest.approx(3)
    assert guarded["weights"].min() * len(rows) > 5
    assert guarded["log_likelihood"] < unguarded["log_likelihood"]


def test_starts_that_differ_by_a_few_of_many_rows_are_fitted_once():
    many = np.arange(3000) % 3
    blurred, cut, split = many.copy(), many.copy(), many.copy()
    blurred[:6], cut[:60] = 1, 1
    assert _are_alike(many, (blurred + 1) % 3, 3)
    assert not _are_alike(many, cut, 3)
    many[0] = split[1] = 3  # a cluster of one row must be the same row
    assert not _are_alike(many, split, 4)


def test_says_so_when_every_restart_collapses():
    result = fit("gmm", np.vstack([normal(0, 100, 2), [[100, 100]]]), n_clusters=2)
    assert "collapsed" in result.warnings[0]


def test_finds_clusters_that_only_a_small_column_shows():
    classes = np.arange(400) % 2
    rows = normal(0, 400, 2) * [1000, 0.001] + np.outer(classes, [0, 0.02])
    assert fit("gmm", rows, classes, n_clusters=2)["accuracy"] == 1


@every_kind
def test_ignores_the_origin(kind):
    rows = np.round(IRIS * 10)
    near, far = (fit("gmm", rows + shift, n_clusters=3, covariance=kind) for shift in (0, 1e9))
    np.testing.assert_array_equal(far["labels"], near["labels"])
    np.testing.assert_allclose(far["covariances"], near["covariances"], rtol=1e-9)


@every_kind
@pytest.mark.parametrize("restarts", [1, 3])
@pytest.mark.slow
def test_bytes_do_not_depend_on_threads(kind, restarts):
    rows, _ = make_blobs(12_000, 20, centers=3, cluster_std=9, random_state=0)
    options = {"n_clusters": 4, "covariance": kind, "restarts": restarts, "max_iterations": 4}
    one, three = (fit("gmm", rows, threads=threads, **options) for threads in (1, 3))
    for name in ("labels", "means", "covariances", "costs"):
        assert one[name].tobytes() == three[name].tobytes()


def test_a_tolerance_of_zero_never_stops_early():
    result = fit("gmm", IRIS, n_clusters=1, tol=0.0, max_iterations=7)
    assert result["cost_iterations"].tolist() == [1, 2, 3, 4, 5, 6, 7]
    np.testing.assert_allclose(result["covariances"][0], np.cov(IRIS.T, ddof=0))


def test_refuses_more_components_than_distinct_rows():
    with pytest.raises(InputError, match="from 1 to 2, the number of distinct rows"):
        fit("gmm", [[0, 1], [2, 3]] * 5, n_clusters=3)


def test_refuses_to_label_a_row_whose_density_overflows():
    with pytest.raises(InputError, match="Row 2 is too far"):
        fit("gmm", IRIS * 1e-90, n_clusters=2).transform([[0] * 4, [1e90] * 4])


CLASSES = np.arange(600) % 3
BLOBS = normal(0, 600, 5) + 9 * np.eye(5)[CLASSES]


@every_kind
@pytest.mark.parametrize("far", [1e4, 1e9, -9.96921e36, 1e100])
@pytest.mark.parametrize(("copies", "cells"), [(1, 5), (1, 1), (40, 2)])
@pytest.mark.slow
def test_far_rows_take_one_component_and_leave_the_rest_as_they_were(kind, far, copies, cells):
    strays = normal(1, copies, 5)
    strays[:, :cells] = far
    rows = np.vstack([strays, BLOBS])
    result = fit("gmm", rows, n_clusters=4, covariance=kind)
    alone = fit("gmm", BLOBS, n_clusters=3, covariance=kind)
    assert result["labels"].tolist() == [0] * copies + [*(CLASSES + 1)]
    np.testing.assert_array_equal(result.transform(rows), result["labels"])
    np.testing.assert_allclose(result["means"][1:], alone["means"], atol=1e-6)
    slack = 0.1 if kind == "tied" else 1e-6
    np.testing.assert_allclose(matrices(result)[1:], matrices(alone), atol=slack)
    np.testing.assert_allclose(result["means"][0], strays.mean(axis=0))
    likelihood = 0
    for j, spread in enumerate(matrices(result)):
        own = rows[result["labels"] == j]
        own -= own[0]  # a mean near 1e30 is rounded by far more than the spread
        logs = multivariate_normal(own.mean(axis=0), spread).logpdf(own)
        likelihood += np.sum(logs + np.log(result["weights"][j]))
    assert result["log_likelihood"] == pytest.approx(likelihood, rel=1e-8)


@every_kind
@pytest.mark.parametrize("standardize", [False, True])
def test_a_far_row_beside_a_constant_column_leaves_the_clusters(kind, standardize):
    rows = np.vstack([np.pad(BLOBS, [(0, 0), (0, 1)]), np.full(6, 1e30)])
    result = fit("gmm", rows, n_clusters=4, covariance=kind, prepare={"standardize": standardize})
    assert result["labels"].tolist() == [*CLASSES, 3]


@every_kind
@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("far", [1e9, 1e30])
def test_a_component_that_must_span_far_rows_stays_sound(kind, count, far):
    rows = np.vstack([BLOBS, far * normal(1, 4, 5)])
    result = fit("gmm", rows, n_clusters=count, covariance=kind)
    assert result["converged"]
    assert np.diff(result["costs"]).max(initial=0) < 1e-2
    assert np.linalg.cholesky(matrices(result)).diagonal(axis1=1, axis2=2).min() > 0


@pytest.mark.parametrize("kind", ["full", "tied"])
@pytest.mark.parametrize("width", [12, 13, 30, 110])
@pytest.mark.slow
def test_many_columns_give_the_density_of_the_stated_mixture(kind, width):
    rows = normal(0, 700, width) @ (np.eye(width) + normal(1, width, width) / width)
    options = {"restarts": 1, "max_iterations": 3, "extras": ["responsibilities"]}
    assert_consistent(fit("gmm", rows, n_clusters=2, covariance=kind, **options), rows)


def given_start(kind):
    spread = {"full": [np.eye(4) + 0.2] * 3, "tied": np.eye(4) + 0.2, "diag": np.ones((3, 4))}
    covariances = np.array(spread.get(kind, [1.0, 2.0, 0.5]))
    return {"means": IRIS[[120, 3, 60]], "covariances": covariances, "weights": [0.5, 0.3, 0.2]}


def as_lists(start):
    return {name: np.asarray(value).tolist() for name, value in start.items()}


@every_kind
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_from_a_given_start_each_iteration_is_one_em_step(kind):
    start = given_start(kind)
    invert = np.linalg.inv if kind in ("full", "tied") else np.reciprocal
    peer = GaussianMixture(
        3,
        covariance_type=kind,
        max_iter=3,
        tol=0,
        reg_covar=0,
        means_init=start["means"],
        weights_init=start["weights"],
        precisions_init=invert(start["covariances"]),
    ).fit(IRIS)
    result = fit("gmm", IRIS, n_clusters=3, covariance=kind, init=as_lists(start), max_iterations=3)
    for name in start:
        np.testing.assert_allclose(result[name], getattr(peer, name + "_"), rtol=1e-8)
    np.testing.assert_array_equal(result.transform(IRIS), peer.predict(IRIS))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"means": [[1.0] * 4] * 2}, "init.means must hold 3 × 4"),
        ({"covariances": [1.0] * 3}, "init.covariances must hold 3 × 4 × 4"),
        ({"covariances": [[[1.0] * 4] * 4] * 2 + [[[1.0]]]}, "must hold 3 × 4 × 4"),
        ({"covariances": [(np.eye(4) - 0.5).tolist()] * 3}, "positive definite"),
        ({"weights": [1.0, 0.0, 1.0]}, "greater than 0"),
    ],
)
def test_an_impossible_start_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        fit("gmm", IRIS, n_clusters=3, init=as_lists(given_start("full")) | change)
