"""Gradient descent on a map, under either schedule."""

import math
from typing import Any, NamedTuple

import numpy as np

from algorithms.arrays import Array, Floats, Singles
from algorithms.context import Context
from algorithms.nonlinear.tsne import force_kernels as kernels
from algorithms.nonlinear.tsne.forces import Objective
from algorithms.nonlinear.tsne.params import MapParams

_CLASSIC_MOMENTUM_SWITCH = 250
# The classic schedule has no limit on a step; this one only keeps a wild rate finite.
_LONGEST_STEP = {"fast": 5.0, "classic": 1e4}
_NARROWEST_MAP = 1e-5
_RECENTRE_EVERY = 10
# The cost has settled once it falls by less than this share of itself in an iteration.
_SETTLED = 2e-4
_SETTLING_ITERATIONS = 10
RELEASE = 0.4
M0, M1, R0, R1 = 0.8, 0.95, 1.0, 1.0
RAMP = 1


class Setting(NamedTuple):
    exaggeration: float
    rate: float
    momentum: float


def setting(params: MapParams, iteration: int, n_rows: int) -> Setting:
    """For an iteration counted from 1."""
    assert params.exaggeration_iterations is not None
    assert params.early_exaggeration is not None
    left = params.exaggeration_iterations - iteration + 1
    exaggeration = params.early_exaggeration if left > 0 else 1.0
    if params.schedule == "classic":
        momentum = 0.5 if iteration < _CLASSIC_MOMENTUM_SWITCH else 0.8
    else:
        momentum = M0 if left > 0 else M0 + (M1 - M0) * min(1, (1 - left) / RAMP)
        if left > 0:  # letting go all at once tears clusters apart
            exaggeration **= min(1, left / (RELEASE * params.exaggeration_iterations))
    rate = params.learning_rate
    if not isinstance(rate, float):
        rate = n_rows / (4 * exaggeration) * (R0 if left > 0 else R1)
    return Setting(exaggeration, rate, momentum)


def descend(
    objective: Objective,
    start: Floats,
    order: Array,
    params: MapParams,
    context: Context,
    longest_step: float | None = None,
) -> dict[str, Any]:
    """The result fields. The objective's point i is row `order[i]` of the start and of the maps."""
    assert params.iterations is not None
    (n_rows, width), last = start.shape, params.iterations
    points = np.zeros((n_rows, 2 if width < 3 else 4), np.float32)
    points[:, :width] = (start - start.mean(axis=0))[order]
    velocity, gains = np.zeros_like(points), np.ones_like(points)
    longest = longest_step or _LONGEST_STEP[params.schedule]
    recorded = sorted({*range(params.cost_every, last, params.cost_every), last})
    earlier = max(0, last - _SETTLING_ITERATIONS)
    costed, kept = {*recorded, earlier}, set(params.snapshots)
    costs: dict[int, float] = {}
    maps: dict[int, Floats] = {}
    latest = None

    for done in range(last + 1):
        forces = objective(points, done in costed)
        if done in costed:
            costs[done] = max(forces.cost, 0.0)  # rounding can take a perfect fit below zero
            latest = objective.cost_scale * costs[done]
        if done in kept or done == last:
            maps[done] = _as_result(points[:, :width], order)
        context.report("optimising", done, last, latest)
        if done == last:
            break
        if width == 1:  # the mesh's rounding would lift the points off their line
            forces.push[:, 1] = 0
        exaggeration, rate, momentum = setting(params, done + 1, n_rows)
        state = (each.reshape(-1) for each in (points, velocity, gains, forces.pull, forces.push))
        rates = 4 * rate * exaggeration, 4 * rate / forces.normaliser
        kernels.step(*state, *rates, momentum, longest)  # type: ignore[call-arg]
        if done % _RECENTRE_EVERY == _RECENTRE_EVERY - 1:
            _keep_in_range(points, velocity)

    divergences = np.array([costs[done] for done in recorded])
    factors = np.array([setting(params, done, n_rows).exaggeration for done in recorded])
    fields = {
        "embedding": maps[last],
        "kl_divergence": objective.cost_scale * costs[last],
        "costs": objective.cost_scale * divergences,
        "exaggerated_costs": objective.cost_scale * factors * (divergences + np.log(factors)),
        "cost_iterations": np.array(recorded, np.int64),
        "converged": setting(params, max(earlier, 1), n_rows).exaggeration == 1
        and math.isclose(
            costs[earlier], costs[last], rel_tol=_SETTLED * (last - earlier), abs_tol=1e-5
        ),
    }
    if params.snapshots:
        fields["snapshots"] = np.array([maps[done] for done in params.snapshots])
    return fields


def _keep_in_range(points: Singles, velocity: Singles) -> None:
    """Centre the map, and undo the collapse that exaggeration brings on data without clusters.

    Forces in so small a map are linear, so stretching an axis changes nothing but its scale.
    """
    for axis, side in enumerate(np.ptp(kernels.bounds(points), axis=0)):
        points[:, axis] -= points[:, axis].mean(dtype=np.float64)
        if 0 < side < _NARROWEST_MAP:
            points[:, axis] = points[:, axis] / side * _NARROWEST_MAP
            velocity[:, axis] = 0


def _as_result(points: Singles, order: Array) -> Floats:
    result = np.empty(points.shape)
    result[order] = points
    result -= result.mean(axis=0)
    return result
