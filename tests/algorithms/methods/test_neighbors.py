"""The `neighbors` method, and the methods that build on its graph."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from algorithms import InputError, Table, fit
from algorithms.model.file import dump_model, load_model
from algorithms.model.run import Inputs
from algorithms.operations.catalog import perform
from algorithms.operations.sweep import SweepSpec
from algorithms.solution import as_data, operate

GROUPS = np.arange(150) % 3
RANDOM = np.random.default_rng(0)
ROWS = RANDOM.gamma(4, size=(150, 30)) * (
    RANDOM.random((150, 30)) < np.where(np.arange(30) % 3 == GROUPS[:, None], 0.9, 0.1)
)
TRAINING, NEW = ROWS[:120], ROWS[120:]
METRICS = ["euclidean", "cosine", "correlation", "manhattan", "jaccard", "braycurtis"]
BUILDERS = {"umap": {"iterations": 100}, "leiden": {}, "tsne": {"perplexity": 5}}


def output(result):
    return result[result.run.method.output.field]


def assert_groups_found(result, placed):
    known, placed = (each.reshape(len(each), -1) for each in (output(result), placed))
    judge = KNeighborsClassifier(5).fit(known, GROUPS[:120])
    assert judge.score(known, GROUPS[:120]) > 0.95
    assert judge.score(placed, GROUPS[120:]) > 0.9


def sweep(method, rows, over, callback=None, **params):
    spec = SweepSpec(method=method, over=over, params=params)
    return perform(spec, Inputs(as_data(rows)), callback)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("method", BUILDERS)
def test_every_metric_finds_the_groups_with_or_without_a_neighbors_job(method, metric):
    direct = fit(method, TRAINING, metric=metric, **BUILDERS[method])
    chained = fit(method, fit("neighbors", TRAINING, metric=metric), **BUILDERS[method])
    assert chained.params == direct.params
    for result in (direct, chained):
        assert_groups_found(result, result.transform(NEW))


@pytest.mark.parametrize("method", ["umap", "leiden"])
def test_a_neighbors_job_changes_no_byte_and_its_model_replays_its_preparation(method):
    options = {"prepare": {"standardize": True, "rows": [5, 120]}}
    direct = fit(method, ROWS, GROUPS, extras=["quality"], **options)
    chained = fit(method, fit("neighbors", ROWS, GROUPS, **options), extras=["quality"])
    for name in chained:
        assert np.array_equal(chained[name], direct[name]), name
    saved = load_model(dump_model(chained.run.model))
    placed = operate(saved, "transform", as_data(NEW), None).fields
    assert np.array_equal(placed[saved.last.method.output.field], direct.transform(NEW))


@pytest.mark.parametrize("through_neighbors", [False, True])
@pytest.mark.parametrize("method", BUILDERS)
def test_distances_are_used_as_they_are(method, through_neighbors):
    data, new = (
        Table.of(cdist(e, TRAINING, "cityblock"), kind="distances") for e in (TRAINING, NEW)
    )
    result = fit(method, fit("neighbors", data) if through_neighbors else data, **BUILDERS[method])
    assert_groups_found(result, result.transform(new))


def test_the_neighbours_in_a_distance_matrix_claim_no_metric():
    assert (
        fit("neighbors", Table.of(cdist(ROWS, ROWS), kind="distances"))["metric"] == "precomputed"
    )


@pytest.mark.parametrize("method", ["tsne", "sne"])
def test_exact_maps_have_the_same_affinities_from_rows_and_from_their_distances(method):
    options = {"algorithm": "exact", "iterations": 0, "extras": ["affinities"]}
    distances = Table.of(cdist(ROWS, ROWS), kind="distances")
    first, second = (fit(method, each, **options)["affinities"] for each in (ROWS, distances))
    np.testing.assert_allclose(first, second, atol=1e-7)


@pytest.mark.parametrize(
    ("method", "options", "words", "pointer"),
    [
        ("umap", {"n_neighbors": 17}, "n_neighbors 16 or more", "/dataset"),
        ("leiden", {"n_neighbors": 30}, "n_neighbors 29 or more", "/dataset"),
        ("tsne", {}, "n_neighbors 90 or more", "/dataset"),
        ("umap", {"metric": "euclidean"}, "searched by 'cosine'", "/params/metric"),
        ("umap", {"prepare": {"sample": 50}}, "Give it to the neighbors job", "/prepare/sample"),
        ("pca", {}, "that job's data", "/dataset"),
    ],
)
def test_a_graph_that_does_not_fit_is_refused(method, options, words, pointer):
    with pytest.raises(InputError, match=words) as refusal:
        fit(method, fit("neighbors", ROWS, metric="cosine"), **options)
    assert refusal.value.pointer == pointer


def test_the_neighbours_of_new_rows_are_not_taken_for_a_graph_among_them():
    placed = operate(fit("neighbors", TRAINING).run, "transform", as_data(NEW), None)
    np.testing.assert_allclose(
        placed.fields["distances"], np.sort(cdist(NEW, TRAINING))[:, :15], 1e-5
    )
    assert np.array_equal(fit("leiden", placed)["labels"], fit("leiden", NEW)["labels"])


def test_a_sweep_recommends_the_fewest_neighbours_that_join_all_rows():
    line = np.append(np.arange(4.0), 100 + np.arange(4.0))[:, None]
    fields = sweep("neighbors", line, {"n_neighbors": [6, 2, 4, 3]}).fields
    assert (fields["scores"], fields["recommended"]) == ([1, 0.5, 1, 0.5], 4)


@pytest.mark.parametrize(
    "over", [{"resolution": [0.5, 1, 2]}, {"n_neighbors": [5, 15]}, {"metric": METRICS[:2]}]
)
@pytest.mark.slow
def test_a_sweep_searches_once_for_each_metric(over):
    rows, heard = np.random.default_rng(0).normal(size=(3100, 3)), []
    alone = fit("leiden", rows, callback=heard.append)
    one_search = sum(each.stage == "reading rows" for each in heard)
    heard.clear()
    trials = sweep("leiden", rows, over, heard.append).inputs.trials
    searches = len(over.get("metric", [None]))
    assert sum(each.stage == "reading rows" for each in heard) == searches * one_search > 0
    (same,) = [trial.run for trial in trials if trial.run.params == alone.params]
    assert np.array_equal(same.fields["labels"], alone["labels"])
