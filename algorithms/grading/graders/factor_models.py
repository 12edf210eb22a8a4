"""The model that DRLV and factor analysis share, x ~ N(b, AAᵀ + Ψ), to measure answers by."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.data.matrix import Matrix
from algorithms.grading import mistakes
from algorithms.grading.mistakes import Mistake
from algorithms.numerics import linalg

_NOISE_STEPS = 30
_SETTLED = 1e-6


@dataclass(frozen=True)
class FactorModel:
    rows: Matrix
    """Centred."""
    loadings: Floats
    noise: Floats
    """The diagonal of Ψ."""
    isotropic: bool
    """Whether every column has the same noise; otherwise constant columns are left out."""

    @cached_property
    def encoder(self) -> Floats:
        """E[z | x] = x @ encoder."""
        left, lengths, right = self._whitened
        return left * (lengths / (1 + lengths**2)) @ right / np.sqrt(self.noise)[:, None]

    @cached_property
    def likelihood(self) -> float:
        """The mean log-likelihood of a row."""
        lengths, along = self._whitened[1], self._covariance_along.diagonal()
        modelled = self.isotropic | (self._variances > 0)
        columns = np.log(2 * np.pi * self.noise) + self._variances / self.noise
        factors = np.log1p(lengths**2) - along * lengths**2 / (1 + lengths**2)
        return -float(columns[modelled].sum() + factors.sum()) / 2

    def stepped(self, floor: float, mistake: Mistake | None = None) -> FactorModel:
        """After an E step and an M step, right ones or with a known mistake."""
        cross, second = self._moments
        certain = second - self._uncertainty
        if mistake is mistakes.NO_POSTERIOR_COVARIANCE:
            second = certain
        loadings = linalg.solve(second, cross.T).T
        if mistake is mistakes.NO_POSTERIOR_COVARIANCE_IN_ETA:
            second = certain
        noise = self._unexplained(loadings, cross, second, floor)
        return replace(
            self, loadings=loadings, noise=self.noise if mistake is mistakes.FIXED_ETA else noise
        )

    def with_best_lengths(self) -> FactorModel:
        """The likeliest loadings within the same subspace."""
        values, vectors = linalg.eigenpairs(self._covariance_along)
        whitened = self._whitened[0] @ vectors.T * np.sqrt((values - 1).clip(0))
        return replace(self, loadings=whitened * np.sqrt(self.noise)[:, None])

    def with_best_noise(self, floor: float) -> FactorModel:
        """After EM on the noise alone."""
        best = self
        for _ in range(_NOISE_STEPS):
            noise = self._unexplained(self.loadings, *best._moments, floor)
            before, best = best, replace(best, noise=noise)
            if not best.likelihood - before.likelihood > _SETTLED:
                return before
        return best

    @property
    def is_stationary(self) -> bool:
        """Whether EM would leave the loadings as they are, and none of them is empty."""
        moved = np.abs(self._moments[0] - self.loadings).max()
        return bool(moved <= 1e-2 * np.abs(self.loadings).max() and self._whitened[1][-1] > 0.1)

    def _unexplained(self, loadings: Floats, cross: Floats, second: Floats, floor: float) -> Floats:
        """The M step for the noise."""
        left = self._variances - np.sum(loadings * (2 * cross - loadings @ second), axis=1)
        noise: Floats = np.maximum(
            np.full_like(left, left.mean()) if self.isotropic else left, floor
        )
        return noise

    @property
    def _uncertainty(self) -> Floats:
        """Cov[z | x]."""
        return np.eye(self.loadings.shape[1]) - self.encoder.T @ self.loadings

    @cached_property
    def _whitened(self) -> tuple[Floats, Floats, Floats]:
        return linalg.svd(np.nan_to_num(self.loadings / np.sqrt(self.noise)[:, None]))

    @cached_property
    def _covariance_along(self) -> Floats:
        """The whitened rows' covariance within the loadings' subspace."""
        scores = self.rows.times(self._whitened[0] / np.sqrt(self.noise)[:, None])
        return np.nan_to_num(scores.T @ scores / len(scores))

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        """The means of x E[z]ᵀ and of E[zzᵀ]."""
        codes = self.rows.times(self.encoder)
        cross = self.rows.transposed_times(codes) / len(codes)
        return cross, self._uncertainty + codes.T @ codes / len(codes)

    @property
    def _variances(self) -> Floats:
        return self.rows.moments.squares / self.rows.shape[0]
