"""What a check is told: the answer, and how to mark it."""

from typing import Annotated, Any

from pydantic import Field

from algorithms.core.validation import Strict

_Tolerance = Annotated[float, Field(gt=0)]


class Rubric(Strict):
    points: dict[str, Annotated[float, Field(ge=0, le=1e9)]] | None = None
    """Points per field. Without them there is no score."""
    tolerance: _Tolerance | dict[str, _Tolerance] | None = None
    """The error allowed, as a share of a field's largest value; one number, or one per field. By
    default 1e-4, and what rounding to three or more decimals adds."""
    accept: list[str] | dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=list)
    """Diagnoses that this course does not count as mistakes; or, for each, the share of a field's
    points that the mistake keeps."""

    @property
    def kept_shares(self) -> dict[str, float]:
        """`accept`, as an object."""
        return self.accept if isinstance(self.accept, dict) else dict.fromkeys(self.accept, 1.0)


class CheckOptions(Rubric):
    answer: Any
    """Result fields as the student computed them."""
