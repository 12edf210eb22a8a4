"""Mixed jobs from eight clients on two workers, while processes are killed at random.

SOAK_JOBS=2000 makes it the long run.
"""

import os
import random
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import chain

import httpx
import numpy as np
import psutil

from algorithms import fit
from tests.servers import WAIT, until
from tests.worker.cluster import Cluster

JOBS = int(os.environ.get("SOAK_JOBS", 160))
CLIENTS = 8
VICTIMS = ["pool", "pool", "worker", "api", "redis"]
# Counted, since on a slow machine the restarts would leave the jobs no time to finish.
ROUNDS = max(1, JOBS // 50)
ROWS = np.random.default_rng(0).normal(size=(200, 5))
KINDS = [
    ("pca", {}),
    ("dro", {}),
    ("drlv", {}),
    ("random_projection", {}),
    ("kmeans", {"n_clusters": 4}),
    ("factor_analysis", {"n_components": 1}),
    ("gmm", {"n_clusters": 3, "tol": 0, "restarts": 3}),
    ("tsne", {}),
]


def insist(client, method, path, **options):
    """Repeat a call through outages, as a careful client would."""

    def answered():
        with suppress(httpx.TransportError):
            reply = client.request(method, path, **options)
            return reply.status_code != 503 and reply

    return until(answered, seconds=120, every=0.1)


def run_job(client, dataset, number):
    method, params = KINDS[number % len(KINDS)]
    data = {"dataset": dataset} if number % 3 else {"data": ROWS.tolist()}
    body, key = {"method": method, "params": params, **data}, {"Idempotency-Key": str(number)}
    accepted = insist(client, "POST", "/v1/jobs", json=body, headers=key)
    assert accepted.status_code == 202, accepted.text

    def ended():
        job = insist(client, "GET", accepted.headers["location"] + "?include=result", headers=WAIT)
        assert job.status_code == 200, job.text
        return job.json()["finished_at"] and job.json()

    return until(ended, seconds=180)


def print_faults(program):
    print(*(line for line in program.log.read_text().splitlines(True) if '"error"' in line), end="")


def kill_one(cluster, victim, chance):
    worker = chance.choice(cluster.workers)
    if victim == "pool":
        with suppress(psutil.NoSuchProcess, IndexError):
            chance.choice(worker.descendants("worker.runtime.pool")).kill()
        return
    program = {"worker": worker, "api": cluster.api, "redis": cluster.redis}[victim]
    program.stop(signal.SIGKILL)
    print_faults(program)
    program.start()


def test_no_job_is_lost_or_doubled_and_nothing_is_left_behind():
    expected = {
        method: {name: np.asarray(v).tolist() for name, v in fit(method, ROWS, **params).items()}
        for method, params in KINDS
    }
    chance, kills = random.Random(0), Counter()
    with Cluster(workers=2, env={"LOWDIM_LEASE_SECONDS": 3}) as cluster:
        client = cluster.start_api()
        until(lambda: len(cluster.store.keys("_kombu.binding.*")) == 2)
        starting_keys = cluster.keys()
        dataset = client.post("/v1/datasets", json={"data": ROWS.tolist()}).json()["id"]
        with ThreadPoolExecutor(CLIENTS) as clients:
            futures = [clients.submit(run_job, client, dataset, n) for n in range(JOBS)]
            for victim in chain(*(chance.sample(VICTIMS, len(VICTIMS)) for _ in range(ROUNDS))):
                if not wait(futures, chance.uniform(1, 3) if kills else 0.2).not_done:
                    break
                kills[victim] += 1
                kill_one(cluster, victim, chance)
        jobs = [future.result() for future in futures]
        print(f"kills {dict(kills)}; attempts {dict(Counter(job['attempt'] for job in jobs))}")

        for program in (cluster.api, *cluster.workers):
            print_faults(program)
        assert kills
        assert len({job["id"] for job in jobs}) == JOBS
        for job in jobs:
            if job["status"] == "succeeded":
                assert job["result"] == expected[job["method"]]
            else:
                assert (job["error"]["type"], job["attempt"]) == ("urn:lowdim:worker-lost", 3)
        until(lambda: cluster.status("/readyz") == 200)
        endings = cluster.store.hmget("lowdim:state", "ended:succeeded", "ended:failed")
        assert sum(int(count or 0) for count in endings) == JOBS

        for job in jobs:
            assert client.delete(job["links"]["self"]).status_code == 204
        assert client.delete(f"/v1/datasets/{dataset}").status_code == 204
        until(lambda: cluster.keys() == starting_keys)
        assert cluster.store.hget("lowdim:state", "bytes") == b"0"
