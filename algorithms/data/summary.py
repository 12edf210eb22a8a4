"""What is known of a table without loading it."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

Kind = Literal["features", "distances"]
"""What a table's numbers are: measurements of each row, or its distances to other rows."""


class NeighborSummary(BaseModel, frozen=True):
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
    n_classes: int | None = None
    """None without labels."""
    n_missing: int = 0
    n_incomplete_rows: int = 0
    first_missing: tuple[str, ...] = ()
    """Where the first few missing values are, in words."""
    neighbors: NeighborSummary | None = None

    def column_names(self) -> list[str]:
        """The given names, or x1, x2, … where there are none."""
        return self.columns or [f"x{number}" for number in range(1, self.n_columns + 1)]

    @property
    def n_cells(self) -> int:
        """How many numbers one pass over the matrix reads."""
        return self.n_rows * self.n_columns if self.n_stored is None else self.n_stored
