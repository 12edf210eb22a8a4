"""`lowdim run` and `lowdim check`: one job in this process, with no server."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from algorithms.core.context import Callback
from algorithms.core.errors import InputError
from algorithms.core.validation import parse
from algorithms.grading.rubric import CheckOptions
from algorithms.model.file import load_model
from algorithms.model.options import FitOptions, Spec
from algorithms.model.run import Inputs, Run
from algorithms.operations.catalog import perform
from algorithms.operations.check import CheckSpec
from algorithms.operations.fit import FitSpec
from algorithms.operations.transform import TransformSpec
from lowdim.files import read_dataset
from service.http.lenient_json import load_lenient_json
from service.readers import Limits, load_json


@dataclass(frozen=True)
class Order:
    """What `run` and `check` are both told."""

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
    for name, pairs in (("params", params), ("prepare", prepare)):
        if pairs and isinstance(members.setdefault(name, {}), dict):
            members[name] |= parse_pairs(pairs)
    for kept_by_a_server in ("name", "ttl"):
        members.pop(kept_by_a_server, None)
    return members | {name: value for name, value in flags.items() if value not in (None, [], {})}


def fit_file(order: Order) -> Run:
    if order.members.get("method", order.method) != order.method:
        raise InputError(f"The spec is for {order.members['method']}, not {order.method}.")
    spec = parse(FitOptions, order.members | {"method": order.method}).as_type(FitSpec)
    return _perform(spec, Inputs(read_dataset(order.file, order.reading, order.labels)))


def transform_file(
    model_file: Path, file: Path, reading: Mapping[str, Any], input: str | None
) -> Run:
    spec, model = parse(TransformSpec, {"input": input}), load_model(model_file.read_bytes())
    return _perform(spec, Inputs(read_dataset(file, reading), model))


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
    return dict(map(_parse_pair, pairs))


def _perform(spec: Spec, inputs: Inputs) -> Run:
    known = inputs.data.warnings
    _print_warnings(known)
    with _progress_bar() as callback:
        run = perform(spec, inputs, callback)
    _print_warnings([warning for warning in run.warnings if warning not in known])
    return run


def _print_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def _parse_pair(pair: str) -> tuple[str, Any]:
    """`name=value`, where the value is JSON or else plain text."""
    name, equals, text = pair.partition("=")
    if not equals:
        raise InputError(f"{pair!r} is not of the form name=value.")
    with suppress(orjson.JSONDecodeError):
        return name, orjson.loads(text)
    return name, text


def _load_answer(path: Path) -> Any:
    """A file that is not JSON is the student's mistake, so it is graded, as a malformed answer."""
    with suppress(InputError):
        return load_lenient_json(path.read_bytes())
    return None


@contextmanager
def _progress_bar() -> Iterator[Callback | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        "{task.description}",
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[c]}"),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None, c="")

        def show(progress: Any) -> None:
            bar.update(
                task, description=progress.stage, completed=progress.step, total=progress.total
            )
            if progress.cost is not None:
                bar.update(task, c=f"cost {progress.cost:.5g}")

        yield show
