"""Time every method and operation through every interface, on shapes that nothing is tuned to.

`python -m benchmarks.survey [SHAPE ...]` prints Markdown tables of seconds. It has no peers: it is
for finding the cell that is out of line with its neighbours.
"""

import argparse
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

import algorithms
from algorithms.catalog import METHODS
from algorithms.core.errors import InputError, Stopped
from benchmarks.survey_files import FILE_COLUMNS, FILE_SHAPES, file_readings, gradings
from benchmarks.survey_tables import COLUMNS, TABLES, table_steps
from lowdim import LowdimWarning
from tests.servers import WAIT, Client, Server, lowdim

CLASSES = 6
PATIENCE_SECONDS = 20
REFUSED, GIVEN_UP = "refused", f"over {PATIENCE_SECONDS}"
SHAPES = {
    "small": (300, 12, 1.0),
    "large": (100_000, 120, 1.0),
    "wide": (500, 20_000, 1.0),
    "sparse": (30_000, 4000, 0.01),
}
"""Rows, columns and the share of cells that are not zero."""
PARTS = [*SHAPES, "tables", "files", "grading", "growth"]
GROWTH_ROWS = 100_000, 1_000_000
# Left alone, these would run more iterations, or fewer epochs, on more rows.
_FIXED_WORK: dict[str, dict[str, Any]] = {
    "gmm": {"restarts": 1, "max_iterations": 20, "tol": 0},
    "autoencoder": {"epochs": 2},
}


def generate(n_rows: int, n_columns: int, density: float) -> tuple[Any, Any]:
    """Overlapping classes on eight hidden dimensions, as measurements or as counts."""
    random = np.random.default_rng(1)
    labels = np.arange(n_rows) % CLASSES
    hidden = 1.5 * random.normal(size=(CLASSES, 8))[labels] + random.normal(size=(n_rows, 8))
    signal = hidden @ random.normal(size=(8, n_columns))
    if density == 1:
        return (signal + 3 * random.normal(size=signal.shape)).round(4), labels
    rates = np.exp(signal / 5)
    return sparse.csr_array(random.poisson(rates * (density / rates.mean()))), labels


def seconds(work: Callable[[], Any]) -> str:
    """The quicker of two runs, or of one if it is slow."""
    times: list[float] = []
    while len(times) < 2 and sum(times) < 2:
        began = time.perf_counter()
        try:
            work()
        except InputError:
            return REFUSED
        except Stopped:
            return GIVEN_UP
        times.append(time.perf_counter() - began)
    return f"{min(times):.3g}"


def fit_in_time(*arguments: Any, **options: Any) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS

    def stop_when_late(_: object) -> None:
        if time.monotonic() > deadline:
            raise Stopped

    algorithms.fit(*arguments, callback=stop_when_late, **options)


class Survey:
    def __init__(self, client: Client, folder: Path, shape: str) -> None:
        self.client, (self.rows, self.labels) = client, generate(*SHAPES[shape])
        self.file, self.labels_file = folder / f"{shape}.npz", folder / "labels.npy"
        self.is_sparse = sparse.issparse(self.rows)
        if self.is_sparse:
            sparse.save_npz(self.file, self.rows, compressed=False)
        else:
            np.savez(self.file, self.rows)
        np.save(self.labels_file, self.labels)
        self.dataset = self.upload(self.file)

    def upload(self, file: Path) -> str:
        with file.open("rb") as rows, self.labels_file.open("rb") as labels:
            reply = self.client.post("/v1/datasets", files={"file": rows, "labels": labels})
        return reply.raise_for_status().json()["id"]

    def job(self, path: str = "/v1/jobs", **body: Any) -> dict[str, Any]:
        job = self.client.post(path, json=body, headers=WAIT).json()
        while job["status"] in ("queued", "running"):
            job = self.client.get(job["links"]["self"], headers=WAIT).json()
        if job["status"] != "succeeded":
            raise InputError(str(job))
        return job

    def fetch(self, path: str) -> bytes:
        return self.client.get(path).raise_for_status().content

    def method(self, name: str) -> list[str]:
        method, params, jobs = METHODS[name], _params(name), []
        # What the manual advises for sparse rows, where the method would make them dense.
        prepare = {"pca": 50} if self.is_sparse and not method.takes_sparse else {}
        request = {"method": name, "dataset": self.dataset, "params": params, "prepare": prepare}
        flags = [f"--param={n}={v}" for n, v in params.items()]
        flags += [f"--prepare={n}={v}" for n, v in prepare.items()]

        def over_http() -> None:
            jobs.append(self.job(**request))
            self.fetch(f"{jobs[-1]['links']['result']}/{method.output.field}.npy")

        def on_the_command_line() -> None:
            lowdim("run", name, self.file, "--labels", self.labels_file, *flags).check_returncode()

        fit = partial(fit_in_time, name, self.rows, self.labels, prepare=prepare, **params)
        if (imported := seconds(fit)) in (REFUSED, GIVEN_UP):
            return [name, imported]
        cells = [name, imported, seconds(over_http), seconds(on_the_command_line)]
        links = jobs[-1]["links"]
        answer = self.client.get(links["result"], params={"fields": method.output.field}).json()
        for operation, body in {
            "transform": {"dataset": self.dataset},
            "reconstruct": {"embedding": jobs[-1]["id"]},
            "check": {"answer": answer},
        }.items():
            applies = operation in links
            cells.append(seconds(partial(self.job, links[operation], **body)) if applies else "")
        return cells

    def others(self) -> Iterable[list[str]]:
        yield ["upload as .npz", seconds(partial(self.upload, self.file))]
        if not self.is_sparse:
            pl.DataFrame(self.rows).write_csv(text := self.file.with_suffix(".csv"))
            yield ["upload as CSV", seconds(partial(self.upload, text))]
        pca = {"method": "pca", "dataset": self.dataset, "params": {"n_components": 10}}
        kmeans = {"method": "kmeans", "dataset": self.dataset}
        for title, body in {
            "PCA with quality": pca | {"extras": ["quality"]},
            "k-means with quality": kmeans | {"params": {"n_clusters": 6}, "extras": ["quality"]},
        }.items():
            yield [title, seconds(partial(self.job, **body))]
        for title, body in {
            "sweep of 8 PCAs": pca | {"params": {}, "over": {"n_components": [*range(1, 9)]}},
            "sweep of 8 k-means": kmeans | {"over": {"n_clusters": [*range(2, 10)]}},
        }.items():
            yield [title, seconds(partial(self.job, "/v1/sweeps", **body))]
        links = self.job(**pca)["links"]
        for format in ("npy", "json", "csv"):
            path = f"{links['result']}/embedding.{format}"
            yield [f"10 components as .{format}", seconds(partial(self.fetch, path))]
        yield ["their plot", seconds(partial(self.fetch, links["plots"]["embedding"]))]


