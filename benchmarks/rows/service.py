"""Whole journeys over HTTP, against a `lowdim serve` of the benchmark's own on loopback."""

import http.client
import io
import json
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import psutil

from algorithms.core.arrays import Array
from benchmarks.data import digits, digits_reduced
from benchmarks.harness import OURS, MemoryWatch, Row, cleanup
from benchmarks.maps import exact_neighbourhoods, judge
from benchmarks.rows.tsne import h2pack
from lowdim import Client
from tests.servers import ENDLESS, WAIT, Server, lowdim

SMALL = np.random.default_rng(0).normal(size=(150, 4)).round(1)
SMALL_JOB = json.dumps({"method": "pca", "data": SMALL.tolist()})


@dataclass
class Scene:
    folder: Path
    server: Server
    file: Path
    timings: dict[str, float] = field(default_factory=dict)
    watches: dict[str, MemoryWatch] = field(default_factory=dict)

    def watch_memory(self) -> None:
        for part, marker in {"API": "serve_http", "worker": "supervise"}.items():
            parent = self.server.child(marker)
            self.watches[part] = MemoryWatch([parent, *parent.children(recursive=True)])

    def notes(self) -> dict[str, float]:
        peaks = {f"{part} MB": watch.stop() // 10**6 for part, watch in self.watches.items()}
        return self.timings | peaks


def _scene(rows: Any = SMALL, suffix: str = ".npy") -> Scene:
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    file, rows = folder / f"rows{suffix}", rows() if callable(rows) else rows
    if suffix == ".csv":
        pl.DataFrame(rows).write_csv(file)
    else:
        (np.savez if suffix == ".npz" else np.save)(file, rows)
    server = Server(folder, {"LOWDIM_LOG_LEVEL": "WARNING"})
    cleanup.callback(server.close)
    server.client.result("tsne", SMALL)
    time.sleep(5)  # while every process loads its kernels
    return Scene(folder, server, file)


def _upload(scene: Scene) -> dict[str, Any]:
    with scene.file.open("rb") as file:
        chunks = iter(partial(file.read, 1 << 20), b"")
        return dict(scene.server.client.post("/v1/datasets", content=chunks).json())


def _durable_write(scene: Scene) -> None:
    with tempfile.TemporaryFile(dir=scene.folder) as copy:
        copy.write(scene.file.read_bytes())
        os.fsync(copy.fileno())


def _journey(scene: Scene, field: str, **body: Any) -> Array:
    """Upload the file, run a job on it, and download one field."""
    if not scene.watches:
        scene.watch_memory()
    client, began = scene.server.client, time.perf_counter()
    dataset = _upload(scene)
    uploaded = time.perf_counter()
    job = client.submit(dataset=dataset["id"], **body)
    while not job["finished_at"]:
        job = client.get(job["links"]["self"], headers=WAIT).json()
    array = np.load(io.BytesIO(client.get(f"{job['links']['result']}/{field}.npy").content))
    client.delete(f"/v1/datasets/{dataset['id']}?cascade=true")
    scene.timings = {"upload": uploaded - began, **job["timings"]}
    return array


def _map_by_client(scene: Scene) -> Array:
    with Client(scene.server.url) as client:
        embedding = client.fit("tsne", np.load(scene.file), prepare={"pca": 50})["embedding"]
        client.delete_uploads()
    return embedding


def _pandas_and_scikit_learn(scene: Scene) -> Array:
    import pandas as pd
    from sklearn.decomposition import PCA

    embedding = PCA(50).fit_transform(pd.read_csv(scene.file))
    np.save(scene.folder / "embedding.npy", embedding)
    return embedding


def _csv_row(name: str, rows: Any) -> Row:
    return Row(
        f"http-csv-{name}",
        f"a CSV of 110 MB of {name} → PCA → .npy",
        1,
        partial(_scene, rows, ".csv"),
        {
            OURS: partial(_journey, field="embedding", method="pca", params={"n_components": 50}),
            "pandas and scikit-learn": _pandas_and_scikit_learn,
        },
        lambda scene, embedding: {"variance": embedding.var(axis=0).sum(), **scene.notes()},
    )


def _pca_and_h2pack(scene: Scene) -> Array:
    from sklearn.decomposition import PCA

    return h2pack(PCA(50).fit_transform(np.load(scene.file)))


def _latencies(scene: Scene, path: str, body: str, count: int, clients: int) -> list[float]:
    """By `http.client`, so that the client leaves the cores to the service."""

    def one_client(_: int) -> list[float]:
        times = []
        with closing(http.client.HTTPConnection(scene.server.url.removeprefix("http://"))) as link:
            for _ in range(count // clients):
                began = time.perf_counter()
                link.request("POST", f"{path}?include=result", body, WAIT)
                assert b'"status":"succeeded"' in link.getresponse().read()
                times.append(time.perf_counter() - began)
        return times

    with ThreadPoolExecutor(clients) as threads:
        return [each for times in threads.map(one_client, range(clients)) for each in times]


def _small_jobs(scene: Scene, clients: int = 1) -> list[float]:
    return _latencies(scene, "/v1/jobs", SMALL_JOB, 1000, clients)


def _small_jobs_beside_a_heavy_one(scene: Scene) -> list[float]:
    client, large = scene.server.client, np.tile(ENDLESS["data"], (30, 1))
    heavy = client.running(client.submit(**ENDLESS | {"data": large}))
    times = _small_jobs(scene)
    client.delete(heavy["links"]["self"])
    return times


def _checks(scene: Scene, clients: int = 1) -> list[float]:
    reference = scene.server.client.run(method="pca", data=SMALL)
    answer = {name: reference["result"][name] for name in ("embedding", "eigenvalues")}
    wrong = {name: (np.array(value) * 1.5).tolist() for name, value in answer.items()}
    points = dict.fromkeys(answer, 1)
    return [
        seconds
        for given in (answer, wrong)
        for seconds in _latencies(
            scene,
            reference["links"]["check"],
            json.dumps({"answer": given, "points": points}),
            250,
            clients,
        )
    ]


def _percentiles(_: Scene, times: list[float]) -> dict[str, float]:
    median, p99 = np.percentile(times, [50, 99]) * 1000
    return {"median ms": round(median, 1), "p99 ms": round(p99, 1)}


def _cold_check(scene: Scene) -> float:
    (scene.folder / "answer.json").write_text('{"eigenvalues": [1, 1]}')
    return lowdim("check", "pca", scene.file, scene.folder / "answer.json").returncode


def _first_map(file: Path) -> int:
    with tempfile.TemporaryDirectory() as cache:
        return lowdim("run", "tsne", file, env={"NUMBA_CACHE_DIR": cache}).returncode


def _small_file() -> Path:
    np.save(file := Path(cleanup.enter_context(tempfile.TemporaryDirectory()), "rows.npy"), SMALL)
    return file


def _cold_start(scene: Scene) -> None:
    scene.server.stop()
    scene.server.start()
    scene.server.client.result("pca", SMALL)


def _idle_memory(scene: Scene) -> dict[str, float]:
    _journey(scene, "embedding", method="tsne", prepare={"pca": 50})
    time.sleep(35)  # until spare helpers have been ended
    processes = [psutil.Process(scene.server.process.pid), *scene.server.descendants()]
    return {"MB": sum(each.memory_full_info().pss for each in processes) // 10**6}


def _million() -> Array:
    random = np.random.default_rng(0)
    rows = digits_reduced()[random.integers(70_000, size=1_000_000)]
    return rows + random.normal(scale=rows.std() / 2, size=rows.shape)


def _million_row(field: str, method: str, **params: Any) -> Row:
    return Row(
        f"http-million-{method}",
        f"{method} of 1,000,000 × 50, from upload to download",
        1,
        partial(_scene, _million),
        {OURS: partial(_journey, field=field, method=method, params=params)},
        lambda scene, _: scene.notes(),
        repeats=1,
    )


def _latency_row(name: str, title: str, run: Any) -> Row:
    return Row(f"http-{name}", title, 1, _scene, {OURS: run}, _percentiles, repeats=1)


ROWS = [
    _latency_row("small", "1,000 PCAs of 150 × 4, one at a time", _small_jobs),
    _latency_row("small-8", "the same from 8 clients", partial(_small_jobs, clients=8)),
    _latency_row("small-busy", "the same beside a heavy job", _small_jobs_beside_a_heavy_one),
    _latency_row("checks", "500 answers graded one at a time, half of them wrong", _checks),
    _latency_row("checks-5", "the same from 5 clients", partial(_checks, clients=5)),
    _csv_row("digits", lambda: digits()[0][:60_000]),
    _csv_row("floats", lambda: digits_reduced(100)[:58_000]),
    Row(
        "http-upload",
        "the upload of 70,000 × 784 digits as .npz",
        0.5,
        partial(_scene, lambda: digits()[0], ".npz"),
        {OURS: _upload, "a durable copy of the file": _durable_write},
        lambda *_: {},
    ),
    Row(
        "http-map",
        "70,000 × 784 digits → PCA to 50 → t-SNE, from upload to download",
        4,
        partial(_scene, lambda: digits()[0]),
        {
            OURS: partial(_journey, field="embedding", method="tsne", prepare={"pca": 50}),
            "scikit-learn and tsne-h2pack": _pca_and_h2pack,
        },
        lambda scene, map_: judge(exact_neighbourhoods(digits_reduced()), map_) | scene.notes(),
    ),
    Row(
        "python-client",
        "the same map through `lowdim.Client`",
        0.9,
        partial(_scene, lambda: digits()[0]),
        {
            OURS: _map_by_client,
            "bare HTTP calls": partial(
                _journey, field="embedding", method="tsne", prepare={"pca": 50}
            ),
        },
        lambda *_: {},
    ),
    _million_row("embedding", "tsne"),
    _million_row("labels", "kmeans", n_clusters=10),
    Row(
        "idle-memory",
        "an idle `lowdim serve` after a map of 70,000 digits; shared pages count once",
        1,
        partial(_scene, lambda: digits()[0]),
        {OURS: _idle_memory},
        lambda _, memory: memory,
    ),
    Row(
        "cold-check",
        "`lowdim check` of a small CSV, start to end",
        1,
        partial(_scene, suffix=".csv"),
        {OURS: _cold_check},
        lambda _, code: {"exit code": code},
    ),
    Row(
        "cold-map",
        "the first `lowdim run tsne` of 150 rows after an install",
        1,
        _small_file,
        {OURS: _first_map},
        lambda _, code: {"exit code": code},
        repeats=1,
    ),
    Row(
        "cold-serve",
        "stopping `lowdim serve`, starting it, and a first result",
        1,
        _scene,
        {OURS: _cold_start},
        lambda *_: {},
    ),
]
