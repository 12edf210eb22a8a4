"""Uploads, and what the API says of them."""

import gzip
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from tests.servers import WAIT, Server, is_gone, npy, problem, until

CSV = b"a,b,kind\n1,2,x\n3,,y\n6,7,x\n"


@pytest.mark.parametrize(
    "request_parts",
    [
        {"content": CSV},
        {"content": gzip.compress(CSV), "headers": {"Content-Type": "application/gzip"}},
        {"files": {"file": ("t.csv", CSV)}},
        {"files": {"file": ("t.csv", b"a,b\n1,2\n3,\n6,7\n"), "labels": ("y.txt", b"x\ny\nx\n")}},
        {
            "json": {
                "data": [[1, 2], [3, None], [6, 7]],
                "labels": list("xyx"),
                "columns": ["a", "b"],
            }
        },
    ],
    ids=["bytes", "gzip", "form", "two files", "json"],
)
def test_every_kind_of_body_is_understood_alike(client, request_parts):
    reply = client.post("/v1/datasets", **request_parts)
    dataset = reply.json()
    assert reply.status_code == 201, dataset
    assert dataset["preview"] == [[1, 2], [3, None], [6, 7]]
    assert (dataset["columns"], dataset["classes"], dataset["n_missing"]) == (
        ["a", "b"],
        ["x", "y"],
        1,
    )
    assert client.get(reply.headers["location"]).json() == dataset
    assert client.get("/v1/datasets?limit=1").json()["items"] == [dataset]


def test_options_come_in_the_query_or_the_form(client):
    by_query = client.upload(CSV, drop=" B ", label="none", name="mine")
    by_form = client.post("/v1/datasets", files={"file": CSV}, data={"drop": "b", "label": "none"})
    for dataset in (by_query, by_form.json()):
        assert (dataset["columns"], dataset["label"]) == (["a"], None)
    assert by_query["name"] == "mine"
    assert "lable" in problem(client.post("/v1/datasets?lable=a", content=CSV), 422)["detail"]


@pytest.mark.parametrize("as_form", [False, True])
def test_a_matrix_of_many_chunks_arrives_bit_for_bit(client, as_form):
    rows = np.random.default_rng(0).normal(size=(60_000, 6))
    parts = {"files": {"file": npy(rows)}} if as_form else {"content": npy(rows)}
    dataset = client.post("/v1/datasets", **parts).json()
    job = client.run(method="random_projection", dataset=dataset["id"])["result"]
    np.testing.assert_allclose(job["embedding"], rows @ np.transpose(job["components"]), atol=1e-13)
    assert dataset["preview"] == rows[:5].tolist()


def test_the_readers_guesses_reach_a_job_that_carried_the_file(client):
    text = b"My measurements\na;b\n1,5;2\n3;4,5\n6;7\n"
    job = client.post("/v1/jobs", files={"file": text}, data={"method": "pca"}, headers=WAIT).json()
    assert job["warnings"]
    assert job["warnings"] == client.upload(text)["warnings"]


@pytest.mark.parametrize(
    "parts",
    [
        {"content": b""},
        {"json": {}},
        {"files": {"other": CSV}},
        {"files": [("file", CSV), ("file", CSV)]},
        {"content": b"--x\r\n", "headers": {"Content-Type": "multipart/form-data"}},
        {"content": b"junk", "headers": {"Content-Type": "multipart/form-data; boundary=x"}},
        {
            "content": b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\n1,2\n3,4\n',
            "headers": {"Content-Type": "multipart/form-data; boundary=x"},
        },
        {"content": npy(np.ones((50, 50)))[:900]},
    ],
    ids=["empty", "no data", "no file", "two", "no boundary", "junk", "cut form", "cut file"],
)
def test_a_broken_upload_is_refused(client, parts):
    problem(client.post("/v1/datasets", **parts), 422)


def test_a_dataset_in_use_is_deleted_only_with_its_jobs(client):
    dataset = client.upload(b"1,2\n3,5\n6,7\n")
    path, first = f"/v1/datasets/{dataset['id']}", client.run(method="pca", dataset=dataset["id"])
    second = client.run(method="pca", dataset=first["id"])
    assert sorted(problem(client.delete(path), 409)["jobs"]) == sorted([first["id"], second["id"]])
    assert problem(client.delete(first["links"]["self"]), 409)["jobs"] == [second["id"]]
    problem(client.delete(f"/v1/jobs/{dataset['id']}"), 404)
    assert client.delete(path, params={"cascade": "true"}).status_code == 204
    for gone in (path, first["links"]["self"], second["links"]["self"]):
        problem(client.get(gone), 404)


