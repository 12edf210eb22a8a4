"""What the optimiser does at each iteration."""

from collections.abc import Callable
from typing import NamedTuple

from algorithms.methods.manifold.tsne.params import FEWEST_LATE_ITERATIONS, ResolvedMapParams

_LONGEST_STEP = 5.0
# The share of the exaggerated iterations over which it fades: a sudden release tears clusters.
_RELEASE = 0.8
_CLASSIC_MOMENTUM_SWITCH = 250
_PATIENCE = 5
_PATIENT_FROM_ROWS = 1000


class Setting(NamedTuple):
    exaggeration: float
    rate: float
    momentum: float
    longest_step: float


type SettingRule = Callable[[ResolvedMapParams, int, int], Setting]


def setting(params: ResolvedMapParams, iteration: int, n_rows: int) -> Setting:
    """For an iteration counted from 1."""
    early = params.exaggeration_iterations
    exaggeration = params.early_exaggeration if iteration <= early else 1.0
    if params.schedule == "classic":
        # The original has no limit on a step. The first one here only keeps a wild rate finite;
        # the second stops a settled clump from bursting once its gains have grown for long.
        momentum, longest = (
            (0.5, 1e4) if iteration < _CLASSIC_MOMENTUM_SWITCH else (0.8, _LONGEST_STEP)
        )
    elif iteration <= early:
        exaggeration **= min(1, (early + 1 - iteration) / (_RELEASE * early))
        momentum, longest = 0.8, _LONGEST_STEP
    else:
        # High momentum expands the map quickly. Building it up slowly keeps more neighbours, so
        # half of any iterations to spare go to that.
        ramp = max(1, (params.iterations - early - FEWEST_LATE_ITERATIONS) / 2)
        momentum, longest = 0.8 + 0.15 * min(1, (iteration - early) / ramp), _LONGEST_STEP
    rate = params.learning_rate
    if not isinstance(rate, float):
        rate = n_rows / (2 * exaggeration)
    return Setting(exaggeration, rate, momentum, longest)


def weak_edge_patience(params: ResolvedMapParams, n_rows: int) -> int:
    """For how many iterations the weak edges' pull may stand. Other rates could overshoot on it."""
    is_tuned = params.schedule == "fast" and params.learning_rate == "auto"
    return _PATIENCE if is_tuned and n_rows >= _PATIENT_FROM_ROWS else 1
