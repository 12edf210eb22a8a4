"""`lowdim worker`: keeps a Celery worker per queue alive, and answers for their jobs.

Leases are renewed from here because a thread beside the job could not: LAPACK holds the GIL.
"""

import logging
import os
import secrets
import socket
import time
from contextlib import suppress

import psutil

from worker.logs import configure_logs
from worker.runtime.children import Child, python_call, stop_requested
from worker.runtime.doorbell import Doorbell
from worker.settings import Settings
from worker.store.errors import FullError, UnavailableError
from worker.store.leases import Offer, Slot
from worker.store.records import QUEUES
from worker.store.store import Store

WORKER_NAME_VARIABLE = "LOWDIM_WORKER_NAME"

_TICK_SECONDS = 0.1
# How long a job that should stop has to notice by itself before its process is killed.
_STOP_GRACE_SECONDS = 0.5

log = logging.getLogger(__name__)


def supervise() -> None:
    """Work until a signal asks to stop."""
    settings, stop = Settings(), stop_requested()
    configure_logs(settings.log_level)
    supervisor = Supervisor(settings)
    try:
        while not stop.is_set():
            supervisor.tick()
            stop.wait(_TICK_SECONDS)
    finally:
        supervisor.close()


class Supervisor:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._name = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(4)}"
        self._store, self._doorbell = Store(settings), Doorbell(settings)
        # BLAS is held to one thread anyway; this spares every process its idle pool.
        env = {WORKER_NAME_VARIABLE: self._name, "OPENBLAS_NUM_THREADS": "1"}
        self._pools = [
            Child(each, python_call("worker.runtime.pool:main", each), env) for each in QUEUES
        ]
        self._compiler = Child(
            "compiler", python_call("worker.runtime.compile:compile_kernels"), env
        )
        self._live: list[int] = []
        self._kill_at: dict[Slot, float] = {}
        self._sweep_at = 0.0
        self._reaches_redis = True

    def tick(self) -> None:
        for pool in self._pools:
            pool.keep_alive()
        if self._compiler.process.poll():
            self._compiler.keep_alive()
        try:
            # By the wall clock, which counts a machine's sleep, and may also be set back.
            if not 0 < self._sweep_at - time.time() <= 1:
                self._sweep()
            self._watch_jobs()
        except (UnavailableError, FullError) as error:
            if self._reaches_redis:
                log.warning("waiting for Redis", extra={"reason": repr(error)})
            self._reaches_redis = False
        else:
            self._reaches_redis = True

    def close(self) -> None:
        for child in (*self._pools, self._compiler):
            child.stop(grace_seconds=0)
        with suppress(UnavailableError):  # then the leases lapse instead
            self._store.leases.retire(self._name)

    def _watch_jobs(self) -> None:
        leases, now = self._store.leases, time.monotonic()
        slots = leases.renew_leases(self._name, self._live)
        stopping = [slot for slot in slots if slot.should_stop]
        self._kill_at = {s: self._kill_at.get(s, now + _STOP_GRACE_SECONDS) for s in stopping}
        self._live = []
        for slot in slots:
            process = self._pool_process(slot.pid)
            if process is None:
                self._recovered(leases.release_dead_slot(self._name, slot.pid), "its process died")
                continue
            with suppress(psutil.NoSuchProcess):
                if now >= self._kill_at.get(slot, float("inf")) and leases.mark_for_kill(
                    self._name, slot
                ):
                    process.kill()
                elif process.status() != psutil.STATUS_STOPPED:
                    self._live.append(slot.pid)

    def _pool_process(self, pid: int) -> psutil.Process | None:
        """That process, if it is still one of ours."""
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            process, groups = psutil.Process(pid), [pool.process.pid for pool in self._pools]
            if os.getpgid(pid) in groups and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    def _sweep(self) -> None:
        offer = Offer(
            is_ready=all(map(_has_processes, self._pools)),
            has_kernels=self._compiler.process.poll() == 0,
            memory_bytes=self._settings.worker_memory_bytes,
        )
        self._recovered(self._store.leases.sweep(self._name, offer), "its lease lapsed")
        self._doorbell.ring_for_waiting_jobs(self._store, self._settings.quick_processes)
        if offer.is_ready:
            self._sweep_at = time.time() + min(1, self._settings.lease_seconds / 10)

    def _recovered(self, jobs: list[str], reason: str) -> None:
        for job_id in jobs:
            log.warning("attempt lost", extra={"job_id": job_id, "reason": reason})


def _has_processes(pool: Child) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(psutil.Process(pool.process.pid).children())
    return False
