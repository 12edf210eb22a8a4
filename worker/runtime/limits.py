"""The limits on running jobs. Estimates admit a job, but what it really uses is what counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from algorithms.core.memory import available_memory, in_words, machine_memory
from worker.failure import Failure
from worker.settings import Settings
from worker.store.leases import Slot

# When a quick job starts again in the heavy queue, in multiples of the time that counts as quick.
_GIVE_WAY_TO_OTHER_OWNERS_AFTER = 2
_GIVE_WAY_AFTER = 8
# With less of the machine's memory left, the system would soon choose a process to kill itself.
_SPARE_MEMORY_SHARE = 0.03


@dataclass
class RunningJob:
    """What an attempt has used so far."""

    slot: Slot
    cpu_seconds_before: float
    """Those of its process, when the attempt was first seen."""
    seconds: float = 0
    cpu_seconds: float = 0
    bytes: int = 0


def must_give_way(job: RunningJob, settings: Settings) -> bool:
    """By processor time, so that a busy machine does not make a quick job look slow."""
    patience = _GIVE_WAY_TO_OTHER_OWNERS_AFTER if job.slot.others_wait else _GIVE_WAY_AFTER
    return job.slot.queue == "quick" and job.cpu_seconds > patience * settings.quick_job_seconds


def jobs_to_fail(
    jobs: Sequence[RunningJob], settings: Settings
) -> Iterator[tuple[RunningJob, Failure]]:
    time_limit = settings.job_time_limit_seconds
    for job in jobs:
        if job.seconds > time_limit:
            detail = (
                f"The job ran past the time limit of {time_limit:g} s. Make it smaller with "
                "prepare.sample or fewer iterations, or raise LOWDIM_JOB_TIME_LIMIT_SECONDS."
            )
            yield job, Failure.of("time-limit", detail)
    if suspects := _short_of_memory(jobs, settings.worker_memory_bytes):
        job = max(suspects, key=lambda each: each.bytes - each.slot.estimated_bytes)
        detail = (
            f"The job outgrew the worker's memory at {in_words(job.bytes)}. Make it smaller with "
            "prepare.sample or prepare.pca."
        )
        yield job, Failure.of("out-of-memory", detail)


def _short_of_memory(jobs: Sequence[RunningJob], worker_bytes: int) -> Sequence[RunningJob]:
    """If memory has run out, the jobs that may be to blame."""
    if sum(job.bytes for job in jobs) > worker_bytes:
        return jobs
    spare = _SPARE_MEMORY_SHARE * machine_memory()
    large = [job for job in jobs if job.bytes > spare]
    return large if large and available_memory() < spare else []
