"""`lowdim check`: one answer, graded against a fit that is made here."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from algorithms.core.errors import InputError
from algorithms.core.validation import parse
from algorithms.grading.rubric import CheckOptions
from algorithms.model.options import FitOptions
from algorithms.model.run import Inputs, Run
from algorithms.operations.catalog import inherited_warnings, perform
from algorithms.operations.check import CheckSpec
from algorithms.operations.fit import FitSpec
from lowdim.cli.wording import print_warnings
from lowdim.files import read_dataset
from lowdim.progress import progress_bar
from service.http.lenient_json import load_lenient_json


@dataclass(frozen=True)
class ReferenceFit:
    """The fit of a file that an answer is graded against."""

    method: str
    file: Path
    labels: Path | None
    reading: Mapping[str, Any]
    members: dict[str, Any]
    """Those of the fit's request, and of the rubric."""


def check_file(reference: ReferenceFit, answer_file: Path, format: str | None) -> dict[str, Any]:
    """The verdict, or its part in an autograder's `format`."""
    members = reference.members
    options = {name: members.pop(name) for name in CheckOptions.model_fields if name in members}
    spec = parse(CheckSpec, options | {"answer": _load_answer(answer_file)})
    if format and spec.points is None:
        raise InputError(
            f'--format {format} needs a rubric: give --spec a file such as {{"points": '
            '{"embedding": 3}}, or --points embedding=3.'
        )
    fitted = _fit_reference(reference)
    verdict = perform(spec, Inputs(fitted, fitted)).fields
    return dict(verdict[format] if format else verdict)


def _fit_reference(reference: ReferenceFit) -> Run:
    if reference.members.get("method", reference.method) != reference.method:
        raise InputError(f"The spec is for {reference.members['method']}, not {reference.method}.")
    spec = parse(FitOptions, reference.members | {"method": reference.method}).as_type(FitSpec)
    inputs = Inputs(read_dataset(reference.file, reference.reading, reference.labels))
    of_reading = inherited_warnings(spec, inputs)
    print_warnings(of_reading)
    with progress_bar(reference.method) as callback:
        run = perform(spec, inputs, callback)
    print_warnings(warning for warning in run.warnings if warning not in of_reading)
    return run


def _load_answer(path: Path) -> Any:
    """A file that is not JSON is the student's mistake, so it is graded, as a malformed answer."""
    with suppress(InputError):
        return load_lenient_json(path.read_bytes())
    return None
