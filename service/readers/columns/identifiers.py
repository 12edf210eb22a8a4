"""Finds the columns that identify the rows, such as an index or a customer's id."""

from collections.abc import Iterator

from service.readers.columns.damage import check_text_columns
from service.readers.columns.names import COUNTER_NAME, ID_NAME, INDEX_NAME
from service.readers.grid import Grid, all_differ, as_text, counts_rows, is_whole
from service.readers.reading import ReadContext

_INDEX_LEVELS = 4


def find_identifiers(
    grid: Grid, keys: list[str], taken: set[int], context: ReadContext
) -> list[int]:
    """The first of them names the rows. `keys` are the header's names, repeats included."""
    if grid.n_columns < 2 or grid.row_names is not None:
        return []
    signs = [*range(grid.n_index_columns), *_unnamed_indices(grid, keys), *_named_keys(grid)]
    found = [column for column in dict.fromkeys(signs) if column not in taken]
    for column in found:
        if column not in grid.words and column >= grid.n_index_columns:
            context.warn(
                f"The values of {grid.name_column(column)} identify the rows, and are no feature."
            )
    if not found and 0 not in taken and grid.is_mostly_text(0) and all_differ(grid.values_of(0)):
        check_text_columns(grid, [0], context)
        context.warn(f"The values of {grid.name_column(0)} were taken as the row names.")
        return [0]
    return found


def _unnamed_indices(grid: Grid, keys: list[str]) -> Iterator[int]:
    # A matrix of distances has the names of its rows above its columns too.
    is_square = len(keys) == grid.n_rows + 1 > 2
    if is_square and as_text(grid.values_of(0)).tolist() == (grid.names or [])[1:]:
        yield 0
    # A table that was saved more than once has an index from each time.
    for column, key in enumerate(keys[:_INDEX_LEVELS]):
        if INDEX_NAME.fullmatch(key) and any(keys[column:]):
            if column == 0 or (column not in grid.words and is_whole(grid.numbers_of(column))):
                yield column
        elif column not in grid.words and column >= grid.n_index_columns:
            return


def _named_keys(grid: Grid) -> Iterator[int]:
    for column, name in enumerate(grid.names or ()):
        if (is_id := ID_NAME.fullmatch(name)) or COUNTER_NAME.fullmatch(name):
            values = grid.values_of(column)
            is_key = values.dtype == object or (is_whole(values) if is_id else counts_rows(values))
            if is_key and all_differ(values):
                yield column
