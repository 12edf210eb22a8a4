"""Deciding from summaries alone whether a job can run, and what it will need."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from algorithms.catalog import find_method
from algorithms.core.errors import InputError
from algorithms.core.estimate import CELLS_PER_SECOND, FLOPS, Estimate
from algorithms.core.fields import Axis
from algorithms.core.validation import parse
from algorithms.data.table import Summary
from algorithms.grading.verdict import validate_check
from algorithms.methods.method import Method
from algorithms.preparation.pipeline import check_missing, match_columns, prepared_summary
from algorithms.quality.distances import EXACT_ROWS
from algorithms.results import extras_of, operations_of, result_fields
from algorithms.spec import CheckSpec, FitSpec, ReconstructSpec, SweepSpec, TransformSpec


@dataclass(frozen=True)
class Plan:
    params: dict[str, Any]
    """With the defaults filled in."""
    seconds: float
    memory_bytes: float
    result_bytes: float
    kernels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reference:
    """What planning needs to know of a finished fit."""

    spec: FitSpec
    summary: Summary
    width: int
    """The columns of its embedding; 0 for a clustering."""

    @classmethod
    def of(cls, spec: FitSpec, summary: Summary, fields: Mapping[str, Any]) -> "Reference":
        """Only the fields' `shape` is read, so a store's index of them will do."""
        return cls(spec, summary, fields["embedding"].shape[1] if "embedding" in fields else 0)


def plan_fit(spec: FitSpec, summary: Summary) -> Plan:
    method = find_method(spec.method)
    if unknown := [extra for extra in spec.extras if extra not in extras_of(method)]:
        raise InputError(
            f"{method.name} has no extra {unknown[0]!r}; it has {', '.join(extras_of(method))}.",
            f"/extras/{spec.extras.index(unknown[0])}",
        )
    asked = parse(method.params, spec.params, "/params")
    prepared = prepared_summary(summary, spec.prepare)
    densified = 0 if method.takes_sparse or prepared.n_stored is None else _dense_bytes(prepared)
    prepared = as_method_gets(method, prepared)
    params = method.resolve(asked, prepared)
    costs = [method.estimate(params, prepared), _preparing(spec, summary, prepared)]
    if "quality" in spec.extras or spec.swept:
        pairs = prepared.n_rows * min(prepared.n_rows, EXACT_ROWS)
        products = 2 * pairs * prepared.n_columns / FLOPS
        costs.append(Estimate(products + 12 * pairs / CELLS_PER_SECOND, 0))
    result_bytes = _result_bytes(method, params, spec, prepared, summary.n_columns)
    return Plan(
        params.model_dump(mode="json"),
        seconds=sum(cost.seconds for cost in costs) + result_bytes / 3 / CELLS_PER_SECOND,
        memory_bytes=sum(cost.bytes for cost in costs) + densified + result_bytes,
        result_bytes=result_bytes,
        kernels=method.kernels,
    )


def plan_sweep(spec: SweepSpec, summary: Summary) -> list[Plan]:
    """One plan a value."""
    method, name = find_method(spec.method), spec.parameter
    if name not in method.params.model_fields:
        known = ", ".join(method.params.model_fields)
        raise InputError(f"{method.name} has no parameter {name!r}; it has {known}.", "/over")
    if name in spec.params:
        raise InputError(f"{name} is in both params and over; keep one.", f"/params/{name}")
    plans = []
    for index, fit in enumerate(spec.fits()):
        try:
            plans.append(plan_fit(fit, summary))
        except InputError as error:
            if error.pointer != f"/params/{name}":
                raise
            raise InputError(error.detail, f"/over/{name}/{index}") from None
    return plans


def plan_operation(
    spec: TransformSpec | ReconstructSpec | CheckSpec, reference: Reference, given: Summary | None
) -> Plan:
    """`given` summarises the new rows or the codes."""
    method = find_method(reference.spec.method)
    if spec.operation not in operations_of(method):
        raise InputError(
            f"{method.name} cannot {spec.operation}; it offers {', '.join(operations_of(method))}."
        )
    fit = plan_fit(reference.spec.model_copy(update={"extras": []}), reference.summary)
    if isinstance(spec, CheckSpec):
        validate_check(spec, method)
        return Plan(fit.params, 3 * fit.seconds, fit.memory_bytes, 0)
    assert given is not None
    if isinstance(spec, TransformSpec):
        match_columns(reference.summary, given)
        if given.n_columns == reference.summary.n_columns:  # else the gaps may be in unused ones
            check_missing(given, reference.spec.prepare)
        result_bytes = 8 * given.n_rows * max(1, reference.width)
        # Placing rows costs at most what fitting as many would.
        share = max(method.reads_training, given.n_rows / reference.summary.n_rows)
        memory_bytes = fit.memory_bytes + 16 * given.n_cells + result_bytes
        return Plan(fit.params, fit.seconds * share, memory_bytes, result_bytes, method.kernels)
    _check_codes(spec, reference, given)
    result_bytes = 8 * given.n_rows * reference.summary.n_columns
    return Plan(fit.params, 2 * result_bytes / CELLS_PER_SECOND, 2 * result_bytes, result_bytes)


def as_method_gets(method: Method[Any], summary: Summary) -> Summary:
    return summary if method.takes_sparse else summary.model_copy(update={"n_stored": None})


def _check_codes(spec: ReconstructSpec, reference: Reference, codes: Summary) -> None:
    if codes.n_columns != reference.width:
        raise InputError(
            f"The codes have {codes.n_columns:,} columns, but the embedding has {reference.width}.",
            "/embedding",
        )
    if codes.n_missing:
        raise InputError(f"The codes lack a value at {codes.first_missing[0]}.", "/embedding")
    n_rows = min(codes.n_rows, prepared_summary(reference.summary, reference.spec.prepare).n_rows)
    if spec.align_row is not None and spec.align_row >= n_rows:
        raise InputError(
            f"align_row is {spec.align_row:,}, but must be from 0 to {n_rows - 1:,}: a row of both "
            "the codes and the training data.",
            "/align_row",
        )


def _dense_bytes(summary: Summary) -> int:
    return 8 * summary.n_rows * summary.n_columns


def _preparing(spec: FitSpec, given: Summary, prepared: Summary) -> Estimate:
    steps = spec.prepare
    copies = 1 + bool(steps.normalize or steps.log1p or steps.missing != "error")
    seconds = 3 * copies * given.n_cells / CELLS_PER_SECOND
    if steps.pca:
        side = min(prepared.n_rows, given.n_columns, 2000)
        seconds += 2 * (given.n_cells + 5 * side**2) * side / FLOPS
    return Estimate(seconds, 8 * copies * given.n_cells)


def _result_bytes(
    method: Method[Any], params: Any, spec: FitSpec, prepared: Summary, given_columns: int
) -> int:
    width = getattr(params, "n_components", None)
    lengths: dict[Axis, int] = {
        "row": prepared.n_rows,
        "column": prepared.n_columns,
        "component": width if isinstance(width, int) else 1,  # else known only after the fit
        "cluster": getattr(params, "n_clusters", 1),
        "class": prepared.n_classes or 1,
        "snapshot": len(getattr(params, "snapshots", None) or ()),
    }
    return 8 * sum(
        prepared.n_rows * given_columns
        if each.name == "reconstruction"
        else math.prod(lengths.get(axis, 1) for axis in each.axes_for(params))
        for each in result_fields(method).values()
        if each.extra is None or each.extra in spec.extras
    )
