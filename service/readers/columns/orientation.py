"""Turns a grid whose columns are the samples."""

import numpy as np

from algorithms.data.names import name_key
from service.readers.columns.names import (
    COUNTER_NAME,
    GENE_DESCRIPTION,
    ID_NAME,
    INDEX_NAME,
    has_genes_in_rows,
)
from service.readers.grid import ROW_NAMES, Grid, as_text, split_names, text_array
from service.readers.reading import ReadContext, listing


def transposed(grid: Grid, context: ReadContext) -> Grid:
    """Row names become the header, and the header becomes row names."""
    context.read_as["transpose"] = True
    has_names = _has_row_names(grid)
    row_names = grid.names_in(0) if has_names else grid.row_names
    names = None if row_names is None else [name or "" for name in as_text(row_names).tolist()]
    aside = _take_dropped(grid, names, context) | set(range(grid.n_index_columns or has_names))
    if described := sorted(_describing_columns(grid) - aside):
        context.warn(
            "These describe the file's rows, so they were not taken as samples: "
            f"{listing(map(grid.name_column, described))}."
        )
    aside.update(described)
    samples = np.delete(np.arange(grid.n_columns), list(aside))
    flipped = Grid((grid.numbers[:, samples] if aside else grid.numbers).T, names)
    if grid.names:
        flipped.annotations = {ROW_NAMES: text_array(grid.names)[samples]}
    for column in grid.words.keys() - aside:
        for row in np.flatnonzero(grid.has_word(column)).tolist():
            if row not in flipped.words:
                flipped.words[row] = np.full(flipped.n_rows, None)
            flipped.words[row][np.searchsorted(samples, column)] = grid.words[column][row]
    return flipped


def _has_row_names(grid: Grid) -> bool:
    if grid.n_index_columns or has_genes_in_rows(grid):
        return grid.row_names is None
    if 0 in grid.words:
        return grid.is_mostly_text(0)
    name = name_key(grid.names[0]) if grid.names else "x"
    return any(pattern.fullmatch(name) for pattern in (INDEX_NAME, ID_NAME, COUNTER_NAME))


def _take_dropped(grid: Grid, row_names: list[str] | None, context: ReadContext) -> set[int]:
    """The file's own columns that `drop` names. What is left of it names the turned columns."""
    wanted = list(split_names(context.options.drop, [*(grid.names or ()), *(row_names or ())]))
    if not wanted:
        return set()
    own = {name_key(name): column for column, name in enumerate(grid.names or ())}
    turned = set(map(name_key, row_names or ()))
    taken = {key for key in map(name_key, wanted) if key in own.keys() - turned}
    taken = {key for key in taken if not key.isdecimal()}  # an index counts the turned columns
    context.change(drop=",".join(name for name in wanted if name_key(name) not in taken) or None)
    return {own[key] for key in taken}


def _describing_columns(grid: Grid) -> set[int]:
    """Such as a gene's symbol and length, beside its counts."""
    found = set()
    if grid.words:
        # A row without numbers is a text column of the turned table, such as its labels.
        is_numeric = ~np.isnan(grid.numbers).all(axis=1)
        found |= {
            column
            for column in grid.words
            if 2 * grid.has_word(column)[is_numeric].sum() > is_numeric.sum()
        }
    if has_genes_in_rows(grid):
        found |= {
            column
            for column, name in enumerate(grid.names or ())
            if GENE_DESCRIPTION.fullmatch(name) or ID_NAME.fullmatch(name)
        }
    return found
