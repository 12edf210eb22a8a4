"""EM for a Gaussian mixture as an `Iteration`, and the marks of an answer from a given start."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.grading import mistakes
from algorithms.grading.clusters import cluster_numbers, match_clusters, same_partition
from algorithms.grading.distance import distance
from algorithms.grading.graders.gaussians import Gaussians
from algorithms.grading.iteration import Iteration, Parameters, Replay, Schedule
from algorithms.grading.likelihood import mark_likelihood
from algorithms.grading.marks import Given, Mark, Marks
from algorithms.grading.mistakes import Mistake

EARLY_STOP = 1e-3
"""The gain in a row's mean log-likelihood at which scikit-learn stops by default."""
# The 1e-6 that many programs add to each variance moves responsibilities by up to this much.
_SHARE_SLACK = 2e-3


class MixtureSteps(Iteration):
    """It works on the rows centred and scaled, as the method does."""

    PARAMETERS = ("means", "covariances", "weights")

    @property
    def wrong_updates(self) -> Sequence[Mistake]:
        possible = {
            mistakes.FIXED_WEIGHTS: True,
            mistakes.WEIGHTS_LEFT_OUT: True,
            mistakes.HARD_ASSIGNMENT: True,
            mistakes.FIXED_COVARIANCES: True,
            mistakes.NO_HALF: True,
            mistakes.NO_DETERMINANT: self.kind != "tied",
            mistakes.COVARIANCE_OVER_ALL_ROWS: self.kind != "tied",
            mistakes.DIAGONAL_COVARIANCE: self.has_matrices and self.rows.shape[1] > 1,
            # These end at or beside the right optimum, and so matter only on the way to it.
            mistakes.STALE_MEANS: self.case.params.init is not None,
            mistakes.UNBIASED_COVARIANCE: self.case.params.init is not None and self.kind != "tied",
        }
        return [mistake for mistake, is_possible in possible.items() if is_possible]

    @property
    def given_schedule(self) -> Schedule | None:
        case, params = self.case, self.case.params
        if params.init is None:
            return None
        start = {name: np.array(value) for name, value in params.init}
        start["weights"] /= start["weights"].sum()
        fewest = len(case["costs"])
        if not (case.states("max_iterations") or case.states("tol")):
            slow = np.flatnonzero(-np.diff(case["costs"]) < EARLY_STOP * case.n_rows)
            fewest = int(slow[0]) + 1 if len(slow) else fewest
        return Schedule({"given": start}, range(fewest, params.max_iterations + 1))

    def step(self, parameters: Parameters, mistake: Mistake | None = None) -> Parameters:
        return self.parameters_of(self.model_of(parameters).stepped(mistake))

    def sound_steps(self, parameters: Parameters) -> list[Parameters]:
        model = self.model_of(parameters)
        right, unbiased = (
            self.parameters_of(model.stepped(each)) for each in (None, mistakes.UNBIASED_COVARIANCE)
        )
        # Whatever constant the answer may add to every variance.
        excess = parameters["covariances"] - right["covariances"]
        ridge = np.median(excess.diagonal(axis1=-2, axis2=-1) if self.has_matrices else excess)
        regularised = self.with_ridge(right, max(float(ridge), 0))
        return [right, regularised, *([] if self.kind == "tied" else [unbiased])]

    def with_ridge(self, parameters: Parameters, ridge: float) -> Parameters:
        identity = np.eye(self.rows.shape[1]) if self.has_matrices else 1
        return {**parameters, "covariances": parameters["covariances"] + ridge * identity}

    def gap(self, one: Parameters, other: Parameters) -> float:
        gaps = [self.scaled(n, one[n]) - self.scaled(n, other[n]) for n in self.PARAMETERS]
        return float(np.max([np.abs(each).max() for each in gaps]))

    def orientations(self, given: Given, replay: Replay) -> Iterator[Replay]:
        yield replay
        numbered = [n for n in self.PARAMETERS if n != "covariances" or self.kind != "tied"]
        if name := next((each for each in numbered if each in given), None):
            order = match_clusters(given[name], replay.parameters[name])
            now, before = ({**each, **{n: each[n][order] for n in numbered}} for each in replay[:2])
            yield Replay(now, before, replay.mistake)

    def mark_parameter(self, name: str, value: Floats, expected: Floats) -> Mark:
        if name == "means":
            return self.case.compare_place(name, value, expected, self.case.spread)
        return self.case.compare(name, value, expected)

    def mark_consequences(self, given: Given, replay: Replay) -> Marks:
        last, before = (
            self.mark_model(given, self.model_of(each), replay.mistake) for each in replay[:2]
        )
        return {name: mark.or_else([before[name]]) for name, mark in last.items()}

    def mark_model(self, given: Given, model: Gaussians, mistake: Mistake | None) -> Marks:
        marks = self.mark_costs(given, model)
        forms = [model.responsibilities, model.responsibilities_with(mistake)]
        if (stated := given.get("responsibilities")) is not None:
            error = min(np.abs(stated - shares).max() for shares in forms)
            marks["responsibilities"] = self.case.within("responsibilities", error, _SHARE_SLACK)
        if "labels" in given:
            labels, rows = cluster_numbers(given["labels"], self.count), np.arange(len(self.rows))
            is_numbered = any(name in given for name in self.PARAMETERS)
            error = 1.0
            for shares in forms if labels.max() < self.count else ():
                is_renamed = not is_numbered and same_partition(labels, shares.argmax(axis=1))
                behind = shares.max(axis=1) - shares[rows, labels]
                error = min(error, 0 if is_renamed else float(np.mean(behind > _SHARE_SLACK)))
            marks["labels"] = self.case.mark("labels", error)
        return marks

    def mark_costs(self, given: Given, model: Gaussians, slack: float = 0) -> Marks:
        """`slack` is the difference allowed in a row's mean log-likelihood."""
        case, total, marks = self.case, self.log_likelihood(model), {}
        if "log_likelihood" in given:
            marks["log_likelihood"] = mark_likelihood(
                case, "log_likelihood", given["log_likelihood"], total, slack
            )
        if "bic" in given:
            marks["bic"] = mark_likelihood(
                case, "bic", (self.penalty - given["bic"]) / 2, total, slack
            )
        if "objective" in given:
            cost, floor = self.objective(model), 1e-12 * case.n_rows * case.spread**2
            plain, mean = (
                case.within("objective", distance(stated, cost, floor), 2 * slack)
                for stated in (given["objective"], given["objective"] * case.n_rows)
            )
            marks["objective"] = plain.or_else([mean.given_that(mistakes.MEAN_NOT_SUM)])
        return marks

    def fields(self, parameters: Parameters) -> dict[str, Any]:
        model = self.model_of(parameters)
        return {
            **parameters,
            "labels": model.responsibilities.argmax(axis=1),
            "responsibilities": model.responsibilities,
            "log_likelihood": self.log_likelihood(model),
            "bic": self.penalty - 2 * self.log_likelihood(model),
            "objective": self.objective(model),
        }

    def random_start(self, random: np.random.Generator) -> Parameters:
        """Some rows as the means, each with the covariance of all rows."""
        even = np.full((len(self.rows), self.count), 1 / self.count)
        means = self.rows[random.choice(len(self.rows), self.count, replace=False)]
        whole = Gaussians.maximising(self.rows, self.kind, even, {})
        return self.parameters_of(replace(whole, means=means))

    # Measures.

    def log_likelihood(self, model: Gaussians) -> float:
        """The total, for the rows in their own units."""
        return float(self.case.n_rows * (model.likelihood - np.log(self.units).sum()))

    def objective(self, model: Gaussians) -> float:
        gaps = (self.rows - model.means[model.responsibilities.argmax(axis=1)]) * self.units
        return float(np.vdot(gaps, gaps))

    @property
    def penalty(self) -> float:
        """What BIC adds for the free parameters."""
        return float(self.case["bic"] + 2 * self.case["log_likelihood"])

    @property
    def kind(self) -> str:
        return str(self.case.params.covariance)

    @property
    def has_matrices(self) -> bool:
        return self.kind in ("full", "tied")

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

    def model_of(self, parameters: Mapping[str, Any]) -> Gaussians:
        means, covariances, weights = (self.scaled(n, parameters[n]) for n in self.PARAMETERS)
        return Gaussians(self.rows, self.kind, means, covariances, weights)

    def parameters_of(self, model: Gaussians) -> Parameters:
        scale = np.outer(self.units, self.units) if self.has_matrices else self.units**2
        covariances = model.covariances * scale
        shared = {"tied": covariances[0], "spherical": covariances[:, 0]}
        return {
            "means": model.means * self.units + self.space.matrix.moments.mean,
            "covariances": shared.get(self.kind, covariances),
            "weights": model.weights,
        }

    def scaled(self, name: str, value: Floats) -> Floats:
        """A parameter for the scaled rows, with a covariance for every component."""
        if name == "means":
            return (value - self.space.matrix.moments.mean) / self.units
        if name == "weights":
            return value
        if not self.has_matrices:
            return value.reshape(self.count, -1) / self.units**2
        matrices = value / np.outer(self.units, self.units)
        return np.broadcast_to(matrices, (self.count, *matrices.shape[-2:]))
