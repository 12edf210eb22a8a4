"""Delimited text, read several blocks at a time."""

import io
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import BinaryIO

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.core.memory import keep_freed_blocks
from algorithms.core.threads import available_cores
from service.readers.columns.notation import guess_decimal
from service.readers.grid import Grid
from service.readers.options import WHITESPACE
from service.readers.reading import ReadContext, size_of
from service.readers.text.cells import Block, RaggedRowError, Rows
from service.readers.text.delimiter import DECLARATION, guess_delimiter
from service.readers.text.layout import Layout, find_layout, ragged_row
from service.readers.text.lines import (
    HIDDEN,
    is_top_quoted,
    raw_blocks,
    split_line,
    unpad,
    unquoted_blocks,
)

DECIMAL_SAMPLE_BYTES = 1 << 16
_PEEK_BYTES = 1 << 14
# Each thread holds a few copies of its block.
MOST_THREADS = 4
_OCTAVE_VARIABLE = re.compile(rb"\n# name: (\w+)\n# type: ")


def read_text(file: BinaryIO, context: ReadContext, delimiter: str | None = None) -> Grid:
    options = context.options
    raw = raw_blocks(file, options.encoding)
    head = next(raw, b"")
    if head.startswith(b"#") and len(names := _OCTAVE_VARIABLE.findall(head)) > 1:
        listed = ", ".join(name.decode() for name in names[:10])
        raise InputError(f"This Octave file holds several variables ({listed}); save it with -v7.")
    if declared := DECLARATION.match(head):
        head = head[declared.end() - 1 :]
    if delimiter is None:
        stated = options.delimiter or (declared and declared[1].decode())
        delimiter = stated or guess_delimiter(head, context)
        context.read_as["delimiter"] = "whitespace" if delimiter == WHITESPACE else delimiter
    top = next(unquoted_blocks(chain([head], raw), delimiter), b"")
    layout = find_layout(top, delimiter, is_top_quoted(head), context)
    context.read_as["header"] = layout.names is not None
    return _read(file, options.encoding, layout.first_line - 1, layout, context)


def read_rows(rows: bytes, layout: Layout, context: ReadContext) -> Grid:
    """The rows of a format that declares their layout."""
    return _read(io.BytesIO(rows), None, 0, layout, context)


def _read(
    file: BinaryIO, encoding: str | None, n_skipped: int, layout: Layout, context: ReadContext
) -> Grid:
    delimiter, width = layout.delimiter, layout.width

    def blocks() -> Iterator[bytes]:
        texts = unquoted_blocks(raw_blocks(file, encoding), delimiter)
        return filter(None, chain([next(texts, b"").split(b"\n", n_skipped)[-1]], texts))

    def spelling(column: int) -> Iterator[Array]:
        """Reads the file again, which few need, rather than keep the text of every number."""
        for text in blocks():
            cut = text.find(b"\n", _PEEK_BYTES) + 1  # often the first rows are all that is wanted
            for part in filter(None, (text[:cut], text[cut:])):
                yield Block(part, delimiter, width).spelling(column)

    def read(text: bytes) -> Rows:
        return Block(text, delimiter, width).read(decimal)

    size, rest = size_of(file), blocks()
    head = next(rest, b"\n")
    decimal = context.options.decimal or _guess_decimal(head, delimiter)
    context.read_as["decimal"] = decimal
    if (n_blocks := size / len(head)) < 2:  # starting a thread would take longer
        grid = _joined(map(read, chain([head], rest)), n_blocks, layout, context)
    else:
        keep_freed_blocks()
        # A thread spends half its time waiting for polars, which has threads of its own.
        n_threads = min(2 * available_cores(), MOST_THREADS)
        with ThreadPoolExecutor(n_threads) as pool:
            parts = pool.map(read, chain([head], rest), buffersize=n_threads)
            grid = _joined(parts, n_blocks, layout, context)
    grid.spelling, grid.decimal = spelling, decimal
    return grid


def _joined(blocks: Iterator[Rows], n_blocks: float, layout: Layout, context: ReadContext) -> Grid:
    """Each block's numbers go straight to their place, so they are held only once."""
    numbers: Array = np.empty((0, layout.width), np.uint8)
    n_rows, line, parts = 0, layout.first_line, []
    try:
        for rows in blocks:
            start, n_rows = n_rows, n_rows + len(rows.lines)
            context.limits.check_cells(n_rows * layout.width)
            dtype = np.promote_types(numbers.dtype, rows.numbers.dtype)
            if n_rows > len(numbers) or dtype != numbers.dtype:
                # Room that is never written to takes no memory.
                wanted = max(len(numbers), n_rows * (2 if start else max(1, 1.2 * n_blocks)))
                room = min(int(wanted), context.limits.max_cells // layout.width)
                larger = np.empty((room, layout.width), dtype)
                larger[:start] = numbers[:start]
                numbers = larger
            numbers[start:n_rows] = rows.numbers
            parts.append((rows.words, rows.lines + line, rows.comments + line, rows.empty + line))
            line += rows.n_lines
    except RaggedRowError as error:
        at, n_cells = error.args
        raise ragged_row(line + at, n_cells, layout.width, layout.delimiter) from None
    if not n_rows:
        raise InputError(
            "The file has a header but no rows. Give one row of numbers for each sample."
        )
    words, *of_lines = zip(*parts, strict=True)
    lines, comments, empty = map(np.concatenate, of_lines)
    for what, skipped in (("comment(s)", comments), ("empty row(s)", empty[empty < lines[-1]])):
        if len(skipped):
            context.warn(f"{len(skipped):,} {what} were skipped, from line {skipped[0]} on.")
    grid = Grid(numbers[:n_rows], layout.names, lines=lines)
    for column in sorted({*chain(*words)}):
        cells = [found.get(column, np.full(len(at), None)) for found, at, *_ in parts]
        grid.words[column] = np.concatenate(cells)
    return grid


def _guess_decimal(block: bytes, delimiter: str) -> str:
    comma = HIDDEN if delimiter == "," else b","
    if comma not in block and delimiter != ";":
        return "."
    # Sampling from the first mark on, since many rows of integers may come before it.
    first_mark = block.find(comma if comma in block else b".")
    start = block.rfind(b"\n", 0, max(first_mark, 0)) + 1
    start = max(start, first_mark - DECIMAL_SAMPLE_BYTES // 2)
    sample = unpad(block[start : start + DECIMAL_SAMPLE_BYTES] + b"\n", delimiter)
    cells = split_line(sample.replace(b"\n", delimiter.encode()), delimiter)
    if start + DECIMAL_SAMPLE_BYTES < len(block):
        del cells[-2:]  # the last may be cut short
    return guess_decimal(dict.fromkeys(cells), delimiter)
