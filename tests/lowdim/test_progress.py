"""The progress bar."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import time
from algorithms.core.context import Progress
from lowdim.progress import progress_bar

with progress_bar("long") as report:
    if report:
        time.sleep(0.6)
        report(Progress("optimising", 3, 10, 1.5))
"""


@pytest.mark.slow
def test_a_terminal_shows_it_for_long_work_and_a_pipe_never_does():
    command, (screen, terminal) = [sys.executable, "-c", SCRIPT], os.openpty()
    subprocess.run(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    assert "long: optimising" in shown
    assert "cost 1.5" in shown
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
