"""`lowdim serve`: a private Redis, the workers and the API, kept alive until asked to stop."""

import fcntl
import http.client
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote, urlsplit

from algorithms.core.errors import InputError
from service.launch.listening import address_of, listen
from service.settings import ApiSettings
from worker.logs import configure_logs
from worker.runtime.children import Child, python_call, stop_requested
from worker.store.errors import UnavailableError
from worker.store.store import Store

_LONGEST_SOCKET_PATH = 100
_LOCKS = ("serve.lock", "parts.lock")
_STRAGGLER_SECONDS = 15
_REDIS_OPTIONS = {
    "port": "0",
    "unixsocketperm": "700",
    "appendonly": "yes",
    "appendfsync": "always",
    "auto-aof-rewrite-min-size": "256mb",  # or every large upload starts a rewrite
    "save": "",
    "rdbcompression": "no",
    "maxmemory-policy": "noeviction",
    "logfile": "redis.log",
    "loglevel": "warning",
}


def serve(host: str, port: int, folder: Path) -> None:
    settings, stop, program = ApiSettings(), stop_requested(), _find_redis()
    configure_logs(settings.log_level)
    folder = folder.resolve()
    with ExitStack() as stack:
        lock = _take_folder(folder, stack)
        listener = stack.enter_context(listen(host, port, settings))
        socket_path = _socket_path(folder, stack)
        url = f"unix://{quote(str(socket_path))}"
        parts: list[Child] = []

        def start(name: str, command: list[str], grace_seconds: float, *descriptors: int) -> None:
            env = {"LOWDIM_REDIS_URL": url}
            parts.append(Child(name, command, env, pass_fds=[lock, *descriptors], umask=0o077))
            stack.callback(parts[-1].stop, grace_seconds)

        options = _REDIS_OPTIONS | {"dir": str(folder), "unixsocket": str(socket_path)}
        start("redis", [program, *(x for n, v in options.items() for x in (f"--{n}", v))], 30)
        store = Store(settings.model_copy(update={"redis_url": url}))
        if not _wait_until(lambda: _answers(store), parts, stop, folder):
            return
        store.leases.retire_all()
        start("worker", python_call("worker.runtime.supervisor:supervise"), 5)
        descriptor, address = listener.fileno(), address_of(listener)
        start("api", python_call("service.launch.api:serve_http", descriptor), 5, descriptor)
        if _wait_until(lambda: _is_ready(address), parts, stop, folder):
            print(_greeting(address, folder, settings), flush=True)
        while not stop.wait(0.1):
            for part in parts:
                part.keep_alive()


def _find_redis() -> str:
    if program := shutil.which("redis-server") or shutil.which("valkey-server"):
        return program
    raise InputError(
        "lowdim serve needs redis-server on PATH. Install it with `apt install redis-server`, "
        "`brew install redis` or `conda install -c conda-forge redis-server`."
    )


def _take_folder(folder: Path, stack: ExitStack) -> int:
    """Lock the folder. Returns a second lock, which the parts hold for as long as they live."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        ours, theirs = (stack.enter_context((folder / name).open("w")) for name in _LOCKS)
    except OSError as error:
        raise InputError(f"Cannot use the data folder {folder}: {error.strerror}.") from None
    # The parts of a killed launcher take a moment to follow it.
    if not (_lock(ours, patience_seconds=0) and _lock(theirs, _STRAGGLER_SECONDS)):
        raise InputError(
            f"The data folder {folder} is in use by another lowdim; choose another with --data-dir."
        )
    return theirs.fileno()


def _lock(file: IO[str], patience_seconds: float) -> bool:
    deadline = time.monotonic() + patience_seconds
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.05)


def _socket_path(folder: Path, stack: ExitStack) -> Path:
    if len(bytes(folder / "redis.sock")) > _LONGEST_SOCKET_PATH:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="lowdim-", dir="/tmp"))
        )
    return folder / "redis.sock"


def _wait_until(
    is_done: Callable[[], bool], parts: list[Child], stop: threading.Event, folder: Path
) -> bool:
    while not stop.wait(0.02):
        if is_done():
            return True
        for part in parts:
            if part.process.poll() is not None:
                where = folder / "redis.log" if part.name == "redis" else "the lines above"
                raise InputError(f"The {part.name} process could not start; see {where}.")
    return False


def _answers(store: Store) -> bool:
    with suppress(UnavailableError):
        return bool(store.counters())
    return False


def _is_ready(address: str) -> bool:
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=1)
    with closing(connection), suppress(OSError, http.client.HTTPException):
        connection.request("GET", "/readyz", headers={"Host": "localhost"})
        return connection.getresponse().status == http.HTTPStatus.OK
    return False


def _greeting(address: str, folder: Path, settings: ApiSettings) -> str:
    key = ' -H "Authorization: Bearer $KEY"' if settings.api_keys.get_secret_value() else ""
    return f"""
lowdim is ready at {address} (data in {folder}; Ctrl-C stops it).
Open that address in a browser, or try:

  curl '{address}/v1/jobs?include=result' -H 'Prefer: wait=30'{key} \\
    -d '{{"method": "pca", "data": [[1, 2], [3, 5], [6, 7]]}}'
"""
