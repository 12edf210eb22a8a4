"""Recognises a file's format from its content, and hands it to that format's reader."""

import io
from typing import Any

import numpy as np

from algorithms.table import Table
from service.readers.json_text import load_json
from service.readers.options import Limits, ReadOptions
from service.readers.reading import Reading, Source, open_source


def is_plain_text(raw: bytes) -> bool:
    return not raw.startswith((b"\x93NUMPY", b"PK"))


def read_inline(
    data: Any, labels: Any, columns: Any, options: ReadOptions, limits: Limits
) -> Reading:
    return Reading(Table.of(data, labels=labels, columns=columns), [], {"format": "json"})


def read_file(
    source: Source, options: ReadOptions, limits: Limits, labels: Source | None = None
) -> Reading:
    with open_source(source) as file:
        raw = file.read()
    if raw.startswith(b"["):
        return read_inline(load_json(raw, limits), None, None, options, limits)
    if not is_plain_text(raw):
        loaded = np.load(io.BytesIO(raw))
        if isinstance(loaded, np.ndarray):
            return Reading(Table.of(loaded), [], {"format": "npy"})
        return Reading(Table.of(loaded["X"], labels=loaded.get("y")), [], {"format": "npz"})
    import polars as pl

    frame = pl.read_csv(raw, has_header=raw.lstrip(b'"')[:1].isalpha(), infer_schema_length=None)
    numbers, text = frame.select(pl.selectors.numeric()), frame.select(pl.selectors.string())
    classes = text[:, 0].to_list() if text.width else None
    table = Table.of(numbers.to_numpy(), columns=numbers.columns, labels=classes)
    return Reading(table, [], {"format": "text"})
