"""`lowdim api`: the HTTP half of the service."""

import gc
import socket
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn

from service.app import create_app
from service.http.connections import ImpatientProtocol
from service.http.runtime import Runtime
from service.settings import ApiSettings
from worker.logs import configure_logs
from worker.store.errors import FullError, UnavailableError

# Longer than proxies and clients keep an idle connection, so that it is never we who close it.
ALIVE_SECONDS = 75


def serve_http(descriptor: int) -> None:
    """Answer on a socket that is listening already."""
    settings = ApiSettings()
    configure_logs(settings.log_level)
    runtime = Runtime(settings)
    with suppress(UnavailableError, FullError):  # those may pass; an unsuitable Redis is refused
        runtime.store.counters()

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            runtime.release_waiters()
            await super().shutdown(sockets)

    impatient: Any = partial(ImpatientProtocol, patience_seconds=settings.client_timeout_seconds)
    config = uvicorn.Config(
        create_app(runtime),
        log_config=None,
        access_log=False,
        server_header=False,
        http=impatient,
        ws="none",
        timeout_keep_alive=ALIVE_SECONDS,
        timeout_graceful_shutdown=3,
    )
    gc.freeze()  # the routes never die either, and walking them stalls requests
    listener = socket.socket(fileno=descriptor)
    listener.set_inheritable(False)
    with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has shut down
        Server(config).run([listener])
