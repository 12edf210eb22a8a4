"""What the studies share: a small client of the HTTP API, and their command line."""

import argparse
import inspect
import io
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

BLUE, ORANGE = "#0072b2", "#d55e00"

Job = dict[str, Any]
"""A job's result fields, and its `id`."""


class Lowdim:
    """The service at LOWDIM_URL, and the folder for one study's figures."""

    def __init__(self, folder: Path) -> None:
        key = os.environ.get("LOWDIM_KEY")
        self.http = httpx.Client(
            base_url=os.environ.get("LOWDIM_URL", "http://127.0.0.1:8000").rstrip("/") + "/v1",
            headers={"Prefer": "wait=60"} | ({"Authorization": f"Bearer {key}"} if key else {}),
            timeout=120,
        )
        self.folder = folder
        self.datasets: list[str] = []
        self.findings: dict[str, Any] = {}

    def call(self, verb: str, path: str, **request: Any) -> httpx.Response:
        reply = self.http.request(verb, path, **request)
        if reply.is_error:
            sys.exit(f"{verb} {path}: {reply.json()['detail']}")
        return reply

    def upload(self, data: Path | np.ndarray, labels: np.ndarray | None = None) -> str:
        """A file as it is, or an array with its labels. Returns the dataset's id."""
        files = {"file": (data.name, data.read_bytes()) if isinstance(data, Path) else _npy(data)}
        if labels is not None:
            files["labels"] = _npy(labels)
        self.datasets.append(self.call("POST", "/datasets", files=files).json()["id"])
        return self.datasets[-1]

    def job(self, path: str, **body: Any) -> Job:
        """Post a job of any kind, and wait for its result."""
        job = self.call("POST", path, json=body).json()
        while job["status"] in ("queued", "running"):
            job = self.call("GET", f"/jobs/{job['id']}").json()
        if job["status"] != "succeeded":
            sys.exit(job["error"]["detail"] if job["error"] else "The job was canceled.")
        return {"id": job["id"], **self.call("GET", f"/jobs/{job['id']}/result").json()}

    def fit(self, method: str, dataset: str, params: dict[str, Any], **body: Any) -> Job:
        return self.job("/jobs", method=method, dataset=dataset, params=params, **body)

    def plot(self, job: Job, name: str, **options: Any) -> bytes:
        return self.call("GET", f"/jobs/{job['id']}/plots/{name}.png", params=options).content

    def save(self, name: str, *plots: bytes, per_line: int = 2) -> None:
        """One PNG file of these plots, side by side."""
        images = [Image.open(io.BytesIO(plot)) for plot in plots]
        width, height = np.max([image.size for image in images], axis=0).tolist()
        across, down = min(per_line, len(images)), -(-len(images) // per_line)
        sheet = Image.new("RGB", (width * across, height * down), "white")
        for index, image in enumerate(images):
            sheet.paste(image, (index % per_line * width, index // per_line * height))
        sheet.save(self.folder / f"{name}.png")

    def save_figure(self, name: str, figure: Figure) -> None:
        figure.savefig(self.folder / f"{name}.png", dpi=150, bbox_inches="tight")

    def report(self, finding: str, value: Any) -> None:
        """Print a number or an array, and keep it for findings.json."""
        array = np.asarray(value)
        self.findings[finding] = array.tolist()
        text = np.array2string(
            array, max_line_width=120, formatter={"float_kind": "{:.6g}".format}, prefix=" " * 57
        )
        print(f"{finding:<56} {text}", flush=True)


def run(study: Callable[..., None], **files: str) -> None:
    """Run a study from the command line. `files` are its optional data files, with their help."""
    script = Path(sys.argv[0]).stem
    parser = argparse.ArgumentParser(description=inspect.getdoc(inspect.getmodule(study)))
    parser.add_argument("--small", action="store_true", help="use less data, for a quick look")
    parser.add_argument("--out", type=Path, default="figures", help="the folder for the figures")
    for name, description in files.items():
        parser.add_argument(f"--{name}", type=_existing_file, metavar="FILE", help=description)
    options = vars(parser.parse_args())
    lowdim = Lowdim(options.pop("out") / script)
    lowdim.folder.mkdir(parents=True, exist_ok=True)
    try:
        study(lowdim, **options)
    except httpx.ConnectError:
        sys.exit(
            f"Nothing answers at {lowdim.http.base_url}. Run `lowdim serve`, or set LOWDIM_URL."
        )
    finally:
        for dataset in lowdim.datasets:
            lowdim.call("DELETE", f"/datasets/{dataset}", params={"cascade": True})
        lowdim.http.close()
    (lowdim.folder / "findings.json").write_text(json.dumps(lowdim.findings, indent=2))
    print(f"\nThe figures are in {lowdim.folder}")


def _existing_file(name: str) -> Path:
    if not Path(name).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {name}")
    return Path(name)


def _npy(array: np.ndarray) -> tuple[str, bytes]:
    file = io.BytesIO()
    np.save(file, array)
    return "array.npy", file.getvalue()