def growth(name: str) -> list[str]:
    """Seconds, and the peak of memory beside the input as a multiple of it, at two sizes."""
    cells = [name]
    for n_rows in GROWTH_ROWS:
        rows, labels = generate(n_rows, 50, 1)
        fit = partial(
            algorithms.fit, name, rows, labels, **_params(name) | _FIXED_WORK.get(name, {})
        )
        if (taken := seconds(fit)) == REFUSED:
            return [name, REFUSED]
        tracemalloc.start()
        fit()
        cells += [taken, f"{tracemalloc.get_traced_memory()[1] / rows.nbytes:.2f}"]
        tracemalloc.stop()
    return cells


def _params(name: str) -> dict[str, Any]:
    return {"n_clusters": CLASSES} if "n_clusters" in METHODS[name].params.model_fields else {}


def print_table(header: list[str], lines: Iterable[list[str]]) -> None:
    print("\n|", " | ".join(header), "|\n|" + " --- |" * len(header))
    for cells in lines:
        print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    warnings.simplefilter("ignore", LowdimWarning)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"from: {', '.join(PARTS)}")
    parser.add_argument("--method", action="append", help="time this one alone (repeatable)")
    arguments = parser.parse_args()
    shapes, methods = arguments.shapes or PARTS, arguments.method or METHODS
    columns = ["import", "HTTP", "lowdim run", "transform", "reconstruct", "check"]
    with tempfile.TemporaryDirectory() as name, closing(Server(folder := Path(name))) as server:
        server.client.result("tsne", np.eye(5))  # waits for the kernels
        for shape in filter(SHAPES.__contains__, shapes):
            survey = Survey(server.client, folder, shape)
            title = "{}, {:,} × {:,}".format(shape, *survey.rows.shape)
            print_table([title, *columns], map(survey.method, methods))
            print_table([title, "HTTP"], survey.others())
            server.client.delete(f"/v1/datasets/{survey.dataset}?cascade=true")
        for shape, (n_rows, *widths) in TABLES.items() if "tables" in shapes else ():
            title = f"{shape} mixed table, {n_rows:,} × {sum(widths):,}"
            print_table([title, *COLUMNS], table_steps(server.url, folder, shape, seconds))
        for shape, size in FILE_SHAPES.items() if "files" in shapes else ():
            title = "{} file, {:,} × {:,}".format(shape, *size)
            print_table([title, *FILE_COLUMNS], file_readings(server.client, folder, size, seconds))
        if "grading" in shapes:
            print_table(["example assignment", "lowdim grade"], gradings(folder, seconds))
    if "growth" in shapes:
        sizes = [each for n_rows in GROWTH_ROWS for each in (f"{n_rows:,} × 50", "memory")]
        print_table(["import", *sizes], map(growth, methods))


if __name__ == "__main__":
    main()
