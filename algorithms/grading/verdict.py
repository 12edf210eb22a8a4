"""Grading an answer against a finished fit.

A method's grader lists theories of how an answer was made: the right way, then the known mistakes.
A field passes if the right theory fits it, and otherwise takes its diagnosis from the first that
does.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, product
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError, InvalidMembersError
from algorithms.core.fields import Field
from algorithms.core.validation import pointer_step
from algorithms.grading.answers import Answer, read_answer
from algorithms.grading.case import Case, Memo
from algorithms.grading.distance import forgivable_rounding, rounding
from algorithms.grading.graders.catalog import theories_of
from algorithms.grading.marks import Given, Mark, Marks, Theory, conflict, count_fitting
from algorithms.grading.mistakes import RESHAPED
from algorithms.grading.report import DIAGNOSES, Check, report
from algorithms.grading.rubric import CheckOptions, Rubric
from algorithms.grading.scores import mark_scores
from algorithms.model.run import Run

_NEVER_ACCEPTED = ("missing", "wrong_shape", "not_finite")
_UNEXPLAINED = "This is not a right answer, nor what any known mistake would give."
_ROUNDED = "It is also rounded more coarsely than the tolerance allows; keep more digits."
_LONGEST_ECHO = 40
_SHORTEST_DIRECTION = 0.1

type Shares = Mapping[str, float]
"""For each accepted diagnosis, the share of the points that it keeps."""


def validate_rubric(spec: Rubric, reference: Run) -> None:
    """Refuse a rubric that names unknown fields or diagnoses. The answer is never refused."""
    fields, job = graded_fields(reference), reference.method.name
    if reference.spec.operation != "fit":
        job += f"'s {reference.spec.operation}"
    tolerances = spec.tolerance if isinstance(spec.tolerance, dict) else {}
    faults = [
        InputError(
            f"{member} names {_echo(name)}, which is not a graded field of {job}; use "
            f"{', '.join(fields)}.",
            f"/{member}{pointer_step(name)}",
        )
        for member, names in (("points", spec.points or {}), ("tolerance", tolerances))
        for name in names
        if name not in fields
    ]
    acceptable = [name for name in DIAGNOSES if name not in _NEVER_ACCEPTED]
    faults += [
        InputError(
            f"accept names {_echo(name)}, which is not a diagnosis that can be accepted; use "
            f"{', '.join(acceptable)}.",
            "/accept" + pointer_step(index if isinstance(spec.accept, list) else name),
        )
        for index, name in enumerate(spec.accept)
        if name not in acceptable
    ]
    if spec.points is not None and not any(spec.points.values()):
        faults.append(InputError("points must give some field more than 0 points.", "/points"))
    if faults:
        raise InvalidMembersError(faults)


def graded_fields(reference: Run) -> dict[str, Field]:
    """Those that an answer to this fit, transform or reconstruction may hold."""
    method = reference.method
    fields = {name: field for name, field in method.result_fields.items() if field.up_to}
    if reference.spec.operation == "fit":
        return fields
    returned = fields | {field.name: field for field in method.transform_fields if field.up_to}
    return {name: field for name, field in returned.items() if name in reference.fields}


def grade(
    spec: CheckOptions, reference: Run, context: Context, memo: Memo | None = None
) -> dict[str, Any]:
    """A `report.Verdict` in plain JSON types, whatever the answer holds.

    Raises `InputError` where the reference cannot decide a field that is to be graded.

    Args:
        spec: The answer, and a rubric that `validate_rubric` has passed.
        reference: The finished job that holds a right answer.
        context: Gives the seed of the sound runs, and hears of progress.
        memo: Saves work if it is given again with every answer to the same reference.
    """
    fields = graded_fields(reference)
    members = spec.answer if isinstance(spec.answer, dict) else {}
    names = list(spec.points or (name for name in fields if name in members))
    nothing = _why_nothing(spec.answer, names or list(fields))
    if not names:
        check = Check(
            field="answer", passed=False, error=None, diagnosis="missing", message=nothing
        )
        return report([check], None, [])

    asker = "points" if spec.points else "answer"
    pointers = {name: f"/{asker}/{name}" for name in names}
    case = Case(reference, pointers, spec.tolerance, context, {} if memo is None else memo)
    if case.steps.pca:
        case.refuse(
            [name for name, field in fields.items() if _is_in_prepared_columns(field)],
            "the signs of the coordinates that prepare.pca gives are arbitrary",
            "Grade other fields, or hand out those coordinates and fit on them",
        )
    # Wrong answers overflow and divide by zero, and then simply fail their comparisons.
    with np.errstate(all="ignore"):
        answer = read_answer(members, fields, case)
        case = replace(case, rounding=_rounding_of(answer, fields))
        checks = _check_all(case, fields, answer, spec.kept_shares)
    errors = [answer.faults[name].message for name in names if name in answer.faults]
    return report(checks, spec.points, errors if isinstance(spec.answer, dict) else [nothing])


def _is_in_prepared_columns(field: Field) -> bool:
    return "column" in field.axes and field.name != "reconstruction"


def _rounding_of(answer: Answer, fields: Mapping[str, Field]) -> dict[str, float]:
    def of(field: Field, value: Floats) -> float:
        if field.up_to != "scale" or not value.any():
            return forgivable_rounding(value)
        # Each direction is measured on its own length, so the shortest decides.
        lengths = np.abs(value).max(axis=1 - field.axes.index("component"))
        return forgivable_rounding(value) / max(lengths.min() / lengths.max(), _SHORTEST_DIRECTION)

    return {
        name: of(fields[name], interpretations[0].value)
        for name, interpretations in answer.interpretations.items()
        if fields[name].type == "number"
    }


def _check_all(
    case: Case, fields: Mapping[str, Field], answer: Answer, accept: Shares
) -> list[Check]:
    theories = theories_of(case)
    readable = [name for name in case.asked if name in answer.interpretations]
    given, notes, marks = _mark_all(case, fields, theories, answer, readable, accept)
    doubted = [name for name, mark in marks.items() if not _is_accepted(mark, accept)]
    if doubted and len(readable) < len(answer.interpretations):
        # Fields outside the rubric never cost points, but can show another to be right.
        backed = _mark_all(case, fields, theories, answer, list(answer.interpretations), accept)[2]
        marks |= {name: backed[name] for name in doubted if backed[name].fits}

    def check(name: str) -> Check:
        if name in answer.settled:
            return answer.settled[name]
        if name in marks:
            return _to_check(case, name, given, marks[name], notes.get(name, ""), accept)
        fault = answer.faults.get(name)
        return Check(
            field=name,
            passed=False,
            error=None,
            diagnosis=fault.diagnosis if fault else "missing",
            message=fault.message if fault else f"The answer has no {name}.",
        )

    return [check(name) for name in case.asked]


def _mark_all(
    case: Case,
    fields: Mapping[str, Field],
    theories: Sequence[Theory],
    answer: Answer,
    names: list[str],
    accept: Shares,
) -> tuple[Given, dict[str, str], Marks]:
    """How the named fields were read, the notes on that, and their marks."""
    scores = {field.name for field in case.reference.method.output.score_fields}.intersection(names)
    own = [name for name in names if name not in scores]
    given, notes, marks = _best_interpretation(theories[0], answer, own)
    linked = [name for name in own if fields[name].up_to != "value"]
    directions = [name for name in own if set(fields[name].axes) == {"component", "column"}]
    mistaken = chain(theories[1:], _reshaped(theories, directions))
    marks = _diagnose(case, given, marks, mistaken, accept, linked)
    if stated := {name: answer.interpretations[name][0].value for name in scores}:
        marks |= mark_scores(case, stated, given, marks)
    return {**given, **stated}, notes, marks


def _best_interpretation(
    theory: Theory, answer: Answer, names: list[str]
) -> tuple[Given, dict[str, str], Marks]:
    """A square matrix of directions can be read two ways; take the one under which most fits."""
    tried = []
    for interpretations in product(*(answer.interpretations[name] for name in names)):
        given = {name: each.value for name, each in zip(names, interpretations, strict=True)}
        notes = {name: each.note for name, each in zip(names, interpretations, strict=True)}
        marks = dict.fromkeys(names, Mark(False)) | (theory.mark(given) if given else {})
        tried.append((given, notes, marks))
        if all(mark.fits for mark in marks.values()):
            break
    return max(tried, key=lambda each: count_fitting(each[2]))


def _reshaped(theories: Sequence[Theory], names: list[str]) -> Iterator[Theory]:
    """That a matrix of directions was reshaped, where it should have been transposed."""

    def mark(theory: Theory, name: str, given: Given) -> Marks:
        value = given[name]
        if min(value.shape) == 1:
            return {}
        # The second undoes a reshape into the other layout, which was then read as transposed.
        for meant in (value.reshape(value.shape[::-1]).T, value.T.reshape(value.shape)):
            found = theory.mark({**given, name: meant})
            if name in found and _explained(found[name]):
                return found
        return {}

    for theory, name in product(theories, names):
        if len(theory.mistakes) <= 1:
            yield Theory((RESHAPED, *theory.mistakes), partial(mark, theory, name))


def _diagnose(
    case: Case,
    given: Given,
    marks: Marks,
    theories: Iterable[Theory],
    accept: Shares,
    linked: list[str],
) -> Marks:
    """Replace marks that do not fit by those of the first mistaken theory that does."""
    marks = dict(marks)
    for theory in theories:
        may_pass = all(accept.get(mistake.diagnosis) for mistake in theory.mistakes)
        unsettled = [
            name
            for name, mark in marks.items()
            if not _is_accepted(mark, accept)
            and (may_pass or not (_explained(mark) or mark.conflicts))
        ]
        if not unsettled:
            continue
        case.context.report("grading")
        found = theory.mark(given)
        fitting = {name for name, mark in found.items() if _explained(mark)}
        if 2 * len(fitting) < sum(mark.fits and not _explained(mark) for mark in marks.values()):
            continue  # a chance fit of a few fields, where a vague mistake covers far more
        # Directions and coordinates cannot pass under different theories.
        clash = [
            name for name in linked if _is_accepted(marks[name], accept) and name not in fitting
        ]
        for name in fitting.intersection(unsettled):
            mistakes = theory.mistakes + found[name].mistakes
            mark = replace(found[name], error=marks[name].error, mistakes=mistakes)
            if _is_accepted(mark, accept) and name in linked and clash:
                marks[name] = conflict(mark.error, clash[0])
            elif _is_accepted(mark, accept) or not _explained(marks[name]):
                marks[name] = mark
    return marks


def _explained(mark: Mark) -> bool:
    return mark.fits and not any(mistake.vague for mistake in mark.mistakes)


def _credit(mark: Mark, accept: Shares) -> float:
    """The share of the points earned. Each mistake keeps its share of what the others leave."""
    diagnoses = dict.fromkeys(mistake.diagnosis for mistake in mark.mistakes)
    return mark.fits * math.prod(accept.get(name, 0.0) for name in diagnoses)


def _is_accepted(mark: Mark, accept: Shares) -> bool:
    return _credit(mark, accept) > 0


def _to_check(case: Case, name: str, given: Given, mark: Mark, note: str, accept: Shares) -> Check:
    credit = _credit(mark, accept)
    passed, is_partial = credit == 1, 0 < credit < 1
    # The mistake that costs most comes first, and is the diagnosis.
    mistakes = sorted(
        (
            each
            for each in mark.mistakes
            if mark.fits and (passed or accept.get(each.diagnosis) != 1)
        ),
        key=lambda each: accept.get(each.diagnosis, 0),
    )
    diagnoses = [each.diagnosis for each in mistakes]
    if passed:
        allowance = f"This course accepts the difference ({', '.join(dict.fromkeys(diagnoses))})."
        sentences = ["Correct.", allowance if mistakes else "", note, mark.remark]
    elif mistakes:
        sentences = [each.advice for each in mistakes]
        sentences += [f"This course gives {credit:.0%} of the points for it."] * is_partial
    else:
        largest = np.abs(given[name]).max()
        coarse = 0.5 > rounding(given[name]) > case.tolerance(name) * largest
        sentences = [mark.remark or _UNEXPLAINED, _ROUNDED if coarse else ""]
    check = Check(
        field=name,
        passed=passed,
        error=mark.error if mark.error is not None and math.isfinite(mark.error) else None,
        diagnosis=diagnoses[0] if diagnoses else None,
        message=" ".join(dict.fromkeys(filter(None, sentences))),
    )
    return check.model_copy(update={"credit": credit}) if is_partial else check


def _why_nothing(answer: Any, wanted: list[str]) -> str:
    found = ", ".join(map(_echo, islice(answer, 5))) if isinstance(answer, dict) else ""
    return f"The answer must be an object with some of the fields {', '.join(wanted)}." + (
        f" It has only {found}." if found else ""
    )


def _echo(text: object) -> str:
    """A user's text, quoted, escaped and cut short."""
    text = str(text)
    return repr(text if len(text) <= _LONGEST_ECHO else text[:_LONGEST_ECHO] + "…")
