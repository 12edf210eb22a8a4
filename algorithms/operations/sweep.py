"""Fitting once for each value of a parameter, and recommending one."""

from typing import Annotated, Any, Literal

import pydantic

from algorithms.catalog import find_method
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.fields import Field
from algorithms.model.options import FitOptions, Spec
from algorithms.model.run import Inputs
from algorithms.operations import fit
from algorithms.operations.fit import FitSpec
from algorithms.operations.operation import Operation, Outcome, Plan
from algorithms.operations.shared_search import forget_search, share_search
from algorithms.preparation.planning import plan_shapes

MAX_SWEEP_VALUES = 200
_LEAST_USEFUL = {"n_clusters": 2, "min_cluster_size": 2}

SWEEP_FIELDS = (
    Field("values", ("value",), "The values tried.", "any"),
    Field("jobs", ("value",), "One ordinary job's id per value.", "string"),
    Field("costs", ("value", "iteration"), "Each value's costs.", optional=True),
    Field("cost_iterations", ("value", "iteration"), "Their iterations.", "integer", optional=True),
    Field("criterion", (), "What the scores measure.", "string"),
    Field("scores", ("value",), "Each value's score; null where its job failed."),
    Field("errors", ("value",), "Why a value's job failed; null where it did not.", "string"),
    Field("recommended", (), "The value that the criterion prefers.", "any"),
)


class SweepOptions(FitOptions):
    over: Annotated[
        dict[str, Annotated[list[Any], pydantic.Field(min_length=1, max_length=MAX_SWEEP_VALUES)]],
        pydantic.Field(min_length=1, max_length=1),
    ]
    """One parameter and the values to try, such as {"perplexity": [10, 20, 30]}."""


class SweepSpec(SweepOptions, Spec):
    operation: Literal["sweep"] = "sweep"

    @property
    def parameter(self) -> str:
        return next(iter(self.over))

    @property
    def values(self) -> list[Any]:
        return self.over[self.parameter]


def plan(spec: SweepSpec, inputs: Inputs) -> Plan:
    method, name = find_method(spec.method), spec.parameter
    if name not in method.params.model_fields:
        known = ", ".join(method.params.model_fields)
        raise InputError(f"{method.name} has no parameter {name!r}; it has {known}.", "/over")
    if name in spec.params:
        raise InputError(f"{name} is in both params and over; keep one.", f"/params/{name}")
    trials = []
    for index, value in enumerate(spec.values):
        params = spec.params | {name: value}
        trial = spec.as_type(FitSpec, operation="fit", params=params, swept=name)
        try:
            trials.append(fit.plan(trial, inputs))
        except InputError as error:
            if error.pointer != f"/params/{name}":
                raise
            raise InputError(error.detail, f"/over/{name}/{index}") from None
    prepared = plan_shapes(fit.given_summary(spec, inputs), spec.prepare).prepared
    shared = share_search(trials, method, prepared)
    return Plan(spec, _common_params([trial.params for trial in trials]), trials=shared)


def run(spec: SweepSpec, inputs: Inputs, context: Context) -> Outcome:
    forget_search()
    method, trials = find_method(spec.method), inputs.trials
    criterion, runs = method.criterion_for(spec.parameter), [trial.run for trial in trials]
    scores: list[Any] = [each and each.state["score"] for each in runs]
    scored = [index for index, each in enumerate(runs) if each]
    if not scored:
        raise InputError(f"Every value of the sweep failed. The first: {trials[0].error}")
    best = scored[criterion.choose([spec.values[i] for i in scored], [scores[i] for i in scored])]
    fields = {
        "values": spec.values,
        "jobs": [trial.job for trial in trials],
        "criterion": criterion.name,
        "scores": scores,
        "errors": [trial.error for trial in trials],
        "recommended": spec.values[best],
    }
    if "costs" in method.result_fields:
        for name in ("costs", "cost_iterations"):
            fields[name] = [each.fields[name].tolist() if each else [] for each in runs]
    for value, trial in zip(spec.values, trials, strict=True):
        if trial.error:
            context.warn(f"{spec.parameter} = {value} gave no result: {trial.error}")
    if not any(each.state.get("shows_structure", True) for each in runs if each):
        context.warn(
            f"The data shows no clear structure: by {criterion.name}, no value of {spec.parameter} "
            "does clearly better than it would on data without groups (the best scores "
            f"{scores[best]:.4g}). Take {spec.values[best]} as one way to divide the rows, not as "
            "their natural groups."
        )
    _warn_of_range(spec.parameter, [spec.values[i] for i in scored], spec.values[best], context)
    recommended = runs[best]
    for warning in recommended.warnings if recommended else ():
        context.warn(warning)
    return Outcome(fields, params=_common_params([each.params for each in runs if each]))


def _warn_of_range(name: str, values: list[Any], best: Any, context: Context) -> None:
    """Of two values, either is at an end, and that says nothing."""
    if len(values) < 3 or not all(type(each) in (int, float) for each in values):
        return
    is_least_possible = best == 0 or (type(best) is int and best <= _LEAST_USEFUL.get(name, 1))
    if best == max(values) or (best == min(values) and not is_least_possible):
        beyond = "higher" if best == max(values) else "lower"
        context.warn(
            f"The best {name}, {best}, lies at the end of the range tried, so a {beyond} one may "
            "be better still. Widen the range."
        )


def _common_params(each_trial: list[dict[str, Any]]) -> dict[str, Any]:
    first = each_trial[0]
    return {name: first[name] for name in first if all(p[name] == first[name] for p in each_trial)}


OPERATION = Operation(
    name="sweep",
    call_name="create_sweep",
    description="Run a job once for each value of one parameter, and recommend a value.",
    options=SweepOptions,
    shown_options=(*fit.OPERATION.shown_options, "over"),
    spec=SweepSpec,
    fields=lambda _: {each.name: each for each in SWEEP_FIELDS},
    plan=plan,
    run=run,
)
