"""A request from flags and a spec file, and `lowdim check`, which grades against its fit."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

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
from service.readers import Limits, load_json


@dataclass(frozen=True)
class Order:
    """One fit of one file."""

    method: str
    file: Path
    labels: Path | None
    reading: Mapping[str, Any]
    members: dict[str, Any]


def gather_members(
    spec_file: Path | None, params: Sequence[str], prepare: Sequence[str], **flags: Any
) -> dict[str, Any]:
    """A request's members: the spec file's, overridden by flags."""
    members = load_json(spec_file.read_bytes(), Limits()) if spec_file else {}
    if not isinstance(members, dict):
        raise InputError(f"{spec_file} must hold a JSON object.")
    switched_on = [step if "=" in step else f"{step}=true" for step in prepare]
    for name, pairs in (("params", params), ("prepare", switched_on)):
        if pairs and isinstance(members.setdefault(name, {}), dict):
            members[name] |= parse_pairs(pairs)
    for kept_by_a_server in ("name", "ttl"):
        members.pop(kept_by_a_server, None)
    return members | {name: value for name, value in flags.items() if value not in (None, [], {})}


def fit_file(order: Order) -> Run:
    if order.members.get("method", order.method) != order.method:
        raise InputError(f"The spec is for {order.members['method']}, not {order.method}.")
    spec = parse(FitOptions, order.members | {"method": order.method}).as_type(FitSpec)
    inputs = Inputs(read_dataset(order.file, order.reading, order.labels))
    of_reading = inherited_warnings(spec, inputs)
    print_warnings(of_reading)
    with progress_bar(order.method) as callback:
        run = perform(spec, inputs, callback)
    print_warnings(warning for warning in run.warnings if warning not in of_reading)
    return run


def check_file(order: Order, answer_file: Path, format: str | None) -> dict[str, Any]:
    options = {n: order.members.pop(n) for n in CheckOptions.model_fields if n in order.members}
    spec = parse(CheckSpec, options | {"answer": _load_answer(answer_file)})
    if format and spec.points is None:
        raise InputError(
            f'--format {format} needs a rubric: give --spec a file such as {{"points": '
            '{"embedding": 3}}, or --points embedding=3.'
        )
    fitted = fit_file(order)
    verdict = perform(spec, Inputs(fitted, fitted)).fields
    return dict(verdict[format] if format else verdict)


def parse_pairs(pairs: Sequence[str]) -> dict[str, Any]:
    return {name: parse_value(text) for name, text in map(split_pair, pairs)}


def parse_value(text: str) -> Any:
    """JSON, or else plain text."""
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    return text


def split_pair(pair: str) -> tuple[str, str]:
    name, equals, text = pair.partition("=")
    if not equals:
        raise InputError(f"{pair!r} is not of the form name=value.")
    return name, text


def _load_answer(path: Path) -> Any:
    """A file that is not JSON is the student's mistake, so it is graded, as a malformed answer."""
    with suppress(InputError):
        return load_lenient_json(path.read_bytes())
    return None
