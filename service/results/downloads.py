"""The bytes of whatever can be fetched of a job that has succeeded."""

from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeAlias

import anyio
from fastapi import Response
from fastapi.responses import StreamingResponse

from algorithms.catalog import METHODS
from algorithms.core.errors import InputError
from algorithms.grading.report import without_errors
from algorithms.results import result_fields
from service import plots
from service.helpers.backend import Backend
from service.http.access import Caller
from service.http.runtime import Runtime
from service.http.spool import on_disk, spool_folder
from service.jobs.schemas import Job
from service.results.encodings import as_csv, as_json, as_npy, legend_of, npy_header
from service.results.schemas import Annotations
from worker.contents import load_clusters, load_fields, load_finished, load_rows, stream_field
from worker.store.records import JobRecord

FieldFormat: TypeAlias = Literal["json", "npy", "csv"]

# Encoding more than this would hold the GIL long enough for other requests to notice.
LIGHT_BYTES = 256 * 1024
_SEND_BYTES = 1 << 20


async def download(
    service: Runtime,
    is_light: bool,
    media_type: str,
    encode: Callable[..., bytes],
    *arguments: Any,
) -> Response:
    """Answer with `encode(backend, *arguments)`. A helper's bytes never sit in the API's memory."""
    if is_light:
        return Response(await service.with_backend(True, encode, *arguments), media_type=media_type)
    async with spool_folder() as folder:
        await service.with_backend(False, _encode_to, folder / "reply", encode, arguments)
        length = {"Content-Length": str((folder / "reply").stat().st_size)}
        return StreamingResponse(_chunks((folder / "reply").open("rb")), 200, length, media_type)


def stream_npy(service: Runtime, job: JobRecord, name: str, media_type: str) -> Response:
    """An array needs no encoding, so it passes from the store to the client a chunk at a time."""
    entry, pieces = job.result_fields[name], stream_field(service.store, job, name)
    assert entry.dtype is not None
    header = npy_header(entry.dtype, entry.shape)

    async def content() -> AsyncIterator[bytes]:
        yield header
        while (piece := await service.on_thread(next, pieces, None)) is not None:
            yield piece.tobytes()

    length = {"Content-Length": str(len(header) + entry.decoded_bytes)}
    return StreamingResponse(content(), 200, length, media_type)


def is_light(job: JobRecord, names: Sequence[str]) -> bool:
    fields = job.result_fields
    return sum(fields[name].decoded_bytes for name in names) < LIGHT_BYTES


def encode_result(backend: Backend, caller: Caller, job: JobRecord, names: Sequence[str]) -> bytes:
    return as_json(_visible_fields(backend, caller, job, names))


def encode_job_with_result(backend: Backend, caller: Caller, job: JobRecord) -> bytes:
    result = encode_result(backend, caller, job, list(job.result_fields))
    return b'%s,"result":%s}' % (Job.of(job).model_dump_json().encode()[:-1], result)


def encode_field(
    backend: Backend, caller: Caller, job: JobRecord, name: str, format: FieldFormat
) -> bytes:
    value = _visible_fields(backend, caller, job, [name])[name]
    if format != "csv":
        return as_json(value) if format == "json" else as_npy(name, value)
    store, method = backend.store, METHODS[job.method]
    if name not in result_fields(method, job.operation):
        raise InputError(f"A verdict is not a table; fetch {name}.json.")
    fit = store.get(JobRecord, job.parent) if job.parent else job
    small = [each for each in ("classes", "values") if each in job.result_fields]
    legend = legend_of(
        result_fields(method, job.operation)[name],
        store.spec(fit.id),
        job.params,
        store.summary(fit.source or ""),
        load_rows(store, job),
        load_fields(store, job, small),
    )
    return as_csv(name, value, legend)


def encode_annotations(backend: Backend, job: JobRecord) -> bytes:
    if job.source is None:
        raise InputError("A check has no rows, and so no annotations.")
    rows = load_rows(backend.store, job)
    columns = {name: column.tolist() for name, column in rows.annotations.items()}
    annotations = Annotations.model_construct(
        label=rows.labels.name if rows.labels else None,
        labels=rows.labels.values() if rows.labels else None,
        row_names=None if rows.row_names is None else columns[rows.row_names],
        annotations=columns,
    )
    return as_json(dict(annotations))


def encode_plot(
    backend: Backend,
    job: JobRecord,
    name: str,
    format: Literal["png", "svg"],
    options: plots.PlotOptions,
    clustering: JobRecord | None,
) -> bytes:
    store = backend.store
    clusters = load_clusters(store, clustering, onto=job) if clustering else None
    return plots.draw(name, format, load_finished(store, job), options, clusters)


def _visible_fields(
    backend: Backend, caller: Caller, job: JobRecord, names: Sequence[str]
) -> dict[str, Any]:
    fields = load_fields(backend.store, job, names)
    return without_errors(fields) if caller.grader and "checks" in fields else fields


def _encode_to(
    backend: Backend, path: Path, encode: Callable[..., bytes], arguments: tuple[Any, ...]
) -> None:
    content = encode(backend, *arguments)
    with on_disk():
        path.write_bytes(content)


async def _chunks(opened: BinaryIO) -> AsyncIterator[bytes]:
    with opened:
        while chunk := await anyio.to_thread.run_sync(opened.read, _SEND_BYTES):
            yield chunk
