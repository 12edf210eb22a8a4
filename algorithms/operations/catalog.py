"""The one list of operations, and the one path from a spec to a run, whoever asks."""

from dataclasses import replace
from typing import Any

import numpy as np

from algorithms.catalog import find_method
from algorithms.core.context import Callback, Context
from algorithms.core.errors import InputError
from algorithms.core.memory import check_memory, machine_memory
from algorithms.core.threads import using_threads
from algorithms.methods.method import AnyMethod
from algorithms.model.options import FitOptions, Spec
from algorithms.model.run import Inputs, Run, Trial
from algorithms.numerics.precompile import compiling_ahead
from algorithms.operations import check, fit, profile, reconstruct, sweep, transform
from algorithms.operations.operation import AnyOperation, Plan
from algorithms.preparation.encoding import recommends_encode

_ALL: list[AnyOperation] = [
    fit.OPERATION,
    sweep.OPERATION,
    transform.OPERATION,
    reconstruct.OPERATION,
    check.OPERATION,
    profile.OPERATION,
]

OPERATIONS = {operation.name: operation for operation in _ALL}


def operations_on(method: AnyMethod, parent: str = "fit") -> list[str]:
    """What can be done with a finished job of this method and operation."""
    return [each.name for each in _ALL if parent in each.parents and each.applies_to(method)]


def plan(spec: Spec, inputs: Inputs) -> Plan:
    """Raises `InputError` for whatever the request and the summaries show to be wrong."""
    operation = OPERATIONS[spec.operation]
    if operation.parents:
        built_on = inputs.parent.spec.operation if isinstance(inputs.parent, Run) else "fit"
        if built_on not in operation.parents:
            raise InputError(
                f"That job is a {built_on}; only a {' or a '.join(operation.parents)} can "
                f"{operation.name}."
            )
        method = inputs.model.last.method
        if not operation.applies_to(method):
            offered = ", ".join(operations_on(method, built_on)) or "no further work"
            raise InputError(f"{method.name} cannot {operation.name}; it offers {offered}.")
    return operation.plan(spec, inputs)


def inherited_warnings(spec: Spec, inputs: Inputs) -> list[str]:
    """Those of the job's source and of its chain, without advice that the job has no use for."""
    if OPERATIONS[spec.operation].for_students:
        return []
    could_encode = isinstance(spec, FitOptions) and not spec.prepare.encode
    return [each for each in inputs.data.warnings if could_encode or not recommends_encode(each)]


def execute(
    spec: Spec, inputs: Inputs, callback: Callback | None = None, threads: int | None = None
) -> Run:
    """Run a spec that `plan` has returned. Raises `InputError` where the data gives no result.

    Args:
        spec: A plan's spec.
        inputs: Those that it was planned for, and how the plan's trials ended.
        callback: Hears of progress, and may raise `Stopped`.
        threads: How many threads share the work; all cores by default.
    """
    options = spec if isinstance(spec, FitOptions) else inputs.model.last.options
    warnings = inherited_warnings(spec, inputs)
    context = Context(options.seed, frozenset(getattr(spec, "extras", ())), callback, warnings)
    kernels = find_method(options.method).kernels if spec.operation == "fit" else ()
    with using_threads(threads), compiling_ahead(kernels):
        outcome = OPERATIONS[spec.operation].run(spec, inputs, context)
        _check_finite(outcome.fields)
        run = Run(spec, inputs, outcome.fields, outcome.state, outcome.params, warnings)
        is_data = run.stages and run.method.output.as_data
        return replace(run, summary=run.table.summary()) if is_data else run


def perform(
    spec: Spec, inputs: Inputs, callback: Callback | None = None, threads: int | None = None
) -> Run:
    """Plan and execute a job in this process, after any trials. The arguments are `execute`'s."""
    planned = plan(spec, inputs)
    for each in (planned, *planned.trials):
        check_memory(each.memory_bytes, machine_memory())
    trials = []
    for number, trial in enumerate(planned.trials):
        try:
            trials.append(Trial(str(number), execute(trial.spec, inputs, callback, threads)))
        except InputError as error:
            trials.append(Trial(str(number), None, error.detail))
    return execute(planned.spec, replace(inputs, trials=trials), callback, threads)


def _check_finite(fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        if isinstance(value, float | np.ndarray) and not np.isfinite(value).all():
            raise InputError(
                f"{name} left the range of floating-point numbers. Rescale the data (see "
                "prepare.standardize), or use milder parameters."
            )
