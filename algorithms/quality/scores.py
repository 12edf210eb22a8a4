"""The scores that are added to any method's result."""

from typing import Any

from algorithms.context import Context
from algorithms.fields import Field
from algorithms.method import Method
from algorithms.table import Table


def score_fields(method: Method[Any]) -> tuple[Field, ...]:
    return ()


def score(
    method: Method[Any], table: Table, fields: dict[str, Any], context: Context
) -> dict[str, Any]:
    return {}
