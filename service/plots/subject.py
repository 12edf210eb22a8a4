"""What a plot shows: a finished job's rows and model, loaded only as far as they are needed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.data.table import Table
from algorithms.model.chain import Link
from algorithms.model.run import Run
from service.plots.options import PlotOptions


@dataclass(frozen=True)
class Subject:
    job: Run
    options: PlotOptions
    clustering: Run | None = None
    """The job that `color` names."""

    @property
    def fields(self) -> Mapping[str, Any]:
        return self.job.fields

    @property
    def link(self) -> Link:
        """The fit that the job is, or builds on."""
        return self.job.model.last

    def originals(self, chosen: Integers | slice) -> Table:
        """Those of the result's rows, in the columns and units of a reconstruction."""
        return self.link.preparation.in_units(self.job.given.take(chosen))

    def reconstructions(self, chosen: Integers) -> Floats:
        if "reconstruction" in self.fields:
            stored: Floats = self.fields["reconstruction"][chosen]
            return stored
        return self.link.decode(self.fields["embedding"][chosen])

    def training_sample(self, most: int) -> Floats:
        """Stands in for the originals, which codes that came from elsewhere lack."""
        rows = self.job.fit.given
        sample = rows.take(some_rows(rows.matrix.shape[0], most))
        return self.link.preparation.in_units(sample).matrix.dense()


def some_rows(n_rows: int, most: int) -> Integers:
    """All the rows, or the same random `most` of them each time, in ascending order."""
    return np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, most), replace=False))
