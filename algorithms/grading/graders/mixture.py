"""Grading a Gaussian mixture: up to renaming, and any optimum whose likelihood is as high."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.grading.case import Case, PreparedRows
from algorithms.grading.clusters import (
    MOSTLY,
    cluster_numbers,
    count_clusters,
    match_clusters,
    same_partition,
)
from algorithms.grading.distance import distance
from algorithms.grading.gaussians import VARIANCE_FLOOR, Gaussians
from algorithms.grading.likelihood import mark_likelihood
from algorithms.grading.marks import Given, Mark, Marks, Theory, agreeing
from algorithms.grading.mistakes import COLLAPSED, LOCAL_OPTIMUM, MEAN_NOT_SUM, NOT_CONVERGED

_PARAMETERS = ("means", "covariances", "weights")
# Sound programs stop EM at different points. They differ by less than this in a row's mean
# log-likelihood, and in a responsibility; and disagree on a label only where it is this likely.
_SLACK, _SHARE_SLACK, _DOUBTFUL = 5e-3, 0.1, 0.1
_STEPS = 200
_INVALID = {
    "covariances": "A covariance must be symmetric, with no negative variance in any direction.",
    "weights": "The weights must be positive and sum to 1.",
    "responsibilities": "Each row's responsibilities must be positive and sum to 1.",
}


def theories(case: Case) -> list[Theory]:
    mixtures = [_Mixtures(case, space) for space in case.spaces]
    if (floored := mixtures[0].best.n_floored).any():
        # A floor that lifts every component's density alike leaves the clusters as they are.
        case.refuse(
            case.asked if np.ptp(floored) else ("covariances", "log_likelihood", "bic"),
            "a component hardly varies in some direction, so the fit depends on the floor that a "
            "program puts under its variances",
            "Drop constant, dependent or discrete columns, or use fewer clusters",
        )
    return [Theory(each.space.mistakes, each.mark) for each in mixtures]


@dataclass(frozen=True)
class _Found:
    """A mixture that some fields of the answer stand for."""

    model: Gaussians
    mark: Mark
    source: str
    exact: bool = False
    """Whether the answer gives all of it, or EM had to fill in the rest."""


@dataclass(frozen=True)
class _Mixtures:
    """Measures mixtures of one form of the rows, which it centres and scales as the method does."""

    case: Case
    space: PreparedRows

    def mark(self, given: Given) -> Marks:
        marks, found = self.mark_parameters(given)
        for name in ("responsibilities", "labels"):
            if name in given:
                marks[name], found = self.mark_assignment(name, given[name], found)
        return marks | self.mark_costs(given, found)

    def mark_parameters(self, given: Given) -> tuple[Marks, _Found | None]:
        stated = {name: self.in_units(name, given[name]) for name in _PARAMETERS if name in given}
        marks = {
            name: Mark(False, remark=_INVALID[name])
            for name, value in stated.items()
            if not _is_valid(name, value)
        }
        stated = {name: value for name, value in stated.items() if name not in marks}
        if "weights" in stated:  # or a sum just above 1 would raise the likelihood
            stated["weights"] = stated["weights"] / stated["weights"].sum()
        whole = None
        if len(stated) == len(_PARAMETERS):
            model = self.model_of(stated)
            whole = _Found(model, self.judge("means", model), "parameters", exact=True)
            if whole.mark.fits:
                return dict.fromkeys(stated, whole.mark), whole
        # Each in turn beside those found right, so that one wrong parameter spoils no other.
        right: dict[str, Floats] = {}
        found = None
        for name, value in stated.items():
            model = self.complete(right | {name: value}, given)
            marks[name] = self.judge(name, model)
            if marks[name].fits and (found is None or not marks[name].mistakes):
                right[name], found = value, _Found(model, marks[name], name)
        return marks, whole or found

    def complete(self, fixed: Mapping[str, Floats], given: Given) -> Gaussians:
        """The likeliest mixture with those parameters, from the first start that is good enough."""
        models = []
        for shares in self.starts(fixed, given):
            start = Gaussians.maximising(self.rows, self.kind, shares, fixed)
            models.append(start.improved(fixed, _STEPS, self.case.context))
            if self.best.likelihood - models[-1].likelihood <= _SLACK:
                break
        return max(models, key=lambda model: model.likelihood)

    def starts(self, fixed: Mapping[str, Floats], given: Given) -> Iterator[Floats]:
        name, value = next(iter(fixed.items()))
        yield self.best.shares[:, match_clusters(value, getattr(self.best, name))]
        if "labels" in given and count_clusters(given["labels"]) <= self.count:
            yield self.certain(cluster_numbers(given["labels"], self.count))
        if "means" in fixed:
            distances = [np.square(self.rows - mean).sum(axis=1) for mean in fixed["means"]]
            yield self.certain(np.argmin(distances, axis=0))

    def judge(self, name: str, model: Gaussians) -> Mark:
        shortfall = max(self.best.likelihood - model.likelihood, 0)
        mark = self.case.within(name, shortfall, _SLACK)
        if model.n_collapsed > self.best.n_collapsed:
            return Mark(model.keeps_moments, shortfall).given_that(COLLAPSED)
        if mark.fits or not model.keeps_moments:
            return mark
        gain = model.improved({}, _STEPS, self.case.context).likelihood - model.likelihood
        if gain > max(_SLACK, shortfall / 2):  # else the optimum it is near is the greater fault
            return Mark(True, shortfall).given_that(NOT_CONVERGED)
        # Components that coincide stay so for ever, but are no optimum.
        distinct = count_clusters(model.shares.argmax(axis=1)) == self.count
        return Mark(distinct, shortfall).given_that(LOCAL_OPTIMUM)

    def mark_assignment(
        self, name: str, value: Floats, found: _Found | None
    ) -> tuple[Mark, _Found | None]:
        if name == "labels":
            if (count := count_clusters(value)) > self.count:
                return Mark(False, remark=f"There are {count:,} clusters, not {self.count}."), found
            shares = self.certain(cluster_numbers(value, self.count))
        elif _is_valid(name, value):
            shares = value
        else:
            return Mark(False, remark=_INVALID[name]), found
        if found and found.mark.fits and self.agreement(name, shares, found).fits:
            return found.mark, found
        own = self.implied_by(name, shares)
        if found and found.mark.fits and not own.mark.mistakes:
            return agreeing(own.mark, self.agreement(name, shares, found), found.source), found
        return own.mark, found or own

    def implied_by(self, name: str, shares: Floats) -> _Found:
        labels, known = shares.argmax(axis=1), self.best.shares
        model = Gaussians.maximising(self.rows, self.kind, shares, {})
        if name == "labels" and same_partition(labels, known.argmax(axis=1)):
            order = match_clusters(shares.T, self.certain(known.argmax(axis=1)).T)
            renamed = self.model_of({each: getattr(self.best, each)[order] for each in _PARAMETERS})
            return _Found(renamed, Mark(True, 0.0), name)
        unfinished = bool(np.mean(model.shares.argmax(axis=1) == labels) >= MOSTLY)
        if name == "labels":
            model = model.improved({}, _STEPS, self.case.context)
        found = _Found(model, self.judge(name, model), name)
        if (agreement := self.agreement(name, shares, found)).fits:
            return found
        unfinished &= count_clusters(labels) == self.count
        return replace(found, mark=Mark(unfinished, agreement.error).given_that(NOT_CONVERGED))

    def agreement(self, name: str, shares: Floats, found: _Found) -> Mark:
        expected = found.model.shares
        if name == "responsibilities":
            return self.case.within(name, np.abs(shares - expected).max(), _SHARE_SLACK)
        odds = (shares * expected).sum(axis=1) / expected.max(axis=1)
        moved = float(np.mean(odds < 1))
        doubtful = odds.min() >= (1 - _SHARE_SLACK if found.exact else _DOUBTFUL)
        return Mark(bool(doubtful and moved <= _SHARE_SLACK), moved).or_else(
            [self.case.mark(name, moved)]
        )

    def mark_costs(self, given: Given, found: _Found | None) -> Marks:
        case, exact = self.case, bool(found and found.exact)
        model = found.model if found else self.best
        if exact and model.spectra[0].min() > 0:
            model = replace(model, floor=0)  # the student's own floor may be lower
        total = case.n_rows * (model.likelihood - np.log(self.units).sum())
        slack, marks = 0 if exact else _SLACK, {}
        if "log_likelihood" in given:
            marks["log_likelihood"] = mark_likelihood(
                case, "log_likelihood", given["log_likelihood"], total, slack
            )
        if "bic" in given:
            penalty = case["bic"] + 2 * case["log_likelihood"]
            marks["bic"] = mark_likelihood(case, "bic", (penalty - given["bic"]) / 2, total, slack)
        if "objective" in given:
            gaps = (self.rows - model.means[model.shares.argmax(axis=1)]) * self.units
            cost, floor = float(np.vdot(gaps, gaps)), 1e-12 * case.n_rows * case.spread**2
            plain, mean = (
                case.within("objective", distance(stated, cost, floor), 0 if exact else 1e-2)
                for stated in (given["objective"], given["objective"] * case.n_rows)
            )
            marks["objective"] = plain.or_else([mean.given_that(MEAN_NOT_SUM)])
        if found is None:
            return marks
        return {name: mark.resting_on(found.mark, found.source) for name, mark in marks.items()}

    @property
    def kind(self) -> str:
        return str(self.case.params.covariance)

    @property
    def count(self) -> int:
        return len(self.case["weights"])

    @cached_property
    def units(self) -> Floats:
        if not self.space.mistakes:
            return np.asarray(self.case.reference.state["units"])
        deviations = self.space.matrix.moments.scale(self.case.n_rows)
        return (
            np.full_like(deviations, deviations.mean()) if self.kind == "spherical" else deviations
        )

    @cached_property
    def rows(self) -> Floats:
        return self.space.matrix.rescaled(self.space.matrix.moments.mean, self.units).dense()

    @cached_property
    def best(self) -> Gaussians:
        """The reference; in a mistaken space, the optimum that its labels lead to there."""
        if self.space.mistakes:
            shares = self.certain(self.case["labels"])
            start = Gaussians.maximising(self.rows, self.kind, shares, {})
            return start.improved({}, _STEPS, self.case.context)
        return self.model_of({name: self.in_units(name, self.case[name]) for name in _PARAMETERS})

    def model_of(self, parts: Mapping[str, Floats]) -> Gaussians:
        return Gaussians(
            self.rows, self.kind, parts["means"], parts["covariances"], parts["weights"]
        )

    def certain(self, labels: Integers) -> Floats:
        return np.equal.outer(labels, np.arange(self.count)).astype(np.float64)

    def in_units(self, name: str, value: Floats) -> Floats:
        """A parameter for the scaled rows, with a covariance for every component."""
        if name == "means":
            return (value - self.space.matrix.moments.mean) / self.units
        if name == "weights":
            return value
        if self.kind in ("diag", "spherical"):
            return value.reshape(self.count, -1) / self.units**2
        matrices = value / np.outer(self.units, self.units)
        return np.broadcast_to(matrices, (self.count, *matrices.shape[-2:]))


def _is_valid(name: str, value: Floats) -> bool:
    if not np.abs(value).max() < 1e100:
        return name == "means" and bool(np.abs(value).max() < 1e140)
    if name == "means":
        return True
    if name != "covariances":
        return bool(value.min() >= 0 and np.abs(value.sum(axis=-1) - 1).max() <= 1e-2)
    if value.ndim == 2:
        return bool(value.min() >= 0)
    rounding = max(1e-3 * np.abs(value).max(), VARIANCE_FLOOR)
    return bool(max(np.abs(value - value.mT).max(), -np.linalg.eigvalsh(value).min()) <= rounding)
