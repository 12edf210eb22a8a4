"""A finished job, wherever it ran: the one seam between this process and the service."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from algorithms.catalog import find_method
from algorithms.core.context import Callback
from lowdim.data import Source
from service.plots import ImageFormat, PlotOptions
from service.results.table_formats import TableFormat

if TYPE_CHECKING:
    import polars as pl

type Input = Source | FinishedJob | None
"""What an operation works on; None for one that works on its parent's rows."""


class Parent(ABC):
    """What further work can build on: a job, or a saved model."""

    method: str

    @abstractmethod
    def follow(
        self, operation: str, options: Mapping[str, Any], data: Input, callback: Callback | None
    ) -> FinishedJob:
        """Perform an operation on this, in the same place."""

    @abstractmethod
    def model_file(self) -> bytes: ...


class FinishedJob(Parent):
    id: str | None
    operation: str
    params: Mapping[str, Any]
    warnings: Sequence[str]
    fields: Mapping[str, Any]
    plots: Sequence[str]
    swept: str | None
    """The parameter that a sweep varies."""

    def count_rows(self) -> int | None:
        """How many rows it gives an answer for; None if its result is not about rows."""
        answer = self.fields.get(find_method(self.method).output.field)
        return None if answer is None else len(answer)

    @abstractmethod
    def trial(self, index: int) -> FinishedJob:
        """The fit of one of a sweep's values, which must have succeeded."""

    @abstractmethod
    def rows_frame(self, others: Sequence[FinishedJob], features: bool) -> pl.DataFrame: ...

    @abstractmethod
    def rows_file(
        self, others: Sequence[FinishedJob], features: bool, format: TableFormat
    ) -> bytes: ...

    @abstractmethod
    def draw(
        self, name: str, format: ImageFormat, options: PlotOptions, clustering: FinishedJob | None
    ) -> bytes: ...


type Start = Callable[[Input, Callback | None], FinishedJob]
