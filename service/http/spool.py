"""Bodies too large for memory, kept on disk only while their request lasts."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import anyio
import psutil
from fastapi import Request

from algorithms.core.errors import TooLargeError
from service.http.problems import ProblemError
from service.settings import ApiSettings

IN_MEMORY_BYTES = 256 * 1024
_WRITE_BYTES = 4 << 20
_PREFIX = "lowdim-spool-"


@contextmanager
def on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        detail = f"The server could not use its temporary folder: {error.strerror}."
        raise ProblemError(507, "disk-full", detail) from error


@asynccontextmanager
async def spool_folder() -> AsyncIterator[Path]:
    with on_disk():
        folder = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-"))
    try:
        yield folder
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(shutil.rmtree, folder, True)


def remove_abandoned_spools() -> None:
    """Clear up after an API that was killed. In a container, it had our own process id."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*-*"):
        pid = folder.name.removeprefix(_PREFIX).partition("-")[0]
        if pid.isdecimal() and (int(pid) == os.getpid() or not psutil.pid_exists(int(pid))):
            shutil.rmtree(folder, ignore_errors=True)


@asynccontextmanager
async def spooled(
    request: Request, settings: ApiSettings, to_disk: bool
) -> AsyncIterator[bytes | Path]:
    """The request's body: bytes if it is small, unless `to_disk`; else a file in its own folder."""
    chunks = _limited(request, settings.max_upload_bytes, settings.client_timeout_seconds)
    held = await _gather(chunks, IN_MEMORY_BYTES)
    if len(held) < IN_MEMORY_BYTES and not to_disk:
        yield held
        return
    async with spool_folder() as folder:
        with on_disk():
            async with await anyio.open_file(folder / "body", "wb") as file:
                while held:
                    await file.write(held)
                    held = await _gather(chunks, _WRITE_BYTES)
        yield folder / "body"


async def _gather(chunks: AsyncIterator[bytes], enough: int) -> bytes:
    gathered, size = [], 0
    while size < enough and (chunk := await anext(chunks, None)) is not None:
        gathered.append(chunk)
        size += len(chunk)
    return b"".join(gathered)


async def _limited(request: Request, limit: int, patience_seconds: float) -> AsyncIterator[bytes]:
    declared, received = int(request.headers.get("content-length", 0)), 0
    if declared <= limit:
        stream = request.stream()
        while chunk := await _next_within(stream, patience_seconds):
            if (received := received + len(chunk)) > limit:
                break
            yield chunk
    if max(declared, received) > limit:
        raise TooLargeError(
            f"The upload is over the limit of {limit:,} bytes. Compress it with gzip, send it as "
            ".npy, or raise LOWDIM_MAX_UPLOAD_BYTES."
        )


async def _next_within(stream: AsyncIterator[bytes], seconds: float) -> bytes:
    try:
        async with asyncio.timeout(seconds):
            return await anext(stream, b"")
    except TimeoutError:
        detail = f"Nothing more of the body came for {seconds:g} s; send the request again."
        raise ProblemError(408, "stalled", detail) from None
