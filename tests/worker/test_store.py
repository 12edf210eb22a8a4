"""The store's own rules, against a real Redis and no worker."""

import numpy as np
import pytest

from algorithms.core.context import Progress
from tests.servers import LOWDIM, lowdim, problem, until
from tests.worker.cluster import Cluster
from worker.contents import stream_field
from worker.runtime.doorbell import Doorbell
from worker.settings import Settings
from worker.store.connection import FORMAT_VERSION
from worker.store.errors import FullError, TooLongError
from worker.store.leases import Offer
from worker.store.records import JobRecord, NewJob
from worker.store.store import SHORT_READ_BYTES, Store

OFFER = Offer(is_ready=True, has_kernels=True, memory_bytes=1)


@pytest.fixture
def cluster():
    with Cluster(workers=0) as started:
        yield started


@pytest.fixture
def store(cluster):
    url = cluster.env["LOWDIM_REDIS_URL"]
    opened = Store(Settings(redis_url=url, lease_seconds=0.2, max_store_bytes=20_000_000))
    opened.leases.sweep("worker", OFFER)
    yield opened
    opened.connection.close()


def new_job(**members):
    return NewJob(
        operation="fit",
        method="pca",
        spec="{}",
        params={},
        options={},
        **{"queue": "quick"} | members,
    )


def add_job(store, owner, **members):
    return store.create(owner, [new_job(**members)]).id


def test_owners_take_turns(store):
    flood, other = [add_job(store, "flood") for _ in range(4)], add_job(store, "other")
    order = [store.leases.claim("worker", pid, "quick").job_id for pid in range(5)]
    assert order == [flood[0], other, *flood[1:]]
    assert store.leases.claim("worker", 9, "quick") is None


def test_only_jobs_without_a_message_are_rung_for(store, cluster):
    doorbell = Doorbell(store.settings)
    assert store.create("owner", [new_job(), new_job()]).unannounced == {"quick": 2, "heavy": 0}
    doorbell.announce(store.unannounced(), most=5)
    assert store.unannounced() == {"quick": 0, "heavy": 0}
    store.leases.claim("worker", 1, "quick")  # which leaves that job's message for the next job
    assert store.create("owner", [new_job()]).unannounced == {"quick": 0, "heavy": 0}
    assert cluster.store.llen("lowdim.quick") == 2
    doorbell.app.close()


def test_an_overtaken_attempt_can_neither_report_nor_commit(store, cluster):
    job, later = add_job(store, "owner"), add_job(store, "owner")
    stale = store.leases.claim("worker", 1, "quick")
    assert until(lambda: store.leases.sweep("worker", OFFER)) == [job]
    current = store.leases.claim("worker", 2, "quick")
    assert current.job_id == job != later

    def commit(attempt, value):
        blob = store.blobs.stage({"result.x": np.full(300_000, value)}, "owner")
        return store.leases.commit(attempt, "succeeded", {}, blob, 0)

    assert not store.leases.report(stale, Progress("fit", 1, 2, None))
    assert [commit(stale, 0.1), commit(current, 0.2), commit(current, 0.3)] == [False, True, False]
    assert store.read(store.get(JobRecord, job), ["result.x"])["result.x"][-1] == 0.2
    assert len(cluster.store.keys("lowdim:blob:*")) == 1


def test_a_claim_whose_reply_was_lost_costs_the_job_nothing(store):
    job = add_job(store, "owner")
    assert [store.leases.claim("worker", 1, "quick").job_id for _ in range(4)] == [job] * 4
    assert store.get(JobRecord, job).attempt == 1


def test_a_blob_that_nobody_adopts_is_swept(store, cluster):
    before = cluster.keys()
    store.blobs.stage({"x": np.random.default_rng(0).random(300_000)}, "owner")
    assert store.counters()["bytes"] == 2_400_000
    until(lambda: not store.leases.sweep("worker", OFFER) and store.counters()["bytes"] == 0)
    assert cluster.keys() == before


@pytest.mark.parametrize("kept_as", [np.uint8, np.uint16, np.float32, np.float64])
def test_an_array_streams_in_its_own_type_however_it_is_kept(store, kept_as):
    job, attempt = add_job(store, "owner"), store.leases.claim("worker", 1, "quick")
    largest = 200 if kept_as is np.uint8 else 60_000
    array = (largest * np.random.default_rng(0).random((400_000, 3))).astype(kept_as).astype(float)
    store.leases.commit(
        attempt, "succeeded", {}, store.blobs.stage({"result.x": array}, "owner"), 0
    )
    pieces = stream_field(store, store.get(JobRecord, job), "x")
    assert b"".join(piece.tobytes() for piece in pieces) == array.tobytes()


def test_a_blob_over_the_quota_leaves_no_chunk_behind(store, cluster):
    before = cluster.keys()
    with pytest.raises(FullError):
        store.blobs.stage({"x": np.random.default_rng(0).random(3_000_000)}, "owner")
    assert cluster.keys() == before


