"""A model: the preparation and the method of every fit in a chain."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from algorithms.catalog import find_method
from algorithms.core.arrays import Floats
from algorithms.core.errors import InputError
from algorithms.data.dataset import Dataset
from algorithms.data.summary import Summary
from algorithms.data.table import NO_ROWS, Table
from algorithms.methods.method import AnyMethod, FittedMethod
from algorithms.model.options import FitOptions
from algorithms.preparation.pipeline import SELECTION_STATE, Preparation
from algorithms.preparation.planning import Shapes, plan_shapes
from algorithms.preparation.selection import Selection


class TableSource(Protocol):
    @property
    def table(self) -> Table: ...


_UNTRAINED = Dataset(NO_ROWS)


@dataclass(frozen=True, eq=False)
class Link:
    """One fit of a chain."""

    options: FitOptions
    """With the parameters' defaults filled in."""
    input: Summary
    """Of the rows as they were given, before any preparation."""
    output: Summary | None
    """Of its result as the next job's data; None where it cannot be that."""
    values: Mapping[str, Any]
    """Its result fields and its state."""
    training: TableSource = _UNTRAINED
    """The prepared rows, which are read only if the method `needs_training`."""

    @property
    def method(self) -> AnyMethod:
        return find_method(self.options.method)

    @cached_property
    def params(self) -> Any:
        return self.method.resolved.model_validate(self.options.params)

    @cached_property
    def selection(self) -> Selection:
        """The columns that it reads, and those that it makes of them before any `prepare.pca`."""
        if SELECTION_STATE not in self.values:
            return Selection.of_features(self.input)
        return Selection.model_validate(self.values[SELECTION_STATE])

    @cached_property
    def shapes(self) -> Shapes:
        return plan_shapes(self.input, self.options.prepare, self.selection)

    @property
    def prepared(self) -> Summary:
        """Of the rows that the method got; their number is an upper bound."""
        return self.shapes.prepared

    @cached_property
    def preparation(self) -> Preparation:
        return Preparation.from_state(self.options.prepare, self.selection, self.values)

    @cached_property
    def fitted(self) -> FittedMethod[Any]:
        if self.method.needs_training:
            return FittedMethod(self.params, self.values, self.training.table)
        describe, values = self.method.describe_training, self.values
        # A fit in a store of format version 1 lacks this part of its state.
        if describe and any(each.name not in values for each in self.method.state):
            described = describe(FittedMethod(self.params, values, self.training.table))
            values = ChainMap(described, values)  # type: ignore[arg-type]
        return FittedMethod(self.params, values)

    def prepare(self, given: Table) -> Table:
        """Complete rows in the input's columns, as the method takes them."""
        return self.method.receive(self.preparation.apply(given))

    def pass_on(self, given: Table, fields: Mapping[str, Any]) -> Table:
        """The next link's input, from some rows and this link's result for them."""
        as_data = self.method.output.as_data
        if as_data is None:
            raise InputError(f"The result of {self.method.name} cannot be another job's data.")
        return as_data(self.method.name, fields, given, lambda: self.prepare(given))

    def decode(self, codes: Floats) -> Floats:
        """Rows in the selection's columns and the input's units, from codes."""
        if self.method.reconstruct is None:
            raise InputError(f"{self.method.name} cannot reconstruct.")
        return self.preparation.undo(self.method.reconstruct(self.fitted, codes))


@dataclass(frozen=True, eq=False)
class Model:
    """All that new rows need on their way from the source's columns to the last fit's output."""

    links: tuple[Link, ...]

    @property
    def last(self) -> Link:
        return self.links[-1]
