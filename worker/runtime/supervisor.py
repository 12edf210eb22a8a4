"""`lowdim worker`: keeps a Celery worker per queue alive, and answers for their jobs.

Leases are renewed from here because a thread beside the job could not: LAPACK holds the GIL.
"""

import logging
import os
import secrets
import socket
import time
from contextlib import suppress
from itertools import chain
from tempfile import TemporaryDirectory

import psutil

from worker.logs import configure_logs
from worker.runtime.children import Child, python_call, stop_requested
from worker.runtime.doorbell import Doorbell
from worker.runtime.watch import JobWatch, log_lost_attempt
from worker.settings import Settings
from worker.store.errors import FullError, StoreError, UnavailableError
from worker.store.leases import Offer
from worker.store.records import QUEUES
from worker.store.store import Store

WORKER_NAME_VARIABLE = "LOWDIM_WORKER_NAME"

_TICK_SECONDS = 0.1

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
        # The pools are killed, so they never remove their own temporary files.
        self._scratch = TemporaryDirectory(prefix="lowdim-worker-", ignore_cleanup_errors=True)
        env = {WORKER_NAME_VARIABLE: self._name, "TMPDIR": self._scratch.name}
        self._pools = [
            Child(each, python_call("worker.runtime.pool:main", each), env) for each in QUEUES
        ]
        self._compiler = Child("compiler", python_call("worker.runtime.compile:compile_kernels"))
        self._watch = JobWatch(self._name, self._store.leases, settings)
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
            self._watch.look([pool.process.pid for pool in self._pools])
        except (UnavailableError, FullError) as error:
            if self._reaches_redis:
                log.warning("waiting for Redis", extra={"reason": repr(error)})
            self._reaches_redis = False
        else:
            self._reaches_redis = True

    def close(self) -> None:
        for child in (*self._pools, self._compiler):
            child.stop(grace_seconds=0)
        self._scratch.cleanup()
        with suppress(StoreError):  # then the leases lapse instead
            self._store.leases.retire(self._name)

    def _sweep(self) -> None:
        pools = list(map(_processes, self._pools))
        for process in chain(*pools):
            _kill_if_frozen(process)
        offer = Offer(
            is_ready=all(len(processes) > 1 for processes in pools),
            has_kernels=self._compiler.process.poll() == 0,
            memory_bytes=self._settings.worker_memory_bytes,
        )
        for job_id in self._store.leases.sweep(self._name, offer):
            log_lost_attempt(job_id, "its lease lapsed")
        # Makes up for lost messages. A process works until its queue is empty, so few will do.
        self._doorbell.announce(self._store.unannounced(), self._settings.quick_processes)
        if offer.is_ready:
            self._sweep_at = time.time() + min(1, self._settings.lease_seconds / 10)


def _processes(pool: Child) -> list[psutil.Process]:
    """Celery's main process, and then those that run jobs."""
    with suppress(psutil.NoSuchProcess):
        main = psutil.Process(pool.process.pid)
        return [main, *main.children()]
    return []


def _kill_if_frozen(process: psutil.Process) -> None:
    """Busy or idle, it would keep every message that it is given."""
    with suppress(psutil.NoSuchProcess):
        if process.status() == psutil.STATUS_STOPPED:
            log.warning("killing a frozen process", extra={"frozen_pid": process.pid})
            process.kill()
