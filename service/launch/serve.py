"""`lowdim serve`: a private Redis, the workers and the API, kept alive until asked to stop."""

import fcntl
import http.client
import logging
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from algorithms.core.errors import InputError
from service.http.access import Keys
from service.launch.listening import address_of, listen
from service.launch.private_redis import PrivateRedis
from service.settings import ApiSettings
from worker.logs import configure_logs
from worker.runtime.children import Child, Command, python_call, stop_requested
from worker.store.errors import FullError, UnavailableError
from worker.store.store import Store

_LONGEST_SOCKET_PATH = 100
_LOCKS = ("serve.lock", "parts.lock")
_STRAGGLER_SECONDS = 15
_NO_KEYS = {"LOWDIM_API_KEYS": "", "LOWDIM_CHECK_KEYS": ""}

log = logging.getLogger(__name__)


def serve(host: str, port: int, folder: Path) -> None:
    settings, stop = ApiSettings(), stop_requested()
    configure_logs(settings.log_level)
    folder = folder.resolve()
    with ExitStack() as stack:
        lock = _take_folder(folder, stack)
        listener = stack.enter_context(listen(host, port, settings))
        redis = PrivateRedis(folder, _socket_path(folder, stack))
        env = _environment(settings, redis)

        def start(name: str, command: Command, grace_seconds: float, *descriptors: int) -> Child:
            own = env if name == "api" else env | _NO_KEYS
            part = Child(name, command, own, pass_fds=[lock, *descriptors], umask=0o077)
            stack.callback(part.stop, grace_seconds)
            return part

        server = start("redis", redis.command, 30)
        store = Store(settings.model_copy(update={"redis_url": redis.url}))
        while not _answers(store):
            if server.process.poll() is not None:
                if not redis.mend_log():
                    raise InputError(redis.why_it_failed())
                server.restart()
            if stop.wait(0.02):
                return
        if redis.is_read_only:
            print(
                f"The disk of {folder} is full; until it has room, lowdim only reads.", flush=True
            )
            redis.compact()
        with suppress(UnavailableError, FullError):
            store.leases.retire_all()
        descriptor, address = listener.fileno(), address_of(listener)
        parts = [
            start("worker", python_call("worker.runtime.supervisor:supervise"), 5),
            start("api", python_call("service.launch.api:serve_http", descriptor), 5, descriptor),
        ]
        is_ready = False
        while not stop.wait(0.1 if is_ready else 0.02):
            redis.watch_disk()
            server.keep_alive(after_failure=redis.mend_log)
            for part in parts:
                if not is_ready and part.process.poll() is not None:
                    raise InputError(
                        f"The {part.name} process could not start; see the lines above."
                    )
                part.keep_alive()
            if not is_ready and (is_ready := _is_ready(address)):
                print(_greeting(address, folder, settings), flush=True)


def _environment(settings: ApiSettings, redis: PrivateRedis) -> dict[str, str]:
    """The settings of the parts that only the launcher can work out."""
    if redis.capacity_bytes < settings.max_store_bytes:
        log.warning("the disk limits the store", extra={"bytes": redis.capacity_bytes})
    return {
        "LOWDIM_REDIS_URL": redis.url,
        "LOWDIM_MAX_STORE_BYTES": str(min(settings.max_store_bytes, redis.capacity_bytes)),
        # An owner runs one heavy job at a time.
        "LOWDIM_HEAVY_PROCESSES": str(min(settings.heavy_processes, Keys(settings).n_owners)),
    }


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
