"""From a request to queued jobs. Whatever can be refused is refused before anything is stored."""

import hashlib
import json
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic_core import from_json, to_json

from algorithms.core.errors import InputError, TooLargeError
from algorithms.core.validation import Strict, parse
from algorithms.data.table import Summary
from algorithms.plan import Plan, Reference, plan_fit, plan_operation, plan_sweep
from algorithms.spec import CheckSpec, FitSpec, ReconstructSpec, Spec, SweepSpec, TransformSpec
from service.datasets.uploads import Upload
from service.helpers.backend import Backend
from service.http.access import Caller
from service.http.bodies import Body, as_object, unpack
from service.http.lenient_json import load_lenient_json
from service.http.problems import require_success
from service.jobs.admission import choose_queue
from service.jobs.requests import (
    CheckRequest,
    JobRequest,
    ReconstructRequest,
    RetentionOptions,
    SweepRequest,
    TransformRequest,
)
from service.readers import Reading
from worker.contents import kind_of
from worker.store.records import JobRecord, encode_fields, new_id
from worker.store.store import Idempotency

Chosen = TypeVar("Chosen", bound=Strict)
Rows = TypeVar("Rows", bound=TransformRequest)

# What a job's record may hold besides its data: a start matrix, say, or a student's answer.
MAX_SPEC_BYTES = 64 << 20
# With any tolerance, a few checks would find the reference by bisection.
_LOOSEST_GRADER_TOLERANCE = 0.05
_SHOWN_OPTIONS = {"prepare", "extras", "seed", "over", "align_row"}
_SUMMARY_PLAN = Plan({}, seconds=0, memory_bytes=0, result_bytes=0)


@dataclass(frozen=True)
class Submission:
    caller: Caller
    idempotency_key: str | None
    parent: str | None = None


@dataclass(frozen=True)
class _Source:
    """The rows that a job runs on."""

    id: str
    summary: Summary
    is_image: bool
    upload: Upload | None = None


@dataclass
class _Batch:
    """The jobs of one request; the last is the one that the caller is answered with."""

    backend: Backend
    submission: Submission
    source: _Source | None
    jobs: list[dict[str, Any]] = field(default_factory=list)

    def add(self, spec: Spec, plan: Plan, method: str, **fields: Any) -> None:
        source, parent = self.source, self.submission.parent
        upload = source.upload if source else None
        encoded = to_json(dict(spec))  # not the model's own dump, which would turn NaN into null
        _check_spec_size(len(encoded) + sum(len(job["spec"]) for job in self.jobs))
        held = [source.id if source else None, parent, fields.get("trials")]
        record = {
            "id": new_id(JobRecord.KIND),
            "kind": JobRecord.KIND,
            "listed": True,
            "operation": spec.operation,
            "method": method,
            "spec": encoded.decode(),
            "params": plan.params,
            "options": spec.model_dump(include=_SHOWN_OPTIONS),
            "queue": choose_queue(self.backend, plan),
            "reserved": round(plan.result_bytes),
            "source": source and source.id,
            "inline": upload is not None,
            "is_image": bool(source and source.is_image),
            "parent": parent,
            "holds": " ".join(filter(None, held)),
            "grader": self.submission.caller.grader,
            "warnings": upload.reading.warnings if upload else [],
        }
        self.jobs.append(record | fields)

    def store(self, retention: RetentionOptions) -> JobRecord:
        """The last job as it is accepted, to answer with should Redis be gone a moment later."""
        backend, upload = self.backend, self.source.upload if self.source else None
        ttls = [retention.ttl, backend.settings.retention_seconds]
        self.jobs[-1] |= {"name": retention.name, "ttl": min(filter(None, ttls), default=None)}
        owner, idempotency = self.submission.caller.owner, self._idempotency(upload)
        # Asked first, since a repeat's data might not fit in the store beside the original's.
        job_id = idempotency and backend.store.recall(owner, idempotency)
        if not job_id:
            records = [upload.record(listed=False), *self.jobs] if upload else self.jobs
            with upload.staged(backend) if upload else nullcontext() as blob:
                job_id = backend.store.create(owner, records, blob, idempotency)
            for job in self.jobs:
                if "trials" not in job:
                    backend.doorbell.ring(job["queue"])
        accepted = {"id": job_id, "owner": owner, "status": "queued", "bytes": 0}
        return JobRecord.model_validate(
            encode_fields(self.jobs[-1]) | accepted | {"created_at": datetime.now(UTC)}
        )

    def _idempotency(self, upload: Upload | None) -> Idempotency | None:
        if not (key := self.submission.idempotency_key):
            return None
        job = self.jobs[-1]
        spec = json.dumps(from_json(job["spec"]), sort_keys=True).encode()
        data = upload.digest() if upload else job["source"]
        fingerprint = hashlib.sha256(spec + to_json([data, job["parent"], job["name"], job["ttl"]]))
        return Idempotency(f"{self.submission.caller.grader or ''}:{key}", fingerprint.hexdigest())


