"""`lowdim grade`, as an instructor runs it."""

import csv
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from algorithms import InputError
from lowdim.grading.assignment import read_assignment, set_task
from lowdim.grading.dry_run import rehearse
from lowdim.grading.reports import as_gradescope, as_prairielearn
from lowdim.grading.submissions import grade_submissions
from tests.servers import is_gone, until

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[3] / "examples" / "autograder"
SOLUTION = (EXAMPLE / "submission" / "solution.py").read_text()
QUESTION = f"""
[[question]]
name = "Mean"
method = "pca"
data = "{EXAMPLE / "plane.csv"}"
call = "solution.py:mean"
points = {{ mean = 2 }}
"""
RIGHT = "def mean(rows):\n    return rows.mean(axis=0)\n"


def lowdim(*arguments):
    command = [sys.executable, "-c", "from lowdim.cli.main import main; main()", "grade"]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)


def submit(folder, source, file="solution.py"):
    (folder / file).parent.mkdir(parents=True, exist_ok=True)
    (folder / file).write_text(source)
    return folder


def load(folder, text):
    (folder / "assignment.toml").write_text(text)
    assignment = read_assignment(folder / "assignment.toml")
    return assignment, [set_task(each, EXAMPLE) for each in assignment.question]


@pytest.fixture
def grade(tmp_path):
    def run(source, text=QUESTION, file="solution.py", user=None):
        folder = submit(tmp_path / "submission", source, file)
        [results] = grade_submissions(*load(tmp_path, text), [folder], user)
        return results

    return run


def test_the_example_passes_its_own_dry_run():
    ended = lowdim(EXAMPLE / "assignment.toml", "--dry-run")

    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert ended.stdout.count(": ok") == 7


def test_a_class_gets_results_scores_and_its_common_mistakes(tmp_path):
    fixed_weights = SOLUTION.replace("        weights = counts / len(rows)\n", "")
    sources = {
        "right": SOLUTION,
        "=weights": fixed_weights,
        "both": fixed_weights.replace("    centers = init\n", "    centers = start\n"),
    }
    folders = [submit(tmp_path / "class" / name, source) for name, source in sources.items()]
    metadata = submit(tmp_path, "", "metadata.yml") / "metadata.yml"

    ended = lowdim(EXAMPLE / "assignment.toml", *folders, metadata, "--out", tmp_path / "out")

    assert ended.returncode == 0, ended.stderr
    scores, mistakes = (
        list(csv.DictReader((tmp_path / "out" / name).read_text().splitlines()))
        for name in ("scores.csv", "mistakes.csv")
    )
    assert list(scores[0])[:3] == ["submission", "k-means", "GMM"]
    totals = {line["submission"]: float(line["total"]) for line in scores}
    assert totals == {"right": 30, "'=weights": 24, "both": 19}
    assert [(line["question"], line["diagnosis"], line["count"]) for line in mistakes] == [
        ("GMM", "fixed_weights", "2"),
        ("k-means", "crashed", "1"),
    ]
    assert json.loads((tmp_path / "out" / "both.json").read_text())["score"] == 19


def test_one_submission_prints_nothing_but_its_results(tmp_path):
    load(tmp_path, QUESTION)
    noisy = "import os\nprint('{')\nos.write(1, b'}')\nos.write(2, b'!')\n" + RIGHT

    ended = lowdim(
        tmp_path / "assignment.toml", submit(tmp_path / "one", noisy), "--format", "prairielearn"
    )

    assert (json.loads(ended.stdout)["score"], ended.stderr) == (1, "")


@pytest.mark.parametrize(
    ("body", "cause", "message"),
    [
        ("1 / 0", "crashed", "solution.py, line 3: ZeroDivisionError"),
        ("numpy.linalg.inv(rows)", "crashed", "solution.py, line 3: LinAlgError"),
        ("input()", "crashed", "line 3: EOFError"),
        ("broken(rows)", "crashed", "line 3: RecursionError"),
        ("raise ValueError('\\ud800' * 10**6)", "crashed", "line 3: ValueError"),
        ("os.abort()", "crashed", "line 3: Python itself was stopped"),
        ("os.kill(os.getppid(), 9); time.sleep(9)", "crashed", "Python itself was stopped"),
        ("sys.exit(0)", "exited", "line 3: Your code exited"),
        ("os._exit(0)", "exited", "Your code exited with code 0"),
        ("while True: pass", "timed_out", "line 3: Your code was still running after 0.7 seconds"),
        ("numpy.ones(10**10)", "out_of_memory", "line 3"),
        ("import sklearn.cluster", "forbidden_import", "line 3: This assignment does not allow"),
        ("from algorithms import fit", "forbidden_import", "does not allow algorithms"),
        ("os.remove('solution.py')", "wrong_return", "line 2: broken returned None"),
        ("return 1, 2", "wrong_return", "returned a tuple of 2, but must return a dict with mean"),
        ("return {'mean': object()}", "wrong_shape", "mean is text"),
        ("return rows[0] * numpy.nan", "not_finite", "NaN"),
    ],
)
def test_a_failure_costs_only_its_question(grade, body, cause, message):
    first = QUESTION.replace("Mean", "Broken").replace(":mean", ":broken")
    seconds = 0.7 if cause == "timed_out" else 30
    text = f'seconds = {seconds}\nforbid = ["sklearn"]\n{first}{QUESTION}'

    broken, right = grade(
        f"import numpy, os, sys, time\ndef broken(rows):\n    {body}\n{RIGHT}", text
    )

    assert (broken.points, list(broken.mistakes), right.points) == (0, [cause], 2)
    assert message in broken.feedback
    assert len(json.dumps(as_gradescope([broken]), ensure_ascii=False).encode()) < 2000


