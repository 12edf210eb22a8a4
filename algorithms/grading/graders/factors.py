"""Grading factor analysis: up to rotation, by likelihood."""

from dataclasses import replace

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.grading import mistakes
from algorithms.grading.case import Case
from algorithms.grading.graders.factor_models import FactorModel
from algorithms.grading.graders.latent import LatentModels
from algorithms.grading.likelihood import mark_likelihood
from algorithms.grading.marks import Given, Mark, Marks, Theory

# What sound runs may lose in a row's log-likelihood; for the loadings' lengths, per factor.
_SLACK = 0.005
# Beyond this loss per factor, parameters are not what any unfinished run would leave.
_UNFINISHED = 0.5


def theories(case: Case) -> list[Theory]:
    models = _Factors(case, case.spaces[0])
    if models.space.matrix.moments.constant.any():
        case.refuse(
            ["log_likelihood"],
            "a constant column makes the likelihood infinite, and programs differ in avoiding that",
            "Drop the constant columns, or grade other fields",
        )

    def in_own_units(given: Given) -> Marks:
        divisors = {models.LOADINGS: models.scale[:, None], models.NOISE: models.scale**2}
        return models.mark({name: value / divisors.get(name, 1) for name, value in given.items()})

    return [Theory((), models.mark), Theory((mistakes.NOT_STANDARDIZED,), in_own_units)]


class _Factors(LatentModels):
    LOADINGS, NOISE, CENTRE = "loadings", "uniquenesses", "mean"

    @property
    def scale(self) -> Floats:
        return np.asarray(self.case["scale"])

    def judge_loadings(
        self, name: str, loadings: Floats, noise: Floats | None = None
    ) -> tuple[Mark, FactorModel]:
        model = self.with_best_noise(loadings, noise)
        count, loss, polished = loadings.shape[1], self.loss(model), self.polished(model)
        mark = self.case.within(name, loss, _SLACK * count)
        if mark.fits and self.case.within(name, self.loss(polished), _SLACK).fits:
            return mark, model
        if model.is_stationary and model.likelihood > polished.likelihood - 1e-4:
            return Mark(True, loss).given_that(mistakes.LOCAL_OPTIMUM), model
        near = self.loss(polished) <= _UNFINISHED / 10 and loss <= _UNFINISHED * count
        return Mark(near, loss).given_that(mistakes.NOT_CONVERGED), model

    def mark_noise(self, value: Floats, beside: FactorModel | None) -> Mark:
        if (noise := self.variances(value)) is None:
            return Mark(False, remark=f"{self.NOISE} must be above zero.")
        model = replace(beside or self.best, noise=np.maximum(noise, self.floor))
        if beside is None:
            loss = self.loss(model.with_best_lengths())
        else:  # the reference may itself have stopped early
            loss = min(self.loss(model), max(beside.likelihood - model.likelihood, 0))
        unfinished = Mark(loss <= _UNFINISHED).given_that(mistakes.NOT_CONVERGED)
        return self.case.within(self.NOISE, loss, _SLACK).or_else([unfinished])

    def mark_likelihood(self, stated: Floats, model: FactorModel, slack: float) -> Mark:
        """A program that standardises the rows itself states the likelihood of those."""
        case, is_prepared = self.case, self.case.steps.standardize
        slip = mistakes.DDOF if is_prepared else mistakes.STANDARDIZED_LIKELIHOOD

        def of_standardised(gain: float) -> Mark:
            rescaled = replace(
                model, rows=model.rows.rescaled(None, np.full_like(self.scale, gain))
            )
            return mark_likelihood(
                case, "log_likelihood", stated, case.n_rows * rescaled.likelihood, slack
            )

        unbiased = of_standardised(case.ddof_gain)
        others = [
            unbiased if is_prepared else unbiased.given_that(slip),
            of_standardised(1).given_that(slip),
        ]
        return super().mark_likelihood(stated, model, slack).or_else(others)