def submit_fit(backend: Backend, body: Body, submission: Submission) -> JobRecord:
    request, source = _receive(backend, body, submission, JobRequest)
    spec, batch = _spec(FitSpec, request), _Batch(backend, submission, source)
    batch.add(spec, plan_fit(spec, source.summary), spec.method)
    return batch.store(request)


def submit_sweep(backend: Backend, body: Body, submission: Submission) -> JobRecord:
    request, source = _receive(backend, body, submission, SweepRequest)
    spec, batch = _spec(SweepSpec, request), _Batch(backend, submission, source)
    sweep_id, plans = new_id(JobRecord.KIND), plan_sweep(spec, source.summary)
    for fit, plan in zip(spec.fits(), plans, strict=True):
        batch.add(fit, plan, spec.method, sweep=sweep_id)
    common = {n: v for n, v in plans[0].params.items() if all(p.params[n] == v for p in plans)}
    trials = " ".join(job["id"] for job in batch.jobs)
    batch.add(spec, _SUMMARY_PLAN, spec.method, id=sweep_id, trials=trials, params=common)
    return batch.store(request)


def submit_transform(backend: Backend, body: Body, submission: Submission) -> JobRecord:
    parent = _parent(backend, submission)
    request, source = _receive(backend, body, submission, TransformRequest)
    return _operate(_Batch(backend, submission, source), TransformSpec(), parent, request)


def submit_reconstruct(backend: Backend, body: Body, submission: Submission) -> JobRecord:
    parent, parts = _parent(backend, submission), unpack(body, backend)
    is_id = isinstance(parts.members.get("embedding"), str)
    codes_id = parts.members.pop("embedding") if is_id else None
    reading = parts.take_data(backend, inline="embedding")
    request = parse(ReconstructRequest, parts.members)
    batch = _Batch(
        backend, submission, _source(backend, submission, reading, codes_id, "embedding")
    )
    return _operate(batch, _spec(ReconstructSpec, request), parent, request)


def submit_check(backend: Backend, body: Body, submission: Submission) -> JobRecord:
    parent = _parent(backend, submission)
    _check_spec_size(body.size)
    request = parse(CheckRequest, as_object(load_lenient_json(body.read())))
    given = request.tolerance
    loosest = max(given.values(), default=0) if isinstance(given, dict) else given
    if submission.caller.grader and loosest > _LOOSEST_GRADER_TOLERANCE:
        detail = f"With a check key, a tolerance is at most {_LOOSEST_GRADER_TOLERANCE}."
        raise InputError(detail, "/tolerance")
    return _operate(_Batch(backend, submission, None), _spec(CheckSpec, request), parent, request)


def _operate(
    batch: _Batch,
    spec: TransformSpec | ReconstructSpec | CheckSpec,
    parent: JobRecord,
    retention: RetentionOptions,
) -> JobRecord:
    store = batch.backend.store
    fit = store.spec(parent.id)
    if not isinstance(fit, FitSpec) or parent.source is None:
        raise InputError(
            f"Job {parent.id} is a {parent.operation}; only a fit can {spec.operation}."
        )
    reference = Reference.of(fit, store.summary(parent.source), parent.result_fields)
    plan = plan_operation(spec, reference, batch.source.summary if batch.source else None)
    # What a fit resolved its parameters to (the knee, say) can be part of the answer.
    params = {} if isinstance(spec, CheckSpec) else parent.params
    batch.add(spec, plan, parent.method, params=params, is_image=parent.is_image)
    return batch.store(retention)


def _parent(backend: Backend, submission: Submission) -> JobRecord:
    owner = submission.caller.owner
    return require_success(backend.store.find(JobRecord, owner, submission.parent or ""))


def _receive(
    backend: Backend, body: Body, submission: Submission, model: type[Rows]
) -> tuple[Rows, _Source]:
    parts = unpack(body, backend)
    reading = parts.take_data(backend)
    request = parse(model, parts.members)
    return request, _source(backend, submission, reading, request.dataset, "dataset")


def _source(
    backend: Backend, submission: Submission, reading: Reading | None, id_: str | None, member: str
) -> _Source:
    if reading and id_ is None:
        upload = Upload.of(reading)
        return _Source(upload.id, upload.summary, reading.table.image_shape is not None, upload)
    if reading or id_ is None:
        raise InputError(
            f"Give the data in exactly one way: an id in {member}, rows in the body, or a file.",
            f"/{member}",
        )
    record = backend.store.find(kind_of(id_), submission.caller.owner, id_)
    if not isinstance(record, JobRecord):
        return _Source(id_, backend.store.summary(id_), record.is_image)
    if "embedding" not in require_success(record).result_fields:
        raise InputError(f"Job {id_} has no embedding to use as data.", f"/{member}")
    return _Source(id_, backend.store.summary(id_), is_image=False)


def _spec(model: type[Chosen], request: Strict) -> Chosen:
    return model(**{name: value for name, value in request if name in model.model_fields})


def _check_spec_size(size: int) -> None:
    if size > MAX_SPEC_BYTES:
        raise TooLargeError(
            f"A request's parameters and answers are limited to {MAX_SPEC_BYTES:,} bytes."
        )
