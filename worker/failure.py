"""Why a job failed, as its record keeps it."""

from typing import Annotated

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from algorithms.core.errors import InputError, InvalidMembersError, TooLargeError


class Fault(BaseModel):
    pointer: str
    detail: str


class Failure(BaseModel):
    # Stores of the first release hold the kind as `type`, at the end of a URN.
    kind: Annotated[str, BeforeValidator(lambda kind: kind.rpartition(":")[2])] = Field(
        validation_alias=AliasChoices("kind", "type")
    )
    detail: str
    """The cause and the remedy."""
    errors: list[Fault] | None = None
    """The members of the request that are at fault."""

    @classmethod
    def of(cls, kind: str, detail: str, errors: list[Fault] | None = None) -> Failure:
        return cls.model_validate({"kind": kind, "detail": detail, "errors": errors})

    @classmethod
    def from_input(cls, error: InputError) -> Failure:
        if isinstance(error, TooLargeError):
            return cls.of("too-large", error.detail)
        members = error.faults if isinstance(error, InvalidMembersError) else [error]
        faults = [Fault(pointer=each.pointer or "", detail=each.detail) for each in members]
        return cls.of("invalid-input", error.detail, faults)
