"""The API's running parts, and the two places where its blocking work goes."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any, TypeVar, cast

from fastapi import Depends, Request

from service.helpers.backend import Backend
from service.helpers.pool import Helpers
from service.http.spool import remove_abandoned_spools
from service.settings import ApiSettings
from worker.store.events import Events

# Fewer than the store has connections, so that no thread waits for one.
_THREADS = 32

Value = TypeVar("Value")


class Runtime:
    def __init__(self, settings: ApiSettings) -> None:
        self.settings = settings
        self.backend = Backend(settings)
        self.store = self.backend.store
        self.events = Events(settings.redis_url)
        self.is_closing = False
        self._threads = ThreadPoolExecutor(_THREADS, "store")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        remove_abandoned_spools()
        self._helpers = Helpers(self.settings)
        listener = asyncio.create_task(self.events.listen())
        try:
            yield
        finally:
            self._helpers.close()
            listener.cancel()
            with suppress(asyncio.CancelledError):
                await listener

    def release_waiters(self) -> None:
        """Let everyone who waits have an answer now, ahead of a shutdown."""
        self.is_closing = True
        self.events.wake_all()

    async def on_thread(self, function: Callable[..., Value], *arguments: Any) -> Value:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    async def in_helper(self, function: Callable[..., Value], *arguments: Any) -> Value:
        """`function(backend, *arguments)` in a helper process, for work that is large or unsafe."""
        return cast(Value, await self._helpers.call(function, *arguments))


async def _runtime(request: Request) -> Runtime:
    return cast(Runtime, request.app.state.runtime)


Service = Annotated[Runtime, Depends(_runtime)]
