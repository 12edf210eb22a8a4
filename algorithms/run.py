"""Running a job: the one path from a spec to a result, whoever asks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from algorithms.catalog import find_method
from algorithms.core.arrays import Floats
from algorithms.core.context import Callback, Context
from algorithms.core.errors import InputError
from algorithms.core.threads import map_blocks, split, using_threads
from algorithms.core.validation import parse
from algorithms.data.table import Table
from algorithms.grading.verdict import grade
from algorithms.methods.method import Fit, Method, Model
from algorithms.plan import Reference, plan_fit, plan_operation
from algorithms.preparation.pipeline import Preparation, Prepared, prepare, without_missing
from algorithms.quality.scores import score
from algorithms.results import Fitted, Result, decode
from algorithms.spec import CheckSpec, FitSpec, ReconstructSpec, Spec, SweepSpec

_RECONSTRUCTION_BLOCK_CELLS = 1 << 18


@dataclass(frozen=True)
class Trial:
    """How one value of a sweep ended."""

    job: str
    result: Result | None
    error: str | None = None


@dataclass(frozen=True)
class Inputs:
    table: Table | None = None
    """The rows to fit or transform, or the codes to reconstruct."""
    parent: Fitted | None = None
    trials: Sequence[Trial] = ()


def run(
    spec: Spec, inputs: Inputs, callback: Callback | None = None, threads: int | None = None
) -> Result:
    """Raises `InputError` where the request or its data cannot give a result."""
    with using_threads(threads):
        if isinstance(spec, SweepSpec):
            return _summarise(spec, inputs.trials)
        if isinstance(spec, FitSpec):
            assert inputs.table is not None
            context = Context(spec.seed, frozenset(spec.extras), callback)
            return _finite(_fit(spec, inputs.table, context))
        assert inputs.parent is not None
        parent, table = inputs.parent, inputs.table
        reference = Reference.of(parent.spec, parent.summary, parent.result.fields)
        plan_operation(spec, reference, table.summary() if table else None)
        context = Context(parent.spec.seed, callback=callback)
        if isinstance(spec, CheckSpec):
            return Result(grade(spec, parent, context))
        assert table is not None
        if isinstance(spec, ReconstructSpec):
            return _finite(_reconstruct(spec, parent, table.matrix.dense(), context))
        return _finite(_transform(parent, table, context))


def _fit(spec: FitSpec, table: Table, context: Context) -> Result:
    method = find_method(spec.method)
    plan_fit(spec, table.summary())
    prepared = prepare(table, spec.prepare, context)
    table = method.receive(prepared.table)
    # Again, since only now is it certain how many rows and classes are left.
    params = method.resolve(parse(method.params, spec.params, "/params"), table.summary())
    fit = method.fit(table, params, context)
    model = Model(params, fit.fields | fit.state, lambda: table)
    fields = fit.fields | _reconstruction_fields(method, model, fit, prepared, context)
    fields |= score(method, table, fields, context)
    if prepared.rows is not None:
        fields["rows"] = prepared.rows
    state = fit.state | prepared.preparation.state()
    if spec.swept:
        criterion = method.criteria.get(spec.swept, method.criterion)
        state["score"] = criterion.score(replace(model, values=fields | fit.state), context)
    return Result(fields, state, context.warnings, params.model_dump(mode="json"))


def _reconstruction_fields(
    method: Method[Any], model: Model[Any], fit: Fit, prepared: Prepared, context: Context
) -> dict[str, Any]:
    if method.reconstruct is None:
        return {}
    original, preparation = prepared.in_units.matrix, prepared.preparation
    fields: dict[str, Any] = {}
    if "reconstruction" in context.extras:
        fields["reconstruction"] = _decode_all(
            method, model, preparation, model["embedding"], original.shape[1]
        )

    def squared_error(rows: slice) -> float:
        context.report("reconstruction")
        difference = original.block(rows)
        difference -= decode(method, model, preparation, model["embedding"][rows])
        return float(np.vdot(difference, difference))

    if fit.column_residuals is not None and preparation.axes is None:
        units = 1.0 if preparation.deviation is None else preparation.deviation**2
        total = float(np.sum(fit.column_residuals * units))
    else:
        total = sum(map_blocks(squared_error, original.blocks(_RECONSTRUCTION_BLOCK_CELLS)))
    errors = {"reconstruction_error": total / original.shape[0], "reconstruction_error_sum": total}
    return errors | fields


def _decode_all(
    method: Method[Any], model: Model[Any], preparation: Preparation, codes: Floats, n_columns: int
) -> Floats:
    whole = np.empty((len(codes), n_columns))
    map_blocks(
        lambda rows: np.copyto(whole[rows], decode(method, model, preparation, codes[rows])),
        split(len(codes), _RECONSTRUCTION_BLOCK_CELLS // n_columns),
    )
    return whole


def _transform(parent: Fitted, table: Table, context: Context) -> Result:
    method, n_rows = parent.method, table.matrix.shape[0]
    assert method.transform is not None
    given, table = table.matrix.shape[1], parent.arrange(table)
    if unused := given - table.matrix.shape[1]:
        context.warn(f"{unused:,} column(s) that the model was not fitted on were ignored.")
    table, rows = without_missing(table, np.arange(n_rows), parent.spec.prepare)
    matrix = method.receive(parent.preparation.apply(table)).matrix
    fields = {method.output: method.transform(parent.model, matrix, context)}
    if len(rows) < n_rows:
        fields["rows"] = rows
    return Result(fields, warnings=context.warnings)


def _reconstruct(spec: ReconstructSpec, parent: Fitted, codes: Floats, context: Context) -> Result:
    if spec.align_row is not None:
        embedding = parent.model["embedding"]
        if spec.align_row >= len(embedding):
            raise InputError(f"align_row must be below {len(embedding):,}.", "/align_row")
        anchor = embedding[spec.align_row]
        codes *= np.where(anchor * codes[spec.align_row] < 0, -1, 1)
        if np.any(np.abs(anchor) < 1e-9 * np.abs(embedding).max(axis=0)):
            context.warn(
                f"Row {spec.align_row} is at zero on some component, so it cannot show that "
                "component's sign; align on another row."
            )
    whole = _decode_all(
        parent.method, parent.model, parent.preparation, codes, parent.summary.n_columns
    )
    return Result({"reconstruction": whole}, warnings=context.warnings)


def _summarise(spec: SweepSpec, trials: Sequence[Trial]) -> Result:
    method, values = find_method(spec.method), spec.over[spec.parameter]
    criterion = method.criteria.get(spec.parameter, method.criterion)
    results = [trial.result for trial in trials]
    scores: list[Any] = [result and result.state["score"] for result in results]
    scored = [index for index, result in enumerate(results) if result]
    if not scored:
        raise InputError(f"Every value of the sweep failed. The first: {trials[0].error}")
    best = criterion.choose([values[i] for i in scored], [scores[i] for i in scored])
    fields = {
        "values": values,
        "jobs": [trial.job for trial in trials],
        "criterion": criterion.name,
        "scores": scores,
        "errors": [trial.error for trial in trials],
        "recommended": values[scored[best]],
    }
    if any(each.name == "costs" for each in method.fields):
        for name in ("costs", "cost_iterations"):
            fields[name] = [result.fields[name].tolist() if result else [] for result in results]
    warnings = [
        f"{spec.parameter} = {value} gave no result: {trial.error}"
        for value, trial in zip(values, trials, strict=True)
        if trial.error
    ]
    return Result(fields, warnings=warnings)


def _finite(result: Result) -> Result:
    for name, value in result.fields.items():
        if isinstance(value, float | np.ndarray) and not np.isfinite(value).all():
            raise InputError(
                f"{name} left the range of floating-point numbers. Rescale the data (see "
                "prepare.standardize), or use milder parameters."
            )
    return result
