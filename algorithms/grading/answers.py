"""Reading an answer, which may be any JSON at all."""

import math
from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.fields import Field
from algorithms.grading.case import Case
from algorithms.grading.report import Check, Diagnosis

# No slip in arithmetic is this many times too large, and below it squares stay finite.
_ABSURD = 1e30
_AS_COLUMNS = "Your directions are columns, and were read that way."
_AS_ONE_COMPONENT = "Your flat list was read as the one component."
_KINDS = {str: "text", bool: "true or false", dict: "an object", type(None): "null"}


class MalformedError(Exception):
    """The field cannot be read as numbers of the right shape."""

    def __init__(self, diagnosis: Diagnosis, message: str) -> None:
        super().__init__(message)
        self.diagnosis, self.message = diagnosis, message


class Interpretation(NamedTuple):
    value: Floats
    note: str = ""


class Answer(NamedTuple):
    interpretations: dict[str, list[Interpretation]]
    faults: dict[str, MalformedError]
    settled: dict[str, Check]
    """Fields that are null in the reference, which leaves nothing to measure."""


def read_answer(members: Mapping[str, Any], fields: Mapping[str, Field], case: Case) -> Answer:
    answer, known = Answer({}, {}, {}), case.reference.fields
    for name, field in fields.items():
        if name not in members:
            continue
        raw = members[name]
        if name in known and (known[name] is None or (raw is None and field.optional)):
            passed = raw is None and known[name] is None
            message = "Correct." if passed else "This is not a right answer."
            answer.settled[name] = Check(
                field=name, passed=passed, error=None, diagnosis=None, message=message
            )
            continue
        try:
            answer.interpretations[name] = _read(
                field, raw, _shape(field, case), _magnitude(name, case)
            )
        except MalformedError as fault:
            answer.faults[name] = fault
    return answer


def _shape(field: Field, case: Case) -> tuple[int, ...]:
    """The reference's; for an extra that it did not ask for, the shape that it would have."""
    known = case.reference.fields
    if field.name in known:
        return tuple(np.shape(known[field.name]))
    if field.name == "reconstruction":
        return case.n_rows, case.link.selection.width
    lengths = {"column": case.link.prepared.n_columns}
    for each in case.link.method.fields:
        if each.name in known:
            lengths |= zip(each.axes_for(case.params), np.shape(known[each.name]), strict=False)
    return tuple(lengths[axis] for axis in field.axes_for(case.params))


def _magnitude(name: str, case: Case) -> float:
    """About as large as a right value could be."""
    if name in case.reference.fields:
        return float(np.abs(case[name]).max())
    return float(np.abs(case.in_units.matrix.values).max()) ** 2


def _read(field: Field, raw: Any, shape: tuple[int, ...], magnitude: float) -> list[Interpretation]:
    """The ways to read `raw` as an array of that shape, the plainest first."""
    value = _numbers(field.name, raw, shape)
    if not np.all(np.abs(value) <= _ABSURD * max(magnitude, 1)):
        raise _not_finite(field.name)
    if field.type == "integer" and np.any(value != np.round(value)):
        raise MalformedError("wrong_shape", f"{field.name} must hold whole numbers.")
    interpretations = []
    if _squeezed(value.shape) == _squeezed(shape):
        flat = value.ndim < 2 and len(shape) == 2 and "component" in field.axes
        interpretations.append(
            Interpretation(value.reshape(shape), _AS_ONE_COMPONENT if flat else "")
        )
    if set(field.axes) == {"component", "column"} and value.shape == shape[::-1]:
        note = _AS_COLUMNS if field.axes[0] == "component" else _AS_COLUMNS.replace("column", "row")
        if min(shape) > 1:
            interpretations.append(Interpretation(value.T, note))
        elif value.shape != shape:
            interpretations = [Interpretation(value.T, note)]
    if not interpretations:
        hint = " Transpose it." if value.ndim == 2 and value.shape == shape[::-1] else ""
        raise _wrong_shape(field.name, shape, f"is {_in_words(value.shape)}", hint)
    return interpretations


def _numbers(name: str, raw: Any, wanted: tuple[int, ...]) -> Floats:
    """Unnests a level at a time, since NumPy would take "1.5", true and null for numbers."""
    if raw is None:
        raise MalformedError("missing", f"{name} is null, but must be {_in_words(wanted)}.")
    shape: list[int] = []
    cells = [raw]
    while list in (kinds := set(map(type, cells))):
        if len(kinds) > 1 or len(set(map(len, cells))) > 1:
            raise _wrong_shape(name, wanted, "has rows of different lengths")
        if len(shape) == len(wanted) + 2:
            raise _wrong_shape(name, wanted, "is nested too deeply")
        shape.append(len(cells[0]))
        cells = list(chain.from_iterable(cells))
    if strangers := sorted(_KINDS.get(kind, "something else") for kind in kinds - {int, float}):
        if not shape:
            raise _wrong_shape(name, wanted, f"is {strangers[0]}")
        raise MalformedError("not_finite", f"{name} holds {strangers[0]} where a number belongs.")
    try:
        return np.array(cells, np.float64).reshape(shape)
    except OverflowError:
        raise _not_finite(name) from None


def _squeezed(shape: tuple[int, ...]) -> list[int]:
    return [length for length in shape if length != 1]


def _in_words(shape: tuple[int, ...]) -> str:
    if not math.prod(shape):
        return "empty"
    if len(shape) > 1:
        return " × ".join(f"{length:,}" for length in shape)
    return f"a list of {shape[0]:,}" if shape else "one number"


def _wrong_shape(name: str, wanted: tuple[int, ...], fault: str, hint: str = "") -> MalformedError:
    return MalformedError("wrong_shape", f"{name} {fault}, but must be {_in_words(wanted)}.{hint}")


def _not_finite(name: str) -> MalformedError:
    return MalformedError(
        "not_finite",
        f"{name} holds NaN, infinity or an absurdly large number. Look for a division by zero, "
        "or the root or logarithm of a negative number.",
    )
