"""The API's running parts, and the two places where its blocking work goes."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from typing import Annotated, Any, cast

from fastapi import Depends, Request
from starlette.requests import ClientDisconnect

from service.helpers.backend import Backend
from service.helpers.pool import Helpers
from service.http.spool import remove_abandoned_spools
from service.settings import ApiSettings
from worker.store.events import Events

# Fewer than the store has connections, so that no thread waits for one.
_THREADS = 32

_request: ContextVar[Request] = ContextVar("request")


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

    async def on_thread[Value](self, function: Callable[..., Value], *arguments: Any) -> Value:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    async def in_helper[Value](self, function: Callable[..., Value], *arguments: Any) -> Value:
        """`function(backend, *arguments)` in a helper process, for work that is large or unsafe.

        It takes a turn of the request's owner, and is dropped if the client leaves. Whatever is
        wanted of the request's body must have been read by now.
        """
        request = _request.get()
        work = asyncio.create_task(self._helpers.call(request.state.owner, function, *arguments))
        leaving = asyncio.create_task(_until_disconnected(request))
        try:
            await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            work.cancel()
            leaving.cancel()
            await asyncio.wait([work, leaving])
        if work.cancelled():
            raise ClientDisconnect
        return cast(Value, work.result())


async def _until_disconnected(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _runtime(request: Request) -> Runtime:
    _request.set(request)
    return cast(Runtime, request.app.state.runtime)


Service = Annotated[Runtime, Depends(_runtime)]
