"""The scores that are added to any method's result."""

from typing import Any

import numpy as np

from algorithms.core.context import Context
from algorithms.core.fields import Field
from algorithms.data.table import Table
from algorithms.methods.method import Method
from algorithms.quality.neighborhoods import embedding_scores
from algorithms.quality.partitions import accuracy, adjusted_rand, silhouette
from algorithms.quality.separation import fisher_criterion

EXTRA = "quality"

_REDUCER_FIELDS = (
    Field(
        "neighbor_recall", (), "The share of each row's 10 nearest neighbours kept.", extra=EXTRA
    ),
    Field(
        "trustworthiness",
        (),
        "1 less a penalty for rows that are among the 10 nearest in the embedding alone.",
        extra=EXTRA,
    ),
    Field("distortion", (), "|Mean over pairs of (‖yᵢ − yⱼ‖ − ‖xᵢ − xⱼ‖)|.", extra=EXTRA),
    Field("mean_abs_distortion", (), "Mean over pairs of |‖yᵢ − yⱼ‖ − ‖xᵢ − xⱼ‖|.", extra=EXTRA),
    Field(
        "embedding_fisher_criterion",
        (),
        "With labels: the trace of S_W⁻¹S_B in the embedding.",
        extra=EXTRA,
        optional=True,
    ),
)
_CLUSTERING_FIELDS = (
    Field("silhouette", (), "From −1 to 1: how well the clusters stand apart.", extra=EXTRA),
    Field(
        "accuracy",
        (),
        "With labels: the share of rows right under the best one-to-one matching to classes.",
        optional=True,
    ),
    Field(
        "adjusted_rand",
        (),
        "With labels: agreement on pairs of rows; 1 if complete, about 0 by chance.",
        optional=True,
    ),
)


def score_fields(method: Method[Any]) -> tuple[Field, ...]:
    return _REDUCER_FIELDS if method.kind == "reducer" else _CLUSTERING_FIELDS


def score(
    method: Method[Any], table: Table, fields: dict[str, Any], context: Context
) -> dict[str, Any]:
    """Scores against the classes leave out the rows that have none."""
    output, wanted = fields[method.output], EXTRA in context.extras
    scores: dict[str, Any] = {}
    if wanted and method.kind == "reducer":
        scores |= embedding_scores(table.matrix, output, context)
    elif wanted:
        scores["silhouette"] = silhouette(table.matrix, output, context)
    if table.labels is None or not table.labels.classes:
        return scores
    known = np.flatnonzero(table.labels.codes >= 0)
    classes = table.labels.codes[known]
    if method.kind == "clustering":
        scores["accuracy"] = accuracy(classes, output[known])
        scores["adjusted_rand"] = adjusted_rand(classes, output[known])
    elif wanted and (criterion := fisher_criterion(output[known], classes, context)) is not None:
        scores["embedding_fisher_criterion"] = criterion
    return scores
