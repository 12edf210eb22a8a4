"""Running one claimed job, from loading its input to committing how it ended."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from algorithms.core.context import Progress
from algorithms.core.errors import InputError, Stopped
from algorithms.model.codec import encode_result
from algorithms.model.run import Inputs
from algorithms.operations.catalog import execute
from worker.contents import Loader
from worker.failure import Failure
from worker.store.errors import FullError, NotFoundError, RedisFullError, UnavailableError
from worker.store.leases import Attempt
from worker.store.records import JobRecord, Timings
from worker.store.store import Store

_REPORT_EVERY_SECONDS = 0.1
_RETRY_EVERY_SECONDS = 0.2


log = logging.getLogger(__name__)


def persistently[Value](call: Callable[[], Value]) -> Value:
    """Wait out a Redis outage, in which a pool process could do nothing else anyway."""
    while True:
        try:
            return call()
        except UnavailableError, RedisFullError:
            time.sleep(_RETRY_EVERY_SECONDS)


def run_attempt(store: Store, attempt: Attempt, threads: int) -> None:
    began, about = time.perf_counter(), {"job_id": attempt.job_id}
    try:
        outcome = "succeeded" if _succeed(store, attempt, threads, began) else "stopped"
    except Stopped:
        outcome = "stopped"
    except Exception as error:
        fields, seconds = {"error": _failure(error, about)}, time.perf_counter() - began
        is_ours = persistently(
            lambda: store.leases.commit(attempt, "failed", fields, None, seconds)
        )
        outcome = "failed" if is_ours else "stopped"
    log.info("job %s", outcome, extra=about | {"seconds": round(time.perf_counter() - began, 4)})


def _succeed(store: Store, attempt: Attempt, threads: int, began: float) -> bool:
    job = persistently(lambda: store.get(JobRecord, attempt.job_id, detailed=True))
    spec, _ = store.details(job)
    inputs = persistently(lambda: _load_inputs(store, job))
    loaded = time.perf_counter()
    # Retried as well, since work on a finished job fetches that job's values as it goes.
    run = persistently(lambda: execute(spec, inputs, _Reporter(store, attempt), threads))
    computed = time.perf_counter()
    fields: dict[str, Any] = {
        "params": run.params,
        "warnings": list(dict.fromkeys(job.warnings + run.warnings)),
        "progress": Progress("done", 1, 1, None),
        "summary": run.summary,
    }

    def commit() -> bool:
        values = encode_result(run.fields, run.state)
        blob = store.blobs.stage(values, job.owner, job.reserved)
        now = time.perf_counter()
        timings = Timings(load=loaded - began, compute=computed - loaded, store=now - computed)
        return store.leases.commit(
            attempt, "succeeded", fields | {"timings": timings}, blob, now - began
        )

    return persistently(commit)


def _load_inputs(store: Store, job: JobRecord) -> Inputs:
    inputs = Loader(store).inputs(job)
    if job.source and not job.trials:
        _ = inputs.data.table  # now, so that the job's timings count it as loading
    return inputs


def _failure(error: Exception, about: dict[str, str]) -> Failure:
    if isinstance(error, InputError):
        return Failure.from_input(error)
    if isinstance(error, MemoryError):
        advice = "Make the job smaller with prepare.sample or prepare.pca."
        return Failure.of("out-of-memory", f"The worker ran out of memory. {advice}")
    if isinstance(error, NotFoundError):  # or the job was deleted, and then nobody sees this
        detail = f"The stored data of {error.args[0]} is missing. Delete it, and make it again."
        return Failure.of("data-missing", detail)
    if isinstance(error, FullError):
        return Failure.of(
            "store-full",
            "The store has no room for this result. Delete jobs or datasets, or ask for less.",
        )
    log.error("job raised", exc_info=error, extra=about)
    return Failure.of(
        "internal",
        "The job met a fault in lowdim; the worker's log has it under the job's id.",
    )


class _Reporter:
    """Passes progress on a few times a second, and stops a run that is no longer wanted."""

    def __init__(self, store: Store, attempt: Attempt) -> None:
        self._store, self._attempt = store, attempt
        self._due = time.monotonic() + _REPORT_EVERY_SECONDS
        self._latest: Progress | None = None

    def __call__(self, progress: Progress) -> None:
        cost, latest = progress.cost, self._latest
        if cost is None and latest and latest.stage == progress.stage:
            cost = latest.cost  # not every iteration measures one
        finite = float(cost) if cost is not None and math.isfinite(cost) else None
        self._latest = Progress(progress.stage, int(progress.step), int(progress.total), finite)
        if time.monotonic() < self._due:
            return
        with suppress(UnavailableError, FullError):
            if not self._store.leases.report(self._attempt, self._latest):
                raise Stopped
        self._due = time.monotonic() + _REPORT_EVERY_SECONDS
