"""The connection to Redis, its scripts, and its failures in the store's own terms."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any

import orjson
import redis

from worker.settings import Settings
from worker.store import errors

FORMAT_VERSION = 1
EVENTS_CHANNEL = "lowdim:events"
MAX_CONNECTIONS = 48
# Long enough for an fsync behind a rewrite of the append-only file.
SOCKET_TIMEOUT_SECONDS = 10

_LUA_FILES = ("shared", "room", "blobs", "lifecycle", "records", "leases")
_REFUSALS: dict[bytes, type[errors.StoreError]] = {
    b"not_found": errors.NotFoundError,
    b"full": errors.FullError,
    b"queue_full": errors.QueueFullError,
    b"in_use": errors.InUseError,
    b"reused": errors.KeyReusedError,
    b"lost": errors.UnavailableError,  # a staged blob was swept while its writer was cut off
}
# Before version 7, Redis wraps an error inside a script in a message of its own.
_CANNOT_WRITE = re.compile(
    r"\b(READONLY|NOREPLICAS|MISCONF|MASTERDOWN|BUSY)\b|enough good replicas"
)
_OUT_OF_MEMORY = re.compile(r"used memory > 'maxmemory'")
_FORBIDDEN = re.compile("NOPERM|no permissions|user executing the script|ACL failure")


def key(*parts: str) -> str:
    return ":".join(("lowdim", *parts))


class Connection:
    def __init__(self, settings: Settings, n_owners: int | None) -> None:
        # A pool made here has no retries, which suits us: a script may have run though its reply
        # was lost. The pool itself replaces a connection that Redis has closed.
        pool = redis.BlockingConnectionPool.from_url(
            settings.redis_url,
            max_connections=MAX_CONNECTIONS,
            timeout=SOCKET_TIMEOUT_SECONDS,
            socket_timeout=SOCKET_TIMEOUT_SECONDS,
            socket_connect_timeout=2,
            protocol=2,
        )
        self._redis = redis.Redis(connection_pool=pool)
        lua = files(__package__) / "lua"
        source = "".join((lua / f"{name}.lua").read_text() for name in _LUA_FILES)
        self._scripts = self._redis.register_script(source + "return scripts[given.script]()")
        self._is_open = False
        self._settings, self._n_owners = settings, n_owners
        self.quota = settings.max_store_bytes

    @contextmanager
    def client(self) -> Iterator[Any]:
        try:
            if not self._is_open:
                self._open()
            yield self._redis
        except redis.RedisError as error:
            if not (ours := _in_our_terms(error)):
                raise
            if isinstance(ours, errors.UnavailableError):
                self._is_open = False  # what comes back may be another store, or an empty one
            raise ours from error

    def run(self, script: str, chunks: Sequence[Any] = (), /, **arguments: Any) -> list[Any]:
        """Run a script; `chunks` are a blob's fields and values, in turn."""
        with self.client():
            return self._run(script, chunks, arguments)

    def run_after_writing(
        self, script: str, hash_key: str, chunks: Sequence[Any], /, **arguments: Any
    ) -> list[Any]:
        """Write chunks and run a script in one transaction, which spares Lua copying them."""
        with self.client(), self._redis.pipeline() as both:
            both.hset(hash_key, items=list(chunks))
            self._scripts(args=[self._given(script, arguments)], client=both)
            return _values(both.execute()[1])

    def close(self) -> None:
        self._redis.connection_pool.disconnect()

    def _run(self, script: str, chunks: Sequence[Any], arguments: dict[str, Any]) -> list[Any]:
        return _values(self._scripts(args=[self._given(script, arguments), *chunks]))

    def _open(self) -> None:
        memory: Any = {}
        with suppress(redis.ResponseError):  # a hosted Redis may withhold INFO
            memory = self._redis.info("memory")
        max_memory, wanted = memory.get("maxmemory", 0), self._settings.max_store_bytes
        # Well under any limit of Redis's own, where it would drop messages and refuse commits.
        self.quota = min(wanted, max_memory * 3 // 4 or wanted)
        if max_memory and memory.get("maxmemory_policy") != "noeviction":
            raise errors.UnsuitableError(
                "This Redis evicts keys when it is full, which would lose jobs. Set its "
                "maxmemory-policy to noeviction."
            )
        (version,) = self._run("open", (), {"format": FORMAT_VERSION})
        if int(version) > FORMAT_VERSION:
            raise errors.UnsuitableError(
                f"The store has format version {int(version)}, but this lowdim reads only up to "
                f"version {FORMAT_VERSION}. Upgrade lowdim."
            )
        self._is_open = True

    def _given(self, script: str, arguments: dict[str, Any]) -> bytes:
        room = {
            "quota": self.quota,
            "max_owner_bytes": self._settings.max_owner_bytes,
            "n_owners": self._n_owners,
        }
        # In Lua an absent member is false, but a null one is not.
        present = {name: value for name, value in (room | arguments).items() if value is not None}
        return orjson.dumps(present | {"script": script})


def _in_our_terms(error: redis.RedisError) -> errors.StoreError | None:
    message = str(error)
    if isinstance(error, redis.AuthenticationError):
        return errors.UnsuitableError("Redis refuses the login in LOWDIM_REDIS_URL.")
    if _FORBIDDEN.search(message):
        return errors.UnsuitableError(
            f"The Redis user in LOWDIM_REDIS_URL lacks a right ({message[:200]}). Give it "
            "~lowdim* ~_kombu* &lowdim:* +@all -@dangerous."
        )
    if _OUT_OF_MEMORY.search(message):
        return errors.RedisFullError()
    is_away = isinstance(error, redis.ConnectionError | redis.TimeoutError | redis.ReadOnlyError)
    return errors.UnavailableError(message) if is_away or _CANNOT_WRITE.search(message) else None


def _values(reply: Any) -> list[Any]:
    outcome, *values = reply
    if outcome != b"ok":
        raise _REFUSALS[outcome](*(value.decode() for value in values))
    return list(values)
