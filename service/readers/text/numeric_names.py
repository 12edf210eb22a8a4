"""Tells a header of numbers, such as years or wavelengths, from a first sample."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise

from service.readers.columns.notation import is_number, parse
from service.readers.grid import are_years

INTEGER = re.compile(r"-?\d{1,15}", re.ASCII)
# Fewer rows than this say little about what a sample looks like.
ENOUGH_ROWS = 5


class HeaderGuess(Enum):
    HEADER = auto()
    EITHER = auto()
    ODD_SAMPLE = auto()
    SAMPLE = auto()


def judge_first_row(row: list[str], columns: list[list[str]], has_heading: bool) -> HeaderGuess:
    """`columns` holds some of the row's numbers, each followed by the cells below it.

    `has_heading` says that the row also has text, or a blank corner, unlike the rest of its column.
    """
    tops = [_value(column[0]) for column in columns]
    if None in tops or len(set(tops)) < len(tops):
        return HeaderGuess.SAMPLE
    first = [cell for cell in row if is_number(cell)]
    below = [cell for column in columns for cell in column[1:] if _value(cell) is not None]
    has_blank_corner = has_heading and not row[0]
    if are_ids(first) and has_heading and _is_rounder(first, below):
        return HeaderGuess.HEADER
    is_apart = len(first) > 3 and len(columns[0]) > ENOUGH_ROWS and _is_rounder(first, below)
    fallback = HeaderGuess.SAMPLE
    if are_ids(first) and (has_blank_corner or is_apart):
        fallback = HeaderGuess.EITHER
    if not _is_monotonic([top or 0.0 for top in tops]):
        return fallback
    if all(map(INTEGER.fullmatch, first)):
        verdict = _judge_integers(list(map(int, first)), below, has_heading)
        if verdict is not None:
            return verdict
    values = [_value(cell) or 0.0 for cell in first]
    if len(columns) < 3 or not _is_monotonic(values):
        return fallback
    numbers = [list(map(_value, column)) for column in columns]
    top, *rows = ([value or 0.0 for value in each] for each in zip(*numbers, strict=True))
    is_outside = 2 * sum(map(_is_outside, numbers)) > len(numbers)
    is_scale = _is_even(values) and len(rows) > 1 and not any(_is_like(each, top) for each in rows)
    is_rounder = len(rows) >= ENOUGH_ROWS and _is_rounder(first, below)
    if is_scale + is_outside + has_heading >= 2:
        return HeaderGuess.HEADER
    if is_outside or (is_scale and (is_rounder or len(values) >= 8)):
        return HeaderGuess.EITHER
    return HeaderGuess.ODD_SAMPLE if is_scale and len(rows) >= ENOUGH_ROWS else fallback


def are_ids(cells: list[str]) -> bool:
    """Whether they could be the numbers of sites or products, in any order."""
    return len(set(cells)) == len(cells) > 1 and all(map(INTEGER.fullmatch, cells))


def _judge_integers(values: list[int], below: list[str], has_heading: bool) -> HeaderGuess | None:
    """Knows pandas' 0, 1, 2, … and years."""
    over_fractions = not all(map(INTEGER.fullmatch, below))
    several = len(values) > 1
    if values == list(range(len(values))):
        if has_heading or (several and over_fractions) or len(values) >= 16:
            return HeaderGuess.HEADER
        is_odd = len(below) >= ENOUGH_ROWS and not any(map(INTEGER.fullmatch, below))
        return HeaderGuess.EITHER if several or is_odd else None
    if _is_monotonic(values) and are_years(values):
        if all(INTEGER.fullmatch(cell) and len(cell) == 4 for cell in below):
            return HeaderGuess.EITHER if has_heading else HeaderGuess.SAMPLE
        if has_heading or (several and over_fractions):
            return HeaderGuess.HEADER
        return HeaderGuess.EITHER if several else None
    if several and has_heading and values == list(range(1, len(values) + 1)):
        return HeaderGuess.HEADER if over_fractions else HeaderGuess.EITHER
    return None


def _value(cell: str) -> float | None:
    value = parse(cell, ".")
    return parse(cell, ",") if value is None else value


def _is_monotonic(values: Sequence[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def _is_even(values: list[float]) -> bool:
    """Whether the steps are equal, but for rounding."""
    step = (values[-1] - values[0]) / (len(values) - 1)
    tolerance = 0.1 if len(values) >= 8 else 0.01
    return all(abs(b - a - step) <= tolerance * abs(step) for a, b in pairwise(values))


def _is_like(row: list[float], top: list[float]) -> bool:
    """Whether the row is the top one, shifted and scaled."""
    scale = (row[-1] - row[0]) / (top[-1] - top[0])
    errors = (abs(row[0] + scale * (x - top[0]) - y) for x, y in zip(top, row, strict=True))
    return scale != 0 and max(errors) <= 0.01 * abs(row[-1] - row[0])


def _is_outside(column: list[float | None]) -> bool:
    """Whether the first number lies far from those below it."""
    top, below = column[0], [value for value in column[1:] if value is not None]
    if top is None or len(below) < 2:
        return False
    low, high = min(below), max(below)
    margin = (high - low) * (3 if len(below) >= ENOUGH_ROWS else 100)
    return low < high and not low - margin <= top <= high + margin


def _is_rounder(first: list[str], below: list[str]) -> bool:
    n_whole = sum(INTEGER.fullmatch(cell) is not None for cell in below)
    return all(map(INTEGER.fullmatch, first)) and 4 * n_whole < len(below)
