"""The scores that are added to any method's result."""

from typing import Any

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.core.fields import Field
from algorithms.data.table import Table
from algorithms.quality.neighborhoods import embedding_scores
from algorithms.quality.partitions import accuracy, adjusted_rand, silhouette
from algorithms.quality.separation import fisher_criterion

EXTRA = "quality"

EMBEDDING_SCORES = (
    Field(
        "neighbor_recall", (), "The share of each row's 10 nearest neighbours kept.", extra=EXTRA
    ),
    Field(
        "trustworthiness",
        (),
        "1 less a penalty for rows that are among the 10 nearest in the embedding alone.",
        extra=EXTRA,
    ),
    Field("distortion", (), "|Mean over pairs of (‖yᵢ − yⱼ‖ − d(xᵢ, xⱼ))|.", extra=EXTRA),
    Field("mean_abs_distortion", (), "Mean over pairs of |‖yᵢ − yⱼ‖ − d(xᵢ, xⱼ)|.", extra=EXTRA),
    Field(
        "embedding_fisher_criterion",
        (),
        "With labels: the trace of S_W⁻¹S_B in the embedding.",
        extra=EXTRA,
        optional=True,
    ),
)
CLUSTER_SCORES = (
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


def score_embedding(
    table: Table, embedding: Floats, metric: str, context: Context
) -> dict[str, Any]:
    """How faithful coordinates are to the prepared rows, if the extra asks for that."""
    if EXTRA not in context.extras:
        return {}
    scores = embedding_scores(table.matrix, embedding, context, metric)
    known, classes = _labelled_rows(table)
    criterion = fisher_criterion(embedding[known], classes, context) if len(known) else None
    return scores if criterion is None else scores | {"embedding_fisher_criterion": criterion}


def score_clusters(table: Table, labels: Integers, metric: str, context: Context) -> dict[str, Any]:
    """How well clusters agree with the classes and, if the extra asks, stand apart."""
    scores = {}
    if EXTRA in context.extras:
        scores["silhouette"] = silhouette(table.matrix, labels, context, metric)
    known, classes = _labelled_rows(table)
    if len(known):
        scores["accuracy"] = accuracy(classes, labels[known])
        scores["adjusted_rand"] = adjusted_rand(classes, labels[known])
    return scores


def _labelled_rows(table: Table) -> tuple[Integers, Integers]:
    """The rows that have a class, and their classes."""
    codes = table.labels.codes if table.labels else np.empty(0, np.int32)
    known = np.flatnonzero(codes >= 0)
    return known, codes[known]
