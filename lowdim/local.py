"""Jobs in this process."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from algorithms.core.context import Callback
from algorithms.core.errors import InputError
from algorithms.model.chain import Model
from algorithms.model.file import dump_model, load_model, saveable_model
from algorithms.model.rows import rows_table
from algorithms.model.run import Inputs, Run
from algorithms.operations.catalog import perform
from algorithms.solution import Solution, parse_spec
from lowdim.data import Source
from lowdim.engine import Engine
from lowdim.job import FinishedJob, Input, Parent
from lowdim.result import SavedModel
from service import plots
from service.results.rows_file import encode_rows_file
from service.results.table_formats import TableFormat, as_frame

if TYPE_CHECKING:
    import polars as pl


class LocalJob(FinishedJob):
    def __init__(self, run: Run, threads: int | None) -> None:
        self.run, self._threads = run, threads
        self.id, self.operation, self.method = None, run.spec.operation, run.method.name
        self.params, self.warnings, self.fields = run.params, run.warnings, Solution(run)
        self.swept = getattr(run.spec, "parameter", None)
        self.plots = plots.available(run.method, self.operation, run.fields, _is_image(run))

    def follow(
        self, operation: str, options: Mapping[str, Any], data: Input, callback: Callback | None
    ) -> FinishedJob:
        return _perform(operation, options, data or self, self.run, callback, self._threads)

    def model_file(self) -> bytes:
        return dump_model(saveable_model(self.run))

    def trial(self, index: int) -> FinishedJob:
        run = self.run.inputs.trials[index].run
        assert run is not None
        return LocalJob(run, self._threads)

    def rows_frame(self, others: Sequence[FinishedJob], features: bool) -> pl.DataFrame:
        return as_frame(rows_table(self.run, [*map(run_of, others)], features))

    def rows_file(
        self, others: Sequence[FinishedJob], features: bool, format: TableFormat
    ) -> bytes:
        return encode_rows_file(self.run, [*map(run_of, others)], features, format)

    def draw(
        self,
        name: str,
        format: plots.ImageFormat,
        options: plots.PlotOptions,
        clustering: FinishedJob | None,
    ) -> bytes:
        return plots.draw(
            name, format, self.run, options, run_of(clustering) if clustering else None
        )


class LocalModel(Parent):
    """A chain without the jobs that fitted it."""

    def __init__(self, model: Model, threads: int | None = None) -> None:
        self._model, self._threads, self.method = model, threads, model.last.method.name

    def __getstate__(self) -> tuple[bytes, int | None]:
        """As its file, which holds training rows only where the method needs them."""
        return self.model_file(), self._threads

    def __setstate__(self, state: tuple[bytes, int | None]) -> None:
        LocalModel.__init__(self, load_model(state[0]), state[1])

    def follow(
        self, operation: str, options: Mapping[str, Any], data: Input, callback: Callback | None
    ) -> FinishedJob:
        return _perform(operation, options, data, self._model, callback, self._threads)

    def model_file(self) -> bytes:
        return dump_model(self._model)


class LocalEngine(Engine):
    def _start(
        self,
        operation: str,
        options: Mapping[str, Any],
        threads: int | None,
        data: Input,
        callback: Callback | None,
    ) -> FinishedJob:
        return _perform(operation, options, data, None, callback, threads)


fit, sweep = LocalEngine().fit, LocalEngine().sweep


def load(path: str | PathLike[str]) -> SavedModel:
    """Open a model that `Result.save`, `lowdim run` or the service wrote. It holds no code.

    >>> load("segments.lowdim").apply("new_customers.csv").to_frame()

    Args:
        path: The model file.

    Raises:
        InputError: The file is no model, is damaged, or comes from a later version of lowdim.
    """
    return SavedModel(LocalModel(load_model(Path(path).expanduser().read_bytes())))


def _perform(
    operation: str,
    options: Mapping[str, Any],
    data: Input,
    parent: Run | Model | None,
    callback: Callback | None,
    threads: int | None,
) -> FinishedJob:
    inputs = Inputs(data.dataset if isinstance(data, Source) else run_of(data), parent)
    return LocalJob(perform(parse_spec(operation, options), inputs, callback, threads), threads)


def run_of(job: FinishedJob | None) -> Run:
    if not isinstance(job, LocalJob):
        raise InputError("That result is on a service; go on from it with its Client.")
    return job.run


def _is_image(run: Run) -> bool:
    """Whether the fit that a job is, or builds on, was given pictures."""
    parent = run.inputs.parent
    if parent is not None:
        return isinstance(parent, Run) and _is_image(parent)
    keeps_pixels = run.inputs.data is run.source and "columns" not in run.fields
    return keeps_pixels and run.source.table.image_shape is not None
