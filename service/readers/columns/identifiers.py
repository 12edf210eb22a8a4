"""The columns that identify the rows, such as an index or a customer's id."""

import re
from collections.abc import Iterator

import numpy as np

from algorithms.core.arrays import Array
from algorithms.data.table import Table
from service.readers.grid import Grid, all_differ, are_years, as_text, counts_rows, is_whole
from service.readers.reading import ReadContext, quoted

# What pandas, R and readr call a column of row names, as keys.
INDEX_NAME = re.compile(r"|unnamed: 0(\.\d)?|\.\.\.1|rownames|row\.names|__index_level_0__")
_OWNERS = "row|user|cust(omer)?|client|patient|subject|sample|cell|gene|item|product|order"
# Spelled out, since "lipid" and "valid" are not identifiers.
_ID = "id(entifier|number|num|no|nr)?"
ID_NAME = re.compile(
    rf"(?i:(.{{0,80}}[\W_]|{_OWNERS})?{_ID}|id[\W_].{{0,80}})|.{{0,80}}[a-z](Id|ID)"
)
# A heat index and a count of cases are measurements, so these need more evidence.
COUNTER_NAME = re.compile(r"(?i)(.{0,80}[\W_])?(index|idx)|row|no\.?|nr\.?|#|obs|sample|case")
_SUBJECT_NAME = re.compile(
    r"(?i)(subject|patient|participant|respondent|customer|serial|record|zip)"
    r"([\W_]?(no\.?|nr\.?|num|number|code))?"
)
# As in EmployeeNumber, but also in copy number, so the values must not repeat.
_NUMBERING_NAME = re.compile(
    r"(?i:.{1,80}[\W_](no|nr|number|code)\.?)|.{0,80}[a-z](No|Nr|Number|Code)"
)
NAMES_HEADING = re.compile(rf"(?i)|name|country|site|(({_OWNERS})[\W_]?)?id|{_OWNERS}")
_INDEX_LEVELS = 4


def find_identifiers(
    grid: Grid, keys: list[str], taken: set[int], context: ReadContext
) -> list[int]:
    """Those that the file declares or names as such. `keys` are its header, repeats included."""
    signs = [*range(grid.n_index_columns), *_unnamed_indices(grid, keys), *_named_keys(grid)]
    found = [column for column in dict.fromkeys(signs) if column not in taken]
    for column in found:
        if column not in grid.words and column >= grid.n_index_columns:
            context.warn(
                f"The values of {grid.name_column(column)} identify the rows, and are no feature."
            )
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


def warn_of_identifiers(
    table: Table, names: dict[int, str], has_header: bool, context: ReadContext
) -> None:
    """`names` are those of the features to look at."""
    values = table.matrix.values
    if ids := [name for at, name in names.items() if _is_like_id(values, at, name, has_header)]:
        context.warn(
            f"The column {quoted(ids)} looks like an identifier, but was read "
            f"as a feature. If it is one, set drop={','.join(ids[:12])}."
        )


def _is_like_id(values: Array, column: int, name: str, has_header: bool) -> bool:
    numbers, is_first = values[:, column], column == 0
    patterns = (ID_NAME, _SUBJECT_NAME, COUNTER_NAME) if is_first else (ID_NAME, _SUBJECT_NAME)
    if any(pattern.fullmatch(name) for pattern in patterns):
        return is_whole(numbers) and bool((numbers > 1).any())  # state_ID may be an indicator
    if _NUMBERING_NAME.fullmatch(name) and _is_whole_and_distinct(numbers):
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
