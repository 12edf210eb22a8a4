"""Reads the blocks of a text file side by side, and puts their rows together."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

import numpy as np

from algorithms.core.arrays import Array, Integers
from algorithms.core.errors import InputError
from algorithms.core.memory import keep_freed_blocks
from algorithms.core.threads import available_cores
from service.readers.grid import Grid
from service.readers.reading import ReadContext
from service.readers.text.cells import Rows
from service.readers.text.layout import Layout

# Each thread holds a few copies of its block.
MOST_THREADS = 4


def in_parallel(read: Callable[[bytes], Rows], blocks: Iterator[bytes]) -> Iterator[Rows]:
    """`map(read, blocks)`, reading a few blocks ahead while the caller fetches and stores."""
    first = list(islice(blocks, 2))
    if len(first) < 2:
        yield from map(read, first)
        return
    keep_freed_blocks()
    # A thread spends half its time waiting for polars, which has threads of its own.
    n_threads = min(2 * available_cores(), MOST_THREADS)
    with ThreadPoolExecutor(n_threads) as pool:
        ahead: deque[Future[Rows]] = deque()
        for block in chain(first, blocks):
            ahead.append(pool.submit(read, block))
            if len(ahead) > n_threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


class Assembly:
    """The table so far. Its numbers go straight to their place, so they are held only once."""

    def __init__(self, layout: Layout, n_blocks: float, context: ReadContext) -> None:
        self.layout, self.n_blocks, self.context = layout, n_blocks, context
        self.line = layout.first_line
        """Where the next block begins."""
        self.n_rows = 0
        self.numbers: Array = np.empty((0, layout.width), np.uint8)
        self.words: list[tuple[slice, dict[int, Array]]] = []
        self.lines: list[Integers] = []
        self.comments: list[Integers] = []
        self.empty: list[Integers] = []

    def add(self, rows: Rows) -> None:
        place = slice(self.n_rows, self.n_rows + len(rows.lines))
        self.context.limits.check_cells(place.stop * self.layout.width)
        self._make_room(place.stop, np.promote_types(self.numbers.dtype, rows.numbers.dtype))
        self.numbers[place] = rows.numbers
        self.words.append((place, rows.words))
        self.lines.append(rows.lines + self.line)
        self.comments.append(rows.comments + self.line)
        self.empty.append(rows.empty + self.line)
        self.n_rows, self.line = place.stop, self.line + rows.n_lines

    def _make_room(self, n_rows: int, dtype: np.dtype[np.generic]) -> None:
        capacity = len(self.numbers)
        if n_rows > capacity:
            # Room that is never written to takes no memory.
            wanted = n_rows * (2 if capacity else max(1, 1.2 * self.n_blocks))
            capacity = min(int(wanted), self.context.limits.max_cells // self.layout.width)
        if (capacity, dtype) != (len(self.numbers), self.numbers.dtype):
            larger = np.empty((capacity, self.layout.width), dtype)
            larger[: self.n_rows] = self.numbers[: self.n_rows]
            self.numbers = larger

    def grid(self) -> Grid:
        if not self.n_rows:
            raise InputError(
                "The file has a header but no rows. Give one row of numbers for each sample."
            )
        lines, comments, empty = map(np.concatenate, (self.lines, self.comments, self.empty))
        for what, skipped in (("comment(s)", comments), ("empty row(s)", empty[empty < lines[-1]])):
            if len(skipped):
                self.context.warn(
                    f"{len(skipped):,} {what} were skipped, from line {skipped[0]} on."
                )
        columns = sorted({column for _, part in self.words for column in part})
        words = {column: np.full(self.n_rows, None) for column in columns}
        for place, part in self.words:
            for column, cells in part.items():
                words[column][place] = cells
        return Grid(self.numbers[: self.n_rows], self.layout.names, words, lines)