@pytest.mark.parametrize(
    ("source", "file", "message"),
    [
        (RIGHT, "other.py", "The submission has no file solution.py."),
        ("x = 1\ndef mean(:\n", "solution.py", "solution.py, line 2: SyntaxError"),
        ("", "solution.py", "solution.py has no function mean."),
        (RIGHT, "zipped folder/solution.py", "Correct."),
    ],
)
def test_the_file_and_the_function_are_looked_for(grade, source, file, message):
    assert message in grade(source, file=file)[0].feedback


def test_students_code_has_no_keys_and_leaves_no_process(grade, tmp_path, monkeypatch):
    monkeypatch.setenv("LOWDIM_KEY", "secret")
    submit(tmp_path / "submission", "HERS = True", "algorithms.py")
    source = f"""
import os, subprocess
from algorithms import HERS
assert "secret" not in str(os.environ)
open({str(tmp_path / "pid")!r}, "w").write(str(subprocess.Popen(["sleep", "60"]).pid))
"""
    assert grade(source + RIGHT)[0].points == 2
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((tmp_path / "pid").read_text()))
        until(lambda: is_gone(child), seconds=10)  # a killed process ends when it next gets a core


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user")
def test_another_user_cannot_read_the_assignment(grade, tmp_path):
    source = f"open('scratch', 'w')\nopen({str(tmp_path / 'assignment.toml')!r})\n"

    assert "line 2: PermissionError" in grade(source + RIGHT, user="nobody")[0].feedback


def test_labels_and_arguments_reach_the_function(grade, tmp_path):
    shutil.copy(EXAMPLE.parent / "boxes.csv", tmp_path)
    text = QUESTION.replace('"pca"', '"lda"').replace(
        str(EXAMPLE / "plane.csv"), str(tmp_path / "boxes.csv")
    )
    source = """
def mean(rows, labels, number, start):
    assert (len(labels), number, start.dtype) == (len(rows), 3, float)
    return "ignored", rows.mean(axis=0) + 0j
"""
    assert grade(source, text + 'args = [3, [[1, 2]]]\nreturns = ["_", "mean"]')[0].points == 2


def test_a_hidden_question_shows_no_feedback(grade):
    results = grade("def mean(rows):\n    raise ValueError(rows[0])", QUESTION + "hidden = true")

    assert as_gradescope(results)["tests"][0]["visibility"] == "hidden"
    assert "ValueError" not in json.dumps(as_prairielearn(results))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seconds = ", "assignment.toml: Invalid value"),
        (QUESTION + "pointz = 1", "question.0.pointz is not known"),
        (QUESTION * 2, "name 'Mean' is taken"),
        ('forbid = ["numpy.linalg"]' + QUESTION, "cannot name numpy"),
        (QUESTION.replace("solution.py:", ""), "as in solution.py:pca"),
        (QUESTION.replace("plane.csv", "absent.csv"), "Question 'Mean': .*absent.csv"),
        (QUESTION.replace("{ mean", "{ means"), "Question 'Mean': points names 'means'"),
        (QUESTION + 'returns = ["embedding"]', "'mean', which is not among returns"),
        (QUESTION + "prepare = { pca = 2 }", "cannot be graded"),
    ],
)
def test_a_faulty_assignment_is_refused_before_any_student_is_graded(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("members", "fault"),
    [
        ('method = "dro"\npoints = { reconstruction = 1 }', "would pass: plain_pca"),
        (
            'method = "pca"\npoints = { embedding = 1 }\nprepare = { standardize = true }',
            "would fail embedding: standardising with n",
        ),
        (
            'method = "gmm"\npoints = { labels = 1 }\nparams = { n_clusters = 2 }',
            "stopped early. Give params.init",
        ),
        ('method = "tsne"\npoints = { kl_divergence = 1 }', "an invented kl_divergence"),
    ],
    ids=["dro", "pca", "gmm", "tsne"],
)
def test_a_dry_run_says_what_would_be_graded_wrongly(tmp_path, members, fault):
    text = f'[[question]]\nname = "Q"\ndata = "clusters.csv"\ncall = "a.py:f"\n{members}'

    assert fault in "\n".join(rehearse(load(tmp_path, text)[1][0]).faults)


def test_a_dry_run_tries_standardising_on_a_tree_too(tmp_path):
    text = (
        '[[question]]\nname = "Q"\ndata = "clusters.csv"\ncall = "a.py:f"\n'
        'method = "hierarchical"\nparams = { n_clusters = 2 }\npoints = { merges = 1 }'
    )

    found = rehearse(load(tmp_path, text)[1][0])

    assert (found.n_wrong, found.faults) == (1, [])
