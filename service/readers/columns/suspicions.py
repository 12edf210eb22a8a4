"""Warns of a matrix that was read as written, but may not be the one that was meant."""

import re

import numpy as np

from algorithms.core.arrays import Array
from algorithms.data.table import name_key
from service.readers.columns.labels import LABEL_NAMES
from service.readers.grid import Grid, counts_rows, is_whole
from service.readers.reading import ReadContext

ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|index|idx)|row(id)?|no\.?|nr\.?|#|obs|sample|case)|.*[a-z](Id|ID)"
)
_CLASS_NAMES = (*LABEL_NAMES, "cluster", "group", "category", "species", "digit")


def warn_of_suspects(
    grid: Grid, keys: list[str], features: Array, labelled: bool, context: ReadContext
) -> None:
    n_rows, n_columns = grid.n_rows, len(features)
    unsure = context.options.transpose is None and not grid.image_shape and not labelled
    if unsure and 1 < n_rows <= 10 and n_columns >= max(100, 20 * n_rows):
        context.warn(
            f"The matrix has {n_rows} rows (samples) and {n_columns:,} columns, so it may be "
            "transposed. If each column is a sample, set transpose=true."
        )
    if n_rows < 5 or n_columns < 2 or grid.image_shape or not isinstance(grid.numbers, np.ndarray):
        return
    first, last = int(features[0]), int(features[-1])
    numbers = grid.numbers_of(first)
    named_id = grid.names and ID_NAME.fullmatch(grid.names[first][:80]) and is_whole(numbers)
    if named_id or (numbers[0] in (0, 1) and counts_rows(numbers)):
        context.warn(
            f"The {grid.name_column(first)} looks like an identifier, but was read as a feature. "
            f"If it is one, set drop={grid.option_for(first)}."
        )
    named = [column for column in features.tolist() if keys and keys[column] in _CLASS_NAMES]
    suspects = [column for column in named if keys[column] in LABEL_NAMES]
    if not labelled and context.options.label is None:
        suspects += [column for column in named if _is_like_classes(grid, column)]
        ends = [column for column in (last, first) if _is_like_classes(grid, column)]
        others = features[:: n_columns // 8 + 1].tolist()
        if ends and 2 * sum(_is_like_classes(grid, column) for column in others) <= len(others):
            suspects += ends
    if suspects and name_key(context.options.label or "") != "none":
        option = grid.option_for(suspects[0])
        context.warn(
            f"The {grid.name_column(suspects[0])} looks like class labels, but was read as a "
            f"feature. If it is not one, set label={option} or drop={option}."
        )


def _is_like_classes(grid: Grid, column: int) -> bool:
    if not is_whole(grid.numbers[:100, column].astype(np.float64)):  # spares most a full pass
        return False
    numbers = grid.numbers_of(column)
    if not is_whole(numbers):
        return False
    classes = np.unique(numbers[~np.isnan(numbers)])
    few = 2 <= len(classes) <= min(30, grid.n_rows // 5)
    return bool(few and classes[0] >= -1 and classes[-1] <= 2 * len(classes) + 1)
