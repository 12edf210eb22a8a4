import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import roc_auc_score

from algorithms import InputError, Table, fit
from algorithms.core.context import Context
from algorithms.core.threads import using_threads
from algorithms.data.matrix import Matrix
from algorithms.explanation import contrasts
from algorithms.solution import operate
from tests.tables import NUMBERS, as_table, customers

FRAME = customers()
TABLE = as_table(FRAME)


def profiled(solution, **options):
    return operate(solution.run, "profile", solution.run, 1, **options).fields


def by_name(entries):
    return {each["name"]: each for each in entries}


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.slow
def test_areas_and_means_are_right_with_ties_signs_gaps_and_noise(form, dtype, monkeypatch):
    monkeypatch.setattr(contrasts, "_BLOCK_CELLS", 200)
    random = np.random.default_rng(0)
    values = random.poisson(0.8, (90, 14)).astype(dtype)
    values[:, 5] = 0
    if dtype != np.uint8:
        values[:, :4] *= random.choice([-1.5, 1, 1e-30], (90, 4))
        values[random.random(values.shape) < 0.1] = np.nan
    groups, divisors = random.integers(-1, 4, 90), random.choice([1.0, 2, 3], 90)
    with using_threads(2):
        found = contrasts.contrast(Matrix(form(values)), groups, 4, divisors, Context())
    for (group, column), area in np.ndenumerate(found.areas):
        known = ~np.isnan(values[:, column])
        inside, line = groups[known] == group, values[known, column].astype(float)
        assert area == pytest.approx(roc_auc_score(inside, line / divisors[known]), abs=1e-12)
        assert found.means[group, column] == pytest.approx(line[inside].mean())
        assert found.rest_means[group, column] == pytest.approx(line[~inside].mean())


def test_clusters_of_a_chain_are_told_in_the_files_units_and_categories():
    steps = {"encode": True, "standardize": True, "rows": [20, 200]}
    reduced = fit("pca", TABLE, prepare=steps)
    clusters = fit("kmeans", reduced, n_clusters=3)
    result, frame = profiled(clusters), FRAME[20:].assign(cluster=clusters["labels"])
    assert result["columns"] == NUMBERS
    assert_allclose(result["means"], frame.groupby("cluster")[NUMBERS].mean())
    assert result["classes"] == ["no", "yes"]
    assert_array_equal(result["crosstab"], frame.groupby(["cluster", "churn"]).size().unstack())
    for group in result["groups"]:
        inside = frame.cluster == group["group"]
        assert group["size"] == inside.sum()
        strengths = [abs(each["auc"] - 0.5) for each in group["columns"]]
        assert strengths == sorted(strengths, reverse=True)
        assert by_name(group["columns"])["spend"] == {
            "name": "spend",
            "mean": pytest.approx(frame.spend[inside].mean()),
            "rest_mean": pytest.approx(frame.spend[~inside].mean()),
            "auc": pytest.approx(roc_auc_score(inside, frame.spend)),
        }
        assert by_name(group["columns"])["joined"]["is_date"]
        contract = frame.contract[inside].mode()[0]
        assert group["categories"][0] == {
            "column": "contract",
            "value": contract,
            "share": (frame.contract[inside] == contract).mean(),
            "rest_share": (frame.contract[~inside] == contract).mean(),
        }
        assert {each["column"] for each in group["categories"]} <= {"contract", "region", "churn"}
        points = reduced["embedding"][inside]
        nearest = np.linalg.norm(points - points.mean(axis=0), axis=1).argsort()[:5]
        assert group["typical_rows"] == frame.index[inside][nearest].tolist()


def test_noise_is_no_group_but_counts_among_the_rest():
    rows = np.concatenate([np.arange(20) / 20, 50 + np.arange(20) / 20, [-900, 700]])[:, None]
    clusters = fit("hdbscan", rows, min_cluster_size=10)
    assert (clusters["labels"] == -1).sum() == 2
    groups = profiled(clusters)["groups"]
    assert [each["size"] for each in groups] == [20, 20]
    rest = rows[clusters["labels"] != 0]
    assert groups[0]["columns"][0]["rest_mean"] == pytest.approx(rest.mean())


