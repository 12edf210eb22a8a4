"""Works out what separates the cells of a text file."""

import io
import re
from collections import Counter
from itertools import islice

from service.readers.columns.notation import is_number
from service.readers.options import WHITESPACE
from service.readers.reading import ReadContext
from service.readers.text.lines import NO_DELIMITER, split_line, unpad, unquote

# In order of preference: a comma may be a decimal mark, and a space may be padding.
CANDIDATES = ("\t", ";", "|", ",", WHITESPACE)
DECLARATION = re.compile(rb'"?sep=([\t ,;|:])"?[\t ,;]*\n', re.IGNORECASE)
_SPACED_NUMBERS = re.compile(r"[-+.,\deE]+( [-+.,\deE]+)+")
_BESIDE_VECTOR = re.compile(rb'([;,](?=")|\t)"?\[ *-?\d\.|\.\d[-+\de]* *\](?:"|(?=\t))([\t;,])')
_SAMPLE_BYTES = 400


def guess_delimiter(block: bytes, context: ReadContext) -> str:
    if context.for_labels and b"\n" in block.strip():
        # A label may have spaces or commas in it, so a delimiter must cut the lines alike.
        marks = [mark for mark in CANDIDATES[:-1] if _cuts_alike(block, mark)]
        last = split_line(unpad(unquote(block, " ")[0], " ").rstrip().rpartition(b"\n")[2], " ")
        is_sheet = len(last) > 1 and last[0] in context.row_names
        return _best(block, marks, WHITESPACE if is_sheet else NO_DELIMITER)
    if beside := _BESIDE_VECTOR.search(block, 0, 1 << 16):  # whose own commas and blanks mislead
        return (beside[1] or beside[2]).decode()
    if context.options.decimal == "," and b'"' not in block:
        return _best(block, [mark for mark in CANDIDATES if mark != ","], ";")
    return _best(block, list(CANDIDATES), ",")


def _cuts_alike(block: bytes, delimiter: str) -> bool:
    lines = b"".join(unquote(block, delimiter)).split(b"\n", 1000)[:1000]
    counts = Counter(line.count(delimiter.encode()) for line in lines if line[:1] not in b"#")
    return any(n_marks and n_lines >= 0.65 * counts.total() for n_marks, n_lines in counts.items())


def _best(block: bytes, candidates: list[str], default: str) -> str:
    """The candidate that cuts the first rows and leaves the most digits in numbers."""
    lines = (line for line in io.BytesIO(block) if line.strip(b" \t\n,;"))
    head = list(islice((line for line in lines if not line.startswith(b"#")), 30))
    sample = [line[:_SAMPLE_BYTES].rstrip(b"\n") + b"\n" for line in head[-8:]]
    text = b"".join(sample)
    present = [mark for mark in candidates if mark.encode() in text]
    if "\t" in present and WHITESPACE in candidates and WHITESPACE not in present:
        present.append(WHITESPACE)
    if present == [WHITESPACE] and len(head) > 2 and _is_one_column(head):
        return default
    if len(present) == 1:
        return present[0]
    rows = {mark: _cut_rows(sample, mark) for mark in present}
    scores = {mark: _digits_in_numbers(cut) for mark, cut in rows.items() if cut}
    marks = [mark for mark in scores if mark != WHITESPACE]
    best = max(marks, key=scores.__getitem__, default=None)
    if best is None:
        return WHITESPACE if scores.get(WHITESPACE) else present[0] if present else default
    # Spaces also cut the digits off a name such as "Sample 1", which must not count for them.
    spaced = any(_SPACED_NUMBERS.fullmatch(cell) for row in rows[best] for cell in row)
    is_even = len(set(map(len, rows.get(WHITESPACE, ())))) == 1
    is_even = is_even or max(map(len, sample)) > _SAMPLE_BYTES  # which cannot be told
    if scores.get(WHITESPACE, 0) > scores[best] and (spaced or (is_even and not scores[best])):
        return WHITESPACE
    return best


def _is_one_column(lines: list[bytes]) -> bool:
    """Whether the only spaces are those in a heading, such as "body mass"."""
    heading = lines[0][:_SAMPLE_BYTES].decode(errors="ignore").split()
    return all(len(line.split()) == 1 for line in lines[1:]) and not all(map(is_number, heading))


def _cut_rows(lines: list[bytes], delimiter: str) -> list[list[str]]:
    """The lines' cells, or nothing unless the delimiter cuts at least half of them."""
    # A line of the sample may be cut short, even inside a quote.
    text = b"".join(part for line in lines for part in unquote(line, delimiter))
    rows = [split_line(line, delimiter) for line in unpad(text, delimiter).splitlines()]
    cut = [
        row[:-1] if len(line) > _SAMPLE_BYTES else row
        for line, row in zip(lines, rows, strict=True)
        if len(row) > 1
    ]
    return cut if 2 * len(cut) >= len(rows) else []


def _digits_in_numbers(rows: list[list[str]]) -> int:
    numbers = "".join(cell for row in rows for cell in row if is_number(cell))
    return sum(map(str.isdigit, numbers))
