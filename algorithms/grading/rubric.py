"""What a check is told: the answer, and how to mark it."""

from typing import Annotated, Any

from pydantic import Field

from algorithms.core.validation import Strict


class CheckOptions(Strict):
    answer: Any
    """Result fields as the student computed them."""
    points: dict[str, Annotated[float, Field(ge=0, le=1e9)]] | None = None
    """The rubric: points per field. Without it there is no score."""
    tolerance: Annotated[float, Field(gt=0)] | dict[str, Annotated[float, Field(gt=0)]] = 1e-4
    """The error allowed, as a share of a field's largest value; one number, or one per field."""
    accept: list[str] = Field(default_factory=list)
    """Diagnoses that this course does not count as mistakes."""
