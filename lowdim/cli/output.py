"""The files that `lowdim run` saves."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import typer

from algorithms.core.errors import InputError
from algorithms.core.validation import parse
from algorithms.operations.catalog import OPERATIONS
from lowdim.cli.wording import print_warnings
from lowdim.files import format_of
from lowdim.local import run_of
from lowdim.result import Result
from service.plots import PLOTS, ImageFormat, ScatterOptions, available, draw, draw_dataset
from service.results.encodings import as_json
from service.results.field_tables import field_table
from service.results.table_formats import TableFormat, encode_columns

_SCATTER = "scatter"  # of the file's own columns
_PLOTS = (*PLOTS, _SCATTER)
_COLORED_PLOTS = ("embedding", "biplot", _SCATTER)

type Files = Iterator[tuple[Path, bytes]]


@dataclass
class Results:
    """What one command has computed, by name."""

    fits: dict[str, Result] = field(default_factory=dict)
    others: dict[str, Result] = field(default_factory=dict)
    """Its sweeps and its profile."""

    @property
    def last(self) -> Result:
        return [*self.fits.values()][-1]

    @property
    def clustering(self) -> Result | None:
        return next((each for each in reversed(self.fits.values()) if "labels" in each), None)

    def beside_last(self) -> dict[str, Result]:
        return {n: each for n, each in (self.fits | self.others).items() if each is not self.last}

    def drawing(self, plot: str) -> Result:
        """The last result that has this plot, where a reducer's map goes before a clustering's."""
        every = [*self.others.values(), *self.fits.values()]
        offering = [
            each for each in reversed(every) if plot in (*_plots_given_shape(each), _SCATTER)
        ]
        if not offering:
            names = dict.fromkeys(name for each in every for name in each.plots)
            raise InputError(f"This run has no plot {plot!r}; it has {', '.join(names)}.")
        return min(offering, key=lambda each: "embedding" not in each)


@dataclass
class Destinations:
    """Where results go. What is wrong with that is refused before any work is done."""

    inputs: Sequence[Path]
    """The files that the command reads, which it never overwrites."""
    rows: Path | None = None
    features: bool = False
    model: Path | None = None
    folder: Path | None = None
    plots: Sequence[str] = ()
    """Each as `FILE` or `NAME=FILE`."""
    colors: Sequence[str] = ()
    plot_options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        parse(ScatterOptions, self.plot_options)
        pictures = [path for _, path in map(_parse_plot, self.plots)]
        for path in pictures:
            format_of(path, get_args(ImageFormat))
        if self.rows:
            format_of(self.rows, get_args(TableFormat))
        if self.folder and self.folder.is_file():
            raise InputError(f"--out names a folder, but {self.folder} is a file.")
        for file in (self.rows, self.model, self.folder and self.folder / "rows.csv", *pictures):
            if file:
                self._refuse_input(file)

    def save(self, results: Results) -> None:
        saved = Counter[str]()
        for path, content in self._files(results):
            self._refuse_input(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            is_in_folder = self.folder and path.is_relative_to(self.folder)
            saved[f"{self.folder}/" if is_in_folder else str(path)] += 1
        names = [
            name if count == 1 else f"{count} files in {name}" for name, count in saved.items()
        ]
        if names:
            typer.echo(f"Saved {', '.join(names)}", err=True)

    def _files(self, results: Results) -> Files:
        """Plots come last, so that a wrong option for them costs no other file."""
        if self.rows:
            yield self._rows_file(results, self.rows)
        if self.model:
            yield self.model, results.last.job.model_file()
        folders: dict[Path, Result] = {}
        if self.folder:
            yield self._rows_file(results, self.folder / "rows.csv")
            if run_of(results.last.job).method.transform:
                yield self.folder / "model.lowdim", results.last.job.model_file()
            beside = {self.folder / name: each for name, each in results.beside_last().items()}
            folders = {self.folder: results.last} | beside
        for folder, result in folders.items():
            yield from _field_files(result, folder)
        for name, path in map(_parse_plot, self.plots):
            yield from self._plot_files(results.drawing(name), name, path, results.clustering)
        for folder, result in folders.items():
            yield from self._every_plot(result, folder, results)

    def _every_plot(self, result: Result, folder: Path, results: Results) -> Files:
        """Options must suit the run's main plot. Another that they do not suit is left out."""
        for name in _plots_given_shape(result) if "shape" in self.plot_options else result.plots:
            path = folder / f"{name}.png"
            try:
                yield from self._plot_files(result, name, path, results.clustering)
            except InputError as error:
                if result is results.last and name == result.plots[0]:
                    raise
                print_warnings([f"{path} was left out. {error}"])

    def _rows_file(self, results: Results, path: Path) -> tuple[Path, bytes]:
        first, *others = (each.job for each in results.fits.values())
        return path, first.rows_file(others, self.features, format_of(path, get_args(TableFormat)))

    def _plot_files(
        self, result: Result, name: str, path: Path, clustering: Result | None
    ) -> Files:
        """A file for each colour. Maps show the run's clusters unless they are told otherwise."""
        run, format = run_of(result.job), format_of(path, get_args(ImageFormat))
        clustering = result if "labels" in result else clustering
        colors: Sequence[str | None] = (name in _COLORED_PLOTS and self.colors) or [None]
        for color in colors:
            by = run_of(clustering.job) if clustering and color in (None, "cluster") else None
            options = parse(ScatterOptions, {**self.plot_options, "color": color})
            if name == _SCATTER:
                content = draw_dataset(format, run.source, options, by)
            else:
                content = draw(name, format, run, options, by)
            ending = re.sub(r"[^\w.+-]", "_", f"-{color}") if len(colors) > 1 else ""
            yield path.with_stem(path.stem + ending), content

    def _refuse_input(self, path: Path) -> None:
        if path.exists() and any(map(path.samefile, self.inputs)):
            raise InputError(f"{path} is one of this command's inputs; save under another name.")


def _parse_plot(text: str) -> tuple[str, Path]:
    name, equals, file = text.partition("=")
    if equals and name in _PLOTS:
        return name, Path(file)
    if equals and name.isidentifier():
        raise InputError(f"There is no plot {name!r}; there are {', '.join(_PLOTS)}.")
    path = Path(text)
    return (path.stem if path.stem in _PLOTS else "embedding"), path


def _plots_given_shape(result: Result) -> list[str]:
    """With `--shape`, the rows of any file are images."""
    run = run_of(result.job)
    return available(run.method, run.spec.operation, run.fields, run.inputs.data is run.source)


def _field_files(result: Result, folder: Path) -> Files:
    run = run_of(result.job)
    yield folder / "result.json", as_json(dict(run.fields))
    for name, declared in OPERATIONS[run.spec.operation].fields(run.method).items():
        if declared.axes and declared.type != "any" and name in run.fields and name != "rows":
            yield folder / f"{name}.csv", encode_columns(field_table(run, name), "csv")
