"""The manual's commands run, and its tables match the code."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from algorithms import METHODS
from service.settings import ApiSettings
from tests.servers import LOWDIM, clean_env

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *ROOT.glob("examples/**/*.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=[str(p.relative_to(ROOT)) for p in pages])


@pages_with("sh")
def test_shell_commands_run(page, server, tmp_path):
    """Commands that install or start something are shown as `console`, and not run here."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    script = "".join(blocks(page, "sh"))
    script = re.sub(r"(http://)?(localhost|127\.0\.0\.1):8000", server.url, script)
    strict_curl = 'curl() { command curl --fail-with-body "${@/#-sf/-s}"; }\n'
    env = clean_env({"LOWDIM_URL": server.url})
    env["PATH"] = f"{Path(LOWDIM).parent}:{env['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", strict_curl + script]
    ended = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert '"status":"failed","operation"' not in ended.stdout


@pages_with("python")
def test_python_examples_run(page, server, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    given = "import numpy as np\nrows, new_rows = np.random.default_rng(0).random((2, 60, 50))\n"
    command = [sys.executable, "-c", given + "".join(blocks(page, "python"))]
    env = clean_env({"LOWDIM_URL": server.url})
    ended = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)


def test_every_setting_is_in_the_table():
    listed = re.findall(
        r"^\| `LOWDIM_(\w+)`", (ROOT / "docs/operations.md").read_text(), re.MULTILINE
    )
    assert sorted(name.lower() for name in listed) == sorted(ApiSettings.model_fields)


@pytest.mark.parametrize("method", METHODS.values(), ids=list(METHODS))
def test_every_parameter_is_in_the_manual(method):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/methods/*.md"))
    for name in (method.name, *method.params.model_fields):
        assert f"`{name}`" in manual
