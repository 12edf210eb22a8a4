"""One queue's Celery worker, which the supervisor starts."""

import os
import warnings
from functools import cache
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning

from worker.doorbell import TASK_NAME, Doorbell, celery_queue
from worker.execute import execute, persistently
from worker.logs import configure_logs
from worker.settings import Settings
from worker.store.records import Queue
from worker.store.store import Store
from worker.supervisor import WORKER_NAME_VARIABLE

settings = Settings()
app = Doorbell(settings).app


@cache
def _store() -> Store:
    return Store(settings)


def work(queue: Queue) -> None:
    """Run the queue's jobs until none is left."""
    store, worker = _store(), os.environ[WORKER_NAME_VARIABLE]
    while attempt := persistently(lambda: store.leases.claim(worker, os.getpid(), queue)):
        execute(store, attempt, threads=settings.heavy_threads if queue == "heavy" else 1)


def _use_our_logs(**_: Any) -> None:
    configure_logs(settings.log_level)


app.task(work, name=TASK_NAME)
app.conf.imports = ["worker.pool"]  # for processes that are spawned, not forked
signals.setup_logging.connect(_use_our_logs)


def main(queue: Queue) -> None:
    # Celery warns of root because of pickled messages, which we never accept.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    if queue == "heavy":
        os.nice(10)
    app.Worker(
        queues=[celery_queue(queue)],
        concurrency=1 if queue == "heavy" else settings.quick_processes,
        pool_cls="prefork",
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
        quiet=True,
    ).start()
