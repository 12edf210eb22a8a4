"""Gradient descent on a map."""

import math
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats, Singles
from algorithms.core.context import Context
from algorithms.methods.manifold.tsne import force_kernels as kernels
from algorithms.methods.manifold.tsne.forces import DenseGaussian, DenseStudent, Objective
from algorithms.methods.manifold.tsne.params import ResolvedMapParams
from algorithms.methods.manifold.tsne.schedule import SettingRule

_NARROWEST_MAP = 1e-5
_RECENTRE_EVERY = 10
# In an iteration, a settled cost falls by less than this share of itself, and the points of a
# settled picture move by less than this share of its radius.
_SETTLED_COST, _SETTLED_PICTURE = 2e-4, 5e-4
_SETTLING_ITERATIONS = 10


def descend(
    objective: Objective,
    start: Floats,
    order: Array,
    params: ResolvedMapParams,
    schedule: SettingRule,
    context: Context,
) -> dict[str, Any]:
    """The result fields. The objective's point i is row `order[i]` of the start and of the maps."""
    (n_rows, width), last = start.shape, params.iterations
    points = np.zeros((n_rows, 2 if width < 3 else 4), np.float32)
    points[:, :width] = (start - start.mean(axis=0))[order]
    velocity, gains = np.zeros_like(points), np.ones_like(points)
    recorded = sorted({*range(params.cost_every, last, params.cost_every), last})
    earlier = max(0, last - _SETTLING_ITERATIONS)
    costed, kept = {*recorded, earlier}, {*params.snapshots, earlier, last}
    costs: dict[int, float] = {}
    maps: dict[int, Floats] = {}
    latest = None

    for done in range(last + 1):
        forces = objective(points, done in costed)
        if done in costed:
            costs[done] = max(forces.cost, 0.0)  # rounding can take a perfect fit below zero
            latest = objective.cost_scale * costs[done]
        if done in kept:
            maps[done] = _as_result(points[:, :width], order)
        context.report("optimising", done, last, latest)
        if done == last:
            break
        if width == 1:  # the mesh's rounding would lift the points off their line
            forces.push[:, 1] = 0
        exaggeration, rate, momentum, longest = schedule(params, done + 1, n_rows)
        rates = 4 * rate * exaggeration, 4 * rate / forces.normaliser
        kernels.step(points, velocity, gains, forces.pull, forces.push, *rates, momentum, longest)
        if done % _RECENTRE_EVERY == _RECENTRE_EVERY - 1:
            _keep_in_range(points, velocity)

    divergences = np.array([costs[done] for done in recorded])
    factors = np.array(
        [schedule(params, done, n_rows).exaggeration if done else 1 for done in recorded]
    )
    fields = {
        "embedding": maps[last],
        "kl_divergence": objective.cost_scale * costs[last],
        "costs": objective.cost_scale * divergences,
        "exaggerated_costs": objective.cost_scale * factors * (divergences + np.log(factors)),
        "cost_iterations": np.array(recorded, np.int64),
        "converged": last > 0
        and schedule(params, max(earlier, 1), n_rows).exaggeration == 1
        and _has_settled((costs[earlier], costs[last]), maps[earlier], maps[last], last - earlier),
    }
    if params.snapshots:
        fields["snapshots"] = np.array([maps[done] for done in params.snapshots])
    if "gradient" in context.extras:
        gradient = 4 * objective.cost_scale * (forces.pull - forces.push / forces.normaliser)
        fields["gradient"] = gradient[np.argsort(order), :width].astype(np.float64)
    if "affinities" in context.extras and isinstance(objective, DenseStudent | DenseGaussian):
        fields["affinities"] = objective.affinities[:, :n_rows].astype(np.float64)
    return fields


def _has_settled(costs: tuple[float, float], before: Floats, after: Floats, steps: int) -> bool:
    """A large map goes on growing, which lowers its cost, long after its picture stands still."""
    radius = np.linalg.norm(after)
    moved = np.linalg.norm(after - before * (radius / np.linalg.norm(before)))
    return bool(moved < _SETTLED_PICTURE * steps * radius) or math.isclose(
        *costs, rel_tol=_SETTLED_COST * steps, abs_tol=1e-5
    )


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
