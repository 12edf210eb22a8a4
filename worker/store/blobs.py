"""Blobs: immutable sets of named arrays and plain values, kept as chunks of a Redis hash."""

import math
import secrets
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import orjson

from algorithms.core.arrays import Array
from algorithms.core.threads import split
from algorithms.data.table import narrowest
from worker.store.connection import Connection, key
from worker.store.errors import NotFoundError

# Larger values stall Redis's other clients, and exactly 1 MiB wastes a quarter in its allocator.
CHUNK_BYTES = 1_000_000
_NARROW_FROM_BYTES = 100_000


class Entry(NamedTuple):
    """How one value is kept: as JSON if it has no `dtype`, else as an array's raw bytes."""

    bytes: int
    dtype: str | None = None
    stored_dtype: str | None = None
    shape: tuple[int, ...] = ()

    @property
    def decoded_bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize if self.dtype else self.bytes


@dataclass(frozen=True)
class Staged:
    """A blob that no record has adopted yet. Its last chunks are written by the adoption."""

    id: str
    manifest: dict[str, Entry]
    tail: list[str | bytes]
    in_redis: bool

    def argument(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "bytes": sum(entry.bytes for entry in self.manifest.values()),
            "manifest": orjson.dumps(self.manifest, default=tuple).decode(),
            "staged": self.in_redis,
        }


class Blobs:
    def __init__(self, connection: Connection, patience_seconds: float) -> None:
        self._connection = connection
        self._patience = round(patience_seconds * 1000)

    def stage(self, values: Mapping[str, Any], owner: str, reserved: int | None = None) -> Staged:
        """Write a blob. Unless a record adopts it soon, the sweeper frees it.

        For a job's result, `reserved` is the room that the job already holds.
        """
        encoded = {name: _encode(value) for name, value in values.items()}
        manifest = {name: entry for name, (entry, _) in encoded.items()}
        blob, total = secrets.token_hex(12), sum(entry.bytes for entry in manifest.values())
        *batches, last = _batches(manifest)

        def chunks(batch: list[_Chunk]) -> list[Any]:
            return [x for each in batch for x in (each.field, encoded[each.name][1][each.span])]

        for index, batch in enumerate(batches):
            self._connection.run_after_writing(
                "stage",
                key("blob", blob),
                chunks(batch),
                blob=blob,
                bytes=total,
                first=index == 0,
                owner=owner,
                reserved=reserved,
                patience=self._patience,
            )
        tail = [bytes(x) if isinstance(x, memoryview) else x for x in chunks(last)]
        return Staged(blob, manifest, tail, in_redis=bool(batches))

    def discard(self, staged: Staged) -> None:
        """Does nothing to a blob that has been adopted."""
        if staged.in_redis:
            self._connection.run("discard", blob=staged.id)

    def read(
        self, record: str, blob: str, manifest: Mapping[str, Entry], names: Collection[str]
    ) -> dict[str, Any]:
        wanted = {name: manifest[name] for name in names}
        buffers = {name: np.empty(entry.bytes, np.uint8) for name, entry in wanted.items()}
        for chunk, content in self._fetch(record, blob, wanted):
            buffers[chunk.name].data[chunk.span] = content
        return {name: _decode(entry, buffers[name]) for name, entry in wanted.items()}

    def stream(self, record: str, blob: str, name: str, entry: Entry) -> Iterator[Array]:
        """An array's numbers in C order, a chunk at a time."""
        for _, content in self._fetch(record, blob, {name: entry}):
            yield _decode(entry._replace(shape=(-1,)), np.frombuffer(content, np.uint8))

    def _fetch(
        self, record: str, blob: str, wanted: Mapping[str, Entry]
    ) -> Iterator[tuple[_Chunk, bytes]]:
        for batch in filter(None, _batches(wanted)):
            with self._connection.client() as client:
                stored = client.hmget(key("blob", blob), [chunk.field for chunk in batch])
            if None in stored:  # deleted while we read
                raise NotFoundError(record)
            yield from zip(batch, stored, strict=True)


class _Chunk(NamedTuple):
    name: str
    field: str
    span: slice


def _batches(manifest: Mapping[str, Entry]) -> Iterator[list[_Chunk]]:
    """The chunks, grouped so that no call carries more than one whole chunk's bytes."""
    batch: list[_Chunk] = []
    room = CHUNK_BYTES
    for name, entry in manifest.items():
        for index, start in enumerate(range(0, entry.bytes, CHUNK_BYTES)):
            size = min(CHUNK_BYTES, entry.bytes - start)
            if size > room:
                yield batch
                batch, room = [], CHUNK_BYTES
            batch.append(_Chunk(name, f"{name}/{index}", slice(start, start + size)))
            room -= size
    yield batch


def _encode(value: Any) -> tuple[Entry, memoryview]:
    if not isinstance(value, np.ndarray):
        text = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
        return Entry(len(text)), memoryview(text)
    stored = value
    if value.dtype == np.float64 and value.nbytes >= _NARROW_FROM_BYTES:
        stored = narrowest(value)
    if stored.nbytes >= _NARROW_FROM_BYTES and stored.dtype.kind in "iuf" and stored.itemsize > 2:
        stored = _in_two_bytes(stored)
    raw = np.ascontiguousarray(stored).reshape(-1).view(np.uint8)
    return Entry(raw.nbytes, value.dtype.str, stored.dtype.str, value.shape), raw.data


def _in_two_bytes(values: Array) -> Array:
    """As uint16 if that loses nothing, which halves most sparse counts and their indices."""
    flat, short = np.ascontiguousarray(values).reshape(-1), np.empty(values.size, np.uint16)
    with np.errstate(invalid="ignore"):
        for part in split(flat.size, _NARROW_FROM_BYTES):
            short[part] = flat[part]
            if not np.array_equal(short[part], flat[part]):
                return values
    return short


def _decode(entry: Entry, raw: Any) -> Any:
    if entry.dtype is None:
        return orjson.loads(raw.data)
    return raw.view(entry.stored_dtype).reshape(entry.shape).astype(entry.dtype, copy=False)