@pytest.mark.parametrize("command", [["api", "--port", 0], ["worker"]])
def test_a_newer_format_is_refused_by_name(cluster, command):
    cluster.store.hset("lowdim:state", "format", FORMAT_VERSION + 1)
    ended = lowdim(*command, env=cluster.env)
    assert ended.returncode == 1
    assert f"format version {FORMAT_VERSION + 1}" in ended.stderr
    assert cluster.keys() == [b"lowdim:state"]


def test_a_full_redis_still_lets_its_owner_delete(store, cluster):
    job = add_job(store, "owner")
    store.cancel("owner", job)
    cluster.store.config_set("maxmemory", 1000)
    client = cluster.start_api()
    problem(client.post("/v1/datasets", content=b"1,2\n3,4\n"), 507)
    store.delete(JobRecord, "owner", job, cascade=False)
    assert store.counters()["bytes"] == 0


def test_a_login_and_a_database_reach_celery_too(cluster):
    cluster.store.config_set("requirepass", "p;w/@d")
    assert "login" in lowdim("worker", env=cluster.env).stderr
    cluster.env["LOWDIM_REDIS_URL"] += "?db=3&password=p%3Bw%2F%40d"
    cluster.workers.append(cluster.start("worker", LOWDIM, "worker"))
    assert cluster.start_api().result("pca", [[1, 2], [3, 6]])["mean"] == [2, 4]


def test_celery_checks_a_tls_servers_certificate():
    app = Doorbell(Settings(redis_url="rediss://:secret@localhost/2?socket_timeout=3")).app
    with app.connection_for_write() as broker:
        assert (broker.password, broker.virtual_host) == ("secret", "2")
        assert broker.ssl == {"ssl_cert_reqs": "required"}


def test_a_redis_that_evicts_is_refused(cluster):
    cluster.store.config_set("maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
    assert "noeviction" in lowdim("api", "--port", 0, env=cluster.env).stderr


def test_a_filter_finds_its_matches_however_far_apart_they_are(store):
    jobs = [new_job(name="rare" if n % 1100 == 0 else "common") for n in range(2300)]
    store.create("owner", jobs)
    first, before = store.page(JobRecord, "owner", 2, None, matching={"name": "rare"})
    rest, end = store.page(JobRecord, "owner", 2, before, "queued", {"name": "rare"})
    assert [job.id for job in (*first, *rest)] == [job.id for job in jobs[2200::-1100]]
    assert end is None
    assert store.page(JobRecord, "other", 2, None, matching={"name": "rare"}) == ([], None)


def test_one_owner_is_held_to_the_cap(cluster):
    settings = Settings(redis_url=cluster.env["LOWDIM_REDIS_URL"], max_owner_bytes=100_000)
    store = Store(settings)
    add_job(store, "owner", reserved=60_000)
    with pytest.raises(FullError):
        add_job(store, "owner", reserved=60_000)
    add_job(store, "other", reserved=60_000)
    usage = store.usage("owner")
    assert usage.bytes + usage.available_bytes == 100_000
    store.connection.close()


def test_a_job_waits_until_its_estimate_fits_beside_those_that_run(store):
    large = store.settings.worker_memory_bytes * 2 // 3
    first, second = (add_job(store, owner, estimated_bytes=large) for owner in "ab")
    small = add_job(store, "c")
    attempts = [store.leases.claim("worker", pid, "quick") for pid in range(3)]
    assert [each and each.job_id for each in attempts] == [first, small, None]
    store.cancel("a", first)
    assert store.leases.claim("worker", 3, "quick").job_id == second


def test_recovery_goes_on_after_the_clock_was_a_day_ahead(store, cluster):
    job = add_job(store, "owner")
    store.leases.claim("worker", 1, "quick")
    tomorrow = (cluster.store.time()[0] + 86_400) * 1000
    cluster.store.hset("lowdim:state", mapping={"swept_at": tomorrow, "grace_until": tomorrow})
    cluster.store.zadd("lowdim:leases", {job: tomorrow})
    cluster.store.hset("lowdim:workers", "dead", f"{tomorrow} {OFFER.model_dump_json()}")
    assert "dead" not in store.leases.offers()
    assert until(lambda: store.leases.sweep("worker", OFFER)) == [job]


def test_a_store_for_short_reads_never_loads_what_is_long(store):
    job = add_job(store, "owner", warnings=["long" * SHORT_READ_BYTES])
    brief = Store(store.settings, short_reads=True)
    record = brief.get(JobRecord, job)
    assert (record.status, record.warnings) == ("queued", [])
    with pytest.raises(TooLongError):
        brief.whole(record)
    assert store.whole(record).warnings == ["long" * SHORT_READ_BYTES]
    brief.connection.close()
