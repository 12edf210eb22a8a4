"""Delimited text, read a block at a time."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from service.readers.columns.notation import ZERO_PADDED, guess_decimal
from service.readers.columns.roles import interpreted
from service.readers.grid import Grid
from service.readers.options import WHITESPACE
from service.readers.reading import ReadContext, size_of
from service.readers.text.assembly import Assembly, in_parallel
from service.readers.text.cells import Block, RaggedRowError, Rows, ragged_row
from service.readers.text.delimiter import DECLARATION, guess_delimiter
from service.readers.text.layout import Layout, find_layout
from service.readers.text.lines import (
    HIDDEN,
    is_top_quoted,
    raw_blocks,
    split_line,
    unpad,
    unquoted_blocks,
)

DECIMAL_SAMPLE_BYTES = 1 << 16
_OCTAVE_VARIABLE = re.compile(rb"\n# name: (\w+)\n# type: ")
_MAY_BE_PADDED = re.compile(rb"0(?<![\d.]0)\d")


@dataclass(frozen=True)
class _Body:
    """The rows of a file, below `n_skipped` lines."""

    file: BinaryIO
    encoding: str | None
    n_skipped: int
    delimiter: str
    layout: Layout

    def blocks(self) -> Iterator[bytes]:
        blocks = unquoted_blocks(raw_blocks(self.file, self.encoding), self.delimiter)
        head = next(blocks, b"").split(b"\n", self.n_skipped)[-1]
        return filter(None, chain([head], blocks))

    def spelling(self, column: int) -> Array:
        """Reads the file again, which few need, rather than keep the text of every number."""
        blocks = (Block(text, self.delimiter, self.layout.width) for text in self.blocks())
        return np.concatenate([block.spelling(column) for block in blocks])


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
    grid = _read(_Body(file, options.encoding, layout.first_line - 1, delimiter, layout), context)
    context.read_as["header"] = layout.names is not None
    return interpreted(grid, context)


def read_rows(rows: bytes, delimiter: str, layout: Layout, context: ReadContext) -> Grid:
    """The rows of a format that declares their layout, not yet `interpreted`."""
    return _read(_Body(io.BytesIO(rows), None, 0, delimiter, layout), context)


def _read(body: _Body, context: ReadContext) -> Grid:
    size, delimiter, width = size_of(body.file), body.delimiter, body.layout.width
    blocks = body.blocks()
    head = next(blocks, b"")
    decimal = context.options.decimal or _guess_decimal(head, delimiter)
    context.read_as["decimal"] = decimal

    def read(text: bytes) -> Rows:
        return Block(text, delimiter, width).read(decimal)

    assembly = Assembly(body.layout, size / max(len(head), 1), context)
    try:
        for rows in in_parallel(read, filter(None, chain([head], blocks))):
            assembly.add(rows)
    except RaggedRowError as error:
        line, n_cells = error.args
        raise ragged_row(assembly.line + line, n_cells, width, delimiter) from None
    grid = assembly.grid()
    grid.spelling, grid.decimal = body.spelling, decimal
    top = unpad(head[: 1 << 14] + b"\n", delimiter)
    for line in filter(_MAY_BE_PADDED.search, top.splitlines()[:100]):
        cells = enumerate(split_line(line, delimiter))
        grid.zero_padded |= {column for column, cell in cells if ZERO_PADDED.fullmatch(cell)}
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
