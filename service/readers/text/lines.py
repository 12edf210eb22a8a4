"""Text as whole lines in one form: UTF-8, line feeds, no quotes and no padding."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from typing import BinaryIO

import numpy as np
import webencodings

from algorithms.core.errors import InputError
from service.readers.columns.notation import is_missing, is_quantity
from service.readers.options import WHITESPACE
from service.readers.reading import quote

BLOCK_BYTES = 1 << 21
# However wide the table, the first block shows enough rows to tell its layout.
FEWEST_LINES = 12
LONGEST_QUOTED = 1 << 20
NEWLINE, TAB, SPACE = b"\n\t "
# Stands for a delimiter inside quotes, until the line has been split.
HIDDEN = b"\x1f"
# The delimiter of a file that has one cell a line.
NO_DELIMITER = "\x1e"
# A cell such as "1,234" is quoted for its comma, which says nothing of its type.
_QUOTED_LINE = re.compile(rb'(?:"[^"\n,]*+"[,;\t ])++"[^"\n,]*+"\n([^\n]*)')


class _Text(io.TextIOWrapper):
    def close(self) -> None:
        """Leaves the file open, since it may be read again."""


def raw_blocks(file: BinaryIO, encoding: str | None) -> Iterator[bytes]:
    """Whole lines as UTF-8, each ending in a line feed. A byte-order mark overrides `encoding`."""
    file.seek(0)
    _, found = webencodings.decode(file.read(4), encoding or "utf-8")
    file.seek(0)
    try:
        text = _Text(file, found.codec_info.name)
        block = "".join(islice(text, FEWEST_LINES)).removeprefix("\ufeff")
        # DOS ends a file with a mark of its own.
        while block := (block + text.read(BLOCK_BYTES) + text.readline()).removesuffix("\x1a"):
            if "\0" in block or HIDDEN.decode() in block:
                raise UnicodeError
            yield block.encode() + b"\n" * (not block.endswith("\n"))
            block = ""
    except UnicodeError as error:
        raise InputError(
            f"The file is not {encoding or 'UTF-8'} text, nor of another known format. If it is "
            "text, name its encoding with the encoding option (such as windows-1252 or utf-16le), "
            "or save it as UTF-8 without NUL characters.",
            "/encoding",
        ) from error


def whole_text(file: BinaryIO, encoding: str | None) -> bytes:
    return b"".join(raw_blocks(file, encoding))


def is_top_quoted(block: bytes) -> bool:
    """Whether every cell of the first line is quoted, while the second has a bare number."""
    top = _QUOTED_LINE.match(block)
    return bool(top and re.search(rb"\d", re.sub(rb'"[^"]*"', b"", top[1])))


def unquoted_blocks(blocks: Iterable[bytes], delimiter: str) -> Iterator[bytes]:
    open_row = b""
    for block in blocks:
        done, open_row = unquote(open_row + block, delimiter)
        if len(open_row) > LONGEST_QUOTED:
            break
        if done:
            yield done
    if delimiter == "\t" and 0 < len(open_row) <= LONGEST_QUOTED:
        yield open_row
    elif open_row:
        line = open_row.partition(b"\n")[0].replace(HIDDEN, delimiter.encode())
        raise InputError(
            "A quotation mark is never closed in the row that begins "
            f"{quote(line.decode(errors='ignore'))}. Close it or remove it."
        )


def unquote(block: bytes, delimiter: str) -> tuple[bytes, bytes]:
    """The block's rows without their quotes, and a last row whose quote is still open."""
    if b'"' not in block:
        return block, b""
    # Outside, inside, closing quote, outside, and so on.
    pieces = _quoted_cell(delimiter).split(b"\n" + block)
    still_open = b""
    if len(pieces) > 1 and not pieces[-2]:
        still_open = b'"' + pieces[-3]
        del pieces[-3:]
    del pieces[2::3]
    if len(pieces) > 1:
        inside = b"\0".join(pieces[1::2]).replace(b'""', b'"')
        if NEWLINE in inside:
            _refuse_quoted_rows(pieces[1::2], delimiter)
            inside = inside.replace(b"\n", b" ")
        if delimiter == WHITESPACE:
            inside = inside.replace(b"\t", b" ")
            pieces[1::2] = [cell or HIDDEN for cell in inside.replace(b" ", HIDDEN).split(b"\0")]
        else:
            pieces[1::2] = inside.replace(delimiter.encode(), HIDDEN).split(b"\0")
    text = b"".join(pieces)[1:]
    end = text.rfind(b"\n") + 1
    return text[:end], text[end:] + still_open


