import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree, is_valid_linkage, linkage
from scipy.spatial.distance import pdist
from sklearn.datasets import load_iris, make_blobs

from algorithms import InputError, fit
from algorithms.methods.clustering.hierarchical import FEW_ROWS

MANY = FEW_ROWS + 200


def blobs(n_rows, n_columns):
    return make_blobs(n_rows, n_columns, centers=4, cluster_std=3, random_state=0)[0]


def assert_scipys(rows, method, metric="euclidean", offset=0):
    solution = fit("hierarchical", rows + offset, n_clusters=4, linkage=method, metric=metric)
    expected = linkage(pdist(rows, "cityblock" if metric == "manhattan" else metric), method)
    np.testing.assert_allclose(solution["merges"], expected, rtol=1e-9, atol=1e-14)
    assert np.array_equal(solution["labels"], cut_tree(expected, 4)[:, 0])


@pytest.mark.parametrize("method", ["ward", "average", "complete", "single"])
@pytest.mark.parametrize("metric", ["euclidean", "correlation", "manhattan", "braycurtis"])
def test_the_tree_is_scipys(method, metric):
    assert_scipys(np.abs(blobs(300, 6)), method, metric)


@pytest.mark.parametrize("method", ["ward", "average", "complete", "single"])
def test_a_small_table_breaks_its_ties_as_scipy_does(method):
    assert_scipys(load_iris().data, method)


@pytest.mark.parametrize(
    ("method", "metric", "n_columns"),
    [("ward", "euclidean", 1), ("ward", "euclidean", 40), ("single", "cosine", 20)],
)
def test_a_search_of_many_rows_finds_scipys_tree(method, metric, n_columns):
    assert_scipys(blobs(MANY, n_columns), method, metric)


@pytest.mark.parametrize("method", ["ward", "average", "complete"])
@pytest.mark.parametrize("has_ties", [False, True])
def test_all_pairs_of_many_rows_give_scipys_tree(method, has_ties):
    rows = np.rint(blobs(MANY, 4) / 3) if has_ties else blobs(MANY, 4)
    solution = fit("hierarchical", rows, n_clusters=4, linkage=method, metric="manhattan")
    assert np.array_equal(solution["merges"], linkage(pdist(rows, "cityblock"), method))


def test_an_offset_changes_nothing():
    assert_scipys(np.rint(blobs(MANY, 8) * 1e4), "ward", offset=1e14)


@pytest.mark.parametrize(
    "rows",
    [
        np.indices((40, 40)).reshape(2, -1).T.astype(float),
        np.r_[np.tile([1.0, 2], (5000, 1)), blobs(50, 2)],
        np.arange(float(MANY))[:, None],
    ],
    ids=["grid", "copies", "line"],
)
def test_tied_merges_still_add_up_to_the_sum_of_squares(rows):
    solution = fit("hierarchical", rows, n_clusters=4)
    merges, labels = solution["merges"], solution["labels"]
    assert is_valid_linkage(merges)
    within = sum(rows[labels == each].var(axis=0).sum() * sum(labels == each) for each in range(4))
    assert np.sum(merges[:-3, 2] ** 2) / 2 == pytest.approx(within)


def test_the_bytes_of_a_search_do_not_depend_on_the_thread_count():
    one, other = (fit("hierarchical", blobs(MANY, 5), n_clusters=2, threads=n) for n in (1, 3))
    assert one["merges"].tobytes() == other["merges"].tobytes()


def test_a_cut_between_equal_merges_is_called_arbitrary():
    solution = fit("hierarchical", np.arange(6.0)[:, None], n_clusters=3, linkage="single")
    assert solution["labels"].max() == 2
    assert "equal height" in solution.warnings[0]


def test_too_many_rows_for_all_pairs_are_refused():
    with pytest.raises(InputError, match=r"up to 20,000 rows.*ward"):
        fit("hierarchical", np.zeros((20_001, 2)), n_clusters=2, linkage="average")
