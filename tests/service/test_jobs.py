"""Submitting, following, fetching and deleting jobs."""

import io
import json
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from algorithms import METHODS, fit
from service.http.replies import Identity
from tests.servers import ENDLESS, WAIT, problem, until

ROWS = np.random.default_rng(0).normal(size=(30, 4))
CSV = b"name,a,b,class\nAnn,1,2,x\n=cmd(),3,5,y\nCy,6,7,@x\nDi,2,9,y\n"


def test_one_form_gives_a_result(client):
    reply = client.post(
        "/v1/jobs?include=result",
        files={"file": ("people.csv", CSV)},
        data={"method": "pca", "params": '{"n_components": 1}', "seed": "3", "name": "mine"},
        headers=WAIT,
    )
    job = reply.json()
    assert (reply.status_code, job["status"], job["name"]) == (200, "succeeded", "mine")
    assert reply.headers["location"] == job["links"]["self"]
    assert np.shape(job["result"]["embedding"]) == (4, 1)
    assert job["params"]["variant"] == "demeaned"
    assert set(job["timings"]) == {"load", "compute", "store"}
    times = [
        datetime.fromisoformat(job[f"{each}_at"]) for each in ("created", "started", "finished")
    ]
    assert times == sorted(times)
    assert job["created_at"].endswith("Z")


@pytest.mark.parametrize("method", METHODS)
def test_each_documented_example_gives_the_bytes_that_python_gives(client, method):
    body = client.get("/openapi.json").json()["paths"]["/v1/jobs"]["post"]["requestBody"]
    example = body["content"]["application/json"]["examples"][method]["value"]
    job = client.run(**example)
    expected = fit(method, example["data"], example["labels"], **example["params"])
    assert job["params"] == expected.params
    assert job["result"] == {name: np.asarray(value).tolist() for name, value in expected.items()}
    for path in job["links"]["plots"].values():
        assert client.get(path).content.startswith(b"\x89PNG")
    for name, value in job["result"].items():
        path = f"{job['links']['result']}/{name}"
        assert client.get(f"{path}.json").json() == value
        assert client.get(f"{path}.csv").status_code == 200
        if value is not None:
            assert np.load(io.BytesIO(client.get(f"{path}.npy").content)).tolist() == value


def test_a_large_result_has_the_same_shape_and_numbers_as_a_small_one(client):
    rows = np.random.default_rng(1).normal(size=(40_000, 5))
    job = client.run(method="pca", data=rows, extras=["reconstruction"])
    expected = fit("pca", rows, extras=["reconstruction"])
    assert np.array_equal(job["result"]["reconstruction"], expected["reconstruction"])
    text = client.get(f"{job['links']['result']}/embedding.csv").text
    assert np.array_equal(np.loadtxt(text.splitlines()[1:], delimiter=","), expected["embedding"])


def test_an_array_of_many_chunks_downloads_as_the_npy_that_numpy_writes(client):
    rows = np.random.default_rng(1).random((300_000, 4))
    file, expected = io.BytesIO(), io.BytesIO()
    np.save(file, rows)
    job = client.submit(method="pca", dataset=client.upload(file.getvalue())["id"])
    path = client.get(job["links"]["self"], headers=WAIT).json()["links"]["result"]
    np.save(expected, fit("pca", rows)["embedding"])
    assert client.get(f"{path}/embedding.npy").content == expected.getvalue()


def test_a_time_at_a_whole_second_keeps_its_fraction():
    identity = Identity(id="job", name=None, bytes=0, created_at="2027-01-02T03:04:05Z")
    assert '"2027-01-02T03:04:05.000000Z"' in identity.model_dump_json()


def test_fields_can_be_chosen(client):
    path = client.run(method="pca", data=ROWS)["links"]["result"]
    assert list(client.get(path, params={"fields": "mean,knee"}).json()) == ["mean", "knee"]
    assert "embedding" in problem(client.get(path, params={"fields": "nope"}), 422)["detail"]
    assert "extras" in problem(client.get(f"{path}/covariance.npy"), 404)["detail"]


def test_csv_names_its_rows_and_holds_no_formula(client):
    job = client.run(method="pca", dataset=client.upload(CSV)["id"], prepare={"rows": [1, 4]})
    table = pd.read_csv(io.BytesIO(client.get(f"{job['links']['result']}/embedding.csv").content))
    assert list(table) == ["name", "pca_1", "pca_2", "class"]
    assert list(table["name"]) == ["'=cmd()", "Cy", "Di"]
    assert list(table["class"]) == ["y", "'@x", "y"]
    components = client.get(f"{job['links']['result']}/components.csv").text
    assert components.startswith("component,a,b\npca_1,")
    annotations = client.get(job["links"]["annotations"]).json()
    assert annotations["labels"] == ["y", "@x", "y"]
    assert annotations["row_names"] == ["=cmd()", "Cy", "Di"]


