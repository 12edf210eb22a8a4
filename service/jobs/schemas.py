"""A job, as the API shows it."""

from typing import Any

from pydantic import Field

from algorithms.catalog import METHODS
from algorithms.preparation.steps import Prepare
from algorithms.results import operations_of
from algorithms.spec import Operation
from service import plots
from service.http.replies import Identity, Reply, Time, shared_members
from worker.problem import Problem
from worker.store.records import JobRecord, Status, Timings


class JobProgress(Reply):
    stage: str
    step: int
    total: int
    cost: float | None


class Job(Identity):
    status: Status
    operation: Operation
    method: str
    params: dict[str, Any]
    """With the defaults filled in."""
    prepare: Prepare | None = None
    extras: list[str] | None = None
    seed: int | None = None
    over: dict[str, list[Any]] | None = None
    align_row: int | None = None
    dataset: str | None
    """Null where the data came with the request."""
    parent: str | None
    """The fit that a transform, a reconstruction or a check builds on."""
    sweep: str | None
    """The sweep that this job is part of."""
    progress: JobProgress
    attempt: int
    started_at: Time | None
    finished_at: Time | None
    ttl: float | None
    timings: Timings | None
    warnings: list[str]
    error: Problem | None
    result_fields: list[str]
    """The names of what its result holds."""
    links: dict[str, Any]
    """Paths by name; `plots` holds the path of each plot that applies."""
    result: Any = Field(None, exclude_if=lambda result: result is None)
    """With ?include=result, once the job has succeeded."""

    @classmethod
    def of(cls, record: JobRecord) -> "Job":
        progress = record.progress or (record.status, 0, len(record.trials) or 1, None)
        derived = {
            "dataset": None if record.inline else record.source,
            "progress": dict(zip(JobProgress.model_fields, progress, strict=True)),
            "result_fields": list(record.result_fields),
            "links": _links(record),
        }
        return cls(**shared_members(record, cls) | record.options | derived)


def job_path(job_id: str) -> str:
    return f"/v1/jobs/{job_id}"


def _links(record: JobRecord) -> dict[str, Any]:
    path, names = job_path(record.id), ["events", "result"]
    links: dict[str, Any] = {"self": path}
    if not record.has_ended:
        names.append("cancel")
    if record.status == "succeeded":
        method = METHODS[record.method]
        names += ["annotations"] if record.source else []
        names += operations_of(method) if record.operation == "fit" else []
        drawable = plots.available(method, record.operation, record.result_fields, record.is_image)
        links["plots"] = {name: f"{path}/plots/{name}.png" for name in drawable}
    return links | {name: f"{path}/{name}" for name in names}
