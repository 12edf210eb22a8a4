"""The rows table: a job's results beside the rows of its source, in the file's order."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from algorithms.core.arrays import Array, Integers
from algorithms.core.errors import InputError, TooLargeError
from algorithms.data.names import unique_names
from algorithms.data.table import Table
from algorithms.model.run import Data, Run

LEFT_OUT = -2
"""In place of a cluster, for a row that the clustering never saw; -1 is noise."""
MOST_FEATURE_CELLS = 200_000_000
_LARGEST_EXACT_INTEGER = 2**53


class Column(NamedTuple):
    name: str
    values: Array
    """Numbers, in which NaN is an empty cell, or objects, in which None is."""
    is_whole: bool = False
    """Whether floating-point values stand for integers, among which some cells are empty."""


def rows_table(run: Run, others: Sequence[Run] = (), features: bool = False) -> list[Column]:
    """One line for every row of the job's source. A row that was left out has empty results.

    Args:
        run: A fit or a transform. Every job of its chain gives columns.
        others: More jobs on the same source, which give their own columns after those.
        features: Whether to include the source's own numeric columns.
    """
    for job in (run, *others):
        if not job.stages:
            raise InputError(
                f"A {job.spec.operation} has no result for each row; use a fit or a transform."
            )
        if job.source.id != run.source.id:
            raise InputError(
                "Jobs can share a table only if their chains start from the same dataset.", "/with"
            )
    rows = run.source.rows
    n_rows = rows.matrix.shape[0]
    columns = [Column("row", np.arange(1, n_rows + 1))]
    columns += [as_column(name, values) for name, values in rows.side_columns().items()]
    if features:
        columns += _feature_columns(run.source.table)
    for job in dict.fromkeys([*run.chain, *others]):
        columns += _result_columns(job, n_rows)
    names = unique_names(column.name for column in columns)
    return [column._replace(name=name) for column, name in zip(columns, names, strict=True)]


def in_places(values: Array, places: Integers, n_rows: int, placeholder: float) -> Array:
    """`n_rows` rows, which hold the values at their places and the placeholder elsewhere."""
    if len(places) == n_rows:
        return values
    dtype = np.result_type(values, placeholder)
    whole = np.full((n_rows, *values.shape[1:]), placeholder, dtype)
    whole[places] = values
    return whole


def clusters_on(data: Data, clustering: Run) -> Integers:
    """A clustering's label for each row of a dataset or of a job, or else `LEFT_OUT`."""
    n_rows = clustering.source.summary.n_rows
    labels = in_places(
        clustering.fields["labels"], clustering.rows.source_indices, n_rows, LEFT_OUT
    )
    # Data that was sent twice has two ids, so it is the number of rows that must agree.
    places, source = data.rows.source_indices, data.source if isinstance(data, Run) else data
    if n_rows != source.summary.n_rows or not np.isin(places, clustering.rows.source_indices).any():
        raise InputError(
            "That job clustered other rows than this one's. Cluster the same dataset, or this "
            "job's embedding.",
            "/color",
        )
    return labels[places]


def _result_columns(run: Run, n_rows: int) -> Iterator[Column]:
    places = run.rows.source_indices
    for link, fields in run.stages:
        method = link.method
        columns = method.output.columns(method.name, fields)
        for each in method.transform_fields:
            if each.axes == ("row",) and each.name in fields:
                columns[each.name] = fields[each.name]
        for name, values in columns.items():
            yield Column(name, in_places(values, places, n_rows, np.nan), values.dtype.kind in "iu")


def _feature_columns(table: Table) -> list[Column]:
    n_rows, n_columns = table.matrix.shape
    if n_rows * n_columns > MOST_FEATURE_CELLS:
        raise TooLargeError(
            f"The source's {n_rows:,} × {n_columns:,} values are over the limit of "
            f"{MOST_FEATURE_CELLS:,} for a rows table; ask without features."
        )
    values = table.matrix.values.toarray() if table.matrix.is_sparse else table.matrix.values
    return list(
        map(as_column, table.summary().column_names(), np.ascontiguousarray(values.T), strict=True)
    )


def as_column(name: str, values: Array) -> Column:
    """Uploaded values, whose whole numbers are written without a decimal point."""
    if values.dtype.kind != "f":
        return Column(name, values)
    known = values[~np.isnan(values)]
    is_whole = bool(np.all((known == np.rint(known)) & (np.abs(known) <= _LARGEST_EXACT_INTEGER)))
    return Column(name, values.astype(np.float64, copy=False), is_whole)
