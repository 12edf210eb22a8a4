"""Frames, whose columns declare their types: Parquet's, and those of Polars and pandas."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from algorithms.core.arrays import Array
from service.readers.grid import ZERO_PADDED, Grid, from_columns, text_array
from service.readers.reading import ReadContext

if TYPE_CHECKING:
    import polars as pl

type NamedColumn = tuple[str, Array]


def frame_grid(
    index: Sequence[NamedColumn],
    columns: Sequence[NamedColumn],
    categories: set[str],
    context: ReadContext,
) -> Grid:
    """Text is understood as a CSV file's is, except in the columns named in `categories`."""
    names, values = [name for name, _ in (*index, *columns)], [v for _, v in (*index, *columns)]
    context.limits.check_cells(sum(map(len, values)))
    grid = from_columns(names, values)
    grid.n_index_columns, grid.decimal = len(index), "."
    grid.categorical = {at for at, name in enumerate(names) if name in categories} | {
        column
        for column, words in grid.words.items()
        if any(ZERO_PADDED.fullmatch(word) for word in words[:1000] if word)
    }
    return grid


def polars_grid(frame: pl.DataFrame, index: dict[str, str], context: ReadContext) -> Grid:
    """`index` gives the columns that identify the rows, and what to call each."""
    import polars as pl

    parts = [part for series in frame.drop(index) for part in _spread(series, context)]
    return frame_grid(
        [(name, _values(frame[column])) for column, name in index.items()],
        [(series.name, _values(series)) for series in parts],
        {series.name for series in parts if isinstance(series.dtype, pl.Categorical | pl.Enum)},
        context,
    )


def _spread(series: pl.Series, context: ReadContext) -> Iterator[pl.Series]:
    """A column of records, or of vectors such as embeddings, as one column for each element."""
    import polars as pl

    if isinstance(series.dtype, pl.Array):
        series = series.arr.to_list()
    if isinstance(series.dtype, pl.Struct):
        parts = [part.alias(f"{series.name}_{part.name}") for part in series.struct.unnest()]
    elif isinstance(series.dtype, pl.List) and len(lengths := _lengths(series)) == 1:
        context.limits.check_cells(len(series) * lengths[0])
        parts = [series.list.get(i).alias(f"{series.name}_{i}") for i in range(lengths[0])]
    else:
        yield series
        return
    for part in parts:
        yield from _spread(part, context)


def _lengths(lists: pl.Series) -> list[int]:
    return lists.list.len().drop_nulls().unique().to_list()


def _values(series: pl.Series) -> Array:
    import polars as pl

    if (
        (series.dtype.is_integer() or series.dtype == pl.Float32)
        and series.dtype != pl.Int128
        and not series.has_nulls()
    ):
        return series.to_numpy()  # which keeps every digit of a long identifier
    if series.dtype.is_numeric() or series.dtype == pl.Null:
        return series.cast(pl.Float64).to_numpy()
    if series.dtype.is_nested() or series.dtype == pl.Object:
        return text_array(list(map(cell_text, series.to_list())))
    # Equal cells share one string, since a small file can repeat a long one in every row.
    if isinstance(series.dtype, pl.Categorical | pl.Enum):
        series = series.cast(pl.String)
    distinct = text_array([None, *map(cell_text, series.drop_nulls().unique().sort().to_list())])
    return distinct.take(series.rank("dense").fill_null(0).to_numpy().astype(np.intp))


def cell_text(cell: Any) -> str | None:
    """A cell as a CSV file would hold it; None if it is blank."""
    text = "" if cell is None else str(cell.tolist() if isinstance(cell, np.ndarray) else cell)
    return text if text.strip() else None
