"""The manual's commands run and print what it shows, and its tables match the code."""

import json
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


def comparable(text):
    """Without what differs between runs or processors: ids, times, padding and the last digits."""
    text = re.sub(r"_[0-9a-f]{32}|\d{4}-\d\d-\d\dT[\d:.]+Z", "", text)
    text = re.sub(r"\d+\.\d+(e-\d+)?", lambda number: f"{float(number[0]):.4g}", text)
    return re.sub(r" +", " ", text)


def assert_lines_appear_in_order(shown, printed):
    remaining = iter(comparable(printed).splitlines())
    for line in filter(None, comparable(shown).splitlines()):
        assert line in remaining, f"{line!r} is not in:\n{printed}"


def has_members(reply, shown):
    if isinstance(shown, dict) and isinstance(reply, dict):
        return all(name in reply and has_members(reply[name], shown[name]) for name in shown)
    return reply == shown


def assert_some_reply_has(shown, printed):
    lines = comparable(printed).splitlines()
    replies = [json.loads(line) for line in lines if line.startswith('{"')]
    assert any(has_members(reply, json.loads(comparable(shown))) for reply in replies), printed


@pages_with("sh")
def test_shell_commands_print_what_is_shown(page, server, tmp_path):
    """A `text` or `json` block is part of the output of the page's `sh` blocks.

    Commands that install or start something are shown as `console`, and not run here.
    """
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    script = "".join(blocks(page, "sh"))
    script = re.sub(r"(http://)?(localhost|127\.0\.0\.1):8000", server.url, script)
    strict_curl = 'curl() { command curl -sS --fail-with-body -w "\\n" "${@/#-sf/-s}"; }\n'
    env = clean_env({"LOWDIM_URL": server.url})
    env["PATH"] = f"{Path(LOWDIM).parent}:{env['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", "exec 2>&1\n" + strict_curl + script]
    ended = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout
    assert '"status":"failed","operation"' not in ended.stdout
    assert_lines_appear_in_order("".join(blocks(page, "text")), ended.stdout)
    for shown in blocks(page, "json"):
        assert_some_reply_has(shown, ended.stdout)


@pages_with("python")
def test_python_examples_run(page, server, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    given = "import numpy as np\nrows, new_rows = np.random.default_rng(0).random((2, 60, 50))\n"
    command = [sys.executable, "-c", given + "".join(blocks(page, "python"))]
    env = clean_env({"LOWDIM_URL": server.url})
    ended = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            assert not anchor or anchor in anchors(target), (page, path, anchor)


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
