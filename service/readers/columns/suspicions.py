"""Warns of a matrix that was read as written, but may not be the one that was meant."""

import numpy as np

from algorithms.core.arrays import Array
from algorithms.data.names import name_key
from algorithms.data.table import Table
from service.readers.columns.names import (
    CLASS_NAMES,
    COUNTER_NAME,
    ID_NAME,
    NUMBERING_NAME,
    SUBJECT_NAME,
    has_genes_in_rows,
    has_samples_in_columns,
    is_label_name,
)
from service.readers.grid import Grid, are_years, counts_rows, is_whole
from service.readers.reading import ReadContext, quote, quoted

TRANSPOSE_REMEDY = "If each column is a sample, set transpose=true."


def orientation_doubt(grid: Grid, context: ReadContext) -> str | None:
    """What in the names suggests that the samples are the columns."""
    if context.knows_orientation or context.options.kind == "distances":
        return None
    if has_genes_in_rows(grid):
        return f"The rows are named like genes. {TRANSPOSE_REMEDY}"
    if has_samples_in_columns(grid):
        return f"The columns are named like samples. {TRANSPOSE_REMEDY}"
    return None


def warn_of_suspects(table: Table, has_header: bool, context: ReadContext) -> None:
    if table.image_shape:
        return
    values, (n_rows, n_columns) = table.matrix.values, table.matrix.shape
    is_wide = 1 < n_rows <= 10 and n_columns >= max(100, 20 * n_rows)
    if is_wide and not context.knows_orientation and not table.labels:
        context.warn(
            f"The matrix has {n_rows} rows (samples) and {n_columns:,} columns, so it may be "
            f"transposed. {TRANSPOSE_REMEDY}"
        )
    if n_rows < 5 or n_columns < 2 or table.matrix.is_sparse:
        return
    names = dict(enumerate(table.columns or ())) or {0: "x1", n_columns - 1: f"x{n_columns}"}
    if ids := [name for at, name in names.items() if _is_like_id(values, at, name, has_header)]:
        context.warn(
            f"The column {quoted(ids)} looks like an identifier, but was read "
            f"as a feature. If it is one, set drop={','.join(ids[:12])}."
        )
    suspects = [column for column, name in names.items() if is_label_name(name)]
    if not table.labels and context.options.label is None:
        named = [column for column, name in names.items() if name_key(name) in CLASS_NAMES]
        others = range(0, n_columns, n_columns // 8 + 1)
        are_rare = 2 * sum(_is_like_classes(values[:, at]) for at in others) <= len(others)
        ends = [n_columns - 1, 0] if are_rare else []
        suspects += [column for column in named + ends if _is_like_classes(values[:, column])]
    if suspects and (context.label or context.options.label is None):
        name = names[suspects[0]]
        context.warn(
            f"The column {quote(name)} looks like class labels, but was read as a feature. If it "
            f"is not one, set label={name} or drop={name}."
        )


def _is_like_id(values: Array, column: int, name: str, has_header: bool) -> bool:
    numbers, is_first = values[:, column], column == 0
    patterns = (ID_NAME, SUBJECT_NAME, COUNTER_NAME) if is_first else (ID_NAME, SUBJECT_NAME)
    if any(pattern.fullmatch(name) for pattern in patterns):
        return is_whole(numbers) and bool((numbers > 1).any())  # state_ID may be an indicator
    if NUMBERING_NAME.fullmatch(name) and _is_whole_and_distinct(numbers):
        return True
    if column not in (0, values.shape[1] - 1) or are_years(numbers[[0, -1]]):
        return False
    if counts_rows(numbers[:100]) and counts_rows(numbers):
        return True
    # Without a name to go by: long whole numbers that never repeat, unlike the other columns.
    is_serial = is_first and not has_header and _is_like_serials(numbers)
    return is_serial and not _is_like_serials(values[:, 1])


def _is_like_serials(numbers: Array) -> bool:
    return _is_whole_and_distinct(numbers) and bool(np.median(numbers[:1000]) >= 1e5)


def _is_whole_and_distinct(numbers: Array) -> bool:
    """A few may repeat, since a subject may have been measured twice."""
    top = numbers[:1000]
    return is_whole(top) and len(np.unique(top)) > 0.9 * len(top)


def _is_like_classes(numbers: Array) -> bool:
    if not (is_whole(numbers[:100]) and is_whole(numbers)):  # the first spares most a full pass
        return False
    classes = np.unique(numbers[~np.isnan(numbers)])
    few = 2 <= len(classes) <= min(30, len(numbers) // 5)
    return bool(few and classes[0] >= -1 and classes[-1] <= 2 * len(classes) + 1)