def test_sparse_markers_are_ranked_after_normalising_over_all_columns():
    random = np.random.default_rng(0)
    kinds, rates = np.arange(150) % 2, np.ones((2, 30))
    rates[0, 7], rates[0, 9] = 6, 0.01
    counts = random.poisson(rates[kinds] * np.where(kinds, 8, 1)[:, None])
    steps = {"normalize": "total", "log1p": True, "top_variable": 3}
    reduced = fit("pca", sparse.csr_array(counts), kinds, prepare=steps)
    columns = profiled(reduced, by="label", top=30)["groups"][0]["columns"]
    shares = counts / counts.sum(axis=1, keepdims=True)
    areas = np.array([roc_auc_score(kinds == 0, each) for each in shares.T])
    assert columns[0]["name"] == "x8"
    assert columns[0]["mean"] == pytest.approx(counts[kinds == 0, 7].mean())
    assert_allclose([each["auc"] for each in columns], np.sort(areas[areas > 0.5])[::-1])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_typical_rows_are_nearest_the_centre_of_the_prepared_rows(form):
    clusters = fit("kmeans", as_table(FRAME, form), prepare={"standardize": True}, n_clusters=3)
    gaps = clusters.run.prepared.matrix.dense() - clusters["centers"][clusters["labels"]]
    order = np.linalg.norm(gaps, axis=1).argsort()
    for group in profiled(clusters)["groups"]:
        assert (
            group["typical_rows"] == order[clusters["labels"][order] == group["group"]][:5].tolist()
        )


def test_groups_may_be_an_annotations_values_or_a_subset():
    reduced = fit("pca", TABLE, prepare={"rows": [10, 200]})
    north, south = profiled(reduced, by="region", top=1)["groups"]
    frame = FRAME[10:]
    assert (north["group"], south["size"]) == ("north", (frame.region == "south").sum())
    assert len(north["columns"]) == 1
    assert north["categories"][0]["column"] != "region"
    (chosen,) = profiled(reduced, subset=list(range(0, 200, 3)))["groups"]
    assert chosen["size"] == (frame.contract == "Monthly").sum()
    assert chosen["categories"][0]["value"] == "Monthly"


def test_a_group_without_any_value_in_a_column_has_a_null_mean():
    rows = [[1, np.nan], [2, np.nan], [5, 1], [6, 2]]
    result = profiled(fit("pca", rows, list("aabb"), prepare={"missing": "mean"}), by="label")
    assert result["means"] == [[1.5, None], [5.5, 1.5]]
    assert [[each["name"] for each in g["columns"]] for g in result["groups"]] == [["x1"], ["x1"]]


def test_distances_are_told_by_their_categories_and_medoids():
    distances = squareform(pdist(FRAME[NUMBERS][:60]))
    annotations = {"contract": TABLE.annotations["contract"][:60]}
    table = Table.of(distances, annotations=annotations, kind="distances")
    clusters = fit(
        "hierarchical", table, n_clusters=3, linkage="average", prepare={"rows": [6, 60]}
    )
    group = profiled(clusters)["groups"][0]
    members = 6 + np.flatnonzero(clusters["labels"] == 0)
    assert (group["columns"], group["categories"][0]["share"]) == ([], 1)
    assert group["typical_rows"][0] == members[distances[np.ix_(members, members)].sum(1).argmin()]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "makes no clusters"),
        ({"by": "colour"}, "has 'churn', 'id'"),
        ({"by": "label", "subset": [1]}, "not both"),
        ({"subset": [200]}, "from 0 to 199"),
        ({"subset": [150]}, "None of the rows"),
        ({"subset": list(range(100))}, "nothing to compare"),
    ],
)
def test_groups_that_cannot_be_compared_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        profiled(fit("pca", TABLE, prepare={"rows": [0, 100]}), **options)
