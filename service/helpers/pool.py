"""The API's warm helper processes, for large parses, plots and encodings."""

import importlib
import os
import signal
from collections.abc import Callable
from typing import Any

import anyio

from algorithms.core.errors import InputError
from service.helpers.backend import Backend
from service.helpers.isolation import Helper, answer_calls
from service.http.problems import ProblemError
from service.settings import ApiSettings
from worker.logs import configure_logs
from worker.store.errors import StoreError

_MAIN = "service.helpers.pool:serve_calls"


class Helpers:
    def __init__(self, settings: ApiSettings) -> None:
        self._settings = settings
        self._turns = anyio.CapacityLimiter(settings.helper_processes)
        self._threads = anyio.CapacityLimiter(settings.helper_processes)
        self._idle = [Helper(_MAIN)]
        self._busy: set[Helper] = set()

    async def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(backend, *arguments)` in a helper."""
        async with self._turns:
            self._kill_unhealthy()
            helper = self._idle.pop() if self._idle else Helper(_MAIN)
            self._busy.add(helper)
            if not self._idle and len(self._busy) < self._settings.helper_processes:
                self._idle.append(Helper(_MAIN))  # so that the next caller finds one warm
            try:
                seconds = self._settings.helper_time_limit_seconds
                return await anyio.to_thread.run_sync(
                    helper.call, function, arguments, seconds, limiter=self._threads
                )
            finally:
                self._busy.remove(helper)
                self._idle.append(helper)
                self._kill_unhealthy()

    def _kill_unhealthy(self) -> None:
        for helper in [each for each in self._idle if not each.is_healthy()]:
            helper.kill()
            self._idle.remove(helper)

    def close(self) -> None:
        for helper in (*self._idle, *self._busy):
            helper.kill()


def serve_calls(descriptor: int) -> None:
    os.nice(5)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the API ends us
    settings = ApiSettings()
    configure_logs(settings.log_level)
    for module in ("service.jobs.submission", "service.results.downloads", "polars"):
        importlib.import_module(module)
    backend = Backend(settings, is_helper=True)
    answer_calls(descriptor, backend, refusals=(InputError, ProblemError, StoreError))
