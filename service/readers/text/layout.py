"""Finds the table in the first lines of a text file: its width, its header and its first row."""

import io
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from algorithms.core.errors import InputError
from service.readers.columns.names import NAMES_HEADING
from service.readers.columns.notation import is_missing, is_quantity, parse
from service.readers.options import WHITESPACE
from service.readers.reading import ReadContext, quote
from service.readers.text.cells import ragged_row
from service.readers.text.lines import split_line, unpad
from service.readers.text.numeric_names import INTEGER, HeaderGuess, are_ids, judge_first_row

HEAD_ROWS = 30
HEAD_CELLS = 200_000
_COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+")


@dataclass(frozen=True)
class Layout:
    width: int
    names: list[str] | None
    first_line: int
    """Of the data, counting from 1."""


@dataclass
class Line:
    number: int
    cells: list[str]
    is_quoted: bool = False
    """Whether the file marks its cells as text, although it leaves numbers bare."""

    @cached_property
    def extent(self) -> int:
        """How many cells there are, up to the last that is not empty."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1]), 0)

    @cached_property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @cached_property
    def has_number(self) -> bool:
        return any(is_quantity(self.cells[at]) for at in _sample(len(self.cells)))

    @property
    def is_all_words(self) -> bool:
        return self.is_quoted or (not self.has_number and not all(map(is_missing, self.cells)))

    def fits(self, width: int) -> bool:
        return self.extent <= width <= len(self.cells)

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def find_layout(block: bytes, delimiter: str, is_top_quoted: bool, context: ReadContext) -> Layout:
    """`block` is the first of the file, and has had its quotes removed."""
    comment, rows = _head(block, delimiter, context)
    if not rows:
        raise InputError("The file is empty. Give one row of numbers for each sample.")
    rows[0].is_quoted = is_top_quoted
    width = _width(rows)
    if context.for_labels:  # whether it has a header is told from the data's rows
        if len(rows) > 1 and _lacks_corner(rows[0], rows[1:], width):
            return Layout(width, ["", *rows[0].cells[: width - 1]], rows[1].number)
        return Layout(width, None, rows[0].number)
    start = next((at for at in range(len(rows)) if not _is_title(rows[at:], width)), 0)
    titles, first, below = rows[:start], rows[start], rows[start + 1 :]
    header = context.options.header
    if context.options.delimiter is None and delimiter == "," and width == 2:
        _check_not_one_column(titles if header is not False else [], rows[start:])
    may_lack_corner = titles and not first.is_all_words and header is not False
    if may_lack_corner and _lacks_corner(titles[-1], rows[start:], width):
        _warn_of_titles(titles[:-1], context)
        return Layout(width, ["", *titles[-1].cells[: width - 1]], first.number)
    if header is None and _names_both_axes(first, below, width):
        header = True
    elif header is None:
        header = first.is_quoted or _is_header(first, below, width, context)
        if header and first.has_number:
            context.warn(
                f"Line {first.number} was taken as the header, although it has numbers. If it is "
                "a sample, set header=false."
            )
    if not header:
        for title, after in pairwise([*titles, first]):
            apart = after.number > title.number + 1 or context.options.header is False
            if not _is_word(title.cells[0]) or (title.n_filled > 1 and not apart):
                raise ragged_row(title.number, len(title.cells), width, delimiter)
    _warn_of_titles(titles, context)
    if header:
        if not first.fits(width):
            raise ragged_row(first.number, len(first.cells), width, delimiter)
        return Layout(width, first.cells[:width], first.number + 1)
    if comment and comment.number == first.number - 1 and context.options.header is None:
        return Layout(width, _names_in_comment(comment, width, context), first.number)
    return Layout(width, None, first.number)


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
    comment, kept, n_cells = None, list[tuple[int, bytes]](), 0
    for number, text in enumerate(io.BytesIO(block), 1):
        if not text.strip(b" \t\n" + delimiter.encode()):
            continue
        if _is_comment(text, delimiter, context.for_labels):
            comment = comment if kept else (number, text.lstrip(b"# \t"))
            continue
        kept.append((number, text))
        n_cells += text.count(delimiter.encode())
        if delimiter != WHITESPACE:  # a run of spaces is one delimiter
            context.limits.check_cells(text.count(delimiter.encode()))
        if len(kept) == HEAD_ROWS or (len(kept) > 5 and n_cells > HEAD_CELLS):
            break
    numbered = [comment, *kept] if comment else kept
    texts = unpad(b"".join(text for _, text in numbered), delimiter).split(b"\n")
    lines = [
        Line(number, split_line(text, delimiter))
        for (number, _), text in zip(numbered, texts, strict=False)
    ]
    return (lines[0], lines[1:]) if comment else (None, lines)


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


def _sample(width: int) -> list[int]:
    """The columns that stand for the rest: both ends, and some between."""
    if width <= 32:
        return list(range(width))
    return [*range(8), *range(8, width - 8, width // 16), *range(width - 8, width)]


def _is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_quantity(cell)


def _is_title(rows: list[Line], width: int) -> bool:
    row = rows[0]
    if not row.fits(width):
        return True
    if len(rows) < 2 or not _is_word(row.cells[0]):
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
        return header.is_all_words or not _is_word(header.cells[0])
    return header.is_all_words and all(map(INTEGER.fullmatch, names))


def _is_header(first: Line, below: list[Line], width: int, context: ReadContext) -> bool:
    is_names = first.is_all_words and len(set(first.cells) - {""}) > 1
    is_names = is_names and not any(map(is_missing, first.cells[1:width]))
    if is_names and (not below or any(row.has_number for row in below)):
        return True
    columns = {at: [row.cell(at) for row in below[:10]] for at in _sample(width)}
    numeric = [at for at, cells in columns.items() if _is_numeric(cells)]
    if not numeric:  # a category comes again below, and a heading does not
        n_repeated = sum(first.cell(at) in (row.cell(at) for row in below) for at in columns)
        return first.is_all_words and 2 * n_repeated <= len(columns)
    words = [at for at in numeric if _is_word(first.cell(at))]
    numbers = [at for at in numeric if is_quantity(first.cell(at))]
    # One word in every column, such as "-", may stand for missing values.
    if not numbers and (len(words) <= 1 or len({first.cell(at) for at in words}) > 1):
        return bool(words)
    verdict = HeaderGuess.SAMPLE
    if numbers:
        has_heading = bool(words) or any(
            _is_heading(first.cell(at), cells) for at, cells in columns.items() if at not in numbers
        )
        stacks = [[first.cells[at], *columns[at]] for at in numbers]
        verdict = judge_first_row(first.cells, stacks, has_heading)
        is_over_names = 0 not in numeric and NAMES_HEADING.fullmatch(first.cells[0])
        if is_over_names and len(numbers) > 1 and are_ids(first.cells[1:width]):
            verdict = HeaderGuess.HEADER
    if verdict is HeaderGuess.HEADER:
        return True
    if words or verdict is HeaderGuess.EITHER:
        found = (
            f"has {quote(first.cell(words[0]))} in column {words[0] + 1}, above numbers"
            if words
            else f"begins {quote(' '.join(first.cells[:8]))}"
        )
        raise InputError(
            f"Line {first.number} {found}, so it could be a header or a sample. Say which with "
            "header=true or header=false.",
            "/header",
        )
    if verdict is HeaderGuess.ODD_SAMPLE:
        context.warn(
            f"Line {first.number} was read as a sample, but is unlike the rows below. If it names "
            "the columns, set header=true."
        )
    return False


def _names_both_axes(first: Line, below: list[Line], width: int) -> bool:
    """Whether the first row repeats the first column, as a matrix of distances has it."""
    names = [row.cell(0) for row in below][: width - 1]
    are_names = len(set(names)) == len(names) > 1 and not is_quantity(first.cells[0])
    pairs = zip(first.cells[1:], names, strict=False)
    agree = all((parse(top, ".") or top) == (parse(side, ".") or side) for top, side in pairs)
    return are_names and agree and bool(below[0].cell(1))


def _is_numeric(cells: list[str]) -> bool:
    present = [cell for cell in cells if not is_missing(cell)]
    return bool(present) and 2 * sum(map(is_quantity, present)) >= len(present)


def _is_heading(cell: str, below: list[str]) -> bool:
    """Whether this is text, or a blank corner, that is unlike the rest of its column."""
    if not cell:
        return len(below) > 1 and all(below) and len(set(below)) == len(below)
    return _is_word(cell) and cell not in below and len(set(below)) <= len(below) / 2
