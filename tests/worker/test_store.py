"""The store's own rules, against a real Redis and no worker."""

import numpy as np
import pytest

from algorithms.context import Progress
from tests.servers import lowdim, until
from tests.worker.cluster import Cluster
from worker.settings import Settings
from worker.store.connection import FORMAT_VERSION
from worker.store.leases import Offer
from worker.store.records import JobRecord, new_id
from worker.store.store import Store

OFFER = Offer(is_ready=True, has_kernels=True, memory_bytes=1)


@pytest.fixture
def cluster():
    with Cluster(workers=0) as started:
        yield started


@pytest.fixture
def store(cluster):
    opened = Store(Settings(redis_url=cluster.env["LOWDIM_REDIS_URL"], lease_seconds=0.2))
    opened.leases.sweep("worker", OFFER)
    yield opened
    opened.connection.close()


def add_job(store, owner):
    job = {"id": new_id("job"), "kind": "job", "listed": True, "queue": "heavy", "reserved": 0}
    about = {"operation": "fit", "method": "pca", "params": {}, "options": {}}
    return store.create(owner, [job | about])


def test_owners_take_turns(store):
    flood, other = [add_job(store, "flood") for _ in range(4)], add_job(store, "other")
    order = [store.leases.claim("worker", pid, "heavy").job_id for pid in range(5)]
    assert order == [flood[0], other, *flood[1:]]
    assert store.leases.claim("worker", 9, "heavy") is None


def test_an_overtaken_attempt_can_neither_report_nor_commit(store, cluster):
    job, later = add_job(store, "owner"), add_job(store, "owner")
    stale = store.leases.claim("worker", 1, "heavy")
    assert until(lambda: store.leases.sweep("worker", OFFER)) == [job]
    current = store.leases.claim("worker", 2, "heavy")
    assert current.job_id == job != later

    def commit(attempt, value):
        blob = store.blobs.stage({"result.x": np.full(300_000, value)}, quota=None)
        return store.leases.commit(attempt, "succeeded", {}, blob, 0)

    assert not store.leases.report(stale, Progress("fit", 1, 2, None))
    assert [commit(stale, 0.1), commit(current, 0.2), commit(current, 0.3)] == [False, True, False]
    assert store.read(store.get(JobRecord, job), ["result.x"])["result.x"][-1] == 0.2
    assert len(cluster.store.keys("lowdim:blob:*")) == 1


def test_a_claim_whose_reply_was_lost_costs_the_job_nothing(store):
    job = add_job(store, "owner")
    assert [store.leases.claim("worker", 1, "heavy").job_id for _ in range(4)] == [job] * 4
    assert store.get(JobRecord, job).attempt == 1


def test_a_blob_that_nobody_adopts_is_swept(store, cluster):
    before = cluster.keys()
    store.blobs.stage({"x": np.random.default_rng(0).random(300_000)}, quota=None)
    assert store.counters()["bytes"] == 2_400_000
    until(lambda: not store.leases.sweep("worker", OFFER) and store.counters()["bytes"] == 0)
    assert cluster.keys() == before


@pytest.mark.parametrize("command", [["api", "--port", 0], ["worker"]])
def test_a_newer_format_is_refused_by_name(cluster, command):
    cluster.store.hset("lowdim:state", "format", FORMAT_VERSION + 1)
    ended = lowdim(*command, env=cluster.env)
    assert ended.returncode == 1
    assert f"format version {FORMAT_VERSION + 1}" in ended.stderr
    assert cluster.keys() == [b"lowdim:state"]


def test_a_redis_that_evicts_is_refused(cluster):
    cluster.store.config_set("maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
    assert "noeviction" in lowdim("api", "--port", 0, env=cluster.env).stderr
