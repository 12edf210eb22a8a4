"""Preparing a distance matrix, whose columns are its rows over again."""

import numpy as np

from algorithms.core.errors import InputError
from algorithms.core.threads import split
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.preparation.steps import Prepare

_ROW_STEPS = {"rows", "subset", "sample"}
# Relative to the largest distance; single precision leaves this much.
_ROUNDING = 1e-6
_TILE = 512


def check_distance_steps(given: Summary, steps: Prepare) -> None:
    """Refuse a fit on distances that are not square, or with a step that is meant for features."""
    if given.n_rows != given.n_columns:
        raise InputError(
            f"A fit needs the distance of each row to each, but the matrix is {given.n_rows:,} × "
            f'{given.n_columns:,}. If its columns are features, upload it with kind "features".',
            "/dataset",
        )
    if others := [
        name for name in steps.model_dump(exclude_defaults=True) if name not in _ROW_STEPS
    ]:
        raise InputError(
            f"prepare.{others[0]} is for features, but the data are distances, which take only "
            'rows, subset and sample. Run mds first, or upload the file with kind "features".',
            f"/prepare/{others[0]}",
        )


def check_distances(table: Table) -> None:
    """Refuse a square matrix unless it is symmetric, not negative, and zero on its diagonal."""
    matrix, rows = table.matrix, table.source_indices + 1
    tolerance, tiles = _ROUNDING * float(matrix.cells.max(initial=0)), split(len(rows), _TILE)
    if matrix.cells.min(initial=0) < 0:
        raise _not_distances("some are negative")
    diagonal = matrix.values.diagonal()
    if diagonal.max() > tolerance:
        at = diagonal.argmax()
        raise _not_distances(f"row {rows[at]} is at {diagonal[at]:g} from itself")
    for index, one in enumerate(tiles):
        for other in tiles[index:]:
            there = matrix.take(one).take_columns(other).block(slice(None))
            back = matrix.take(other).take_columns(one).block(slice(None)).T
            if (differ := np.abs(there - back) > tolerance).any():
                i, j = np.argwhere(differ)[0]
                raise _not_distances(
                    f"from row {rows[one][i]} to row {rows[other][j]} is {there[i, j]:g}, and "
                    f"back is {back[i, j]:g}"
                )


def _not_distances(fault: str) -> InputError:
    return InputError(
        f"The data should be distances, but {fault}. Give the whole symmetric matrix, with its "
        'columns in the order of its rows, or upload it with kind "features".',
        "/dataset",
    )
