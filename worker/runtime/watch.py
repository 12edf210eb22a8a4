"""Watching a worker's running jobs: their leases, their limits and their processes."""

import logging
import os
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from worker.runtime.limits import RunningJob, jobs_to_fail, must_give_way
from worker.settings import Settings
from worker.store.leases import Leases, Slot

# How long a job that should stop has to notice by itself before its process is killed.
_STOP_GRACE_SECONDS = 0.5
# A longer pause between looks means that Redis was away, which is not counted against a job.
_LONGEST_STEP_SECONDS = 1.0

log = logging.getLogger(__name__)


class JobWatch:
    def __init__(self, worker: str, leases: Leases, settings: Settings) -> None:
        self._worker, self._leases, self._settings = worker, leases, settings
        self._running: dict[str, RunningJob] = {}
        self._kill_at: dict[str, float] = {}
        self._looked_at = time.monotonic()

    def look(self, process_groups: Collection[int]) -> None:
        """Call this several times a second, with the groups of the worker's pools."""
        slots = self._leases.renew_leases(self._worker)
        now = time.monotonic()
        step, self._looked_at = min(now - self._looked_at, _LONGEST_STEP_SECONDS), now
        running, kill_at = {}, {}
        for slot in slots:
            with suppress(psutil.NoSuchProcess):
                if not _is_alive_in(process_groups, slot.pid):
                    for job_id in self._leases.release_dead_slot(self._worker, slot.pid):
                        log_lost_attempt(job_id, "its process died")
                elif slot.should_stop:
                    deadline = self._kill_at.get(slot.content, now + _STOP_GRACE_SECONDS)
                    kill_at[slot.content] = deadline
                    if now >= deadline:
                        self._kill(slot)
                else:
                    running[slot.content] = self._measure(slot, step)
        self._running, self._kill_at = running, kill_at
        self._enforce_limits(list(running.values()))

    def _measure(self, slot: Slot, step: float) -> RunningJob:
        process = psutil.Process(slot.pid)
        cpu_seconds = sum(process.cpu_times()[:2])
        job = self._running.get(slot.content) or RunningJob(slot, cpu_seconds_before=cpu_seconds)
        job.slot, job.seconds = slot, job.seconds + step
        job.cpu_seconds = cpu_seconds - job.cpu_seconds_before
        job.bytes = max(0, process.memory_info().rss - slot.bytes_before)
        return job

    def _enforce_limits(self, jobs: list[RunningJob]) -> None:
        for job, failure in jobs_to_fail(jobs, self._settings):
            attempt = job.slot.attempt
            if self._leases.commit(attempt, "failed", {"error": failure}, None, job.seconds):
                log.warning("job ended", extra={"job_id": attempt.job_id, "reason": failure.kind})
                self._kill(job.slot)
        for job in jobs:
            if must_give_way(job, self._settings) and self._leases.move_to_heavy(job.slot.attempt):
                log.info("job moved to the heavy queue", extra={"job_id": job.slot.attempt.job_id})
                self._kill(job.slot)

    def _kill(self, slot: Slot) -> None:
        if self._leases.mark_for_kill(self._worker, slot):
            with suppress(psutil.NoSuchProcess):
                psutil.Process(slot.pid).kill()


def log_lost_attempt(job_id: str, reason: str) -> None:
    log.warning("attempt lost", extra={"job_id": job_id, "reason": reason})


def _is_alive_in(process_groups: Collection[int], pid: int) -> bool:
    """By its group, since the id of a dead process may have gone to another."""
    with suppress(psutil.NoSuchProcess, ProcessLookupError):
        is_ours = os.getpgid(pid) in process_groups
        return is_ours and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
