"""A dataset, as the API shows it."""

from typing import Any

from pydantic import ConfigDict, Field

from algorithms.data.labels import Label
from algorithms.data.summary import Kind
from service.http.replies import Identity, Reply, shared_members
from worker.store.records import DatasetRecord


class DatasetDescription(Reply):
    """How an upload was read."""

    n_rows: int
    n_columns: int
    kind: Kind = "features"
    """Whether the columns are features, or the distances between the rows."""
    columns: list[str]
    """The numeric features; x1, x2, … if the file names none. The first 1,000, unless this
    is one dataset's reply and `has_all_names`."""
    has_all_names: bool = False
    """Whether the reply about this one dataset lists every name that the file gave its columns."""
    preview: list[list[float | None]]
    """The first rows, in the first 1,000 columns; null is a missing value."""
    preview_labels: list[Label | None] | None = None
    """Those rows' labels."""
    preview_annotations: dict[str, list[Label | None]] = Field(default_factory=dict)
    """Those rows' annotations, with long text cut short."""
    label: str | None
    classes: list[Label] | None
    """The first 1,000, with long names cut short."""
    n_classes: int | None = None
    n_missing: int
    annotations: list[str]
    """The columns kept beside the matrix: text, row names and dropped columns; at most 1,000."""
    row_names: str | None
    """Which annotation names the rows."""
    sparse: bool
    image_shape: tuple[int, ...] | None
    read_as: dict[str, Any]
    """The format, and the reading options that were used."""
    warnings: list[str]


class DatasetReply(DatasetDescription, Identity):
    model_config = ConfigDict(title="Dataset")

    @classmethod
    def of(cls, record: DatasetRecord) -> DatasetReply:
        reply = cls(**shared_members(record, Identity), **record.description)
        # A description of format version 1 lists every class, and has no count.
        count = reply.n_classes or (len(reply.classes) if reply.classes else None)
        return reply.model_copy(update={"n_classes": count})
