"""Following a job until it ends, without holding a thread or a connection to Redis."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable
from contextlib import aclosing, suppress
from functools import partial
from math import inf

from service.http.access import Caller
from service.http.runtime import Runtime
from service.jobs.schemas import Job
from worker.store.errors import NotFoundError, UnavailableError
from worker.store.records import JobRecord

MAX_WAIT_SECONDS = 60
# A safety net under pub/sub, and the pulse that keeps proxies from closing a quiet stream.
_LOOK_AGAIN_SECONDS = 10


def wait_seconds(prefer: str | None) -> float:
    """The `wait` of a Prefer header (RFC 7240), which says to ignore what is not understood."""
    found = re.search(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+(?:\.[0-9]+)?)', prefer or "", re.IGNORECASE)
    return min(float(found[1]), MAX_WAIT_SECONDS) if found else 0


async def find_job(service: Runtime, caller: Caller, job_id: str) -> JobRecord:
    job = await service.on_thread(partial(service.store.find, JobRecord), caller.owner, job_id)
    return caller.must_see(job)


async def wait_for(
    service: Runtime, caller: Caller, job_id: str, seconds: float, known: JobRecord | None = None
) -> JobRecord:
    """The job once it has ended, or as it stands (or was last `known`) after that long."""
    async with aclosing(_follow(service, caller, job_id, seconds, known, steps=False)) as states:
        return [job async for job in states][-1]


async def wait_for_new(
    service: Runtime, caller: Caller, job_id: str, submitting: Awaitable[JobRecord], seconds: float
) -> JobRecord:
    """Likewise for a job that is yet to be stored. Listening first spares a look at it."""
    clock = asyncio.get_running_loop().time
    with service.events.watching(job_id, steps=False) as changed:
        job = await submitting
        deadline = clock() + seconds
        if seconds and job.id == job_id and not service.is_closing:  # a repeat has the first's id
            await _until_set(changed, seconds)
    return await wait_for(service, caller, job.id, deadline - clock(), known=job)


async def server_sent_events(
    service: Runtime, caller: Caller, job: JobRecord
) -> AsyncIterator[str]:
    sent = None
    try:
        async with aclosing(_follow(service, caller, job.id, inf, job, steps=True)) as states:
            async for job in states:
                event = _event(job)
                yield ": waiting\n\n" if event == sent else event
                sent = event
    except NotFoundError:  # deleting a job cancels it
        yield _event(job.model_copy(update={"status": "canceled"}))


def _event(job: JobRecord) -> str:
    name = "done" if job.has_ended else "progress"
    return f"event: {name}\ndata: {Job.of(job).model_dump_json()}\n\n"


async def _follow(
    service: Runtime,
    caller: Caller,
    job_id: str,
    seconds: float,
    job: JobRecord | None,
    steps: bool,
) -> AsyncGenerator[JobRecord]:
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    with service.events.watching(job_id, steps) as changed:
        while True:
            changed.clear()
            try:
                job = await find_job(service, caller, job_id)
            except UnavailableError:  # the job is safe, and we hear when Redis is back
                if job is None:
                    raise
            yield job
            if job.has_ended or service.is_closing or (left := deadline - clock()) <= 0:
                return
            await _until_set(changed, left)


async def _until_set(changed: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(min(seconds, _LOOK_AGAIN_SECONDS)):
            await changed.wait()
