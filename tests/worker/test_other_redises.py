"""A Redis of someone else's, which withholds rights or refuses writes for a while."""

import socket
from contextlib import contextmanager

import pytest

from tests.servers import ENDLESS, LOWDIM, SMALL, lowdim, problem, until
from tests.worker.cluster import Cluster

# The manual's rights, in which INFO counts as dangerous, but without channels.
RIGHTS = ["~lowdim*", "~_kombu*", "+@all", "-@dangerous", "-publish", "-subscribe"]


@pytest.fixture(scope="module")
def restricted():
    with Cluster(workers=0) as cluster:
        cluster.store.execute_command("ACL", "SETUSER", "lowdim", "on", ">secret", *RIGHTS)
        cluster.env["LOWDIM_REDIS_URL"] += "?username=lowdim&password=secret"
        cluster.workers.append(cluster.start("worker", LOWDIM, "worker"))
        cluster.start_api()
        yield cluster


@contextmanager
def short_of_replicas(store):
    if store.info("server")["redis_version"].startswith("6."):
        pytest.skip("Redis 6 lets scripts write all the same")
    store.config_set("min-replicas-to-write", 1)
    yield 503
    store.config_set("min-replicas-to-write", 0)


@contextmanager
def demoted_to_a_replica(store):
    with socket.create_server(("127.0.0.1", 0)) as silent_primary:
        store.replicaof(*silent_primary.getsockname())
        yield 503
        store.replicaof("NO", "ONE")


@contextmanager
def out_of_memory(store):
    store.config_set("maxmemory-policy", "noeviction")
    store.config_set("maxmemory", 1000)
    yield 507
    store.config_set("maxmemory", 0)


def test_a_user_without_info_or_channels_runs_jobs(restricted):
    assert restricted.client.run(**SMALL)["attempt"] == 1
    for program in (restricted.api, *restricted.workers):
        assert "Traceback" not in program.log.read_text()


@pytest.mark.parametrize("refusing", [short_of_replicas, demoted_to_a_replica, out_of_memory])
def test_while_redis_refuses_writes_reads_and_running_jobs_go_on(restricted, refusing, request):
    client, (worker,) = restricted.client, restricted.workers
    done, long = client.run(**SMALL), client.running(client.submit(**ENDLESS))
    request.addfinalizer(lambda: client.delete(long["links"]["self"]))
    pauses = worker.log.read_text().count("waiting for Redis")
    with refusing(restricted.store) as status:
        problem(client.post("/v1/jobs", json=SMALL), status)
        until(lambda: worker.log.read_text().count("waiting for Redis") > pauses)
        assert client.wait(done) == done
    client.run(**SMALL)
    assert (client.job(long)["status"], client.job(long)["attempt"]) == ("running", 1)
    assert "restarting" not in worker.log.read_text()


def test_a_user_without_the_needed_rights_is_told_which(restricted):
    restricted.store.execute_command("ACL", "SETUSER", "weak", "on", ">secret", "~*", "+@read")
    url = restricted.env["LOWDIM_REDIS_URL"].replace("username=lowdim", "username=weak")
    ended = lowdim("api", "--port", 0, env={"LOWDIM_REDIS_URL": url})
    assert "~lowdim*" in ended.stderr
    assert "Traceback" not in ended.stderr
