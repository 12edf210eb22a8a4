"""Real lowdim processes for tests."""

import io
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
import psutil
import redis

LOWDIM = str(Path(sys.executable).with_name("lowdim"))
WAIT = {"Prefer": "wait=60"}
SMALL = {"method": "pca", "data": [[1, 2], [3, 5], [6, 7]]}
ENDLESS = {
    "method": "gmm",
    "data": np.random.default_rng(0).normal(size=(3000, 8)),
    "params": {"n_clusters": 12, "tol": 0, "max_iterations": 10_000, "restarts": 100},
}


def until(condition, seconds=60, every=0.02):
    """The first true value of `condition()`. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} never held"
        time.sleep(every)
    return value


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def clean_env(env=None):
    inherited = {name: value for name, value in os.environ.items() if "LOWDIM_" not in name}
    return inherited | {name: str(value) for name, value in (env or {}).items()}


def lowdim(*arguments, env=None, cwd=None):
    """Run a command to its end."""
    command = [LOWDIM, *map(str, arguments)]
    return subprocess.run(
        command, env=clean_env(env), cwd=cwd, capture_output=True, text=True, timeout=180
    )


class Client(httpx.Client):
    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=90, trust_env=False)

    def submit(self, path="/v1/jobs", **body):
        reply = self.post(path, json=_plain(body))
        assert reply.status_code == 202, reply.text
        return reply.json()

    def job(self, job):
        return self.get(f"/v1/jobs/{job['id']}").json()

    def running(self, job):
        until(lambda: self.job(job)["status"] == "running")
        return job

    def wait(self, job):
        """The job once it has ended, with its result."""

        def ended():
            reply = self.get(f"/v1/jobs/{job['id']}?include=result", headers=WAIT)
            assert reply.status_code == 200, reply.text
            return reply.json()["status"] not in ("queued", "running") and reply.json()

        return until(ended, seconds=240)

    def run(self, path="/v1/jobs", **body):
        job = self.wait(self.submit(path, **body))
        assert job["status"] == "succeeded", job["error"]
        return job

    def result(self, method, data, labels=None, **params):
        return self.run(method=method, data=data, labels=labels, params=params)["result"]

    def refusal(self, path="/v1/jobs", status=422, **body):
        return problem(self.post(path, json=_plain(body)), status)

    def upload(self, content, **options):
        content = content.read_bytes() if isinstance(content, Path) else content
        reply = self.post("/v1/datasets", content=content, params=options)
        assert reply.status_code == 201, reply.text
        return reply.json()


def problem(reply, status):
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    assert {"type", "title", "detail"} <= reply.json().keys()
    return reply.json()


def _plain(value):
    if isinstance(value, dict):
        return {name: _plain(member) for name, member in value.items() if member is not None}
    return value.tolist() if hasattr(value, "tolist") else value


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Program:
    """A long-running command, with its output in a file."""

    def __init__(self, command, log, env=None):
        self.command, self.log, self.env = list(map(str, command)), log, env
        self.start()

    def start(self):
        with self.log.open("w") as output:
            self.process = subprocess.Popen(
                self.command, env=clean_env(self.env), stdout=output, stderr=subprocess.STDOUT
            )

    def printed(self, pattern):
        def found():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(pattern, self.log.read_text())

        return until(found)

    def descendants(self, marker=""):
        """The live processes under this one whose command line holds the marker."""
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            try:
                if marker in " ".join(process.cmdline()) and process.status() != "zombie":
                    found.append(process)
            except psutil.NoSuchProcess:
                continue
        return found

    def child(self, marker):
        (found,) = (p for p in self.descendants(marker) if p.ppid() == self.process.pid)
        return found

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)


class Server(Program):
    """`lowdim serve` on a free port."""

    def __init__(self, folder, env=None):
        self.data = folder / "data"
        self.client = None
        super().__init__(
            [LOWDIM, "serve", "--port", 0, "--data-dir", self.data], folder / "log", env
        )

    def start(self):
        super().start()
        try:
            self.url = self.printed(r"ready at (\S+)")[1]
        except BaseException:
            self.process.kill()  # nobody holds this server yet, to close it
            raise
        self.command[3] = self.url.rpartition(":")[2]  # a restart comes back on the same port
        self.client = self.client or Client(self.url)

    def process_of(self, job):
        """The pool process that runs a job."""
        with self.redis() as store:
            return psutil.Process(int(store.hget(f"lowdim:record:{job['id']}", "pid")))

    def redis_url(self):
        return self.child("supervise").environ()["LOWDIM_REDIS_URL"]

    def redis(self):
        return redis.Redis.from_url(self.redis_url(), protocol=2)

    def close(self):
        self.client.close()
        self.stop()
