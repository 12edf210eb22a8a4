"""What grading DRLV and factor analysis share: loadings, noise, and what follows from them."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.grading import mistakes, reconstruction
from algorithms.grading.case import Case, PreparedRows, spread_of
from algorithms.grading.distance import distance
from algorithms.grading.graders.factor_models import FactorModel
from algorithms.grading.likelihood import mark_likelihood
from algorithms.grading.marks import Given, Mark, Marks, agreeing
from algorithms.numerics import linalg

# Relative differences between codes and the parameters that they are said to come from: when all
# of those are given, and when some are inferred.
_EXACT_SLACK, _INFERRED_SLACK = 2e-3, 5e-2
# The same for a row's log-likelihood, when some are inferred.
_LIKELIHOOD_SLACK = 1e-2
# Many programs return what their last E step found. That step is taken to have been at most this
# many times as long as the next would be.
_LAST_STEP = 3
# Noise under this share of the variance is within the rounding of an answer.
_NEGLIGIBLE = 1e-8


@dataclass(frozen=True)
class LatentModels(ABC):
    """Measures answers of the form x ~ N(b, AAᵀ + Ψ) on one form of the rows, up to rotation."""

    case: Case
    space: PreparedRows

    # The method's names for A, Ψ and b.
    LOADINGS: ClassVar[str]
    NOISE: ClassVar[str]
    CENTRE: ClassVar[str]

    @abstractmethod
    def judge_loadings(
        self, name: str, loadings: Floats, noise: Floats | None = None
    ) -> tuple[Mark, FactorModel]:
        """With whatever noise suits them best, so that a wrong noise does not spoil them."""

    @abstractmethod
    def mark_noise(self, value: Floats, beside: FactorModel | None) -> Mark:
        """`beside` holds the answer's loadings, if they are right."""

    @property
    @abstractmethod
    def scale(self) -> Floats:
        """What the method divides each column by."""

    def mark(self, given: Given) -> Marks:
        marks = self.mark_centre(given)
        # The model that the answer stands for so far, and the field that vouches for it.
        model, source, exact = self.best, None, False
        stated = given.get(self.NOISE)
        if (loadings := given.get(self.LOADINGS)) is not None:
            source, noise = self.LOADINGS, None if stated is None else self.variances(stated)
            marks[source], model = self.judge_loadings(source, loadings, noise)
        if stated is not None:
            mark = self.mark_noise(stated, model if source and marks[source].fits else None)
            is_squared = mistakes.VARIANCE_NOT_DEVIATION in mark.mistakes
            marks[self.NOISE] = mark
            noise = self.variances(np.sqrt(stated) if is_squared else stated)
            if noise is not None and source:
                model, exact = replace(model, noise=noise), True
                source = source if is_squared or _is_worse(marks[source], mark) else self.NOISE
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

    def mark_centre(self, given: Given) -> Marks:
        if (centre := given.get(self.CENTRE)) is None:
            return {}
        mean, spread = self.space.matrix.moments.mean, spread_of(self.space.matrix)
        mark = self.case.compare_place(self.CENTRE, centre, mean, spread)
        return {
            self.CENTRE: mark.or_else([Mark(not centre.any()).given_that(mistakes.NOT_CENTERED)])
        }

    def judge_codes(self, codes: Floats) -> tuple[Mark, FactorModel]:
        """Codes alone: at an optimum, the loadings are the covariance of the rows with them."""
        known = self.best.rows.times(self.best.encoder)
        left, _, right = linalg.svd(known.T @ codes)
        if (same := self.case.compare("embedding", codes, known @ left @ right)).fits:
            return same, replace(self.best, loadings=self.best.loadings @ left @ right)
        loadings = self.best.rows.transposed_times(codes) / len(codes)
        mark, model = self.judge_loadings("embedding", loadings)
        own = model.rows.times(model.encoder)
        linear = distance(codes, own @ np.linalg.lstsq(own, codes)[0])
        if mark.mistakes or not self.case.within("embedding", linear, _INFERRED_SLACK).fits:
            mark = Mark(False, max(linear, mark.error or 0))
        return mark, model

    def mark_codes(self, codes: Floats, model: FactorModel, exact: bool) -> Mark:
        expected = model.rows.times(model.encoder)
        # Correlations are the same for either ddof, but scores are not.
        gains = self.case.free_gains if model.isotropic else (1, 1 / self.case.ddof_gain)
        error = min(distance(codes, gain * expected) for gain in gains)
        slack = _EXACT_SLACK + self.drifts(model)[0] if exact else _INFERRED_SLACK
        return self.case.within("embedding", error, slack)

    def mark_costs(self, given: Given, model: FactorModel, exact: bool) -> Marks:
        marks, (codes_drift, likelihood_drift) = {}, self.drifts(model)
        if (stated := given.get("log_likelihood")) is not None:
            slack = likelihood_drift if exact else _LIKELIHOOD_SLACK
            marks["log_likelihood"] = self.mark_likelihood(stated, model, slack)
        slack = _EXACT_SLACK / 10 if exact else _EXACT_SLACK * (2 if model.isotropic else 10)
        return marks | self.mark_reconstruction(given, model, model.encoder, slack + codes_drift)

    def mark_likelihood(self, stated: Floats, model: FactorModel, slack: float) -> Mark:
        if model.noise.max() <= self.floor:  # an exact fit, whose likelihood is all rounding
            return Mark(bool(stated >= self.case.n_rows * self.best_likelihood))
        return mark_likelihood(self.case, "log_likelihood", stated, self.total(model), slack)

    def mark_reconstruction(
        self, given: Given, model: FactorModel, encoder: Floats, slack: float = 0
    ) -> Marks:
        def rebuild(rows: slice) -> Floats:
            return self.decoded(model, model.rows.block(rows) @ encoder)

        return reconstruction.mark_reconstruction(self.case, given, rebuild, slack)

    def decoded(self, model: FactorModel, codes: Floats) -> Floats:
        rows = codes @ model.loadings.T * self.scale + self.space.matrix.moments.mean
        return self.space.preparation.undo(rows)

    def total(self, model: FactorModel) -> float:
        """The log-likelihood of all rows, in their own units."""
        return float(self.case.n_rows * (model.likelihood - np.log(self.scale).sum()))

    def drifts(self, model: FactorModel) -> tuple[float, float]:
        """How far the last step and the rounding may have moved the codes, and the likelihood."""
        rounding = 4 * sum(self.case.rounding.get(name, 0) for name in (self.LOADINGS, self.NOISE))
        with suppress(np.linalg.LinAlgError):
            after = model.stepped(self.floor)
            codes = distance(model.rows.times(after.encoder), model.rows.times(model.encoder))
            gain = abs(after.likelihood - model.likelihood)
            return (
                min(_LAST_STEP * codes + rounding, 4 * _INFERRED_SLACK),
                min(_LAST_STEP * gain + rounding / 10, 4 * _LIKELIHOOD_SLACK),
            )
        return 0, 0

    def with_best_noise(self, loadings: Floats, noise: Floats | None) -> FactorModel:
        starts = [self.best.noise] if noise is None else [self.best.noise, noise]
        models = (
            replace(self.best, loadings=loadings, noise=np.maximum(each, self.floor))
            for each in starts
        )
        return max(
            (each.with_best_noise(self.floor) for each in models), key=lambda m: m.likelihood
        )

    def polished(self, model: FactorModel) -> FactorModel:
        """The likeliest model in the same subspace."""
        return model.with_best_lengths().with_best_noise(self.floor).with_best_lengths()

    def variances(self, stated: Floats) -> Floats | None:
        """The noise field as a variance for each column; None if it cannot be one."""
        if stated.ndim == 0:
            return np.broadcast_to(stated**2, len(self.scale)) if stated > 0 else None
        # That of a constant column, or of one that the factors explain, may be given as 0.
        return np.maximum(stated, _NEGLIGIBLE) if np.all(stated >= 0) else None

    def loss(self, model: FactorModel) -> float:
        return float(np.maximum(self.best_likelihood - model.likelihood, 0))

    @cached_property
    def best(self) -> FactorModel:
        fields: Any = (
            self.space.remembered("fit", self.space.fit) if self.space.mistakes else self.case
        )
        matrix, noise = self.space.matrix, np.asarray(fields[self.NOISE])
        rows, variances = matrix.rescaled(matrix.moments.mean, self.scale), self.variances(noise)
        assert variances is not None
        return FactorModel(rows, fields[self.LOADINGS], variances, noise.ndim == 0)

    @cached_property
    def floor(self) -> float:
        return _NEGLIGIBLE * float(np.max(self.best.rows.moments.squares)) / self.case.n_rows

    @cached_property
    def best_likelihood(self) -> float:
        return replace(self.best, noise=np.maximum(self.best.noise, self.floor)).likelihood


def _is_worse(one: Mark, other: Mark) -> bool:
    return (not one.fits, len(one.mistakes)) >= (not other.fits, len(other.mistakes))
