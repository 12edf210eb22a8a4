"""Choosing the best of a mixture's starts. Importing this loads Numba."""

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.methods.clustering.mixture import Mixture
from algorithms.methods.clustering.restarts import first_unbeaten, restart_stage, restarts_in_waves

_LEAST_SAMPLE, _ROWS_PER_COLUMN, _SPARE_ROWS = 5000, 6, 60
# On a sample, smaller gains a row would only fit its noise.
_SAMPLE_TOL = 2e-3
_FINALISTS = 3


@dataclass(frozen=True)
class Search:
    rows: Floats
    kind: str
    n_clusters: int
    max_iterations: int
    tol: float
    unit_cost: float
    """What takes a cost to the data's own units, for reporting."""
    context: Context

    def finish(self, mixture: Mixture, stage: str, *, is_lazy: bool = False) -> Mixture:
        report = self._reporter(stage)
        mixture.fit(self.rows, self.max_iterations, self.tol, report, is_lazy=is_lazy)
        return mixture

    def try_all(self, starts: list[Integers]) -> Mixture:
        """Fit every start to the end."""

        def run(restart: int) -> Mixture:
            stage = restart_stage(restart, len(starts))
            return self.finish(self._started(self.rows, starts[restart]), stage)

        return self._best(restarts_in_waves(run, len(starts), self._cells(len(self.rows))))

    def race(self, starts: list[Integers]) -> Mixture:
        """Drop the starts that lag, on a sample where one will do."""
        if (chosen := self._trial_rows(starts)) is None:
            return self._best(self._in_turns(starts))
        sample, total = self.rows[chosen], self.max_iterations

        def trial(restart: int) -> Mixture:
            stage, tol = restart_stage(restart, len(starts)), max(self.tol, _SAMPLE_TOL)
            mixture = self._started(sample, starts[restart][chosen])
            mixture.fit(
                sample,
                total,
                tol,
                lambda step, _: self.context.report(stage, step, total),
                is_lazy=True,
            )
            return mixture

        trials = restarts_in_waves(trial, len(starts), self._cells(len(sample)))
        finalists = heapq.nsmallest(_FINALISTS, trials, key=_standing)
        for mixture in finalists:  # one step on all rows takes in those that the sample missed
            mixture.costs, mixture.converged = [], False
            mixture.fit(self.rows, 1, self.tol, self._reporter("comparing the best starts"))
        return self.finish(self._best(iter(finalists)), "finishing the best start", is_lazy=True)

    def _in_turns(self, starts: list[Integers]) -> Iterator[Mixture]:
        """Each start gives up once it is too slow to catch up with the best so far."""
        cost_to_beat = math.inf
        for restart, labels in enumerate(starts):
            mixture = self._started(self.rows, labels)
            report = self._reporter(restart_stage(restart, len(starts)))
            mixture.fit(
                self.rows, self.max_iterations, self.tol, report, cost_to_beat, is_lazy=True
            )
            if not mixture.n_collapsed():
                cost_to_beat = min(cost_to_beat, mixture.costs[-1])
            yield mixture

    def _trial_rows(self, starts: list[Integers]) -> Integers | None:
        """A sample with enough of every start's smallest cluster to estimate its covariance.

        None where that takes most of the rows, as a rare cluster does, or there is only one start.
        """
        n_rows, width = self.rows.shape
        smallest = min(int(np.bincount(each, minlength=self.n_clusters).min()) for each in starts)
        needed = _ROWS_PER_COLUMN * width + _SPARE_ROWS
        size = max(_LEAST_SAMPLE, needed * n_rows // max(smallest, 1))
        if len(starts) < 2 or 2 * size > n_rows:
            return None
        return np.sort(self.context.random("trial").choice(n_rows, size, replace=False))

    def _started(self, rows: Floats, labels: Integers) -> Mixture:
        # A row of each cluster is near enough to its mean to measure the spread from.
        members = np.zeros(self.n_clusters, np.int64)
        members[labels] = np.arange(len(rows))
        mixture = Mixture(self.kind, rows[members])
        mixture.start_from_partition(rows, labels)
        return mixture

    def _best(self, mixtures: Iterator[Mixture]) -> Mixture:
        margin = 1e-10 * len(self.rows)  # rounding must not decide
        return first_unbeaten(
            mixtures, lambda one, other: _standing(one, margin) < _standing(other)
        )

    def _cells(self, n_rows: int) -> int:
        width: int = self.rows.shape[1]
        matrix_cells = 8 * self.n_clusters * width**2 if self.kind in ("full", "tied") else 0
        return n_rows * (width + self.n_clusters) + matrix_cells

    def _reporter(self, stage: str) -> Callable[[int, float], None]:
        total = self.max_iterations
        return lambda step, cost: self.context.report(stage, step, total, cost + self.unit_cost)


def _standing(mixture: Mixture, handicap: float = 0) -> tuple[int, float]:
    """Less is better: a collapsed component counts for more than any likelihood."""
    return mixture.n_collapsed(), mixture.costs[-1] + handicap
