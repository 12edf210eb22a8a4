"""The `lowdim` command."""

import gzip
import json

import httpx
import numpy as np
import pytest
from scipy.io import savemat

from algorithms import fit
from tests.servers import lowdim

pytestmark = pytest.mark.slow

ROWS = [[1, 2], [3, 5], [6, 7], [2, 9]]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "t.csv").write_text("id;a;b\n" + "".join(f"r{a};{a};{b}\n" for a, b in ROWS))
    return tmp_path


def assert_one_line_error(ended, words):
    assert ended.returncode == 1
    assert len(ended.stderr.splitlines()) == 1, ended.stderr
    assert words in ended.stderr


def test_run_prints_the_result_as_json(folder):
    (folder / "spec.json").write_text('{"prepare": {"standardize": true}, "params": {"ddof": 0}}')
    flags = ["--param", "n_components=1", "--spec", "spec.json", "--delimiter", ";", "--header"]
    ended = lowdim("run", "pca", "t.csv", *flags, "--json", cwd=folder)
    expected = fit("pca", ROWS, n_components=1, ddof=0, prepare={"standardize": True})
    assert json.loads(ended.stdout)["embedding"] == expected["embedding"].tolist()


def test_run_summarises_and_saves_tables_and_plots(folder):
    ended = lowdim("run", "pca", "t.csv", "--out", "out", cwd=folder)
    assert "4 rows × 2 columns" in ended.stdout
    assert (folder / "out/embedding.csv").read_text().startswith("id,pca_1,pca_2\nr1,")
    assert (folder / "out/scree.png").read_bytes().startswith(b"\x89PNG")


def test_run_refuses_in_one_line(folder):
    ended = lowdim("run", "pca", "t.csv", "--param", "n_components=7", cwd=folder)
    assert_one_line_error(ended, "from 1 to 2")


def test_run_says_how_many_rows_it_used(folder):
    ended = lowdim("run", "pca", "t.csv", "--prepare", "sample=3", cwd=folder)
    assert "3 of 4 rows × 2 columns" in ended.stdout


def test_run_tells_how_the_file_was_read_even_if_the_job_is_then_refused(folder):
    (folder / "t.csv").write_text("a,b,island\n1,2,x\n3,5,y\n6,7,x\n2,9,y\n")
    ended = lowdim("run", "lda", "t.csv", "--label", "none", cwd=folder)
    warning, error = ended.stderr.splitlines()
    assert "island" in warning
    assert error.startswith("Error")


def test_a_parser_in_its_own_process_reads_refuses_and_is_timed(folder):
    savemat(folder / "t.mat", {"X": np.array(ROWS, float)})
    command = ("run", "pca", "t.mat", "--json")
    assert json.loads(lowdim(*command, cwd=folder).stdout)["mean"] == [3, 5.75]
    assert_one_line_error(lowdim(*command, "--variable", "Y", cwd=folder), "'X'")
    hurried = {"LOWDIM_HELPER_TIME_LIMIT_SECONDS": 0.001}
    assert_one_line_error(lowdim(*command, cwd=folder, env=hurried), "took over")


@pytest.mark.parametrize("files", [["bad.mat"], ["bad.gz"], ["t.csv", "--labels", "bad.mat"]])
def test_a_file_that_crashes_its_parser_is_refused_in_words(folder, files):
    savemat(folder / "bad.mat", {"X": np.ones((4, 1))})
    damaged = bytearray((folder / "bad.mat").read_bytes())
    damaged[176] = 0  # the type of the values, which SciPy looks up unchecked
    (folder / "bad.mat").write_bytes(damaged)
    (folder / "bad.gz").write_bytes(gzip.compress(damaged))
    assert_one_line_error(lowdim("run", "pca", *files, cwd=folder), "damaged")


def test_check_grades_in_a_graders_format(folder):
    def check(answer, format):
        (folder / "answer.json").write_text(answer)
        flags = ["--points", "embedding=3", "--format", format]
        return json.loads(lowdim("check", "pca", "t.csv", "answer.json", *flags, cwd=folder).stdout)

    flipped = json.dumps({"embedding": (-fit("pca", ROWS)["embedding"]).tolist()})
    assert check(flipped, "gradescope")["score"] == 3
    assert check("not json", "prairielearn")["gradable"] is False


def test_serve_names_a_taken_port_or_folder(server, tmp_path):
    port = httpx.URL(server.url).port
    assert_one_line_error(lowdim("serve", "--port", port, "--data-dir", tmp_path), str(port))
    assert_one_line_error(lowdim("serve", "--port", 0, "--data-dir", server.data), "in use")


def test_serve_says_how_to_install_redis(tmp_path):
    ended = lowdim("serve", "--data-dir", tmp_path, env={"PATH": tmp_path})
    assert_one_line_error(ended, "apt install redis-server")


def test_a_bad_setting_is_named():
    ended = lowdim("worker", env={"LOWDIM_MAX_STORE_BYTES": "lots"})
    assert_one_line_error(ended, "LOWDIM_MAX_STORE_BYTES")


def test_serve_works_from_a_deep_folder_beside_a_users_own_modules(
    start_server, tmp_path, monkeypatch
):
    folder = tmp_path / ("deep folder " * 10)
    folder.mkdir()
    for name in ("worker", "service", "algorithms"):
        (folder / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    monkeypatch.chdir(folder)
    server = start_server(folder=folder)
    assert server.client.result("pca", ROWS)["mean"] == [3, 5.75]
    assert "curl" in server.log.read_text()
