"""The API's warm helper processes, for large parses, plots and encodings."""

import asyncio
import importlib
import os
import signal
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from algorithms.core.errors import InputError
from service.helpers.backend import Backend
from service.helpers.isolation import Helper, answer_calls
from service.http.access import Keys
from service.http.problems import ProblemError
from service.settings import ApiSettings
from worker.logs import configure_logs
from worker.runtime.children import offer_to_oom_killer
from worker.store.errors import StoreError

_MAIN = "service.helpers.pool:serve_calls"
# Abandoned work may go on for this long, since replacing its helper would take about as much.
_ABANDONED_SECONDS = 1
# After this long without a call, only one helper is kept.
_IDLE_SECONDS = 30


class Helpers:
    def __init__(self, settings: ApiSettings) -> None:
        self._settings, count = settings, settings.helper_processes
        # An owner queues for a helper with only so many calls at a time, so owners take turns.
        # Where there are several, none can hold every helper.
        each = max(1, count - 1) if Keys(settings).n_owners > 1 else count
        self._owners_turns = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(each))
        self._turns = asyncio.Semaphore(count)
        self._threads = ThreadPoolExecutor(count, "helper")
        self._idle = [Helper(_MAIN)]
        self._busy: set[Helper] = set()
        self._shrinking: asyncio.TimerHandle | None = None

    async def call(self, owner: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(backend, *arguments)` in a helper. Canceling the call drops the work."""
        loop, seconds = asyncio.get_running_loop(), self._settings.helper_time_limit_seconds
        async with self._owners_turns[owner], self._turns:
            helper = self._take()
            work = loop.run_in_executor(self._threads, helper.call, function, arguments, seconds)
            try:
                return await asyncio.shield(work)
            except asyncio.CancelledError:
                interruption = loop.call_later(_ABANDONED_SECONDS, helper.interrupt)
                await asyncio.gather(work, return_exceptions=True)
                interruption.cancel()
                raise
            finally:
                self._give_back(helper)

    def _take(self) -> Helper:
        self._kill_unhealthy()
        helper = self._idle.pop() if self._idle else Helper(_MAIN)
        self._busy.add(helper)
        if not self._idle and len(self._busy) < self._settings.helper_processes:
            self._idle.append(Helper(_MAIN))  # so that the next caller finds one warm
        return helper

    def _give_back(self, helper: Helper) -> None:
        self._busy.remove(helper)
        self._idle.append(helper)
        self._kill_unhealthy()
        if self._shrinking:
            self._shrinking.cancel()
        self._shrinking = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._shrink)

    def _shrink(self) -> None:
        """Keeps the helper that has waited longest, which has usually done the least."""
        while len(self._idle) > 1:
            self._idle.pop().kill()

    def _kill_unhealthy(self) -> None:
        for helper in [each for each in self._idle if not each.is_healthy()]:
            helper.kill()
            self._idle.remove(helper)

    def close(self) -> None:
        for helper in (*self._idle, *self._busy):
            helper.kill()


def serve_calls(descriptor: int) -> None:
    os.nice(5)
    offer_to_oom_killer()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the API ends us
    settings = ApiSettings()
    configure_logs(settings.log_level)
    for module in ("service.jobs.submission", "service.results.downloads", "polars"):
        importlib.import_module(module)
    backend = Backend(settings, is_helper=True)
    answer_calls(descriptor, backend, refusals=(InputError, ProblemError, StoreError))
