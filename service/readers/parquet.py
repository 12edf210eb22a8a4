"""Parquet, whose columns declare their types."""

from typing import BinaryIO

import polars as pl

from algorithms.arrays import Array
from algorithms.errors import InputError
from service.readers.arrays import oriented
from service.readers.grid import Grid, from_columns, text_array
from service.readers.reading import Context, quote


def read_parquet(file: BinaryIO, context: Context) -> Grid:
    plan = pl.scan_parquet(file.read())
    n_cells = plan.select(pl.len()).collect().item() * len(plan.collect_schema())
    context.limits.check_cells(n_cells)
    frame = plan.collect()
    context.limits.check_bytes(int(frame.estimated_size()))
    # pandas puts its index last, where a CSV has it first.
    index = "__index_level_0__"
    ordered = sorted(frame.get_columns(), key=lambda series: series.name != index)
    columns = [column for series in ordered for column in _spread(series, context)]
    names = ["" if series.name == index else series.name for series in columns]
    context.limits.check_cells(frame.height * len(columns))
    return oriented(from_columns(names, [_values(series) for series in columns]), context)


def _spread(series: pl.Series, context: Context) -> list[pl.Series]:
    """A column of vectors, such as embeddings, as one column for each element."""
    if isinstance(series.dtype, pl.Array):
        series = series.arr.to_list()
    if not isinstance(series.dtype, pl.List) or series.is_empty():
        return [series]
    lengths = series.list.len().fill_null(0)
    if (uneven := lengths != lengths[0]).any():
        raise InputError(
            f"Row {uneven.arg_true()[0] + 1}, column {quote(series.name)} holds a list of another "
            "length than row 1. Make the lists one length, or remove the column."
        )
    context.limits.check_cells(len(series) * lengths[0])
    return [series.list.get(i).alias(f"{series.name}_{i}") for i in range(lengths[0])]


def _values(series: pl.Series) -> Array:
    if series.dtype.is_numeric() or series.dtype == pl.Null:
        return series.cast(pl.Float64).to_numpy()
    return text_array([None if value is None else str(value) for value in series.to_list()])
