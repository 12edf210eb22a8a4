"""Dropping connections that stall where no handler can see it."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class ImpatientProtocol(HttpToolsProtocol):
    """uvicorn itself waits for ever for a request's headers, and for its reply to be read."""

    def __init__(self, *arguments: Any, patience_seconds: float, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._patience_seconds = patience_seconds
        self._timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_waiting()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop_waiting()

    def data_received(self, data: bytes | memoryview) -> None:
        super().data_received(data)
        if self.cycle is None or self.cycle.response_complete:
            self._start_waiting()

    def on_headers_complete(self) -> None:
        self._stop_waiting()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._stop_waiting()  # a refused upload may be sent to its end, so that the reply is read
        super().on_body(body)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._start_waiting()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._stop_waiting()

    def _start_waiting(self) -> None:
        if self._timer is None:
            unsent = self.transport.get_write_buffer_size()
            self._timer = self.loop.call_later(self._patience_seconds, self._give_up, unsent)

    def _stop_waiting(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _give_up(self, unsent_before: int) -> None:
        self._timer = None
        if self.transport.get_write_buffer_size() < unsent_before:  # slow, but still reading
            self._start_waiting()
        else:
            self.transport.abort()
