"""The criteria by which sweeps compare fits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from algorithms.method import Criterion


def highest(values: Sequence[Any], scores: Sequence[float]) -> int:
    return int(np.argmax(scores))


def lowest(values: Sequence[Any], scores: Sequence[float]) -> int:
    return int(np.argmin(scores))


NEIGHBORHOOD = Criterion("neighborhood_preservation", NotImplemented, highest)
SILHOUETTE = Criterion("silhouette", NotImplemented, highest)
BIC = Criterion("bic", lambda model, _: float(model["bic"]), lowest)
ERROR_KNEE = Criterion("reconstruction_error_knee", NotImplemented, lowest)
NEIGHBORHOOD_KNEE = Criterion("neighborhood_preservation_knee", NotImplemented, highest)
