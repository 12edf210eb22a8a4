"""Grading an answer against a finished fit."""

from typing import Any

from algorithms.context import Context
from algorithms.method import Method
from algorithms.results import Fitted
from algorithms.spec import CheckSpec


def validate_check(spec: CheckSpec, method: Method[Any]) -> None:
    raise NotImplementedError


def grade(spec: CheckSpec, reference: Fitted, context: Context) -> dict[str, Any]:
    raise NotImplementedError
