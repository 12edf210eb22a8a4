"""What the API's replies have in common."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Response
from pydantic import BaseModel, ConfigDict, PlainSerializer, WithJsonSchema

from algorithms.operations.catalog import OPERATIONS

JSON = "application/json"

# Always with its fraction, even at a whole second, so that times sort as text.
Time = Annotated[
    datetime,
    PlainSerializer(lambda time: time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
OperationName = Annotated[str, WithJsonSchema({"type": "string", "enum": list(OPERATIONS)})]


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    def respond(self, status: int = 200, headers: dict[str, str] | None = None) -> Response:
        return Response(self.model_dump_json(), status, headers, JSON)


class Page[Item](Reply):
    items: list[Item]
    """Newest first."""
    next: str | None
    """The `cursor` of the next page; null on the last."""


class Identity(Reply):
    id: str
    name: str | None
    bytes: int
    """What it takes in the store."""
    created_at: Time


def shared_members(record: BaseModel, reply: type[Reply]) -> dict[str, Any]:
    members = vars(record)
    return {name: members[name] for name in reply.model_fields if name in members}
