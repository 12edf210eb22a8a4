"""Cuts a block of lines into cells and reads their numbers.

The block is parsed as one long column, so the cost is the same for any shape of table.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from algorithms.core.arrays import Array, Floats, Integers, Mask
from algorithms.data.table import narrowest
from service.readers.columns.notation import is_missing
from service.readers.grid import text_array
from service.readers.options import WHITESPACE
from service.readers.text.lines import HIDDEN, NEWLINE, unpad

_SAMPLE_BYTES = 4096
# Small enough for a step's temporary arrays to stay in the cache.
_PIECE_BYTES = 1 << 19
_ONE_COLUMN = {"cell": pl.Float64}


class Rows(NamedTuple):
    """The rows of the table that one block holds. Lines count from the block's first, as 0."""

    numbers: Array
    words: dict[int, Array]
    lines: Integers
    n_lines: int
    comments: Integers
    """The lines left out as comments."""
    empty: Integers
    """The lines left out although they could be rows whose every value is missing."""


class RaggedRowError(Exception):
    """Its arguments are the line in the block, from 0, and how many cells that has."""


class Block:
    """Where the cells of a block are. Raises `RaggedRowError` if a line does not fit `width`."""

    def __init__(self, text: bytes, delimiter: str, width: int) -> None:
        self.delimiter, self.width, self.has_hidden = delimiter, width, HIDDEN in text
        codes = np.frombuffer(unpad(text, delimiter), np.uint8)
        self.codes = np.empty_like(codes)
        """The text with one cell a line."""
        line_ends, cell_ends = self._cut(codes)

        line_starts = np.concatenate([[0], line_ends[:-1] + 1])
        last_cells = cell_ends.before(line_ends)
        first_cells = np.concatenate([[0], last_cells[:-1] + 1])
        n_cells = last_cells - first_cells + 1
        is_blank = line_ends - line_starts == n_cells - 1
        fits = n_cells == width
        # Cells past the table's width must be empty, as a trailing delimiter leaves them.
        long = np.flatnonzero(n_cells > width)
        extra = n_cells[long] - width
        fits[long] = last_cells[long] - cell_ends.before(line_ends[long] - extra) == extra
        is_comment = codes[line_starts] == ord("#")
        after = line_starts[is_comment] + 1
        is_prose = codes[after] == ord(" ")
        if delimiter == WHITESPACE:  # the word # above its vector is a row
            is_prose &= ~np.isin(codes.take(after + 1, mode="clip"), list(b"-0123456789"))
        is_comment[is_comment] = ~fits[is_comment] | is_prose
        is_row = ~(is_blank | is_comment)
        if (ragged := np.flatnonzero(is_row & ~fits)).size:
            raise RaggedRowError(int(ragged[0]), int(n_cells[ragged[0]]))
        self.lines = np.flatnonzero(is_row)
        self.first_cells = first_cells[is_row]
        self.n_lines = len(line_ends)
        self.comments = np.flatnonzero(is_comment)
        self.empty = np.flatnonzero(is_blank & fits)

    def _cut(self, codes: Array) -> tuple[Integers, _Marks]:
        """Fills `self.codes`, and returns the ends of the lines and of the cells."""
        line_ends, bits = [], []
        mark = np.uint8(ord(self.delimiter))
        for start in range(0, len(codes), _PIECE_BYTES):
            piece, cut = (each[start : start + _PIECE_BYTES] for each in (codes, self.codes))
            line_ends.append(np.flatnonzero(piece == NEWLINE) + start)
            np.bitwise_xor(piece, (piece == mark).view(np.uint8) * (mark ^ NEWLINE), out=cut)
            bits.append(np.packbits(cut == NEWLINE, bitorder="little"))
        return np.concatenate(line_ends), _Marks(bits)

    @cached_property
    def ends(self) -> Integers:
        """Where each cell ends, which a block of plain numbers never needs to know."""
        return np.flatnonzero(self.codes == NEWLINE)

    def read(self, decimal: str) -> Rows:
        numbers = self._numbers(decimal)
        if len(numbers) != len(self.lines) * self.width:
            numbers = numbers[self.first_cells[:, None] + np.arange(self.width)]
        numbers = numbers.reshape(-1, self.width)
        words = self._words(np.isnan(numbers)) if numbers.dtype.kind == "f" else {}
        if narrowest(numbers[:1]).dtype != np.float64:
            numbers = narrowest(numbers)
        return Rows(numbers, words, self.lines, self.n_lines, self.comments, self.empty)

    def spelling(self, column: int) -> Array:
        return self._text(self.first_cells + column, lambda word: not word)

    def _numbers(self, decimal: str) -> Array:
        codes = self.codes
        if self.has_hidden:
            codes = np.where(codes == ord(HIDDEN), np.uint8(ord(self.delimiter)), codes)
        if decimal == ",":
            # Swaps the two marks, whose codes differ by one bit.
            codes = codes ^ ((codes | 2) == ord(".")).view(np.uint8) * np.uint8(2)
        # Images and counts are mostly zeros, which need no parsing.
        sample = codes[:_SAMPLE_BYTES].tobytes()
        if 6 * sample.count(b"\n0\n") < sample.count(b"\n"):
            return parse_cells(codes)
        is_end, is_zero = codes == NEWLINE, codes == ord("0")
        is_zero[1:] &= is_end[:-1]
        is_zero[:-1] &= is_end[1:]
        is_kept = ~(is_zero | np.roll(is_zero, 1))
        others, is_other = narrowest(parse_cells(_where(is_kept, codes))), _where(is_end, is_kept)
        numbers = np.zeros(len(is_other), others.dtype)
        numbers[is_other] = others
        return numbers

    def _words(self, not_number: Mask) -> dict[int, Array]:
        if not not_number.any():
            return {}
        rows, columns = np.divmod(np.flatnonzero(not_number), self.width)
        text = self._text(self.first_cells[rows] + columns, is_missing)
        is_word = np.not_equal(text, np.array(None))
        having, position = np.unique(columns[is_word], return_inverse=True)
        words = np.full((len(having), len(not_number)), None)
        words[position, rows[is_word]] = text[is_word]
        return dict(zip(having.tolist(), words, strict=True))

    def _text(self, cells: Integers, is_absent: Callable[[str], bool]) -> Array:
        """Cells, in rising order, as text or None where absent. Equal ones share a string."""
        starts = np.where(cells > 0, self.ends[cells - 1] + 1, 0)
        lengths = self.ends[cells] + 1 - starts
        skipped = starts - np.append(0, starts + lengths)[:-1]
        runs = np.column_stack([skipped, lengths]).reshape(-1)
        is_chosen = np.repeat(np.tile([False, True], len(cells)), runs)
        raw = _where(is_chosen, self.codes[: len(is_chosen)]).tobytes().decode().split("\n")[:-1]
        words = {cell: cell.replace(HIDDEN.decode(), self.delimiter).strip() for cell in set(raw)}
        present = {cell: word for cell, word in words.items() if not is_absent(word)}
        return text_array(list(map(present.get, raw)))


class _Marks:
    """Marked places in a text, one bit a byte; counting them is far quicker than listing them."""

    def __init__(self, bits: list[Array]) -> None:
        padding = np.zeros(-sum(map(len, bits)) % 8, np.uint8)
        self.words = np.concatenate([*bits, padding]).view("<u8")
        self.totals = np.bitwise_count(self.words).cumsum(dtype=np.intp)

    def before(self, places: Integers) -> Integers:
        word = places >> 6
        from_there_on = self.words[word] >> (places & 63).astype(np.uint8)
        counts: Integers = self.totals[word] - np.bitwise_count(from_there_on)
        return counts


def _where(chosen: Mask, values: Array) -> Array:
    """`values[chosen]`, which polars does several times quicker than NumPy."""
    return pl.Series(values).filter(pl.Series(chosen)).to_numpy()


def parse_cells(codes: Array) -> Floats:
    """One cell a line, correctly rounded; NaN for whatever is not a number."""
    # The header keeps polars from taking the first cell for a sign of compression.
    column = pl.read_csv(
        b"".join([b"cell\n", codes.data]),
        schema=_ONE_COLUMN,
        separator="\0",
        quote_char=None,
        ignore_errors=True,
    )
    return column.to_series().to_numpy()
