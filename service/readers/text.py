"""Delimited text, read a block at a time."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import BinaryIO

import numpy as np

from algorithms.arrays import Array
from algorithms.errors import InputError
from algorithms.threads import available_cores, map_blocks, using_threads
from service.readers.arrays import oriented
from service.readers.cells import Block, RaggedRowError, Rows
from service.readers.delimiter import CANDIDATES, DECLARATION, guess_delimiter
from service.readers.grid import Grid
from service.readers.layout import Layout, find_layout
from service.readers.lines import HIDDEN, raw_blocks, split_line, unpad, unquoted_blocks
from service.readers.notation import guess_decimal, read_spelled_numbers
from service.readers.options import WHITESPACE
from service.readers.reading import Context

DECIMAL_SAMPLE_BYTES = 1 << 16
# Each thread holds a few copies of its block.
MOST_THREADS = 4


@dataclass(frozen=True)
class Dialect:
    encoding: str | None
    delimiter: str
    decimal: str
    layout: Layout


def read_text(file: BinaryIO, context: Context) -> Grid:
    options = context.options
    raw = raw_blocks(file, options.encoding)
    head = next(raw, b"")
    declared = DECLARATION.match(head)
    delimiter = options.delimiter or (declared[1].decode() if declared else _guess(head, context))
    blocks = unquoted_blocks(
        chain([DECLARATION.sub(b"\n", head, 1) if declared else head], raw), delimiter
    )
    head = next(blocks, b"")
    layout = find_layout(head, delimiter, context)
    head = _skip_lines(head, layout.first_line - 1)
    decimal = options.decimal or _guess_decimal(head, delimiter)
    dialect = Dialect(options.encoding, delimiter, decimal, layout)
    context.read_as |= {
        "delimiter": "whitespace" if delimiter == WHITESPACE else delimiter,
        "decimal": decimal,
        "header": layout.names is not None,
    }
    grid = _join(_read_blocks(chain([head], blocks), dialect, context), layout, context)
    grid.spelling = partial(_spelling, file, dialect)
    read_spelled_numbers(grid, decimal, context)
    return oriented(grid, context)


def _guess(head: bytes, context: Context) -> str:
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


def _read_blocks(blocks: Iterator[bytes], dialect: Dialect, context: Context) -> list[Rows]:
    width = dialect.layout.width

    def read(text: bytes) -> Rows | RaggedRowError:
        try:
            return Block(text, dialect.delimiter, width).read(dialect.decimal)
        except RaggedRowError as error:
            return error

    parts: list[Rows] = []
    n_rows, line = 0, dialect.layout.first_line
    n_threads = min(available_cores(), MOST_THREADS)
    blocks = filter(None, blocks)
    while wave := list(islice(blocks, 2 * n_threads)):
        with using_threads(n_threads) if len(wave) > 1 else nullcontext():
            results = map_blocks(read, wave)
        for part in results:
            if isinstance(part, RaggedRowError):
                raise part.explain(line, width, dialect.delimiter)
            n_rows, line = n_rows + len(part.lines), line + part.n_lines
            context.limits.check_cells(n_rows * width)
            parts.append(part)
    return parts


def _join(parts: list[Rows], layout: Layout, context: Context) -> Grid:
    if not any(len(part.lines) for part in parts):
        raise InputError(
            "The file has a header but no rows. Give one row of numbers for each sample."
        )
    starts = np.cumsum([layout.first_line, *(part.n_lines for part in parts[:-1])])

    def in_file(lines: Iterable[Array]) -> Array:
        return np.concatenate([each + start for each, start in zip(lines, starts, strict=True)])

    lines = in_file(part.lines for part in parts)
    if len(comments := in_file(part.comments for part in parts)):
        context.warn(f"{len(comments):,} comment(s) were skipped, from line {comments[0]} on.")
    empty = in_file(part.empty for part in parts)
    if len(empty := empty[empty < lines[-1]]):
        context.warn(f"{len(empty):,} empty row(s) were skipped, from line {empty[0]} on.")
    words = {
        column: np.concatenate(
            [
                part.words[column] if column in part.words else np.full(len(part.lines), None)
                for part in parts
            ]
        )
        for column in sorted({column for part in parts for column in part.words})
    }
    return Grid(np.concatenate([part.numbers for part in parts]), layout.names, words, lines)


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
