"""An assignment file, and the reference fit behind each of its questions."""

import pickle
import tomllib
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pydantic

from algorithms.catalog import find_method
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.validation import Strict, parse
from algorithms.grading.case import Case, Memo
from algorithms.grading.rubric import CheckOptions, Rubric
from algorithms.grading.verdict import grade, graded_fields
from algorithms.model.run import Inputs, Run
from algorithms.operations.catalog import perform, plan
from algorithms.operations.check import CheckSpec
from algorithms.operations.fit import FitSpec
from algorithms.solution import as_plain
from lowdim.files import read_dataset

SKIPPED = "_"
"""In `returns`, a part that is not looked at."""
_OWN_PACKAGES = ("lowdim", "algorithms", "service", "worker")
_COLUMNS_OF_SCORES = ("submission", "total")


class Question(Rubric):
    name: Annotated[str, pydantic.Field(min_length=1)]
    method: str
    data: str
    """A data file, relative to the assignment file."""
    read: dict[str, Any] = pydantic.Field(default_factory=dict)
    """How to read it: the options of an upload."""
    params: dict[str, Any] = pydantic.Field(default_factory=dict)
    prepare: dict[str, Any] = pydantic.Field(default_factory=dict)
    call: str
    """The student's function, as `file.py:name`."""
    args: list[Any] | dict[str, Any] | None = None
    """What it is passed after the data, by position or by keyword, in place of `params`."""
    returns: list[str] = pydantic.Field(default_factory=list)
    """The fields that the parts of a returned tuple hold."""
    points: dict[str, Annotated[float, pydantic.Field(ge=0, le=1e9)]]
    hidden: bool = False
    """Whether students are kept from seeing the question's feedback."""

    @pydantic.field_validator("call")
    @classmethod
    def _names_a_function_in_the_submission(cls, call: str) -> str:
        file, _, function = call.rpartition(":")
        path = Path(file)
        if (
            path.suffix != ".py"
            or path.is_absolute()
            or ".." in path.parts
            or not function.isidentifier()
        ):
            raise ValueError(
                "should be a file of the submission and a function, as in solution.py:pca"
            )
        return call

    @property
    def most_points(self) -> float:
        return sum(self.points.values())


class Assignment(Strict):
    seconds: Annotated[float, pydantic.Field(gt=0, le=86_400)] = 60
    """For each call of a student's function, with the imports of its file."""
    megabytes: Annotated[int, pydantic.Field(ge=256, le=1 << 20)] = 4096
    """The address space of that call."""
    forbid: list[str] = pydantic.Field(default_factory=list)
    """Modules that students may not import."""
    question: Annotated[list[Question], pydantic.Field(min_length=1)]

    @pydantic.field_validator("forbid")
    @classmethod
    def _leaves_numpy(cls, names: list[str]) -> list[str]:
        if any(name.partition(".")[0] == "numpy" for name in names):
            raise ValueError("cannot name numpy or its parts, since the data is a NumPy array")
        return names

    @pydantic.field_validator("question")
    @classmethod
    def _have_distinct_names(cls, questions: list[Question]) -> list[Question]:
        names = Counter([*_COLUMNS_OF_SCORES, *(each.name for each in questions)])
        if taken := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"name {taken[0]!r} is taken; each is a column of scores.csv")
        return questions

    @property
    def forbidden(self) -> list[str]:
        return [*self.forbid, *_OWN_PACKAGES]


@dataclass(frozen=True)
class Task:
    """A question that is ready to be asked and graded."""

    question: Question
    reference: Run
    memo: Memo = field(default_factory=dict)

    @property
    def case(self) -> Case:
        """The reference and the forms of its rows, with no answer in view."""
        return Case(self.reference, {}, None, Context(), self.memo)

    @cached_property
    def arguments(self) -> bytes:
        """The positional and the keyword arguments of the student's function, pickled."""
        table, question = self.case.in_units, self.question
        data: list[Any] = [table.matrix.dense()]
        if "classes" in self.reference.fields and table.labels:
            data.append(np.array(table.labels.values()))
        rest = _with_arrays(question.params if question.args is None else question.args)
        return pickle.dumps((data, rest) if isinstance(rest, dict) else ([*data, *rest], {}))

    def check(self, answer: Any) -> dict[str, Any]:
        """The verdict on an answer in plain JSON types."""
        spec = self.question.as_type(CheckOptions, answer=answer)
        return grade(spec, self.reference, Context(), self.memo)


def read_assignment(path: Path) -> Assignment:
    try:
        return parse(Assignment, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def set_task(question: Question, folder: Path) -> Task:
    """Fit the reference, and refuse a question that no answer could be graded on.

    Args:
        question: One of an assignment's.
        folder: Where the assignment file is.
    """
    try:
        fields = find_method(question.method).result_fields
        extras = {fields[name].extra for name in question.points if name in fields} - {None}
        options = question.model_dump(include={"method", "params", "prepare"})
        spec = parse(FitSpec, options | {"extras": list(extras)})
        reference = perform(spec, Inputs(read_dataset(folder / question.data, question.read)))
        plan(question.as_type(CheckSpec, answer=None), Inputs(reference, reference))
        _check_returns(question, reference)
        if spec.prepare.encode and spec.prepare.standardize:
            raise InputError(
                "Students could not tell which of their columns take the weights that standardize "
                "gives to indicators. Leave out prepare.standardize, or hand out weighted columns."
            )
        task = Task(question, reference)
        task.check(as_plain({name: reference.fields.get(name) for name in question.points}))
    except (InputError, OSError) as error:
        raise InputError(f"Question {question.name!r}: {error}") from None
    return task


def _check_returns(question: Question, reference: Run) -> None:
    known = [*reference.method.result_fields, SKIPPED]
    if unknown := [name for name in question.returns if name not in known]:
        raise InputError(
            f"returns names {unknown[0]!r}; use {', '.join(graded_fields(reference))}, or "
            f"{SKIPPED!r} for a part that is not graded."
        )
    if question.returns and (lacking := [n for n in question.points if n not in question.returns]):
        raise InputError(f"points names {lacking[0]!r}, which is not among returns.")


def _with_arrays(members: list[Any] | dict[str, Any], is_start: bool = False) -> Any:
    """With every list of numbers among the members as an array."""

    def converted(value: Any) -> Any:
        if isinstance(value, dict):
            return _with_arrays(value, is_start=True)
        cells = np.array(value, object)
        if not cells.ndim or not all(type(cell) in (int, float) for cell in cells.flat):
            return value
        # A start may be updated in place, which an array of integers would truncate.
        return np.array(value, float if cells.ndim > 1 or is_start else None)

    if isinstance(members, dict):
        return {name: converted(value) for name, value in members.items()}
    return [converted(value) for value in members]
