"""A dataset, as the API shows it."""

from typing import Any

from pydantic import ConfigDict, Field

from algorithms.data.labels import Label
from service.http.replies import Identity, Reply, shared_members
from worker.store.records import DatasetRecord


class DatasetDescription(Reply):
    """How an upload was read."""

    n_rows: int
    n_columns: int
    columns: list[str]
    """The numeric features; x1, x2, … if the file names none."""
    preview: list[list[float | None]]
    """The first rows; null is a missing value."""
    preview_labels: list[Label | None] | None = None
    """Those rows' labels."""
    preview_annotations: dict[str, list[Label | None]] = Field(default_factory=dict)
    """Those rows' annotations, with long text cut short."""
    label: str | None
    classes: list[Label] | None
    n_missing: int
    annotations: list[str]
    """The columns kept beside the matrix: text, row names and dropped columns."""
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
    def of(cls, record: DatasetRecord) -> "DatasetReply":
        return cls(**shared_members(record, Identity), **record.description)
