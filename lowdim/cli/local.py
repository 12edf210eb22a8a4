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
from algorithms.core.memory import check_memory, machine_memory
from algorithms.core.validation import parse
from algorithms.plan import plan_fit
from algorithms.results import Fitted
from algorithms.run import Inputs, run
from algorithms.spec import CheckOptions, CheckSpec, FitOptions, FitSpec
from service.http.lenient_json import load_lenient_json
from service.readers import Limits, Reading, ReadOptions, can_crash_reader, load_json, read_file

_PROGRESS_FROM_SECONDS = 1.0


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


def fit_file(order: Order) -> Fitted:
    if order.members.get("method", order.method) != order.method:
        raise InputError(f"The spec is for {order.members['method']}, not {order.method}.")
    spec = FitSpec(**dict(parse(FitOptions, order.members | {"method": order.method})))
    reading = _read(order)
    _print_warnings(reading.warnings)
    table, summary = reading.table, reading.table.summary()
    plan = plan_fit(spec, summary)
    check_memory(plan.memory_bytes, machine_memory())
    with _progress_bar(plan.seconds > _PROGRESS_FROM_SECONDS or bool(plan.kernels)) as callback:
        result = run(spec, Inputs(table), callback)
    _print_warnings(result.warnings)
    return Fitted(spec, result, summary, lambda: table)


def check_file(order: Order, answer_file: Path, format: str | None) -> dict[str, Any]:
    options = {n: order.members.pop(n) for n in CheckOptions.model_fields if n in order.members}
    spec = parse(CheckSpec, options | {"answer": _load_answer(answer_file)})
    if format and spec.points is None:
        raise InputError(
            f'--format {format} needs a rubric: give --spec a file such as {{"points": '
            '{"embedding": 3}}, or --points embedding=3.'
        )
    verdict = run(spec, Inputs(parent=fit_file(order))).fields
    return dict(verdict[format]) if format else verdict


def parse_pairs(pairs: Sequence[str]) -> dict[str, Any]:
    return dict(map(_parse_pair, pairs))


def _read(order: Order) -> Reading:
    options = parse(ReadOptions, {n: v for n, v in order.reading.items() if v is not None})
    arguments = (order.file, options, Limits(), order.labels)
    if not any(can_crash_reader(file) for file in (order.file, order.labels) if file):
        return read_file(*arguments)
    from service.helpers.isolation import Helper

    helper = Helper()
    try:
        from worker.settings import Settings  # slow to import, so meanwhile the helper starts

        reading: Reading = helper.call(read_file, arguments, Settings().helper_time_limit_seconds)
        return reading
    finally:
        helper.kill()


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
def _progress_bar(is_long: bool) -> Iterator[Callback | None]:
    if not (is_long and sys.stderr.isatty()):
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
