"""Checks of HDBSCAN, hierarchical clustering and classical scaling, with the peers as students."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN
from sklearn.datasets import load_digits, make_blobs
from sklearn.manifold import ClassicalMDS

from algorithms import InputError, Table, fit

ROWS = (make_blobs(200, 3, centers=4, cluster_std=1.7, random_state=3)[0] + 20) * [1, 2, 9]
STANDARD = ROWS / ROWS.std(axis=0, ddof=1)
BRAY_CURTIS = Table.of(cdist(ROWS, ROWS, "braycurtis"), kind="distances")


def only_check(solution, **answer):
    (check,) = solution.check(answer)["checks"]
    return check


def test_scipys_tree_passes_and_its_variations_do_not():
    solution, merges = fit("hierarchical", ROWS, n_clusters=4), linkage(ROWS, "ward")
    assert solution.check({"merges": merges, "labels": fcluster(merges, 4, "maxclust")})["passed"]
    assert only_check(solution, merges=linkage(STANDARD, "ward"))["diagnosis"] == "standardized"
    assert not only_check(solution, labels=fcluster(linkage(ROWS), 4, "maxclust"))["passed"]
    from_one = only_check(solution, merges=merges + np.array([1, 1, 0, 0]))
    assert not from_one["passed"]
    assert "nodes 0 to" in from_one["message"]


def test_a_task_that_rests_on_ties_is_refused():
    solution = fit("hierarchical", np.indices((5, 5)).reshape(2, -1).T, n_clusters=3)
    with pytest.raises(InputError, match="order of the rows"):
        solution.check({"labels": solution["labels"]})


def test_merges_rounded_to_three_decimals_pass():
    rows = STANDARD / 20
    solution = fit("hierarchical", rows, n_clusters=4)
    assert only_check(solution, merges=linkage(rows, "ward").round(3))["passed"]
    assert not only_check(solution, merges=linkage(1.01 * rows, "ward").round(3))["passed"]


def test_a_tie_that_few_orders_show_is_refused_too():
    digits = load_digits().data[:400]  # one order in ten gives a sixth cluster
    solution = fit("hdbscan", digits, min_cluster_size=15)
    with pytest.raises(InputError, match="order of the rows"):
        solution.check({"labels": HDBSCAN(15, copy=True).fit_predict(digits)})


def test_scikit_learns_hdbscan_passes_unless_noise_is_a_cluster():
    solution, labels = (
        fit("hdbscan", ROWS, min_cluster_size=10),
        HDBSCAN(10, copy=True).fit_predict(ROWS),
    )
    assert solution.check({"labels": labels, "n_clusters": labels.max() + 1})["passed"]
    assert "noise must" in only_check(solution, labels=labels + 1)["message"]
    assert not only_check(solution, labels=np.roll(labels, 1))["passed"]


def test_scikit_learns_scaling_of_distances_passes_whatever_its_signs():
    solution, peer = fit("mds", BRAY_CURTIS), ClassicalMDS(metric="braycurtis").fit(ROWS)
    answer = {"embedding": peer.embedding_ * [1, -1], "eigenvalues": peer.eigenvalues_}
    assert solution.check(answer)["passed"]
    assert not only_check(solution, embedding=ClassicalMDS().fit_transform(ROWS))["passed"]
    trace = np.square(peer.dissimilarity_matrix_).sum() / 2 / len(ROWS)
    of_trace = only_check(solution, explained_variance_ratio=peer.eigenvalues_ / trace)
    assert not of_trace["passed"]
    assert "positive eigenvalues alone" in of_trace["message"]
