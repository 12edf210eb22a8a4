"""How lowdim tells a Python program that something is wrong, or may be."""

import inspect
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from algorithms.core.errors import InputError


class LowdimWarning(UserWarning):
    """Something was guessed or decided for you, or the result may mislead."""


class ServiceError(Exception):
    """The service refused a call, a job failed or was canceled, or nothing answered.

    Attributes:
        detail: The cause and the remedy.
        problem: The service's problem details (RFC 9457); empty where it sent none.
        status: The problem's HTTP status, or None.
    """

    def __init__(self, detail: str, problem: Mapping[str, Any] | None = None) -> None:
        self.args = (detail, problem)
        self.detail, self.problem = detail, dict(problem or {})
        self.status: int | None = self.problem.get("status")
        self.pointer: str | None = (self.problem.get("errors") or [{}])[0].get("pointer") or None

    def __str__(self) -> str:
        return self.detail


class RefusedInputError(ServiceError, InputError):
    """Input that the service refused, so that one `except InputError` serves here and there."""


def error_of(problem: Mapping[str, Any]) -> ServiceError:
    kind = RefusedInputError if problem.get("status") in (413, 422) else ServiceError
    return kind(problem["detail"], problem)


def warn(messages: Iterable[str]) -> None:
    """Issue each message as a warning that points to the line that called lowdim."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("lowdim."):
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, LowdimWarning, level)
