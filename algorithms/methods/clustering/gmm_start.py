"""A Gaussian mixture that a request gives as the start of EM."""

from typing import Annotated

import numpy as np
import pydantic

from algorithms.core.errors import InputError
from algorithms.core.validation import Strict
from algorithms.data.table import LARGEST_VALUE

_Number = Annotated[float, pydantic.Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]
_ASYMMETRY = 1e-6


class GmmStart(Strict):
    means: list[list[_Number]]
    """One a row, in the columns of the prepared data."""
    covariances: list[_Number] | list[list[_Number]] | list[list[list[_Number]]]
    """Shaped as the result's `covariances` are."""
    weights: list[Annotated[float, pydantic.Field(gt=0, le=LARGEST_VALUE)]]
    """They are divided by their sum."""


def check_start(start: GmmStart, shapes: dict[str, tuple[int, ...]], are_matrices: bool) -> None:
    """Refuse a start whose members lack these `shapes`, or whose covariances are impossible."""
    for name, shape in shapes.items():
        if np.array(getattr(start, name), object).shape != shape:
            raise InputError(
                f"init.{name} must hold {' × '.join(map(str, shape))} numbers, given n_clusters, "
                "covariance and the columns of the prepared data.",
                f"/params/init/{name}",
            )
    spread = np.array(start.covariances)
    variances = spread.diagonal(axis1=-2, axis2=-1) if are_matrices else spread
    is_valid = bool(np.all(variances > 0))
    if is_valid and are_matrices:
        deviations = np.sqrt(variances)
        correlations = spread / deviations[..., None] / deviations[..., None, :]
        is_valid = np.allclose(correlations, correlations.mT, atol=_ASYMMETRY) and bool(
            np.all(np.linalg.eigvalsh(correlations) > 0)
        )
    if not is_valid:
        needed = "symmetric and positive definite" if are_matrices else "positive"
        raise InputError(f"init.covariances must be {needed}.", "/params/init/covariances")
