"""A finished job, which knows its rows and the jobs that it came from."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

from algorithms.catalog import find_method
from algorithms.core.errors import InputError
from algorithms.data.dataset import Dataset
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.method import AnyMethod
from algorithms.model.chain import Link, Model
from algorithms.model.options import FitOptions, Spec

type Data = Dataset | Run
"""What a job runs on: a dataset, or another job's output."""

_EARLIER = "earlier_outputs"


class Stage(NamedTuple):
    """A link that some rows went through, and its result for them."""

    link: Link
    fields: Mapping[str, Any]


class Trial(NamedTuple):
    """How one value of a sweep ended."""

    job: str
    run: Run | None
    error: str | None = None


@dataclass(frozen=True)
class Inputs:
    data: Data
    """The rows or the codes to work on; the parent, for an operation that takes none."""
    parent: Run | Model | None = None
    """The finished job, or the saved model, that the operation builds on."""
    trials: Sequence[Trial] = ()

    @property
    def summary(self) -> Summary:
        if self.data.summary is None:
            raise _not_data_error()
        return self.data.summary

    @property
    def summary_with_roles(self) -> Summary:
        """Where side columns matter. They have the roles that they have in the whole source."""
        roles = self.source.roles
        return self.summary.model_copy(update={"side_columns": tuple(roles), "side_roles": roles})

    @property
    def source(self) -> Dataset:
        return self.data.source if isinstance(self.data, Run) else self.data

    @property
    def model(self) -> Model:
        return self.parent if isinstance(self.parent, Model) else self.parent_run.model

    @property
    def parent_run(self) -> Run:
        if not isinstance(self.parent, Run):
            raise InputError("This needs the finished job itself; a saved model is not enough.")
        return self.parent


@dataclass(frozen=True, eq=False)
class Run:
    """In the service, its values and its source are loaded only as they are read."""

    spec: Spec
    inputs: Inputs
    fields: Mapping[str, Any]
    """The result."""
    state: Mapping[str, Any] = field(default_factory=dict)
    """What later work needs besides. It is never shown."""
    params: dict[str, Any] = field(default_factory=dict)
    """The method's parameters, with the defaults filled in."""
    warnings: list[str] = field(default_factory=list)
    summary: Summary | None = None
    """Of `table`; None where the result cannot be another job's data."""

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}  # without the caches

    @property
    def method(self) -> AnyMethod:
        spec = self.spec
        return find_method(spec.method) if isinstance(spec, FitOptions) else self.model.last.method

    @property
    def fit(self) -> Run:
        """The fit or the sweep that this job is, or builds on."""
        return self if self.inputs.parent is None else self.inputs.parent_run.fit

    # The chain.

    @property
    def source(self) -> Dataset:
        return self.inputs.source

    @property
    def chain(self) -> list[Run]:
        """The jobs whose output led to this one, and then this one."""
        data = self.inputs.data
        return [*data.chain, self] if isinstance(data, Run) else [self]

    @cached_property
    def stages(self) -> list[Stage]:
        """The link that this job fitted, or those that it took new rows through; else none."""
        if self.method.output.field not in self.fields:
            return []
        if isinstance(self.spec, FitOptions):
            options = self.spec.as_type(FitOptions, params=self.params)
            values: ChainMap[str, Any] = ChainMap(self.state, self.fields)
            link = Link(options, self.inputs.summary, self.summary, values)
            training = _TrainingRows(link, self.inputs.data)
            return [Stage(replace(link, training=training), self.fields)]
        earlier = [
            {name: self.state[f"{index}.{name}"] for name in names}
            for index, names in enumerate(self.state.get(_EARLIER, []))
        ]
        return list(
            map(Stage, self.model.links[-1 - len(earlier) :], [*earlier, self.fields], strict=True)
        )

    @cached_property
    def model(self) -> Model:
        """The model that this job fitted, or builds on."""
        if self.inputs.parent is not None:
            return self.inputs.model
        if not self.stages:
            raise InputError("A sweep has no single model; use the job of one of its values.")
        return Model(tuple(stage.link for run in self.chain for stage in run.stages))

    # The result's rows, in the forms that they took on their way.

    @cached_property
    def rows(self) -> Table:
        """Their places in the source, their labels and their annotations."""
        return _used(self.inputs.data.rows, self.fields)

    @cached_property
    def given(self) -> Table:
        """As the last link was given them."""
        table = _used(self.inputs.data.table, self.fields)
        for link, output in self.stages[:-1]:
            table = link.pass_on(table, output)
        return table

    @cached_property
    def prepared(self) -> Table:
        """As the method got them."""
        return self.model.last.prepare(self.given)

    @cached_property
    def table(self) -> Table:
        """The output, as another job's data."""
        as_data = self.method.output.as_data
        if as_data is None or self.method.output.field not in self.fields:
            raise _not_data_error()
        return as_data(self.method.name, self.fields, self.rows, lambda: self.prepared)


def earlier_outputs_state(outputs: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The state from which `Run.stages` reads what the links before the last gave for new rows."""
    values = {f"{i}.{name}": each[name] for i, each in enumerate(outputs) for name in each}
    return values | {_EARLIER: [list(each) for each in outputs]}


class _TrainingRows(NamedTuple):
    """Not a reference to the run, since a cycle would keep its matrices alive."""

    link: Link
    data: Data

    @property
    def table(self) -> Table:
        return self.link.prepare(_used(self.data.table, self.link.values))


def _not_data_error() -> InputError:
    return InputError("That job has no embedding to use as data.", "/dataset")


def _used(table: Table, fields: Mapping[str, Any]) -> Table:
    return table.take(fields["rows"]) if "rows" in fields else table
