"""Finds the table in the first lines of a text file: its width, its header and its first row."""

import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from algorithms.core.errors import InputError
from service.readers.columns.notation import is_missing, is_quantity, is_word
from service.readers.options import WHITESPACE
from service.readers.reading import ReadContext, quote
from service.readers.text.header import INTEGER, is_header
from service.readers.text.lines import Line, split_line

HEAD_ROWS = 30
HEAD_CELLS = 200_000
_COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    width: int
    names: list[str] | None
    first_line: int
    """Of the data, counting from 1."""


def ragged_row(line: int, n_cells: int, width: int, delimiter: str) -> InputError:
    hint = "Leave a missing value as an empty cell, and quote text that has the delimiter."
    if delimiter == WHITESPACE:
        hint = "Write NA for a missing value, and quote text that has spaces."
    return InputError(
        f"The row on line {line} has {n_cells:,} cell(s), but the table has {width:,} column(s). "
        f"Give every row one cell a column. {hint}"
    )


def find_layout(block: bytes, delimiter: str, is_top_quoted: bool, context: ReadContext) -> Layout:
    """`block` is the first of the file, and has had its quotes removed."""
    comment, rows = _head(block, delimiter, context)
    if not rows:
        raise InputError("The file is empty. Give one row of numbers for each sample.")
    rows[0].is_quoted = is_top_quoted
    width = _width(rows)
    if context.for_labels:  # whether it has a header is told from the data's rows
        if len(rows) > 1 and _lacks_corner(rows[0], rows[1:], width):
            return Layout(delimiter, width, ["", *rows[0].cells[: width - 1]], rows[1].number)
        return Layout(delimiter, width, None, rows[0].number)
    start = next((at for at in range(len(rows)) if not _is_title(rows[at:], width)), 0)
    titles, first, below = rows[:start], rows[start], rows[start + 1 :]
    header = context.options.header
    if context.options.delimiter is None and delimiter == "," and width == 2:
        _check_not_one_column(titles if header is not False else [], rows[start:])
    may_lack_corner = titles and not first.is_all_words and header is not False
    if may_lack_corner and _lacks_corner(titles[-1], rows[start:], width):
        _warn_of_titles(titles[:-1], context)
        return Layout(delimiter, width, ["", *titles[-1].cells[: width - 1]], first.number)
    if header is None:
        header = is_header(first, below, width, context)
    if not header:
        for title, after in pairwise([*titles, first]):
            apart = after.number > title.number + 1 or context.options.header is False
            if not is_word(title.cells[0]) or (title.n_filled > 1 and not apart):
                raise ragged_row(title.number, len(title.cells), width, delimiter)
    _warn_of_titles(titles, context)
    if header:
        if not first.fits(width):
            raise ragged_row(first.number, len(first.cells), width, delimiter)
        return Layout(delimiter, width, first.cells[:width], first.number + 1)
    if comment and comment.number == first.number - 1 and context.options.header is None:
        return Layout(delimiter, width, _names_in_comment(comment, width, context), first.number)
    return Layout(delimiter, width, None, first.number)


def _names_in_comment(comment: Line, width: int, context: ReadContext) -> list[str] | None:
    """numpy.savetxt writes its header as a comment, with whatever separators it was given."""
    if comment.extent == 1 and "," in comment.cells[0]:
        comment = Line(comment.number, comment.cells[0].split(","))
    if not (comment.extent == width > 1 and comment.is_all_words):
        return None
    context.warn(f"The comment on line {comment.number} was taken as the column names.")
    return comment.cells[:width]


def _head(block: bytes, delimiter: str, context: ReadContext) -> tuple[Line | None, list[Line]]:
    """The last of the comments at the top, and the first rows below them."""
    comment, rows, n_cells = None, list[Line](), 0
    for number, text in enumerate(io.BytesIO(block), 1):
        if _is_comment(text, delimiter, context.for_labels):
            comment = comment if rows else Line.of(number, text.lstrip(b"# \t"), delimiter)
        elif text.strip(b" \t\n" + delimiter.encode()):
            if delimiter != WHITESPACE:  # a run of spaces is one delimiter
                context.limits.check_cells(text.count(delimiter.encode()))
            rows.append(Line.of(number, text, delimiter))
            n_cells += len(rows[-1].cells)
        if len(rows) == HEAD_ROWS or (len(rows) > 5 and n_cells > HEAD_CELLS):
            break
    return comment, rows


def _is_comment(text: bytes, delimiter: str, for_labels: bool) -> bool:
    """A line such as `#N/A,1` or `#,x,y` is a row, and `#x,y` a header."""
    text = text.lstrip(b" ")
    if not text.startswith(b"#"):
        return False
    if text.startswith((b"# ", b"##")):
        return True
    cells = split_line(text[:400], delimiter)
    is_row = is_missing(cells[0]) or any(map(is_quantity, cells[1:])) or for_labels
    return not is_row and not (cells[0] == "#" and len(cells) > 1)


def _width(rows: list[Line]) -> int:
    data = [row for row in rows if row.has_number] or rows
    usual = Counter(len(row.cells) for row in data).most_common(1)[0][0]
    # Columns that only a trailing delimiter makes are not the table's.
    return max(1, *(row.extent for row in rows if len(row.cells) == usual or row.extent == usual))


def _is_title(rows: list[Line], width: int) -> bool:
    row = rows[0]
    if not row.fits(width):
        return True
    if len(rows) < 2 or not is_word(row.cells[0]):
        return False
    if row.n_filled == 1 < width:
        return True
    is_sparse = row.n_filled <= width / 2
    is_apart = rows[1].number > row.number + 1
    if not is_sparse and not (is_apart and row.is_all_words):
        return False
    full = (other for other in rows[1:] if other.fits(width) and other.n_filled > width / 2)
    return next((other.is_all_words for other in full), False)


def _warn_of_titles(titles: list[Line], context: ReadContext) -> None:
    if titles:
        text = " ".join(filter(None, titles[0].cells[:20]))
        context.warn(f"{len(titles)} line(s) above the table were skipped, from {quote(text)} on.")


def _check_not_one_column(titles: list[Line], rows: list[Line]) -> None:
    """One column with decimal commas looks like two of integers."""
    texts = [",".join(row.cells) for row in rows]
    if not all(map(_COMMA_NUMBER.fullmatch, texts)):
        return
    has_one_heading = titles and len(titles[-1].cells) == 1
    if has_one_heading or any(re.search(r",0\d", text) for text in texts):
        raise InputError(
            f"Line {rows[0].number} has {quote(texts[0])}, which could be one number or two. Set "
            "delimiter=semicolon for one, or delimiter=comma for two.",
            "/delimiter",
        )


def _lacks_corner(header: Line, rows: list[Line], width: int) -> bool:
    """Whether this is R's header, which has no field above the row names."""
    names = [row.cell(0) for row in rows]
    if header.extent != width - 1 or len(set(names)) < len(names):
        return False
    if not any(map(is_quantity, names)):
        return header.is_all_words or not is_word(header.cells[0])
    return header.is_all_words and all(map(INTEGER.fullmatch, names))
