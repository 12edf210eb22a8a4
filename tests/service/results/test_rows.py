"""The rows table, and the other downloads that say which rows they hold."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lowdim
from tests.servers import WAIT, problem
from tests.servers import lowdim as command

RANDOM = np.random.default_rng(0)
GAPS = [3, 17, 18]
CUSTOMERS = pd.DataFrame(
    {
        "name": [f"c{number}" for number in range(40)],
        "note": ["=1+1", None, "a, b", "日本語"] * 10,
        "age": (30 + np.arange(40) % 2 * 30 + RANDOM.integers(5, size=40)).astype(float),
        "income": (RANDOM.normal(size=40) + np.arange(40) % 2 * 9).round(3),
        "visits": RANDOM.integers(9, size=40),
        "class": ["x", "y"] * 20,
    }
)
CUSTOMERS.loc[GAPS, "age"] = np.nan
CSV = CUSTOMERS.to_csv(index=False).encode()
STEPS = {"missing": "drop", "standardize": True}
READERS = {
    "csv": pl.read_csv,
    "json": pl.read_json,
    "parquet": pl.read_parquet,
    "xlsx": pl.read_excel,
}


@pytest.fixture(scope="module")
def jobs(server):
    dataset = server.client.upload(CSV, label="class")
    reduced = server.client.run(method="pca", dataset=dataset["id"], prepare=STEPS)
    clustered = server.client.run(
        method="kmeans", dataset=reduced["id"], params={"n_clusters": 2}, prepare={"sample": 30}
    )
    return dataset, reduced, clustered


def rows_of(client, job, format="csv", **query):
    reply = client.get(f"/v1/jobs/{job['id']}/rows.{format}", params=query)
    assert reply.status_code == 200, reply.text
    return READERS[format](io.BytesIO(reply.content))


@pytest.mark.parametrize("format", READERS)
def test_every_row_of_the_file_keeps_its_line(client, jobs, format):
    _, reduced, clustered = jobs
    table = rows_of(client, clustered, format, features=True)
    own = ["name", "class", "note", "age", "income", "visits"]
    assert table.columns == ["row", *own, "pca_1", "pca_2", "cluster"]
    assert table["row"].to_list() == list(range(1, 41))
    for name in own:
        expected = [None if pd.isna(cell) else cell for cell in CUSTOMERS[name]]
        expected = ["'=1+1" if cell == "=1+1" and format == "csv" else cell for cell in expected]
        assert table[name].to_list() == expected
    mapped = np.array(reduced["result"]["rows"])
    assert table["pca_1"].is_null().arg_true().to_list() == GAPS
    np.testing.assert_allclose(
        table[mapped, "pca_1":"pca_2"], reduced["result"]["embedding"], 1e-14
    )
    kept = mapped[clustered["result"]["rows"]]
    assert table["cluster"].is_not_null().arg_true().to_list() == kept.tolist()
    assert table["cluster"][kept].to_list() == clustered["result"]["labels"]
    assert table["cluster"].dtype.is_integer()
    assert table["age"].dtype.is_integer()


def test_other_jobs_on_the_source_add_their_columns(client, jobs):
    dataset, reduced, clustered = jobs
    other = client.run(method="gmm", dataset=dataset["id"], params={"n_clusters": 2}, prepare=STEPS)
    table = rows_of(client, clustered, **{"with": f"{other['id']},{reduced['id']}"})
    assert table.columns[-4:] == ["pca_1", "pca_2", "cluster", "cluster_2"]
    assert table["cluster_2"].drop_nulls().to_list() == other["result"]["labels"]
    stranger = client.run(method="pca", data=RANDOM.normal(size=(40, 3)))
    refused = client.get(clustered["links"]["rows"], params={"with": stranger["id"]})
    assert "same dataset" in problem(refused, 422)["detail"]


@pytest.mark.filterwarnings("ignore::lowdim.LowdimWarning")
@pytest.mark.parametrize("format", READERS)
def test_unnamed_annotations_keep_a_column_each(tmp_path, format):
    (tmp_path / "t.csv").write_text("a,,b,\n1,p,2,k\n3,p,5,m\n6,q,7,m\n")
    path = tmp_path / f"rows.{format}"
    lowdim.fit("pca", lowdim.read(tmp_path / "t.csv", label="none")).save_rows(path)
    assert READERS[format](path)["x2", "x4"].rows() == [("p", "k"), ("p", "m"), ("q", "m")]


def test_a_job_warns_of_dropped_rows_and_its_chain_carries_that(jobs):
    _, reduced, clustered = jobs
    warning = "3 of 40 rows were left out for missing values, in column 'age' (3)."
    assert warning in reduced["warnings"]
    assert warning in clustered["warnings"]


def test_a_job_carries_its_datasets_warnings(client):
    dataset = client.upload(b"a,b,kind\n1,2,x\n3,5,y\n6,7,x\n8,1,y\n")
    assert dataset["warnings"]
    assert client.run(method="pca", dataset=dataset["id"])["warnings"] == dataset["warnings"]


def test_row_numbers_stand_in_for_names_where_rows_were_left_out(client):
    rows = RANDOM.normal(size=(30, 3))
    sampled = client.run(method="pca", data=rows, prepare={"sample": 20})
    clustered = client.run(method="kmeans", dataset=sampled["id"], params={"n_clusters": 2})
    labels = pl.read_csv(client.get(f"{clustered['links']['result']}/labels.csv").content)
    assert labels.columns == ["row", "labels"]
    assert labels["row"].to_list() == [index + 1 for index in sampled["result"]["rows"]]
    whole = client.run(method="pca", data=rows)
    assert client.get(f"{whole['links']['result']}/embedding.csv").text.startswith("pca_1,pca_2\n")


def test_a_saved_model_gives_the_services_rows_table(client, jobs, tmp_path):
    clustered, model, new = jobs[2], tmp_path / "segments.lowdim", tmp_path / "new.csv"
    CUSTOMERS[["name", "visits", "income", "age"]][:6].to_csv(new, index=False)
    reply = client.post(
        clustered["links"]["transform"], files={"file": new.read_bytes()}, headers=WAIT
    )
    placed = client.wait(reply.json())
    assert placed["result"]["rows"] == [0, 1, 2, 4, 5]
    table = rows_of(client, placed)
    assert table.columns[:5] == ["row", "name", "pca_1", "pca_2", "cluster"]
    np.testing.assert_allclose(
        table["pca_1"].drop_nulls(), rows_of(client, jobs[1])["pca_1"][:6].drop_nulls()
    )

    model.write_bytes(client.get(clustered["links"]["model"]).content)
    assert command("transform", model, new).stdout == client.get(placed["links"]["rows"]).text
    with pytest.warns(lowdim.LowdimWarning):
        clusters = lowdim.load(model).transform(new)
    assert clusters.tolist() == table["cluster"].fill_null(-1).to_list()


def test_an_ambiguous_transform_is_refused_until_input_decides(client):
    rows = RANDOM.normal(size=(30, 3)) + 100
    reduced = client.run(method="pca", data=rows, params={"n_components": 3})
    clustered = client.run(method="kmeans", dataset=reduced["id"], params={"n_clusters": 3})
    path = clustered["links"]["transform"]
    assert client.refusal(path, data=rows)["errors"][0]["pointer"] == "/input"
    placed = client.run(path, data=rows, input="source")
    assert (placed["input"], placed["result"]["labels"]) == (
        "source",
        clustered["result"]["labels"],
    )


def test_a_map_of_a_job_is_coloured_by_a_column_of_the_source(client, jobs):
    mapped = client.run(method="tsne", dataset=jobs[1]["id"], prepare={"sample": 30})
    plot = client.get(f"/v1/jobs/{mapped['id']}/plots/embedding.svg", params={"color": "income"})
    assert plot.status_code == 200, plot.text
    assert ">income<" in plot.text


def test_jobs_without_rows_or_a_model_say_so(client, jobs):
    sweep = client.run(
        "/v1/sweeps", method="kmeans", dataset=jobs[1]["id"], over={"n_clusters": [2]}
    )
    assert (
        "sweep has no result for each row"
        in problem(client.get(f"/v1/jobs/{sweep['id']}/rows.csv"), 422)["detail"]
    )
    assert "no single model" in problem(client.get(f"/v1/jobs/{sweep['id']}/model"), 422)["detail"]
    mapped = client.run(method="sne", dataset=jobs[1]["id"], params={"iterations": 5})
    assert "model" not in mapped["links"]
    assert (
        "cannot transform" in problem(client.get(f"/v1/jobs/{mapped['id']}/model"), 422)["detail"]
    )


def test_a_wide_result_downloads_as_csv(client):
    job = client.run(method="pca", data=RANDOM.normal(size=(4, 1500)))
    table = pl.read_csv(client.get(f"{job['links']['result']}/components.csv").content)
    assert table.drop("component").to_numpy().tolist() == job["result"]["components"]
