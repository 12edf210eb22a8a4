"""Trying a question before students do."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from algorithms.grading.graders.catalog import ITERATIONS
from algorithms.solution import as_plain
from lowdim.grading.assignment import Task
from lowdim.grading.trials import TrialSolution, trials


class Rehearsal(NamedTuple):
    n_sound: int
    n_wrong: int
    faults: list[str]
    """Sound solutions that would fail and known mistakes that would pass, with the remedies."""
    notes: list[str]


def rehearse(task: Task) -> Rehearsal:
    question, faults = task.question, []
    own = TrialSolution(
        "the reference", task.reference.fields, "Give points to other fields.", True
    )
    with np.errstate(all="ignore"):  # wrong updates overflow
        tried = [each for each in (own, *trials(task)) if _is_relevant(task, each)]
    for trial in tried:
        returned = [name for name in question.returns or question.points if name in trial.answer]
        checks = task.check(as_plain({name: trial.answer[name] for name in returned}))["checks"]
        failed = [
            each["field"]
            for each in checks
            if not each["passed"] and each["field"] in returned and question.points[each["field"]]
        ]
        if trial.is_sound and failed:
            fault = f"A sound solution would fail {', '.join(failed)}: {trial.description}."
            faults.append(f"{fault} {trial.remedy}")
        elif not trial.is_sound and not failed:
            faults.append(f"A known mistake would pass: {trial.description}. {trial.remedy}")
    n_sound = sum(trial.is_sound for trial in tried)
    return Rehearsal(n_sound, len(tried) - n_sound, list(dict.fromkeys(faults)), list(_notes(task)))


def _is_relevant(task: Task, trial: TrialSolution) -> bool:
    """A mistake counts unless it is accepted, or lacks a field in which it might have shown."""
    has = [name in trial.answer for name in task.question.points]
    if trial.is_sound:
        return any(has)
    return all(has) and task.question.kept_shares.get(trial.diagnosis or "") != 1


def _notes(task: Task) -> Iterator[str]:
    """What no answer to this question can show, and what reading its data decided."""
    case, method = task.case, task.reference.method
    make = ITERATIONS.get(method.name)
    if make and not make(case, case.spaces[0]).given_schedule:
        yield (
            "From a free start, an answer cannot show how it was reached: a broken update that "
            "stops early, or another algorithm, can still pass. Give params.init to grade the "
            "steps exactly."
        )
    if (
        method.result_fields[method.output.field].up_to == "quality"
        and getattr(case.params, "iterations", None) != 0
    ):
        note = "This is graded by quality, which cannot show that the method was the one asked for."
        if "gradient" in method.result_fields:
            note += " Also ask for affinities and gradient, from a given init with 0 iterations."
        yield note
    if not any(method.result_fields[name].axes for name in task.question.points):
        yield "Only single numbers are graded, which can be copied without the work being done."
    yield from task.reference.source.warnings
