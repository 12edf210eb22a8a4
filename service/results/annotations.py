"""What is known of a result's rows, as the API shows it."""

from typing import Any

from algorithms.data.labels import Label
from algorithms.model.run import Run
from service.http.replies import Reply
from service.results.encodings import as_json


class Annotations(Reply):
    """What is known of the rows of a result, in their order."""

    label: str | None
    labels: list[Label | None] | None
    row_names: list[Any] | None
    annotations: dict[str, list[Any]]


def encode_annotations(run: Run) -> bytes:
    rows = run.rows
    columns = {name: column.tolist() for name, column in rows.annotations.items()}
    annotations = Annotations.model_construct(
        label=rows.labels.name if rows.labels else None,
        labels=rows.labels.values() if rows.labels else None,
        row_names=None if rows.row_names is None else columns[rows.row_names],
        annotations=columns,
    )
    return as_json(dict(annotations))
