"""Who is calling. With keys, an owner; without, anyone on this machine but a foreign web page."""

import hashlib
import hmac
import ipaddress
import re
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from algorithms.core.errors import InputError
from service.http.problems import Problem, ProblemError, problem_response
from service.settings import ApiSettings
from worker.store.errors import NotFoundError
from worker.store.records import JobRecord


@dataclass(frozen=True)
class Caller:
    owner: str = "local"
    grader: str | None = None
    """For a check key, a digest that marks the verdicts it makes."""

    def must_see(self, job: JobRecord) -> JobRecord:
        if self.grader and job.grader != self.grader:
            raise NotFoundError(job.id)
        return job


class Keys:
    """Holds only digests, which also makes every comparison the same length."""

    def __init__(self, settings: ApiSettings) -> None:
        full = _parse_keys("LOWDIM_API_KEYS", settings.api_keys.get_secret_value())
        check = _parse_keys("LOWDIM_CHECK_KEYS", settings.check_keys.get_secret_value())
        self._callers = [(digest, Caller(owner)) for owner, digest in full]
        self._callers += [(digest, Caller(owner, _digest(digest).hex())) for owner, digest in check]
        if check and not full:
            raise InputError(
                "LOWDIM_CHECK_KEYS protects nothing without LOWDIM_API_KEYS; set both."
            )
        if len({digest for digest, _ in self._callers}) < len(self._callers):
            raise InputError("A key appears twice in LOWDIM_API_KEYS and LOWDIM_CHECK_KEYS.")

    @property
    def are_required(self) -> bool:
        return bool(self._callers)

    @property
    def n_owners(self) -> int:
        return len({caller.owner for _, caller in self._callers}) or 1

    def identify(self, key: str | None) -> Caller:
        if not self.are_required:
            return Caller()
        offered = _digest((key or "").encode())
        matches = [each for digest, each in self._callers if hmac.compare_digest(digest, offered)]
        if not matches:
            fault = "That key is not known" if key else "This service needs a key"
            raise ProblemError(401, "unauthorized", f"{fault}; send Authorization: Bearer KEY.")
        return matches[0]


def _digest(secret: bytes) -> bytes:
    return hashlib.sha256(secret).digest()


def _parse_keys(variable: str, text: str) -> list[tuple[str, bytes]]:
    entries = [re.fullmatch(r"\s*([\w.@-]+):([!-~]+)\s*", entry) for entry in text.split(",")]
    if text and None in entries:
        raise InputError(
            f"Entry {entries.index(None) + 1} of {variable} is not owner:key, with an owner of "
            "letters, digits and . _ @ -, and a key without spaces."
        )
    return [(entry[1], _digest(entry[2].encode())) for entry in entries if entry]


_bearer = HTTPBearer(auto_error=False, description="Needed where LOWDIM_API_KEYS is set.")


async def _any_caller(
    request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Caller:
    keys: Keys = request.app.state.keys
    caller = keys.identify(given.credentials if given else None)
    request.state.owner = caller.owner
    return caller


OwnerOrGrader = Annotated[Caller, Depends(_any_caller)]


async def _full_caller(caller: OwnerOrGrader) -> Caller:
    if caller.grader:
        detail = "A check key can only post checks and read the verdicts that it made."
        raise ProblemError(403, "check-key", detail)
    return caller


Owner = Annotated[Caller, Depends(_full_caller)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


class LocalOnly:
    """Stops web pages from driving a service that has no keys.

    A page elsewhere gives itself away by its Origin or, if it points its own name at this machine,
    by the Host.
    """

    def __init__(self, app: ASGIApp, allowed_hosts: str) -> None:
        self._app = app
        self._allowed = {_without_port(host.strip()) for host in allowed_hosts.split(",")} - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        fault = self._fault(Headers(scope=scope)) if scope["type"] == "http" else None
        app = problem_response(Problem.of(403, "foreign-caller", fault)) if fault else self._app
        await app(scope, receive, send)

    def _fault(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not (is_loopback(_without_port(host)) or _without_port(host) in self._allowed):
            return (
                f"Without keys, lowdim answers only as localhost, not as {host[:100]!r}. Add that "
                "name to LOWDIM_ALLOWED_HOSTS, or set LOWDIM_API_KEYS."
            )
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return f"Without keys, lowdim answers only its own page, not one at {origin[:100]!r}."
        return None


def _without_port(host: str) -> str:
    return re.sub(r":\d+$", "", host).lower()
