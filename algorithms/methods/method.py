"""How a method declares itself. Validation, OpenAPI, forms, plots and grading follow from this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, TypeVar

from algorithms.core.arrays import Array, Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import Estimate
from algorithms.core.fields import Field
from algorithms.core.validation import Strict
from algorithms.data.matrix import Matrix
from algorithms.data.table import Summary, Table

Params = TypeVar("Params", bound=Strict)


@dataclass(frozen=True)
class Fit:
    fields: dict[str, Any]
    """The declared result fields: arrays and plain values."""
    state: dict[str, Any] = field(default_factory=dict)
    """Whatever else `transform` and `reconstruct` need, likewise. Stored, but never shown."""
    column_residuals: Floats | None = None
    """Σ (x − x̂)² per column, where a closed form saves reconstructing every row."""


@dataclass(frozen=True)
class Model(Generic[Params]):
    """A finished fit. `model["name"]` reads a result field or a piece of state."""

    params: Params
    values: Mapping[str, Any]
    training: Callable[[], Table]
    """Loads the prepared training rows, which no model needs to copy."""

    def __getitem__(self, name: str) -> Any:
        return self.values[name]


@dataclass(frozen=True)
class Criterion:
    """How a sweep compares fits across the values of a parameter."""

    name: str
    score: Callable[[Model[Any], Context], float]
    choose: Callable[[Sequence[Any], Sequence[float]], int]
    """The index of the value to recommend, given the values and their scores."""


@dataclass(frozen=True, kw_only=True)
class Method(Generic[Params]):
    name: str
    title: str
    description: str
    kind: Literal["reducer", "clustering"]
    params: type[Params]
    example: Mapping[str, Any]
    """Parameters that work on a small labelled table (12 rows, 4 columns, 3 classes)."""
    fields: tuple[Field, ...]
    """What `fit` returns. Rows used, reconstruction errors and scores are added to any method."""

    resolve: Callable[[Params, Summary], Params]
    """Fills defaults in from the prepared data's shape, and refuses impossible values."""
    estimate: Callable[[Params, Summary], Estimate]
    fit: Callable[[Table, Params, Context], Fit]
    """Gets prepared rows with no missing value, and resolved parameters."""
    transform: Callable[[Model[Params], Matrix, Context], Array] | None = None
    """The embedding of new prepared rows, or their labels for a clustering."""
    reconstruct: Callable[[Model[Params], Floats], Floats] | None = None
    """Prepared rows from any block of codes."""

    takes_sparse: bool = False
    """Whether sparse rows stay sparse. Other methods are given a dense matrix."""
    reads_training: bool = False
    """Whether `transform` goes through the training rows, however few the new ones."""
    kernels: tuple[str, ...] = ()
    """The modules whose import compiles this method's Numba kernels."""
    criterion: Criterion
    criteria: Mapping[str, Criterion] = field(default_factory=dict)
    """The parameters whose sweeps use another criterion than the usual one."""
    grader: str
    """The module of `algorithms.grading` that grades this method's answers."""

    @property
    def output(self) -> str:
        """The field that holds the answer for each row."""
        return "embedding" if self.kind == "reducer" else "labels"

    def receive(self, table: Table) -> Table:
        """The table in the form that this method takes."""
        if table.matrix.is_sparse and not self.takes_sparse:
            return replace(
                table, matrix=replace(table.matrix, values=table.matrix.values.toarray())
            )
        return table


def bounded(name: str, value: int | None, *, default: int, most: int, because: str) -> int:
    """A count from 1 to `most`. The default shrinks to fit; an explicit value is refused."""
    if most < 1:
        raise InputError(f"No {name} is possible, {because}.", f"/params/{name}")
    if value is None:
        return min(default, most)
    if not 1 <= value <= most:
        raise InputError(
            f"{name} is {value:,}, but must be from 1 to {most:,}, {because}.", f"/params/{name}"
        )
    return value