@pytest.mark.parametrize(
    ("changes", "pointer", "words"),
    [
        ({"method": "isomap"}, "/method", "tsne"),
        ({"method": None}, "/method", "required"),
        ({"colour": 1}, "/colour", "colour"),
        ({"params": {"n_component": 1}}, "/params/n_component", "n_components"),
        ({"params": {"n_components": 5}}, "/params/n_components", "1 to 4"),
        ({"params": {"variant": "x"}}, "/params/variant", "demeaned"),
        ({"prepare": {"rows": [5, 99]}}, "/prepare/rows", "30"),
        ({"prepare": {"pca": 9}}, "/prepare/pca", "1 to 4"),
        ({"prepare": {"center": True}}, "/prepare/center", "standardize"),
        ({"extras": ["scatter"]}, "/extras/0", "covariance"),
        ({"data": None}, "/dataset", "exactly one"),
        ({"dataset": "x"}, "/dataset", "exactly one"),
        ({"labels": [1, 2]}, "/labels", "30 rows"),
        ({"data": [[1, 2], [3, None]]}, "/prepare/missing", "row 2, column 2"),
        ({"method": "kmeans"}, "/params/n_clusters", "required"),
        ({"method": "tsne", "params": {"perplexity": 29}}, "/params/perplexity", "29"),
    ],
)
def test_bad_input_is_refused_by_name_and_stores_nothing(client, changes, pointer, words):
    newest = client.get("/v1/jobs?limit=1").json()["items"]
    refusal = client.refusal(**{"method": "pca", "data": ROWS} | changes)
    assert refusal["errors"][0]["pointer"] == pointer
    assert words in refusal["detail"]
    after = client.get("/v1/jobs?limit=1").json()["items"]
    assert [job["id"] for job in after] == [job["id"] for job in newest]


@pytest.mark.parametrize("body", [b"", b"[]", b"{", b'{"data": [[NaN]]}', b"[" * 5000, b"\xff"])
def test_a_body_that_is_no_json_object_is_refused(client, body):
    problem(client.post("/v1/jobs", content=body), 422)


def test_unknown_ids_calls_and_options_are_problems(client):
    problem(client.get("/v1/jobs/job_0"), 404)
    client.refusal(status=404, method="pca", dataset="dataset_0")
    problem(client.get("/v1/nothing"), 404)
    problem(client.put("/v1/jobs"), 405)
    assert "state" in problem(client.get("/v1/jobs?state=failed"), 422)["detail"]


def test_what_only_the_values_show_fails_the_job_with_its_cause(client):
    job = client.wait(client.submit(method="pca", data=ROWS, prepare={"log1p": True}))
    assert (job["status"], job["error"]["status"]) == ("failed", 422)
    assert "log1p" in problem(client.get(job["links"]["result"]), 409)["detail"]


def test_missing_values_are_dropped_or_filled_on_request(client):
    data = [[1, 2], [3, None], [5, 4], [0, 9]]
    dropped = client.run(method="pca", data=data, prepare={"missing": "drop"})["result"]
    assert dropped["rows"] == [0, 2, 3]
    filled = client.run(method="pca", data=data, prepare={"missing": "mean"})["result"]
    assert filled["mean"] == pytest.approx([2.25, 5])


def read_events(reply):
    lines = (line for line in reply.iter_lines() if line.startswith(("event", "data")))
    for name, data in zip(lines, lines, strict=True):
        yield name.removeprefix("event: "), json.loads(data.removeprefix("data: "))


def test_events_show_progress_until_a_cancel_ends_them(client):
    job = client.submit(**ENDLESS)
    assert client.get(job["links"]["self"], headers={"Prefer": "wait=0.1"}).status_code == 200
    problem(client.get(job["links"]["result"]), 409)
    with client.stream("GET", job["links"]["events"]) as reply:
        events = read_events(reply)
        running = next(job for _, job in events if job["progress"]["cost"] is not None)
        assert running["status"] == "running"
        assert client.post(job["links"]["cancel"]).json()["status"] == "canceled"
        *before, (last, ended) = events
    assert {name for name, _ in before} <= {"progress"}
    assert (last, ended["status"]) == ("done", "canceled")


def test_a_late_listener_gets_done_at_once(client):
    job = client.run(method="pca", data=ROWS)
    with client.stream("GET", job["links"]["events"]) as reply:
        assert [name for name, _ in read_events(reply)] == ["done"]
    assert client.post(f"/v1/jobs/{job['id']}/cancel").json()["status"] == "succeeded"


def test_a_small_job_does_not_wait_behind_a_heavy_one(client):
    heavy = client.post(
        "/v1/jobs",
        json=ENDLESS | {"data": ENDLESS["data"].tolist()},
        headers={"Prefer": "wait=0.1"},
    )
    assert heavy.status_code == 202
    until(lambda: client.job(heavy.json())["status"] == "running")
    client.run(method="pca", data=ROWS)
    assert client.job(heavy.json())["status"] == "running"
    assert client.delete(heavy.headers["location"]).status_code == 204
    problem(client.get(heavy.headers["location"]), 404)


def test_lists_are_paged_newest_first(client):
    made = [client.run(method="pca", data=ROWS)["id"] for _ in range(3)]
    first = client.get("/v1/jobs", params={"limit": 2, "status": "succeeded"}).json()
    query = {"limit": 1, "status": "succeeded", "cursor": first["next"]}
    second = client.get("/v1/jobs", params=query).json()
    assert [job["id"] for job in first["items"] + second["items"]] == made[::-1]


def test_the_catalog_describes_every_method(client):
    described = {each["name"]: each for each in client.get("/v1/methods").json()["items"]}
    assert list(described) == list(METHODS)
    assert described["pca"]["operations"] == ["transform", "reconstruct", "check", "profile"]
    assert "perplexity" in described["tsne"]["params"]["properties"]
    assert client.get("/docs").status_code == 200
