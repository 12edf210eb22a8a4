"""Calls to the service, which are repeated for as long as the trouble looks transient."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import httpx

from lowdim.errors import ServiceError, error_of

_NOT_REACHED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol)
_TRANSIENT_STATUSES = (429, 502, 503, 504)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 5.0
# Reading a large upload or drawing a large map may take the service minutes.
_TIMEOUT = httpx.Timeout(600, connect=10)
_PAGE_LENGTH = 1000


class HttpConnection:
    def __init__(self, url: str, key: str | None, retry_seconds: float) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/").removesuffix("/v1")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._http = httpx.Client(base_url=f"{self.url}/v1", headers=headers, timeout=_TIMEOUT)
        self._retry_seconds = retry_seconds
        self._has_answered = False

    def call(self, verb: str, path: str, **request: Any) -> httpx.Response:
        """Raises `ServiceError` unless it succeeds. The request must be safe to repeat."""
        deadline, backoff = None, _FIRST_PAUSE_SECONDS
        while True:
            pause = backoff
            try:
                reply = self._http.request(verb, path, **request)
            except httpx.TransportError as cause:
                error = ServiceError(
                    f"Nothing answers at {self.url} ({cause or type(cause).__name__}). Check the "
                    "address, or start a service with `lowdim serve`."
                )
                # A service that has never been reached is likelier misnamed than restarting.
                if not self._has_answered and isinstance(cause, _NOT_REACHED):
                    raise error from None
            else:
                self._has_answered = True
                if reply.is_success:
                    return reply
                error = self._refusal(reply)
                if reply.status_code not in _TRANSIENT_STATUSES:
                    raise error
                if (asked := reply.headers.get("Retry-After", "")).isdecimal():
                    pause = max(int(asked), _FIRST_PAUSE_SECONDS)
            deadline = deadline or time.monotonic() + self._retry_seconds
            if time.monotonic() + pause > deadline:
                raise error
            time.sleep(pause)
            backoff = min(2 * backoff, _LONGEST_PAUSE_SECONDS)

    def call_once(self, verb: str, path: str, **request: Any) -> httpx.Response | None:
        """For tidying up on the way out, which must neither wait long nor hide the first error."""
        with suppress(httpx.TransportError):
            reply = self._http.request(verb, path, timeout=5, **request)
            return reply if reply.is_success else None
        return None

    def items(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Every item of a list, a page at a time."""
        query = {name: value for name, value in query.items() if value is not None}
        while True:
            page = self.call("GET", path, params=query | {"limit": _PAGE_LENGTH}).json()
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def close(self) -> None:
        self._http.close()

    def _refusal(self, reply: httpx.Response) -> ServiceError:
        if reply.headers.get("Content-Type") == "application/problem+json":
            with suppress(json.JSONDecodeError, KeyError):
                return error_of(reply.json())
        status = f"{reply.status_code} {reply.reason_phrase}"
        detail = f"{self.url} answered {status}, and not as lowdim does. Check the address."
        return ServiceError(detail, {"status": reply.status_code})
