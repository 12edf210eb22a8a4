"""The bytes of whatever can be fetched of a job that has succeeded."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Literal

import anyio
from fastapi import Response
from fastapi.responses import StreamingResponse

from algorithms.core.errors import InputError
from algorithms.grading.report import without_errors
from algorithms.model.file import dump_model, saveable_model
from algorithms.model.rows import clusters_on
from service import plots
from service.helpers.backend import Backend
from service.http.access import Caller
from service.http.replies import JSON, Reply
from service.http.runtime import Runtime
from service.http.spool import on_disk, spool_folder
from service.jobs.schemas import Job
from service.results.encodings import as_json, as_npy, npy_header
from service.results.field_tables import field_table
from service.results.rows_file import encode_rows_file
from service.results.schemas import Annotations
from service.results.table_formats import TableFormat, encode_columns
from worker.contents import Loader, load_fields, stream_field
from worker.store.errors import TooLongError
from worker.store.records import DatasetRecord, JobRecord, Record

FieldFormat = Literal["json", "npy", "csv"]

# Encoding more than this would hold the GIL long enough for other requests to notice.
LIGHT_BYTES = 256 * 1024
_SEND_BYTES = 1 << 20


async def download(
    service: Runtime,
    media_type: str,
    encode: Callable[..., bytes],
    *arguments: Any,
    in_helper: bool = True,
) -> Response:
    """Answer with `encode(backend, *arguments)`. A helper's bytes never sit in the API's memory."""
    if not in_helper:
        with suppress(TooLongError):
            content = await service.on_thread(encode, service.backend, *arguments)
            return Response(content, media_type=media_type)
    async with spool_folder() as folder:
        await service.in_helper(_encode_to, folder / "reply", encode, arguments)
        length = {"Content-Length": str((folder / "reply").stat().st_size)}
        return StreamingResponse(_chunks((folder / "reply").open("rb")), 200, length, media_type)


async def describe(service: Runtime, reply: Callable[..., Reply], *records: Record) -> Response:
    """Answer with `reply(*records)`, in a helper if any of them is very long."""
    if any(record.is_abridged for record in records):
        return await download(service, JSON, _encode_reply, reply, records)
    return reply(*records).respond()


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
    job = backend.store.whole(job)
    result = encode_result(backend, caller, job, list(job.result_fields))
    return b'%s,"result":%s}' % (Job.of(job).model_dump_json().encode()[:-1], result)


def encode_field(
    backend: Backend, caller: Caller, job: JobRecord, name: str, format: FieldFormat
) -> bytes:
    if format == "csv":
        return encode_columns(field_table(Loader(backend.store).run(job), name), format)
    value = _visible_fields(backend, caller, job, [name])[name]
    return as_json(value) if format == "json" else as_npy(name, value)


def encode_rows(
    backend: Backend,
    job: JobRecord,
    others: Sequence[JobRecord],
    features: bool,
    format: TableFormat,
) -> bytes:
    loader = Loader(backend.store)
    return encode_rows_file(loader.run(job), [*map(loader.run, others)], features, format)


def encode_model(backend: Backend, job: JobRecord) -> bytes:
    return dump_model(saveable_model(Loader(backend.store).run(job)))


def encode_annotations(backend: Backend, job: JobRecord) -> bytes:
    if job.source is None:
        raise InputError("A check has no rows, and so no annotations.")
    rows = Loader(backend.store).run(job).rows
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
    format: plots.ImageFormat,
    options: plots.PlotOptions,
    clustering: JobRecord | None,
) -> bytes:
    loader = Loader(backend.store)
    run = loader.run(job)
    clusters = clusters_on(run, loader.run(clustering)) if clustering else None
    return plots.draw(name, format, run, options, clusters)


def encode_scatter(
    backend: Backend,
    record: DatasetRecord,
    format: plots.ImageFormat,
    options: plots.ScatterOptions,
    clustering: JobRecord | None,
) -> bytes:
    loader = Loader(backend.store)
    dataset = loader.dataset(record)
    clusters = clusters_on(dataset, loader.run(clustering)) if clustering else None
    return plots.draw_dataset(format, dataset, options, clusters)


def _visible_fields(
    backend: Backend, caller: Caller, job: JobRecord, names: Sequence[str]
) -> dict[str, Any]:
    fields = load_fields(backend.store, job, names)
    return without_errors(fields) if caller.grader and "checks" in fields else fields


def _encode_reply(
    backend: Backend, reply: Callable[..., Reply], records: Sequence[Record]
) -> bytes:
    return reply(*map(backend.store.whole, records)).model_dump_json().encode()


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
