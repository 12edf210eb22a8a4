"""Grading k-means: up to renaming, and any optimum that is as good as the reference's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.threads import map_blocks, split, sum_blocks
from algorithms.data.matrix import BLOCK_CELLS, Matrix
from algorithms.grading.case import Case, PreparedRows
from algorithms.grading.clusters import (
    MOSTLY,
    cluster_numbers,
    count_clusters,
    match_clusters,
    same_partition,
)
from algorithms.grading.marks import Given, Mark, Marks, Theory, agreeing
from algorithms.grading.mistakes import LOCAL_OPTIMUM, MEAN_NOT_SUM, NOT_CONVERGED

# Centres that leave more than this many times their clusters' own cost come from no Lloyd step.
_FARTHEST_DRIFT = 2
_UNBACKED = (
    "This is not the objective of the best clustering known. If yours differs from it, give your "
    "labels or centers too."
)


def theories(case: Case) -> list[Theory]:
    return [Theory(space.mistakes, _Clusterings(case, space).mark) for space in case.spaces]


@dataclass(frozen=True)
class _Clusterings:
    """Measures clusterings of one form of the rows. Centres are taken from the rows' mean."""

    case: Case
    space: PreparedRows

    def mark(self, given: Given) -> Marks:
        marks: Marks = {}
        costs: dict[str, list[float]] = {}
        if "labels" in given:
            labels = cluster_numbers(given["labels"], self.count)
            marks["labels"], costs["labels"] = self.judge("labels", labels)
        if "centers" in given:
            centres = given["centers"] - self.origin
            marks["centers"], costs["centers"] = self.judge_centres(centres)
            if "labels" in given and marks["labels"].fits:
                paired = self.cost(labels, centres)
                excess = (paired - max(self.best, *costs["labels"], *costs["centers"])) / self.unit
                together = self.case.lenient().mark("centers", excess)
                marks["centers"] = agreeing(marks["centers"], together, "labels")
                costs["labels"] += [paired] if marks["centers"].fits else []
        if "objective" in given:
            source = next(iter(costs), None)
            stated = self.mark_objective(given["objective"], costs.get(source or "", [self.best]))
            if source:
                marks["objective"] = stated.resting_on(marks[source], source)
            elif not self.space.mistakes:
                marks["objective"] = stated if stated.fits else Mark(False, stated.error, _UNBACKED)
        return marks

    def judge(self, name: str, labels: Integers) -> tuple[Mark, list[float]]:
        """The mark of a partition, and the objectives that may be stated with it."""
        if (found := count_clusters(labels)) > self.count:
            return Mark(False, remark=f"There are {found:,} clusters, not {self.count:,}."), []
        means = self.means(labels)
        cost = self.cost(labels, means)
        if not self.space.mistakes and same_partition(labels, self.case["labels"]):
            return Mark(True, 0.0), [cost, self.best]
        # Cut short, some programs return the labels that gave the centres, not those they give.
        if not self.case["converged"] and self.mark_as_known(means).fits:
            return Mark(True, 0.0), [cost, self.best]
        present = np.unique(labels)
        nearest = present[self.nearest(means[present])]
        settled = self.case.mark(name, (cost - self.cost(nearest, means)) / self.unit).fits
        error = max(0, cost - self.best) / self.unit
        if self.case.mark(name, error).fits and (settled or not self.case["converged"]):
            mark = Mark(True, error)
        elif found < count_clusters(self.case["labels"]):
            mark = Mark(False, error, f"Only {found:,} of the {self.count:,} clusters have rows.")
        elif settled:
            mark = Mark(True, error).given_that(LOCAL_OPTIMUM)
        else:
            mark = Mark(bool(np.mean(nearest == labels) >= MOSTLY), error).given_that(NOT_CONVERGED)
        return mark, [cost]

    def judge_centres(self, centres: Floats) -> tuple[Mark, list[float]]:
        labels = self.nearest(centres)
        cost = self.cost(labels, centres)
        if (same := self.mark_as_known(centres)).fits:
            return same, [cost, self.best]
        mark, (*_, least) = self.judge("centers", labels)
        drift = max(0, cost - least) / self.unit
        if self.case.mark("centers", drift).fits:
            return mark, [cost, least]
        error = max(0, cost - self.best) / self.unit
        near = mark.fits and cost <= _FARTHEST_DRIFT * least
        return Mark(near, max(error, drift)).given_that(NOT_CONVERGED), [cost]

    def mark_as_known(self, centres: Floats) -> Mark:
        """Whether these are the reference's centres, in any order."""
        if self.space.mistakes:
            return Mark(False)
        given, known = centres + self.origin, self.case["centers"]
        radius = float(np.sqrt(self.unit / self.case.n_rows))
        expected = known[match_clusters(given, known)]
        return self.case.compare_place("centers", given, expected, radius)

    def mark_objective(self, stated: Floats, costs: list[float]) -> Mark:
        def against(divisor: int) -> Mark:
            errors = [abs(float(stated) * divisor - cost) / max(cost, self.unit) for cost in costs]
            return self.case.mark("objective", min(errors, default=np.inf))

        return against(1).or_else([against(self.case.n_rows).given_that(MEAN_NOT_SUM)])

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

    @cached_property
    def blocks(self) -> list[slice]:
        return split(self.case.n_rows, BLOCK_CELLS // (self.rows.shape[1] + self.count))

    def means(self, labels: Integers) -> Floats:
        numbers = np.arange(self.count)
        sums: Floats = sum_blocks(
            lambda rows: np.equal.outer(numbers, labels[rows]) @ self.rows.block(rows), self.blocks
        )
        return sums / np.maximum(np.bincount(labels, minlength=self.count), 1)[:, None]

    def cost(self, labels: Integers, centres: Floats) -> float:
        def measure(rows: slice) -> float:
            self.case.context.report("grading", rows.start, len(labels))
            gaps = self.rows.block(rows) - centres[labels[rows]]
            return float(np.vdot(gaps, gaps))

        return sum(map_blocks(measure, self.blocks))

    def nearest(self, centres: Floats) -> Integers:
        def find(rows: slice) -> Integers:
            # From the median centre, since an outlier can hold the mean far from every cluster.
            block, origin = self.rows.block(rows), np.median(centres, axis=0)
            moved = centres - origin
            closeness = (block - origin) @ moved.T - np.square(moved).sum(axis=1) / 2
            return closeness.argmax(axis=1)  # type: ignore[no-any-return]

        return np.concatenate(map_blocks(find, self.blocks))
