"""Creating, finding and deleting records."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import pydantic_core

from algorithms.data.summary import Summary
from algorithms.model.options import Spec
from algorithms.operations.catalog import OPERATIONS
from worker.settings import Settings
from worker.store.blobs import Blobs, Staged
from worker.store.connection import Connection, key
from worker.store.errors import FullError, NotFoundError, TooLongError, UnavailableError
from worker.store.leases import STAGING_LEASES, Leases
from worker.store.records import CELERY_QUEUES, JobRecord, NewDataset, NewJob, Queue, Record, Status

# What a record's keys and short fields take in Redis, beyond the text that we count.
_RECORD_OVERHEAD_BYTES = 1000
_PAGE_BYTES = 2_000_000
_DETAILS = ("spec", "summary")
SHORT_READ_BYTES = 1_000_000


@dataclass(frozen=True)
class Idempotency:
    key: str
    fingerprint: str
    """Of the request, to tell a repeat from a reuse of the key."""

    def arguments(self) -> dict[str, Any]:
        return {"idempotency_key": self.key, "fingerprint": self.fingerprint}


class Created(NamedTuple):
    id: str
    """Of the last record or, for a repeat, of the job that the first call made."""
    unannounced: dict[Queue, int]
    """As `Store.unannounced` gives it; empty for a repeat."""


class Usage(NamedTuple):
    bytes: int
    datasets: int
    jobs: int
    available_bytes: int


class Store:
    def __init__(
        self, settings: Settings, n_owners: int | None = None, short_reads: bool = False
    ) -> None:
        """
        Args:
            settings: Where Redis is, and the limits.
            n_owners: How many owners share the store. Only the API knows; it notes it for workers.
            short_reads: For a process that must stay responsive. Very long fields are left out of
                records, and other long reads raise `TooLongError`.
        """
        self._longest = SHORT_READ_BYTES if short_reads else None
        self.settings = settings
        self.connection = Connection(settings, n_owners)
        self.blobs = Blobs(
            self.connection, patience_seconds=STAGING_LEASES * settings.lease_seconds
        )
        self.leases = Leases(self.connection, settings)

    @property
    def quota(self) -> int:
        """The bytes that all owners together may store."""
        with self.connection.client():
            return self.connection.quota

    def usage(self, owner: str) -> Usage:
        return Usage(*self.connection.run("usage", owner=owner))

    def recall(self, owner: str, idempotency: Idempotency) -> str | None:
        """The job that this request made before, if any."""
        known = self.connection.run("recall", owner=owner, **idempotency.arguments())
        return known[0].decode() if known else None

    def create(
        self,
        owner: str,
        records: Sequence[NewDataset | NewJob],
        blob: Staged | None = None,
        idempotency: Idempotency | None = None,
    ) -> Created:
        """Add records at once, and queue the jobs among them. The dataset adopts the blob."""
        encoded = [record.encoded() for record in records]
        sizes = [_RECORD_OVERHEAD_BYTES + sum(map(len, fields.values())) for fields in encoded]
        jobs = [record for record in records if isinstance(record, NewJob)]
        held = {each for job in jobs for each in job.holds}
        created, *unannounced = self.connection.run(
            "create",
            blob.tail if blob else (),
            owner=owner,
            records=[each | {"bytes": str(n)} for each, n in zip(encoded, sizes, strict=True)],
            needs=sorted(held - {record.id for record in records}),
            blob=blob and blob.argument(),
            bytes=sum(sizes) + sum(job.reserved for job in jobs),
            by_check_key=any(job.grader for job in jobs),
            jobs=len(jobs),
            queues=list(CELERY_QUEUES.items()),
            max_queued=self.settings.max_queued_jobs,
            **(idempotency.arguments() if idempotency else {}),
        )
        return Created(created.decode(), dict(zip(CELERY_QUEUES, unannounced, strict=False)))

    def find[Kind: Record](self, kind: type[Kind], owner: str, record_id: str) -> Kind:
        """A record that this owner can see."""
        record = self.get(kind, record_id)
        if record.owner != owner or not record.listed:
            raise NotFoundError(record_id)
        return record

    def get[Kind: Record](self, kind: type[Kind], record_id: str, detailed: bool = False) -> Kind:
        """Any record, for callers that hold it. `detailed` spares its `details` a round trip."""
        names = [name for name in kind.model_fields if detailed or name not in _DETAILS]
        is_abridged, values = self._fields(record_id, names)
        fields = {n: value.decode() for n, value in zip(names, values, strict=True) if value}
        if fields.get("kind") != kind.KIND:
            raise NotFoundError(record_id)
        return kind.model_validate({**fields, "is_abridged": is_abridged})

    def whole[Kind: Record](self, record: Kind) -> Kind:
        """The record with whatever a store for short reads has left out."""
        if record.is_abridged and self._longest:
            raise TooLongError
        return self.get(type(record), record.id) if record.is_abridged else record

    def details(self, job: JobRecord) -> tuple[Spec, Summary | None]:
        """A job's spec and, once it has an output that can be data, the summary of that."""
        spec, summary = (
            (job.spec, job.summary) if job.spec else self._long_fields(job.id, *_DETAILS)
        )
        members = pydantic_core.from_json(spec)
        return (
            OPERATIONS[members["operation"]].spec.model_validate(members),
            Summary.model_validate_json(summary) if summary else None,
        )

    def summary(self, dataset: Record) -> Summary:
        text = dataset.summary or self._long_fields(dataset.id, "summary")[0]
        return Summary.model_validate_json(text)

    def read(self, record: Record, names: Collection[str]) -> dict[str, Any]:
        """Values of a record's blob."""
        if self._longest and sum(record.manifest[name].bytes for name in names) > self._longest:
            raise TooLongError
        return self.blobs.read(record.id, record.blob or "", record.manifest, names)

    def page[Kind: Record](
        self,
        kind: type[Kind],
        owner: str,
        limit: int,
        before: int | None,
        status: Status | None = None,
        matching: Mapping[str, str] | None = None,
    ) -> tuple[list[Kind], int | None]:
        """Records, newest first, and the `before` of the next page. Long ones make a short page.

        `matching` holds the values that the records' fields must have.
        """
        index = key(kind.KIND, owner) + (f"/{status}" if status else "")
        records: list[Kind] = []
        room, last = _PAGE_BYTES, None
        for record_id, order in self._scan(index, before, limit + 1, matching or {}):
            if len(records) == limit or room < 0:
                return records, last
            last = order
            with suppress(NotFoundError):  # deleted since we listed it
                records.append(record := self.find(kind, owner, record_id))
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

    def unannounced(self) -> dict[Queue, int]:
        """For each queue, how many more jobs wait than Celery has messages for."""
        counts = self.connection.run("unannounced", queues=list(CELERY_QUEUES.items()))
        return dict(zip(CELERY_QUEUES, counts, strict=True))

    def take_message(self, queue: Queue, seconds: float) -> bool:
        """Wait so long for one of Celery's messages, and drop it. Whether one came."""
        with suppress(UnavailableError, FullError), self.connection.client() as client:
            return client.brpop([CELERY_QUEUES[queue]], seconds) is not None
        return False

    def _scan(
        self, index: str, before: int | None, wanted: int, matching: Mapping[str, str]
    ) -> Iterator[tuple[str, int]]:
        """The id and order of each match, in steps short enough to hold up nobody else."""
        while before != 0:
            before, *found = self.connection.run(
                "scan", index=index, before=before, wanted=wanted, matching=matching
            )
            yield from ((record_id.decode(), order) for record_id, order in found)

    def _long_fields(self, record_id: str, *names: str) -> list[bytes]:
        """The first of which every such record has. One that is absent is empty."""
        is_abridged, values = self._fields(record_id, names)
        if is_abridged:
            raise TooLongError
        if not values[0]:
            raise NotFoundError(record_id)
        return [value or b"" for value in values]

    def _fields(self, record_id: str, names: Sequence[str]) -> tuple[bool, list[bytes | None]]:
        if self._longest is None:
            with self.connection.client() as client:
                return False, client.hmget(key("record", record_id), names)
        is_abridged, *values = self.connection.run(
            "read", id=record_id, fields=names, longest=self._longest
        )
        return bool(is_abridged), values
