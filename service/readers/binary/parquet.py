"""Parquet, whose columns declare their types."""

import io
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import orjson
import polars as pl

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from service.readers.binary.arrays import oriented
from service.readers.binary.thrift import read_struct
from service.readers.grid import Grid, from_columns, text_array
from service.readers.options import Limits
from service.readers.reading import ReadContext, quote

_UNNAMED = "__index_level_"
# The numbers of the footer's fields, from Parquet's specification.
_ROW_GROUPS, _CHUNKS, _N_ROWS, _CHUNK_METADATA, _N_VALUES, _UNPACKED_BYTES = 4, 1, 3, 3, 5, 6


def read_parquet(file: BinaryIO, context: ReadContext) -> Grid:
    content = file.read()
    _check_declared_size(content, context.limits)
    frame = pl.read_parquet(content)
    index = [name for name in _pandas_index(content) if name in frame]
    columns = [frame[name].alias("" if name.startswith(_UNNAMED) else name) for name in index]
    columns += [part for series in frame.drop(index) for part in _spread(series, context.limits)]
    context.limits.check_cells(frame.height * len(columns))
    grid = from_columns([series.name for series in columns], list(map(_values, columns)))
    grid.n_index_columns = len(index)
    return oriented(grid, context)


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


def _spread(series: pl.Series, limits: Limits) -> Iterator[pl.Series]:
    """A column of records, or of vectors such as embeddings, as one column for each element."""
    if isinstance(series.dtype, pl.Array):
        series = series.arr.to_list()
    if isinstance(series.dtype, pl.Struct):
        parts = [part.alias(f"{series.name}_{part.name}") for part in series.struct.unnest()]
    elif isinstance(series.dtype, pl.List) and not series.is_empty():
        length = _common_length(series)
        limits.check_cells(len(series) * length)
        parts = [series.list.get(i).alias(f"{series.name}_{i}") for i in range(length)]
    else:
        yield series
        return
    for part in parts:
        yield from _spread(part, limits)


def _common_length(lists: pl.Series) -> int:
    lengths = lists.list.len().fill_null(0)
    if (uneven := lengths != lengths[0]).any():
        raise InputError(
            f"Row {uneven.arg_true()[0] + 1}, column {quote(lists.name)} holds a list of another "
            "length than row 1. Make the lists one length, or remove the column."
        )
    return int(lengths[0])


def _values(series: pl.Series) -> Array:
    if series.dtype.is_numeric() or series.dtype == pl.Null:
        return series.cast(pl.Float64).to_numpy()
    # Equal cells share one string, since a small file can repeat a long one in every row.
    if isinstance(series.dtype, pl.Categorical | pl.Enum):
        series = series.cast(pl.String)
    distinct = text_array([None, *map(str, series.drop_nulls().unique().sort().to_list())])
    return distinct.take(series.rank("dense").fill_null(0).to_numpy().astype(np.intp))
