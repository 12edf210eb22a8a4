"""Warm processes for large parses, plots and encodings.

A thread would do neither: it dies with the API when C code crashes, and cannot be stopped.
"""

import importlib
import logging
import os
import signal
import socket
import subprocess
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import anyio
import psutil

from algorithms.errors import InputError, TooLargeError
from algorithms.threads import using_threads
from service.backend import Backend
from service.problems import ProblemError
from worker.children import python_call
from worker.logs import configure_logs
from worker.settings import Settings
from worker.store.errors import StoreError

# A helper that has grown past this is replaced, since allocators rarely give memory back.
_REPLACE_ABOVE_BYTES = 600_000_000

log = logging.getLogger(__name__)


class Helpers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._turns = anyio.CapacityLimiter(settings.helper_processes)
        self._threads = anyio.CapacityLimiter(settings.helper_processes)
        self._idle = [_Helper()]
        self._busy: set[_Helper] = set()

    async def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(backend, *arguments)` in a helper."""
        async with self._turns:
            self._idle = [helper for helper in self._idle if helper.is_fit()]
            helper = self._idle.pop() if self._idle else _Helper()
            self._busy.add(helper)
            if not self._idle and len(self._busy) < self._settings.helper_processes:
                self._idle.append(_Helper())  # so that the next caller finds one warm
            try:
                seconds = self._settings.helper_time_limit_seconds
                return await anyio.to_thread.run_sync(
                    helper.call, function, arguments, seconds, limiter=self._threads
                )
            finally:
                self._busy.remove(helper)
                if helper.is_fit():
                    self._idle.append(helper)

    def close(self) -> None:
        for helper in (*self._idle, *self._busy):
            helper.kill()


class _Helper:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            command = python_call("service.helpers:serve_calls", theirs.fileno())
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
            )
        self._pipe = Connection(ours.detach())

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...], seconds: float) -> Any:
        try:
            self._pipe.send((function, arguments))
            reply = self._pipe.recv() if self._pipe.poll(seconds) else None
        except (EOFError, OSError):
            self.kill()
            log.warning("a helper died", extra={"exit_code": self._process.returncode})
            raise InputError(
                "The process that handled this data died. It may be too large for this machine's "
                "memory or, if it is an upload, damaged; try less of it, or another format."
            ) from None
        if reply is None:
            self.kill()
            raise TooLargeError(
                f"Handling this data took over {seconds:g} s. Try less at once, use a binary "
                "format such as .npy, or raise LOWDIM_HELPER_TIME_LIMIT_SECONDS."
            )
        value, error = reply
        if error:
            raise error
        return value

    def is_fit(self) -> bool:
        """Whether it can take another call; if not, it is gone afterwards."""
        with suppress(psutil.NoSuchProcess):
            alive = self._process.poll() is None
            if alive and psutil.Process(self._process.pid).memory_info().rss < _REPLACE_ABOVE_BYTES:
                return True
        self.kill()
        return False

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()


def serve_calls(descriptor: int) -> None:
    """A helper's whole life: it ends when the API's end of the pipe closes."""
    os.nice(5)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the API ends us
    settings = Settings()
    configure_logs(settings.log_level)
    backend, pipe = Backend(settings, is_helper=True), Connection(descriptor)
    for module in ("service.submission", "service.downloads", "polars"):
        importlib.import_module(module)
    with suppress(EOFError, ConnectionError), using_threads():
        while True:
            function, arguments = pipe.recv()
            pipe.send(_outcome(function, backend, *arguments))


def _outcome(function: Callable[..., Any], *arguments: Any) -> tuple[Any, Exception | None]:
    try:
        return function(*arguments), None
    except (InputError, ProblemError, StoreError) as error:
        return None, error
    except MemoryError:
        return None, TooLargeError("This data does not fit in the API's memory; try less at once.")
    except Exception as error:
        log.exception("a helper's call raised")
        return None, RuntimeError(repr(error))
