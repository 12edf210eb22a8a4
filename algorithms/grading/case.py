"""One check: the reference, the tolerances, and the forms of the data that a student may use."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.data.matrix import Matrix
from algorithms.data.table import Table
from algorithms.grading.distance import distance
from algorithms.grading.marks import Mark
from algorithms.grading.mistakes import DDOF, NOT_STANDARDIZED, STANDARDIZED, Mistake
from algorithms.model.chain import Link
from algorithms.model.run import Run
from algorithms.preparation.pipeline import Preparation, prepare
from algorithms.preparation.steps import Prepare

DEFAULT_TOLERANCE = 1e-4

type Memo = dict[Hashable, Any]
"""What the checks against one reference have computed that no answer changes."""


@dataclass(frozen=True)
class Case:
    reference: Run
    asked: Mapping[str, str]
    """The fields to grade, each with a pointer to where the request names it."""
    tolerances: float | Mapping[str, float] | None
    context: Context
    memo: Memo = field(default_factory=dict)
    rounding: Mapping[str, float] = field(default_factory=dict)
    """What the answer's rounding of each field adds to the default tolerance."""

    def __getitem__(self, name: str) -> Any:
        return self.reference.fields[name]

    @property
    def link(self) -> Link:
        """The fit that the reference is, or builds on."""
        return self.reference.model.last

    @property
    def steps(self) -> Prepare:
        return self.link.options.prepare

    @property
    def params(self) -> Any:
        return self.link.params

    @property
    def n_rows(self) -> int:
        return len(self[self.reference.method.output.field])

    def refuse(self, names: Collection[str], cause: str, remedy: str) -> None:
        """Give no verdict on fields that rest on a choice which a student need not share."""
        if undecided := [name for name in self.asked if name in names]:
            raise InputError(
                f"{', '.join(undecided)} cannot be graded against this job: {cause}. {remedy}.",
                self.asked[undecided[0]],
            )

    def states(self, parameter: str) -> bool:
        """Whether the task gave this parameter, rather than leaving it to its default."""
        return getattr(self.reference.spec, "params", {}).get(parameter) is not None

    def tolerance(self, name: str) -> float:
        stated = self.tolerances
        chosen = stated.get(name) if isinstance(stated, Mapping) else stated
        return chosen or DEFAULT_TOLERANCE + self.rounding.get(name, 0)

    def lenient(self) -> Case:
        """For comparing two of a student's fields, each of which has an error of its own."""
        named = self.tolerances if isinstance(self.tolerances, Mapping) else ()
        return replace(self, tolerances=4 * max(map(self.tolerance, ["", *named, *self.rounding])))

    def mark(self, name: str, error: float) -> Mark:
        """The mark for an error, in the units of the tolerance."""
        return Mark(bool(error <= self.tolerance(name)), float(error))

    def within(self, name: str, error: float, slack: float) -> Mark:
        """For a measure on which right answers differ by `slack`, unless the rubric sets it."""
        named = isinstance(self.tolerances, Mapping) and name in self.tolerances
        return Mark(bool(error <= max(self.tolerance(name), 0 if named else slack)), float(error))

    def compare(
        self,
        name: str,
        given: Floats,
        expected: Floats | float,
        floor: float = 0,
        own: Floats | float | None = None,
    ) -> Mark:
        return self.mark(name, distance(given, expected, floor, own))

    def compare_place(self, name: str, given: Floats, expected: Floats, spread: float) -> Mark:
        """For points among the rows, whose largest value may say little about their spread."""
        return self.compare(name, given, expected, spread / 100, spread or None)

    @property
    def ddof_gain(self) -> float:
        """How much larger the rows are if standardised with n for n − 1."""
        return 1 / math.sqrt(1 - 1 / max(self.n_rows, 2))

    @property
    def free_gains(self) -> tuple[float, ...]:
        """Factors on the prepared rows that change nothing for a method that has no scale."""
        return (1, self.ddof_gain) if self.steps.standardize else (1,)

    @property
    def spread(self) -> float:
        return spread_of(self.spaces[0].matrix)

    @cached_property
    def in_units(self) -> Table:
        """The rows that a reconstruction is compared with."""
        return self.link.preparation.in_units(self.reference.given)

    @cached_property
    def spaces(self) -> list[PreparedRows]:
        """The rows as the task prepares them, and then as students do by mistake."""
        right = self.link.preparation

        def toggled() -> Preparation:
            steps = Prepare(standardize=not right.steps.standardize, pca=right.steps.pca)
            return prepare(self.in_units, steps, self.context).preparation

        def with_ddof_zero(learnt: Preparation) -> Preparation:
            assert learnt.deviation is not None
            return replace(learnt, deviation=learnt.deviation / self.ddof_gain)

        wrong: list[tuple[Mistake, Callable[[], Preparation]]]
        if self.in_units.kind == "distances":
            wrong = []
        elif right.steps.standardize:
            wrong = [(DDOF, lambda: with_ddof_zero(right)), (NOT_STANDARDIZED, toggled)]
        else:
            wrong = [(STANDARDIZED, toggled), (STANDARDIZED, lambda: with_ddof_zero(toggled()))]
        return [
            PreparedRows(self, 0, (), lambda: right),
            *(PreparedRows(self, i, (slip,), learn) for i, (slip, learn) in enumerate(wrong, 1)),
        ]


@dataclass(frozen=True)
class PreparedRows:
    """The rows under one way of preparing them."""

    case: Case
    number: int
    """Its place among the case's `spaces`."""
    mistakes: tuple[Mistake, ...]
    learn: Callable[[], Preparation]

    @cached_property
    def preparation(self) -> Preparation:
        return self.learn()

    @cached_property
    def table(self) -> Table:
        return self.preparation.project(self.case.in_units)

    @property
    def matrix(self) -> Matrix:
        return self.table.matrix

    def fit(
        self, seed: int | None = None, extras: Collection[str] = (), **changes: Any
    ) -> dict[str, Any]:
        """The method's own fields for these rows, with another seed or some other parameters."""
        method, context = self.case.reference.method, self.case.context
        own = Context(context.seed if seed is None else seed, frozenset(extras), context.callback)
        params = self.case.params.model_copy(update=changes)
        return method.fit(method.receive(self.table), params, own).fields

    def remembered[Value](self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Something about these rows that is computed once for all answers."""
        if (self.number, key) not in self.case.memo:
            self.case.memo[self.number, key] = compute()
        value: Value = self.case.memo[self.number, key]
        return value

    def divided(self, scale: Floats) -> PreparedRows:
        """With each column also divided by its scale, but not centred."""
        learnt = self.preparation
        if learnt.axes is not None:
            return self
        deviation = scale if learnt.deviation is None else scale * learnt.deviation
        mean = np.zeros_like(scale) if learnt.mean is None else learnt.mean
        return replace(self, learn=lambda: replace(learnt, mean=mean, deviation=deviation))


def spread_of(matrix: Matrix) -> float:
    """The root mean square distance of the rows from their mean."""
    return float(np.sqrt(matrix.moments.squares.sum() / matrix.shape[0]))
