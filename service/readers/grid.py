"""A file's cells, before it is settled which columns are features, labels or names."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Integers, Mask
from algorithms.core.errors import InputError
from algorithms.core.threads import split
from algorithms.data.names import name_key
from service.readers.reading import listing, quote, quoted

ROW_NAMES = "row_names"
ZERO_PADDED = re.compile(r"0\d+")


@dataclass
class Grid:
    numbers: Any
    """A 2-D array or a sparse matrix; NaN wherever a cell is not a number."""
    names: list[str] | None = None
    words: dict[int, Array] = field(default_factory=dict)
    """For each column that has any text: its text cells, and None for the others."""
    lines: Integers | None = None
    """Each row's line in the file."""
    spelling: Callable[[int], Iterator[Array]] | None = None
    """A column's cells as the file wrote them, a block at a time; numbers may have lost that."""
    decimal: str | None = None
    """The decimal mark of numbers that are written as text; None if text is never a number."""
    n_index_columns: int = 0
    """How many of the first columns the file declares to be an index."""
    categorical: set[int] = field(default_factory=set)
    """The columns that the file declares to be categories, even if they look like numbers."""
    annotations: dict[str, Array] = field(default_factory=dict)
    """What the file keeps beside the matrix, with any names of its rows as `ROW_NAMES`."""
    column_annotations: dict[str, Array] = field(default_factory=dict)
    """What it says of each column, which is kept only if the columns are the samples."""
    samples_in_columns: bool = False
    """The format's convention, which the transpose option overrides."""
    labels: tuple[str, Array] | None = None
    """A name and one value a row, where the file keeps labels apart from the matrix."""
    usual_label: str | None = None
    """The column or annotation that holds the labels by the format's convention."""
    image_shape: tuple[int, ...] | None = None

    @property
    def n_rows(self) -> int:
        return int(self.numbers.shape[0])

    @property
    def n_columns(self) -> int:
        return int(self.numbers.shape[1])

    @property
    def row_names(self) -> Array | None:
        return self.annotations.get(ROW_NAMES)

    def numbers_of(self, column: int) -> Array:
        values = self.numbers[:, [column]]
        dense: Array = values if isinstance(values, np.ndarray) else values.toarray()
        return dense[:, 0].astype(np.float64)

    def has_word(self, column: int) -> Mask:
        found: Mask = np.not_equal(self.words[column], np.array(None))
        return found

    def has_number(self, column: int) -> Mask:
        found: Mask = ~np.isnan(self.numbers[:, column])
        return found

    def is_mostly_text(self, column: int) -> bool:
        return column in self.words and 2 * int(self.has_word(column).sum()) > self.n_rows

    def replace_words(self, column: int, numbers: Mapping[str, float]) -> None:
        """Puts a number, or NaN, in place of each of those words."""
        words = self.words[column]
        is_known = np.fromiter(map(numbers.__contains__, words), bool, len(words))
        self.numbers[is_known, column] = list(map(numbers.get, words[is_known]))
        words[is_known] = None
        if not self.has_word(column).any():
            del self.words[column]

    def values_of(self, column: int) -> Array:
        """The column as text and None if it has any text, else as numbers."""
        numbers = self.numbers_of(column)
        is_number = ~np.isnan(numbers)
        # A float cannot hold every digit of a long identifier.
        too_long = self.spelling is not None and (np.abs(numbers) >= 2**53).any()
        if column not in self.words and not too_long:
            return numbers.astype(np.int64) if is_whole(numbers) and is_number.all() else numbers
        return self._spelled(column, is_number)

    def names_in(self, column: int) -> Array:
        """The column as names, among which NA is not missing and 007 is not 7."""
        if self.spelling and column in self.words:
            return self._spelled(column, ~self.has_word(column))
        top = next(self.spelling(column))[:100] if self.spelling else ()
        if any(ZERO_PADDED.fullmatch(cell or "") for cell in top):
            return self._spelled(column, np.full(self.n_rows, True))
        return self.values_of(column)

    def _spelled(self, column: int, chosen: Mask) -> Array:
        """The column's words, with the chosen cells as they were written."""
        text = self.words.get(column, np.full(self.n_rows, None)).copy()
        if chosen.any():
            blocks = self.spelling(column) if self.spelling else [as_text(self.numbers_of(column))]
            text[chosen] = np.concatenate(list(blocks))[chosen]
        return text

    def name_of(self, column: int) -> str:
        return (self.names and self.names[column]) or f"x{column + 1}"

    def name_column(self, column: int) -> str:
        named = self.names and self.names[column]
        return f"column {quote(named) if named else column + 1}"

    def name_columns(self, columns: Iterable[int], most: int = 5) -> str:
        return listing(map(self.name_column, columns), most)

    def name_row(self, row: int) -> str:
        if self.lines is None or self.lines[row] == row + 1:
            return f"Row {row + 1}"
        return f"Row {row + 1} (line {self.lines[row]})"

    def name_cell(self, row: int, column: int) -> str:
        return f"{self.name_row(row)}, {self.name_column(column)}"

    def position(self, wanted: str) -> int | None:
        """The column that an option means: by its name, by x1, x2, … or by its index."""
        found = find_name(wanted, self.names or [], self.n_columns)
        if found is None and (numbered := re.fullmatch(r"x([1-9]\d{0,9})", name_key(wanted))):
            return int(numbered[1]) - 1 if int(numbered[1]) <= self.n_columns else None
        return found

    def find(self, wanted: str, option: str) -> int | str:
        """The name of the annotation that an option means, or else the position of the column."""
        if (found := find_name(wanted, annotations := list(self.annotations))) is not None:
            return annotations[found]
        if (found := self.position(wanted)) is None:
            names = [quote(name) for name in (*self.annotations, *(self.names or ())) if name]
            choices = listing(names if self.names else [*names, f"x1 to x{self.n_columns}"], 30)
            raise InputError(
                f"There is no column {quote(wanted)}. For {option}, give one of {choices}.",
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
        alike = quoted(names[match] for match in matches)
        raise InputError(f"{quote(wanted)} could mean any of {alike}. Give the exact name.")
    if matches:
        return matches[0]
    is_index = key.removeprefix("-").isdecimal() and len(key) < 12
    return int(key) % n_indices if is_index and -n_indices <= int(key) < n_indices else None


def choose(wanted: str, names: Sequence[str], option: str, n_indices: int = 0) -> int:
    """The position of the sheet or variable that an option names."""
    found = find_name(wanted, names, n_indices)
    if found is None:
        raise InputError(
            f"There is no {option} {quote(wanted)}. The file has {quoted(names, 30) or 'none'}.",
            f"/{option}",
        )
    return found


def several(what: str, choices: Iterable[str], option: str) -> InputError:
    return InputError(
        f"The file holds several {what}: {listing(choices, 30)}. Choose one with the {option} "
        "option.",
        f"/{option}",
    )


def split_names(listed: str | None, names: Sequence[str] | None) -> Iterator[str]:
    """The names in a list with commas between them, though one of `names` may have commas too."""
    parts = listed.split(",") if listed else []
    known = {name_key(name) for name in names or () if "," in name} if parts else set()
    while parts:
        lengths = range(min(len(parts), 20), 1, -1)
        length = next((n for n in lengths if name_key(",".join(parts[:n])) in known), 1)
        if (name := ",".join(parts[:length])).strip():
            yield name
        del parts[:length]


def is_whole(numbers: Array) -> bool:
    """Whether every number is an integer, missing values aside."""
    return not ((numbers != np.trunc(numbers)) & ~np.isnan(numbers) | (abs(numbers) > 2**53)).any()


def counts_rows(numbers: Array) -> bool:
    return len(numbers) > 1 and is_whole(numbers) and bool((np.diff(numbers) == 1).all())


def are_years(numbers: Iterable[float]) -> bool:
    return all(1800 <= number <= 2200 for number in numbers)


def all_differ(values: Array) -> bool:
    """Whether there are values, and none comes twice. Missing ones do not count."""
    for part in (values[:1000], values):  # the first spares most columns a full pass
        present = [value for value in part.tolist() if value is not None and value == value]
        if len(set(present)) < len(present):
            return False
    return bool(present)


def spell(number: float) -> str:
    return repr(number).removesuffix(".0")


def text_array(values: Sequence[Any]) -> Array:
    return np.fromiter(values, object, len(values))


def as_text(values: Array) -> Array:
    """Numbers or text, as text and None."""
    if values.dtype == object:
        return values
    return text_array([spell(value) if value == value else None for value in values.tolist()])


def decoded(codes: Array, values: Array) -> Array:
    """`values[codes]`, where a code of -1 is a missing value."""
    if (codes == -1).any():
        values = np.append(values, np.array([None if values.dtype == object else np.nan]))
    return values.take(codes)


def from_columns(names: list[str] | None, columns: Sequence[Array]) -> Grid:
    """From columns that are each numbers, or an object array of text and None."""
    dtypes = {column.dtype.name for column in columns}
    dtype = dtypes.pop() if dtypes in ({"uint8"}, {"float32"}) else "float64"
    numbers = np.empty((len(columns[0]) if columns else 0, len(columns)), dtype, order="F")
    blocks = split(len(numbers), 1000)
    grid = Grid(numbers, names, spelling=lambda at: (as_text(columns[at][rows]) for rows in blocks))
    for position, column in enumerate(columns):
        numbers[:, position] = np.nan if column.dtype == object else column
        if column.dtype == object:
            grid.words[position] = column.copy()
    return grid
