"""Who runs which job: claims, leases, fenced commits and the workers' heartbeats."""

import bisect
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from algorithms.core.context import Progress
from worker.failure import Failure
from worker.settings import Settings
from worker.store.blobs import Staged
from worker.store.connection import Connection, key
from worker.store.records import Queue, encode_fields

MAX_ATTEMPTS = 3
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


class Leases:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._lease = round(settings.lease_seconds * 1000)
        self._time_limit = settings.job_time_limit_seconds
        self._crashed = Failure.of(
            "worker-lost",
            f"The job's process died in each of {MAX_ATTEMPTS} attempts, most often for lack of "
            "memory. Make the job smaller with prepare.sample or prepare.pca.",
        ).model_dump_json()
        self._timed_out = Failure.of(
            "time-limit",
            f"The job ran past the time limit of {self._time_limit:g} s. Make it smaller with "
            "prepare.sample or fewer iterations, or raise LOWDIM_JOB_TIME_LIMIT_SECONDS.",
        ).model_dump_json()

    def claim(self, worker: str, pid: int, queue: Queue) -> Attempt | None:
        """Take the next job, and with that say that the process is done with its last."""
        token = secrets.token_hex(8)
        claimed = self._run("claim", worker=worker, pid=str(pid), queue=queue, token=token)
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
            bucket=bisect.bisect_left(DURATION_BUCKETS, seconds),
        )
        return bool(accepted)

    def renew_leases(self, worker: str, live: Collection[int]) -> list[Slot]:
        slots = self._run(
            "renew_leases",
            worker=worker,
            live=[str(pid) for pid in live],
            time_limit=self._time_limit * 1000,
            timed_out=self._timed_out,
        )
        return [Slot(int(pid), content.decode(), bool(stop)) for pid, content, stop in slots]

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
        lapsed = self._run("sweep", worker=worker, offer=offer.model_dump_json())
        return [job.decode() for job in lapsed]

    def offers(self) -> dict[str, Offer]:
        """Those of the workers that are alive, by name."""
        with self._connection.client() as client:
            (seconds, microseconds), beats = client.time(), client.hgetall(key("workers"))
        oldest = seconds * 1000 + microseconds // 1000 - self._lease / 2
        parts = [(name.decode(), *beat.split(maxsplit=1)) for name, beat in beats.items()]
        return {
            name: Offer.model_validate_json(offer) for name, at, offer in parts if int(at) >= oldest
        }

    def _run(self, script: str, **arguments: Any) -> list[Any]:
        policy = {"lease": self._lease, "max_attempts": MAX_ATTEMPTS, "crashed": self._crashed}
        return self._connection.run(script, **policy, **arguments)
