"""Taking in whatever a user calls data."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from algorithms.core.errors import InputError
from algorithms.data.dataset import Dataset
from algorithms.data.table import Table
from algorithms.preparation.encoding import recommends_encode
from algorithms.preparation.selection import NameIndex
from lowdim.errors import warn
from lowdim.files import read_dataset
from lowdim.frames import Origin
from lowdim.plot import Plot, parse_options
from service.plots import ScatterOptions, draw_dataset
from service.readers.reading import listing


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """Data that has been read. Give it to any number of fits; it is never read again."""

    dataset: Dataset
    origin: Origin
    name: str | None = None
    """That of its file."""
    issued: tuple[str, ...] = ()
    """The warnings about it that the user has had."""

    @property
    def table(self) -> Table:
        """The matrix, with the rows' labels and annotations."""
        return self.dataset.table

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of features."""
        return self.table.matrix.shape

    @property
    def columns(self) -> list[str]:
        """The features' names; x1, x2, … where the data gives none."""
        return self.dataset.summary.column_names()

    @property
    def label(self) -> str | None:
        """The name of the column that holds the rows' classes."""
        return self.table.labels.name if self.table.labels else None

    @property
    def annotations(self) -> list[str]:
        """The columns that are kept beside the features, such as identifiers and categories."""
        return list(self.table.annotations)

    @property
    def warnings(self) -> list[str]:
        """What had to be guessed in reading it."""
        return list(self.dataset.warnings)

    def plot(self, **options: Any) -> Plot:
        """Draw two or three of the columns against each other.

        >>> read("penguins.csv").plot(columns=["bill_length_mm", "body_mass_g"], color="species")

        Args:
            **options: `columns`, and the plot options, such as `color`, `title` or `dpi`.
        """
        if isinstance(options.get("columns"), list | tuple):  # a name may hold a comma
            index, names = NameIndex(self.columns), options.pop("columns")
            options["axes"] = [index.require(str(name), "/columns") + 1 for name in names]
        chosen = parse_options(ScatterOptions, options)
        return Plot("scatter", lambda format: draw_dataset(format, self.dataset, chosen))

    def __repr__(self) -> str:
        parts = {
            self.table.kind: listing(self.columns, 8),
            "label": self.label,
            "annotations": listing(self.annotations, 8),
        }
        head = f"{self.name or 'Data'}: {self.shape[0]:,} rows × {self.shape[1]:,} columns"
        return "\n".join([head, *(f"{name:<13}{text}" for name, text in parts.items() if text)])


def read(data: Any, labels: Any = None, **options: Any) -> Source:
    """Read data as the service reads an upload, and warn of whatever had to be guessed.

    >>> read("cells.h5ad", label="cell_type")

    Args:
        data: The path of a file or of Cell Ranger's folder, a pandas or Polars frame, an AnnData,
            an array or a sparse matrix.
        labels: The rows' classes: one value a row, a column's name, or a sample sheet as a frame
            or a `Path`.
        **options: The upload options, such as `label`, `drop`, `transpose`, `sheet` or `kind`.

    Raises:
        InputError: The data cannot be read; the message names the cause and the remedy.
    """
    return read_source(data, labels, options, for_job=False)


def read_source(data: Any, labels: Any, options: Mapping[str, Any], *, for_job: bool) -> Source:
    """As `read`. With `for_job`, a warning that the job may heed is left for the job to issue."""
    if isinstance(data, Source):
        if labels is not None or options:
            raise InputError("This data has been read already; give its labels to lowdim.read.")
        return data
    if isinstance(labels, str):
        labels, options = None, {**options, "label": labels}
    if isinstance(data, Table) and not options:
        dataset = Dataset(data if labels is None else data.with_labels(labels))
    else:
        data = _as_path(data)
        dataset = read_dataset(data, options, _as_path(labels))
    issued = [each for each in dataset.warnings if not (for_job and recommends_encode(each))]
    warn(issued)
    origin = Origin.of(data, dataset.table, is_transposed=bool(options.get("transpose")))
    name = data.name if isinstance(data, Path) else None
    return Source(dataset, origin, name, tuple(issued))


def _as_path(value: Any) -> Any:
    return Path(value).expanduser() if isinstance(value, str | PathLike) else value
