"""One queue's Celery worker, which the supervisor starts."""

import gc
import importlib
import logging
import os
import re
import signal
import threading
import time
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import redis
from celery import bootsteps, signals
from celery.exceptions import SecurityWarning
from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown

from algorithms.core.memory import giving_memory_back, resident_bytes
from worker.execute import persistently, run_attempt
from worker.logs import configure_logs
from worker.runtime.children import offer_to_oom_killer
from worker.runtime.compile import KERNEL_MODULES
from worker.runtime.doorbell import TASK_NAME, Doorbell
from worker.runtime.supervisor import WORKER_NAME_VARIABLE
from worker.settings import Settings
from worker.store.leases import Attempt
from worker.store.records import CELERY_QUEUES, Queue
from worker.store.store import Store

_DEATH = re.compile("WorkerLostError|exited with")

# Jobs come in runs, and a process that takes the next message itself spares it the way through
# Celery's main process, which is a tenth of a small job.
_LINGER_SECONDS = 0.2

# What loading or compiling kernels may take, which is not the job's to answer for.
_KERNEL_BYTES = 300_000_000

# Jobs import lazily. Two threads that import Numba at once can deadlock, as can a fork amid one.
_importing = threading.RLock()
os.register_at_fork(
    before=_importing.acquire,
    after_in_parent=_importing.release,
    after_in_child=_importing.release,
)
_kernels_loaded = threading.Event()

settings = Settings()
app = Doorbell(settings).app


@cache
def _store() -> Store:
    return Store(settings)


def work(queue: Queue) -> None:
    """Run the queue's jobs until none is left that this process may take."""
    _die_of_stop_signals()
    store, worker = _store(), os.environ[WORKER_NAME_VARIABLE]

    def claim() -> Attempt | None:
        bytes_before = resident_bytes() + (0 if _kernels_loaded.is_set() else _KERNEL_BYTES)
        return store.leases.claim(worker, os.getpid(), queue, bytes_before)

    def claim_when_rung() -> Attempt | None:
        return persistently(claim) if store.take_message(queue, _LINGER_SECONDS) else None

    with giving_memory_back():
        while attempt := persistently(claim) or claim_when_rung():
            with _importing:
                run_attempt(store, attempt, settings.heavy_threads if queue == "heavy" else 1)


def _die_of_stop_signals() -> None:
    """Celery raises them as SystemExit, which a library may wrap in an error of its own.

    That would fail a sound job, whereas the job of a dead process is run again. Celery installs
    its handlers after `worker_process_init`, so they cannot be removed there.
    """
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


def _use_our_logs(**_: Any) -> None:
    configure_logs(settings.log_level)
    # The supervisor reports a dead process with its job's id, and knows the deaths that it meant.
    for name in ("celery.worker.request", "multiprocessing"):
        logging.getLogger(name).addFilter(lambda record: not _DEATH.search(record.getMessage()))


def _load_kernels_once_compiled(then: Callable[[], object] = lambda: None) -> None:
    """Spares the first job the seconds that Numba takes to load."""

    def load() -> None:
        leases, worker = Store(settings).leases, os.environ[WORKER_NAME_VARIABLE]
        while not ((offer := persistently(leases.offers).get(worker)) and offer.has_kernels):
            time.sleep(0.5)
        for module in KERNEL_MODULES:
            with _importing:
                importlib.import_module(module)
            time.sleep(0.01)  # lets a waiting job, or a fork, take the lock
        gc.freeze()  # a collection would write to every object, and so copy the shared pages
        _kernels_loaded.set()
        then()

    threading.Thread(target=load, daemon=True).start()


def _is_forking() -> bool:
    return bool(app.conf.worker_pool_start_method == "fork")


def _start_main_process(sender: Any, **_: Any) -> None:
    """Forked processes share one copy of the kernels, and a replacement has them at once."""
    if _is_forking():
        _load_kernels_once_compiled(then=sender.pool._pool.restart)


def _start_pool_process(**_: Any) -> None:
    offer_to_oom_killer()
    if not _is_forking():
        _load_kernels_once_compiled()


class EagerConsumer(Consumer):  # type: ignore[misc]
    """Celery's own waits ever longer, up to 30 s, between tries to reach Redis again."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # A Redis that refuses writes for a while is as good as away, and no reason to exit.
        self.connection_errors += (redis.ResponseError,)

    def ensure_connected(self, connection: Any) -> Any:
        pause = {"interval_start": 0.3, "interval_step": 0, "interval_max": 0.3}
        return connection.ensure_connection(max_retries=None, callback=maybe_shutdown, **pause)


class ReplaceDeadProcesses(bootsteps.StartStopStep):  # type: ignore[misc]
    """Celery may take 5 s to notice a killed process, and a canceled job must free it in 2."""

    def register_with_event_loop(self, worker: Any, hub: Any) -> None:
        hub.call_repeatedly(0.2, worker.pool.maintain_pool)


app.steps["worker"].add(ReplaceDeadProcesses)
app.task(work, name=TASK_NAME)
app.conf.imports = ["worker.runtime.pool"]  # for processes that are spawned, not forked
signals.setup_logging.connect(_use_our_logs)
signals.worker_ready.connect(_start_main_process)
signals.worker_process_init.connect(_start_pool_process)


def main(queue: Queue) -> None:
    # Celery warns of root because of pickled messages, which we never accept.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    if queue == "heavy":
        os.nice(10)
    app.Worker(
        queues=[CELERY_QUEUES[queue]],
        concurrency=settings.heavy_processes if queue == "heavy" else settings.quick_processes,
        pool_cls="prefork",
        pool_restarts=True,
        consumer_cls=EagerConsumer,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
        quiet=True,
    ).start()
