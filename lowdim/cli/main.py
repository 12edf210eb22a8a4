"""The `lowdim` command. Each command imports its own parts, so that `check` starts quickly."""

import inspect
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from algorithms.catalog import METHODS
from algorithms.core.errors import InputError
from lowdim.cli.local import (
    Order,
    check_file,
    fit_file,
    gather_members,
    parse_pairs,
    transform_file,
)
from service.readers import ReadOptions
from service.results.encodings import as_json
from worker.store.errors import UnsuitableError

app = typer.Typer(
    help="Dimensionality reduction and clustering.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


class GraderFormat(StrEnum):
    gradescope = "gradescope"
    prairielearn = "prairielearn"


def _file_option(help: str) -> Any:
    return typer.Option(help=help, exists=True, dir_okay=False)


def _pairs_option(help: str) -> Any:
    return typer.Option(help=f"{help} Repeatable.", metavar="NAME=VALUE")


Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]
MethodName = Annotated[str, typer.Argument(help=f"One of {', '.join(METHODS)}.")]
File = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]
LabelsFile = Annotated[Path | None, _file_option("A second file, with one label a row.")]
SpecFile = Annotated[Path | None, _file_option("A JSON file with the rest of the request's body.")]
Params = Annotated[list[str] | None, _pairs_option("A parameter, such as perplexity=50.")]
Steps = Annotated[list[str] | None, _pairs_option("A preparation step, such as pca=50.")]
Extras = Annotated[
    list[str] | None, typer.Option(help="An extra, such as quality. Repeatable.", metavar="NAME")
]
Seed = Annotated[int | None, typer.Option(help="0 by default.")]


def _with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Turns the command's `**reading` into a flag for each upload option."""
    signature = inspect.signature(command)
    *parameters, _ = signature.parameters.values()
    for name, member in ReadOptions.model_fields.items():
        is_switch = name in ("transpose", "header", "day_first")
        option = typer.Option(help=member.description, rich_help_panel="Reading the file")
        annotation = Annotated[(bool if is_switch else str) | None, option]  # type: ignore[valid-type]
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, kind, default=None, annotation=annotation))
        command.__annotations__[name] = annotation
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command


@app.command()
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    data_dir: Annotated[
        Path | None, typer.Option(help="Where jobs are kept; by default, your data folder.")
    ] = None,
) -> None:
    """Run the API, the workers and a private Redis."""
    from platformdirs import user_data_path

    from service.launch.serve import serve

    serve(host, port, data_dir or user_data_path("lowdim"))


@app.command()
def api(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the API alone, against LOWDIM_REDIS_URL."""
    from service.launch.api import serve_http
    from service.launch.listening import address_of, listen
    from service.settings import ApiSettings

    listener = listen(host, port, ApiSettings())
    print(f"lowdim's API is at {address_of(listener)}", flush=True)
    serve_http(listener.detach())


@app.command()
def worker() -> None:
    """Run jobs from LOWDIM_REDIS_URL."""
    from worker.runtime.supervisor import supervise

    supervise()


@app.command()
@_with_reading_flags
def run(
    method: MethodName,
    file: File,
    param: Params = None,
    prepare: Steps = None,
    extra: Extras = None,
    seed: Seed = None,
    spec: SpecFile = None,
    labels: LabelsFile = None,
    json: Annotated[bool, typer.Option("--json", help="Print the result object.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="Save the result and its plots here.", file_okay=False)
    ] = None,
    **reading: Any,
) -> None:
    """Run one job in this process, with no server."""
    from lowdim.cli.output import print_summary, save

    members = gather_members(spec, param or [], prepare or [], extras=extra, seed=seed)
    fitted = fit_file(Order(method, file, labels, reading, members))
    if json:
        typer.echo(as_json(dict(fitted.fields)))
    else:
        print_summary(fitted)
    if out:
        typer.echo(f"\nSaved in {out}: {', '.join(save(fitted, out))}", err=True)


@app.command()
@_with_reading_flags
def transform(
    model: File,
    file: File,
    input: Annotated[
        str | None, typer.Option(help="source or parent, where the rows would fit both.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the result object.")] = False,
    **reading: Any,
) -> None:
    """Take the rows of a file through a saved model, and print their rows table as CSV."""
    from algorithms.model.rows import rows_table
    from service.results.table_formats import encode_columns

    run = transform_file(model, file, reading, input)
    if json:
        typer.echo(as_json(dict(run.fields)))
    else:
        typer.echo(encode_columns(rows_table(run), "csv"), nl=False)


@app.command()
@_with_reading_flags
def check(
    method: MethodName,
    file: File,
    answer: File,
    param: Params = None,
    prepare: Steps = None,
    points: Annotated[list[str] | None, _pairs_option("Points, such as embedding=3.")] = None,
    seed: Seed = None,
    spec: SpecFile = None,
    labels: LabelsFile = None,
    format: Annotated[GraderFormat | None, typer.Option(help="Print this results.json.")] = None,
    **reading: Any,
) -> None:
    """Grade an answer (a JSON file of result fields), with no network."""
    rubric = parse_pairs(points or [])
    members = gather_members(spec, param or [], prepare or [], points=rubric, seed=seed)
    typer.echo(as_json(check_file(Order(method, file, labels, reading, members), answer, format)))


def main() -> None:
    try:
        app()
    except (InputError, UnsuitableError, OSError) as error:
        sys.exit(f"Error: {error}")
    except ValidationError as error:  # of the settings; all other input is refused as InputError
        faults = (
            f"LOWDIM_{str(each['loc'][0]).upper()}: {each['msg']}." for each in error.errors()
        )
        sys.exit(f"Error: {' '.join(faults)}")
    except MemoryError:
        sys.exit("Error: Out of memory. Make the job smaller with --prepare sample=N or pca=N.")
