"""What several resources take and do alike."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from service.http.bodies import Body, NeedsHelperError
from service.http.problems import documented
from service.http.runtime import Runtime
from service.http.spool import spooled

Value = TypeVar("Value")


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


def cursor(before: int | None) -> str | None:
    return None if before is None else str(before)


async def receive(
    service: Runtime, request: Request, accept: Callable[..., Value], *arguments: Any
) -> Value:
    """Take the body in, and run `accept(backend, body, *arguments)` wherever that is safe."""
    async with spooled(request, service.settings.max_upload_bytes) as content:
        body = Body(content, request.headers.get("content-type", ""))
        if isinstance(content, bytes):
            with suppress(NeedsHelperError):
                return await service.on_thread(accept, service.backend, body, *arguments)
        return await service.in_helper(accept, body, *arguments)
