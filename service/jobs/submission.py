"""From a request to queued jobs. Whatever can be refused is refused before anything is stored."""

import hashlib
import json
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json, to_json

from algorithms.core.errors import InputError, TooLargeError
from algorithms.core.validation import parse
from algorithms.model.options import FitOptions
from algorithms.model.run import Data, Inputs
from algorithms.operations.catalog import OPERATIONS, inherited_warnings, plan
from algorithms.operations.operation import AnyOperation, Plan
from service.datasets.uploads import Upload
from service.helpers.backend import Backend
from service.http.access import Caller
from service.http.bodies import Body, Parts, as_object, unpack
from service.http.lenient_json import load_lenient_json
from service.http.problems import require_success
from service.jobs.admission import choose_queue
from service.jobs.requests import RetentionOptions, request_model
from service.jobs.schemas import shown_options
from worker.contents import Loader, kind_of
from worker.store.records import JobRecord, NewDataset, NewJob, new_id
from worker.store.store import SHORT_READ_BYTES, Idempotency

# What a job's record may hold besides its data: a start matrix, say, or a student's answer.
MAX_SPEC_BYTES = 64 << 20
# With any tolerance, a few checks would find the reference by bisection.
_LOOSEST_GRADER_TOLERANCE = 0.05


@dataclass(frozen=True)
class Submission:
    operation: str
    caller: Caller
    idempotency_key: str | None
    parent: str | None
    job_id: str = field(default_factory=lambda: new_id(JobRecord.KIND))


@dataclass(frozen=True)
class _Rows:
    """The rows that a request brings or names."""

    id: str
    data: Data
    is_image: bool
    upload: Upload | None = None


def submit(backend: Backend, body: Body, submission: Submission) -> JobRecord:
    """The job as it is accepted, to answer with should Redis be gone a moment later."""
    operation, loader = OPERATIONS[submission.operation], Loader(backend.store)
    parent = None
    if submission.parent is not None:
        owner = submission.caller.owner
        parent = require_success(backend.store.find(JobRecord, owner, submission.parent))
    request, rows = _read_request(backend, body, submission, loader)
    if submission.caller.grader:
        _check_grader_tolerance(request)

    built_on = loader.run(parent) if parent else None
    data = rows.data if rows else built_on
    assert data is not None, "an operation without rows has a parent"
    inputs = Inputs(data, built_on)
    planned = plan(request.as_type(operation.spec), inputs)

    def new_job(each: Plan) -> NewJob:
        spec = each.spec
        keeps_pixels = isinstance(spec, FitOptions) and not spec.prepare.chooses_columns
        return NewJob(
            operation=spec.operation,
            method=spec.method if isinstance(spec, FitOptions) else inputs.model.last.method.name,
            spec=to_json(dict(spec)).decode(),  # the model's own dump would turn NaN into null
            params=each.params,
            options=shown_options(spec),
            queue=choose_queue(backend, each),
            reserved=round(each.result_bytes),
            estimated_bytes=round(each.memory_bytes),
            source=rows.id if rows else None,
            inline=bool(rows and rows.upload),
            is_image=parent.is_image if parent else bool(rows and rows.is_image and keeps_pixels),
            parent=submission.parent,
            grader=submission.caller.grader,
            warnings=inherited_warnings(spec, inputs),
        )

    job, trials = new_job(planned), []
    job.id, spec_bytes = submission.job_id, len(job.spec)
    for each in planned.trials:
        _check_spec_size(spec_bytes)
        trials.append(trial := new_job(each))
        trial.sweep, spec_bytes = job.id, spec_bytes + len(trial.spec)
    _check_spec_size(spec_bytes)
    ttls = [request.ttl, backend.settings.retention_seconds]
    job.name, job.ttl = request.name, min(filter(None, ttls), default=None)
    job.trials = [trial.id for trial in trials]
    return _store(backend, submission, job, trials, rows.upload if rows else None)


