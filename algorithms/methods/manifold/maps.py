"""What the methods that draw a map from neighbourhoods have in common."""

from typing import Annotated

import numpy as np
import pydantic

from algorithms.core.arrays import Floats, Singles
from algorithms.core.errors import InputError

_FEWEST_ROWS = 3
_NARROWEST_START = 1e-20

Coordinate = Annotated[float, pydantic.Field(ge=-1e6, le=1e6)]


def check_row_count(n_rows: int) -> None:
    if n_rows < _FEWEST_ROWS:
        raise InputError(f"A map needs at least {_FEWEST_ROWS} rows, but there are {n_rows}.")


def check_start(start: list[list[float]], n_rows: int, width: int) -> None:
    if len(start) != n_rows or any(len(row) != width for row in start):
        raise InputError(
            f"init must have {n_rows:,} rows, one for each row used, of {width} number(s) each.",
            "/params/init",
        )
    if any(max(column) - min(column) < _NARROWEST_START for column in zip(*start, strict=True)):
        raise InputError(
            "A column of init has one value throughout, so no force could ever move the rows "
            "along it. Give points that differ, or use 'pca' or 'random'.",
            "/params/init",
        )


def most_central(anchors: Floats, weights: Singles) -> Floats:
    """The neighbour's place that costs the least attraction; a mean can fall between clusters."""
    squared = sum((axis[:, :, None] - axis[:, None]) ** 2 for axis in anchors.transpose(2, 0, 1))
    best = (np.log1p(squared) * weights[:, None]).sum(axis=2).argmin(axis=1)
    places: Floats = anchors[np.arange(len(anchors)), best]
    return places
