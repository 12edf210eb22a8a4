"""What a plot shows: a finished job's rows and model, loaded only as far as they are needed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.data.table import Table
from algorithms.results import Finished, Fitted, decode
from service.plots.options import PlotOptions


@dataclass(frozen=True)
class Subject:
    job: Finished
    options: PlotOptions
    clusters: Integers | None = None

    @property
    def fields(self) -> dict[str, Any]:
        return self.job.result.fields

    @property
    def fitted(self) -> Fitted:
        assert self.job.fitted is not None, "a sweep has no single model"
        return self.job.fitted

    @cached_property
    def given(self) -> Table:
        """The job's whole input."""
        return self.job.load_table()

    @cached_property
    def indices(self) -> Integers:
        """Where the result's rows stand in the input."""
        indices: Integers = self.fields.get("rows", np.arange(self.given.matrix.shape[0]))
        return indices

    @cached_property
    def rows(self) -> Table:
        """The result's rows, as they were given."""
        return self.given.take(self.indices) if "rows" in self.fields else self.given

    def originals(self, chosen: Integers | slice) -> Table:
        """Those of the result's rows, in the columns and units of a reconstruction."""
        return self.fitted.preparation.in_units(self.fitted.arrange(self.rows.take(chosen)))

    def reconstructions(self, chosen: Integers) -> Floats:
        if "reconstruction" in self.fields:
            stored: Floats = self.fields["reconstruction"][chosen]
            return stored
        return decode(
            self.job.method,
            self.fitted.model,
            self.fitted.preparation,
            self.fields["embedding"][chosen],
        )

    def training_sample(self, most: int) -> Floats:
        """Stands in for the originals, which codes that came from elsewhere lack."""
        rows = self.fitted.used_rows
        sample = rows.take(some_rows(rows.matrix.shape[0], most))
        return self.fitted.preparation.in_units(sample).matrix.dense()


def some_rows(n_rows: int, most: int) -> Integers:
    """All the rows, or the same random `most` of them each time, in ascending order."""
    return np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, most), replace=False))
