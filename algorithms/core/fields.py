"""Declarations of result fields, and those that several methods share."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

type Axis = str
"""`row` and `column` are those of the prepared data, `given` is the columns before `prepare.pca`,
and `value` is a value of a sweep. A method names its other axes, such as `component`, `cluster`
or `iteration`, and declares their lengths."""

type Equivalence = Literal["value", "sign", "scale", "rotation", "renaming", "quality"]
"""How two right answers may differ: not at all; in each direction's sign; in its sign and length;
by a rotation of the latent space; in the numbering of clusters; in all but measured quality."""


@dataclass(frozen=True)
class Field:
    name: str
    axes: tuple[Axis, ...]
    """Empty for a single value."""
    description: str
    type: Literal["number", "integer", "boolean", "string", "any"] = "number"
    up_to: Equivalence | None = "value"
    """None for a field that is not graded."""
    extra: str | None = None
    """The extra that asks for this field; None if it comes unasked."""
    needs: tuple[str, str] | None = None
    """A parameter, and the value that it must have for this extra to be given."""
    optional: bool = False
    """Whether the field may be absent or null."""
    axes_by: Callable[[Any], tuple[Axis, ...]] | None = None
    """The axes given the parameters, where those change them; `axes` holds the default's."""
    title: str = ""
    """The quantity's name on a plot's axis."""
    indexes: Axis | None = None
    """The axis whose positions these integers are."""

    def axes_for(self, params: Any) -> tuple[Axis, ...]:
        return self.axes_by(params) if self.axes_by else self.axes


class AtMost(int):
    """The length of an axis that a fit may leave shorter."""


def stored_bytes(fields: Iterable[Field], params: Any, lengths: Mapping[Axis, int]) -> int:
    """What these fields take, where an axis whose length only the fit can tell counts as 1."""
    return 8 * sum(
        math.prod(lengths.get(axis, 1) for axis in each.axes_for(params)) for each in fields
    )


def embedding(up_to: Equivalence) -> Field:
    return Field("embedding", ("row", "component"), "The rows' new coordinates.", up_to=up_to)


LABELS = Field("labels", ("row",), "Each row's cluster, from 0.", "integer", "renaming")


def iteration_fields(title: str, description: str) -> tuple[Field, ...]:
    """The fields of an iterative method, given the name and meaning of what it minimises."""
    return (
        Field("costs", ("iteration",), description, up_to=None, title=title),
        Field("cost_iterations", ("iteration",), "Their iterations, from 1.", "integer", None),
        Field("converged", (), "Whether the cost had settled by the end.", "boolean", None),
    )


ROWS = Field(
    "rows",
    ("row",),
    "The indices of the rows used, when some were left out.",
    "integer",
    up_to=None,
    optional=True,
)

COLUMNS = Field(
    "columns",
    ("given",),
    "The names of the columns in use, before any prepare.pca, when they are not the features.",
    "string",
    up_to=None,
    optional=True,
)
COLUMN_CORRELATIONS = Field(
    "column_correlations",
    ("given", "component"),
    "Pearson's r of each column, as prepared before any prepare.pca, with each component.",
    up_to=None,
    extra="column_correlations",
)

RECONSTRUCTION = Field(
    "reconstruction", ("row", "column"), "x̂, in the data's units.", extra="reconstruction"
)
RECONSTRUCTION_FIELDS = (
    Field("reconstruction_error", (), "Mean over rows of ‖x − x̂‖², in the data's units."),
    Field("reconstruction_error_sum", (), "Sum over rows of ‖x − x̂‖², in the data's units."),
    RECONSTRUCTION,
)
