"""What a run gives back, and which fields each kind of run has."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from algorithms.catalog import find_method
from algorithms.core.arrays import Floats
from algorithms.core.fields import RECONSTRUCTION_FIELDS, ROWS, Field
from algorithms.data.table import Summary, Table
from algorithms.methods.method import Method, Model
from algorithms.preparation.pipeline import Preparation, match_columns
from algorithms.quality.scores import score_fields
from algorithms.spec import FitSpec, Operation, Spec

SWEEP_FIELDS = (
    Field("values", ("value",), "The values tried.", "any"),
    Field("jobs", ("value",), "One ordinary job's id per value.", "string"),
    Field("costs", ("value", "iteration"), "Each value's costs.", optional=True),
    Field("cost_iterations", ("value", "iteration"), "Their iterations.", "integer", optional=True),
    Field("criterion", (), "What the scores measure.", "string"),
    Field("scores", ("value",), "Each value's score; null where its job failed."),
    Field("errors", ("value",), "Why a value's job failed; null where it did not.", "string"),
    Field("recommended", (), "The value that the criterion prefers.", "any"),
)


@dataclass(frozen=True)
class Result:
    fields: dict[str, Any]
    state: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    params: dict[str, Any] | None = None
    """A fit's parameters, with the defaults filled in."""


@dataclass(frozen=True)
class Fitted:
    """A finished fit, as the work that builds on it needs it."""

    spec: FitSpec
    result: Result
    summary: Summary
    """Of the table as it was given, before any preparation."""
    load_table: Callable[[], Table]

    @property
    def method(self) -> Method[Any]:
        return find_method(self.spec.method)

    @cached_property
    def preparation(self) -> Preparation:
        return Preparation.from_state(self.spec.prepare, self.result.state)

    @cached_property
    def used_rows(self) -> Table:
        """The rows that the fit used, as they were given."""
        table, rows = self.load_table(), self.result.fields.get("rows")
        return table if rows is None else table.take(rows)

    @cached_property
    def training(self) -> Table:
        """The rows that the fit used, as the method got them."""
        return self.method.receive(self.preparation.apply(self.used_rows))

    @cached_property
    def model(self) -> Model[Any]:
        params = self.method.params.model_validate(self.result.params)
        return Model(params, self.result.fields | self.result.state, lambda: self.training)

    def arrange(self, table: Table) -> Table:
        """New rows, with their columns in the training order."""
        if (positions := match_columns(self.summary, table.summary())) is None:
            return table
        return Table.of(table.matrix.values[:, positions], columns=self.summary.columns)


@dataclass(frozen=True)
class Finished:
    """Any job that has succeeded, as a picture of it needs it."""

    spec: Spec
    method: Method[Any]
    result: Result
    load_table: Callable[[], Table]
    """The job's own input as it was given: rows to fit, sweep or transform, or codes."""
    fitted: Fitted | None
    """The fit that this job is, or builds on; None for a sweep."""


def decode(
    method: Method[Any], model: Model[Any], preparation: Preparation, codes: Floats
) -> Floats:
    """Rows in the data's units, from codes."""
    assert method.reconstruct is not None
    return preparation.undo(method.reconstruct(model, codes))


def result_fields(method: Method[Any], operation: Operation = "fit") -> dict[str, Field]:
    """Every field that a result can hold, by name; a check's verdict is not made of fields."""
    mapped_back = RECONSTRUCTION_FIELDS if method.reconstruct else ()
    by_operation = {
        "fit": (*method.fields, *mapped_back, *score_fields(method), ROWS),
        "transform": (*(each for each in method.fields if each.name == method.output), ROWS),
        "reconstruct": mapped_back[-1:],
        "sweep": SWEEP_FIELDS,
        "check": (),
    }
    return {each.name: each for each in by_operation[operation]}


def embedding_columns(method: str, width: int) -> list[str]:
    """The names that an embedding's columns have in downloads, and as another job's data."""
    return [f"{method}_{number}" for number in range(1, width + 1)]


def extras_of(method: Method[Any]) -> list[str]:
    return list(dict.fromkeys(each.extra for each in result_fields(method).values() if each.extra))


def operations_of(method: Method[Any]) -> list[Operation]:
    """What can be done with a finished fit."""
    offered: dict[Operation, object] = {
        "transform": method.transform,
        "reconstruct": method.reconstruct,
        "check": method.grader,
    }
    return [operation for operation, declared in offered.items() if declared]
