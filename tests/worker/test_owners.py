"""One owner's requests cannot stall, exhaust or fill the service for another."""

import gzip
import io
import json
import select
import socket
from contextlib import ExitStack, closing, suppress

import httpx
import numpy as np
import pytest

from algorithms.operations.fit import FitSpec
from tests.servers import ENDLESS, SMALL, Client, Server, is_gone, npy, problem, until
from worker.settings import Settings
from worker.store.records import NewJob
from worker.store.store import Store

QUOTA = 40_000_000
SHARE = QUOTA // 4


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    settings = {
        "API_KEYS": "greedy:greedy-key,modest:modest-key",
        "CHECK_KEYS": "greedy:check-key",
        "MAX_STORE_BYTES": QUOTA,
        "MAX_DECOMPRESSED_BYTES": 20_000_000,
        "WORKER_MEMORY_BYTES": 200_000_000,
        "QUICK_PROCESSES": 1,
        "QUICK_JOB_SECONDS": 0.3,
        "HEAVY_THREADS": 2,
        "HELPER_PROCESSES": 2,
        "CLIENT_TIMEOUT_SECONDS": 3,
    }
    started = Server(folder, {f"LOWDIM_{n}": v for n, v in settings.items()} | {"TMPDIR": folder})
    yield started
    started.close()


def owner(server, name):
    with Client(server.url, f"{name}-key") as client:
        yield client
        for kind in ("jobs", "datasets"):
            for item in client.get(f"/v1/{kind}?limit=1000").json()["items"]:
                client.delete(f"/v1/{kind}/{item['id']}?cascade=true")
        until(lambda: usage(client)["bytes"] == 0)


@pytest.fixture
def greedy(shared):
    yield from owner(shared, "greedy")


@pytest.fixture
def modest(shared):
    yield from owner(shared, "modest")


@pytest.fixture
def misjudge(shared, greedy):
    """Queues a job as if it were estimated to need next to nothing."""
    store = Store(Settings(redis_url=shared.redis_url(), max_store_bytes=QUOTA))

    def submit(queue, method, data, **options):
        job = NewJob(
            operation="fit",
            method=method,
            spec=FitSpec(method=method, **options).model_dump_json(),
            params={},
            options={},
            queue=queue,
            source=greedy.upload(npy(data))["id"],
        )
        return {"id": store.create("greedy", [job]).id}

    with closing(store.connection):
        yield submit


@pytest.fixture
def send(shared):
    """Sends the greedy owner's request, or the start of one, on a connection of its own."""
    with ExitStack() as stack:

        def send(line, body=b"", length=None, end=b"\r\n"):
            address = ("127.0.0.1", httpx.URL(shared.url).port)
            connection = stack.enter_context(socket.create_connection(address, timeout=60))
            head = f"{line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer greedy-key\r\n"
            head += f"Content-Length: {length or len(body)}\r\n"
            connection.sendall(head.encode() + end + body)
            return connection

        yield send


