"""Saying what sets groups of a fit's rows apart."""

from typing import Annotated, Literal

import pydantic

from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import CELLS_PER_SECOND
from algorithms.core.fields import Field
from algorithms.core.validation import Strict
from algorithms.explanation.contrasts import KERNELS
from algorithms.explanation.groups import (
    cluster_groups,
    column_groups,
    grouping_column,
    subset_groups,
)
from algorithms.explanation.profile import DEFAULT_TOP, profile
from algorithms.explanation.traits import MOST_CELLS
from algorithms.model.options import Spec
from algorithms.model.run import Inputs
from algorithms.operations.operation import Operation, Outcome, Plan
from algorithms.preparation.planning import check_subset
from algorithms.preparation.steps import RowIndex

PROFILE_FIELDS = (
    Field(
        "groups",
        ("group",),
        "For each: `group`, `size`, the `columns` and `categories` that best tell it from the "
        "rest, and `typical_rows` (indices in the source).",
        "any",
    ),
    Field("columns", ("feature",), "The names of the source's numeric columns.", "string"),
    Field("means", ("group", "feature"), "In the file's units; null where a group has no value."),
    Field("classes", ("class",), "With labels: the classes.", "any", optional=True),
    Field(
        "crosstab",
        ("group", "class"),
        "With labels: how many rows of each group are in each class.",
        "integer",
        optional=True,
    ),
)
# Sorting a value costs about as much as this many passes, and reading a cell of text this many.
_PASSES_TO_RANK, _PASSES_PER_TEXT = 8, 100
_USUAL_GROUPS = 20


class ProfileOptions(Strict):
    by: Annotated[str, pydantic.Field(max_length=1000)] | None = None
    """Compare the values of `"label"` or of an annotation, and not the job's clusters."""
    subset: Annotated[list[RowIndex], pydantic.Field(min_length=1)] | None = None
    """Compare the rows with these indices in the source, from 0, with the job's other rows."""
    top: int = pydantic.Field(DEFAULT_TOP, ge=1, le=10_000)
    """How many columns, and how many categories, to list for each group."""


class ProfileSpec(ProfileOptions, Spec):
    operation: Literal["profile"] = "profile"


def plan(spec: ProfileSpec, inputs: Inputs) -> Plan:
    parent, source = inputs.parent_run, inputs.source.summary
    if spec.by is not None and spec.subset:
        raise InputError("Give by or subset, not both.", "/subset")
    if spec.by is None and not spec.subset and "labels" not in parent.fields:
        raise InputError(
            f'{parent.method.name} makes no clusters, so say which rows to compare: by ("label" '
            "or an annotation), or subset (indices of rows).",
            "/by",
        )
    check_subset(spec.subset, source, "/subset")
    if spec.by is not None:
        grouping_column(spec.by, inputs.source.roles)
    passes = _PASSES_TO_RANK * source.n_cells
    passes += _PASSES_PER_TEXT * source.n_rows * len(source.side_columns)
    n_groups = parent.fields.get("n_clusters") or parent.params.get("n_clusters") or _USUAL_GROUPS
    n_means = source.n_columns * (1 if spec.subset else _USUAL_GROUPS if spec.by else n_groups)
    result_bytes = 8 * min(n_means, MOST_CELLS)
    memory_bytes = 16 * source.n_cells + 3 * result_bytes
    return Plan(spec, parent.params, passes / CELLS_PER_SECOND, memory_bytes, result_bytes, KERNELS)


def run(spec: ProfileSpec, inputs: Inputs, context: Context) -> Outcome:
    parent = inputs.parent_run
    if spec.subset:
        groups = subset_groups(parent, spec.subset)
    else:
        groups = cluster_groups(parent) if spec.by is None else column_groups(parent, spec.by)
    fields, overview = profile(parent, groups, spec.top, context)
    return Outcome(fields, overview, parent.params)


OPERATION = Operation(
    name="profile",
    call_name="profile_groups",
    description="Say what sets a fit's clusters, or other groups of its rows, apart.",
    options=ProfileOptions,
    shown_options=("by", "top"),
    spec=ProfileSpec,
    rows_member=None,
    parents=("fit",),
    kernels=KERNELS,
    fields=lambda _: {each.name: each for each in PROFILE_FIELDS},
    plan=plan,
    run=run,
)
