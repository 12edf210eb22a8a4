"""What several resources take and do alike."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from service.helpers.backend import Backend
from service.http.bodies import Body, NeedsHelperError
from service.http.problems import ProblemError, documented
from service.http.replies import Page, Reply
from service.http.runtime import Runtime
from service.http.spool import spooled
from worker.store.errors import TooLongError
from worker.store.records import Record


class StrictQuery(BaseModel):
    """A query string, in which an unknown name is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class PageQuery(StrictQuery):
    limit: int = Field(50, ge=1, le=1000)
    cursor: str | None = Field(None, pattern="^[0-9]{1,15}$")
    """The `next` of the page before."""

    @property
    def before(self) -> int | None:
        return None if self.cursor is None else int(self.cursor)


class CascadeQuery(StrictQuery):
    cascade: bool = False
    """Also delete the jobs that build on it."""


DeleteQuery = Annotated[CascadeQuery, Query()]


def resource(tag: str) -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], responses=documented(401, 403, 404, 422, 503))


def page_of(item: Any, before: int | None, *records: Record) -> Reply:
    """`item` is the reply that shows one record."""
    cursor = None if before is None else str(before)
    return Page[item](items=list(map(item.of, records)), next=cursor)


async def receive[Value](
    service: Runtime, request: Request, accept: Callable[..., Value], *arguments: Any
) -> Value:
    """Take the body in, and run `accept(backend, body, *arguments)` wherever that is safe."""
    is_gzipped = _is_gzipped(request)
    async with spooled(request, service.settings, to_disk=is_gzipped) as content:
        body = Body(content, request.headers.get("content-type", ""))
        if is_gzipped:
            return await service.in_helper(_accept_gunzipped, body, accept, *arguments)
        if isinstance(content, bytes):
            with suppress(NeedsHelperError, TooLongError):
                return await service.on_thread(accept, service.backend, body, *arguments)
        return await service.in_helper(accept, body, *arguments)


def _is_gzipped(request: Request) -> bool:
    coding = ", ".join(request.headers.getlist("content-encoding")).lower()
    if coding not in ("", "identity", "gzip", "x-gzip"):
        detail = f"Content-Encoding is {coding[:40]!r}; send the body as it is, or as gzip."
        raise ProblemError(415, "unknown-encoding", detail)
    return coding.endswith("gzip")


def _accept_gunzipped[Value](
    backend: Backend, body: Body, accept: Callable[..., Value], *arguments: Any
) -> Value:
    return accept(backend, body.gunzipped(backend.settings.max_decompressed_bytes), *arguments)
