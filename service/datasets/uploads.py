"""Turning a reading into a stored dataset, listed or inline."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic_core import to_json

from algorithms.core.errors import InputError
from algorithms.core.validation import parse
from algorithms.data.dataset import Dataset
from algorithms.model.codec import encode_table
from service.datasets.schemas import DatasetDescription
from service.helpers.backend import Backend
from service.http.access import Caller
from service.http.bodies import Body, unpack_dataset
from service.jobs.requests import MAX_NAME_LENGTH, DatasetRequest
from service.readers import Reading
from worker.store.blobs import Staged
from worker.store.errors import UnavailableError
from worker.store.records import DatasetRecord, NewDataset, new_id

_PREVIEW_ROWS = 5
_PREVIEW_CHARACTERS = 80
# Every listing carries the description, so it must stay small whatever the data.
_MOST_LISTED = 1000
_NAME_CHARACTERS = 200
_HEADER_CHARACTERS = 1_000_000


class Upload(Dataset):
    """A dataset that has been read, but not yet stored."""

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading.table, reading.warnings)
        self.id, self.reading = new_id(DatasetRecord.KIND), reading

    def record(self, listed: bool) -> NewDataset:
        return NewDataset(
            id=self.id,
            listed=listed,
            summary=self.summary,
            is_image=self.table.image_shape is not None,
            description=self._description() if listed else None,
        )

    def digest(self) -> str:
        """The same for the same table, however it was sent."""
        digest = hashlib.sha256()
        for value in encode_table(self.table).values():
            is_array = isinstance(value, np.ndarray)
            digest.update(np.ascontiguousarray(value).data if is_array else to_json(value))
        return digest.hexdigest()

    @contextmanager
    def staged(self, backend: Backend, owner: str) -> Iterator[Staged]:
        """The table in the store, for as long as it takes a record to adopt it."""
        blobs = backend.store.blobs
        blob = blobs.stage(encode_table(self.table), owner)
        try:
            yield blob
        finally:
            with suppress(UnavailableError):  # then the sweeper frees it
                blobs.discard(blob)

    def _description(self) -> DatasetDescription:
        table, summary, labels = self.table, self.summary, self.table.labels
        first_rows, width = slice(_PREVIEW_ROWS), min(summary.n_columns, _MOST_LISTED)
        corner = table.matrix.values[first_rows, :width]
        annotations = list(table.annotations)[:_MOST_LISTED]
        return DatasetDescription(
            n_rows=summary.n_rows,
            n_columns=summary.n_columns,
            kind=table.kind,
            columns=_names(table.columns or [f"x{number + 1}" for number in range(width)]),
            has_all_names=0 < sum(map(len, table.columns or ())) <= _HEADER_CHARACTERS,
            preview=(corner.toarray() if table.matrix.is_sparse else corner).tolist(),
            preview_labels=_names(labels.take(first_rows).values()) if labels else None,
            preview_annotations={
                _shortened(name, _NAME_CHARACTERS): [
                    _shortened(cell, _PREVIEW_CHARACTERS)
                    for cell in table.annotations[name][first_rows].tolist()
                ]
                for name in annotations
            },
            label=_shortened(labels.name, _NAME_CHARACTERS) if labels else None,
            classes=_names(labels.classes) if labels else None,
            n_classes=summary.n_classes,
            n_missing=summary.n_missing,
            annotations=_names(annotations),
            row_names=_shortened(table.row_names, _NAME_CHARACTERS),
            sparse=table.matrix.is_sparse,
            image_shape=table.image_shape,
            read_as=self.reading.read_as,
            warnings=self.reading.warnings,
        )


def _names(names: list[Any]) -> list[Any]:
    return [_shortened(name, _NAME_CHARACTERS) for name in names[:_MOST_LISTED]]


def _shortened(cell: Any, length: int) -> Any:
    return cell[:length] + "…" if isinstance(cell, str) and len(cell) > length else cell


def create_dataset(backend: Backend, body: Body, caller: Caller, query: Mapping[str, str]) -> str:
    parts = unpack_dataset(body, backend)
    parts.members = {**query, **parts.members}
    reading = parts.take_data(backend)
    if reading is None:
        raise InputError(
            "There is no data: send a form part named file, or a JSON member named data.", "/data"
        )
    name = parse(DatasetRequest, parts.members).name or (parts.file_name or "")[:MAX_NAME_LENGTH]
    upload = Upload(reading)
    record = replace(upload.record(listed=True), name=name, ttl=backend.settings.retention_seconds)
    with upload.staged(backend, caller.owner) as blob:
        return backend.store.create(caller.owner, [record], blob).id
