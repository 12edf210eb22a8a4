"""New rows go through the whole chain, or join it where their columns say."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from algorithms import InputError, Table, fit
from algorithms.data.labels import Labels
from algorithms.model.rows import rows_table
from algorithms.model.run import Inputs
from algorithms.operations.catalog import perform
from algorithms.solution import as_data, operate, parse_spec

RANDOM = np.random.default_rng(0)
CLASSES = np.arange(300) % 3
ROWS = (np.eye(3)[CLASSES] * 8 + RANDOM.normal(size=(300, 3))) * [1, 30, 900] + [50, 900, 40_000]
NAMED = pd.DataFrame(ROWS, columns=["age", "visits", "income"])


def chain(data, width):
    reduced = fit("pca", data, n_components=width, prepare={"standardize": True})
    return reduced, fit("kmeans", reduced, n_clusters=3)


@pytest.mark.parametrize(("data", "width"), [(NAMED, 3), (NAMED, 2), (ROWS, 2)])
def test_rows_in_the_sources_columns_go_through_every_link(data, width):
    _, clusters = chain(data, width)
    assert np.bincount(clusters["labels"]).tolist() == [100, 100, 100]
    assert np.array_equal(clusters.transform(data), clusters["labels"])


@pytest.mark.parametrize("source", [NAMED, ROWS])
def test_unnamed_rows_that_fit_both_ends_need_input(source):
    reduced, clusters = chain(source, 3)
    with pytest.raises(InputError, match=r'"source" or "parent"') as refusal:
        clusters.transform(ROWS)
    assert refusal.value.pointer == "/input"
    assert np.array_equal(clusters.transform(ROWS, input="source"), clusters["labels"])
    assert np.array_equal(clusters.transform(reduced["embedding"], "parent"), clusters["labels"])


@pytest.mark.parametrize("source", [NAMED, ROWS])
def test_rows_in_the_parents_space_go_straight_in(source):
    reduced, clusters = chain(source, 3)
    named = pd.DataFrame(reduced["embedding"], columns=["pca_1", "pca_2", "pca_3"])
    for rows in (reduced, named, named.iloc[:, ::-1]):
        assert np.array_equal(clusters.transform(rows), clusters["labels"])
    narrow, clusters = chain(source, 2)
    assert np.array_equal(clusters.transform(narrow["embedding"]), clusters["labels"])


def test_a_source_with_the_parents_own_names_is_ambiguous_too():
    source = NAMED.set_axis(["pca_1", "pca_2", "pca_3"], axis=1)
    with pytest.raises(InputError, match="fit both"):
        chain(source, 3)[1].transform(source)


def test_a_jobs_output_joins_the_chain_at_the_link_that_was_fitted_on_it():
    first = fit("pca", NAMED, n_components=3, prepare={"standardize": True})
    clusters = fit("kmeans", fit("pca", first, n_components=2, whiten=True), n_clusters=3)
    assert np.array_equal(clusters.transform(first), clusters["labels"])


def test_a_link_without_a_transform_stops_only_the_rows_before_it():
    mapped = fit("sne", NAMED[:60], perplexity=5, iterations=50)
    clusters = fit("kmeans", mapped, n_clusters=3)
    assert np.array_equal(clusters.transform(mapped["embedding"]), clusters["labels"])
    with pytest.raises(InputError, match=r"sne, which cannot transform.*sne_1"):
        clusters.transform(NAMED)


def test_a_fit_on_transformed_rows_takes_new_rows_through_the_model_behind_them():
    reduced = fit("pca", NAMED[:100], prepare={"standardize": True})
    placed = operate(reduced.run, "transform", as_data(NAMED[100:]), None)
    clusters = fit("kmeans", placed, n_clusters=3)
    assert np.array_equal(clusters.transform(NAMED[100:]), clusters["labels"])


def test_rows_that_fit_neither_end_are_told_of_both():
    with pytest.raises(InputError, match=r"lack the column\(s\) 'income'.*pca_1"):
        chain(NAMED, 2)[1].transform(NAMED[["age", "visits"]])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_models_columns_are_found_among_the_label_and_the_annotations(form):
    reduced = fit("pca", NAMED)
    new = Table.of(form(ROWS[:, 1:2]), columns=["visits"], annotations={"Age": ROWS[:, 0]})
    new = new.with_labels(Labels.of(ROWS[:, 2], "income"))
    np.testing.assert_allclose(reduced.transform(new), reduced["embedding"], atol=1e-8)


def test_text_where_the_model_has_numbers_is_refused_by_name():
    words = {"age": np.array(["old"] * 300, object)}
    new = Table.of(ROWS[:, 1:], columns=["visits", "income"], annotations=words)
    with pytest.raises(InputError, match=r"'age'.*text"):
        fit("pca", NAMED).transform(new)


def test_incomplete_rows_keep_their_places():
    gapped = ROWS[:4].copy()
    gapped[1, 2] = np.nan
    reduced = fit("pca", ROWS, prepare={"missing": "drop", "standardize": True})
    clusters = fit("kmeans", reduced, n_clusters=3)
    assert np.isnan(reduced.transform(gapped)).all(axis=1).tolist() == [False, True, False, False]
    assert clusters.transform(gapped).tolist() == [0, -1, 2, 0]


def with_ages(ages):
    return Table.of(ROWS[: len(ages), 1:], columns=["visits", "income"], annotations={"age": ages})


def test_a_later_link_treats_gaps_in_its_annotations_as_it_was_told():
    reduced = fit("pca", with_ages(ROWS[:, 0]), prepare={"standardize": True})
    steps = {"columns": ["pca_1", "pca_2", "age"], "standardize": True}
    gapped = with_ages(ROWS[:4, 0] * [1, np.nan, 1, 1])
    with pytest.raises(InputError, match=r"missing value.* row 2, column 'age'"):
        fit("kmeans", reduced, n_clusters=3, prepare=steps).transform(gapped)
    clusters = fit("kmeans", reduced, n_clusters=3, prepare=steps | {"missing": "drop"})
    assert clusters.transform(gapped).tolist() == [0, -1, 2, 0]
    placed = operate(clusters.run, "transform", as_data(gapped), None)
    columns = {column.name: column.values for column in rows_table(placed)}
    np.testing.assert_allclose(columns["pca_1"], reduced["embedding"][:4, 0] * [1, np.nan, 1, 1])


def test_a_sweep_on_a_job_can_use_the_sources_annotations():
    reduced = fit("pca", with_ages(ROWS[:, 0]), prepare={"standardize": True})
    steps = {"columns": ["pca_1", "pca_2", "age"], "standardize": True}
    spec = parse_spec(
        "sweep", {"method": "kmeans", "over": {"n_clusters": [2, 3]}, "prepare": steps}
    )
    assert perform(spec, Inputs(reduced.run)).fields["recommended"] == 3
