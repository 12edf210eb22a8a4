"""A file's cells, before it is settled which columns are features, labels or names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Integers, Mask
from algorithms.core.errors import InputError
from algorithms.data.table import name_key
from service.readers.reading import listing, quote


@dataclass
class Grid:
    numbers: Any
    """A 2-D array or a CSR matrix; NaN wherever a cell is not a number."""
    names: list[str] | None = None
    words: dict[int, Array] = field(default_factory=dict)
    """For each column that has any text: its text cells, and None for the others."""
    lines: Integers | None = None
    """Each row's line in the file."""
    spelling: Callable[[int], Array] | None = None
    """A column's cells as the file wrote them, where making numbers of them loses that."""
    n_index_columns: int = 0
    """How many of the first columns the file declares to be an index."""
    annotations: dict[str, Array] = field(default_factory=dict)
    row_names: str | None = None
    labels: tuple[str, Array] | None = None
    """A name and one value a row, where the file keeps labels apart from the matrix."""
    image_shape: tuple[int, ...] | None = None

    @property
    def n_rows(self) -> int:
        return int(self.numbers.shape[0])

    @property
    def n_columns(self) -> int:
        return int(self.numbers.shape[1])

    def numbers_of(self, column: int) -> Array:
        values = self.numbers[:, [column]]
        dense: Array = values if isinstance(values, np.ndarray) else values.toarray()
        return dense[:, 0].astype(np.float64)

    def has_word(self, column: int) -> Mask:
        found: Mask = np.not_equal(self.words[column], np.array(None))
        return found

    def values_of(self, column: int) -> Array:
        """The column as text and None if it has any text, else as numbers."""
        numbers = self.numbers_of(column)
        is_number = ~np.isnan(numbers)
        # A float cannot hold every digit of a long identifier.
        too_long = self.spelling is not None and (np.abs(numbers) >= 2**53).any()
        if column not in self.words and not too_long:
            whole = is_whole(numbers) and is_number.all()
            return numbers.astype(np.int64) if whole else numbers
        text = self.words.get(column, np.full(self.n_rows, None)).copy()
        if is_number.any():
            text[is_number] = (
                self.spelling(column)[is_number]
                if self.spelling
                else [spell(number) for number in numbers[is_number].tolist()]
            )
        return text

    def name_of(self, column: int) -> str:
        return (self.names and self.names[column]) or f"column {column + 1}"

    def name_column(self, column: int) -> str:
        named = self.names and self.names[column]
        return f"column {quote(named) if named else column + 1}"

    def name_row(self, row: int) -> str:
        moved = self.lines is not None and self.lines[row] != row + 1
        return f"Row {row + 1}" + (f" (line {self.lines[row]})" if moved else "")  # type: ignore[index]

    def name_cell(self, row: int, column: int) -> str:
        return f"{self.name_row(row)}, {self.name_column(column)}"

    def option_for(self, column: int) -> str:
        """What an option would say to mean that column."""
        name = self.names[column] if self.names else ""
        return name if 0 < len(name) <= 40 and name.isprintable() else str(column)

    def find(self, wanted: str, option: str) -> int:
        found = find_name(wanted, self.names or [], self.n_columns)
        if found is None:
            named = f"one of {listing(list(map(quote, self.names)))}, or " if self.names else ""
            raise InputError(
                f"There is no column {quote(wanted)}. For {option}, give {named}an index from 0 "
                f"to {self.n_columns - 1}.",
                f"/{option}",
            )
        return found


def find_name(wanted: str, names: Sequence[str], n_indices: int = 0) -> int | None:
    """The position of a name, whatever its case or padding; failing that, of an index."""
    if wanted in names:
        return names.index(wanted)
    key = name_key(wanted)
    matches = [position for position, name in enumerate(names) if name_key(name) == key]
    if len(matches) > 1:
        alike = listing([quote(names[match]) for match in matches])
        raise InputError(f"{quote(wanted)} could mean any of {alike}. Give the exact name.")
    if matches:
        return matches[0]
    is_index = key.removeprefix("-").isdecimal() and len(key) < 12
    return int(key) % n_indices if is_index and -n_indices <= int(key) < n_indices else None


def is_whole(numbers: Array) -> bool:
    """Whether every number is an integer, missing values aside."""
    return not ((numbers != np.trunc(numbers)) & ~np.isnan(numbers) | (abs(numbers) > 2**53)).any()


def counts_rows(numbers: Array) -> bool:
    return len(numbers) > 1 and is_whole(numbers) and bool((np.diff(numbers) == 1).all())


def spell(number: float) -> str:
    return repr(number).removesuffix(".0")


def text_array(values: Sequence[str | None]) -> Array:
    return np.fromiter(values, object, len(values))


def from_columns(names: list[str], columns: list[Array]) -> Grid:
    """From columns that are each numbers, or an object array of text and None."""
    numbers = np.full((len(columns[0]) if columns else 0, len(columns)), np.nan)
    words = {}
    for position, column in enumerate(columns):
        if column.dtype == object:
            words[position] = column
        else:
            numbers[:, position] = column
    return Grid(numbers, names, words)
