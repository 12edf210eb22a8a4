"""`import lowdim`, in this process."""

import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import algorithms
import lowdim

pytestmark = pytest.mark.filterwarnings("ignore::lowdim.LowdimWarning")

ROWS = np.random.default_rng(0).normal(size=(40, 5))
DROP = {"missing": "drop", "standardize": True}


@pytest.mark.slow
def test_importing_loads_nothing_and_the_optional_libraries_are_never_needed():
    script = """
import sys, lowdim
assert not {"numpy", "httpx", "pydantic"} & sys.modules.keys()
sys.modules.update(pandas=None, sklearn=None, anndata=None)
from lowdim import *
print(type(fit("pca", [[1, 2], [3, 5], [4, 4]]).to_frame()).__module__)
lowdim.Estimator
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.stdout.startswith("polars"), ended.stderr
    assert ended.stderr.endswith("pip install scikit-learn\n")


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, sparse.csr_array, pd.DataFrame])
def test_a_matrix_in_any_form_gives_the_bytes_of_the_algorithms(form):
    expected = algorithms.fit("pca", form(ROWS))["embedding"]
    assert lowdim.fit("pca", form(ROWS))["embedding"].tobytes() == expected.tobytes()


def test_a_frame_is_understood_as_its_file_is(customers, tmp_path):
    customers.to_csv(tmp_path / "customers.csv")
    of_frame, of_file = lowdim.read(customers), lowdim.read(tmp_path / "customers.csv")
    assert of_frame.columns == of_file.columns == ["spend", "visits"]
    assert of_frame.annotations == of_file.annotations
    assert "60 rows × 2 columns" in repr(of_frame)
    assert b"basic" in of_frame.plot(columns=["visits", "spend"], color="plan", dpi=50).svg
    assert lowdim.read(customers, labels="plan").label == "plan"
    first, second = (lowdim.fit("pca", each, prepare=DROP) for each in (of_frame, of_file))
    assert np.array_equal(first["embedding"], second["embedding"])


def test_a_column_is_drawn_though_its_name_holds_a_comma():
    source = lowdim.read(pd.DataFrame(ROWS[:, :3], columns=["a", "b", "length, cm"]))
    assert b">length, cm<" in source.plot(columns=["length, cm", "a"], dpi=50).svg


def test_a_chain_comes_back_with_the_frames_index_and_its_left_out_rows(customers):
    reduced = lowdim.fit("pca", customers, prepare=DROP)
    clusters = lowdim.fit("kmeans", reduced, n_clusters=3)
    table = clusters.to_frame()
    assert table.index.equals(customers.index)
    assert list(table) == ["row", "plan", "region", "joined", "pca_1", "pca_2", "cluster"]
    assert table["cluster"].dtype == "Int64"
    assert table.loc["c4", ["pca_1", "cluster"]].isna().all()
    assert table["cluster"].dropna().tolist() == clusters["labels"].tolist()
    assert reduced.to_frame(clusters, features=True)["spend"].equals(customers["spend"])
    assert clusters.transform(customers).tolist() == table["cluster"].fillna(-1).tolist()


@pytest.mark.parametrize(
    "index",
    [
        [7] * 40,
        pd.date_range("2020", periods=40),
        pd.MultiIndex.from_product([range(20), ["a", "b"]]),
    ],
)
def test_any_index_comes_back_as_it_was(index):
    frame = pd.DataFrame(ROWS, index, list("vwxyz"))
    table = lowdim.fit("pca", frame).to_frame()
    assert table.index.equals(frame.index)
    assert list(table) == ["row", "pca_1", "pca_2"]


def test_a_transposed_frame_does_not_get_the_index_of_its_columns():
    frame = pd.DataFrame(ROWS[:3, :3], list("abc"), list("xyz"))
    table = lowdim.fit("pca", lowdim.read(frame, transpose=True)).to_frame()
    assert (table.index.tolist(), table["row_names"].tolist()) == ([0, 1, 2], list("xyz"))


@pytest.mark.slow
def test_cell_rangers_folder_is_read_and_any_other_is_refused(tmp_path):
    (tmp_path / "matrix.mtx").write_text(
        "%%MatrixMarket matrix coordinate integer general\n2 3 2\n1 1 5\n2 3 7\n"
    )
    (tmp_path / "barcodes.tsv").write_text("AAA\nCCC\nGGG\n")
    with pytest.raises(lowdim.InputError, match="is a folder"):
        lowdim.read(tmp_path)
    (tmp_path / "features.tsv").write_text("E1\tLYZ\nE2\tCD79A\n")
    cells = lowdim.read(tmp_path)
    assert (cells.shape, cells.columns) == ((3, 2), ["LYZ", "CD79A"])


def test_a_polars_frame_comes_back_as_one():
    result = lowdim.fit("pca", pl.DataFrame(ROWS, list("vwxyz")))
    assert isinstance(result.to_frame(), pl.DataFrame)
    assert isinstance(result.to_frame(library="pandas"), pd.DataFrame)


def test_a_sweep_goes_on_with_its_recommended_value(customers):
    sweep = lowdim.sweep("kmeans", customers, over={"n_clusters": range(2, 6)}, prepare=DROP)
    assert sweep["recommended"] == sweep.best.params["n_clusters"] == 3
    assert [each.params["n_clusters"] for each in sweep.fits] == [2, 3, 4, 5]
    assert sweep.best.to_frame().index.equals(customers.index)
    assert "recommended" in next(line for line in repr(sweep).splitlines() if line[:2] == "3 ")
    with pytest.raises(lowdim.InputError, match="its best"):
        lowdim.fit("pca", sweep)


def test_a_profile_explains_clusters_and_a_mask_chooses_one(customers):
    clusters = lowdim.fit("kmeans", customers, n_clusters=3, prepare=DROP)
    profile = clusters.profile(top=1)
    plans = [group["categories"][0]["value"] for group in profile["groups"]]
    assert sorted(plans) == ["=max", "basic", "plus"]
    assert "plan = basic" in repr(profile)
    mask = clusters.to_frame()["cluster"] == plans.index("plus")  # missing for the dropped row
    table = lowdim.fit("pca", customers, prepare={"subset": mask}).to_frame()
    assert table.dropna()["plan"].tolist() == ["plus"] * 19
    with pytest.raises(lowdim.InputError, match="59 values, but the source has 60"):
        lowdim.fit("pca", customers, prepare={"subset": clusters["labels"] == 0})
    with pytest.raises(lowdim.InputError, match="another order"):
        lowdim.fit("pca", customers, prepare={"subset": mask.sort_values()})


def test_a_saved_or_pickled_chain_places_new_rows_alike(customers, tmp_path):
    clusters = lowdim.fit("kmeans", lowdim.fit("pca", customers, prepare=DROP), n_clusters=3)
    clusters.save(tmp_path / "segments.lowdim")
    new = customers.iloc[:10, ::-1]
    expected = clusters.apply(new).to_frame()
    assert expected.index.equals(new.index)
    for model in (lowdim.load(tmp_path / "segments.lowdim"), pickle.loads(pickle.dumps(clusters))):
        assert model.apply(new).to_frame().equals(expected)


def test_each_warning_is_issued_once_at_the_callers_line(customers):
    with warnings.catch_warnings(record=True) as issued:
        warnings.simplefilter("always")
        reduced = lowdim.fit("pca", lowdim.read(customers), prepare=DROP)
        clusters = lowdim.fit("kmeans", reduced, n_clusters=3)
    assert [str(each.message) for each in issued] == clusters.warnings != []
    assert {(each.category, each.filename) for each in issued} == {(lowdim.LowdimWarning, __file__)}


def test_a_refusal_comes_with_the_warnings_that_may_explain_it(customers):
    with pytest.warns(lowdim.LowdimWarning, match="plan"), pytest.raises(lowdim.InputError):
        lowdim.fit("lda", customers, prepare=DROP)


def test_a_result_shows_its_summary_and_its_map(customers, tmp_path):
    reduced = lowdim.fit("pca", customers, prepare=DROP)
    clusters = lowdim.fit("kmeans", reduced, n_clusters=3)
    assert "59 of 60 rows" in repr(reduced)
    assert "cluster sizes" in repr(clusters)
    assert "data:image/png" in clusters._repr_html_()
    reduced.plot(color=clusters, axes=(2, 1), title="Segments").save(tmp_path / "map.svg")
    assert "Segments" in (tmp_path / "map.svg").read_text()
    with pytest.raises(lowdim.InputError, match=r"\.png, \.svg"):
        reduced.plot(dpi=50).save(tmp_path / "map.jpg")


def test_changing_the_data_or_a_field_afterwards_changes_no_model():
    rows = ROWS.copy()
    result = lowdim.fit("kernel_pca", rows)
    expected = result.transform(ROWS)
    rows[:], result["embedding"][:] = 0, 0
    assert np.array_equal(result.transform(ROWS), expected)


def test_codes_are_decoded_and_answers_checked():
    result = lowdim.fit("pca", ROWS, n_components=5)
    assert np.allclose(result.reconstruct(result.transform(ROWS)), ROWS)
    assert result.check({"embedding": -result["embedding"]})["passed"]


@pytest.mark.parametrize("encode", [False, True])
def test_encode_is_recommended_once_and_only_to_a_job_without_it(customers, encode):
    with warnings.catch_warnings(record=True, action="always") as issued:
        reduced = lowdim.fit("pca", customers, prepare=DROP | {"encode": encode})
        chained = lowdim.fit("pca", reduced)
    for messages in ([str(each.message) for each in issued], chained.warnings):
        assert sum("prepare.encode" in each for each in messages) == (not encode)
    assert not any("prepare.encode" in each for each in chained.apply(customers).warnings)


def test_a_printed_profile_names_the_missing_category(customers):
    customers["plan"] = customers.plan.mask(customers.plan == "plus")
    clusters = lowdim.fit("kmeans", customers, n_clusters=3, prepare=DROP)
    assert "plan = (missing)" in repr(clusters.profile())


def test_a_printed_profile_shows_dates_as_dates(customers):
    profile = lowdim.fit("pca", customers, prepare=DROP | {"encode": True}).profile(by="plan")
    joined = customers.joined[customers.plan == "basic"].mean()
    assert f"{joined:%Y-%m-%d}" in repr(profile)
