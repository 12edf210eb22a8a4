"""Fitting a method to prepared rows."""

from typing import Any, Literal

import numpy as np

from algorithms.catalog import METHODS, find_method
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import CELLS_PER_SECOND, FLOPS, Estimate
from algorithms.core.fields import COLUMN_CORRELATIONS, stored_bytes
from algorithms.core.threads import map_blocks
from algorithms.core.validation import Strict, parse
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.explanation.correlations import column_correlations
from algorithms.methods.method import AnyMethod, Fit, FittedMethod, job_metric
from algorithms.methods.neighbors import check_graph_size, check_use_of_graph
from algorithms.model.chain import Link
from algorithms.model.options import FitOptions, Spec
from algorithms.model.run import Inputs, Run
from algorithms.neighbors.metrics import PRECOMPUTED, all_pairs_seconds
from algorithms.operations.operation import Operation, Outcome, Plan
from algorithms.operations.reconstruct import DECODED_CELLS, decode_all
from algorithms.operations.shared_search import SharedSearch, forget_search, with_shared_graph
from algorithms.preparation.dominance import warn_of_dominant_column
from algorithms.preparation.pipeline import Preparation, prepare
from algorithms.preparation.planning import Shapes, check_subset, estimate_preparation, plan_shapes
from algorithms.preparation.steps import Prepare
from algorithms.quality.anchors import EXACT_ROWS


class FitSpec(FitOptions, Spec):
    operation: Literal["fit"] = "fit"
    swept: str | None = None
    """In a sweep, the parameter that varies; the fit is then scored by its criterion."""
    search: SharedSearch | None = None
    """In a sweep, the neighbour search that its trials have in common."""


def plan(spec: FitSpec, inputs: Inputs) -> Plan:
    method, given = find_method(spec.method), given_summary(spec, inputs)
    if unknown := [extra for extra in spec.extras if extra not in method.extras]:
        raise InputError(
            f"{method.name} has no extra {unknown[0]!r}; it has {', '.join(method.extras)}.",
            f"/extras/{spec.extras.index(unknown[0])}",
        )
    if COLUMN_CORRELATIONS.name in spec.extras and given.kind != "features":
        raise InputError(
            "Distances have no columns to correlate the components with.",
            f"/extras/{spec.extras.index(COLUMN_CORRELATIONS.name)}",
        )
    asked = parse(method.params, spec.params, "/params")
    _check_kind(method, given)
    check_use_of_graph(method, spec.prepare, given)
    if spec.prepare.subset:
        check_subset(spec.prepare.subset, inputs.source.summary, "/prepare/subset")
    _, selected, prepared = shapes = plan_shapes(given, spec.prepare)
    params = method.resolve(asked, _as_received(method, prepared))
    _check_extras(method, params, spec.extras)
    check_graph_size(method, params, prepared)
    cost = _estimate_fit(method, params, spec.prepare, shapes)
    result_bytes = _result_bytes(method, params, spec, shapes)
    seconds = cost.seconds + result_bytes / 3 / CELLS_PER_SECOND
    if method.reconstruct and spec.prepare.pca:  # its error is measured in every cell, zeros too
        cells = selected.n_rows * selected.n_columns
        seconds += cells * (2 * spec.prepare.pca / FLOPS + 3 / CELLS_PER_SECOND)
    if "quality" in spec.extras or spec.swept:
        anchors = min(prepared.n_rows, EXACT_ROWS)
        measuring = all_pairs_seconds(job_metric(params, prepared), prepared) / prepared.n_rows
        seconds += anchors * (measuring + 10 * prepared.n_rows / CELLS_PER_SECOND)
    shown = _shown(params, given)
    return Plan(spec, shown, seconds, cost.bytes + result_bytes, result_bytes, method.kernels)


def given_summary(spec: FitOptions, inputs: Inputs) -> Summary:
    return inputs.summary_with_roles if spec.prepare.chooses_columns else inputs.summary


def estimate_refit(link: Link) -> Estimate:
    """Of making a finished fit again."""
    return _estimate_fit(link.method, link.params, link.options.prepare, link.shapes)


def _estimate_fit(method: AnyMethod, params: Any, steps: Prepare, shapes: Shapes) -> Estimate:
    """Of preparing the rows and running the method on them."""
    received = _as_received(method, shapes.prepared)
    fitting, preparing = method.estimate(params, received), estimate_preparation(shapes, steps)
    made_dense = 0 if received.n_stored == shapes.prepared.n_stored else 8 * received.n_cells
    return Estimate(
        fitting.seconds + preparing.seconds, fitting.bytes + preparing.bytes + made_dense
    )


