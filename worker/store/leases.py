"""Who runs which job: claims, leases, fenced commits and the workers' heartbeats."""

import bisect
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import orjson
from pydantic import BaseModel

from algorithms.core.context import Progress
from worker.failure import Failure
from worker.settings import Settings
from worker.store.blobs import Staged
from worker.store.connection import Connection, key
from worker.store.records import Queue, encode_fields

MAX_ATTEMPTS = 3
STAGING_LEASES = 3
"""For how many leases a blob that is being written may go without progress."""
DURATION_BUCKETS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, float("inf"))


@dataclass(frozen=True)
class Attempt:
    job_id: str
    token: str
    """Only the attempt whose token the job's record holds may report or commit."""


class Offer(BaseModel):
    """What a worker says of itself in its heartbeat."""

    is_ready: bool
    has_kernels: bool
    memory_bytes: int


class Slot(NamedTuple):
    """A pool process that has claimed a job."""

    pid: int
    content: str
    should_stop: bool
    """If so, the job has moved on, and what follows is unknown."""
    queue: str = ""
    others_wait: bool = False
    """Whether another owner has a job waiting in that queue."""
    estimated_bytes: int = 0
    bytes_before: int = 0
    """The memory of the process that is not the job's."""

    @property
    def attempt(self) -> Attempt:
        return Attempt(*self.content.split())


class Leases:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._lease = round(settings.lease_seconds * 1000)
        self._memory_bytes = settings.worker_memory_bytes
        self._crashed = Failure.of(
            "worker-lost",
            f"The job's process died in each of {MAX_ATTEMPTS} attempts, most often for lack of "
            "memory. Make the job smaller with prepare.sample or prepare.pca.",
        ).model_dump_json()

    def claim(self, worker: str, pid: int, queue: Queue, bytes_before: int = 0) -> Attempt | None:
        """Take the next job, and with that say that the process is done with its last.

        `bytes_before` is the memory that the process holds already.
        """
        token = secrets.token_hex(8)
        claimed = self._connection.run(
            "claim",
            lease=self._lease,
            worker=worker,
            pid=str(pid),
            queue=queue,
            token=token,
            memory_bytes=self._memory_bytes,
            bytes_before=bytes_before,
        )
        return Attempt(claimed[0].decode(), token) if claimed else None

    def report(self, attempt: Attempt, progress: Progress) -> bool:
        """Whether the attempt should go on."""
        fields = encode_fields({"progress": progress})
        return bool(self._run("report", id=attempt.job_id, token=attempt.token, **fields)[0])

    def commit(
        self,
        attempt: Attempt,
        status: Literal["succeeded", "failed"],
        fields: Mapping[str, Any],
        blob: Staged | None,
        seconds: float,
    ) -> bool:
        """End the job, unless this attempt has been overtaken. A blob must find room."""
        encoded = encode_fields(fields)
        (accepted,) = self._connection.run(
            "commit",
            blob.tail if blob else (),
            id=attempt.job_id,
            token=attempt.token,
            status=status,
            fields=encoded,
            blob=blob and blob.argument(),
            bytes=sum(map(len, encoded.values())),
            milliseconds=round(seconds * 1000),
            bucket=bisect.bisect_left(DURATION_BUCKETS, seconds),
        )
        return bool(accepted)

    def renew_leases(self, worker: str) -> list[Slot]:
        """Those of a worker's processes, which it must then check and, if dead, release."""
        return [Slot(*orjson.loads(slot)) for slot in self._run("renew_leases", worker=worker)]

    def move_to_heavy(self, attempt: Attempt) -> bool:
        """Queue a quick job again as a heavy one, unless this attempt has been overtaken."""
        return bool(self._run("move_to_heavy", id=attempt.job_id, token=attempt.token)[0])

    def mark_for_kill(self, worker: str, slot: Slot) -> bool:
        """Whether the process is still on that job, and may now be killed."""
        return bool(
            self._run("mark_for_kill", worker=worker, pid=str(slot.pid), slot=slot.content)[0]
        )

    def release_dead_slot(self, worker: str, pid: int) -> list[str]:
        """Free the slot of a dead process. Returns the job that lost an attempt, if any."""
        return [job.decode() for job in self._run("release_dead_slot", worker=worker, pid=str(pid))]

    def retire(self, worker: str) -> None:
        """Hand a worker's jobs back at no cost to them, and let it claim no more."""
        self._run("retire", worker=worker)

    def retire_all(self) -> None:
        """For whoever knows that no worker is left, so that no job waits for its lease to lapse."""
        with self._connection.client() as client:
            workers = client.hkeys(key("workers"))
        for worker in workers:
            self._run("retire", worker=worker.decode(), lost=True)

    def sweep(self, worker: str, offer: Offer) -> list[str]:
        """Beat, and free what has expired. Returns the jobs whose leases had lapsed."""
        lapsed = self._run(
            "sweep",
            worker=worker,
            patience=self._lease * STAGING_LEASES,
            offer=offer.model_dump_json(),
        )
        return [job.decode() for job in lapsed]

    def offers(self) -> dict[str, Offer]:
        """Those of the workers that are alive, by name."""
        with self._connection.client() as client:
            (seconds, microseconds), beats = client.time(), client.hgetall(key("workers"))
        now = seconds * 1000 + microseconds // 1000
        parts = [(name.decode(), *beat.split(maxsplit=1)) for name, beat in beats.items()]
        return {
            name: Offer.model_validate_json(offer)
            for name, at, offer in parts
            if abs(now - int(at)) <= self._lease / 2
        }

    def _run(self, script: str, **arguments: Any) -> list[Any]:
        policy = {"lease": self._lease, "max_attempts": MAX_ATTEMPTS, "crashed": self._crashed}
        return self._connection.run(script, **policy, **arguments)
