"""Grading t-SNE and SNE as maps, and by the KL divergence and gradient that a map really has.

The method measures the answer's map itself, by a run of no iterations that starts there.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.grading import mistakes
from algorithms.grading.case import Case
from algorithms.grading.distance import distance
from algorithms.grading.graders.maps import mark_map
from algorithms.grading.marks import Given, Mark, Marks, Theory, first_fitting

_ALL_PAIRS_ROWS = 5000
# The share of the reference's progress, from all points in one place, that a sound run may lack.
_PROGRESS_SLACK = 0.15
# Bandwidths are searched for only so closely.
_EXACT_SLACK = 2e-3
# A stated divergence may be an estimate, or a few iterations old: by this share, plus a little.
_STATED_SLACK, _STATED_MARGIN = 0.1, 0.02
# Without its map, it can only be compared with the reference's.
_UNBACKED_SLACK, _UNBACKED_MARGIN = 0.5, 0.1
# Entropy in bits beside ln(perplexity), or the reverse, raises the perplexity to these powers.
_MIXED_POWERS = (math.log(2), 1 / math.log(2))
_LARGEST_COORDINATE = 1e9
_UNOPTIMISED = (
    "This map's KL divergence is well above what sound runs reach. Give the map at its own scale, "
    "and check the gradient and that the optimisation has run to its end."
)


def theories(case: Case) -> list[Theory]:
    if case.n_rows > _ALL_PAIRS_ROWS:
        case.refuse(
            ["affinities", "gradient"],
            f"it has more than {_ALL_PAIRS_ROWS:,} rows",
            "Set the task on fewer rows (prepare.rows)",
        )
    return [Theory((), _Divergences(case).mark)]


@dataclass(frozen=True)
class _Divergences:
    case: Case

    def mark(self, given: Given) -> Marks:
        case, marks = self.case, {}
        points = given.get("embedding", case["embedding"])
        if "affinities" in given:
            marks["affinities"] = first_fitting(self.mark_affinities(given["affinities"]))
        if "embedding" in given:
            marks["embedding"] = self.mark_embedding(points)
        if not np.abs(points).max() < _LARGEST_COORDINATE:
            return marks
        costs = {}
        if "gradient" in given:
            costs["gradient"] = first_fitting(self.mark_gradient(given["gradient"], points))
        if "kl_divergence" in given:
            stated = float(given["kl_divergence"])
            is_backed = "embedding" in given or self.is_at_start
            costs["kl_divergence"] = (
                first_fitting(self.mark_divergence(stated, points))
                if is_backed
                else self.mark_unbacked(stated)
            )
        if "embedding" in given:
            costs = {
                n: mark.resting_on(marks["embedding"], "embedding") for n, mark in costs.items()
            }
        return marks | costs

    @property
    def is_at_start(self) -> bool:
        """Whether the task is to measure a given map, which has one right answer."""
        return not self.case.params.iterations and isinstance(self.case.params.init, list)

    def mark_embedding(self, points: Floats) -> Mark:
        case, known = self.case, self.case["embedding"]
        if self.is_at_start:
            return case.compare("embedding", points - points.mean(axis=0), known)
        if not (mark := mark_map(case, {"embedding": points})["embedding"]).fits:
            return mark
        if not np.abs(points).max() < _LARGEST_COORDINATE:
            return Mark(False, remark=_UNOPTIMISED)
        best, worst = case.spaces[0].remembered(
            "divergences",
            lambda: [self.measure(each)["kl_divergence"] for each in (known, 0 * known)],
        )
        lacking = (self.measure(points)["kl_divergence"] - best) / max(worst - best, 1e-9)
        error = max(lacking, mark.error or 0)
        is_sound = case.within("embedding", lacking, _PROGRESS_SLACK).fits
        return Mark(is_sound, error, "" if is_sound else _UNOPTIMISED)

    def mark_divergence(self, stated: float, points: Floats) -> Iterator[Mark]:
        def against(slack: float, margin: float, **changes: Any) -> Mark:
            own = self.measure(points, **changes)["kl_divergence"]
            error = max(abs(stated - own) - margin, 0) / max(own, 1e-9)
            return self.case.within("kl_divergence", error if stated >= 0 else math.inf, slack)

        allowed = (_EXACT_SLACK, 0.0) if self.is_at_start else (_STATED_SLACK, _STATED_MARGIN)
        yield against(*allowed)
        yield against(*allowed, algorithm="auto")  # against each row's nearest neighbours only
        for perplexity in self.mixed_perplexities:
            mark = against(allowed[0] / 5, 0, perplexity=perplexity)
            yield mark.given_that(mistakes.MIXED_LOGARITHMS)

    def mark_unbacked(self, stated: float) -> Mark:
        known = self.case["kl_divergence"]
        error = max(abs(stated - known) - _UNBACKED_MARGIN, 0) / max(min(stated, known), 1e-9)
        if stated < 0:
            return Mark(False, error, "A divergence is never negative.")
        return self.case.within("kl_divergence", error, _UNBACKED_SLACK)

    def mark_affinities(self, stated: Floats) -> Iterator[Mark]:
        def joint(perplexity: float) -> Floats:
            found = self.measure(self.case["embedding"], "affinities", perplexity=perplexity)
            return np.asarray(found["affinities"])

        def against(value: Floats, expected: Floats) -> Mark:
            return self.case.within("affinities", distance(value, expected), _EXACT_SLACK)

        right = joint(self.case.params.perplexity)
        yield against(stated, right)
        yield against(stated / stated.sum(), right).given_that(mistakes.NOT_NORMALIZED)
        symmetric = (stated + stated.T) / (2 * stated.sum())
        yield against(symmetric, right).given_that(mistakes.NOT_SYMMETRIZED)
        for perplexity in self.mixed_perplexities:
            yield against(stated, joint(perplexity)).given_that(mistakes.MIXED_LOGARITHMS)

    def mark_gradient(self, stated: Floats, points: Floats) -> Iterator[Mark]:
        def against(expected: Floats) -> Mark:
            return self.case.within("gradient", distance(stated, expected), 5 * _EXACT_SLACK)

        right = self.measure(points, "gradient")["gradient"]
        yield against(right)
        for factor in (-1, 1 / 4, 1 / 2, 2, 4):
            yield against(factor * right).given_that(mistakes.GRADIENT_FACTOR)
        for perplexity in self.mixed_perplexities:
            mixed = self.measure(points, "gradient", perplexity=perplexity)["gradient"]
            yield against(mixed).given_that(mistakes.MIXED_LOGARITHMS)

    @property
    def mixed_perplexities(self) -> list[float]:
        mixed = (self.case.params.perplexity**power for power in _MIXED_POWERS)
        return [each for each in mixed if each < self.case.n_rows - 1]

    def measure(self, points: Floats, *extras: str, **changes: Any) -> dict[str, Any]:
        """The method's fields at this map."""
        algorithm = "exact" if self.case.n_rows <= _ALL_PAIRS_ROWS else self.case.params.algorithm
        settings = {
            "init": points.tolist(),
            "iterations": 0,
            "snapshots": [],
            "algorithm": algorithm,
        }
        return self.case.spaces[0].fit(None, extras, **settings | changes)
