"""Spreads a column of vectors that are written as text, such as embeddings, over columns."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from service.readers.columns.notation import is_missing
from service.readers.grid import Grid, is_whole
from service.readers.reading import ReadContext

_VECTOR = re.compile(
    r"(?!\[[\d.]+(?:-| - )[\d.]+\])"  # [0.5-1.0] is a range
    r"""\[ *(?:[-+]?\.?\d|nan|null|None|["'](?:-?\d+\.\d|n/a))[-+.,\d eEnaulNo/"']*\]"""
)
_MARKS = str.maketrans("[],\"'", "     ")


def spread_vectors(grid: Grid, kept: set[int], context: ReadContext) -> Grid:
    """`kept` are the columns that stay as they are."""
    found = {column: _vectors(grid, column, context) for column in grid.words.keys() - kept}
    vectors = {column: matrix for column, matrix in found.items() if matrix is not None}
    if not vectors:
        return grid
    parts = [vectors.get(at, grid.numbers[:, at : at + 1]) for at in range(grid.n_columns)]
    origins = [(at, i) for at, part in enumerate(parts) for i in range(part.shape[1])]
    context.limits.check_cells(grid.n_rows * len(origins))
    moved = {old: new for new, (old, _) in enumerate(origins) if old not in vectors}
    names = [f"{grid.name_of(at)}_{i}" if at in vectors else grid.name_of(at) for at, i in origins]
    spelling = grid.spelling
    return replace(
        grid,
        numbers=np.hstack(parts),
        names=names if grid.names else None,
        words={moved[at]: words for at, words in grid.words.items() if at in moved},
        spelling=spelling and (lambda column: spelling(origins[column][0])),
        categorical={moved[at] for at in grid.categorical if at in moved},
    )


def _vectors(grid: Grid, column: int, context: ReadContext) -> Array | None:
    """None for other text, and for lists of whole numbers of several lengths, which are tags."""
    words = grid.words[column]
    if not _VECTOR.fullmatch(next(filter(None, words), "")):
        return None
    rows = np.flatnonzero(grid.has_word(column)).tolist()
    vectors = [_parse(word) for word in words[rows]]
    length = len(vectors[0])
    odd = [
        row for row, each in zip(rows, vectors, strict=True) if len(each) != length or not length
    ]
    if odd and "." in words[rows[0]]:
        as_long = f" as long as the first ({length:,})" if length else ""
        raise InputError(
            f"{grid.name_cell(odd[0], column)} is not a whole list of numbers{as_long}. Correct "
            f"it, or keep the column out of the matrix with drop={grid.name_of(column)}."
        )
    if odd:
        return None
    context.limits.check_cells(grid.n_rows * length)
    matrix = np.full((grid.n_rows, length), np.nan)
    matrix[rows] = vectors
    if is_whole(matrix[:100]):  # they could be ranges or references
        context.warn(
            f"The lists in {grid.name_column(column)} were read as {length:,} feature(s). If they "
            f"are text, set drop={grid.name_of(column)}."
        )
    return matrix


def _parse(word: str) -> Array:
    cells = word.translate(_MARKS).split()
    with suppress(ValueError):
        return np.array(cells, float)
    try:
        return np.array(
            ["nan" if is_missing(cell) or cell == "None" else cell for cell in cells], float
        )
    except ValueError:  # such as the dots with which NumPy shortens a long vector
        return np.empty(0)
