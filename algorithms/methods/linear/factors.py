"""Maximum-likelihood factors of a correlation matrix, and their varimax rotation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.numerics import linalg

LEAST_UNIQUENESS = 0.005
MAX_ITERATIONS = 1000
_GRADIENT_GOAL, _GRADIENT_SETTLED = 1e-7, 1e-4

type Eigenpairs = Callable[[Floats], tuple[Floats, Floats]]
"""Given s, the leading eigenpairs of R / ssᵀ for the correlations R: one for each factor."""


@dataclass(frozen=True)
class Factors:
    loadings: Floats
    uniquenesses: Floats
    costs: list[float]
    """The negative log-likelihood of standardised rows, per row, after each iteration."""
    converged: bool


def maximise_likelihood(
    eigenpairs: Eigenpairs, start: Floats, report: Callable[[int, float], None]
) -> Factors:
    """Searches the uniquenesses' logarithms alone, since they fix the best loadings.

    The cost's curvature in them is near the identity, so L-BFGS takes few steps where EM crawls.
    """
    from scipy.optimize import minimize  # slow to import

    def profile(logs: Floats) -> tuple[float, Floats, Floats]:
        roots = np.exp(logs / 2)
        values, vectors = eigenpairs(roots)
        excess = (values - 1).clip(0)
        precisions = np.exp(-logs)
        cost = np.sum(np.log(2 * np.pi) + logs + precisions) + np.sum(np.log1p(excess) - excess)
        gradient = excess @ vectors**2 + 1 - precisions
        return float(cost) / 2, gradient / 2, roots[:, None] * vectors.T * np.sqrt(excess)

    costs: list[float] = []

    def record(intermediate_result: Any) -> None:
        costs.append(float(intermediate_result.fun))
        report(len(costs), costs[-1])

    lowest = np.log(LEAST_UNIQUENESS)
    logs = minimize(
        lambda logs: profile(logs)[:2],
        np.log(start.clip(LEAST_UNIQUENESS, 1)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(lowest, 0)] * len(start),
        callback=record,
        options={"maxiter": MAX_ITERATIONS, "ftol": 1e-15, "gtol": _GRADIENT_GOAL, "maxls": 8},
    ).x
    cost, gradient, loadings = profile(logs)
    converged = np.abs((logs - gradient).clip(lowest, 0) - logs).max() < _GRADIENT_SETTLED
    uniquenesses = np.where(logs <= lowest, LEAST_UNIQUENESS, np.exp(logs))
    return Factors(loadings, uniquenesses, costs or [cost], bool(converged))


def varimax(loadings: Floats, context: Context) -> Floats:
    """The rotation whose squared loadings vary most, with rows weighted alike (Kaiser's rule)."""
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    rows = loadings / np.where(lengths > 0, lengths, 1)
    turned = np.hstack([rows.T, np.eye(rows.shape[1])])  # the rotation rides along on the right
    # Each pair of factors has a best angle in closed form. Unlike a gradient step, it also leaves
    # a start that is the worst rotation, as symmetric data gives.
    for sweep in range(MAX_ITERATIONS):
        largest = 0.0
        for first in range(len(turned)):
            context.report("rotation", sweep, MAX_ITERATIONS)
            for second in range(first):
                pair = turned[first] + 1j * turned[second]
                squares = pair[: len(rows)] ** 2
                spread = np.mean((squares - squares.mean()) ** 2)
                if abs(spread) > linalg.EPSILON:
                    angle = float(np.angle(spread)) / 4
                    pair *= np.exp(-1j * angle)
                    turned[first], turned[second] = pair.real, pair.imag
                    largest = max(largest, abs(angle))
        if largest < _GRADIENT_GOAL:
            break
    rotated: Floats = loadings @ turned[:, len(rows) :].T
    return rotated
