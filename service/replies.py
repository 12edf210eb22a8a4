"""What the API answers with."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, WithJsonSchema

from algorithms.catalog import METHODS
from algorithms.results import operations_of
from algorithms.spec import Operation, Prepare
from algorithms.table import Label
from service import plots
from worker.problem import Problem
from worker.store.records import DatasetRecord, JobRecord, Status, Timings

JSON = "application/json"

Item = TypeVar("Item")
# Always with its fraction, even at a whole second, so that times sort as text.
Time = Annotated[
    datetime,
    PlainSerializer(lambda time: time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    def respond(self, status: int = 200, headers: dict[str, str] | None = None) -> Response:
        return Response(self.model_dump_json(), status, headers, JSON)


class Page(Reply, Generic[Item]):
    items: list[Item]
    """Newest first."""
    next: str | None
    """The `cursor` of the next page; null on the last."""


class Understanding(Reply):
    """How an upload was read."""

    n_rows: int
    n_columns: int
    columns: list[str]
    """The numeric features; x1, x2, … if the file names none."""
    preview: list[list[float | None]]
    """The first rows; null is a missing value."""
    preview_labels: list[Label | None] | None = None
    """Those rows' labels."""
    preview_annotations: dict[str, list[Label | None]] = {}
    """Those rows' annotations, with long text cut short."""
    label: str | None
    classes: list[Label] | None
    n_missing: int
    annotations: list[str]
    """The columns kept beside the matrix: text, row names and dropped columns."""
    row_names: str | None
    """Which annotation names the rows."""
    sparse: bool
    image_shape: tuple[int, ...] | None
    read_as: dict[str, Any]
    """The format, and the reading options that were used."""
    warnings: list[str]


class Identity(Reply):
    id: str
    name: str | None
    bytes: int
    """What it takes in the store."""
    created_at: Time


class Dataset(Understanding, Identity):
    @classmethod
    def of(cls, record: DatasetRecord) -> "Dataset":
        return cls(**_shared(record, Identity), **record.description)


class Progress(Reply):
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
    progress: Progress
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
            "progress": dict(zip(Progress.model_fields, progress, strict=True)),
            "result_fields": list(record.result_fields),
            "links": _links(record),
        }
        return cls(**_shared(record, cls) | record.options | derived)


class Annotations(Reply):
    """What is known of the rows of a result, in their order."""

    label: str | None
    labels: list[Label | None] | None
    row_names: list[Any] | None
    annotations: dict[str, list[Any]]


class ResultField(Reply):
    name: str
    axes: list[str]
    type: str
    description: str
    extra: str | None
    """The extra that asks for this field."""
    graded: bool


class MethodInfo(Reply):
    name: str
    title: str
    description: str
    kind: Literal["reducer", "clustering"]
    params: dict[str, Any]
    """A JSON Schema."""
    example: dict[str, Any]
    result_fields: list[ResultField]
    extras: list[str]
    operations: list[Operation]
    takes_sparse: bool
    criterion: str
    """What a sweep recommends by, unless `criteria` names another for its parameter."""
    criteria: dict[str, str]


class Health(Reply):
    status: Literal["ok"] = "ok"


def job_path(job_id: str) -> str:
    return f"/v1/jobs/{job_id}"


def _shared(record: BaseModel, reply: type[Reply]) -> dict[str, Any]:
    return {name: value for name, value in record if name in reply.model_fields}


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
