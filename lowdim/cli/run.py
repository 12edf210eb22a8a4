"""`lowdim run` and `lowdim transform`, on the Python interface."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import typer

from algorithms.core.errors import InputError
from lowdim import local
from lowdim.cli.output import Destinations, Results
from lowdim.cli.steps import Step
from lowdim.cli.subset import chosen_rows
from lowdim.cli.wording import printing_warnings
from lowdim.data import read_source
from lowdim.result import Result
from service.results import encodings


class InputRows(NamedTuple):
    """The file, how to read it, and which of its rows to use."""

    file: Path
    labels: Path | None
    reading: Mapping[str, Any]
    subset: Sequence[str]
    subset_from: Path | None


@printing_warnings()
def run(
    steps: Sequence[Step],
    rows: InputRows,
    profile: Mapping[str, Any] | None,
    destinations: Destinations,
    *,
    as_json: bool,
) -> None:
    """Fit each step, and then profile the groups, unless `profile` is None."""
    _check_offered(steps, profile, destinations)
    source = read_source(rows.file, rows.labels, rows.reading, for_job=True)
    if rows.subset or rows.subset_from:
        indices = chosen_rows(source.table, rows.subset, rows.subset_from)
        for step in steps:
            step.prepare |= {} if step.after else {"subset": indices}
    results = Results()

    def show(result: Result) -> None:
        if not as_json:
            typer.echo(f"{result!r}\n")

    for step in steps:
        data = results.fits[step.after.name] if step.after else source
        options = {"prepare": step.prepare, "extras": step.extras, "seed": step.seed, **step.params}
        if step.over:
            sweep = local.sweep(step.method.name, data, over=step.over, **options)
            results.others["sweep" if step is steps[-1] else f"{step.name}_sweep"] = sweep
            show(sweep)
            results.fits[step.name] = sweep.best
        else:
            results.fits[step.name] = local.fit(step.method.name, data, **options)
        show(results.fits[step.name])
    if profile is not None:
        results.others["profile"] = (results.clustering or results.last).profile(**profile)
        show(results.others["profile"])
    if as_json:
        beside = {name: dict(each) for name, each in results.beside_last().items()}
        typer.echo(encodings.as_json(beside | dict(results.last)))
    destinations.save(results)


@printing_warnings()
def transform(
    model: Path,
    file: Path,
    reading: Mapping[str, Any],
    input: str | None,
    destinations: Destinations,
    *,
    as_json: bool,
) -> None:
    result = local.load(model).apply(read_source(file, None, reading, for_job=True), input)
    if as_json:
        typer.echo(encodings.as_json(dict(result)))
    elif destinations.rows is None:
        typer.echo(result.job.rows_file([], destinations.features, "csv"), nl=False)
    destinations.save(Results({result.method: result}))


def _check_offered(
    steps: Sequence[Step], profile: Mapping[str, Any] | None, destinations: Destinations
) -> None:
    """Refuse now what would otherwise be refused only after the work."""
    has_clusters = any(step.method.output.kind == "clustering" for step in steps)
    if profile is not None and not (has_clusters or profile["by"]):
        raise InputError("--profile needs groups: run a clustering too, or name a column in --by.")
    if destinations.model and steps[-1].method.transform is None:
        raise InputError(f"{steps[-1].name} cannot transform new rows, so it has no --model.")
