"""Child processes that are restarted when they die, and never outlive their parent."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

type Command = Sequence[str] | Callable[[], Sequence[str]]
"""A command line, or what makes one for each start."""

# Waits for its input to close, as it does however the parent ends; then ends the child's group.
_GUARDIAN = 'read _; kill -TERM -"$0" 2>/dev/null && sleep 2 && kill -KILL -"$0" 2>/dev/null'
_RESTART_PAUSE_SECONDS = 1.0
# BLAS is held to one thread anyway; this spares every process its idle pool.
_NO_BLAS_POOL = {"OPENBLAS_NUM_THREADS": "1"}

log = logging.getLogger(__name__)


def python_call(function: str, *arguments: str | int) -> list[str]:
    """The command that calls `"module:name"` in a new interpreter.

    With -P the current folder stays off the import path, so a user's own worker.py is no trouble.
    """
    program = f"from worker.runtime.startup import run_main; run_main{(function, *arguments)!r}"
    return [sys.executable, "-P", "-c", program]


def stop_requested() -> threading.Event:
    """An event that Ctrl-C, SIGTERM or a closed terminal sets."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # On a thread, since the handler may interrupt `wait` while that holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop


def offer_to_oom_killer() -> None:
    """When memory runs out, Linux is to kill this process rather than Redis or the API."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


class Child:
    """A process in a group of its own, which is how its descendants are ended with it."""

    def __init__(
        self,
        name: str,
        command: Command,
        env: Mapping[str, str] | None = None,
        **options: Any,
    ) -> None:
        self.name = name
        self._command = command
        self._options: dict[str, Any] = {"env": {**os.environ, **_NO_BLAS_POOL, **(env or {})}}
        self._options |= options
        self._start()

    def keep_alive(self, after_failure: Callable[[], object] = lambda: None) -> None:
        """`after_failure` runs before the restart of a process that gave up, and was not killed."""
        if self.process.poll() is None or time.monotonic() < self._restart_after:
            return
        log.warning("restarting", extra={"part": self.name, "exit_code": self.process.returncode})
        if self.process.returncode > 0:
            after_failure()
        self.restart()

    def restart(self) -> None:
        self.stop(grace_seconds=0)
        self._start()

    def stop(self, grace_seconds: float) -> None:
        if grace_seconds:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(grace_seconds)
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._guardian.kill()
        self._guardian.communicate()

    def _start(self) -> None:
        command = self._command() if callable(self._command) else self._command
        self.process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, start_new_session=True, **self._options
        )
        self._guardian = subprocess.Popen(
            ["sh", "-c", _GUARDIAN, str(self.process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._restart_after = time.monotonic() + _RESTART_PAUSE_SECONDS