def _refuse_quoted_rows(cells: list[bytes], delimiter: str) -> None:
    """Two stray quotes in one column would make one cell of the rows between them."""
    for first, *between, last in (cell.split(b"\n") for cell in cells if NEWLINE in cell):
        rows = [first + last, *between]
        counts = {row.count(delimiter.encode()) for row in rows}
        has_numbers = all(re.search(rb"(^|[,;|])-?[\d.]+($|[,;|])", row) for row in rows)
        if between and has_numbers and len(counts) == 1 and 0 not in counts:
            raise InputError(
                f"The quotation mark before {quote(first.decode())} is closed {len(rows)} lines "
                "later, which would make one cell of those rows. Remove both marks."
            )


@cache
def _quoted_cell(delimiter: str) -> re.Pattern[bytes]:
    edge = r"[ \t\n]" if delimiter == WHITESPACE else rf"[{re.escape(delimiter)}\n]"
    # A quote opens a cell only at its start: the one in `5" pipe` is text.
    opening = rf'"(?:(?<={edge}")|(?<={edge}[ \t]")|(?<={edge}  ")|(?<=   "))'
    closing = rf'"(?=[ \t]*?{edge})'
    # Most writers of text with blanks or tabs quote nothing, so there a quote that would run over
    # the end of a row is a character.
    one_line = rf'(?:[^"\n]++|"")*+(?={closing})'
    inside = {
        WHITESPACE: one_line,
        NO_DELIMITER: one_line,
        "\t": rf'{one_line}|(?:[^"\t]++|"")*+',
    }.get(delimiter, '(?:[^"]++|"")*+')
    return re.compile(rf"{opening}({inside})({closing}|\Z)".encode())


def unpad(block: bytes, delimiter: str) -> bytes:
    """Removes blanks around cells, and shortens every other run of blanks to one space."""
    if delimiter != "\t" and TAB in block:
        block = block.replace(b"\t", b" ")
    if SPACE not in block:
        return block
    codes = np.frombuffer(block, np.uint8)
    blank = codes == SPACE
    # Of each run of blanks keep the last, unless it touches the edge of a cell.
    blank[:-1] &= blank[1:]
    codes = codes[~blank] if blank.any() else codes
    edge = codes == NEWLINE
    if delimiter != WHITESPACE:
        edge |= codes == ord(delimiter)
    padding = codes == SPACE
    padding[1:-1] &= edge[:-2] | edge[2:]
    return (codes[~padding] if padding.any() else codes).tobytes()


@dataclass
class Line:
    """One of a file's first lines, cut into cells."""

    number: int
    cells: list[str]
    is_quoted: bool = False
    """Whether the file marks its cells as text, although it leaves numbers bare."""

    @classmethod
    def of(cls, number: int, text: bytes, delimiter: str) -> Line:
        return cls(number, split_line(unpad(text, delimiter), delimiter))

    @cached_property
    def extent(self) -> int:
        """How many cells there are, up to the last that is not empty."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1]), 0)

    @cached_property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @cached_property
    def has_number(self) -> bool:
        return any(is_quantity(self.cells[at]) for at in sampled_columns(len(self.cells)))

    @property
    def is_all_words(self) -> bool:
        return self.is_quoted or (not self.has_number and not all(map(is_missing, self.cells)))

    def fits(self, width: int) -> bool:
        return self.extent <= width <= len(self.cells)

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def sampled_columns(width: int) -> list[int]:
    """The columns that stand for the rest: both ends, and some between."""
    if width <= 32:
        return list(range(width))
    return [*range(8), *range(8, width - 8, width // 16), *range(width - 8, width)]


def split_line(line: bytes, delimiter: str) -> list[str]:
    cells = line.decode(errors="ignore").split(delimiter)
    if HIDDEN in line:
        cells = [cell.replace(HIDDEN.decode(), delimiter) for cell in cells]
    return list(map(str.strip, cells))
