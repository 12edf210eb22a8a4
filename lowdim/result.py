"""What a fit gives, and what can be done with it, the same here and on a service."""

import base64
import html
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from algorithms.catalog import find_method
from algorithms.core.arrays import Array, Floats
from algorithms.core.context import Callback
from algorithms.core.errors import InputError
from algorithms.solution import placed_output
from lowdim.data import Source, read_source
from lowdim.errors import warn
from lowdim.files import format_of
from lowdim.frames import Library, Origin
from lowdim.job import FinishedJob, Input, Parent, Start
from lowdim.plot import Plot, parse_options
from lowdim.progress import progress_bar
from lowdim.summary import summarize
from service.plots import PlotOptions
from service.results.table_formats import TableFormat


class SavedModel:
    """A fitted chain, which takes new rows. `lowdim.load` gives one, and a `Result` is one too."""

    def __init__(self, parent: Parent) -> None:
        self._parent = parent

    def __repr__(self) -> str:
        return f"<lowdim model of {self.method}>"

    @property
    def method(self) -> str:
        """The name of the chain's last method."""
        return self._parent.method

    def apply(self, data: Any, input: str | None = None) -> Result:
        """Take new rows through the whole chain.

        The result has every field, such as a clustering's `novelty`, a rows table and plots.

        Args:
            data: Rows in the columns of the chain's source, in any form that `fit` takes.
            input: "source" or "parent", where the rows would fit the columns of both.
        """
        return self._follow("transform", {"input": input}, JobData.of(data))

    def transform(self, data: Any, input: str | None = None) -> Array:
        """As `apply`, but gives only the new rows' embedding, or their labels for a clustering.

        A row that `prepare.missing` drops keeps its place, with NaN or the label -1.

        Args:
            data: Rows in the columns of the chain's source, in any form that `fit` takes.
            input: "source" or "parent", where the rows would fit the columns of both.
        """
        job_data = JobData.of(data)
        result = self._follow("transform", {"input": input}, job_data)
        return placed_output(find_method(self.method).output, result, job_data.count_rows())

    def decode(self, codes: Any, align_row: int | None = None) -> Result:
        """Map codes back to rows in the data's units. The result has `reconstruction`, and plots.

        Args:
            codes: Coordinates in the embedding, a row for each row to rebuild.
            align_row: A row of the codes that shows the same training row. Columns whose sign
                differs there are flipped first.
        """
        return self._follow("reconstruct", {"align_row": align_row}, JobData.of(codes))

    def reconstruct(self, codes: Any, align_row: int | None = None) -> Floats:
        """As `decode`, with the same arguments, but gives only the rows."""
        rows: Floats = self.decode(codes, align_row)["reconstruction"]
        return rows

    def save(self, path: str | PathLike[str]) -> None:
        """Write the chain to `path`, as a file for `lowdim.load` and `lowdim transform`."""
        Path(path).expanduser().write_bytes(self._parent.model_file())

    def _follow(self, operation: str, options: Mapping[str, Any], job_data: JobData) -> Result:
        return job_data.run(partial(self._parent.follow, operation, options), operation)


