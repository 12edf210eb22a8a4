"""The `lowdim` command. Each command imports its own parts, so that `check` starts quickly."""

import inspect
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel, ValidationError

from algorithms.catalog import METHODS
from algorithms.core.errors import InputError
from lowdim.cli.check import ReferenceFit, check_file
from lowdim.cli.flags import gather_members, parse_pairs
from lowdim.cli.wording import in_flags
from service.plots import ScatterOptions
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


def _output_option(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel=_OUTPUT)


def _switch(flag: str, help: str) -> Any:
    return typer.Option(flag, help=help, rich_help_panel=_OUTPUT)


_OUTPUT, _PLOTS = "Output", "Plots"

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]
MethodName = Annotated[str, typer.Argument(help=f"One of {', '.join(METHODS)}.")]
File = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]
DataFile = Annotated[
    Path, typer.Argument(exists=True, help="A data file, or Cell Ranger's folder.")
]
LabelsFile = Annotated[Path | None, _file_option("A second file, with one label a row.")]
SpecFile = Annotated[Path | None, _file_option("A JSON file with the rest of the request's body.")]
Params = Annotated[list[str] | None, _pairs_option("A parameter, such as perplexity=50.")]
Steps = Annotated[
    list[str] | None, _pairs_option("A preparation step, such as pca=50 or standardize.")
]
Extras = Annotated[
    list[str] | None, typer.Option(help="An extra, such as quality. Repeatable.", metavar="NAME")
]
Seed = Annotated[int | None, typer.Option(help="0 by default.")]
AsJson = Annotated[bool, _switch("--json", "Print the result object.")]
RowsFile = Annotated[
    Path | None, _output_option("Save the rows table, as .csv, .xlsx, .parquet or .json.")
]
WithFeatures = Annotated[
    bool, _switch("--features", "Put the file's numbers in the rows table too.")
]


