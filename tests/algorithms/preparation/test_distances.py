"""A distance matrix as a job's data."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from algorithms import METHODS, InputError, Table, fit
from algorithms.model.file import dump_model, load_model
from algorithms.solution import as_data, operate

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(60, 4)) + 6 * RANDOM.normal(size=(3, 4))[np.arange(60) % 3]
NAMES = [f"site {number}" for number in range(60)]
TAKERS = [name for name, method in METHODS.items() if "distances" in method.inputs]


def distances(rows=ROWS, others=None, **about):
    return Table.of(cdist(rows, rows if others is None else others), kind="distances", **about)


def test_the_methods_with_a_metric_take_distances():
    assert [name for name, m in METHODS.items() if "metric" in m.params.model_fields] == TAKERS


@pytest.mark.parametrize("name", sorted(METHODS.keys() - TAKERS))
def test_the_others_refuse_them_and_say_what_to_do(name):
    with pytest.raises(InputError, match=r"Run mds .* kind"):
        fit(name, distances(), **METHODS[name].example)


@pytest.mark.parametrize("name", ["mds", "hdbscan", "hierarchical", "neighbors"])
@pytest.mark.parametrize(
    "steps", [{}, {"rows": [5, 50], "sample": 30}, {"subset": [*range(0, 60, 2)]}]
)
def test_euclidean_distances_give_what_their_rows_give(name, steps):
    method = METHODS[name]
    options = {"prepare": steps, "extras": list({"quality"} & set(method.extras)), **method.example}
    expected, found = fit(name, ROWS, **options), fit(name, distances(), **options)
    for field in expected.keys() - {"metric"}:
        np.testing.assert_allclose(found[field], expected[field], atol=1e-5, err_msg=field)
    if method.transform:
        new = ROWS[:9] * 1.02
        placed, training = expected.transform(new), ROWS[found.get("rows", slice(None))]
        for columns in (ROWS, training):
            np.testing.assert_allclose(found.transform(cdist(new, columns)), placed, atol=1e-6)


@pytest.mark.parametrize("name", [name for name in TAKERS if METHODS[name].transform])
def test_a_saved_model_finds_its_training_rows_by_name(name):
    steps, new = {"rows": [10, 60]}, ROWS[:9] * 1.02
    solution = fit(name, distances(columns=NAMES), prepare=steps, **METHODS[name].example)
    model = load_model(dump_model(solution.run.model))
    assert not model.last.training.table.matrix.cells.size
    shuffled = distances(new, ROWS[:9:-1], columns=NAMES[:9:-1])
    found = operate(model, "transform", as_data(shuffled), None).fields
    assert np.array_equal(found[METHODS[name].output.field], solution.transform(cdist(new, ROWS)))


def test_no_metric_is_reported_for_distances_even_through_their_neighbours():
    graph = fit("neighbors", distances())
    for name, data in (("mds", distances()), ("neighbors", distances()), ("leiden", graph)):
        first = fit(name, data)
        assert "metric" not in first.params
        assert fit(name, data, **first.params).params == first.params
    assert (
        fit("hierarchical", fit("mds", distances()), n_clusters=3).params["metric"] == "euclidean"
    )


def test_a_chain_takes_new_distances_through_mds():
    clusters = fit("kmeans", fit("mds", distances()), n_clusters=3)
    assert np.array_equal(clusters.transform(cdist(ROWS[:9], ROWS)), clusters["labels"][:9])


def test_a_profile_gives_each_clusters_medoid_and_no_columns():
    run = fit("hierarchical", distances(), n_clusters=3, prepare={"rows": [3, 60]}).run
    first = operate(run, "profile", run, None).fields["groups"][0]
    members = np.arange(3, 60, 3)
    assert first["typical_rows"][0] == members[cdist(ROWS[members], ROWS[members]).sum(0).argmin()]
    assert first["columns"] == []


@pytest.mark.parametrize("step", [{"standardize": True}, {"pca": 2}, {"missing": "mean"}])
def test_steps_for_features_are_refused(step):
    with pytest.raises(InputError, match="only rows, subset and sample") as refusal:
        fit("mds", distances(), prepare=step)
    assert refusal.value.pointer == f"/prepare/{next(iter(step))}"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (cdist(ROWS[:5], ROWS), "5 × 60"),
        (np.tril(cdist(ROWS, ROWS)), "from row 1 to row 2 is 0, and back"),
        (1 + cdist(ROWS, ROWS), "row 1 is at 1 from itself"),
        (-cdist(ROWS, ROWS), "negative"),
    ],
)
def test_what_is_no_distance_matrix_is_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        fit("hdbscan", Table.of(values, kind="distances"))


def test_new_rows_of_the_wrong_kind_are_refused():
    with pytest.raises(InputError, match="distance to each training row"):
        fit("mds", distances()).transform(ROWS)
    with pytest.raises(InputError, match="fitted on features"):
        fit("pca", ROWS).transform(distances(ROWS[:4]))
