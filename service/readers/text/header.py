"""Tells a header from a first sample, even a header of numbers such as years or wavelengths."""

import re
from enum import Enum, auto

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.errors import InputError
from service.readers.columns.identifiers import NAMES_HEADING
from service.readers.columns.notation import is_missing, is_number, is_quantity, is_word, parse
from service.readers.grid import are_years
from service.readers.reading import ReadContext, quote
from service.readers.text.lines import Line, sampled_columns

INTEGER = re.compile(r"-?\d{1,15}", re.ASCII)
# Fewer rows than this say little about what a sample looks like.
_ENOUGH_ROWS = 5


class _Verdict(Enum):
    HEADER = auto()
    EITHER = auto()
    ODD_SAMPLE = auto()
    SAMPLE = auto()


def is_header(first: Line, below: list[Line], width: int, context: ReadContext) -> bool:
    """Warns of a guess, and refuses a line that could be either."""
    if _names_both_axes(first, below, width):
        return True
    verdict = _Verdict.HEADER if first.is_quoted else _judge(first, below, width)
    if verdict is _Verdict.EITHER:
        raise _either(first, f"begins {quote(' '.join(first.cells[:8]))}")
    if verdict is _Verdict.ODD_SAMPLE:
        context.warn(
            f"Line {first.number} was read as a sample, but is unlike the rows below. If it names "
            "the columns, set header=true."
        )
    if verdict is _Verdict.HEADER and first.has_number:
        context.warn(
            f"Line {first.number} was taken as the header, although it has numbers. If it is "
            "a sample, set header=false."
        )
    return verdict is _Verdict.HEADER


def _either(first: Line, found: str) -> InputError:
    return InputError(
        f"Line {first.number} {found}, so it could be a header or a sample. Say which with "
        "header=true or header=false.",
        "/header",
    )


def _names_both_axes(first: Line, below: list[Line], width: int) -> bool:
    """Whether the first row repeats the first column, as a matrix of distances has it."""
    names = [row.cell(0) for row in below][: width - 1]
    are_names = len(set(names)) == len(names) > 1 and not is_quantity(first.cells[0])
    pairs = zip(first.cells[1:], names, strict=False)
    agree = all((parse(top, ".") or top) == (parse(side, ".") or side) for top, side in pairs)
    return are_names and agree and bool(below[0].cell(1))


def _judge(first: Line, below: list[Line], width: int) -> _Verdict:
    """Compares the line's cells with those below them."""
    is_names = first.is_all_words and len(set(first.cells) - {""}) > 1
    is_names = is_names and not any(map(is_missing, first.cells[1:width]))
    if is_names and (not below or any(row.has_number for row in below)):
        return _Verdict.HEADER
    columns = {at: [row.cell(at) for row in below[:10]] for at in sampled_columns(width)}
    numeric = [at for at, cells in columns.items() if _is_numeric(cells)]
    if not numeric:  # a category comes again below, and a heading does not
        n_repeated = sum(first.cell(at) in (row.cell(at) for row in below) for at in columns)
        is_new = first.is_all_words and 2 * n_repeated <= len(columns)
        return _Verdict.HEADER if is_new else _Verdict.SAMPLE
    words = [at for at in numeric if is_word(first.cell(at))]
    numbers = [at for at in numeric if is_quantity(first.cell(at))]
    verdict = _Verdict.SAMPLE
    if numbers:
        others = (_is_heading(first.cell(at), columns[at]) for at in columns.keys() - numbers)
        stacks = [[first.cell(at), *columns[at]] for at in numbers]
        verdict = _judge_numbers(first.cells, stacks, has_heading=bool(words) or any(others))
        is_over_names = 0 not in numeric and NAMES_HEADING.fullmatch(first.cells[0])
        if is_over_names and len(numbers) > 1 and _are_ids(first.cells[1:width]):
            return _Verdict.HEADER
    # One word in every column, such as "-", may stand for missing values.
    elif len(words) == 1 or len({first.cell(at) for at in words}) > 1:
        return _Verdict.HEADER
    if words and verdict is not _Verdict.HEADER:
        word = quote(first.cell(words[0]))
        raise _either(first, f"has {word} in column {words[0] + 1}, above numbers")
    return verdict


