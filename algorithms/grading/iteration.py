"""Grading an iterative method by replaying its update, and each known wrong one.

From a given start there is one right answer, and each wrong update leads to an answer of its own.
From a free start, a wrong update gives itself away by having come to rest where the right one has
not.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, ClassVar, NamedTuple

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.grading.case import Case, PreparedRows
from algorithms.grading.marks import Given, Mark, Marks, count_fitting
from algorithms.grading.mistakes import (
    LOCAL_OPTIMUM,
    NOT_CONVERGED,
    NOT_ITERATED,
    WRONG_STEP_COUNT,
    Mistake,
)

type Parameters = Mapping[str, Floats]
"""What the iteration updates, named and shaped as in the method's result."""

# In the units of `Iteration.gap`. An update has come to rest under the first. Under the second, a
# step is too short to compare with another, since rounding and regularisation move as far.
_AT_REST, _TOO_SHORT = 1e-10, 2e-4
# A wrong update that moves under the first share of the right one's step made the answer. Under
# the second it may have, so that no other cause is certain.
_STALLED, _SUSPECT = 0.1, 0.5
_MOST_WRONG_STEPS, _SPARE_STEPS = 1000, 100
# The best of ten runs misses the median of this many once in 280 times.
_SOUND_RUNS = 32
_UNSETTLED = "One right step from here would still improve it clearly, so check your update."


class Replay(NamedTuple):
    """Where some steps lead."""

    parameters: Parameters
    before: Parameters
    """One step earlier, from which many programs return their last assignments and cost."""
    mistake: Mistake | None = None


class Schedule(NamedTuple):
    """Starts by name, and how many steps a right program may take from one."""

    starts: Mapping[Hashable, Parameters]
    steps: range


