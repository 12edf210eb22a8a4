"""No accepted job is lost, whichever process dies."""

import re
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest

from algorithms import fit
from tests.servers import ENDLESS, SMALL, Server, is_gone, npy, problem, until
from tests.worker.cluster import Cluster

SHORT_LEASES = {"LOWDIM_LEASE_SECONDS": 3}
ALL_HEAVY = {"LOWDIM_QUICK_JOB_SECONDS": 0}
SLOW = ENDLESS | {"params": ENDLESS["params"] | {"max_iterations": 700, "restarts": 2}}


@pytest.fixture(scope="module")
def undisturbed():
    solution = fit(SLOW["method"], SLOW["data"], **SLOW["params"])
    return {name: np.asarray(value).tolist() for name, value in solution.items()}


@pytest.fixture(scope="module")
def victim(tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("victim"), SHORT_LEASES | ALL_HEAVY)
    yield started
    started.close()


def ready(server):
    def answers():
        with suppress(httpx.TransportError):
            return server.client.get("/readyz").status_code == 200

    until(answers)


def kill_everything(server, job):
    everything = [psutil.Process(server.process.pid), *server.descendants()]
    for process in everything:
        process.suspend()
    for process in everything:
        process.kill()
    server.process.wait()
    server.start()


def kill_launcher(server, job):
    parts = server.descendants()
    server.stop(signal.SIGKILL)
    server.start()
    until(lambda: all(map(is_gone, parts)))


def kill_part(marker):
    def kill(server, job):
        part = server.child(marker)
        part.kill()
        until(lambda: is_gone(part))

    return kill


KILLS = {
    "pool process": lambda server, job: server.process_of(job).kill(),
    "celery": lambda server, job: server.process_of(job).parent().kill(),
    "worker": kill_part("supervise"),
    "api": kill_part("serve_http"),
    "redis": kill_part("-server"),
    "launcher": kill_launcher,
    "everything": kill_everything,
}


@pytest.mark.parametrize("kill", KILLS.values(), ids=list(KILLS))
def test_an_interrupted_job_goes_first_and_gives_the_same_bytes(victim, undisturbed, kill):
    client = victim.client
    dataset, earlier = client.upload(b"1,2\n3,4\n"), client.run(**SMALL)
    interrupted = client.running(client.submit(**SLOW))
    behind = client.submit(**SMALL)
    kill(victim, interrupted)
    ready(victim)

    interrupted, behind = client.wait(interrupted), client.wait(behind)
    assert interrupted["result"] == undisturbed
    assert behind["status"] == "succeeded"
    assert client.wait(earlier) == earlier
    assert client.get(f"/v1/datasets/{dataset['id']}").json() == dataset
    if kill not in (KILLS["pool process"], KILLS["celery"], KILLS["worker"]):
        assert interrupted["finished_at"] <= behind["started_at"]


def test_a_frozen_process_loses_its_job(victim):
    client = victim.client
    job = client.running(client.submit(**ENDLESS))
    frozen = victim.process_of(job)
    frozen.suspend()
    until(lambda: client.job(job)["attempt"] == 2)
    assert is_gone(frozen)
    client.delete(job["links"]["self"])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_signal_to_stop_is_never_raised_inside_a_job(victim):
    client = victim.client
    job = client.running(client.submit(**ENDLESS))
    process = victim.process_of(job)
    status = Path(f"/proc/{process.pid}/status").read_text()
    handled = int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGINT):
        assert not handled >> (number - 1) & 1, number
    process.terminate()
    until(lambda: client.job(job)["attempt"] == 2)
    assert is_gone(process)
    client.delete(job["links"]["self"])


def test_a_job_that_keeps_killing_its_process_fails_alone(victim):
    client = victim.client
    poison, innocent = client.submit(**ENDLESS), client.submit(**SMALL)
    for attempt in (1, 2, 3):
        until(lambda attempt=attempt: client.job(poison)["attempt"] == attempt)
        victim.process_of(poison).kill()
    poison, innocent = client.wait(poison), client.wait(innocent)
    assert (poison["status"], poison["attempt"]) == ("failed", 3)
    assert "3 attempts" in poison["error"]["detail"]
    assert (innocent["status"], innocent["attempt"]) == ("succeeded", 1)
    assert poison["id"] in victim.log.read_text()


def test_cancel_kills_a_process_that_is_inside_one_long_call(victim):
    client = victim.client
    noise = np.random.default_rng(0).integers(256, size=(4000, 4000), dtype=np.uint8)
    header = b"\0\0\x08\x02" + (4000).to_bytes(4, "big") * 2
    dataset = client.upload(header + noise.tobytes())
    job = client.running(
        client.submit(method="pca", dataset=dataset["id"], params={"n_components": 3999})
    )
    process = victim.process_of(job)
    began = process.cpu_times().user
    until(lambda: process.cpu_times().user > began + 3)
    assert client.post(job["links"]["cancel"]).json()["status"] == "canceled"
    assert client.run(**SMALL)["attempt"] == 1
    assert is_gone(process)
    client.delete(f"/v1/datasets/{dataset['id']}?cascade=true")


def test_a_shutdown_leaves_no_temporary_file(start_server, tmp_path):
    server = start_server({"TMPDIR": tmp_path})
    server.client.run(method="pca", dataset=server.client.upload(npy(np.eye(3)))["id"])
    assert server.stop() == 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_shutdown_leaves_no_process_and_costs_no_attempt(victim, number):
    job = victim.client.running(victim.client.submit(**ENDLESS))
    parts = victim.descendants()
    assert victim.stop(number) == 0
    until(lambda: all(map(is_gone, parts)), seconds=1)
    assert "Traceback" not in victim.log.read_text()
    victim.start()
    assert victim.client.job(victim.client.running(job))["attempt"] == 1
    victim.client.delete(job["links"]["self"])


def test_a_copy_of_the_data_folder_is_a_backup(victim, start_server, tmp_path):
    job = victim.client.run(**SMALL)
    victim.stop()
    shutil.copytree(victim.data, tmp_path / "data")
    victim.start()
    assert start_server(folder=tmp_path).client.wait(job) == job


def test_the_api_answers_503_while_redis_is_away_and_recovers():
    with Cluster(env={"LOWDIM_POOL_START_METHOD": "spawn", "LOWDIM_HEAVY_PROCESSES": 1}) as cluster:
        client = cluster.start_api()
        job = client.run(**SMALL)
        cluster.redis.stop(signal.SIGKILL)
        for reply in (
            client.get(job["links"]["self"]),
            client.post("/v1/jobs", json=SMALL),
            client.post("/v1/datasets", content=b"1,2\n" * 100_000),
            client.get("/readyz"),
        ):
            problem(reply, 503)
            assert reply.headers["retry-after"]
        assert cluster.status("/healthz") == 200
        cluster.redis.start()
        until(lambda: cluster.status("/readyz") == 200)
        assert client.wait(job) == job
        assert client.run(**SMALL)["result"] == job["result"]
        cluster.workers[0].stop()
        problem(client.get("/readyz"), 503)
