"""Quotas, time limits, expiry and repeats."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.servers import ENDLESS, SMALL, WAIT, Server, npy, problem, until


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tight")
    limits = {
        "MAX_STORE_BYTES": 6_000_000,
        "MAX_QUEUED_JOBS": 3,
        "WORKER_MEMORY_BYTES": 300_000_000,
        "JOB_TIME_LIMIT_SECONDS": 3,
        "LEASE_SECONDS": 3,
    }
    started = Server(folder, {f"LOWDIM_{n}": v for n, v in limits.items()} | {"TMPDIR": folder})
    yield started
    started.close()


@pytest.fixture
def emptied(tight):
    """A client, after which the store must be able to return to zero."""
    yield tight.client
    for kind in ("jobs", "datasets"):
        for item in tight.client.get(f"/v1/{kind}?limit=1000").json()["items"]:
            tight.client.delete(f"/v1/{kind}/{item['id']}?cascade=true")
    assert metrics(tight.client)["lowdim_store_bytes"] == 0


def metrics(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return {":".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}


def noise(*shape):
    return npy(np.random.default_rng(0).normal(size=shape))


def test_a_full_store_refuses_more_but_still_reads_and_deletes(emptied):
    job, large = emptied.run(**SMALL), emptied.upload(noise(100_000, 6))
    used = metrics(emptied)["lowdim_store_bytes"]
    problem(emptied.post("/v1/datasets", content=noise(100_000, 6)), 507)
    emptied.refusal(status=507, method="pca", dataset=large["id"])
    assert metrics(emptied)["lowdim_store_bytes"] == used
    assert emptied.wait(job) == job
    assert emptied.delete(f"/v1/datasets/{large['id']}").status_code == 204
    emptied.upload(noise(100_000, 6))


def test_a_result_that_outgrows_its_estimate_cannot_overrun_the_quota(emptied):
    dataset = emptied.upload(noise(1500, 400))["id"]
    job = emptied.wait(emptied.submit(method="pca", dataset=dataset, params={"n_components": 0.99}))
    assert (job["status"], job["error"]["status"]) == ("failed", 507)


def test_a_repeat_needs_no_room_of_its_own(emptied):
    form = {"files": {"file": noise(1000, 500)}, "data": {"method": "random_projection"}}
    first, again = (
        emptied.post("/v1/jobs", **form, headers={"Idempotency-Key": "k"}) for _ in "12"
    )
    assert first.json()["id"] == again.json()["id"]


def test_a_job_that_could_never_fit_is_refused_with_the_remedy(emptied):
    dataset = emptied.upload(noise(100, 2000))["id"]
    refusal = emptied.refusal(method="pca", dataset=dataset, extras=["covariance"])
    assert "LOWDIM_MAX_STORE_BYTES" in refusal["detail"]
    refusal = emptied.refusal(method="gmm", dataset=dataset, params={"n_clusters": 30})
    assert "prepare.pca" in refusal["detail"]


def test_a_full_queue_answers_429_and_a_long_job_meets_its_time_limit(emptied):
    long = emptied.running(emptied.submit(**ENDLESS))
    for _ in range(3):
        emptied.submit(**ENDLESS)
    reply = emptied.post("/v1/jobs", json=SMALL)
    problem(reply, 429)
    assert reply.headers["retry-after"]
    assert metrics(emptied)["lowdim_queue_depth:heavy"] == 3
    assert "time limit" in emptied.wait(long)["error"]["detail"]


def test_metrics_count_jobs_and_their_durations(emptied):
    before = metrics(emptied)
    emptied.run(**SMALL)
    after = metrics(emptied)
    for name in ("jobs:succeeded", "jobs_ended_total:succeeded", "job_duration_seconds_count"):
        assert after[f"lowdim_{name}"] == before[f"lowdim_{name}"] + 1


def test_an_expired_job_is_gone_but_work_built_on_it_lives(emptied):
    kept, brief = emptied.run(**SMALL), emptied.run(**SMALL, ttl=1.5)
    child = emptied.run(method="pca", dataset=brief["id"])
    until(lambda: emptied.get(brief["links"]["self"]).status_code == 404)
    assert emptied.wait(kept) == kept
    assert emptied.get(child["links"]["plots"]["reconstruction"]).status_code == 200


def test_a_retention_period_expires_everything(start_server):
    client = start_server({"LOWDIM_RETENTION_SECONDS": 1}).client
    client.upload(b"1,2\n3,4\n")
    client.submit("/v1/sweeps", **SMALL, over={"ddof": [0, 1]}, ttl=1000)
    until(lambda: metrics(client)["lowdim_store_bytes"] == 0)


def test_an_interrupted_upload_leaves_nothing(tight, emptied):
    def spools():
        return list(tight.data.parent.glob("lowdim-spool-*"))

    with socket.create_connection(("127.0.0.1", httpx.URL(tight.url).port)) as connection:
        head = b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 4000000\r\n\r\n"
        connection.sendall(head + b"1,2\n" * 500_000)
        until(spools)
    until(lambda: not spools())
    assert emptied.get("/v1/datasets").json()["items"] == []


def test_concurrent_repeats_of_an_idempotency_key_make_one_job(emptied):
    def post(**changes):
        return emptied.post("/v1/jobs", json=SMALL | changes, headers={"Idempotency-Key": "k"})

    with ThreadPoolExecutor(16) as threads:
        ids = set(threads.map(lambda _: post().json()["id"], range(32)))
    assert ids == {job["id"] for job in emptied.get("/v1/jobs").json()["items"]}
    assert len(ids) == 1
    for changes in ({"seed": 1}, {"data": [[1, 2], [3, 5], [6, 8]]}, {"labels": [1, 1, 2]}):
        assert "Idempotency-Key" in problem(post(**changes), 422)["detail"]


def test_five_hundred_waiters_hold_no_thread_or_connection_each(server, client):
    job, api = client.running(client.submit(**ENDLESS)), server.child("serve_http")
    request = f"GET {job['links']['self']} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"

    async def wait():
        reader, writer = await asyncio.open_connection("127.0.0.1", httpx.URL(server.url).port)
        writer.write(f"{request}Prefer: {WAIT['Prefer']}\r\n\r\n".encode())
        reply = await reader.read()
        writer.close()
        await writer.wait_closed()
        return reply

    def measure_then_cancel():
        until(lambda: api.num_fds() > 500)
        client.run(**SMALL)
        with server.redis() as store:
            counts = api.num_threads(), store.info("clients")["connected_clients"]
        client.post(job["links"]["cancel"])
        return counts

    async def crowd():
        return await asyncio.gather(
            asyncio.to_thread(measure_then_cancel), *(wait() for _ in range(500))
        )

    with ThreadPoolExecutor(1) as thread:
        (threads, connections), *replies = thread.submit(asyncio.run, crowd()).result()
    assert all(b'"status":"canceled"' in reply for reply in replies)
    assert threads < 80
    assert connections < 80
