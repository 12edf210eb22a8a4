"""The ways people write numbers and missing values."""

import re
from collections.abc import Iterable

import numpy as np

from algorithms.core.errors import InputError
from service.readers.grid import Grid
from service.readers.reading import ReadContext, listing, quote

MISSING = frozenset(
    {"", "na", "n/a", "nan", "-nan", "null", "<na>", "#na", "#n/a", "#div/0!", "#value!", "#ref!"}
    | {"#name?", "#num!", "#null!", "#spill!", "#calc!", "#nv", "#wert!", "#valeur!"}
)
_SIGN = "[-+]?"
# Typeset minus signs, full-width digits, and the invisible marks that copying leaves behind.
_PLAIN = str.maketrans(
    "−–－０１２３４５６７８９．", "---0123456789.", "\u200b\u200e\u200f\u202a\u202c\ufeff"
)
_GROUPED = r"[1-9]\d{{0,2}}(?:[{0} '’\xa0\u202f\u2009]\d{{3}})+"
# For each decimal mark, every spelling of a number; the other mark may group thousands.
_SPELLINGS = {
    mark: re.compile(
        rf"{_SIGN}(?:(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:(?:[eE]{_SIGN}|[dD][-+])\d+)?"
        rf"|(?P<grouped>{_GROUPED.format(other)})(?:[{mark}]\d*)?)",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_EITHER_WAY = re.compile(rf"{_SIGN}[1-9]\d{{0,2}}[.,]\d{{3}}")
_INFINITY = re.compile(rf"{_SIGN}(?:inf|infinity|∞)", re.IGNORECASE)
_LONGEST_NUMBER = 400
_TRUTHS = {"true": 1.0, "false": 0.0}


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def parse(cell: str, decimal: str) -> float | None:
    """The number that a cell spells with that decimal mark, if it spells one."""
    if not _spelling(cell, decimal):
        return None
    plain = cell.translate(_PLAIN).lower().replace("d", "e")
    return float(re.sub(rf"[^-+\de{decimal}]", "", plain).replace(",", "."))


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return bool(
        _spelling(cell, ".") or _spelling(cell, ",") or _INFINITY.fullmatch(cell.replace("−", "-"))
    )


def _spelling(cell: str, decimal: str) -> re.Match[str] | None:
    if len(cell) > _LONGEST_NUMBER:
        return None
    return _SPELLINGS[decimal].fullmatch(cell if cell.isascii() else cell.translate(_PLAIN))


def _reads_either_way(cell: str) -> bool:
    return bool(_EITHER_WAY.fullmatch(cell.translate(_PLAIN)))


def is_quantity(cell: str) -> bool:
    """Whether the cell is a number, perhaps dressed as a percentage or an amount of money."""
    return is_number(re.sub(r"[%$€£¥₹()]", "", cell).strip())


def guess_decimal(cells: Iterable[str], delimiter: str) -> str:
    """The decimal mark that most of those cells can only be read with."""
    votes = {".": 0, ",": 0}
    doubtful = None
    for cell in cells:
        if "." not in cell and "," not in cell:
            continue
        if _reads_either_way(cell):
            doubtful = doubtful or cell
            continue
        for mark in votes:
            votes[mark] += mark in cell and bool(_spelling(cell, mark))
    # Semicolons come from the places where a point groups thousands.
    if delimiter == ";" and doubtful and "." in doubtful and not any(votes.values()):
        raise _two_readings("The file", doubtful)
    return "," if votes[","] > votes["."] else "."


def read_spelled_numbers(grid: Grid, decimal: str, context: ReadContext) -> None:
    """Turns words such as `1,234.5` and `−2` into numbers, in columns that have no other text."""
    for column, words in list(grid.words.items()):
        distinct = [word for word in dict.fromkeys(words.tolist()) if word is not None]
        if not any(map(is_number, distinct[:20])):
            continue
        values = {word: parse(word, decimal) for word in distinct}
        spelled = [word for word in distinct if values[word] is not None]
        if 2 * len(spelled) < len(distinct):
            continue
        grouped = [word for word in spelled if _is_grouped(word, decimal)]
        if grouped:
            if context.options.decimal is None and all(map(_reads_either_way, grouped)):
                row = words.tolist().index(grouped[0])
                raise _two_readings(grid.name_cell(row, column), grouped[0])
            context.warn(
                f"Thousands separators were removed from {grid.name_column(column)}: "
                f"{quote(grouped[0])} was read as {values[grouped[0]]:.15g}."
            )
        numbers = np.array([values.get(word) for word in words.tolist()], np.float64)
        found = ~np.isnan(numbers)
        grid.numbers = grid.numbers.astype(np.float64, copy=False)
        grid.numbers[found, column] = numbers[found]
        words[found] = None
        if len(spelled) == len(distinct):
            del grid.words[column]


def read_truth_values(grid: Grid, columns: Iterable[int], context: ReadContext) -> None:
    """Turns those of the columns that hold only true and false into 1 and 0."""
    turned = []
    for column in sorted(columns):
        words = grid.words[column]
        if all(word is None or word.lower() in _TRUTHS for word in words):
            if not np.isnan(grid.numbers[:, column]).all():
                continue
            grid.numbers[:, column] = [_TRUTHS.get((word or "").lower(), np.nan) for word in words]
            del grid.words[column]
            turned.append(grid.name_column(column))
    if turned:
        context.warn(f"True and false were read as 1 and 0 in {listing(turned, 5)}.")


def _is_grouped(cell: str, decimal: str) -> bool:
    match = _spelling(cell, decimal)
    return bool(match and match["grouped"])


def _two_readings(place: str, cell: str) -> InputError:
    return InputError(
        f"{place} has {quote(cell)}, which could be {parse(cell, '.'):g} or {parse(cell, ','):g}. "
        "Say which with the decimal option: '.' for the first, ',' for the second.",
        "/decimal",
    )
