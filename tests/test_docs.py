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


def words_and_numbers(text):
    """Without times and padding."""
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", "", text)
    parts = re.split(r"(\d+\.\d+)", " ".join(text.split()))
    return parts[::2], [float(number) for number in parts[1::2]]


def reads_the_same(printed, shown):
    """The last digits may differ between processors."""
    words, numbers = words_and_numbers(printed)
    shown_words, shown_numbers = words_and_numbers(shown)
    return words == shown_words and numbers == pytest.approx(shown_numbers, rel=1e-5)


def has_members(reply, shown):
    if isinstance(shown, dict) and isinstance(reply, dict):
        return all(name in reply and has_members(reply[name], shown[name]) for name in shown)
    return reads_the_same(json.dumps(reply, sort_keys=True), json.dumps(shown, sort_keys=True))


def assert_shows_real_output(page, printed):
    """The lines of its `text` blocks were printed in order, and each `json` block is in a reply."""
    remaining = iter(printed.splitlines())
    for shown in filter(None, "".join(blocks(page, "text")).splitlines()):
        assert any(reads_the_same(line, shown) for line in remaining), f"{shown}\n\n{printed}"
    replies = [json.loads(line) for line in printed.splitlines() if line.startswith('{"')]
    for shown in blocks(page, "json"):
        assert any(has_members(reply, json.loads(shown)) for reply in replies), printed


@pages_with("sh")
def test_shell_commands_print_what_is_shown(page, server, tmp_path):
    """Commands that install or start something are shown as `console`, and not run here."""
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
    assert_shows_real_output(page, ended.stdout)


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
