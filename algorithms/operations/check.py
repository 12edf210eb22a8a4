"""Grading an answer against a finished fit, transform or reconstruction."""

from typing import Literal

from algorithms.core.context import Context
from algorithms.grading.graders.catalog import GRADERS
from algorithms.grading.rubric import CheckOptions
from algorithms.grading.verdict import grade, validate_rubric
from algorithms.model.options import Spec
from algorithms.model.run import Inputs
from algorithms.operations.fit import estimate_refit
from algorithms.operations.operation import Operation, Outcome, Plan

# Each known mistake may be fitted in turn, or sound runs made for comparison.
_FITS_PER_CHECK = 3


class CheckSpec(CheckOptions, Spec):
    operation: Literal["check"] = "check"


def plan(spec: CheckSpec, inputs: Inputs) -> Plan:
    validate_rubric(spec, inputs.parent_run)
    link = inputs.model.last
    fitting = estimate_refit(link)
    return Plan(
        spec,
        seconds=_FITS_PER_CHECK * fitting.seconds,
        memory_bytes=fitting.bytes,
        kernels=link.method.kernels,
    )


def run(spec: CheckSpec, inputs: Inputs, context: Context) -> Outcome:
    return Outcome(grade(spec, inputs.parent_run, context))


OPERATION = Operation(
    name="check",
    call_name="check_answer",
    description="Grade an answer against a finished fit, transform or reconstruction.",
    options=CheckOptions,
    spec=CheckSpec,
    rows_member=None,
    parents=("fit", "transform", "reconstruct"),
    applies_to=lambda method: method.name in GRADERS,
    for_students=True,
    fields=lambda _: {},  # a verdict is not made of arrays
    plan=plan,
    run=run,
)
