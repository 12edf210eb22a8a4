"""The bytes of whatever can be fetched of a job that has succeeded."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Literal

import anyio
from fastapi import Response
from fastapi.responses import StreamingResponse

from algorithms.grading.report import without_errors
from algorithms.model.file import dump_model, saveable_model
from algorithms.model.run import Run
from service.helpers.backend import Backend
from service.http.access import Caller
from service.http.replies import JSON, Reply
from service.http.runtime import Runtime
from service.http.spool import on_disk, spool_folder
from service.jobs.schemas import Job
from service.results.encodings import as_json, as_npy, npy_header
from service.results.field_tables import field_table
from service.results.table_formats import encode_columns
from worker.contents import Loader, load_fields, stream_field
from worker.store.errors import TooLongError
from worker.store.records import DatasetRecord, JobRecord, Record

FieldFormat = Literal["json", "npy", "csv"]

# Encoding more than this would hold the GIL long enough for other requests to notice.
_LIGHT_BYTES = 256 * 1024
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


async def download_loaded(
    service: Runtime, media_type: str, encode: Callable[..., bytes], *arguments: Any
) -> Response:
    """Answer with `encode(*arguments)`, in which each record has become its run or its dataset."""
    return await download(service, media_type, _encode_loaded, encode, arguments)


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
    return sum(fields[name].decoded_bytes for name in names) < _LIGHT_BYTES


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


def encode_model(run: Run) -> bytes:
    return dump_model(saveable_model(run))


def _encode_loaded(
    backend: Backend, encode: Callable[..., bytes], arguments: Sequence[Any]
) -> bytes:
    loader = Loader(backend.store)

    def loaded(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(loaded, value))
        return loader.data(value) if isinstance(value, DatasetRecord | JobRecord) else value

    return encode(*map(loaded, arguments))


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
