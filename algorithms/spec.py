"""What can be asked for: a fit, work on a finished fit, or a sweep of fits."""

from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

from algorithms.errors import InputError, InvalidMembersError
from algorithms.method import Strict

MAX_SWEEP_VALUES = 200

Part = TypeVar("Part", bound=BaseModel)


class Prepare(Strict):
    """Steps taken before the method, in this order."""

    rows: Annotated[list[NonNegativeInt], Field(min_length=2, max_length=2)] | None = None
    """A half-open range of rows, such as [0, 60000]."""
    missing: Literal["error", "drop", "mean"] = "error"
    """Refuse missing values, drop their rows, or fill in their column's mean."""
    sample: PositiveInt | None = None
    """Keep this many rows, drawn with the seed."""
    normalize: Literal["l2", "total"] | None = None
    """Scale each row to unit length, or to the median row sum."""
    log1p: bool = False
    """Take log(1 + x)."""
    standardize: bool = False
    """Centre each column and divide it by its standard deviation (n − 1)."""
    pca: PositiveInt | None = None
    """Keep this many principal components."""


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


def parse(model: type[Part], members: Any, pointer: str = "") -> Part:
    """Validate part of a request, naming each member at fault."""
    try:
        return model.model_validate(members)
    except ValidationError as error:
        faults: dict[str, list[str]] = {}
        for fault in error.errors():
            path, known = _locate(model, members, fault["loc"], fault["type"] == "missing")
            message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
            if fault["type"] == "extra_forbidden":
                message = f"is not known; use {', '.join(known)}" if known else "is not known"
            elif fault["type"] == "missing":
                message = "is required"
            elif fault["type"] == "model_type":
                message = "should be an object"
            faults.setdefault(pointer + path, []).append(message)
        raise InvalidMembersError(
            [
                InputError(f"{_dotted(path)} {', or '.join(dict.fromkeys(messages))}.", path)
                for path, messages in faults.items()
            ]
        ) from None


def _locate(
    model: Any, members: Any, location: tuple[int | str, ...], absent: bool
) -> tuple[str, list[str]]:
    """A fault's JSON pointer, without pydantic's names of union arms, and its known siblings."""
    path, known = "", []
    for depth, step in enumerate(location, 1):
        if isinstance(members, dict) and (step in members or (absent and depth == len(location))):
            declared = getattr(model, "model_fields", {})
            known = list(declared)
            model = declared[step].annotation if step in declared else None
            members = members.get(step)
        elif isinstance(members, list) and isinstance(step, int):
            members = members[step]
        else:
            continue
        path += "/" + str(step).replace("~", "~0").replace("/", "~1")
    return path, known


def _dotted(pointer: str) -> str:
    return pointer[1:].replace("/", ".") or "The request"
