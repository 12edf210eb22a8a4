"""What can be asked for: a fit, work on a finished fit, or a sweep of fits."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, NonNegativeInt

from algorithms.core.validation import Strict
from algorithms.preparation.steps import Prepare

MAX_SWEEP_VALUES = 200


class FitOptions(Strict):
    method: str
    params: dict[str, Any] = Field(default_factory=dict)
    prepare: Prepare = Field(default_factory=Prepare)
    extras: list[str] = Field(default_factory=list)
    """Results that are large or slow, and so computed only on request."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """The same request with the same seed gives the same bytes."""


class SweepOptions(FitOptions):
    over: Annotated[
        dict[str, Annotated[list[Any], Field(min_length=1, max_length=MAX_SWEEP_VALUES)]],
        Field(min_length=1, max_length=1),
    ]
    """One parameter and the values to try, such as {"perplexity": [10, 20, 30]}."""


class ReconstructOptions(Strict):
    align_row: NonNegativeInt | None = None
    """This row of the codes shows the same training row; columns whose sign differs are flipped."""


class CheckOptions(Strict):
    answer: Any
    """Result fields as the student computed them."""
    points: dict[str, Annotated[float, Field(ge=0, le=1e9)]] | None = None
    """The rubric: points per field. Without it there is no score."""
    tolerance: Annotated[float, Field(gt=0)] | dict[str, Annotated[float, Field(gt=0)]] = 1e-4
    """The error allowed, as a share of a field's largest value; one number, or one per field."""
    accept: list[str] = Field(default_factory=list)
    """Diagnoses that this course does not count as mistakes."""


class FitSpec(FitOptions):
    operation: Literal["fit"] = "fit"
    swept: str | None = None
    """In a sweep, the parameter that varies; the fit is then scored by its criterion."""


class SweepSpec(SweepOptions):
    operation: Literal["sweep"] = "sweep"

    @property
    def parameter(self) -> str:
        return next(iter(self.over))

    def fits(self) -> list[FitSpec]:
        shared = {name: getattr(self, name) for name in FitOptions.model_fields}
        del shared["params"]
        return [
            FitSpec(**shared, params=self.params | {name: value}, swept=name)
            for name, values in self.over.items()
            for value in values
        ]


class TransformSpec(Strict):
    operation: Literal["transform"] = "transform"


class ReconstructSpec(ReconstructOptions):
    operation: Literal["reconstruct"] = "reconstruct"


class CheckSpec(CheckOptions):
    operation: Literal["check"] = "check"


Spec: TypeAlias = FitSpec | SweepSpec | TransformSpec | ReconstructSpec | CheckSpec
Operation: TypeAlias = Literal["fit", "sweep", "transform", "reconstruct", "check"]
