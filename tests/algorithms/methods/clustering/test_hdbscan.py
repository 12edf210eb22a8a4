import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, squareform
from sklearn.cluster import HDBSCAN
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from algorithms import InputError, Table, fit
from algorithms.core.context import Context
from algorithms.data.dataset import Dataset
from algorithms.methods.clustering.hierarchy.reachability import Reachability
from algorithms.methods.clustering.hierarchy.spanning_tree import spanning_tree
from algorithms.model.run import Inputs
from algorithms.operations.catalog import perform
from algorithms.operations.sweep import SweepSpec
from algorithms.solution import as_data, operate

RANDOM = np.random.default_rng(0)
MOONS, MOON_CLASSES = make_moons(600, noise=0.07, random_state=0)
BLOBS = make_blobs(600, 20, centers=5, cluster_std=2.5, random_state=0)[0]


def scikit_learns(rows, *sizes, **options):
    return HDBSCAN(*sizes, copy=True, **options).fit(rows)


@pytest.mark.parametrize("min_samples", [1, 5, 40])
@pytest.mark.parametrize(
    ("rows", "metric"),
    [
        (MOONS, "euclidean"),
        (BLOBS, "cosine"),
        (load_digits().data[:500], "euclidean"),
        (RANDOM.integers(0, 4, (500, 3)).astype(float), "euclidean"),
        (RANDOM.integers(0, 4, (300, 6)).astype(float), "manhattan"),
        (np.r_[MOONS[:200], MOONS[:200] + 1e7], "euclidean"),
        (np.exp(RANDOM.uniform(0, 20, (300, 1))), "euclidean"),
    ],
    ids=["moons", "cosine", "digits", "copies", "ties", "far halves", "skewed"],
)
def test_the_spanning_tree_is_the_least(rows, metric, min_samples):
    square = cdist(rows, rows, "cityblock" if metric == "manhattan" else metric)
    cores = np.sort(square, axis=1)[:, min_samples - 1]
    reaches = np.maximum(square, np.maximum.outer(cores, cores))
    search = Reachability.of(Table.of(rows), metric, Context())
    tree = spanning_tree(search, search.neighbor_costs(min_samples))
    least = linkage(squareform(reaches, checks=False))[:, 2]
    np.testing.assert_allclose(np.sort(reaches[tree.firsts, tree.seconds]), least, 1e-5, 1e-12)
    np.testing.assert_allclose(tree.as_merges()[:, 2], least, 1e-3, 1e-12)
    assert tree.as_merges()[-1, 3] == len(rows)


@pytest.mark.parametrize("sizes", [(5, None), (15, None), (30, 5), (20, 40)])
@pytest.mark.parametrize(
    "rows",
    [load_iris().data, load_wine().data, MOONS, BLOBS],
    ids=["iris", "wine", "moons", "blobs"],
)
def test_the_clusters_are_scikit_learns(rows, sizes):
    ours = fit("hdbscan", rows, min_cluster_size=sizes[0], min_samples=sizes[1])
    theirs = scikit_learns(rows, *sizes)
    assert ours["n_clusters"] == theirs.labels_.max() + 1
    assert adjusted_rand_score(ours["labels"], theirs.labels_) > 0.99


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "braycurtis"])
def test_without_ties_the_probabilities_are_scikit_learns_too(metric):
    rows = np.abs(BLOBS[:300])
    ours = fit("hdbscan", rows, min_cluster_size=10, min_samples=1, metric=metric)
    theirs = scikit_learns(rows, 10, 1, metric=metric)
    assert adjusted_rand_score(ours["labels"], theirs.labels_) == 1
    np.testing.assert_allclose(ours["probabilities"], theirs.probabilities_, atol=1e-5)


def test_new_rows_join_a_cluster_or_are_noise():
    solution = fit("hdbscan", MOONS, min_cluster_size=30, min_samples=5)
    new, classes = make_moons(200, noise=0.05, random_state=1)
    placed = operate(solution.run, "transform", as_data(np.r_[new, [[9, 9], [-1, -1]]]), 1).fields
    assert np.array_equal(placed["labels"], np.r_[classes ^ MOON_CLASSES[0], -1, -1])
    assert placed["probabilities"][:-2].min() > 0.3
    assert not placed["probabilities"][-2:].any()


@pytest.mark.parametrize("metric", ["euclidean", "correlation", "manhattan"])
def test_training_rows_come_back_with_their_own_result(metric):
    solution = fit("hdbscan", BLOBS[:, :4], metric=metric)
    placed = operate(solution.run, "transform", as_data(BLOBS[::-1, :4]), 1).fields
    assert (solution["labels"] == -1).any()
    for name in ("labels", "probabilities"):
        assert np.array_equal(placed[name][::-1], solution[name])


