"""UMAP's parameters, and their defaults."""

from typing import Literal

import pydantic

from algorithms.core.errors import InputError
from algorithms.core.validation import Strict
from algorithms.data.summary import Summary
from algorithms.methods.manifold.maps import Coordinate, check_row_count, check_start
from algorithms.methods.neighbors import MOST_NEIGHBORS, neighborhood_size, resolve_metric
from algorithms.neighbors.metrics import Metric

COST_EVERY = 10
MOST_CELLS, PIVOTS = 1000, 64
"""Of the starting map, which `start.py` explains."""
_MOST_COMPONENTS = 32


class UmapParams(Strict):
    n_components: int | None = pydantic.Field(None, ge=1, le=_MOST_COMPONENTS)
    """Dimensions of the map: 2 by default, or as many as a matrix given as init has."""
    n_neighbors: int | None = pydantic.Field(None, ge=2, le=MOST_NEIGHBORS)
    """The size of each row's neighbourhood, counting the row: 15, or all rows if they are fewer."""
    min_dist: float = pydantic.Field(0.1, ge=0, le=1000)
    """How close neighbours may lie in the map; at most spread. 0 suits clustering the map."""
    spread: float = pydantic.Field(1.0, ge=0.001, le=1000)
    """The map's scale: the distance over which similarity fades beyond min_dist."""
    metric: Metric = "euclidean"
    iterations: int = pydantic.Field(200, ge=1, le=100_000)
    """Epochs of the layout."""
    init: Literal["isomap", "pca", "random"] | list[list[Coordinate]] = "isomap"
    """The starting map: from paths in the graph, from distances, from noise, or a matrix."""


class ResolvedUmapParams(UmapParams):
    n_components: int
    n_neighbors: int

    @property
    def most_pivots(self) -> int:
        """How many rows the start measures to. Principal components need more than paths do."""
        return MOST_CELLS if self.init == "pca" else PIVOTS


def resolve(params: UmapParams, summary: Summary) -> ResolvedUmapParams:
    check_row_count(summary.n_rows)
    if params.min_dist > params.spread:
        raise InputError(
            f"min_dist is {params.min_dist:g}, but must be from 0 to spread, {params.spread:g}.",
            "/params/min_dist",
        )
    width = params.n_components or 2
    if isinstance(params.init, list):
        if params.init and not params.n_components:
            width = min(max(len(params.init[0]), 1), _MOST_COMPONENTS)
        check_start(params.init, summary.n_rows, width)
    return params.as_type(
        ResolvedUmapParams,
        n_components=width,
        n_neighbors=neighborhood_size(params.n_neighbors, summary),
        metric=resolve_metric(params, summary),
    )