def test_the_preview_holds_labels_and_annotations_too(client):
    text = f"a,b,note,age,class\n1,2,{'long ' * 99}text,7,x\n3,5,,,\n6,7,short,1.5,y\n"
    dataset = client.upload(text.encode(), label="class", drop="age")
    assert dataset["preview_labels"] == ["x", None, "y"]
    assert dataset["preview_annotations"] == {
        "note": ["long " * 16 + "…", None, "short"],
        "age": [7, None, 1.5],
    }


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    limits = {"MAX_UPLOAD_BYTES": 400_000, "MAX_DECOMPRESSED_BYTES": 10**6, "MAX_CELLS": 10_000}
    env = {f"LOWDIM_{name}": value for name, value in limits.items()}
    with closing(Server(tmp_path_factory.mktemp("limited"), env)) as started:
        yield started


def assert_a_frozen_parser_costs_only_its_upload(server, status, then=lambda parser: None):
    until(lambda: len(server.descendants("serve_calls")) == 1)  # a spare ends once it is idle
    (parser,) = server.descendants("serve_calls")
    parser.suspend()
    with ThreadPoolExecutor(1) as thread:
        upload = thread.submit(server.client.post, "/v1/datasets", content=npy(np.eye(3)))
        until(lambda: len(server.descendants("serve_calls")) == 2)  # a spare, as the first is busy
        then(parser)
        problem(upload.result(), status)
    assert is_gone(parser)
    until(lambda: server.client.post("/v1/datasets", content=npy(np.eye(3))).status_code == 201)


@pytest.mark.slow
def test_a_parser_that_crashes_costs_only_its_own_upload(limited):
    assert_a_frozen_parser_costs_only_its_upload(limited, 422, then=lambda parser: parser.kill())


def test_a_parser_that_stalls_costs_only_its_own_upload(start_server):
    server = start_server({"LOWDIM_HELPER_TIME_LIMIT_SECONDS": 3})
    assert_a_frozen_parser_costs_only_its_upload(server, 413)


@pytest.mark.slow
def test_limits_are_refused_early(limited):
    client = limited.client
    before = client.get("/v1/datasets").json()
    declared = client.post("/v1/datasets", content=b"1,2\n" * 200_000)
    assert "LOWDIM_MAX_UPLOAD_BYTES" in problem(declared, 413)["detail"]
    problem(client.post("/v1/datasets", content=iter([b"1,2\n" * 50_000] * 4)), 413)
    problem(client.post("/v1/datasets", content=gzip.compress(b"1,2\n" * 10**6)), 413)
    problem(client.post("/v1/datasets", content=npy(np.ones((200, 100), np.uint8))), 413)
    assert client.get("/v1/datasets").json() == before


def test_a_dataset_reports_its_kind_which_any_body_may_give(client):
    rows, text = [[0, 1], [1, 0]], b",a,b\na,0,1\nb,1,0\n"
    for kind, parts in [
        ("distances", {"content": text}),
        ("features", {"content": text, "params": {"kind": "features"}}),
        ("features", {"files": {"file": text}, "data": {"kind": "features"}}),
        ("features", {"json": {"data": rows}}),
        ("distances", {"json": {"data": rows, "kind": "distances"}}),
    ]:
        assert client.post("/v1/datasets", **parts).json()["kind"] == kind


def test_a_table_without_numbers_can_be_uploaded_but_needs_encoding(client):
    dataset = client.upload(b"cap,odor\nflat,foul\nbell,none\nflat,none\n")
    assert (dataset["n_columns"], dataset["annotations"]) == (0, ["cap", "odor"])
    assert dataset["preview"] == [[], [], []]
    problem(client.post("/v1/jobs", json={"method": "pca", "dataset": dataset["id"]}), 422)


def test_a_description_stays_small(client):
    wide = client.upload(b"%%MatrixMarket matrix coordinate real general\n3 5000000 1\n1 1 1\n")
    assert (wide["n_columns"], len(wide["columns"]), len(wide["preview"][0])) == (5e6, 1000, 1000)
    classes = ["long" * 25_000, *map(str, range(1500))]
    labelled = client.post("/v1/datasets", json={"data": [[1]] * 1501, "labels": classes})
    assert (labelled.json()["n_classes"], len(labelled.content) < 20_000) == (1501, True)
    names = [f"g{number}" for number in range(1500)]
    named = client.post("/v1/datasets", json={"data": [[1] * 1500], "columns": names}).json()
    assert named["columns"] == names
    assert client.get("/v1/datasets?limit=1").json()["items"][0]["columns"] == names[:1000]


@pytest.mark.parametrize("new", [b"1,2\n", b"a,b\n1,2\n", b"r1,u,1,2\nr2,u,3,5\n"])
def test_columns_without_a_header_are_matched_by_position(client, new):
    dataset = client.upload(b"u,1,2\nu,3,5\nv,6,6\n")
    assert dataset["columns"] == ["x2", "x3"]
    job = client.run(method="pca", dataset=dataset["id"])
    moved = client.post(f"/v1/jobs/{job['id']}/transform", files={"file": new}, headers=WAIT)
    embedding = client.get(moved.json()["links"]["self"] + "/result").json()["embedding"]
    assert embedding[0] == pytest.approx(job["result"]["embedding"][0])
