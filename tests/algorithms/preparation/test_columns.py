"""The steps `subset`, `columns`, `encode` and `top_variable`, on training rows and on new ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from algorithms import InputError, Table, fit
from algorithms.data.dataset import Dataset
from algorithms.data.summary import Summary
from algorithms.model.codec import decode_table, encode_table
from algorithms.model.file import dump_model, load_model
from algorithms.model.run import Inputs
from algorithms.operations.catalog import plan
from algorithms.operations.fit import FitSpec
from algorithms.preparation.steps import Prepare
from algorithms.solution import as_data, operate
from service.results.field_tables import field_table
from tests.tables import NUMBERS, as_table, customers

MIXED = {"encode": True, "standardize": True}
FRAME = customers()
TABLE = as_table(FRAME)
COUNTS = np.random.default_rng(0).negative_binomial(
    2, np.random.default_rng(1).uniform(0.05, 0.98, 300), (120, 300)
)


def transformed(model, rows):
    return operate(model, "transform", as_data(rows), 1)


def saved(solution):
    return load_model(dump_model(solution.run.model))


def famd_eigenvalues(numbers, categories):
    """By its definition: the axes maximise Σ r² over numbers + Σ η² over categorical columns."""
    centring = np.eye(len(numbers)) - 1 / len(numbers)
    spans = [numbers[[name]] for name in numbers] + [pd.get_dummies(each) for each in categories]
    bases = [centring @ span.to_numpy(float) for span in spans]
    return np.linalg.eigvalsh(sum(each @ np.linalg.pinv(each, 1e-10) for each in bases))[::-1]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("steps", [{}, {"pca": 5}])
def test_encoding_and_standardising_give_famd(form, steps):
    frame = FRAME.drop(columns="joined")
    result = fit("pca", as_table(frame, form), prepare=MIXED | steps, n_components=4)
    expected = famd_eigenvalues(frame[NUMBERS], [frame.contract, frame.region.fillna("none")])
    assert_allclose(result["eigenvalues"], expected[:4])
    if not steps:
        assert_allclose(result["explained_variance_ratio"], expected[:4] / expected.sum())


def test_encoded_columns_are_named_and_reconstructed_in_the_files_units():
    result = fit("pca", TABLE, prepare=MIXED, n_components=7, extras=["reconstruction"])
    indicators = ["contract=Monthly", "contract=One year", "contract=Two years"]
    indicators += ["region=north", "region=south", "region=(missing)"]
    assert result["columns"] == [*NUMBERS, "joined", *indicators]
    assert [each.name for each in field_table(result.run, "components")][1:] == result["columns"]
    days = (pd.to_datetime(FRAME.joined) - pd.Timestamp("1970-01-01")).dt.days
    expected = np.column_stack([FRAME[NUMBERS], days, pd.get_dummies(FRAME.contract)])
    assert_allclose(result["reconstruction"][:, :7], expected, atol=1e-7)
    (warning,) = result.warnings
    assert "'id', 'note' (identifiers or free text); 'churn' (the label)" in warning


def test_a_dropped_column_is_encoded_only_if_it_is_named():
    table = decode_table(encode_table(replace(TABLE, dropped=("contract", "joined"))))
    result = fit("kmeans", table, prepare=MIXED, n_clusters=3)
    assert result["columns"] == [*NUMBERS, "region=north", "region=south", "region=(missing)"]
    assert "'contract', 'joined' (set aside)" in result.warnings[0]
    groups = operate(result.run, "profile", result.run, 1).fields["groups"]
    assert "contract" in {each["column"] for group in groups for each in group["categories"]}
    named = fit("pca", table, prepare={"encode": True, "columns": ["calls", "joined"]})
    assert named["columns"] == ["calls", "joined"]


def test_amounts_are_logged_but_dates_and_indicators_are_not():
    steps = {"columns": ["contract", "joined", "calls"], "encode": True, "log1p": True}
    rows = fit("pca", TABLE, prepare=steps).run.prepared.matrix.dense()
    assert_allclose(rows[:, 0], np.log1p(FRAME.calls))
    assert rows[:, 1].min() > 18_000
    assert_array_equal(rows[:, 2:], pd.get_dummies(FRAME.contract))


def test_a_rare_category_is_named_where_it_is_weighted():
    table = as_table(FRAME.assign(region=["moon", *FRAME.region[1:]]))
    assert any("'region=moon'" in each for each in fit("pca", table, prepare=MIXED).warnings)
    assert not any("moon" in each for each in fit("pca", table, prepare={"encode": True}).warnings)


def test_new_rows_may_be_reordered_lack_unused_columns_and_have_unseen_categories():
    result = fit("pca", TABLE, prepare=MIXED)
    new = FRAME[:4].drop(columns=["id", "note", "churn"]).iloc[:, ::-1]
    new.loc[0, "contract"] = FRAME.contract[0].upper()
    new.loc[3, "contract"] = "Lifetime"
    for model in (result.run, saved(result)):
        run = transformed(model, as_table(new))
        assert_allclose(run.fields["embedding"][:3], result["embedding"][:3])
        assert_array_equal(run.model.last.preparation.in_units(run.given).matrix.dense()[3, 4:7], 0)
        (warning,) = run.warnings
        assert warning.startswith("1 row(s)")
        assert "'contract=Lifetime'" in warning
    with pytest.raises(InputError, match=r"lack the column\(s\) 'region'"):
        transformed(result.run, as_table(new.drop(columns="region")))


def test_categories_match_where_a_new_file_was_read_as_numbers():
    frame = pd.DataFrame({"x": np.arange(9.0), "grade": ["01", "02", "none"] * 3})
    result = fit("pca", as_table(frame), prepare=MIXED)
    run = transformed(result.run, as_table(pd.DataFrame({"grade": [1, 2], "x": [0, 1]})))
    assert_allclose(run.fields["embedding"], result["embedding"][:2])
    assert not run.warnings


def test_a_table_of_categories_alone_can_be_clustered():
    table = as_table(FRAME[["contract", "region"]])
    result = fit("kmeans", table, prepare=MIXED | {"missing": "mean"}, n_clusters=3)
    assert_array_equal(transformed(saved(result), table).fields["labels"], result["labels"])
    profile = operate(result.run, "profile", result.run, 1)
    assert profile.fields["groups"][0]["categories"]
    assert [each.name for each in field_table(profile, "means")] == ["group"]
    with pytest.raises(InputError, match=r"prepare\.encode"):
        fit("kmeans", table, n_clusters=3)


def test_missing_looks_only_at_the_columns_in_use():
    frame = FRAME.copy()
    frame.loc[3, "spend"], frame.loc[5, "joined"] = np.nan, None
    table = as_table(frame)
    result = fit("pca", table, prepare={"columns": ["calls", "tenure"]})
    assert_allclose(result.transform(table), result["embedding"])
    steps = {"columns": ["calls", "joined"], "encode": True, "missing": "drop"}
    assert np.setdiff1d(np.arange(len(frame)), fit("pca", table, prepare=steps)["rows"]) == [5]
    with pytest.raises(InputError, match="row 4, column 'spend'"):
        fit("pca", table, prepare={"columns": ["calls", "spend"]})


def test_columns_come_from_the_annotations_and_the_label_too():
    table = Table.of(FRAME[["spend"]], columns=["spend"], annotations={"n": FRAME.calls.to_numpy()})
    result = fit("pca", table, FRAME.tenure, prepare={"columns": ["label", "N", "spend"]})
    assert result["columns"] == ["label", "n", "spend"]
    assert_allclose(result["mean"], FRAME[["tenure", "calls", "spend"]].mean())
    named = fit("pca", TABLE, prepare={"columns": ["spend", "churn"], "encode": True})
    assert named["columns"] == ["spend", "churn=no", "churn=yes"]


def test_unnamed_rows_may_have_the_sources_columns_or_those_in_use():
    result = fit("pca", COUNTS[:, :4], prepare={"columns": ["x4", "x2"]})
    for rows in (COUNTS[:, :4], COUNTS[:, [3, 1]]):
        assert_allclose(result.transform(rows), result["embedding"])
    with pytest.raises(InputError, match="fitted on 4, of which it uses 2"):
        result.transform(COUNTS[:, :3])


def test_a_saved_model_says_nothing_of_unused_columns_or_rows():
    steps = {"columns": ["tenure", "contract"], "encode": True, "subset": list(range(117, 190))}
    content = dump_model(fit("kmeans", fit("pca", TABLE, prepare=steps), n_clusters=2).run.model)
    assert b"One year" in content
    for secret in (b"spend", b"region", b"north", b"churn", b"C0007", b"117,118"):
        assert secret not in content


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ({"columns": ["tenur"]}, "Did you mean 'tenure'"),
        ({"columns": ["spend", "Spend"]}, "twice"),
        ({"columns": ["contract"]}, r"set prepare\.encode"),
        ({"columns": ["region"], "encode": True, "normalize": "l2"}, "none is in use"),
        ({"top_variable": 4}, "only 3 numeric"),
        ({"subset": [0, 200]}, "from 0 to 199"),
        ({"encode": True, "pca": 11}, "from 1 to 10"),
    ],
)
def test_what_cannot_work_is_refused_by_the_plan(steps, message):
    with pytest.raises(InputError, match=message):
        plan(FitSpec(method="pca", prepare=Prepare(**steps)), Inputs(Dataset(TABLE)))


@pytest.mark.parametrize("columns", [None, ["contract", "spend"]])
def test_a_summary_that_lists_no_side_columns_can_be_encoded(columns):
    old = Dataset(TABLE)
    old.summary = Summary(n_rows=len(FRAME), n_columns=3, columns=NUMBERS)
    steps = MIXED | {"columns": columns}
    result = fit("pca", old, prepare=steps, n_components=4)
    assert_array_equal(
        result["embedding"], fit("pca", TABLE, prepare=steps, n_components=4)["embedding"]
    )
    assert_allclose(result.transform(old), result["embedding"], atol=1e-12)
    start = result.run.prepared.matrix.dense()[:3]
    assert fit("kmeans", old, prepare=steps, n_clusters=3, init=start)["converged"]


def test_a_subset_counts_in_the_source_on_a_chain_too():
    first = fit("pca", TABLE, prepare={"rows": [50, 200], "subset": list(range(0, 200, 2))})
    second = fit("pca", first, prepare={"subset": [198, 52, 53, 60, 60, 2]})
    assert second.run.rows.source_indices.tolist() == [52, 60, 198]
    with pytest.raises(InputError, match="None of the rows"):
        fit("pca", first, prepare={"subset": [1, 3, 5]})


def seurat_choice(normalized, count):
    genes = pd.DataFrame({"mean": normalized.mean(axis=0), "var": normalized.var(axis=0, ddof=1)})
    dispersions = np.log((genes["var"] / genes["mean"]).where(genes["var"] > 0))
    peers = dispersions.groupby(pd.cut(np.log1p(genes["mean"]), 20), observed=True)
    scores = (dispersions - peers.transform("mean")) / peers.transform("std")
    return sorted(scores.mask(peers.transform("count") == 1, 1).nlargest(count).index)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("normalize", ["total", None])
def test_top_variable_keeps_the_most_dispersed_columns_and_repeats_on_new_rows(form, normalize):
    totals = COUNTS.sum(axis=1, keepdims=True)
    normalized = COUNTS / totals * np.median(totals) if normalize else COUNTS
    kept = seurat_choice(normalized, 40)
    table = Table.of(form(COUNTS), columns=[f"gene {at}." for at in range(300)])
    result = fit("pca", table, prepare={"normalize": normalize, "log1p": True, "top_variable": 40})
    assert result["columns"] == [table.columns[at] for at in kept]
    assert result.run.prepared.matrix.is_sparse == table.matrix.is_sparse
    assert_allclose(result.run.prepared.matrix.dense(), np.log1p(normalized[:, kept]))
    # Only a row's total needs the other columns.
    needed = np.arange(300)[::-1] if normalize else kept
    new = Table.of(form(COUNTS[:, needed]), columns=[table.columns[at] for at in needed])
    assert_allclose(transformed(saved(result), new).fields["embedding"], result["embedding"])
    assert dump_model(result.run.model).count(b"gene ") == len(needed)
