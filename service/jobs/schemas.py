"""A job, as the API shows it."""

from typing import Any

from pydantic import Field, create_model

from algorithms.catalog import METHODS
from algorithms.model.options import Spec
from algorithms.operations.catalog import OPERATIONS, operations_on
from algorithms.preparation.steps import Prepare
from service import plots
from service.http.problems import Problem
from service.http.replies import Identity, OperationName, Reply, Time, shared_members
from worker.store.records import JobRecord, Status, Timings

_MOST_INDICES_SHOWN = 1000


class JobProgress(Reply):
    stage: str
    step: int
    total: int
    cost: float | None


class ShownPrepare(Prepare):
    subset: list[int] | str | None = None  # type: ignore[assignment]
    """The indices, or where there are over 1,000, their number in words."""


_shown: dict[str, Any] = {
    name: (each.options.model_fields[name].annotation | None, None)  # type: ignore[operator]
    for each in OPERATIONS.values()
    for name in each.shown_options
} | {"prepare": (ShownPrepare | None, None)}
ShownOptions = create_model("ShownOptions", __base__=Reply, **_shown)
"""The options that jobs go on showing. Each is null in the jobs of other operations."""


class Job(ShownOptions, Identity):
    status: Status
    operation: OperationName
    method: str
    params: dict[str, Any]
    """With the defaults filled in."""
    dataset: str | None
    """Null where the data came with the request."""
    parent: str | None
    """The job that a transform, a reconstruction, a check or a profile builds on."""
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
    def of(cls, record: JobRecord) -> Job:
        progress = record.progress or (record.status, 0, len(record.trials) or 1, None)
        derived = {
            "dataset": None if record.inline else record.source,
            "progress": dict(zip(JobProgress.model_fields, progress, strict=True)),
            "error": record.error and Problem.from_failure(record.error),
            "result_fields": list(record.result_fields),
            "links": _links(record),
        }
        return cls(**shared_members(record, cls) | record.options | derived)


def shown_options(spec: Spec) -> dict[str, Any]:
    """What a job goes on showing of its request. Every poll repeats it, so it is kept short."""
    shown = spec.model_dump(include=set(OPERATIONS[spec.operation].shown_options))
    if len(subset := shown.get("prepare", {}).get("subset") or ()) > _MOST_INDICES_SHOWN:
        shown["prepare"]["subset"] = f"{len(subset):,} rows"
    return shown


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
        names += operations_on(method, record.operation)
        if method.output.field in record.result_fields:
            links["rows"] = f"{path}/rows.csv"
            names += ["model"] if record.operation == "fit" and method.transform else []
        drawable = plots.available(method, record.operation, record.result_fields, record.is_image)
        links["plots"] = {name: f"{path}/plots/{name}.png" for name in drawable}
    return links | {name: f"{path}/{name}" for name in names}
