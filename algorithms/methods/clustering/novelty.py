"""How unusual a new row is, as its rank among the training rows."""

from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.fields import Field
from algorithms.methods.method import FittedMethod

# So many keep a share within 0.0005, and a model small however many rows it was fitted on.
_MOST_QUANTILES = 2000

NOVELTY_STATE = (
    Field("remoteness", ("quantile",), "Evenly spaced quantiles of the training rows' scores."),
    Field("shares_below", ("quantile",), "The share of training rows that come before each."),
)


def novelty_field(closer: str) -> Field:
    description = f"The share of training rows that lie {closer}; only values near 1 are unusual."
    return Field("novelty", ("row",), description, up_to=None)


def remoteness_state(remoteness: Floats) -> dict[str, Any]:
    """From a score for each training row that grows the further out the row lies."""
    places = np.linspace(0, len(remoteness) - 1, min(len(remoteness), _MOST_QUANTILES))
    ranks = np.rint(places).astype(np.intp)
    return {"remoteness": np.sort(remoteness)[ranks], "shares_below": ranks / len(remoteness)}


def novelty(fitted: FittedMethod[Any], remoteness: Floats) -> Floats:
    """The share of training rows whose score is lower than each of these."""
    return np.append(fitted["shares_below"], 1.0)[np.searchsorted(fitted["remoteness"], remoteness)]
