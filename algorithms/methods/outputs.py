"""The kinds of answer that a method gives for each row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.context import Context
from algorithms.core.fields import Field
from algorithms.data.matrix import Matrix
from algorithms.data.neighbors import NeighborGraph
from algorithms.data.table import Table, narrowest
from algorithms.quality.scores import (
    CLUSTER_SCORES,
    EMBEDDING_SCORES,
    score_clusters,
    score_embedding,
)

type Fields = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Output:
    kind: str
    """What `/v1/methods` calls a method with this output."""
    field: str
    """The result field that holds the answer."""
    placeholder: float
    """What stands in an array for a row that was left out."""
    score_fields: tuple[Field, ...]
    score: Callable[[Table, Array, str, Context], dict[str, Any]]
    """Measures the answer against the prepared rows, under the job's metric."""
    columns: Callable[[str, Fields], dict[str, Array]]
    """The answer as columns of the rows table, given the method's name and its result."""
    as_data: Callable[[str, Fields, Table, Callable[[], Table]], Table] | None = None
    """The answer as the next job's input. It is also given the rows, whose identity it keeps, and
    a function that loads them as they were prepared."""


def component_names(method: str, width: int) -> list[str]:
    """The names that an embedding's columns have in downloads, and as another job's data."""
    return [f"{method}_{number}" for number in range(1, width + 1)]


def _coordinate_columns(method: str, fields: Fields) -> dict[str, Array]:
    embedding = fields["embedding"]
    return dict(zip(component_names(method, embedding.shape[1]), embedding.T, strict=True))


def _coordinates_as_data(method: str, fields: Fields, rows: Table, _: object) -> Table:
    embedding = fields["embedding"]
    names = component_names(method, embedding.shape[1])
    return replace(rows.without_columns(), matrix=Matrix(narrowest(embedding)), columns=names)


def _neighbors_as_data(_: str, fields: Fields, __: Table, prepared: Callable[[], Table]) -> Table:
    if "recall" not in fields:  # new rows, whose neighbours are not among themselves
        return prepared()
    graph = NeighborGraph(*(fields[name] for name in ("indices", "distances", "metric", "recall")))
    return replace(prepared(), neighbors=graph)


COORDINATES = Output(
    kind="reducer",
    field="embedding",
    placeholder=np.nan,
    score_fields=EMBEDDING_SCORES,
    score=score_embedding,
    columns=_coordinate_columns,
    as_data=_coordinates_as_data,
)
CLUSTERS = Output(
    kind="clustering",
    field="labels",
    placeholder=-1,
    score_fields=CLUSTER_SCORES,
    score=score_clusters,
    columns=lambda _, fields: {"cluster": fields["labels"]},
)
NEIGHBORS = Output(
    kind="graph",
    field="indices",
    placeholder=-1,
    score_fields=(),
    score=lambda *_: {},
    columns=lambda *_: {},
    as_data=_neighbors_as_data,
)
