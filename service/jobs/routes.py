from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import Depends, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from algorithms.operations.catalog import OPERATIONS
from algorithms.operations.operation import AnyOperation
from service.http.access import Caller, Owner, OwnerOrGrader
from service.http.openapi import job_body
from service.http.problems import documented
from service.http.replies import JSON, Page
from service.http.routing import DeleteQuery, PageQuery, StrictQuery, page_of, receive, resource
from service.http.runtime import Runtime, Service
from service.jobs.requests import MAX_NAME_LENGTH, encode_options
from service.jobs.schemas import Job, job_path
from service.jobs.submission import Submission, submit
from service.jobs.waiting import find_job, server_sent_events, wait_for, wait_for_new, wait_seconds
from service.results.downloads import describe, download, encode_job_with_result, is_light
from worker.store.records import JobRecord, Status

router = resource("jobs")


class IncludeQuery(StrictQuery):
    include: Literal["result"] | None = None
    """Add `result` to a job that has succeeded."""


class JobPageQuery(PageQuery):
    status: Status | None = None
    parent: str | None = Field(None, max_length=100)
    """Only the jobs that build on this job, such as its checks and transforms."""
    dataset: str | None = Field(None, max_length=100)
    """Only the jobs whose data is this dataset, or this job's output."""
    name: str | None = Field(None, max_length=MAX_NAME_LENGTH)
    """Only the jobs with exactly this name."""

    @property
    def matching(self) -> dict[str, str]:
        fields = {"parent": self.parent, "source": self.dataset, "name": self.name}
        return {field: value for field, value in fields.items() if value is not None}


@dataclass(frozen=True)
class JobResponder:
    """How the caller wants to be answered with a job."""

    request: Request
    service: Runtime
    wait: float
    with_result: bool

    async def answer(self, caller: Caller, job: JobRecord) -> Response:
        if self.with_result and job.status == "succeeded":
            light = is_light(job, list(job.result_fields))
            response = await download(
                self.service, JSON, encode_job_with_result, caller, job, in_helper=not light
            )
        else:
            response = await describe(self.service, Job.of, job)
        if self.wait:
            response.headers["Preference-Applied"] = f"wait={self.wait:g}"
        return response

    async def submit(
        self, operation: str, caller: Caller, key: str | None, parent: str | None = None
    ) -> Response:
        submission = Submission(operation, caller, key, parent)
        submitting = receive(self.service, self.request, submit, submission)
        job = await wait_for_new(self.service, caller, submission.job_id, submitting, self.wait)
        response = await self.answer(caller, job)
        response.status_code = 200 if self.wait and job.has_ended else 202
        response.headers["Location"] = job_path(job.id)
        return response


async def _responder(
    request: Request,
    service: Service,
    query: Annotated[IncludeQuery, Query()],
    prefer: Annotated[
        str | None, Header(description="`wait=N` waits up to N seconds (60 at most) for the end.")
    ] = None,
) -> JobResponder:
    every_line = prefer and ",".join(request.headers.getlist("prefer"))
    return JobResponder(request, service, wait_seconds(every_line), query.include == "result")


Responder = Annotated[JobResponder, Depends(_responder)]
Key = Annotated[
    str | None,
    Header(alias="Idempotency-Key", max_length=255, description="A repeat returns the first job."),
]


def _add_route(operation: AnyOperation) -> None:
    """An operation on a finished job is posted under that job."""

    async def on_data(responder: Responder, caller: Owner, key: Key = None) -> Response:
        return await responder.submit(operation.name, caller, key)

    async def on_job(job_id: str, responder: Responder, caller: Owner, key: Key = None) -> Response:
        return await responder.submit(operation.name, caller, key, job_id)

    async def on_job_for_students(
        job_id: str, responder: Responder, caller: OwnerOrGrader, key: Key = None
    ) -> Response:
        return await responder.submit(operation.name, caller, key, job_id)

    path, handler = (
        f"/jobs/{{job_id}}/{operation.name}",
        on_job_for_students if operation.for_students else on_job,
    )
    collection = "/jobs" if operation.name == "fit" else f"/{operation.name}s"
    ended = {"model": Job, "description": "The job ended within the wait; read `status`."}
    router.add_api_route(
        path if operation.parents else collection,
        handler if operation.parents else on_data,
        methods=["POST"],
        name=operation.call_name,
        description=operation.description,
        status_code=202,
        response_model=Job,
        response_description="The job is stored, and will run.",
        responses={200: ended, **documented(408, 409, 413, 415, 429, 507)},
        openapi_extra=job_body(operation),
    )


for _operation in OPERATIONS.values():
    _add_route(_operation)


@router.get("/jobs", response_model=Page[Job])
async def list_jobs(
    service: Service, caller: Owner, query: Annotated[JobPageQuery, Query()]
) -> Response:
    """The caller's jobs, newest first. A job must pass every filter that is given."""
    page = (JobRecord, caller.owner, query.limit, query.before, query.status, query.matching)
    records, before = await service.on_thread(service.store.page, *page)
    return await describe(service, partial(page_of, Job, before), *records)


@router.get("/jobs/{job_id}", response_model=Job)
async def get_job(job_id: str, responder: Responder, caller: OwnerOrGrader) -> Response:
    return await responder.answer(
        caller, await wait_for(responder.service, caller, job_id, responder.wait)
    )


@router.get("/jobs/{job_id}/options", response_model=dict[str, Any])
async def get_options(job_id: str, service: Service, caller: Owner) -> Response:
    """The request's members apart from its data, as they were given: no default is filled in."""
    job = await find_job(service, caller, job_id)
    return await download(service, JSON, encode_options, job)


@router.get(
    "/jobs/{job_id}/events",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def follow_job(job_id: str, service: Service, caller: OwnerOrGrader) -> Response:
    """Server-sent events: `progress`, then one `done`, each carrying the job."""
    events = server_sent_events(service, caller, await find_job(service, caller, job_id))
    unbuffered = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(events, headers=unbuffered, media_type="text/event-stream")


@router.post("/jobs/{job_id}/cancel", response_model=Job)
async def cancel_job(job_id: str, service: Service, caller: Owner) -> Response:
    """Stop a queued or running job. One that has ended stays as it is."""
    job = await service.on_thread(service.store.cancel, caller.owner, job_id)
    return await describe(service, Job.of, job)


@router.delete("/jobs/{job_id}", status_code=204, responses=documented(409))
async def delete_job(job_id: str, service: Service, caller: Owner, query: DeleteQuery) -> None:
    """Cancel a job, and free it with its result and any inline data."""
    await service.on_thread(service.store.delete, JobRecord, caller.owner, job_id, query.cascade)
