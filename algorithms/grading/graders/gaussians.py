"""A plain Gaussian mixture, to measure a student's parameters by. The fast one needs Numba."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.grading import mistakes
from algorithms.grading.mistakes import Mistake

VARIANCE_FLOOR = 1e-6
"""The method's own, for rows of unit variance."""
_ROUNDED_FLOOR = 1.001 * VARIANCE_FLOOR
_LEAST_COUNT = 1e-300
_SETTLED = 1e-6


@dataclass(frozen=True)
class Gaussians:
    """A mixture on some rows. `covariances` is k × D × D, or k × D where they are diagonal."""

    rows: Floats
    kind: str
    means: Floats
    covariances: Floats
    weights: Floats
    floor: float = VARIANCE_FLOOR

    @classmethod
    def maximising(
        cls, rows: Floats, kind: str, shares: Floats, fixed: Mapping[str, Floats]
    ) -> Gaussians:
        """The M step, leaving the `fixed` parameters as they are."""
        counts = np.maximum(shares.sum(axis=0), _LEAST_COUNT)
        means = fixed.get("means", shares.T @ rows / counts[:, None])
        covariances = fixed.get("covariances")
        if covariances is None:
            covariances = _covariances(rows, kind, shares, means, counts)
        return cls(rows, kind, means, covariances, fixed.get("weights", counts / counts.sum()))

    def stepped(self, mistake: Mistake | None = None) -> Gaussians:
        """After an E step and an M step, right ones or with a known mistake."""
        shares = self.responsibilities_with(mistake)
        right = self.maximising(self.rows, self.kind, shares, {})
        if mistake is mistakes.FIXED_WEIGHTS:
            return replace(right, weights=self.weights)
        spread = right.covariances
        each = (-1, *(1,) * (spread.ndim - 1))
        if mistake is mistakes.FIXED_COVARIANCES:
            spread = self.covariances
        elif mistake is mistakes.DIAGONAL_COVARIANCE:
            spread = spread * np.eye(spread.shape[1])
        elif mistake is mistakes.STALE_MEANS:
            spread = self.maximising(
                self.rows, self.kind, shares, {"means": self.means}
            ).covariances
        elif mistake is mistakes.COVARIANCE_OVER_ALL_ROWS:
            spread = spread * right.weights.reshape(each)
        elif mistake is mistakes.UNBIASED_COVARIANCE:
            spread = spread / (1 - np.sum((shares / shares.sum(axis=0)) ** 2, 0)).reshape(each)
        return replace(right, covariances=spread)

    def responsibilities_with(self, mistake: Mistake | None) -> Floats:
        """The responsibilities of an E step that may have a known mistake."""
        exponents, normalisers = self._log_densities
        priors = np.log(self.weights)
        if mistake is mistakes.HARD_ASSIGNMENT:
            return np.asarray(np.eye(len(priors))[self.responsibilities.argmax(axis=1)])
        if mistake is mistakes.WEIGHTS_LEFT_OUT:
            return _normalised(exponents + normalisers)[0]
        if mistake is mistakes.NO_DETERMINANT:
            return _normalised(exponents + priors)[0]
        if mistake is mistakes.NO_HALF:
            return _normalised(2 * exponents + normalisers + priors)[0]
        return self.responsibilities

    def improved(
        self, fixed: Mapping[str, Floats], steps: int, context: Context, tol: float = _SETTLED
    ) -> Gaussians:
        """After EM's gain has fallen to `tol`, or taken that many steps."""
        current = self
        for step in range(steps):
            context.report("grading", step, steps)
            before = current
            current = self.maximising(self.rows, self.kind, before.responsibilities, fixed)
            if not current.likelihood - before.likelihood > tol:
                break
        return current

    @property
    def responsibilities(self) -> Floats:
        return self._expectation[0]

    @property
    def likelihood(self) -> float:
        """The mean log-likelihood of a row."""
        return self._expectation[1]

    @cached_property
    def spectra(self) -> tuple[Floats, Floats | None]:
        """Each component's variances, and their axes unless those are the columns."""
        if self.covariances.ndim == 2:
            return self.covariances, None
        variances, axes = np.linalg.eigh(np.nan_to_num(self.covariances))
        return variances, axes

    @property
    def n_floored(self) -> Integers:
        """In how many directions each component's variance is at the floor."""
        return np.sum(self.spectra[0] <= _ROUNDED_FLOOR, axis=1)

    @property
    def n_collapsed(self) -> int:
        """Components that owe their likelihood to a few rows, or to rows that lie flat."""
        counts, variances = self.responsibilities.sum(axis=0), self.spectra[0]
        floored = np.count_nonzero(variances <= 10 * VARIANCE_FLOOR, axis=1)
        needed = variances.shape[1] + 1.5 if self.kind == "full" else 2.5
        thin = (counts < needed) | (floored > floored.min())
        return 0 if self.kind == "tied" else int(np.sum(thin & (counts < counts.mean() / 2)))

    @property
    def keeps_moments(self) -> bool:
        """Whether it has the rows' mean and total variance, as it does after any M step."""
        mean = self.weights @ self.means
        spread = self.weights @ (self.spectra[0] + np.square(self.means - mean)).sum(axis=1)
        total = self.rows.var(axis=0).sum()
        off_centre = np.square(mean - self.rows.mean(axis=0)).sum()
        return bool(off_centre <= 1e-4 * total and abs(spread - total) <= 1e-2 * total)

    @cached_property
    def _expectation(self) -> tuple[Floats, float]:
        exponents, normalisers = self._log_densities
        return _normalised(exponents + normalisers + np.log(self.weights))

    @cached_property
    def _log_densities(self) -> tuple[Floats, Floats]:
        """In two parts: one for each row and component, and one for each component."""
        variances, axes = self.spectra
        variances = np.maximum(variances, self.floor)
        logs = np.empty((len(self.rows), len(self.means)))
        for index, mean in enumerate(self.means):
            gaps = self.rows - mean if axes is None else (self.rows - mean) @ axes[index]
            logs[:, index] = np.square(gaps) @ (-0.5 / variances[index])
        return logs, -np.log(2 * np.pi * variances).sum(axis=1) / 2


def _normalised(logs: Floats) -> tuple[Floats, float]:
    """Responsibilities from the logs of weighted densities, and the mean log-likelihood."""
    peaks = logs.max(axis=1, keepdims=True)
    shares = np.exp(logs - peaks)
    totals = shares.sum(axis=1, keepdims=True)
    return np.nan_to_num(shares / totals), float(np.mean(peaks + np.log(totals)))


def _covariances(rows: Floats, kind: str, shares: Floats, means: Floats, counts: Floats) -> Floats:
    def spread(index: int) -> Floats:
        gaps, weights = rows - means[index], shares[:, index] / counts[index]
        if kind in ("full", "tied"):
            return np.asarray((gaps.T * weights) @ gaps)
        return np.asarray(weights @ np.square(gaps))

    each = np.array([spread(index) for index in range(len(means))])
    if kind == "tied":
        each[:] = np.tensordot(counts / counts.sum(), each, 1)
    elif kind == "spherical":
        each[:] = each.mean(axis=1, keepdims=True)
    return each