def test_thousands_of_copies_are_one_cluster_and_leave_the_others_their_probabilities():
    rows = np.r_[np.tile(MOONS[0], (4000, 1)), MOONS + 5, np.tile([9.0, 9], (3000, 1))]
    solution = fit("hdbscan", rows, min_cluster_size=30, min_samples=5)
    assert solution["n_clusters"] == 4
    assert np.ptp(solution["labels"][:4000]) == np.ptp(solution["labels"][-3000:]) == 0
    assert solution["probabilities"][solution["labels"] >= 0].min() > 0


def test_an_offset_changes_nothing():
    rows = np.rint(BLOBS * 100)
    assert np.array_equal(fit("hdbscan", rows + 1e13)["labels"], fit("hdbscan", rows)["labels"])


def test_rows_of_zeros_are_a_cluster_of_their_own_under_cosine():
    rows = np.r_[BLOBS, np.zeros((20, 20))]
    labels = fit("hdbscan", rows, metric="cosine", min_cluster_size=15)["labels"]
    assert np.array_equal(np.flatnonzero(labels == labels[-1]), np.arange(600, 620))


def test_thin_sparse_rows_give_what_dense_ones_give():
    rows = np.zeros((150, 400))
    rows[:, :5] = BLOBS[:150, :5]
    thin, dense = (
        fit("hdbscan", form(rows), metric="cosine") for form in (sparse.csr_array, np.array)
    )
    assert np.array_equal(thin["labels"], dense["labels"])


@pytest.mark.parametrize("n_rows", [3, 200])
def test_one_blob_or_too_few_rows_are_all_noise_with_a_warning(n_rows):
    rows = np.random.default_rng(1).normal(size=(n_rows, 2))
    solution = fit("hdbscan", rows, [0] * n_rows, min_cluster_size=40, extras=["quality"])
    assert solution["n_clusters"] == solution["silhouette"] == solution["accuracy"] == 0
    assert "every row is noise" in solution.warnings[0]
    assert np.array_equal(solution.transform(rows + 0.01), [-1] * n_rows)


def test_more_samples_than_rows_are_refused():
    with pytest.raises(InputError, match="from 1 to 10"):
        fit("hdbscan", MOONS[:10], min_samples=11)


def test_a_sweep_is_not_won_by_calling_the_hard_rows_noise():
    rows = make_blobs(400, 2, centers=[[0, 0], [0, 6], [6, 0]], random_state=0)[0]
    spec = SweepSpec(
        method="hdbscan",
        over={"min_samples": [5, 100]},
        params={"min_cluster_size": 30},
        extras=["quality"],
    )
    sweep = perform(spec, Inputs(Dataset(Table.of(rows))))
    full, sparing = (trial.run.fields for trial in sweep.inputs.trials)
    assert sparing["silhouette"] > full["silhouette"]
    assert sweep.fields["recommended"] == 5


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("min_samples", [1, 10])
@pytest.mark.parametrize(
    "rows",
    [BLOBS, np.repeat(BLOBS[:20], 30, axis=0), np.r_[BLOBS[:300], BLOBS[:300] / 100 + 9]],
    ids=["blobs", "copies", "a tight group of groups"],
)
def test_links_beyond_the_listed_neighbours_are_found(rows, metric, min_samples):
    search = Reachability.of(Table.of(rows), metric, Context())
    lists = search.list_neighbors(20)
    exact = spanning_tree(search, search.neighbor_costs(min_samples)).as_merges()[:, 2]
    listed = spanning_tree(search, lists.costs_at(min_samples), lists).as_merges()[:, 2]
    np.testing.assert_allclose(listed, exact, 1e-6)


@pytest.mark.slow
def test_many_wide_rows_get_nearly_the_exact_clusters_and_say_that_they_may_not():
    rows = make_blobs(10_500, 20, centers=60, cluster_std=3.5, random_state=0)[0]
    default, exact = (fit("hdbscan", rows, **given) for given in ({}, {"algorithm": "exact"}))
    assert exact["n_clusters"] > 30
    assert adjusted_rand_score(default["labels"], exact["labels"]) > 0.99
    new = np.r_[rows[:500], rows[:2000] + np.random.default_rng(0).normal(size=(2000, 20))]
    placed = default.transform(new)
    assert np.array_equal(placed[:500], default["labels"][:500])
    assert adjusted_rand_score(placed, exact.transform(new)) > 0.99
    assert default.params["algorithm"] == "auto"
    assert fit("hdbscan", rows[:100]).params["algorithm"] == "exact"
