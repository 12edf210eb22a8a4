"""The records of datasets and jobs, as Redis hashes hold them."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, Json
from pydantic_core import to_json

from algorithms.core.context import Progress
from algorithms.data.summary import Summary
from algorithms.model.codec import RESULT_PREFIX
from worker.failure import Failure
from worker.store.blobs import Entry

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]
Queue = Literal["quick", "heavy"]
QUEUES: tuple[Queue, ...] = ("quick", "heavy")
CELERY_QUEUES = {queue: f"lowdim.{queue}" for queue in QUEUES}

Words = Annotated[list[str], BeforeValidator(lambda text: text.split())]


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(16)}"


def is_id_of(kind: str, text: str) -> bool:
    return re.fullmatch(f"{kind}_[0-9a-f]{{32}}", text) is not None


def encode_fields(fields: Mapping[str, Any]) -> dict[str, str]:
    """Values as a hash holds them: text as it is, flags as 0 or 1, the rest as JSON."""
    return {
        name: value
        if isinstance(value, str)
        else to_json(int(value) if isinstance(value, bool) else value).decode()
        for name, value in fields.items()
        if value is not None
    }


class Record(BaseModel, frozen=True):
    """A hash's fields. Its `spec` and `summary` can be long, and are read only on demand."""

    KIND: ClassVar[str]

    id: str
    kind: str
    owner: str
    listed: bool
    """Whether its owner sees it. Inline data and expired records live on while jobs hold them."""
    name: str | None = None
    created_at: datetime
    bytes: int
    is_image: bool = False
    blob: str | None = None
    manifest: Json[dict[str, Entry]] = {}
    spec: str | None = None
    summary: str | None = None
    is_abridged: bool = False
    """Whether a very long field was left empty; see `Store.whole`."""


class DatasetRecord(Record, frozen=True):
    KIND = "dataset"

    description: Json[dict[str, Any]] = {}
    """How the upload was understood."""


class Timings(BaseModel):
    """Seconds spent reading the input, computing (preparation included) and writing the result."""

    load: float
    compute: float
    store: float


class JobRecord(Record, frozen=True):
    KIND = "job"

    operation: str
    method: str
    status: Status
    queue: Queue
    params: Json[dict[str, Any]] = {}
    options: Json[dict[str, Any]] = {}
    """The rest of the spec that is shown: preparation, extras, seed and what is swept."""
    source: str | None = None
    """The dataset or the job whose rows are the input."""
    inline: bool = False
    parent: str | None = None
    sweep: str | None = None
    trials: Words = []
    grader: str | None = None
    """A digest of the check key that made it."""
    ttl: float | None = None
    reserved: int
    """The bytes of the quota that are held for its result."""
    attempt: int = 0
    progress: Json[Progress] | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    timings: Json[Timings] | None = None
    warnings: Json[list[str]] = []
    error: Json[Failure] | None = None

    @property
    def has_ended(self) -> bool:
        return self.status not in ("queued", "running")

    @cached_property
    def result_fields(self) -> dict[str, Entry]:
        return {
            name.removeprefix(RESULT_PREFIX): entry
            for name, entry in self.manifest.items()
            if name.startswith(RESULT_PREFIX)
        }


@dataclass(kw_only=True)
class NewDataset:
    """What the store is given to make a `DatasetRecord`."""

    id: str
    listed: bool
    summary: Summary
    is_image: bool
    description: BaseModel | None = None
    name: str | None = None
    ttl: float | None = None

    def encoded(self) -> dict[str, str]:
        fixed: dict[str, Any] = {"kind": DatasetRecord.KIND, "description": self.description or {}}
        return encode_fields(vars(self) | fixed)


@dataclass(kw_only=True)
class NewJob:
    """What the store is given to make a `JobRecord`."""

    id: str = field(default_factory=lambda: new_id(JobRecord.KIND))
    operation: str
    method: str
    spec: str
    """As JSON."""
    params: dict[str, Any]
    options: dict[str, Any]
    queue: Queue
    reserved: int = 0
    estimated_bytes: int = 0
    """Of memory."""
    source: str | None = None
    inline: bool = False
    is_image: bool = False
    parent: str | None = None
    sweep: str | None = None
    trials: list[str] = field(default_factory=list)
    grader: str | None = None
    warnings: list[str] = field(default_factory=list)
    name: str | None = None
    ttl: float | None = None

    @property
    def holds(self) -> list[str]:
        """The records that must live as long as this one."""
        return [*filter(None, (self.source, self.parent)), *self.trials]

    def encoded(self) -> dict[str, str]:
        words = {"holds": " ".join(self.holds), "trials": " ".join(self.trials) or None}
        return encode_fields(vars(self) | words | {"kind": JobRecord.KIND, "listed": True})