class Result(SavedModel, Mapping[str, Any]):
    """A finished job: its fields by name, such as `result["embedding"]`, and its chain's model.

    The fields hold only the rows that were used. `to_frame` has every row of the source.
    """

    def __init__(self, job: FinishedJob, origin: Origin) -> None:
        super().__init__(job)
        self.job, self._origin = job, origin

    def __getitem__(self, name: str) -> Any:
        if name not in self.job.fields:
            raise KeyError(f"The result has no field {name!r}; it has {', '.join(self)}.")
        return self.job.fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.job.fields)

    def __len__(self) -> int:
        return len(self.job.fields)

    # A mapping compares its values, which arrays cannot answer with one truth value.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __repr__(self) -> str:
        return summarize(self.job, self._origin)

    def _repr_html_(self) -> str:
        text = f"<pre>{html.escape(repr(self))}</pre>"
        if not self.plots:
            return text
        image = base64.b64encode(self.plot(dpi=100).png).decode()
        return f'{text}<img alt="{self.plots[0]} plot" src="data:image/png;base64,{image}">'

    @property
    def id(self) -> str | None:
        """The job's id on the service; None for a job that ran in this process."""
        return self.job.id

    @property
    def params(self) -> dict[str, Any]:
        """The method's parameters, with the defaults filled in."""
        return dict(self.job.params)

    @property
    def warnings(self) -> list[str]:
        """Those of the job, of its chain and of its source."""
        return list(self.job.warnings)

    @property
    def plots(self) -> list[str]:
        """The names that `plot` takes, with the main one first."""
        return sorted(self.job.plots, key=lambda name: name != self.job.operation)

    @cached_property
    def best(self) -> Result:
        """Of a sweep: the fit with the recommended value."""
        index = self._sweep_field("values").index(self["recommended"])
        return Result(self.job.trial(index), self._origin)

    @cached_property
    def fits(self) -> list[Result | None]:
        """Of a sweep: the fit of each of its `values`; None for one that failed."""
        return [
            None if error else Result(self.job.trial(index), self._origin)
            for index, error in enumerate(self._sweep_field("errors"))
        ]

    def to_frame(
        self, *others: Result, features: bool = False, library: Library | None = None
    ) -> Any:
        """The rows table: every row of the source, with the results of the whole chain.

        A row that was left out keeps its line, with empty results.

        Args:
            *others: More results on the same source, whose columns are added.
            features: Whether to include the source's own numeric columns.
            library: "pandas" or "polars". By default the frame is of the data's own kind, with
                its index. For an array or a file it is pandas', if pandas is installed.
        """
        rows = self.job.rows_frame([each.job for each in others], features)
        return self._origin.restore(rows, library)

    def save_rows(self, path: str | PathLike[str], *others: Result, features: bool = False) -> None:
        """Write the rows table to a file. A workbook also has the profile and the components.

        Args:
            path: It ends in .csv, .json, .parquet or .xlsx.
            *others: More results on the same source, whose columns are added.
            features: Whether to include the source's own numeric columns.
        """
        format = format_of(Path(path), get_args(TableFormat))
        content = self.job.rows_file([each.job for each in others], features, format)
        Path(path).expanduser().write_bytes(content)

    def plot(self, name: str | None = None, **options: Any) -> Plot:
        """Draw the result.

        >>> umap.plot(color="CD79A").save("map.png")

        Args:
            name: One of `plots`; by default the first.
            **options: The plot options, such as `axes=(1, 3)`, `title` or `dpi`. `color` is the
                name of a column, or a clustering's result.
        """
        if name is None and not self.plots:
            raise InputError("This result has nothing to draw.")
        name = name or self.plots[0]
        clustering = None
        if isinstance(options.get("color"), Result):
            clustering = options.pop("color").job
            if "labels" not in clustering.fields:
                raise InputError(f"{clustering.method} gives no clusters to colour by.", "/color")
        chosen = parse_options(PlotOptions, options)
        return Plot(name, lambda format: self.job.draw(name, format, chosen, clustering))

    def profile(self, by: str | None = None, subset: Any = None, top: int = 10) -> Result:
        """Say what sets groups of rows apart, in the source's columns and units.

        The groups are the clusters, unless `by` or `subset` is given. The result has `groups`,
        `means` and, where the rows have labels, `crosstab`.

        Args:
            by: "label" or the name of an annotation, whose values are the groups.
            subset: One group, against the rest: indices in the source, or a mask over its rows.
            top: How many columns and categories to list for each group.
        """
        options = {"by": by, "subset": self._origin.row_indices(subset), "top": top}
        return self._follow_on_own_rows("profile", options)

    def check(self, answer: Mapping[str, Any], **options: Any) -> dict[str, Any]:
        """Grade an answer against this result, and return the verdict.

        Args:
            answer: Result fields as the student computed them.
            **options: `points`, `tolerance` and `accept`, as in the HTTP API.
        """
        return dict(self._follow_on_own_rows("check", {"answer": answer, **options}))

    def _follow_on_own_rows(self, operation: str, options: Mapping[str, Any]) -> Result:
        return self._follow(operation, options, JobData(None, self._origin, self.warnings))

    def _sweep_field(self, name: str) -> list[Any]:
        if self.job.operation != "sweep":
            raise AttributeError(
                f"Only a sweep has fits to choose from; this is a {self.job.operation}."
            )
        return list(self[name])


@dataclass(frozen=True)
class JobData:
    """The data of a job that is about to start."""

    data: Input
    origin: Origin
    issued: Sequence[str]
    """The warnings about it that the user has had already."""

    @classmethod
    def of(cls, data: Any, labels: Any = None) -> JobData:
        if not isinstance(data, Result):
            source = read_source(data, labels, {}, for_job=True)
            return cls(source, source.origin, source.issued)
        if labels is not None:
            raise InputError("A chain keeps its source's labels; give them to its first fit.")
        if data.job.operation == "sweep":
            raise InputError("A sweep has a fit for each value; go on from its best, or its fits.")
        return cls(data.job, replace(data._origin, through=data.method), data.warnings)

    def count_rows(self) -> int:
        if isinstance(self.data, Source):
            return self.data.shape[0]
        return (self.data and self.data.count_rows()) or 0

    def run(self, start: Start, title: str, callback: Callback | None = None) -> Result:
        """Do the job under a progress bar, and issue the warnings that are new."""
        try:
            with nullcontext(callback) if callback else progress_bar(title) as report:
                job = start(self.data, report)
        except InputError:  # which the way that the data was read may explain
            self._warn_of_new(self.data.warnings if self.data else ())
            raise
        self._warn_of_new(job.warnings)
        return Result(job, self.origin)

    def _warn_of_new(self, warnings: Sequence[str]) -> None:
        warn(each for each in warnings if each not in self.issued)
