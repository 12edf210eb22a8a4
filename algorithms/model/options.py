"""What a job is asked to do."""

from typing import Annotated, Any

from pydantic import Field

from algorithms.core.validation import Strict
from algorithms.preparation.steps import Prepare


class Spec(Strict):
    """An operation's options, with its name and whatever planning has decided."""

    operation: str


class FitOptions(Strict):
    method: str
    params: dict[str, Any] = Field(default_factory=dict)
    prepare: Prepare = Field(default_factory=Prepare)
    extras: list[str] = Field(default_factory=list)
    """Results that are large or slow, and so computed only on request."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """The same request with the same seed gives the same bytes."""
