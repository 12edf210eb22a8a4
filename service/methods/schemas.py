"""A method, as the API describes it."""

from typing import Any

from service.http.replies import OperationName, Reply


class ResultField(Reply):
    name: str
    axes: list[str]
    type: str
    description: str
    extra: str | None
    """The extra that asks for this field."""
    graded: bool


class MethodInfo(Reply):
    name: str
    title: str
    description: str
    kind: str
    """What it gives for each row: coordinates (`reducer`), a cluster (`clustering`) or its
    neighbours (`graph`)."""
    params: dict[str, Any]
    """A JSON Schema."""
    example: dict[str, Any]
    result_fields: list[ResultField]
    extras: list[str]
    operations: list[OperationName]
    takes_sparse: bool
    needs_training: bool
    """Whether its saved model holds the prepared training rows."""
    criterion: str
    """What a sweep recommends by, unless `criteria` names another for its parameter."""
    criteria: dict[str, str]