def _read_request(
    backend: Backend, body: Body, submission: Submission, loader: Loader
) -> tuple[RetentionOptions, _Rows | None]:
    operation, model = OPERATIONS[submission.operation], request_model(submission.operation)
    if (member := operation.rows_member) is None:
        _check_spec_size(body.size)
        return parse(model, as_object(load_lenient_json(body.read() or b"{}"))), None
    parts = unpack(body, backend, model)
    id_member = "dataset" if member == "data" else member
    record_id = _take_id(parts, operation)
    reading = parts.take_data(backend, inline=member)
    request = parse(model, parts.members)
    record_id = record_id or getattr(request, "dataset", None)
    if reading and record_id is None:
        upload = Upload(reading)
        return request, _Rows(upload.id, upload, reading.table.image_shape is not None, upload)
    if reading or record_id is None:
        raise InputError(
            f"Give the data in exactly one way: an id in {id_member}, rows in the body, or a file.",
            f"/{id_member}",
        )
    record = backend.store.find(kind_of(record_id), submission.caller.owner, record_id)
    is_job = isinstance(record, JobRecord)
    data = loader.data(require_success(record) if isinstance(record, JobRecord) else record)
    if data.summary is None:
        raise InputError(f"Job {record_id} has no embedding to use as data.", f"/{id_member}")
    return request, _Rows(record_id, data, record.is_image and not is_job)


def _take_id(parts: Parts, operation: AnyOperation) -> str | None:
    """Codes come in one member, whether they are a matrix or the id of one."""
    if operation.rows_member == "embedding" and isinstance(parts.members.get("embedding"), str):
        return str(parts.members.pop("embedding"))
    return None


def _store(
    backend: Backend,
    submission: Submission,
    job: NewJob,
    trials: list[NewJob],
    upload: Upload | None,
) -> JobRecord:
    owner, idempotency = submission.caller.owner, _idempotency(submission, job, upload)
    # Asked first, since a repeat's data might not fit in the store beside the original's.
    job_id = idempotency and backend.store.recall(owner, idempotency)
    if not job_id:
        inline: list[NewDataset] = [upload.record(listed=False)] if upload else []
        with upload.staged(backend, owner) if upload else nullcontext() as blob:
            created = backend.store.create(owner, [*inline, *trials, job], blob, idempotency)
        job_id, queues = created.id, {each.queue for each in trials or [job]}
        own = {queue: count for queue, count in created.unannounced.items() if queue in queues}
        backend.doorbell.announce(own, most=len(trials) or 1)
    accepted: dict[str, Any] = {"id": job_id, "owner": owner, "status": "queued", "bytes": 0}
    short = {name: text for name, text in job.encoded().items() if len(text) <= SHORT_READ_BYTES}
    return JobRecord.model_validate(short | accepted | {"created_at": datetime.now(UTC)})


def _idempotency(submission: Submission, job: NewJob, upload: Upload | None) -> Idempotency | None:
    if not (key := submission.idempotency_key):
        return None
    spec = json.dumps(from_json(job.spec), sort_keys=True).encode()
    data = upload.digest() if upload else job.source
    fingerprint = hashlib.sha256(spec + to_json([data, job.parent, job.name, job.ttl]))
    return Idempotency(f"{submission.caller.grader or ''}:{key}", fingerprint.hexdigest())


def _check_grader_tolerance(request: RetentionOptions) -> None:
    given = getattr(request, "tolerance", None) or 0
    loosest = max(given.values(), default=0) if isinstance(given, dict) else given
    if loosest > _LOOSEST_GRADER_TOLERANCE:
        detail = f"With a check key, a tolerance is at most {_LOOSEST_GRADER_TOLERANCE}."
        raise InputError(detail, "/tolerance")


def _check_spec_size(size: int) -> None:
    if size > MAX_SPEC_BYTES:
        raise TooLargeError(
            f"A request's parameters and answers are limited to {MAX_SPEC_BYTES:,} bytes."
        )
