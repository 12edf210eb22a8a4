"""What is known of a result's rows, as the API shows it."""

from typing import Any

from algorithms.data.labels import Label
from service.http.replies import Reply


class Annotations(Reply):
    """What is known of the rows of a result, in their order."""

    label: str | None
    labels: list[Label | None] | None
    row_names: list[Any] | None
    annotations: dict[str, list[Any]]
