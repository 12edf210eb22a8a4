"""The Gradescope example, against a real server."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.algorithms.grading import students
from tests.algorithms.grading.data import load
from tests.servers import WAIT, Client, clean_env

EXAMPLE = Path(__file__).parents[2] / "examples" / "autograder"
RIGHT = (EXAMPLE / "submission" / "solution.py").read_text()
KEY = "a-key-for-the-course"


@pytest.fixture
def grade(tmp_path):
    def run(server, source, **env):
        (tmp_path / "solution.py").write_text(source)
        command = [sys.executable, EXAMPLE / "grade.py", tmp_path, tmp_path / "results.json"]
        subprocess.run(command, env=clean_env({"LOWDIM_URL": server.url, **env}), check=True)
        results = json.loads((tmp_path / "results.json").read_text())
        return results["score"], {test["name"]: test["output"] for test in results["tests"]}

    return run


def test_a_right_submission_earns_full_marks_and_never_gets_the_key(start_server, grade):
    server = start_server(env={"LOWDIM_API_KEYS": f"course:{KEY}"})
    curious = f"import os, sys\nassert {KEY!r} not in str([os.environ, sys.argv])\nprint('hello')\n"

    score, _ = grade(server, curious + RIGHT, LOWDIM_KEY=KEY)

    assert score == 10
    with Client(server.url, KEY) as client:
        assert client.get("/v1/jobs").json()["items"] == []


def test_mistakes_lose_their_points_and_are_explained(server, grade):
    source = RIGHT.replace("values[::-1][:count]", "values[:count]").replace(
        "return rows\n", "return np.tile(rows[:2], (50, 1))\n"
    )

    score, outputs = grade(server, source)

    assert score == 5
    assert "rising order" in outputs["eigenvalues"]
    assert "must be lower by 0.9" in outputs["hard_for_pca"]


def test_nan_and_inflated_data_earn_nothing(server, grade):
    source = RIGHT.replace("values[::-1][:count]", "values[:count] * np.nan").replace(
        "return rows\n", "return 100 * rows\n"
    )

    score, outputs = grade(server, source)

    assert score == 5
    assert "NaN" in outputs["eigenvalues"]
    assert "length 1" in outputs["hard_for_pca"]


def test_a_crash_and_an_endless_loop_are_failed_tests(server, grade):
    source = "import time\ndef pca(*_): 1 / 0\ndef hard_for_pca(): time.sleep(600)"

    score, outputs = grade(server, source, STUDENT_SECONDS=3)

    assert score == 0
    assert "ZeroDivisionError" in outputs["embedding"]
    assert "took over 3 s" in outputs["hard_for_pca"]


def grade_class(client, size, clients):
    """The scores of a class in which every fourth student forgets to centre."""
    rows = load("iris")[0]
    path = f"/v1/jobs/{client.run(method='pca', data=rows)['id']}/check?include=result"
    points = {"embedding": 3, "components": 2, "eigenvalues": 2}
    answers = [
        {name: value.tolist() for name, value in students.pca(rows, centre=centre).items()}
        for centre in (False, True, True, True)
    ]

    def submit(student):
        body = {"answer": answers[student % 4], "points": points}
        return client.post(path, json=body, headers=WAIT).json()["result"]["score"]

    with ThreadPoolExecutor(clients) as pool:
        return list(pool.map(submit, range(size)))


def test_a_class_is_graded_side_by_side(client):
    assert grade_class(client, 20, clients=4) == [0, 1, 1, 1] * 5
