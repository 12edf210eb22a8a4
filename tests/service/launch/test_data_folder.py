"""`lowdim serve` on a folder that is torn, foreign or on a full disk."""

import os
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pytest

from tests.servers import LOWDIM, SMALL, Client, Program, lowdim, npy, problem, until

pytestmark = pytest.mark.slow

UPLOAD = npy(np.random.default_rng(0).normal(size=(50_000, 2)))
MANIFEST = "appendonlydir/appendonly.aof.manifest"


def test_a_torn_log_loses_only_what_was_torn_and_for_good(start_server):
    server = start_server()
    job, torn = server.client.run(**SMALL), server.client.upload(UPLOAD)["id"]
    server.stop()
    log = max(server.data.glob("**/*.aof"), key=lambda file: file.stat().st_size)
    log.write_bytes(log.read_bytes()[:-400_000] + bytes(4096))
    server.start()
    later = server.client.upload(b"1,2\n3,4\n")
    redis = server.child("-server")
    redis.kill()
    until(lambda: not redis.is_running() and server.client.get("/readyz").status_code == 200)

    problem(server.client.get(f"/v1/datasets/{torn}"), 404)
    assert server.client.get("/v1/datasets").json()["items"] == [later]
    assert server.client.wait(job) == job


def refusal(folder, files, redis_version=None):
    """What a start on these files says. It must leave them as they are."""
    env = {}
    if redis_version:
        older = folder / "redis-server"
        older.write_text(f"#!/bin/sh\necho Redis server v={redis_version}\n")
        older.chmod(0o700)
        env["PATH"] = folder
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    ended = lowdim("serve", "--port", 0, "--data-dir", folder, env=env)
    assert ended.returncode == 1
    assert {name: (folder / name).read_bytes() for name in files} == files
    return ended.stderr


def test_a_newer_redis_s_snapshot_is_explained(tmp_path):
    files = {MANIFEST: b"file base.rdb seq 1 type b\n", "appendonlydir/base.rdb": b"REDIS9999\xff"}
    assert "written by a newer Redis" in refusal(tmp_path, files)


def test_a_redis_that_would_overlook_the_data_is_refused(tmp_path):
    files = {MANIFEST: b"file appendonly.aof.1.incr.aof seq 1 type i\n"}
    assert "written by a newer Redis" in refusal(tmp_path, files, redis_version="6.2.6")


def test_data_without_its_manifest_is_not_overwritten(tmp_path):
    files = {"appendonlydir/appendonly.aof.1.incr.aof": b"*1\r\n$4\r\nPING\r\n"}
    assert MANIFEST in refusal(tmp_path, files)


def test_a_redis_that_is_too_old_is_refused(tmp_path):
    assert "6.0 or later" in refusal(tmp_path, {}, redis_version="5.0.7")


@pytest.fixture(scope="module")
def cramped(tmp_path_factory):
    """A client, and the small disks of its server's data and TMPDIR, which only it has mounted."""
    unshare = ["unshare", "--user", "--map-root-user", "--mount"]
    folder, data, spool = map(tmp_path_factory.mktemp, ("cramped", "disk", "spool"))
    mount = f"mount -t tmpfs -o size=16m none {data} && mount -t tmpfs -o size=2m none {spool}"
    if not shutil.which("unshare") or subprocess.run([*unshare, "sh", "-c", mount]).returncode:
        pytest.skip("this user cannot mount a small disk")
    serve = f"{mount} && exec {LOWDIM} serve --port 0 --data-dir {data}"
    with ExitStack() as stack:
        server = Program([*unshare, "sh", "-c", serve], folder / "log", {"TMPDIR": spool})
        stack.callback(server.stop)
        client = stack.enter_context(Client(server.printed(r"ready at (\S+)")[1]))
        yield client, Path(f"/proc/{server.process.pid}/root{data}")


def test_a_small_disk_does_not_fill_with_dead_log(cramped):
    client, _ = cramped
    assert client.get("/v1/usage").json()["available_bytes"] <= 4 << 20

    def uploaded():  # a burst may have to wait for the log to be compacted
        reply = client.post("/v1/datasets", content=UPLOAD)
        return reply.status_code == 201 and reply.headers["location"]

    for _ in range(30):
        path = until(uploaded)
        until(lambda path=path: client.delete(path).status_code == 204)


def test_on_a_disk_that_something_else_fills_reads_go_on(cramped):
    client, disk = cramped
    until(lambda: client.post("/v1/jobs", json=SMALL).status_code == 202)
    job = client.run(**SMALL)
    with (disk / "other").open("wb", buffering=0) as other, suppress(OSError):
        while True:
            other.write(os.urandom(1 << 16))
    until(lambda: client.post("/v1/jobs", json=SMALL).status_code == 507)
    until(lambda: client.get(job["links"]["result"]).json() == job["result"])
    (disk / "other").unlink()
    until(lambda: client.post("/v1/jobs", json=SMALL).status_code == 202)
    assert client.run(**SMALL)["result"] == job["result"]


@pytest.mark.parametrize("megabytes", [1.5, 3])
def test_a_full_temporary_folder_is_a_507_for_forms(cramped, megabytes):
    reply = cramped[0].post("/v1/datasets", files={"file": b"1,2\n" * int(megabytes * 250_000)})
    assert "temporary folder" in problem(reply, 507)["detail"]
