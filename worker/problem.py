"""Problem details (RFC 9457): the form of every error, in a reply or in a failed job."""

from http import HTTPStatus

from pydantic import BaseModel, Field

from algorithms.core.errors import InputError, InvalidMembersError, TooLargeError


class Fault(BaseModel):
    pointer: str
    detail: str


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str
    errors: list[Fault] | None = Field(None, exclude_if=lambda faults: faults is None)
    jobs: list[str] | None = Field(None, exclude_if=lambda jobs: jobs is None)
    """The jobs that stand in the way of a deletion."""

    @classmethod
    def of(cls, status: int, kind: str, detail: str) -> "Problem":
        title = HTTPStatus(status).phrase
        return cls(type=f"urn:lowdim:{kind}", title=title, status=status, detail=detail)

    @classmethod
    def from_input(cls, error: InputError) -> "Problem":
        if isinstance(error, TooLargeError):
            return cls.of(413, "too-large", error.detail)
        problem = cls.of(422, "invalid-input", error.detail)
        faults = error.faults if isinstance(error, InvalidMembersError) else [error]
        problem.errors = [Fault(pointer=each.pointer or "", detail=each.detail) for each in faults]
        return problem
