"""Grading a Gaussian mixture up to renaming: exactly from a given start, else by likelihood."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.data.table import LARGEST_VALUE
from algorithms.grading.case import Case
from algorithms.grading.clusters import (
    cluster_numbers,
    count_clusters,
    match_clusters,
    same_partition,
)
from algorithms.grading.graders.gaussians import VARIANCE_FLOOR, Gaussians
from algorithms.grading.graders.mixture_steps import EARLY_STOP, MixtureSteps
from algorithms.grading.iteration import Replay
from algorithms.grading.marks import Given, Mark, Marks, Theory, agreeing, count_fitting
from algorithms.grading.mistakes import (
    COLLAPSED,
    DIAGONAL_COVARIANCE,
    FIXED_COVARIANCES,
    LOCAL_OPTIMUM,
    NOT_CONVERGED,
)
from algorithms.methods.clustering.gmm_start import GmmStart

# Sound programs stop EM at different points. They differ by less than this in a row's mean
# log-likelihood, and in a responsibility; and disagree on a label only where it is this likely.
_SLACK, _SHARE_SLACK, _DOUBTFUL = 5e-3, 0.1, 0.1
# After an early stop, the next step can gain somewhat more than the last did.
_BARELY = 2 * EARLY_STOP
_STEPS, _FEWEST_ROWS = 200, 1.5
_MOVES_ON = "EM does not end at these {name}: it would move on from them to others."
_INVALID = {
    "means": "These lie too far from the rows to be their means.",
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


class _Mixtures(MixtureSteps):
    def mark(self, given: Given) -> Marks:
        if schedule := self.given_schedule:
            return self.mark_from_given_start(given, schedule)
        marks, found = self.mark_parameters(given)
        for name in ("responsibilities", "labels"):
            if name in given:
                marks[name], found = self.mark_assignment(name, given[name], found)
        if found is None:
            return marks | self.mark_costs(given, self.best, _SLACK)
        model, slack = found.model, _SLACK
        if found.exact:
            # The stated cost may be that of the last E step, under a floor lower than ours.
            slack = 3 * abs(model.stepped().likelihood - model.likelihood)
            model = replace(model, floor=0) if model.spectra[0].min() > 0 else model
        costs = self.mark_costs(given, model, min(slack, _SLACK))
        return marks | {n: mark.resting_on(found.mark, found.source) for n, mark in costs.items()}

    def mark_parameters(self, given: Given) -> tuple[Marks, _Found | None]:
        stated = {name: given[name] for name in self.PARAMETERS if name in given}
        marks = {
            name: Mark(False, remark=_INVALID[name])
            for name, value in stated.items()
            if not _is_valid(name, self.scaled(name, value))
        }
        stated = {name: value for name, value in stated.items() if name not in marks}
        if stated and not marks and (same := self.as_reference(stated)):
            return dict.fromkeys(stated, same.mark), same
        if "weights" in stated:  # or a sum just above 1 would raise the likelihood
            stated["weights"] = stated["weights"] / stated["weights"].sum()
        whole = None
        if len(stated) == len(self.PARAMETERS):
            model = self.model_of(stated)
            # Any wrong covariances stay put under an update that leaves them. Starts are all alike.
            are_alike = not np.ptp(model.covariances, axis=0).any()
            updates = [
                each for each in self.wrong_updates if are_alike or each != FIXED_COVARIANCES
            ]
            mark = self.blamed(
                self.judge("means", model), stated, updates, self.rounding_gap(stated)
            )
            if not are_alike and self.lacks_correlations(model):
                mark = Mark(True, mark.error).given_that(DIAGONAL_COVARIANCE)
            whole = _Found(model, mark, "parameters", exact=True)
            if mark.fits or mark.remark:
                return dict.fromkeys(stated, mark), whole
        # Each in turn beside those found right, so that one wrong parameter spoils no other.
        right: dict[str, Floats] = {}
        found = None
        for name, value in stated.items():
            fixed = right | {name: self.scaled(name, value)}
            model = self.complete(fixed, given)
            marks[name] = self.judge(name, model)
            if whole and marks[name].mistakes not in ((), (COLLAPSED,)):
                # A stop on the way, or at another optimum, would have explained the whole.
                marks[name] = Mark(False, marks[name].error)
            if marks[name].fits and (found is None or not marks[name].mistakes):
                right, found = fixed, _Found(model, marks[name], name)
        return marks, whole or found

    def as_reference(self, stated: Given) -> _Found | None:
        """The reference in the answer's numbering, if these are its parameters."""
        if self.space.mistakes:
            return None
        known = {name: self.case[name] for name in self.PARAMETERS}
        marks, renumbered = self.mark_replayed_parameters(stated, Replay(known, known))
        if count_fitting(marks) < len(marks):
            return None
        error = max(mark.error or 0 for mark in marks.values())
        is_whole = len(stated) == len(known)
        source = "parameters" if is_whole else next(iter(stated))
        return _Found(self.model_of(renumbered.parameters), Mark(True, error), source, is_whole)

    def lacks_correlations(self, model: Gaussians) -> bool:
        """Whether its matrices are diagonal, and a right step's clearly are not."""
        if not self.has_matrices or np.triu(model.covariances, 1).any():
            return False
        lost = np.triu(model.stepped().covariances, 1) * np.outer(self.units, self.units)
        largest = np.abs(self.parameters_of(model)["covariances"]).max()
        return bool(np.abs(lost).max() > 10 * self.case.tolerance("covariances") * largest)

    def rounding_gap(self, stated: Given) -> float:
        """How far the rounding of these parameters could have moved them."""
        units = {n: self.case.rounding.get(n, 0) * np.abs(v).max() for n, v in stated.items()}
        return self.gap(stated, {name: stated[name] + unit for name, unit in units.items()})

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
        yield self.best.responsibilities[:, match_clusters(value, getattr(self.best, name))]
        if "labels" in given and count_clusters(given["labels"]) <= self.count:
            yield self.one_hot(cluster_numbers(given["labels"], self.count))
        if "means" in fixed:
            distances = [np.square(self.rows - mean).sum(axis=1) for mean in fixed["means"]]
            yield self.one_hot(np.argmin(distances, axis=0))

    def judge(self, name: str, model: Gaussians) -> Mark:
        shortfall = max(self.best.likelihood - model.likelihood, 0)
        if model.n_collapsed > self.best.n_collapsed:
            # Sound runs do end with a component on a handful of rows, and restarts then prefer it.
            is_sound = model.responsibilities.sum(axis=0).min() > _FEWEST_ROWS and self.is_good(
                name, shortfall
            )
            mark = Mark(model.keeps_moments, shortfall)
            return mark if is_sound else mark.given_that(COLLAPSED)
        if self.case.mark(name, shortfall).fits:
            return Mark(True, shortfall)
        ends = map(self.model_of, self.sound_steps(self.parameters_of(model)))
        gain = min(abs(each.likelihood - model.likelihood) for each in ends)
        is_rounded = any(self.case.rounding.get(each) for each in self.PARAMETERS)
        settled = self.case.within(name, gain, _SLACK if is_rounded else _BARELY).fits
        # Components that coincide stay so for ever, but are no optimum.
        distinct = count_clusters(model.responsibilities.argmax(axis=1)) >= min(self.count, 2)
        if (settled or not self.case["converged"]) and distinct and self.is_good(name, shortfall):
            return Mark(True, shortfall)
        if not (distinct and model.keeps_moments):
            return Mark(False, shortfall)
        end = model.improved({}, _STEPS, self.case.context)
        is_optimum = settled and end.likelihood - model.likelihood <= 2 * _SLACK
        return Mark(True, shortfall).given_that(LOCAL_OPTIMUM if is_optimum else NOT_CONVERGED)

    def is_good(self, name: str, shortfall: float) -> bool:
        """Whether a likelihood so far under the reference's is one that sound runs reach."""
        if self.case.within(name, shortfall, _SLACK).fits:
            return True

        def from_kmeans(seed: int) -> float:
            return -float(self.space.fit(seed, restarts=1, tol=EARLY_STOP)["log_likelihood"])

        def from_rows(seed: int) -> float:
            start = self.random_start(self.case.context.random("sound runs", seed))
            init = GmmStart.model_construct(**{n: each.tolist() for n, each in start.items()})
            return -float(self.space.fit(init=init, tol=EARLY_STOP / 10)["log_likelihood"])

        usual = self.log_likelihood(self.best) + self.typical_cost(from_kmeans, from_rows)
        return self.case.within(name, shortfall, usual / self.case.n_rows + _SLACK).fits

    def mark_assignment(
        self, name: str, value: Floats, found: _Found | None
    ) -> tuple[Mark, _Found | None]:
        if name == "labels":
            if (count := count_clusters(value)) > self.count:
                return Mark(False, remark=f"There are {count:,} clusters, not {self.count}."), found
            shares = self.one_hot(cluster_numbers(value, self.count))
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
        labels, known = shares.argmax(axis=1), self.best.responsibilities
        if name == "labels" and same_partition(labels, known.argmax(axis=1)):
            order = match_clusters(shares.T, self.one_hot(known.argmax(axis=1)).T)
            parts = {each: getattr(self.best, each)[order] for each in self.PARAMETERS}
            return _Found(replace(self.best, **parts), Mark(True, 0.0), name)
        model = Gaussians.maximising(self.rows, self.kind, shares, {})
        if name == "labels":  # as far as the earliest sound stop
            model = model.improved({}, _STEPS, self.case.context, EARLY_STOP)
        found = _Found(model, self.judge(name, model), name)
        if (agreement := self.agreement(name, shares, found)).fits:
            return found
        return replace(found, mark=Mark(False, agreement.error, _MOVES_ON.format(name=name)))

    def agreement(self, name: str, shares: Floats, found: _Found) -> Mark:
        expected = found.model.responsibilities
        if name == "responsibilities":
            return self.case.within(name, np.abs(shares - expected).max(), _SHARE_SLACK)
        odds = (shares * expected).sum(axis=1) / expected.max(axis=1)
        moved = float(np.mean(odds < 1))
        if found.exact:
            fits = odds.min() >= 1 - _SHARE_SLACK and moved <= _SHARE_SLACK
        else:  # the more the components overlap, the less the labels say of where they are
            overlap = np.mean(expected.max(axis=1) < 1 - _DOUBTFUL)
            fits = (
                moved <= max(_SHARE_SLACK, overlap / 2)
                and np.mean(odds < _DOUBTFUL) <= overlap / 20
            )
        return Mark(bool(fits), moved).or_else([self.case.mark(name, moved)])

    @cached_property
    def best(self) -> Gaussians:
        """The reference; in a mistaken space, the optimum that its labels lead to there."""
        if self.space.mistakes:
            start = Gaussians.maximising(
                self.rows, self.kind, self.one_hot(self.case["labels"]), {}
            )
            return start.improved({}, _STEPS, self.case.context)
        return self.model_of(self.case.reference.fields)

    def one_hot(self, labels: Integers) -> Floats:
        return np.equal.outer(labels, np.arange(self.count)).astype(np.float64)


def _is_valid(name: str, value: Floats) -> bool:
    if name == "means":  # within this, their squares stay finite
        return bool(np.abs(value).max() < 1e140)
    if not np.abs(value).max() < LARGEST_VALUE:
        return False
    if name != "covariances":
        return bool(value.min() >= 0 and np.abs(value.sum(axis=-1) - 1).max() <= 1e-2)
    if value.ndim == 2:
        return bool(value.min() >= 0)
    rounding = max(1e-3 * np.abs(value).max(), VARIANCE_FLOOR)
    return bool(max(np.abs(value - value.mT).max(), -np.linalg.eigvalsh(value).min()) <= rounding)
