"""A Gradescope autograder: python grade.py SUBMISSION_FOLDER RESULTS_FILE

The assignment is in README.md. The server's address is LOWDIM_URL, and its key LOWDIM_KEY.
"""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
import numpy as np

PCA_POINTS = {"embedding": 3, "components": 2, "eigenvalues": 2}
ACCEPT = ["ddof"]
DATA_POINTS, DATA_SHAPE, MARGIN, SEEDS = 3, (100, 1000), 0.9, range(9)

STUDENT_SECONDS = float(os.environ.get("STUDENT_SECONDS", "30"))
LONGEST_REPLY = 20_000_000


class StudentError(Exception):
    """The submission gave nothing that can be graded; the message is for the student."""


def call_student(folder: Path, function: str, *arguments: Any) -> Any:
    """Call a function of solution.py, in a process with none of this one's environment."""
    runner = Path(__file__).with_name("run_student.py").read_text()
    user = os.environ.get("STUDENT_USER")
    with tempfile.TemporaryFile() as reply:
        process = subprocess.Popen(
            [sys.executable, "-c", runner, function],
            cwd=folder,
            env={"PYTHONDONTWRITEBYTECODE": "1"},
            user=user,
            group=user,
            extra_groups=[] if user else None,
            stdin=subprocess.PIPE,
            stdout=reply,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            process.communicate(json.dumps(arguments).encode(), STUDENT_SECONDS)
        except subprocess.TimeoutExpired:
            raise StudentError(f"{function} took over {STUDENT_SECONDS:g} s.") from None
        finally:
            with suppress(ProcessLookupError):  # also whatever it left running
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        reply.seek(0)
        text = reply.read(LONGEST_REPLY)
    if process.returncode:
        raise StudentError(f"{function} failed. {text[-500:].decode(errors='replace')}")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise StudentError(f"{function} returned something other than plain numbers.") from None


def run_job(server: httpx.Client, path: str, **body: Any) -> dict[str, Any]:
    """The finished job, with its result. json.dumps lets a student's NaN reach the check."""
    headers = {"Content-Type": "application/json"}
    reply = server.post(f"{path}?include=result", content=json.dumps(body), headers=headers)
    while (job := reply.json())["status"] in ("queued", "running"):
        reply = server.get(f"/v1/jobs/{job['id']}?include=result")
    if job["status"] != "succeeded":
        raise RuntimeError(f"The job ended as {job['status']}: {job['error']}")
    return job


@contextmanager
def uploaded(server: httpx.Client, rows: np.ndarray) -> Iterator[str]:
    """A dataset's id. It is deleted afterwards, with every job that used it."""
    dataset = server.post("/v1/datasets", json={"data": rows.tolist()}).json()["id"]
    try:
        yield dataset
    finally:
        server.delete(f"/v1/datasets/{dataset}", params={"cascade": "true"})


def grade_pca(server: httpx.Client, folder: Path) -> list[dict[str, Any]]:
    # New rows each time, so that an answer cannot be copied.
    random = np.random.default_rng()
    axes = np.linalg.qr(random.standard_normal((5, 5)))[0]
    rows = random.standard_normal((60, 5)) * [8, 4, 2, 1, 0.5] @ axes + 10
    try:
        answer = call_student(folder, "pca", rows.tolist(), 2)
    except StudentError as error:
        return [outcome(name, points, False, str(error)) for name, points in PCA_POINTS.items()]
    with uploaded(server, rows) as dataset:
        reference = run_job(server, "/v1/jobs", method="pca", dataset=dataset)
        path = f"/v1/jobs/{reference['id']}/check"
        check = run_job(server, path, answer=answer, points=PCA_POINTS, accept=ACCEPT)
    return check["result"]["gradescope"]["tests"]


def grade_data(server: httpx.Client, folder: Path) -> dict[str, Any]:
    try:
        rows = unit_rows(call_student(folder, "hard_for_pca"))
    except StudentError as error:
        return outcome("hard_for_pca", DATA_POINTS, False, str(error))
    with uploaded(server, rows) as dataset:

        def distortion(method: str, seed: int = 0) -> float:
            options = {"params": {"n_components": 1}, "extras": ["quality"], "seed": seed}
            job = run_job(server, "/v1/jobs", method=method, dataset=dataset, **options)
            return job["result"]["distortion"]

        pca = distortion("pca")
        random = statistics.median(distortion("random_projection", seed) for seed in SEEDS)
    output = (
        f"PCA's distortion is {pca:.3f} and random projection's {random:.3f}, which must be "
        f"lower by {MARGIN}."
    )
    return outcome("hard_for_pca", DATA_POINTS, pca - random >= MARGIN, output)


def unit_rows(submitted: Any) -> np.ndarray:
    """Lengths are fixed, or any data would reach the margin by being made larger."""
    with suppress(TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
        rows = np.array(submitted, float)
        if rows.shape == DATA_SHAPE and np.allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-4):
            return rows
    raise StudentError("hard_for_pca must return {} × {} rows of length 1.".format(*DATA_SHAPE))


def outcome(name: str, points: float, passed: bool, output: str) -> dict[str, Any]:
    return {
        "name": name,
        "score": points if passed else 0,
        "max_score": points,
        "status": "passed" if passed else "failed",
        "output": output,
    }


def main(folder: Path, results: Path) -> None:
    key = os.environ.get("LOWDIM_KEY")
    with httpx.Client(
        base_url=os.environ.get("LOWDIM_URL", "http://127.0.0.1:8000"),
        headers={"Prefer": "wait=30"} | ({"Authorization": f"Bearer {key}"} if key else {}),
        timeout=60,
        # Not chained on each reply: it returns None in the httpx that setup.sh installs.
        event_hooks={"response": [httpx.Response.raise_for_status]},
    ) as server:
        tests = [*grade_pca(server, folder), grade_data(server, folder)]
    results.write_text(json.dumps({"score": sum(test["score"] for test in tests), "tests": tests}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
