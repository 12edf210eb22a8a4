"""What is known of a table without loading it."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from algorithms.data.names import numbered_names

Kind = Literal["features", "distances"]
"""What a table's numbers are: measurements of each row, or its distances to other rows."""


class NeighborSummary(BaseModel, frozen=True, defer_build=True):
    """Of the graph that comes with the rows of a `neighbors` job."""

    count: int
    metric: str


class SideRole(NamedTuple):
    """What the label or an annotation holds."""

    kind: Literal["label", "numbers", "categories", "dates", "text"]
    """`text` is an identifier or free text."""
    width: int
    """How many columns encoding it would make."""
    is_dropped: bool = False
    """Whether the user set it aside, so that a fit uses it only if it names it."""

    @property
    def is_encoded_by_default(self) -> bool:
        return self.kind in ("categories", "dates") and not self.is_dropped


class Summary(BaseModel, frozen=True):
    """What planning a job needs to know of a table, so that it need not load one."""

    n_rows: int
    n_columns: int
    kind: Kind = "features"
    columns: list[str] | None = None
    side_columns: tuple[str, ...] = ()
    """The names of the label and the annotations."""
    side_roles: dict[str, SideRole] | None = None
    """Their roles, which are worked out only as a dataset is made."""
    n_stored: int | None = None
    """The non-zeros of a sparse matrix; None for a dense one."""
    is_centred: bool = False
    """Whether a sparse matrix stands for rows that are moved, so that its zeros are none."""
    n_classes: int | None = None
    """None without labels."""
    n_missing: int = 0
    n_incomplete_rows: int = 0
    first_missing: tuple[str, ...] = ()
    """Where the first few missing values are, in words."""
    neighbors: NeighborSummary | None = None

    def column_names(self) -> list[str]:
        return self.columns or numbered_names(self.n_columns)

    @property
    def n_cells(self) -> int:
        """How many numbers one pass over the matrix reads."""
        return self.n_rows * self.n_columns if self.n_stored is None else self.n_stored
