"""Parquet, whose columns declare their types."""

import io
import os
from typing import BinaryIO

import orjson
import polars as pl

from service.readers.binary.frames import polars_grid
from service.readers.binary.thrift import read_struct
from service.readers.grid import Grid
from service.readers.options import Limits
from service.readers.reading import ReadContext

# Otherwise polars panics at a time zone that is an offset, such as the +05:30 that pandas writes.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")

_UNNAMED = "__index_level_"
# The numbers of the footer's fields, from Parquet's specification.
_ROW_GROUPS, _CHUNKS, _N_ROWS, _CHUNK_METADATA, _N_VALUES, _UNPACKED_BYTES = 4, 1, 3, 3, 5, 6


def read_parquet(file: BinaryIO, context: ReadContext) -> Grid:
    content = file.read()
    _check_declared_size(content, context.limits)
    frame = pl.read_parquet(content)
    index = [name for name in _pandas_index(content) if name in frame]
    names = {name: "" if name.startswith(_UNNAMED) else name for name in index}
    return polars_grid(frame, names, context)


def _check_declared_size(content: bytes, limits: Limits) -> None:
    """The footer counts every value, those inside lists too."""
    if not content.endswith(b"PAR1"):
        raise ValueError("its footer is missing")
    length = int.from_bytes(content[-8:-4], "little")
    footer = read_struct(io.BytesIO(content[-8 - length : -8]))
    n_cells = n_bytes = 0
    for group in footer[_ROW_GROUPS]:
        for chunk in group[_CHUNKS]:
            n_cells += max(chunk[_CHUNK_METADATA][_N_VALUES], group[_N_ROWS], 0)
            n_bytes += abs(chunk[_CHUNK_METADATA][_UNPACKED_BYTES])
    limits.check_cells(max(n_cells, footer[_N_ROWS]))
    limits.check_bytes(n_bytes)


def _pandas_index(content: bytes) -> list[str]:
    about = orjson.loads(pl.read_parquet_metadata(io.BytesIO(content)).get("pandas", "{}"))
    # A plain range is described rather than stored.
    names = about.get("index_columns", [f"{_UNNAMED}0__"])
    return [name for name in names if isinstance(name, str)]
