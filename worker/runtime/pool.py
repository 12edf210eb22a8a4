"""One queue's Celery worker, which the supervisor starts."""

import importlib
import logging
import os
import re
import threading
import time
import warnings
from functools import cache
from typing import Any

from celery import bootsteps, signals
from celery.exceptions import SecurityWarning
from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown

from worker.execute import persistently, run_attempt
from worker.logs import configure_logs
from worker.runtime.compile import KERNEL_MODULES
from worker.runtime.doorbell import TASK_NAME, Doorbell, celery_queue
from worker.runtime.supervisor import WORKER_NAME_VARIABLE
from worker.settings import Settings
from worker.store.records import Queue
from worker.store.store import Store

_DEATH = re.compile("WorkerLostError|exited with")

# Jobs import lazily, and two threads that import Numba at once can deadlock.
_importing = threading.Lock()

settings = Settings()
app = Doorbell(settings).app


@cache
def _store() -> Store:
    return Store(settings)


def work(queue: Queue) -> None:
    """Run the queue's jobs until none is left."""
    store, worker = _store(), os.environ[WORKER_NAME_VARIABLE]
    while attempt := persistently(lambda: store.leases.claim(worker, os.getpid(), queue)):
        with _importing:
            run_attempt(store, attempt, threads=settings.heavy_threads if queue == "heavy" else 1)


def _use_our_logs(**_: Any) -> None:
    configure_logs(settings.log_level)
    # The supervisor reports a dead process with its job's id, and knows the deaths that it meant.
    for name in ("celery.worker.request", "multiprocessing"):
        logging.getLogger(name).addFilter(lambda record: not _DEATH.search(record.getMessage()))


def _load_kernels_once_compiled(**_: Any) -> None:
    """Spares the first job the seconds that Numba takes to load."""

    def load() -> None:
        leases, worker = _store().leases, os.environ[WORKER_NAME_VARIABLE]
        while not ((offer := persistently(leases.offers).get(worker)) and offer.has_kernels):
            time.sleep(0.5)
        for module in KERNEL_MODULES:
            with _importing:
                importlib.import_module(module)
            time.sleep(0.01)  # lets a waiting job take the lock

    threading.Thread(target=load, daemon=True).start()


class EagerConsumer(Consumer):  # type: ignore[misc]
    """Celery's own waits ever longer, up to 30 s, between tries to reach Redis again."""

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
signals.worker_process_init.connect(_load_kernels_once_compiled)


def main(queue: Queue) -> None:
    # Celery warns of root because of pickled messages, which we never accept.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    if queue == "heavy":
        os.nice(10)
    app.Worker(
        queues=[celery_queue(queue)],
        concurrency=1 if queue == "heavy" else settings.quick_processes,
        pool_cls="prefork",
        consumer_cls=EagerConsumer,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
        quiet=True,
    ).start()
