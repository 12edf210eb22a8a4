"""The model that DRLV and factor analysis share, x ~ N(b, AAᵀ + Ψ), to measure answers by."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.data.matrix import Matrix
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

    def with_best_lengths(self) -> "FactorModel":
        """The likeliest loadings within the same subspace."""
        values, vectors = linalg.eigenpairs(self._covariance_along)
        whitened = self._whitened[0] @ vectors.T * np.sqrt((values - 1).clip(0))
        return replace(self, loadings=whitened * np.sqrt(self.noise)[:, None])

    def with_best_noise(self, floor: float) -> "FactorModel":
        """After EM on the noise alone."""
        best = self
        for _ in range(_NOISE_STEPS):
            cross, second = best._moments
            left = self._variances - np.sum(self.loadings * (2 * cross - self.loadings @ second), 1)
            noise = np.full_like(left, left.mean()) if self.isotropic else left
            before, best = best, replace(best, noise=np.maximum(noise, floor))
            if not best.likelihood - before.likelihood > _SETTLED:
                return before
        return best

    @property
    def is_stationary(self) -> bool:
        """Whether EM would leave the loadings as they are, and none of them is empty."""
        moved = np.abs(self._moments[0] - self.loadings).max()
        return bool(moved <= 1e-2 * np.abs(self.loadings).max() and self._whitened[1][-1] > 0.1)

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
        uncertainty = np.eye(codes.shape[1]) - self.encoder.T @ self.loadings
        cross = self.rows.transposed_times(codes) / len(codes)
        return cross, uncertainty + codes.T @ codes / len(codes)

    @property
    def _variances(self) -> Floats:
        return self.rows.moments.squares / self.rows.shape[0]