@dataclass(frozen=True)
class Iteration(ABC):
    """A method's update on one form of the rows."""

    case: Case
    space: PreparedRows

    PARAMETERS: ClassVar[tuple[str, ...]]

    @property
    @abstractmethod
    def wrong_updates(self) -> Sequence[Mistake]:
        """The mistakes that `step` can make on this task."""

    @property
    @abstractmethod
    def given_schedule(self) -> Schedule | None:
        """The task's start and steps; None if it leaves the start free."""

    @abstractmethod
    def step(self, parameters: Parameters, mistake: Mistake | None = None) -> Parameters:
        """One right update, or a wrong one."""

    @abstractmethod
    def gap(self, one: Parameters, other: Parameters) -> float:
        """How far apart they are, where 1 is about the spread of the rows."""

    @abstractmethod
    def orientations(self, given: Given, replay: Replay) -> Iterator[Replay]:
        """The replay, renumbered or turned in each way that could bring it near the answer."""

    @abstractmethod
    def mark_parameter(self, name: str, value: Floats, expected: Floats) -> Mark: ...

    @abstractmethod
    def mark_consequences(self, given: Given, replay: Replay) -> Marks:
        """Marks the given fields that follow from the parameters."""

    @abstractmethod
    def fields(self, parameters: Parameters) -> dict[str, Any]:
        """The answer of a program that ends at these parameters."""

    def sound_steps(self, parameters: Parameters) -> list[Parameters]:
        """The right update first, and then any that differ from it only by a harmless habit."""
        return [self.step(parameters)]

    def random_start(self, random: np.random.Generator) -> Parameters:
        """One that a sound program might draw, for a method that is run from several."""
        raise NotImplementedError

    def walk(
        self, start: Parameters, step: Callable[[Parameters], Parameters], steps: int
    ) -> list[Parameters]:
        """The start, and the result of each step, until the update comes to rest or breaks down."""
        path = [start]
        with suppress(np.linalg.LinAlgError):
            while len(path) <= steps and (len(path) < 2 or self.gap(*path[-2:]) > _AT_REST):
                self.case.context.report("grading", len(path), steps)
                path.append(step(path[-1]))
        return path

    def path(
        self, name: Hashable, start: Parameters, mistake: Mistake | None, steps: int
    ) -> list[Parameters]:
        """The `walk` of an update from the start of that name, taken once for all answers."""
        return self.space.remembered(
            ("path", name, mistake, steps),
            lambda: self.walk(start, lambda each: self.step(each, mistake), steps),
        )

    # From known starts.

    def right_replays(self, schedule: Schedule) -> Iterator[Replay]:
        if not self.space.mistakes:
            reference = {name: np.asarray(self.case[name]) for name in self.PARAMETERS}
            yield Replay(reference, reference)
        for name, start in schedule.starts.items():
            yield from _along(self.path(name, start, None, schedule.steps[-1]), schedule.steps)

    def wrong_replays(self, schedule: Schedule) -> Iterator[Replay]:
        steps = min(schedule.steps[-1], _MOST_WRONG_STEPS)
        for name, start in schedule.starts.items():
            yield Replay(start, start, NOT_ITERATED)
            for mistake in self.wrong_updates:
                yield from _along(self.path(name, start, mistake, steps), schedule.steps, mistake)

    def mark_from_given_start(self, given: Given, schedule: Schedule) -> Marks:
        """Exact marks, with the cause of those that fail if just one known mistake gives them."""
        marks = self.best_marks(given, self.right_replays(schedule))
        if count_fitting(marks) == len(given) or self.space.mistakes:
            return marks
        [(name, start)], steps = schedule.starts.items(), schedule.steps
        is_counted = self.case.states("max_iterations") or len(steps) == 1
        path = self.path(name, start, None, min(steps[-1], _MOST_WRONG_STEPS) + _SPARE_STEPS)
        miscounted = _along(
            path,
            [count for count in range(1, len(path)) if count not in steps],
            WRONG_STEP_COUNT if is_counted else NOT_CONVERGED,
        )
        return self.explained(given, marks, [*self.wrong_replays(schedule), *miscounted])

    def best_marks(self, given: Given, replays: Iterator[Replay]) -> Marks:
        """Those of the replay that most fields fit; the first one's if none has the parameters."""
        best = self.mark_against(given, next(replays))
        while count_fitting(best) < len(given) and (replay := next(replays, None)):
            best = max(best, self.mark_if_matching(given, replay), key=count_fitting)
        return best

    def explained(self, given: Given, marks: Marks, replays: Iterable[Replay]) -> Marks:
        """`marks`, with the mistake that fits more fields than they do and than any other does."""
        found = [(each.mistake, self.mark_if_matching(given, each)) for each in replays]
        most = max(count_fitting(each) for _, each in found)
        best = [(cause, each) for cause, each in found if cause and count_fitting(each) == most]
        if most <= count_fitting(marks) or len({cause.diagnosis for cause, _ in best}) != 1:
            return marks
        cause, fitted = best[0]
        return {
            name: mark.or_else([fitted[name].given_that(cause)]) for name, mark in marks.items()
        }

    def mark_against(self, given: Given, replay: Replay) -> Marks:
        marks, turned = self.mark_replayed_parameters(given, replay)
        return marks | self.mark_consequences(given, turned)

    def mark_if_matching(self, given: Given, replay: Replay) -> Marks:
        """No marks unless every given parameter is the replay's."""
        marks, turned = self.mark_replayed_parameters(given, replay)
        if count_fitting(marks) < len(marks) or not is_finite(replay.parameters):
            return {}
        return marks | self.mark_consequences(given, turned)

    def mark_replayed_parameters(self, given: Given, replay: Replay) -> tuple[Marks, Replay]:
        """Their marks against the orientation of the replay that most fit, and that one."""
        names = [name for name in self.PARAMETERS if name in given]
        tried = [
            ({n: self.mark_parameter(n, given[n], each.parameters[n]) for n in names}, each)
            for each in self.orientations(given, replay)
        ]
        return max(tried, key=lambda each: count_fitting(each[0]))

    # From a free start.

    def blamed(
        self, mark: Mark, parameters: Parameters, updates: Iterable[Mistake], noise: float
    ) -> Mark:
        """The mark that the parameters earned by their cost, unless one of the `updates` made them.

        `noise` is the gap that their rounding alone could open.
        """
        right = min(self.gap(parameters, each) for each in self.sound_steps(parameters))
        if not right > max(_TOO_SHORT, noise / _STALLED):
            return mark
        moves = {each: self.gap(parameters, self.step(parameters, each)) for each in updates}
        suspects = sorted((m for m in moves if moves[m] < _SUSPECT * right), key=moves.__getitem__)
        if suspects and moves[suspects[0]] < _STALLED * right:
            return Mark(True, mark.error).given_that(suspects[0])
        if suspects and {NOT_CONVERGED, LOCAL_OPTIMUM} & set(mark.mistakes):
            return replace(mark, fits=False, mistakes=(), remark=_UNSETTLED)
        return mark

    def typical_cost(self, *families: Callable[[int], float]) -> float:
        """What single sound runs reach half the time, from the least lucky kind of start.

        Each family gives the cost of one run, from its seed.
        """
        return self.space.remembered(
            "typical cost",
            lambda: max(float(np.median(list(map(run, range(_SOUND_RUNS))))) for run in families),
        )


def is_finite(parameters: Parameters) -> bool:
    return all(np.isfinite(value).all() for value in parameters.values())


def _along(
    path: list[Parameters], counts: Iterable[int], mistake: Mistake | None = None
) -> Iterator[Replay]:
    """The path after each of these rising numbers of steps. Past its end, it stays where it is."""
    for count in islice(counts, len(path)):
        yield Replay(path[min(count, len(path) - 1)], path[min(count, len(path)) - 1], mistake)
        if count >= len(path):
            return