def _with_flags(
    model: type[BaseModel], panel: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command a flag for each of the model's members, which its `**keywords` receive."""

    def add_flags(command: Callable[..., None]) -> Callable[..., None]:
        signature = inspect.signature(command)
        parameters = {n: p for n, p in signature.parameters.items() if p.kind != p.VAR_KEYWORD}
        for name, member in model.model_fields.items():
            if name not in parameters:
                is_switch = member.annotation in (bool, bool | None)
                option = typer.Option(help=member.description, rich_help_panel=panel)
                annotation = Annotated[(bool if is_switch else str) | None, option]  # type: ignore[valid-type]
                parameters[name] = inspect.Parameter(
                    name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
                )
                command.__annotations__[name] = annotation
        command.__signature__ = signature.replace(parameters=[*parameters.values()])  # type: ignore[attr-defined]
        return command

    return add_flags


_with_reading_flags = _with_flags(ReadOptions, "Reading the file")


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
@_with_flags(ScatterOptions, _PLOTS)
def run(
    methods: Annotated[
        str,
        typer.Argument(
            help=f"One of {', '.join(METHODS)}; or several: in pca,umap+leiden both umap and "
            "leiden work on the result of pca."
        ),
    ],
    file: DataFile,
    param: Params = None,
    prepare: Steps = None,
    over: Annotated[
        list[str] | None,
        _pairs_option("Try values, such as n_clusters=2..8, and go on with the recommended one."),
    ] = None,
    subset: Annotated[
        list[str] | None, _pairs_option("Use only the rows with this value, such as cluster=3.")
    ] = None,
    subset_from: Annotated[
        Path | None, _file_option("An earlier run's rows table, which has --subset's column.")
    ] = None,
    extra: Extras = None,
    seed: Seed = None,
    spec: SpecFile = None,
    labels: LabelsFile = None,
    profile: Annotated[bool, _switch("--profile", "Say what sets each cluster apart.")] = False,
    by: Annotated[str | None, _output_option("Profile this column's groups instead.")] = None,
    top: Annotated[int, _output_option("How many columns a group's profile lists.")] = 10,
    json: AsJson = False,
    rows: RowsFile = None,
    features: WithFeatures = False,
    model: Annotated[Path | None, _output_option("Save the model, for `transform`.")] = None,
    out: Annotated[Path | None, _output_option("Save everything in this folder.")] = None,
    plot: Annotated[
        list[str] | None,
        typer.Option(
            help="Save the map, as .png or .svg. For another plot, name the file after it "
            "(biplot.png), or give its NAME. Repeatable.",
            metavar="[NAME=]FILE",
            rich_help_panel=_PLOTS,
        ),
    ] = None,
    color: Annotated[
        list[str] | None,
        typer.Option(
            help="Colour the points by a column, `cluster` or `none`. Repeat it for a file each.",
            metavar="NAME",
            rich_help_panel=_PLOTS,
        ),
    ] = None,
    **options: Any,
) -> None:
    """Run a method, or a chain of them, on a file, in this process and with no server."""
    from lowdim.cli import run as command
    from lowdim.cli.output import Destinations
    from lowdim.cli.steps import plan_steps

    drawing = {n: v for n in ScatterOptions.model_fields if (v := options.pop(n, None)) is not None}
    members = gather_members(spec, param or [], prepare or [], extras=extra, seed=seed)
    steps = plan_steps(methods, members, over or [])
    destinations = Destinations(
        [each for each in (file, labels, spec, subset_from) if each],
        rows=rows,
        features=features,
        model=model,
        folder=out,
        plots=plot or [],
        colors=color or [],
        plot_options=drawing,
    )
    command.run(
        steps,
        command.InputRows(file, labels, options, subset or [], subset_from),
        {"by": by, "top": top} if profile or by else None,
        destinations,
        as_json=json,
    )


@app.command()
@_with_reading_flags
def transform(
    model: File,
    file: DataFile,
    input: Annotated[
        str | None, typer.Option(help="source or parent, where the rows would fit both.")
    ] = None,
    json: AsJson = False,
    rows: RowsFile = None,
    features: WithFeatures = False,
    **reading: Any,
) -> None:
    """Take the rows of a file through a saved model, and print their rows table as CSV."""
    from lowdim.cli import run as command
    from lowdim.cli.output import Destinations

    destinations = Destinations([model, file], rows=rows, features=features)
    command.transform(model, file, reading, input, destinations, as_json=json)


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
    reference = ReferenceFit(method, file, labels, reading, members)
    typer.echo(as_json(check_file(reference, answer, format)))


@app.command()
def grade(
    assignment: File,
    folders: Annotated[
        list[Path] | None, typer.Argument(exists=True, help="One for each submission.")
    ] = None,
    format: Annotated[
        GraderFormat, typer.Option(help="Whose results.json to write.")
    ] = GraderFormat.gradescope,
    out: Annotated[
        Path | None,
        typer.Option(help="Save the results and the class's tables here.", file_okay=False),
    ] = None,
    user: Annotated[str | None, typer.Option(help="Run students' code as this user.")] = None,
    dry_run: Annotated[
        bool, _switch("--dry-run", "Try sound solutions and known mistakes on each question.")
    ] = False,
) -> None:
    """Run students' code on the questions of an assignment file, and grade it."""
    from lowdim.cli import grade as command

    try:
        if not dry_run:
            command.grade_folders(assignment, folders or [], format, out, user)
        elif folders:
            raise InputError("A dry run takes no submissions; leave out the folders or --dry-run.")
        elif not command.dry_run(assignment):
            raise typer.Exit(1)
    except InputError as error:  # these name the assignment's members, which are not flags
        sys.exit(f"Error: {error}")


def main() -> None:
    try:
        app()
    except (InputError, UnsuitableError, OSError) as error:
        sys.exit(f"Error: {in_flags(str(error))}")
    except ValidationError as error:  # of the settings; all other input is refused as InputError
        faults = (
            f"LOWDIM_{str(each['loc'][0]).upper()}: {each['msg']}." for each in error.errors()
        )
        sys.exit(f"Error: {' '.join(faults)}")
    except MemoryError:
        sys.exit("Error: Out of memory. Make the job smaller with --prepare sample=N or pca=N.")