def usage(client):
    return client.get("/v1/usage").json()


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def upload_all_but(client, n_bytes):
    return client.upload(npy(noise((usage(client)["available_bytes"] - n_bytes) // 16, 2)))


def spools(server):
    return list(server.data.parent.glob("lowdim-spool-*"))


def test_usage_counts_the_callers_own(greedy, modest):
    empty = {"bytes": 0, "datasets": 0, "jobs": 0, "available_bytes": QUOTA - SHARE}
    assert usage(greedy) == empty
    dataset = greedy.upload(b"1,2\n3,5\n6,7\n")
    used = dataset["bytes"] + greedy.run(method="pca", dataset=dataset["id"])["bytes"]
    left = QUOTA - SHARE - used
    assert usage(greedy) == {"bytes": used, "datasets": 1, "jobs": 1, "available_bytes": left}
    assert usage(modest) == empty


def test_an_owner_who_fills_the_store_leaves_another_a_share(greedy, modest):
    upload_all_but(greedy, 5000)
    problem(greedy.post("/v1/datasets", content=npy(noise(1000, 2))), 507)
    assert usage(modest)["available_bytes"] >= SHARE
    upload_all_but(modest, 20_000)
    modest.run(**SMALL)


def test_a_check_key_leaves_its_owner_room(shared, greedy):
    reference = greedy.run(**SMALL)
    upload_all_but(greedy, SHARE // 2 + 100_000)
    answer = {"answer": {"embedding": noise(500, 2).tolist()}}
    with Client(shared.url, "check-key") as student:
        until(lambda: student.post(reference["links"]["check"], json=answer).status_code == 507)
    greedy.upload(npy(noise(SHARE // 20 // 2, 2)))


def test_many_small_results_cannot_overrun_the_owners_room(greedy):
    dataset = greedy.upload(npy(noise(1500, 60)))["id"]
    upload_all_but(greedy, 1_500_000)
    shares = np.linspace(0.9, 0.99, 12).tolist()
    greedy.run("/v1/sweeps", method="pca", dataset=dataset, over={"n_components": shares})
    failed = greedy.get("/v1/jobs?status=failed").json()["items"]
    assert {job["error"]["status"] for job in failed} == {507}
    assert usage(greedy)["bytes"] < 1.11 * (QUOTA - SHARE)


def test_a_heavy_job_starts_beside_another_owners_and_each_has_every_core(shared, greedy, modest):
    first, second = greedy.running(greedy.submit(**ENDLESS)), greedy.submit(**ENDLESS)
    theirs = modest.running(modest.submit(**ENDLESS))
    assert [greedy.job(job)["status"] for job in (first, second)] == ["running", "queued"]
    for job in (first, theirs):
        process = shared.process_of(job)
        until(lambda process=process: sum(each.user_time > 0.1 for each in process.threads()) > 1)


def test_a_quick_job_that_overruns_gives_way_and_goes_on_as_heavy(greedy, modest, misjudge):
    slow = greedy.running(misjudge("quick", **ENDLESS))
    modest.run(**SMALL)
    assert greedy.job(greedy.running(slow))["attempt"] == 1


def test_a_job_that_outgrows_the_memory_ends_alone_with_that_reason(greedy, modest, misjudge):
    innocent = modest.running(modest.submit(**ENDLESS))
    large = greedy.wait(misjudge("heavy", "pca", noise(20, 12_000), extras=["covariance"]))
    assert (large["error"]["type"], large["attempt"]) == ("urn:lowdim:out-of-memory", 1)
    assert (modest.job(innocent)["status"], modest.job(innocent)["attempt"]) == ("running", 1)


def test_a_job_whose_data_is_missing_fails(shared, greedy):
    dataset = greedy.upload(b"1,2\n3,5\n6,7\n")["id"]
    with shared.redis() as store:
        store.delete(b"lowdim:blob:" + store.hget(f"lowdim:record:{dataset}", "blob"))
    job = greedy.wait(greedy.submit(method="pca", dataset=dataset))
    assert job["error"]["type"] == "urn:lowdim:data-missing"
    assert dataset in job["error"]["detail"]


def test_a_frozen_idle_process_is_replaced(shared, modest):
    frozen = shared.process_of(modest.run(**SMALL))
    frozen.suspend()
    modest.run(**SMALL)
    assert is_gone(frozen)


def test_the_workers_are_given_no_keys(shared):
    environment = shared.child("supervise").environ()
    assert not environment["LOWDIM_API_KEYS"] + environment["LOWDIM_CHECK_KEYS"]


def test_owners_take_turns_at_the_helpers(shared, greedy, modest, send):
    plot = greedy.run(**SMALL)["links"]["plots"]["embedding"]
    table = f"{modest.run(**SMALL)['links']['result']}/embedding.csv"
    flood = [send(f"GET {plot}") for _ in range(200)]
    until(lambda: len(spools(shared)) > 150)
    assert modest.get(table).status_code == 200
    assert len(select.select(flood, [], [], 0)[0]) < 100


def test_abandoned_work_is_dropped_whether_it_runs_or_waits(shared, greedy, send):
    until(lambda: not spools(shared))
    greedy.upload(npy(noise(3, 2)))
    helpers, body = shared.descendants("serve_calls"), npy(noise(20_000, 2))
    for helper in helpers:
        helper.suspend()
    uploads = [send("POST /v1/datasets", body) for _ in range(5)]
    until(lambda: len(spools(shared)) == 5)
    until(
        lambda: all(
            file.stat().st_size == len(body) for s in spools(shared) for file in s.iterdir()
        )
    )
    for connection in uploads:
        connection.close()
    until(lambda: not spools(shared))
    survivors = [helper for helper in helpers if not is_gone(helper)]
    for helper in survivors:
        helper.resume()
    assert len(survivors) == len(helpers) - 1
    assert usage(greedy)["datasets"] == 1


def test_stalled_clients_are_dropped(shared, greedy, send):
    job = greedy.run(method="pca", dataset=greedy.upload(npy(noise(400_000, 2)))["id"])
    api, path = shared.child("serve_http"), job["links"]["result"]
    upload = send("POST /v1/datasets", b"1,2\n" * 100_000, length=4_000_000)
    half_sent, unread = send("GET /v1/jobs", end=b"Accept: "), send(f"GET {path}")
    assert upload.recv(100).startswith(b"HTTP/1.1 408")
    with suppress(ConnectionResetError):
        assert half_sent.recv(100) == b""
    assert unread.recv(100).startswith(b"HTTP/1.1 200")
    until(lambda: unread.getsockname() not in [each.raddr for each in api.net_connections()])
    until(lambda: not spools(shared))


def test_the_api_does_not_pad_long_class_names_in_its_own_memory(shared, greedy):
    labels = ["x" * 100_000, *map(str, range(3999))] * 2
    job = greedy.submit(method="lda", data=noise(8000, 2), labels=labels)
    assert greedy.wait(job)["status"] == "succeeded"
    refusal = problem(greedy.get(f"{job['links']['result']}/classes.npy"), 413)
    assert "classes.json" in refusal["detail"]
    assert shared.child("serve_http").memory_info().rss < 400_000_000


def test_very_long_records_are_shown_whole_and_can_be_built_on(greedy):
    names = [f"{'é' * 100}{number}" for number in range(7000)]
    table = {"data": noise(3, 7000).tolist(), "columns": names}
    dataset = greedy.post("/v1/datasets", json=table).json()
    assert dataset["columns"] == names
    greedy.run(greedy.run(method="pca", dataset=dataset["id"])["links"]["transform"], **table)

    rows = noise(4, 30_000)
    job = greedy.run(
        method="kmeans", data=rows, params={"n_clusters": 2, "init": rows[:2].tolist()}
    )
    for shown in (job, greedy.job(job), greedy.get("/v1/jobs").json()["items"][0]):
        assert shown["params"]["init"] == rows[:2].tolist()


def test_a_gzipped_body_is_read_up_to_the_limit(modest):
    def post(content, coding="gzip", path="/v1/jobs", **headers):
        return modest.post(path, content=content, headers={"Content-Encoding": coding} | headers)

    body = gzip.compress(json.dumps(SMALL).encode())
    assert modest.wait(post(body).json())["result"] == modest.run(**SMALL)["result"]
    form = httpx.Request("POST", "/", files={"file": io.BytesIO(b"1,2\n3,4\n")})
    kind = {"Content-Type": form.headers["content-type"]}
    assert post(gzip.compress(form.read()), path="/v1/datasets", **kind).json()["n_rows"] == 2
    assert "gzip" in problem(post(body[:-9]), 422)["detail"]
    problem(post(gzip.compress(b" " * 21_000_000, 1)), 413)
    assert post(body, "br").headers["accept-encoding"] == "gzip"
    problem(post(body, "br"), 415)


def test_a_wait_is_found_in_any_prefer_line(modest):
    lines = [("Prefer", "respond-async"), ("Prefer", "wait=60")]
    for headers in (lines, lines[::-1]):
        reply = modest.post("/v1/jobs", json=SMALL, headers=headers)
        assert (reply.status_code, reply.headers["preference-applied"]) == (200, "wait=60")


def test_jobs_are_found_by_parent_dataset_and_name(greedy, modest):
    dataset = modest.upload(b"1,2\n3,5\n6,7\n")["id"]
    fit = modest.run(method="pca", dataset=dataset, name="week 1")
    placed = modest.run(fit["links"]["transform"], dataset=dataset)
    chained = modest.run(method="pca", dataset=fit["id"], name="week 1")

    def found(client=modest, **filters):
        return [job["id"] for job in client.get("/v1/jobs", params=filters).json()["items"]]

    assert found(parent=fit["id"]) == [placed["id"]]
    assert found(dataset=dataset) == [placed["id"], fit["id"]]
    assert found(name="week 1") == [chained["id"], fit["id"]]
    assert found(name="week 1", dataset=fit["id"], status="succeeded") == [chained["id"]]
    assert found(name="week") == found(greedy, dataset=dataset) == []
