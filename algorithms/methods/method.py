"""How a method declares itself. Validation, OpenAPI, forms, plots and model files follow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import Estimate
from algorithms.core.fields import (
    COLUMN_CORRELATIONS,
    COLUMNS,
    RECONSTRUCTION_FIELDS,
    ROWS,
    Axis,
    Field,
)
from algorithms.core.validation import Strict
from algorithms.data.summary import Kind, Summary
from algorithms.data.table import NO_ROWS, Table
from algorithms.methods.outputs import Output
from algorithms.neighbors.metrics import metric_in_use


@dataclass(frozen=True)
class Fit:
    """What a method's `fit` returns."""

    fields: dict[str, Any]
    """The declared result fields: arrays and plain values."""
    state: dict[str, Any] = field(default_factory=dict)
    """The declared state, likewise."""
    column_residuals: Floats | None = None
    """Σ (x − x̂)² per column, where a closed form saves reconstructing every row."""


@dataclass(frozen=True)
class FittedMethod[Resolved: Strict]:
    """What `transform` and `reconstruct` work from. `fitted["name"]` reads a field or the state."""

    params: Resolved
    values: Mapping[str, Any]
    training: Table = NO_ROWS
    """The prepared training rows: for a criterion, `describe_training` and `needs_training`."""

    def __getitem__(self, name: str) -> Any:
        return self.values[name]


@dataclass(frozen=True)
class Criterion:
    """How a sweep compares fits across the values of a parameter."""

    name: str
    score: Callable[[FittedMethod[Any], Context], float]
    choose: Callable[[Sequence[Any], Sequence[float]], int]
    """The index of the value to recommend, given the values and their scores."""
    shows_structure: Callable[[FittedMethod[Any], float, Context], bool] | None = None
    """Whether a fit with this score does clearly better than it would on data without groups."""


@dataclass(frozen=True, kw_only=True)
class Method[Asked: Strict, Resolved: Strict]:
    name: str
    title: str
    description: str
    inputs: tuple[Kind, ...] = ("features",)
    output: Output
    params: type[Asked]
    """Parameters as a request gives them, with None for a default that depends on the data."""
    resolved: type[Resolved]
    """The same parameters, with every default filled in."""
    example: Mapping[str, Any]
    """Parameters that work on a small labelled table (12 rows, 4 columns, 3 classes)."""
    fields: tuple[Field, ...]
    """What `fit` returns. Rows used, reconstruction errors and scores are added to any method."""
    state: tuple[Field, ...] = ()
    """Whatever else `transform` and `reconstruct` need. It is stored, but never shown."""
    describe_training: Callable[[FittedMethod[Resolved]], dict[str, Any]] | None = None
    """The part of the state that follows from the finished fit and its training rows."""
    transform_fields: tuple[Field, ...] = ()
    """What `transform` returns besides the output's own field."""

    resolve: Callable[[Asked, Summary], Resolved]
    """Fills defaults in from the prepared data's shape, and refuses impossible values."""
    lengths: Callable[[Resolved, Summary], Mapping[Axis, int]]
    """Those of the method's own axes, as far as they are known before the fit."""
    estimate: Callable[[Resolved, Summary], Estimate]
    fit: Callable[[Table, Resolved, Context], Fit]
    """Gets prepared rows with no missing value."""
    transform: Callable[[FittedMethod[Resolved], Table, Context], dict[str, Any]] | None = None
    """The output and the `transform_fields` of new prepared rows."""
    reconstruct: Callable[[FittedMethod[Resolved], Floats], Floats] | None = None
    """Prepared rows from any block of codes."""

    takes_sparse: bool = False
    """Whether sparse rows stay sparse. Other methods are given a dense matrix."""
    needs_labels: bool = False
    """Whether it learns from the rows' classes."""
    is_scale_free: Callable[[Resolved], bool] = lambda _: False
    """Whether a column's unit has no effect on how much it counts."""
    needs_training: bool = False
    """Whether `transform` goes through the training rows, which a saved model then holds."""
    neighbors_needed: Callable[[Resolved, Summary], int] | None = None
    """How many neighbours of each row the fit uses, if it can take them from a `neighbors` job."""
    reads_training: Callable[[Resolved], bool] = lambda _: True
    """False for parameters with which such a method needs only the training rows' shape."""
    kernels: tuple[str, ...] = ()
    """The modules whose import compiles this method's Numba kernels."""
    criterion: Criterion
    criteria: Mapping[str, Criterion] = field(default_factory=dict)
    """The parameters whose sweeps use another criterion than the usual one."""

    @property
    def result_fields(self) -> dict[str, Field]:
        """Every field that a fit's result can hold, by name."""
        mapped_back = RECONSTRUCTION_FIELDS if self.reconstruct else ()
        explained = (COLUMN_CORRELATIONS,) if self.output.field == "embedding" else ()
        every = (*self.fields, *mapped_back, *explained, *self.output.score_fields, ROWS, COLUMNS)
        return {each.name: each for each in every}

    @property
    def extras(self) -> list[str]:
        return list(dict.fromkeys(each.extra for each in self.result_fields.values() if each.extra))

    def criterion_for(self, parameter: str) -> Criterion:
        return self.criteria.get(parameter, self.criterion)

    def axis_lengths(self, params: Resolved, prepared: Summary) -> dict[Axis, int]:
        """The known lengths of the data's axes and the method's own."""
        shared = {"row": prepared.n_rows, "column": prepared.n_columns}
        return shared | dict(self.lengths(params, prepared))

    def receive(self, table: Table) -> Table:
        """The table in the form that this method takes."""
        if table.matrix.is_sparse and not self.takes_sparse:
            dense = replace(table.matrix, values=table.matrix.values.toarray())
            return replace(table, matrix=dense)
        return table


type AnyMethod = Method[Any, Any]


def job_metric(params: Strict, data: Table | Summary) -> str:
    """How a job compares its prepared rows. A method without a `metric` is Euclidean."""
    return metric_in_use(getattr(params, "metric", "euclidean"), data)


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
