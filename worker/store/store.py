"""Creating, finding and deleting records."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import pydantic_core
from pydantic import TypeAdapter

from algorithms.data.table import Summary
from algorithms.spec import Spec
from worker.settings import Settings
from worker.store.blobs import Blobs, Staged
from worker.store.connection import Connection, key
from worker.store.errors import NotFoundError
from worker.store.leases import Leases
from worker.store.records import JobRecord, Record, Status, encode_fields

Kind = TypeVar("Kind", bound=Record)

# What a record's keys and short fields take in Redis, beyond the text that we count.
_RECORD_OVERHEAD_BYTES = 1000
_PAGE_BYTES = 2_000_000
_SPECS: TypeAdapter[Spec] = TypeAdapter(Spec)


@dataclass(frozen=True)
class Idempotency:
    key: str
    fingerprint: str
    """Of the request, to tell a repeat from a reuse of the key."""

    def arguments(self) -> dict[str, Any]:
        return {"idempotency_key": self.key, "fingerprint": self.fingerprint}


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.connection = Connection(settings.redis_url)
        self.blobs = Blobs(self.connection, patience_seconds=3 * settings.lease_seconds)
        self.leases = Leases(self.connection, settings)

    @property
    def quota(self) -> int:
        """Well under any limit of Redis's own, where it would drop messages and refuse commits."""
        with self.connection.client():
            theirs = self.connection.max_memory * 3 // 4
        return min(self.settings.max_store_bytes, theirs or self.settings.max_store_bytes)

    def recall(self, owner: str, idempotency: Idempotency) -> str | None:
        """The job that this request made before, if any."""
        known = self.connection.run("recall", owner=owner, **idempotency.arguments())
        return known[0].decode() if known else None

    def create(
        self,
        owner: str,
        records: Sequence[Mapping[str, Any]],
        blob: Staged | None = None,
        idempotency: Idempotency | None = None,
    ) -> str:
        """Add records at once, and queue the jobs among them. The dataset adopts the blob.

        Returns the id of the last record or, for a repeat, of the job that the first call made.
        """
        encoded = [encode_fields(record) for record in records]
        sizes = [_RECORD_OVERHEAD_BYTES + sum(map(len, fields.values())) for fields in encoded]
        held = {each for fields in encoded for each in fields.get("holds", "").split()}
        (created,) = self.connection.run(
            "create",
            blob.tail if blob else (),
            owner=owner,
            records=[each | {"bytes": str(n)} for each, n in zip(encoded, sizes, strict=True)],
            needs=sorted(held - {record["id"] for record in records}),
            blob=blob and blob.argument(),
            bytes=sum(sizes) + sum(record.get("reserved", 0) for record in records),
            quota=self.quota,
            jobs=sum(record["kind"] == "job" for record in records),
            max_queued=self.settings.max_queued_jobs,
            **(idempotency.arguments() if idempotency else {}),
        )
        return str(created.decode())

    def find(self, kind: type[Kind], owner: str, record_id: str) -> Kind:
        """A record that this owner can see."""
        record = self.get(kind, record_id)
        if record.owner != owner or not record.listed:
            raise NotFoundError(record_id)
        return record

    def get(self, kind: type[Kind], record_id: str) -> Kind:
        """Any record, for callers that hold it."""
        names = list(kind.model_fields)
        with self.connection.client() as client:
            values = client.hmget(key("record", record_id), names)
        fields = {n: value.decode() for n, value in zip(names, values, strict=True) if value}
        if fields.get("kind") != kind.KIND:
            raise NotFoundError(record_id)
        return kind.model_validate(fields)

    def spec(self, job_id: str) -> Spec:
        return _SPECS.validate_python(pydantic_core.from_json(self._field(job_id, "spec")))

    def summary(self, record_id: str) -> Summary:
        """Of a dataset, or of the embedding of a job that has succeeded."""
        return Summary.model_validate_json(self._field(record_id, "summary"))

    def read(self, record: Record, names: Collection[str]) -> dict[str, Any]:
        """Values of a record's blob."""
        return self.blobs.read(record.id, record.blob or "", record.manifest, names)

    def page(
        self, kind: type[Kind], owner: str, limit: int, before: int | None, status: Status | None
    ) -> tuple[list[Kind], int | None]:
        """Records, newest first, and the `before` of the next page. Long ones make a short page."""
        index = key(kind.KIND, owner) + (f"/{status}" if status else "")
        newest = "+inf" if before is None else f"({before}"
        with self.connection.client() as client:
            listed = client.zrevrangebyscore(index, newest, "-inf", 0, limit + 1, withscores=True)
        records: list[Kind] = []
        room, last = _PAGE_BYTES, None
        for count, (record_id, order) in enumerate(listed):
            if count == limit or room < 0:
                return records, last
            last = int(order)
            with suppress(NotFoundError):  # deleted since we listed it
                records.append(record := self.find(kind, owner, record_id.decode()))
                room -= record.bytes - sum(entry.bytes for entry in record.manifest.values())
        return records, None

    def cancel(self, owner: str, job_id: str) -> JobRecord:
        """A job that has ended stays as it is."""
        self.find(JobRecord, owner, job_id)
        self.connection.run("cancel", id=job_id)
        return self.get(JobRecord, job_id)

    def delete(self, kind: type[Record], owner: str, record_id: str, cascade: bool) -> None:
        self.find(kind, owner, record_id)
        self.connection.run("delete", id=record_id, cascade=cascade)

    def counters(self) -> dict[str, int]:
        """Bytes used, jobs by status and by queue, and totals of what has run."""
        with self.connection.client() as client:
            return {name.decode(): int(n) for name, n in client.hgetall(key("state")).items()}

    def count_messages(self, celery_queue: str) -> int:
        with self.connection.client() as client:
            return int(client.llen(celery_queue))

    def _field(self, record_id: str, name: str) -> bytes:
        with self.connection.client() as client:
            value: bytes | None = client.hget(key("record", record_id), name)
        if value is None:
            raise NotFoundError(record_id)
        return value
