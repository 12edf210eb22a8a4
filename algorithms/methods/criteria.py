"""The criteria by which sweeps compare fits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from algorithms.core.context import Context
from algorithms.data.labels import NOISE
from algorithms.methods.method import Criterion, FittedMethod, job_metric
from algorithms.quality.neighborhoods import neighborhood_preservation
from algorithms.quality.partitions import silhouette

_ROUNDING = 1e-9
# Up to this, Kaufman and Rousseeuw (1990), "Finding Groups in Data", see no substantial structure.
_WEAK_SILHOUETTE = 0.25


def highest(values: Sequence[Any], scores: Sequence[float]) -> int:
    return int(np.argmax(scores))


def lowest(values: Sequence[Any], scores: Sequence[float]) -> int:
    return int(np.argmin(scores))


def rising_knee(values: Sequence[Any], scores: Sequence[float]) -> int:
    """Where more dimensions stop paying: the score farthest above the line from first to last.

    A curve with no such bend, as any of two points, gives its best score at the fewest dimensions.
    """
    heights = np.array(scores, np.float64)
    if all(isinstance(value, int) for value in values):
        sizes = np.array(values, np.float64)
    else:
        # A share or "knee" does not say how many dimensions it gave, but the scores order them.
        sizes = np.unique(heights, return_inverse=True)[1].astype(np.float64)
    order = sizes.argsort(kind="stable")
    sizes, heights = sizes[order], heights[order]
    slope = max(heights[-1] - heights[0], 0) / (sizes[-1] - sizes[0] or 1)
    above = heights - heights[0] - slope * (sizes - sizes[0])
    rounding = _ROUNDING * np.abs(heights).max()
    merits = above if above.max() > rounding else heights
    return int(order[np.argmax(merits >= merits.max() - rounding)])


def falling_knee(values: Sequence[Any], scores: Sequence[float]) -> int:
    return rising_knee(values, [-score for score in scores])


def _neighborhoods(fitted: FittedMethod[Any], context: Context) -> float:
    metric = job_metric(fitted.params, fitted.training)
    return neighborhood_preservation(fitted.training.matrix, fitted["embedding"], context, metric)


def _silhouette(fitted: FittedMethod[Any], context: Context) -> float:
    """Noise counts as 0, or a fit could win by clustering only its easiest rows."""
    labels, metric = fitted["labels"], job_metric(fitted.params, fitted.training)
    if (score := fitted.values.get("silhouette")) is None:
        score = silhouette(fitted.training.matrix, labels, context, metric)
    return float(score * np.mean(labels != NOISE))


NEIGHBORHOOD = Criterion("neighborhood_preservation", _neighborhoods, highest)
SILHOUETTE = Criterion(
    "silhouette", _silhouette, highest, lambda _, score, __: score > _WEAK_SILHOUETTE
)
# Rings and arcs have a weak silhouette, however clearly they stand apart.
DENSITY_SILHOUETTE = Criterion(
    "silhouette",
    _silhouette,
    highest,
    lambda fitted, score, _: (
        score > _WEAK_SILHOUETTE or bool(np.mean(fitted["labels"] == NOISE) < 0.5)
    ),
)
BIC = Criterion("bic", lambda fitted, _: float(fitted["bic"]), lowest)
ERROR_KNEE = Criterion(
    "reconstruction_error_knee",
    lambda fitted, _: float(fitted["reconstruction_error"]),
    falling_knee,
)
NEIGHBORHOOD_KNEE = Criterion("neighborhood_preservation_knee", _neighborhoods, rising_knee)
