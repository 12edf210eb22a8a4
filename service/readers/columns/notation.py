"""The ways people write numbers and missing values."""

import re
from collections.abc import Iterable

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from service.readers.grid import Grid, is_whole, text_array
from service.readers.reading import ReadContext, listing, quote

MISSING = frozenset(
    {"", "?", "na", "n/a", "nan", "-nan", "null", "<na>", "#na", "#n/a", "#div/0!", "#value!"}
    | {"#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#nv", "#wert!", "#valeur!"}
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
_CURRENCY = "[A-Z]{0,2}[$€£¥₹]"
_DRESSED = re.compile(
    rf"(?P<sign>[-+−]?|\((?={_CURRENCY}))(?P<before>{_CURRENCY}|)\s?"
    r"(?P<number>[-+−]?[.,]?\d(?:[\d.,'’\s]{0,40}\d)?)"
    rf"(?P<after>\s?(?:[%‰°]|{_CURRENCY}|°?[^\W\d_]{{1,8}}[23²³]?(?:/\w{{1,4}})?|))\)?"
)
# Other letters straight after a whole number, as in 4th or 12B, make a name of it.
_COMMON_UNIT = re.compile(r"[kcmµn]?[gm]|m[lLs]|lbs?|oz|ft|min|[kMG]?Hz|[KMGT]B|kcal|.*[/°].*")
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


def typed_column(cells: list[str]) -> Array:
    """Numbers if all the cells are numbers or missing, and otherwise text and None."""
    numbers = {cell: np.nan if is_missing(cell) else parse(cell, ".") for cell in set(cells)}
    if None in numbers.values():
        return text_array([None if is_missing(cell) else cell for cell in cells])
    return np.array([numbers[cell] for cell in cells])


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


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_quantity(cell)


def guess_decimal(cells: Iterable[str], delimiter: str) -> str:
    """The decimal mark that most of those cells can only be read with."""
    votes = {".": 0, ",": 0}
    doubtful = None
    for cell in (_undress(cell)[0] for cell in cells if "." in cell or "," in cell):
        if _reads_either_way(cell):
            doubtful = doubtful or cell
            continue
        for mark in votes:
            votes[mark] += mark in cell and bool(_spelling(cell, mark))
    # Semicolons come from the places where a point groups thousands.
    if delimiter == ";" and doubtful and "." in doubtful and not any(votes.values()):
        raise _two_readings("The file", doubtful)
    return "," if votes[","] > votes["."] else "."


def mark_missing(grid: Grid, marks: str | None) -> None:
    """Empties the cells that hold any of the marks, which are separated by commas."""
    for mark in filter(None, map(str.strip, (marks or "").split(","))):
        for column in list(grid.words):
            grid.replace_words(column, {mark: np.nan})
        if (number := parse(mark, ".")) is not None:
            is_single = grid.numbers.dtype == np.float32
            grid.numbers = grid.numbers.astype(np.float32 if is_single else np.float64)
            cells = grid.numbers if isinstance(grid.numbers, np.ndarray) else grid.numbers.data
            with np.errstate(over="ignore"):
                cells[cells == number] = np.nan


def read_spelled_numbers(grid: Grid, kept: set[int], context: ReadContext) -> None:
    """Turns words such as `1,234.5`, `−2` and `55%` into numbers, where most of a column's are.

    The `kept` columns are no features, so they lose no unit, and typed text stays text.
    """
    decimal, dressed, separated = grid.decimal, [], []
    for column, words in list(grid.words.items()):
        if decimal is None or column in grid.categorical or (column in kept and grid.lines is None):
            continue
        cells = [word for word in dict.fromkeys(words.tolist()) if word is not None]
        distinct = [word for word in cells if not is_missing(word)]
        if not any(is_number(word) or _undress(word)[1] for word in distinct[:20]):
            continue
        unit = "" if column in kept or context.for_labels else _shared_unit(grid, column, distinct)
        plain = {word: _undress(word)[0] if unit else word.strip() for word in distinct}
        values = {word: n for word in distinct if (n := parse(plain[word], decimal)) is not None}
        if 2 * len(values) < len(distinct):
            continue
        if grouped := [word for word in values if _is_grouped(plain[word], decimal)]:
            is_doubtful = all(_reads_either_way(plain[word]) for word in grouped)
            if is_doubtful and not (context.options.decimal or _shows_decimal_mark(grid, unit)):
                row = words.tolist().index(grouped[0])
                raise _two_readings(grid.name_cell(row, column), plain[grouped[0]])
            example = f"{quote(grouped[0])} was read as {values[grouped[0]]:.15g}"
            separated.append(f"{grid.name_column(column)} ({example})")
        if unit:
            dressed.append(f"{quote(unit)} from {grid.name_column(column)}")
        grid.numbers = grid.numbers.astype(np.float64, copy=False)
        grid.replace_words(column, values | {word: np.nan for word in cells if is_missing(word)})
    if separated:
        context.warn(f"Thousands separators were removed from {listing(separated, 5)}.")
    if dressed:
        context.warn(f"Units were dropped, and the numbers kept as written: {listing(dressed)}.")


def _shows_decimal_mark(grid: Grid, unit: str) -> bool:
    """Whether the file has fractions elsewhere, or a currency that is written with a point."""
    return not is_whole(grid.numbers[:1000]) or (unit in ("$", "£") and grid.decimal == ".")


def _undress(cell: str) -> tuple[str, str]:
    """A quantity's number and its unit; for anything else, the cell and no unit."""
    match = _DRESSED.fullmatch(cell)
    if not match or not (unit := match["before"] + match["after"]):
        return cell, ""
    return match["sign"].replace("(", "-") + match["number"], unit


def _shared_unit(grid: Grid, column: int, distinct: list[str]) -> str:
    numbers, spaced_units = zip(*map(_undress, distinct), strict=True)
    units = {unit.strip() for unit in spaced_units} - {""}
    is_bare = np.nan_to_num(grid.numbers[:, column]).any() or any(
        is_number(number) for number, unit in zip(numbers, spaced_units, strict=True) if not unit
    )
    if len(units) != 1 or is_bare:
        return ""
    unit: str = units.pop()
    if re.fullmatch(f"[%‰°]|{_CURRENCY}", unit) or re.search("[.,]", "".join(numbers)):
        return unit
    are_classes = len(distinct) <= min(10, grid.n_rows / 2)  # such as doses
    is_unit = unit not in spaced_units or _COMMON_UNIT.fullmatch(unit)
    return unit if is_unit and all(spaced_units) and not are_classes else ""


def is_truth(word: str) -> bool:
    return word.lower() in _TRUTHS


def read_truth_values(grid: Grid, columns: Iterable[int], context: ReadContext) -> None:
    """Turns those of the columns that hold only true and false into 1 and 0."""
    turned = []
    for column in sorted(columns):
        words = grid.words[column]
        if all(map(is_truth, filter(None, words))) and not grid.has_number(column).any():
            truths = {word: _TRUTHS.get(word.lower(), np.nan) for word in set(words) - {None}}
            grid.replace_words(column, truths)
            turned.append(column)
    if turned:
        context.warn(f"True and false were read as 1 and 0 in {grid.name_columns(turned)}.")


def _is_grouped(cell: str, decimal: str) -> bool:
    match = _spelling(cell, decimal)
    return bool(match and match["grouped"])


def _two_readings(place: str, cell: str) -> InputError:
    return InputError(
        f"{place} has {quote(cell)}, which could be {parse(cell, '.'):g} or {parse(cell, ','):g}. "
        "Say which with the decimal option: '.' for the first, ',' for the second.",
        "/decimal",
    )
