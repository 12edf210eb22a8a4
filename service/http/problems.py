"""Every error as problem details (RFC 9457), in a reply or in a failed job."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from algorithms.core.errors import InputError, InvalidMembersError
from worker.failure import Failure, Fault
from worker.store import errors
from worker.store.records import JobRecord

PROBLEM_JSON = "application/problem+json"

_MEANINGS = {
    401: "Keys are set, and the request has none that is known.",
    403: "A foreign Host or Origin, or a check key outside its rights.",
    404: "An unknown id, or another owner's.",
    409: "The job has not succeeded, or other jobs build on what is to be deleted.",
    408: "The body stopped arriving.",
    413: "The upload is past a limit on size.",
    415: "The body has a Content-Encoding other than gzip.",
    422: "The request or its data is wrong; `detail` names the cause and the remedy.",
    429: "The owner's queue is full; see Retry-After.",
    503: "Redis is away; see Retry-After.",
    507: "The store, or the owner's part of it, is full.",
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    415: {"Accept-Encoding": "gzip"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "1"},
}
_FAILURE_STATUSES = {
    "data-missing": 410,
    "too-large": 413,
    "invalid-input": 422,
    "out-of-memory": 422,
    "time-limit": 422,
    "store-full": 507,
}
_MOST_JOBS_LISTED = 1000

log = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str
    errors: list[Fault] | None = Field(None, exclude_if=lambda faults: faults is None)
    jobs: list[str] | None = Field(None, exclude_if=lambda jobs: jobs is None)
    """The jobs that stand in the way of a deletion."""

    @classmethod
    def of(cls, status: int, kind: str, detail: str) -> Problem:
        title = HTTPStatus(status).phrase
        return cls(type=f"urn:lowdim:{kind}", title=title, status=status, detail=detail)

    @classmethod
    def from_failure(cls, failure: Failure) -> Problem:
        problem = cls.of(_FAILURE_STATUSES.get(failure.kind, 500), failure.kind, failure.detail)
        problem.errors = failure.errors
        return problem

    @classmethod
    def from_input(cls, error: InputError) -> Problem:
        return cls.from_failure(Failure.from_input(error))


class ProblemError(Exception):
    def __init__(self, status: int, kind: str, detail: str) -> None:
        super().__init__(status, kind, detail)
        self.problem = Problem.of(status, kind, detail)


def require_success(job: JobRecord) -> JobRecord:
    if job.status == "succeeded":
        return job
    detail = f"Job {job.id} is still {job.status}; wait for it with the header Prefer: wait=30."
    if job.has_ended:
        reason = f"it failed. {job.error.detail}" if job.error else "it was canceled."
        detail = f"Job {job.id} has no result: {reason}"
    raise ProblemError(409, "no-result", detail)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI entries of these errors."""
    content = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


def problem_response(problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    headers = headers or _HEADERS.get(problem.status)
    return Response(problem.model_dump_json(), problem.status, headers, PROBLEM_JSON)


def handle_errors(app: FastAPI) -> None:
    async def answer(request: Request, error: Exception) -> Response:
        return problem_response(_explain(error, request), getattr(error, "headers", None))

    known = (ProblemError, InputError, errors.StoreError, HTTPException, RequestValidationError)
    for kind in (*known, ClientDisconnect, Exception):
        app.add_exception_handler(kind, answer)


def _explain(error: Exception, request: Request) -> Problem:
    match error:
        case ProblemError():
            return error.problem
        case InputError():
            return Problem.from_input(error)
        case RequestValidationError():
            return Problem.from_input(InvalidMembersError(list(map(_fault, error.errors()))))
        case errors.StoreError():
            return _explain_store(error)
        case HTTPException():
            detail = f"{error.detail}: {request.method} {request.url.path}. /docs lists the calls."
            return Problem.of(error.status_code, "no-such-call", detail)
        case ClientDisconnect():
            return Problem.of(400, "interrupted", "The upload was interrupted.")
    return Problem.of(500, "internal", "The request met a fault in lowdim; its log has the cause.")


def _fault(fault: Mapping[str, Any]) -> InputError:
    name = fault["loc"][1] if len(fault["loc"]) > 1 else fault["loc"][0]
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        message = "This call takes no such option"
    return InputError(f"{name}: {message}.", f"/{name}")


def _explain_store(error: errors.StoreError) -> Problem:
    match error:
        case errors.NotFoundError():
            detail = f"Nothing has the id {error.args[0][:80]!r}; it may have been deleted."
            return Problem.of(404, "not-found", detail)
        case errors.InUseError():
            problem = Problem.of(
                409,
                "in-use",
                f"{len(error.args):,} job(s) build on this: {', '.join(error.args[:5])}"
                f"{', …' if len(error.args) > 5 else ''}. Delete them first, or add ?cascade=true "
                "to delete them too.",
            )
            problem.jobs = list(error.args[:_MOST_JOBS_LISTED])
            return problem
        case errors.KeyReusedError():
            detail = "This Idempotency-Key was used for another spec or other data; use a new key."
            return Problem.from_input(InputError(detail))
        case errors.QueueFullError():
            detail = "You have as many queued jobs as LOWDIM_MAX_QUEUED_JOBS allows; let some end."
            return Problem.of(429, "queue-full", detail)
        case errors.RedisFullError():
            detail = "Redis's memory, or its disk, is full. Delete jobs or datasets, or free some."
            return Problem.of(507, "store-full", detail)
        case errors.FullError():
            return Problem.of(
                507,
                "store-full",
                "The store has no room for this; /v1/usage says how much you have. Delete jobs or "
                "datasets that you no longer need, or raise LOWDIM_MAX_STORE_BYTES (and any "
                "LOWDIM_MAX_OWNER_BYTES).",
            )
        case errors.UnsuitableError():
            return Problem.of(503, "store-unsuitable", str(error))
    log.debug("Redis is away", extra={"reason": str(error)})
    return Problem.of(
        503, "store-away", "Redis is not answering, or cannot write; try again in a moment."
    )
