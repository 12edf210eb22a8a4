"""Delimited text, read a block at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import BinaryIO

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from service.readers.binary.arrays import oriented
from service.readers.columns.notation import guess_decimal, read_spelled_numbers
from service.readers.grid import Grid
from service.readers.options import WHITESPACE
from service.readers.reading import ReadContext, size_of
from service.readers.text.assembly import Assembly, in_parallel
from service.readers.text.cells import Block, RaggedRowError, Rows
from service.readers.text.delimiter import CANDIDATES, DECLARATION, guess_delimiter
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


@dataclass(frozen=True)
class Dialect:
    encoding: str | None
    delimiter: str
    decimal: str
    layout: Layout


def read_text(file: BinaryIO, context: ReadContext) -> Grid:
    options = context.options
    size = size_of(file)
    raw = raw_blocks(file, options.encoding)
    head = next(raw, b"")
    if head.startswith(b"#") and len(names := _OCTAVE_VARIABLE.findall(head)) > 1:
        listed = ", ".join(name.decode() for name in names[:10])
        raise InputError(f"This Octave file holds several variables ({listed}); save it with -v7.")
    declared = DECLARATION.match(head)
    delimiter = options.delimiter or (declared[1].decode() if declared else _guess(head, context))
    blocks = unquoted_blocks(
        chain([DECLARATION.sub(b"\n", head, 1) if declared else head], raw), delimiter
    )
    head, is_quoted = next(blocks, b""), is_top_quoted(head)
    layout = find_layout(head, delimiter, is_quoted, context)
    head = _skip_lines(head, layout.first_line - 1)
    decimal = options.decimal or _guess_decimal(head, delimiter)
    dialect = Dialect(options.encoding, delimiter, decimal, layout)
    context.read_as |= {
        "delimiter": "whitespace" if delimiter == WHITESPACE else delimiter,
        "decimal": decimal,
        "header": layout.names is not None,
    }
    grid = _read_blocks(chain([head], blocks), size / max(len(head), 1), dialect, context)
    grid.spelling = partial(_spelling, file, dialect)
    read_spelled_numbers(grid, decimal, context)
    return oriented(grid, context)


def _guess(head: bytes, context: ReadContext) -> str:
    # A label may have spaces in it, so only a file of one line is cut at them.
    keep_spaces = context.for_labels and b"\n" in head.strip()
    candidates = CANDIDATES[:-1] if keep_spaces else CANDIDATES
    if context.options.decimal == "," and b'"' not in head:
        return guess_delimiter(head, tuple(mark for mark in candidates if mark != ","), ";")
    return guess_delimiter(head, candidates, ",")


def _skip_lines(block: bytes, count: int) -> bytes:
    return block.split(b"\n", count)[-1]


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


def _read_blocks(
    blocks: Iterator[bytes], n_blocks: float, dialect: Dialect, context: ReadContext
) -> Grid:
    """`n_blocks` is a guess."""
    width = dialect.layout.width

    def read(text: bytes) -> Rows:
        return Block(text, dialect.delimiter, width).read(dialect.decimal)

    assembly = Assembly(dialect.layout, n_blocks, context)
    try:
        for rows in in_parallel(read, filter(None, blocks)):
            assembly.add(rows)
    except RaggedRowError as error:
        raise error.explain(assembly.line, width, dialect.delimiter) from None
    return assembly.grid()


def _spelling(file: BinaryIO, dialect: Dialect, column: int) -> Array:
    """Reads the file again, which few files need, rather than keep the text of every number."""
    blocks = unquoted_blocks(raw_blocks(file, dialect.encoding), dialect.delimiter)
    head = _skip_lines(next(blocks), dialect.layout.first_line - 1)
    return np.concatenate(
        [
            Block(text, dialect.delimiter, dialect.layout.width).spelling(column)
            for text in filter(None, chain([head], blocks))
        ]
    )
