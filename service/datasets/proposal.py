"""A first job for a dataset: the method and the preparation that its values call for."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.data.annotations import side_roles
from algorithms.data.dataset import Dataset
from algorithms.data.names import name_key
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from service.http.replies import Reply

_SAMPLE_CELLS = 4_000_000
_LARGEST_SHARE_TO_DROP = 0.1
_FEWEST_COLUMNS_OF_COUNTS = 20
_LEAST_SHARE_OF_ZEROS_IN_COUNTS = 0.25
_RANGE_RATIO_OF_UNLIKE_UNITS = 5
_VARIABLE_COLUMNS = 2000
_PRINCIPAL_COMPONENTS = 50
_MOST_COLUMNS_FOR_A_LINEAR_MAP = 10
_FEWEST_ROWS_FOR_A_NEIGHBOR_MAP = 200


class Proposal(Reply):
    method: str
    params: dict[str, Any]
    prepare: dict[str, Any]
    extras: list[str]
    reasons: dict[str, str]
    """A sentence for `method`, and one for each step that was weighed, whether or not proposed."""


class ProposedStep(NamedTuple):
    name: str
    value: Any
    """None for a step that could apply, but is not proposed."""
    reason: str


def encode_proposal(dataset: Dataset) -> bytes:
    return propose(dataset.table).model_dump_json().encode()


def propose(table: Table) -> Proposal:
    summary = table.summary()
    steps = [] if table.kind == "distances" else list(_steps(table, summary))
    prepare = {step.name: step.value for step in steps if step.value is not None}
    method, why = _method(summary, is_encoded="encode" in prepare)
    width = prepare.get("top_variable", summary.n_columns)
    if method != "pca" and table.kind == "features" and width > 2 * _PRINCIPAL_COMPONENTS:
        prepare["pca"] = _PRINCIPAL_COMPONENTS
        reason = f"Principal components keep the structure of {width:,} columns, with less noise."
        steps.append(ProposedStep("pca", _PRINCIPAL_COMPONENTS, reason))
    has_two_axes = summary.n_rows > 2 and (summary.n_columns > 1 or "encode" in prepare)
    return Proposal(
        method=method,
        params={"n_components": 2} if method == "pca" and has_two_axes else {},
        prepare=prepare,
        extras=["quality"] + ["column_correlations"] * (table.kind == "features"),
        reasons={"method": why} | {step.name: step.reason for step in steps},
    )


def _method(summary: Summary, is_encoded: bool) -> tuple[str, str]:
    if summary.kind == "distances":
        return "mds", "The file holds distances, which this map keeps as well as a plane can."
    if summary.n_rows < _FEWEST_ROWS_FOR_A_NEIGHBOR_MAP:
        return "pca", "With few rows, a linear map is the most reliable, and its axes can be read."
    if summary.n_columns <= _MOST_COLUMNS_FOR_A_LINEAR_MAP and not is_encoded:
        return "pca", "With few columns, a linear map loses little, and its axes can be read."
    return "umap", "With many columns, a map that keeps neighbours together shows groups best."


def _steps(table: Table, summary: Summary) -> Iterator[ProposedStep]:
    if summary.n_missing:
        yield _missing(summary)
    categories = [
        name
        for name, role in side_roles(table).items()
        if role.kind == "categories" and not role.is_dropped
    ]
    if len(categories) > summary.n_columns:
        yield ProposedStep("encode", True, f"Most columns ({len(categories):,}) hold categories.")
        yield ProposedStep("standardize", True, "Numbers and categories then weigh alike.")
        return
    names = summary.column_names()
    measured = [index for index, name in enumerate(names) if name_key(name) != "year"]
    if 2 <= len(measured) < len(names) <= _MOST_COLUMNS_FOR_A_LINEAR_MAP:
        reason = "The year is left out, since it would split the map into one band a year."
        names = [names[index] for index in measured]
        table = replace(table, matrix=table.matrix.take_columns(np.array(measured)))
        yield ProposedStep("columns", names, reason)
    elif categories:
        listed = ", ".join(categories[:3]) + ", …" * (len(categories) > 3)
        yield ProposedStep(
            "encode", None, f"The categories in {listed} can colour the map, or shape it."
        )
    stride = 1 + summary.n_rows * summary.n_columns // _SAMPLE_CELLS
    sample = table.matrix.block(slice(None, None, stride))
    if table.image_shape is None and _are_counts(sample):
        yield ProposedStep(
            "normalize", "total", "The values look like counts, whose totals differ by row."
        )
        yield ProposedStep("log1p", True, "Otherwise the few largest counts would decide the map.")
        if summary.n_columns > 2 * _VARIABLE_COLUMNS:
            reason = f"Most of {summary.n_columns:,} columns of counts hold little but noise."
            yield ProposedStep("top_variable", _VARIABLE_COLUMNS, reason)
    elif table.image_shape is None and not table.matrix.is_sparse:
        yield from _standardize(sample, names)


def _missing(summary: Summary) -> ProposedStep:
    found = f"Values are missing in {summary.n_incomplete_rows:,} of {summary.n_rows:,} rows"
    if summary.n_incomplete_rows <= _LARGEST_SHARE_TO_DROP * summary.n_rows:
        return ProposedStep("missing", "drop", f"{found}, few enough to leave out.")
    return ProposedStep("missing", "mean", f"{found}, too many to leave out.")


def _are_counts(sample: Floats) -> bool:
    """Whole numbers with many zeros, a long tail and, unlike pixels, 1 as the commonest other."""
    known = sample[~np.isnan(sample)]
    others = known[known != 0]
    if (
        sample.shape[1] < _FEWEST_COLUMNS_OF_COUNTS
        or not 0 < len(others) <= (1 - _LEAST_SHARE_OF_ZEROS_IN_COUNTS) * len(known)
        or np.any(others % 1)
    ):
        return False
    values, frequencies = np.unique(others, return_counts=True)
    return bool(values[0] == 1 and frequencies.argmax() == 0 and values[-1] > 10)


def _standardize(sample: Floats, names: list[str]) -> Iterator[ProposedStep]:
    ranges = np.fmax.reduce(sample) - np.fmin.reduce(sample)
    varying = np.flatnonzero(ranges > 0)
    if len(varying) < 2:
        return
    ordered = varying[np.argsort(ranges[varying])]
    # Not the very narrowest: the pixels at an image's edge hardly vary, yet share its unit.
    narrow, wide = ordered[(len(ordered) - 1) // 4], ordered[-1]
    if ranges[wide] > _RANGE_RATIO_OF_UNLIKE_UNITS * ranges[narrow]:
        ratio = ranges[wide] / ranges[narrow]
        reason = f"{names[wide]} spans {ratio:,.0f} times the range of {names[narrow]}"
        yield ProposedStep("standardize", True, f"{reason}, and would otherwise decide the map.")
    else:
        yield ProposedStep(
            "standardize", None, "The columns have like ranges, so they can keep their units."
        )