def _judge_numbers(row: list[str], stacks: list[list[str]], has_heading: bool) -> _Verdict:
    """One sign of a header leaves a doubt, and two settle it.

    Each stack is one of the row's numbers and the cells below it. `has_heading` says that the row
    also has text, or a blank corner, unlike the rest of its column.
    """
    cells = [cell for cell in row if is_number(cell)]
    values, table = _values(cells), np.array(list(map(_values, stacks))).T
    top, rows = table[0], table[1:]
    if np.isnan(top).any() or len(set(top)) < len(top):
        return _Verdict.SAMPLE
    below = [cell for stack in stacks for cell in stack[1:] if is_number(cell)]
    whole = [cell for cell in below if INTEGER.fullmatch(cell)]
    is_integral, is_tall = all(map(INTEGER.fullmatch, cells)), len(rows) >= _ENOUGH_ROWS
    is_rounder = is_integral and 4 * len(whole) < len(below)
    is_run = bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())

    # pandas numbers its columns from 0, and others from 1, which a sample may do too.
    counts = is_integral and np.array_equal(values, np.arange(len(values)))
    counts_from_one = _are_ids(cells) and np.array_equal(values - 1, np.arange(len(values)))
    is_years = is_integral and is_run and are_years(values)
    if is_years and whole == below and all(len(cell) == 4 for cell in below):
        return _Verdict.EITHER if has_heading else _Verdict.SAMPLE
    is_familiar = (counts or is_years) and (len(values) > 1 or has_heading)
    if is_familiar or (counts_from_one and has_heading):
        n_signs = is_familiar + has_heading + (whole != below) + (counts and len(values) >= 16)
        return _Verdict.HEADER if n_signs > 1 else _Verdict.EITHER

    is_series = is_run and len(top) >= 3
    is_scale, is_outside = is_series and _is_scale(values, table), is_series and _is_outside(table)
    are_ids = _are_ids(cells)
    if has_heading + is_scale + is_outside > 1 or (has_heading and are_ids and is_rounder):
        return _Verdict.HEADER
    could_be_names = is_scale or (counts and not whole) or (are_ids and len(values) > 3)
    is_apart = could_be_names and is_tall and is_rounder
    has_blank_corner = has_heading and are_ids and not row[0]
    if is_outside or is_apart or has_blank_corner or (is_scale and len(values) >= 8):
        return _Verdict.EITHER
    return _Verdict.ODD_SAMPLE if is_scale and is_tall else _Verdict.SAMPLE


def _values(cells: list[str]) -> Floats:
    """With either decimal mark; NaN for whatever is no number."""
    point, comma = (np.array([parse(cell, mark) for cell in cells], float) for mark in ".,")
    return np.where(np.isnan(point), comma, point)


def _are_ids(cells: list[str]) -> bool:
    """Whether they could be the numbers of sites or products, in any order."""
    return len(set(cells)) == len(cells) > 1 and all(map(INTEGER.fullmatch, cells))


@np.errstate(all="ignore")
def _is_scale(values: Floats, table: Floats) -> bool:
    """Whether the values are evenly spaced, and no row is the top one shifted and scaled."""
    steps, tolerance = np.diff(values), 0.1 if len(values) >= 8 else 0.01
    shapes = (table - table[:, :1]) / (table[:, -1:] - table[:, :1])
    is_alike = (np.abs(shapes[1:] - shapes[0]) <= 0.01).all(axis=1)
    return len(table) > 2 and np.allclose(steps, steps.mean(), tolerance, 0) and not is_alike.any()


@np.errstate(all="ignore")
def _is_outside(table: Floats) -> bool:
    """Whether most numbers of the top row lie far from those below them."""
    top, rows = table[0], table[1:]
    low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
    margin = (high - low) * np.where((~np.isnan(rows)).sum(axis=0) >= _ENOUGH_ROWS, 3, 100)
    return bool(((low < high) & ((top < low - margin) | (top > high + margin))).mean() > 0.5)


def _is_numeric(cells: list[str]) -> bool:
    present = [cell for cell in cells if not is_missing(cell)]
    return bool(present) and 2 * sum(map(is_quantity, present)) >= len(present)


def _is_heading(cell: str, below: list[str]) -> bool:
    """Whether this is text, or a blank corner, that is unlike the rest of its column."""
    if not cell:
        return len(below) > 1 and all(below) and len(set(below)) == len(below)
    return is_word(cell) and cell not in below and len(set(below)) <= len(below) / 2