def run(spec: FitSpec, inputs: Inputs, context: Context) -> Outcome:
    method, given = find_method(spec.method), inputs.data.table
    roles = inputs.source.roles if spec.prepare.chooses_columns else None
    prepared = prepare(given, spec.prepare, context, roles)
    table = method.receive(prepared.table)
    # Only now is it certain how many rows and classes are left.
    params = method.resolve(parse(method.params, spec.params, "/params"), table.summary())
    if _is_swayed_by_units(spec, params, inputs):
        warn_of_dominant_column(prepared.in_units, context)
    if spec.search:
        table = with_shared_graph(table, spec.search, params, context)
    else:
        forget_search()
    fit = method.fit(table, params, context)
    fields, state = dict(fit.fields), fit.state | prepared.preparation.state()
    if method.describe_training:
        state |= method.describe_training(FittedMethod(params, fields | state, table))
    if COLUMN_CORRELATIONS.name in spec.extras:
        correlations = column_correlations(prepared.in_units.matrix, fields["embedding"])
        fields[COLUMN_CORRELATIONS.name] = correlations
    shown = _shown(params, table)
    if method.reconstruct:
        options = spec.as_type(FitOptions, params=shown)
        link = Link(options, inputs.summary, None, fields | state)
        fields |= _reconstruction_fields(link, fit, prepared.in_units, context)
    metric = job_metric(params, table)
    fields |= method.output.score(table, fields[method.output.field], metric, context)
    fields |= rows_field(given, table)
    if spec.prepare.chooses_columns:
        fields["columns"] = prepared.preparation.selection.column_names()
    if spec.swept:
        fitted = FittedMethod(params, fields | state, table)
        criterion = method.criterion_for(spec.swept)
        state["score"] = criterion.score(fitted, context)
        if criterion.shows_structure:
            state["shows_structure"] = criterion.shows_structure(fitted, state["score"], context)
    return Outcome(fields, state, shown)


def rows_field(given: Table, used: Table) -> dict[str, Any]:
    """The result field `rows`, if any of the given rows were left out."""
    if used.matrix.shape[0] == given.matrix.shape[0]:
        return {}
    return {"rows": np.searchsorted(given.source_indices, used.source_indices)}


def _shown(params: Strict, data: Table | Summary) -> dict[str, Any]:
    """The parameters as a job reports them. Distances are used as they are, under no metric."""
    return params.model_dump(mode="json", exclude={"metric"} if data.kind == "distances" else None)


def _check_kind(method: AnyMethod, given: Summary) -> None:
    if given.kind not in method.inputs:
        able = ", ".join(name for name, each in METHODS.items() if given.kind in each.inputs)
        raise InputError(
            f"{method.name} needs features, but the data are distances. Run mds on them and "
            f"{method.name} on that job, or use one of {able}. If the columns are features after "
            'all, upload the file with kind "features".',
            "/method",
        )


def _is_swayed_by_units(spec: FitSpec, params: Any, inputs: Inputs) -> bool:
    """Whether a column of large values would outweigh the others. Components share one unit."""
    if isinstance(inputs.data, Run) or spec.prepare.standardize:
        return False
    if job_metric(params, inputs.summary) in (PRECOMPUTED, "jaccard"):
        return False
    return bool(spec.prepare.pca) or not find_method(spec.method).is_scale_free(params)


def _check_extras(method: AnyMethod, params: Any, extras: list[str]) -> None:
    for each in method.fields:
        if each.extra in extras and each.needs and getattr(params, each.needs[0]) != each.needs[1]:
            raise InputError(
                f"The extra {each.extra!r} needs {each.needs[0]} to be {each.needs[1]!r}.",
                f"/params/{each.needs[0]}",
            )


def _as_received(method: AnyMethod, prepared: Summary) -> Summary:
    return prepared if method.takes_sparse else prepared.model_copy(update={"n_stored": None})


def _result_bytes(method: AnyMethod, params: Any, spec: FitSpec, shapes: Shapes) -> int:
    _, selected, prepared = shapes
    lengths = method.axis_lengths(params, prepared) | {"given": selected.n_columns}
    fields = {
        name: each
        for name, each in method.result_fields.items()
        if each.extra is None or each.extra in spec.extras
    }
    rebuilt = 8 * prepared.n_rows * selected.n_columns if fields.pop("reconstruction", None) else 0
    stored = [*fields.values(), *method.state, *Preparation.state_fields(spec.prepare)]
    return rebuilt + stored_bytes(stored, params, lengths)


def _reconstruction_fields(
    link: Link, fit: Fit, original: Table, context: Context
) -> dict[str, Any]:
    codes, matrix, preparation = fit.fields["embedding"], original.matrix, link.preparation

    def squared_error(rows: slice) -> float:
        context.report("reconstruction")
        difference = matrix.block(rows)
        difference -= link.decode(codes[rows])
        return float(np.vdot(difference, difference))

    if fit.column_residuals is not None and preparation.axes is None:
        units = 1.0 if preparation.deviation is None else preparation.deviation**2
        total = float(np.sum(fit.column_residuals * units))
    else:
        total = sum(map_blocks(squared_error, matrix.blocks(DECODED_CELLS)))
    errors = {"reconstruction_error": total / len(codes), "reconstruction_error_sum": total}
    if "reconstruction" in context.extras:
        return errors | {"reconstruction": decode_all(link, codes)}
    return errors


OPERATION = Operation(
    name="fit",
    call_name="create_job",
    description="Run a method on a dataset, on another job's embedding, or on data sent along.",
    options=FitOptions,
    shown_options=("prepare", "extras", "seed"),
    spec=FitSpec,
    fields=lambda method: method.result_fields,
    plan=plan,
    run=run,
)
