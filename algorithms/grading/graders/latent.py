"""Grading DRLV and factor analysis: up to rotation, by subspace and likelihood."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.data.matrix import Matrix
from algorithms.grading import mistakes, reconstruction
from algorithms.grading.case import Case, PreparedRows, spread_of
from algorithms.grading.distance import distance
from algorithms.grading.graders.factor_models import FactorModel
from algorithms.grading.likelihood import mark_likelihood
from algorithms.grading.marks import Given, Mark, Marks, Theory, agreeing
from algorithms.numerics import linalg


@dataclass(frozen=True)
class _Family:
    """A method's field names, and what sound runs of it may lose in a row's log-likelihood."""

    loadings: str
    noise: str
    centre: str
    subspace_slack: float
    length_slack: float
    """Per component."""
    noise_slack: float


# EM finds the subspace in a few steps, but after ten the lengths still depend on the start.
_DRLV = _Family("A", "eta", "b", subspace_slack=0.002, length_slack=0.06, noise_slack=0.01)
_FACTORS = _Family("loadings", "uniquenesses", "mean", 0.005, length_slack=0.005, noise_slack=0.005)

# Beyond this loss per component, parameters are not what any unfinished run would leave.
_UNFINISHED = 0.5
# Relative differences between codes and the parameters that they are said to come from: when all
# of those are given, which allows codes from one E step earlier; and when some are inferred.
_EXACT_SLACK, _INFERRED_SLACK = 2e-3, 5e-2
# Noise under this share of the variance is within the rounding of an answer.
_NEGLIGIBLE = 1e-8


def theories(case: Case) -> list[Theory]:
    if _DRLV.noise in case.reference.fields:
        return [Theory(each.mistakes, _Models(case, each, _DRLV).mark) for each in case.spaces]
    models = _Models(case, case.spaces[0], _FACTORS)
    if models.space.matrix.moments.constant.any():
        case.refuse(
            ["log_likelihood"],
            "a constant column makes the likelihood infinite, and programs differ in avoiding that",
            "Drop the constant columns, or grade other fields",
        )

    def in_own_units(given: Given) -> Marks:
        scale = case["scale"]
        divisors = {_FACTORS.loadings: scale[:, None], _FACTORS.noise: scale**2}
        return models.mark({name: value / divisors.get(name, 1) for name, value in given.items()})

    return [Theory((), models.mark), Theory((mistakes.NOT_STANDARDIZED,), in_own_units)]


@dataclass(frozen=True)
class _Models:
    case: Case
    space: PreparedRows
    family: _Family

    def mark(self, given: Given) -> Marks:
        case, family, marks = self.case, self.family, {}
        if (centre := given.get(family.centre)) is not None:
            mean, spread = self.space.matrix.moments.mean, spread_of(self.space.matrix)
            marks[family.centre] = case.compare_place(family.centre, centre, mean, spread).or_else(
                [Mark(not centre.any()).given_that(mistakes.NOT_CENTERED)]
            )
        # The model that the answer stands for so far, and the field that vouches for it.
        model, source, exact = self.best, None, False
        noise = self.variances(given[family.noise]) if family.noise in given else None
        if (loadings := given.get(family.loadings)) is not None:
            source = family.loadings
            marks[source], model = self.judge_loadings(source, loadings, noise)
        if family.noise in given:
            beside = model if source and marks[source].fits else None
            marks[family.noise] = self.mark_noise(given[family.noise], beside)
            if noise is not None and source:
                model, exact = replace(model, noise=noise), True
                source = source if _is_worse(marks[source], marks[family.noise]) else family.noise
        if (codes := given.get("embedding")) is not None:
            alone, implied = self.judge_codes(codes)
            if source is None:
                marks["embedding"], model, source = alone, implied, "embedding"
            elif (together := self.mark_codes(codes, model, exact)).fits:
                marks["embedding"] = together.resting_on(marks[source], source)
            else:
                clear = marks[source].fits and not marks[source].mistakes
                marks["embedding"] = agreeing(alone, together, source) if clear else alone
        costs = self.mark_costs(given, model, exact)
        if source:
            costs = {name: mark.resting_on(marks[source], source) for name, mark in costs.items()}
        return marks | costs

    def judge_loadings(
        self, name: str, loadings: Floats, noise: Floats | None = None
    ) -> tuple[Mark, FactorModel]:
        """With whatever noise suits them best, so that a wrong noise does not spoil them."""
        starts = [self.best.noise] if noise is None else [self.best.noise, noise]
        model = max(
            (
                replace(
                    self.best, loadings=loadings, noise=np.maximum(each, self.floor)
                ).with_best_noise(self.floor)
                for each in starts
            ),
            key=lambda each: each.likelihood,
        )
        count, loss = loadings.shape[1], self.loss(model)
        polished = model.with_best_lengths().with_best_noise(self.floor).with_best_lengths()
        subspace = self.case.within(name, self.loss(polished), self.family.subspace_slack)
        mark = self.case.within(name, loss, self.family.length_slack * count)
        if subspace.fits and mark.fits:
            return mark, model
        if (
            not model.isotropic
            and model.is_stationary
            and model.likelihood > polished.likelihood - 1e-4
        ):
            return Mark(True, loss).given_that(mistakes.LOCAL_OPTIMUM), model
        near = self.loss(polished) <= _UNFINISHED / 10 and loss <= _UNFINISHED * count
        return Mark(near, loss).given_that(mistakes.NOT_CONVERGED), model

    def mark_noise(self, value: Floats, beside: FactorModel | None) -> Mark:
        name = self.family.noise

        def judge(stated: Floats) -> Mark:
            if (noise := self.variances(stated)) is None:
                return Mark(False, remark=f"{name} must be above zero.")
            model = replace(beside or self.best, noise=np.maximum(noise, self.floor))
            if beside is None:
                loss = self.loss(model.with_best_lengths())
            else:  # the reference may itself have stopped early
                loss = min(self.loss(model), max(beside.likelihood - model.likelihood, 0))
            return self.case.within(name, loss, self.family.noise_slack)

        mark = judge(value)
        unfinished = Mark(mark.error is not None and mark.error <= _UNFINISHED)
        slips = [judge(np.sqrt(value)).given_that(mistakes.VARIANCE_NOT_DEVIATION)]
        return mark.or_else(
            [*(slips if self.best.isotropic else []), unfinished.given_that(mistakes.NOT_CONVERGED)]
        )

    def judge_codes(self, codes: Floats) -> tuple[Mark, FactorModel]:
        """Codes alone: at an optimum, the loadings are the covariance of the rows with them."""
        loadings = self.best.rows.transposed_times(codes) / len(codes)
        mark, model = self.judge_loadings("embedding", loadings)
        own = model.rows.times(model.encoder)
        linear = distance(codes, own @ np.linalg.lstsq(own, codes)[0])
        if mark.mistakes or not self.case.within("embedding", linear, _INFERRED_SLACK).fits:
            mark = Mark(False, max(linear, mark.error or 0))
        known = self.best.rows.times(self.best.encoder)
        left, _, right = linalg.svd(known.T @ codes)
        if (same := self.case.compare("embedding", codes, known @ left @ right)).fits:
            return same, replace(self.best, loadings=self.best.loadings @ left @ right)
        return mark, model

    def mark_codes(self, codes: Floats, model: FactorModel, exact: bool) -> Mark:
        expected = model.rows.times(model.encoder)
        # Correlations are the same for either ddof, but scores are not.
        gains = self.case.free_gains if model.isotropic else (1, 1 / self.case.ddof_gain)
        error = min(distance(codes, gain * expected) for gain in gains)
        return self.case.within("embedding", error, _EXACT_SLACK if exact else _INFERRED_SLACK)

    def mark_costs(self, given: Given, model: FactorModel, exact: bool) -> Marks:
        case, marks = self.case, {}
        if (stated := given.get("log_likelihood")) is not None:
            total = case.n_rows * (model.likelihood - np.log(self.scale).sum())
            slack = 0 if exact else self.family.noise_slack
            marks["log_likelihood"] = mark_likelihood(case, "log_likelihood", stated, total, slack)
            if model.noise.max() <= self.floor:  # an exact fit, whose likelihood is all rounding
                marks["log_likelihood"] = Mark(bool(stated >= case.n_rows * self.bar))
        if given.keys() & reconstruction.NAMES:

            def rebuild(rows: slice) -> Floats:
                decoded = model.rows.block(rows) @ model.encoder @ model.loadings.T
                mean = self.space.matrix.moments.mean
                return self.space.preparation.undo(decoded * self.scale + mean)

            slack = _EXACT_SLACK / 10 if exact else _EXACT_SLACK * (2 if model.isotropic else 10)
            marks |= reconstruction.mark_reconstruction(case, given, rebuild, slack)
        return marks

    def variances(self, stated: Floats) -> Floats | None:
        """The noise field as a variance for each column; None if it cannot be one."""
        if stated.ndim == 0:
            return np.broadcast_to(stated**2, len(self.scale)) if stated > 0 else None
        # That of a constant column, or of one that the factors explain, may be given as 0.
        return np.maximum(stated, _NEGLIGIBLE) if np.all(stated >= 0) else None

    def loss(self, model: FactorModel) -> float:
        return float(np.maximum(self.bar - model.likelihood, 0))

    @cached_property
    def fields(self) -> Any:
        return self.space.fit() if self.space.mistakes else self.case

    @cached_property
    def scale(self) -> Floats:
        return self.case["scale"] if self.family is _FACTORS else np.ones(len(self.case["b"]))

    @cached_property
    def best(self) -> FactorModel:
        matrix, noise = self.space.matrix, np.asarray(self.fields[self.family.noise])
        rows: Matrix = matrix.rescaled(matrix.moments.mean, self.scale)
        variances = self.variances(noise)
        assert variances is not None
        return FactorModel(rows, self.fields[self.family.loadings], variances, noise.ndim == 0)

    @cached_property
    def floor(self) -> float:
        return _NEGLIGIBLE * float(np.max(self.best.rows.moments.squares)) / self.case.n_rows

    @cached_property
    def bar(self) -> float:
        return replace(self.best, noise=np.maximum(self.best.noise, self.floor)).likelihood


def _is_worse(one: Mark, other: Mark) -> bool:
    return (not one.fits, len(one.mistakes)) >= (not other.fits, len(other.mistakes))
