"""Fitting in this process, and using a saved model."""

from os import PathLike
from pathlib import Path
from typing import Any

from algorithms import solution
from algorithms.core.arrays import Array
from algorithms.data.dataset import Dataset
from algorithms.model.chain import Model
from algorithms.model.file import dump_model, load_model, saveable_model
from algorithms.model.run import Data
from algorithms.solution import Solution, as_data, operate, placed_output
from lowdim.files import read_dataset


class Result(Solution):
    """A fit's result fields by name, and the chain behind them."""

    def transform(self, data: Any, input: str | None = None) -> Array:
        return super().transform(_read(data), input)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the chain to `path`, as a file for `load` and `lowdim transform`."""
        Path(path).write_bytes(dump_model(saveable_model(self.run)))


class SavedModel:
    """A chain that was read from a file."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def transform(self, data: Any, input: str | None = None) -> Array:
        """As `Result.transform`."""
        return placed_output(operate(self.model, "transform", _read(data), None, input=input))


def fit(method: str, data: Any, labels: Any = None, **options: Any) -> Result:
    """As `algorithms.fit`, where the data may also be a file's path."""
    fitted = solution.fit(method, _read(data, labels), **options)
    return Result(fitted.run, fitted.threads)


def load(path: str | PathLike[str]) -> SavedModel:
    """Read the model file at `path`."""
    return SavedModel(load_model(Path(path).read_bytes()))


def _read(data: Any, labels: Any = None) -> Data:
    if not isinstance(data, str | PathLike):
        return as_data(data, labels)
    dataset = read_dataset(Path(data), {})
    return (
        dataset if labels is None else Dataset(dataset.table.with_labels(labels), dataset.warnings)
    )
