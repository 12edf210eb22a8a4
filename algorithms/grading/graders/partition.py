"""Grading k-means up to renaming: exactly from given centres, and otherwise by its objective."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.threads import map_blocks, split, sum_blocks
from algorithms.data.matrix import BLOCK_CELLS, Matrix
from algorithms.grading.case import DEFAULT_TOLERANCE, Case
from algorithms.grading.clusters import (
    cluster_numbers,
    count_clusters,
    match_clusters,
    same_partition,
)
from algorithms.grading.iteration import Iteration, Parameters, Replay, Schedule
from algorithms.grading.marks import Given, Mark, Marks, Theory, agreeing
from algorithms.grading.mistakes import (
    LOCAL_OPTIMUM,
    MANHATTAN_DISTANCE,
    MEAN_NOT_SUM,
    MEDIAN_CENTERS,
    NOT_CONVERGED,
    Mistake,
)

# Sound programs stop once the centres hardly move, when a step would still gain this share.
_BARELY = 1e-3
# Labels that are this often where one more step would put them come from an unfinished run.
_MOSTLY = 0.9
# Centres that leave more than this many times their clusters' own cost come from no Lloyd step.
_FARTHEST_DRIFT = 2
# The wrong updates need the rows dense.
_MOST_REPLAYED_CELLS = 1 << 22
_UNBACKED = (
    "This is not the objective of the best clustering known. If yours differs from it, give your "
    "labels or centers too."
)


def theories(case: Case) -> list[Theory]:
    return [Theory(space.mistakes, Lloyd(case, space).mark) for space in case.spaces]


class Lloyd(Iteration):
    """Measures clusterings of one form of the rows."""

    PARAMETERS = ("centers",)

    def mark(self, given: Given) -> Marks:
        if schedule := self.given_schedule:
            return self.mark_from_given_start(given, schedule)
        marks: Marks = {}
        costs: dict[str, list[float]] = {}
        if "labels" in given:
            labels = cluster_numbers(given["labels"], self.count)
            marks["labels"], costs["labels"] = self.judge("labels", labels)
        if (centres := given.get("centers")) is not None:
            marks["centers"], costs["centers"] = self.judge_centres(centres)
            if "labels" in given and marks["labels"].fits:
                paired = self.cost(labels, centres)
                excess = (paired - max(self.best, *costs["labels"], *costs["centers"])) / self.unit
                together = self.case.lenient().within("centers", excess, _BARELY)
                if marks["centers"].fits and set(marks["centers"].mistakes) & {*self.wrong_updates}:
                    marks["labels"] = marks["centers"]
                else:
                    marks["centers"] = agreeing(marks["centers"], together, "labels")
                costs["labels"] += [paired, *costs["centers"]] if marks["centers"].fits else []
        if "objective" in given:
            source = next(iter(costs), None)
            stated = self.mark_objective(given["objective"], costs.get(source or "", [self.best]))
            if source:
                marks["objective"] = stated.resting_on(marks[source], source)
            elif not self.space.mistakes:
                marks["objective"] = stated if stated.fits else Mark(False, stated.error, _UNBACKED)
        return marks

    # The iteration.

    @property
    def wrong_updates(self) -> Sequence[Mistake]:
        is_small = self.case.n_rows * self.rows.shape[1] <= _MOST_REPLAYED_CELLS
        return (MEDIAN_CENTERS, MANHATTAN_DISTANCE) if is_small else ()

    @property
    def given_schedule(self) -> Schedule | None:
        start, steps = self.case.params.init, self.case.params.max_iterations
        if isinstance(start, str):
            return None
        return Schedule({"given": {"centers": np.array(start)}}, range(steps, steps + 1))

    def step(self, parameters: Parameters, mistake: Mistake | None = None) -> Parameters:
        centres = parameters["centers"]
        labels = self.nearest(centres, mistake)
        moved, present = centres.copy(), np.unique(labels)
        if mistake is MEDIAN_CENTERS:
            members = (self.space.matrix.block(np.flatnonzero(labels == j)) for j in present)
            moved[present] = [np.median(each, axis=0) for each in members]
        else:
            moved[present] = self.means(labels)[present]
        return {"centers": moved}

    def gap(self, one: Parameters, other: Parameters) -> float:
        return float(np.abs(one["centers"] - other["centers"]).max() / self.radius)

    def orientations(self, given: Given, replay: Replay) -> Iterator[Replay]:
        yield replay
        if "centers" in given:
            order = match_clusters(given["centers"], replay.parameters["centers"])
            now, before = ({"centers": each["centers"][order]} for each in replay[:2])
            yield Replay(now, before, replay.mistake)

    def mark_parameter(self, name: str, value: Floats, expected: Floats) -> Mark:
        return self.case.compare_place(name, value, expected, self.radius)

    def mark_consequences(self, given: Given, replay: Replay) -> Marks:
        centres, earlier = replay.parameters["centers"], replay.before["centers"]
        last, before = (self.nearest(each, replay.mistake) for each in (centres, earlier))
        if not self.space.mistakes and np.array_equal(centres, self.case["centers"]):
            last = self.case["labels"]  # the method's own way with a tie
        marks = {}
        if "labels" in given:
            labels = cluster_numbers(given["labels"], self.count)
            same = np.array_equal if "centers" in given else same_partition
            fits = same(labels, last) or same(labels, before)
            marks["labels"] = Mark(fits, 0.0 if fits else float(np.mean(labels != last)))
        if "objective" in given:
            pairs = ((last, centres), (before, centres), (before, earlier))
            costs = [self.cost(*pair) for pair in pairs]
            marks["objective"] = self.mark_objective(given["objective"], costs)
        return marks

    def fields(self, parameters: Parameters) -> dict[str, Any]:
        labels = self.nearest(centres := parameters["centers"])
        return {"centers": centres, "labels": labels, "objective": self.cost(labels, centres)}

    def random_start(self, random: np.random.Generator) -> Parameters:
        chosen = random.choice(self.case.n_rows, self.count, replace=False)
        return {"centers": self.space.matrix.block(chosen)}

    # From a free start.

    def judge(self, name: str, labels: Integers) -> tuple[Mark, list[float]]:
        """The mark of a partition, and the objectives that may be stated with it."""
        if (found := count_clusters(labels)) > self.count:
            return Mark(False, remark=f"There are {found:,} clusters, not {self.count:,}."), []
        means = self.means(labels)
        cost = self.cost(labels, means)
        if not self.space.mistakes and same_partition(labels, self.case["labels"]):
            return Mark(True, 0.0), [cost, self.best]
        present = np.unique(labels)
        nearest = present[self.nearest(means[present])]
        gain = (cost - self.cost(nearest, means)) / self.unit
        settled, error = self.is_slight(name, gain), max(0, cost - self.best) / self.unit
        if found < count_clusters(self.case["labels"]):
            mark = Mark(False, error, f"Only {found:,} of the {self.count:,} clusters have rows.")
        elif (settled or not self.case["converged"]) and self.is_good_enough(name, error):
            mark = Mark(True, error)
        elif settled and self.is_near_optimum(means, cost):
            mark = Mark(True, error).given_that(LOCAL_OPTIMUM)
        else:
            mark = Mark(bool(np.mean(nearest == labels) >= _MOSTLY), error).given_that(
                NOT_CONVERGED
            )
        return mark, [cost]

    def judge_centres(self, centres: Floats) -> tuple[Mark, list[float]]:
        labels, known = self.nearest(centres), self.case["centers"]
        cost = self.cost(labels, centres)
        same = self.mark_parameter("centers", centres, known[match_clusters(centres, known)])
        if same.fits and not self.space.mistakes:
            return same, [cost, self.best]
        mark, costs = self.judge("centers", labels)
        drift = max(0, cost - costs[0]) / self.unit
        if not self.is_slight("centers", drift) and self.case["converged"]:
            near = mark.fits and cost <= _FARTHEST_DRIFT * costs[0]
            error = max((cost - self.best) / self.unit, drift)
            mark, costs = Mark(near, error).given_that(NOT_CONVERGED), []
        noise = self.case.rounding.get("centers", 0) * np.abs(centres).max() / self.radius
        return self.blamed(mark, {"centers": centres}, self.wrong_updates, noise), [cost, *costs]

    def is_slight(self, name: str, gain: float) -> bool:
        return self.case.within(name, gain, _BARELY).fits

    def is_good_enough(self, name: str, excess: float) -> bool:
        """Whether an objective this share above the reference's is one that sound runs reach."""
        if self.case.tolerance(name) < DEFAULT_TOLERANCE:  # the rubric asks for the best
            return self.case.mark(name, excess).fits
        if self.is_slight(name, excess):  # which saves making the runs
            return True

        def run(init: str, seed: int) -> float:
            return float(self.space.fit(seed, init=init, restarts=1)["objective"])

        typical = self.typical_cost(partial(run, "random"), partial(run, "k-means++"))
        return self.case.within(name, excess, (typical - self.best) / self.unit + _BARELY).fits

    def is_near_optimum(self, centres: Floats, cost: float) -> bool:
        """Whether Lloyd's algorithm ends nearby, rather than crossing a plateau."""
        end = self.space.fit(init=centres.tolist(), restarts=1, max_iterations=300)["objective"]
        return bool(cost - end <= 10 * _BARELY * self.unit)

    def mark_objective(self, stated: Floats, costs: list[float]) -> Mark:
        def against(divisor: int) -> Mark:
            errors = [abs(float(stated) * divisor - cost) / max(cost, self.unit) for cost in costs]
            return self.case.mark("objective", min(errors, default=np.inf))

        return against(1).or_else([against(self.case.n_rows).given_that(MEAN_NOT_SUM)])

    # Measures.

    @property
    def count(self) -> int:
        return len(self.case["centers"])

    @property
    def origin(self) -> Floats:
        return self.space.matrix.moments.mean

    @cached_property
    def rows(self) -> Matrix:
        return self.space.matrix.rescaled(self.origin)

    @cached_property
    def best(self) -> float:
        """The reference's objective; in a mistaken space, what its partition costs there."""
        if not self.space.mistakes:
            return float(self.case["objective"])
        return self.cost(self.case["labels"], self.means(self.case["labels"]))

    @cached_property
    def unit(self) -> float:
        """What differences in cost are a share of: the best cost, unless that is as good as 0."""
        total = float(self.space.matrix.moments.squares.sum())
        return self.best if self.best > 1e-28 * total else (1e-4 * total or 1)

    @property
    def radius(self) -> float:
        """About how far a row is from its centre."""
        return float(np.sqrt(self.unit / self.case.n_rows))

    @cached_property
    def blocks(self) -> list[slice]:
        return split(self.case.n_rows, BLOCK_CELLS // (self.rows.shape[1] + self.count))

    def means(self, labels: Integers) -> Floats:
        numbers = np.arange(self.count)
        sums: Floats = sum_blocks(
            lambda rows: np.equal.outer(numbers, labels[rows]) @ self.rows.block(rows), self.blocks
        )
        sizes = np.maximum(np.bincount(labels, minlength=self.count), 1)
        return self.origin + sums / sizes[:, None]

    def cost(self, labels: Integers, centres: Floats) -> float:
        moved = centres - self.origin

        def measure(rows: slice) -> float:
            self.case.context.report("grading", rows.start, len(labels))
            gaps = self.rows.block(rows) - moved[labels[rows]]
            return float(np.vdot(gaps, gaps))

        return sum(map_blocks(measure, self.blocks))

    def nearest(self, centres: Floats, mistake: Mistake | None = None) -> Integers:
        # From the median centre, since an outlier can hold the mean far from every cluster.
        origin = np.median(centres, axis=0)
        moved, matrix = centres - origin, self.space.matrix.rescaled(origin)

        def find(rows: slice) -> Integers:
            block = matrix.block(rows)
            if mistake is MANHATTAN_DISTANCE:
                distances = np.array([np.abs(block - each).sum(axis=1) for each in moved]).T
            else:
                distances = np.square(moved).sum(axis=1) / 2 - block @ moved.T
            nearest: Integers = distances.argmin(axis=1)
            return nearest

        return np.concatenate(map_blocks(find, self.blocks))
