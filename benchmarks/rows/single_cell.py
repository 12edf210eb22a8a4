"""Marker genes, and the whole single-cell journey, over HTTP on loopback."""

import io
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from algorithms.core.arrays import Integers
from algorithms.core.threads import available_cores
from benchmarks.data import real_file
from benchmarks.harness import OURS, Row, cleanup
from tests.servers import WAIT, Server

N_CELLS, N_GENES, N_GROUPS = 30_000, 33_694, 12
STEPS = {"normalize": "total", "log1p": True, "top_variable": 2000}
_KEPT_SHARE = 0.34  # of the molecules, which leaves 31 million stored counts


@dataclass
class Study:
    counts: Any
    groups: Integers
    server: Server
    dataset: str
    fit: str
    logs: Any
    """The counts as scranpy wants them: normalised, logged, and with a column for each cell."""
    timings: dict[str, float] = field(default_factory=dict)


def cells() -> tuple[Any, Integers]:
    """Counts and twelve groups: PBMCs resampled and thinned, or generated cells of their shape."""
    random = np.random.default_rng(0)
    if path := real_file("pbmc_counts.h5ad"):
        with h5py.File(path) as file:
            parts = tuple(file["X"][name][:] for name in ("data", "indices", "indptr"))
            originals = sparse.csr_array(parts, shape=file["X"].attrs["shape"])
            types = file["obs/cell_type/codes"][:]
    else:
        types = random.integers(6, size=2000)
        rates = np.exp(random.normal(-5.3, 2.3, N_GENES) + random.normal(0, 0.7, (6, N_GENES)))
        lines = [sparse.csr_array(random.poisson(rates[each])[None]) for each in types]
        originals = sparse.vstack(lines, format="csr")
    drawn = random.integers(len(types), size=N_CELLS)
    # Each is pooled with another of its type, or the copies of every cell would be a cluster.
    partners = drawn.copy()
    for each in np.unique(types):
        members = types[drawn] == each
        partners[members] = random.permutation(drawn[members])
    counts = (originals[drawn] + originals[partners]).astype(np.float32)
    counts.data = random.binomial(counts.data.astype(int), _KEPT_SHARE).astype(np.float32)
    counts.eliminate_zeros()
    return counts, (2 * types[drawn] + drawn % 2) % N_GROUPS


def _study() -> Study:
    counts, groups = cells()
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    server = Server(folder, {"LOWDIM_LOG_LEVEL": "WARNING"})
    cleanup.callback(server.close)
    sparse.save_npz(matrix := io.BytesIO(), counts, compressed=False)
    labels = "\n".join(["group", *(f"g{each:02}" for each in groups)])
    files = {"file": ("counts.npz", matrix.getvalue()), "labels": ("groups.csv", labels)}
    dataset = server.client.post("/v1/datasets", files=files).json()["id"]
    fit = _run(server, "/v1/jobs", method="pca", dataset=dataset, prepare=STEPS)["id"]
    _run(server, f"/v1/jobs/{fit}/profile", by="label")
    time.sleep(5)  # while every process loads its kernels
    totals = counts.sum(axis=1)
    logs = sparse.csr_matrix(counts * (np.median(totals) / totals)[:, None]).log1p().T
    return Study(counts, groups, server, dataset, fit, logs)


def _run(server: Server, path: str, **body: Any) -> dict[str, Any]:
    job: dict[str, Any] = server.client.post(path, json=body, headers=WAIT).json()
    while not job["finished_at"]:
        job = server.client.get(job["links"]["self"], headers=WAIT).json()
    assert job["status"] == "succeeded", job["error"]
    return job


def _best_genes(server: Server, job: dict[str, Any]) -> list[int]:
    groups = server.client.get(f"{job['links']['result']}/groups.json").json()
    return [int(each["columns"][0]["name"].removeprefix("x")) - 1 for each in groups]


def _profile(study: Study) -> tuple[Integers, list[int]]:
    job = _run(study.server, f"/v1/jobs/{study.fit}/profile", by="label")
    return study.groups, _best_genes(study.server, job)


def _score_markers(logs: Any, groups: Integers) -> tuple[Integers, list[int]]:
    import scranpy

    scores = scranpy.score_markers(logs, groups.tolist(), num_threads=available_cores())
    return groups, [int(np.argmax(each["mean"])) for each in scores["auc"]]


def _journey(study: Study) -> tuple[Integers, list[int]]:
    def step(name: str, path: str = "/v1/jobs", **body: Any) -> dict[str, Any]:
        began = time.perf_counter()
        job = _run(study.server, path, **body)
        study.timings[name] = time.perf_counter() - began
        return job

    reduced = step(
        "pca", method="pca", dataset=study.dataset, params={"n_components": 50}, prepare=STEPS
    )
    graph = step("neighbors", method="neighbors", dataset=reduced["id"])
    step("umap", method="umap", dataset=graph["id"])
    clusters = step("leiden", method="leiden", dataset=graph["id"])
    markers = step("profile", clusters["links"]["profile"])
    labels = study.server.client.get(f"{clusters['links']['result']}/labels.npy").content
    return np.load(io.BytesIO(labels)), _best_genes(study.server, markers)


def _scanpy_and_scranpy(study: Study) -> tuple[Integers, list[int]]:
    import scanpy as sc

    data = sc.AnnData(sparse.csr_matrix(study.counts, copy=True))
    sc.pp.normalize_total(data)
    sc.pp.log1p(data)
    sc.pp.highly_variable_genes(data, n_top_genes=STEPS["top_variable"])
    sc.pp.pca(data, n_comps=50)
    sc.pp.neighbors(data)
    sc.tl.umap(data)
    sc.tl.leiden(data, flavor="igraph", n_iterations=2)
    return _score_markers(data.X.T, data.obs["leiden"].cat.codes.to_numpy())


def _judge(study: Study, output: tuple[Integers, list[int]]) -> dict[str, float]:
    """How well each group's best gene tells it from the rest, by scikit-learn."""
    from sklearn.metrics import roc_auc_score

    groups, genes = output
    levels = study.logs[genes].toarray()
    pairs = zip(np.unique(groups), levels, strict=True)
    area = np.mean([roc_auc_score(groups == group, level) for group, level in pairs])
    return {"groups": len(genes), "best markers' AUC": float(area), **study.timings}


ROWS = [
    Row(
        "single-cell-profile",
        "the profile of 12 groups in 30,000 × 33,694 counts",
        2,
        _study,
        {OURS: _profile, "scranpy": lambda study: _score_markers(study.logs, study.groups)},
        _judge,
    ),
    Row(
        "single-cell-journey",
        "those counts → 2,000 variable genes → PCA → UMAP → Leiden → profile",
        5,
        _study,
        {OURS: _journey, "scanpy and scranpy": _scanpy_and_scranpy},
        _judge,
    ),
]
