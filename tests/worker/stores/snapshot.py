"""A small store as plain JSON, which any version of Redis can load, with what the API said of it.

`python -m tests.worker.stores.snapshot` writes the file of the current format. A released
version's file is never rewritten.
"""

import gzip
import io
import json
from pathlib import Path

import numpy as np
from scipy import sparse

from algorithms import METHODS
from tests.worker.cluster import Cluster
from worker.store.connection import FORMAT_VERSION

FOLDER = Path(__file__).parent
ROWS = (np.random.default_rng(0).normal(size=(24, 4)) + np.arange(24)[:, None] % 3 * 4).round(2)
_BYTES = "latin-1"


def load(path, store):
    """Put the file's keys into Redis, and return what was recorded beside them."""
    saved = json.loads(gzip.decompress(path.read_bytes()))
    for command in saved["commands"]:
        store.execute_command(*(word.encode(_BYTES) for word in command))
    return saved


def _command(store, key):
    match store.type(key):
        case b"hash":
            words = [b"HSET", key, *(x for pair in store.hgetall(key).items() for x in pair)]
        case b"set":
            words = [b"SADD", key, *store.smembers(key)]
        case b"list":
            words = [b"RPUSH", key, *store.lrange(key, 0, -1)]
        case b"zset":
            pairs = store.zrange(key, 0, -1, withscores=True, score_cast_func=bytes)
            words = [b"ZADD", key, *(x for member, score in pairs for x in (score, member))]
    return [word.decode(_BYTES) for word in words]


def _fill(client):
    lines = [f"r{i},{','.join(map(str, row))},{'abc'[i % 3]}" for i, row in enumerate(ROWS)]
    dataset = client.upload("\n".join(["name,w,x,y,z,class", *lines]).encode())["id"]
    counts = io.BytesIO()
    sparse.save_npz(counts, sparse.csr_array(ROWS.clip(0).round()))
    steps = {"missing": "mean", "normalize": "total", "log1p": True, "standardize": True, "pca": 3}
    client.run(method="pca", dataset=client.upload(counts.getvalue())["id"], prepare=steps)
    for method in METHODS.values():
        params = method.example | (
            {"hidden": [3]} if "hidden" in method.params.model_fields else {}
        )
        fit = client.run(method=method.name, dataset=dataset, params=params)
        if method.transform:
            client.run(fit["links"]["transform"], data=ROWS[:3] + 0.5)
        if method.reconstruct:
            client.run(fit["links"]["reconstruct"], embedding=fit["result"]["embedding"][:2])
    client.run(fit["links"]["check"], answer={}, points={method.output.field: 1})
    client.run("/v1/sweeps", method="kmeans", data=ROWS, over={"n_clusters": [2, 3]})
    client.wait(client.submit(method="pca", data=-abs(ROWS), prepare={"log1p": True}))


def save():
    with Cluster() as cluster:
        client = cluster.start_api()
        _fill(client)
        jobs = [client.wait(job) for job in client.get("/v1/jobs?limit=1000").json()["items"]]
        cluster.workers[0].stop()
        saved = {
            "datasets": client.get("/v1/datasets").json()["items"],
            "jobs": jobs,
            "queued": client.submit(method="pca", data=ROWS),
            "commands": [_command(cluster.store, key) for key in cluster.store.keys("lowdim:*")],
        }
    packed = gzip.compress(json.dumps(saved).encode(), mtime=0)
    (FOLDER / f"version-{FORMAT_VERSION}.json.gz").write_bytes(packed)


if __name__ == "__main__":
    save()
