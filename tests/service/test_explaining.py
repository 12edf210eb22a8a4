"""An analyst's whole jobs, over HTTP."""

import io
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.servers import WAIT
from tests.tables import customers

MIXED = {"encode": True, "standardize": True}


def sheets_of(client, job):
    """Each sheet's rows, without their empty cells, as the file itself has them."""
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"/v1/jobs/{job['id']}/rows.xlsx").content))

    def elements(part, tag):
        return ElementTree.fromstring(archive.read(f"xl/{part}.xml")).findall(f".//{{*}}{tag}")

    def value(cell):
        return (str if cell.get("t") == "inlineStr" else float)("".join(cell.itertext()))

    return {
        sheet.get("name"): [
            [value(cell) for cell in row if len(cell)]
            for row in elements(f"worksheets/sheet{sheet.get('sheetId')}", "row")
        ]
        for sheet in elements("workbook", "sheet")
    }


def as_csv(frame):
    return frame.to_csv(index=False).encode()


def test_customers_are_segmented_explained_and_scored(client):
    frame = customers().drop(columns="region").replace("Monthly", "=Monthly")
    dataset = client.upload(as_csv(frame), label="churn")["id"]
    over = {"n_clusters": [2, 3, 4]}
    sweep = client.run("/v1/sweeps", method="kmeans", dataset=dataset, prepare=MIXED, over=over)
    assert sweep["result"]["recommended"] == 3
    job = client.wait({"id": sweep["result"]["jobs"][1]})

    sheets = sheets_of(client, job)
    assert list(sheets) == ["Rows", "Clusters", "Profile"]
    assert [row[1] for row in sheets["Rows"][1:]] == frame.id.tolist()
    cluster, monthly = sheets["Rows"][1][-1], frame.contract == "=Monthly"
    (overview,) = (row for row in sheets["Clusters"] if row[0] == cluster)
    assert overview[1:3] == [monthly.sum(), pytest.approx(monthly.mean())]
    assert "contract is =Monthly: 100%, against 0%" in overview[3]
    assert set(overview[4].split(", ")) <= set(frame.id[monthly])
    traits = {row[2]: row[3:6] for row in sheets["Profile"] if row[0] == cluster}
    means = [pytest.approx(frame.spend[rows].mean()) for rows in (monthly, ~monthly)]
    assert traits["spend"] == ["higher", *means]
    assert traits["contract"] == ["=Monthly", 1, 0]
    days = (pd.to_datetime(frame.joined[monthly]) - pd.Timestamp("1899-12-30")).dt.days
    assert traits["joined"][:2] == ["later", pytest.approx(days.mean())]

    new = frame[:3].drop(columns=["churn", "note"]).iloc[:, ::-1]
    new.loc[2, ["contract", "spend"]] = "Lifetime", 900
    scored = client.post(
        job["links"]["transform"], files={"file": ("new.csv", as_csv(new))}, headers=WAIT
    ).json()
    assert any("'contract=Lifetime'" in each for each in scored["warnings"])
    rows = client.get(f"/v1/jobs/{scored['id']}/rows.json").json()
    assert [row["cluster"] for row in rows[:2]] == job["result"]["labels"][:2]
    assert [row["novelty"] == 1 for row in rows] == [False, False, True]
    assert sheets_of(client, scored)["Clusters"][0][1] == "Training rows"


def test_components_a_profile_and_their_plots_name_the_columns(client):
    dataset = client.upload(as_csv(customers(1500)), label="churn")["id"]
    steps = MIXED | {"pca": 4, "subset": list(range(1200))}
    job = client.run(method="pca", dataset=dataset, prepare=steps, extras=["column_correlations"])
    assert job["prepare"]["subset"] == "1,200 rows"
    lines = client.get(f"{job['links']['result']}/column_correlations.csv").text.splitlines()
    assert [line.split(",")[0] for line in lines] == ["column", *job["result"]["columns"]]
    assert "contract=One year" in job["result"]["columns"]
    header, *weights = sheets_of(client, job)["Components"]
    assert header == ["Column", "pca_1", "pca_2"]
    assert [row[0] for row in weights] == job["result"]["columns"]
    correlations = np.array(job["result"]["column_correlations"][:3])
    assert_allclose(
        [row[1:] for row in weights[:3]], correlations / np.sqrt(job["result"]["eigenvalues"])
    )

    profile = client.run(job["links"]["profile"], by="label", top=2)
    assert (profile["by"], profile["top"], profile["parent"]) == ("label", 2, job["id"])
    means = client.get(f"{profile['links']['result']}/means.csv").text.splitlines()
    assert (means[0], means[1][:3]) == ("group,tenure,spend,calls", "no,")
    assert client.get(f"{profile['links']['result']}/crosstab.csv").text.startswith("group,no,yes")
    assert "by" in client.refusal(job["links"]["profile"])["detail"]
    best = profile["result"]["groups"][0]["columns"][0]["name"]
    assert best in client.get(profile["links"]["plots"]["profile"].replace("png", "svg")).text
    scatter = client.get(f"/v1/datasets/{dataset}/plots/scatter.svg?axes=3,1&color=contract").text
    assert all(each in scatter for each in ("calls", "tenure", "Two years"))


def test_blood_cells_get_their_markers(client, real_file):
    dataset = client.upload(real_file("pbmc_counts.h5ad"))["id"]
    steps = {"normalize": "total", "log1p": True, "top_variable": 2000}
    reduced = client.run(method="pca", dataset=dataset, params={"n_components": 20}, prepare=steps)
    clusters = client.run(method="leiden", dataset=reduced["id"], params={"resolution": 0.1})
    groups = client.run(clusters["links"]["profile"])["result"]["groups"]
    markers = [{column["name"] for column in each["columns"]} for each in groups]
    assert any({"CD79A", "MS4A1"} <= each for each in markers)
    cluster = next(index for index, each in enumerate(markers) if "LYZ" in each)
    members = np.flatnonzero(np.equal(clusters["result"]["labels"], cluster))
    again = client.run(method="pca", dataset=dataset, prepare=steps | {"subset": members.tolist()})
    assert again["result"]["rows"] == members.tolist()
