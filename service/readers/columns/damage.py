"""Refuses tables whose cells are not all samples' values: stray words, units and totals."""

import re

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.core.threads import split
from algorithms.data.table import LARGEST_VALUE
from service.readers.columns.notation import is_number, is_quantity
from service.readers.columns.orientation import orientation_doubt
from service.readers.grid import Grid
from service.readers.reading import ReadContext, listing, quote

_TOTAL = re.compile(
    r"(?i)(grand |sub ?)?(?:(?P<sum>totals?|sums?|summe|gesamt|totale|totaal)|mean|average|avg)\W*"
)
# A fraction with a unit, a bound or quotes. Whole numbers, as in "2nd" or "10mg", name classes.
_MEASUREMENT = re.compile(r"\W{0,3}\d[\d,]{0,20}[.,]\d+(\W| ?[^\s\d.,]{1,8}[23]?)?")
# Rows of means and deviations may follow the totals.
_SUMMARY_ROWS = 4
_SUMMED_ROWS = 4096


def check_text_columns(grid: Grid, columns: list[int], context: ReadContext) -> None:
    """Each of those columns has text; it may be left out only if it is not one of numbers."""
    damaged = [column for column in columns if _is_mostly_numbers(grid, column)]
    only_on_top = [column for column in damaged if not grid.has_word(column)[1:].any()]
    n_numeric = grid.n_columns - len(grid.words) + len(damaged)
    if grid.lines is not None and len(only_on_top) >= max(2, n_numeric / 2):
        raise _second_header(grid, only_on_top[0])
    if faulty := sorted({*damaged, *(at for at in columns if _is_mostly_quantities(grid, at))}):
        raise _stray_words(grid, faulty, context)


def _is_mostly_quantities(grid: Grid, column: int) -> bool:
    words = [word for word in dict.fromkeys(grid.words[column][:1000].tolist()) if word][:20]
    return 2 * sum(map(_is_dressed_number, words)) > len(words)


def _is_dressed_number(word: str) -> bool:
    return is_quantity(word) or bool(_MEASUREMENT.fullmatch(word))


def _is_mostly_numbers(grid: Grid, column: int) -> bool:
    numbers = grid.numbers[grid.has_number(column), column]
    if not len(numbers):
        return False
    words = grid.words[column][grid.has_word(column)]
    # Any number of copies of one word, such as "-", may stand for missing values.
    return len(numbers) >= len(words) or len(np.unique(numbers)) >= len(set(words.tolist()))


def _stray_words(grid: Grid, columns: list[int], context: ReadContext) -> InputError:
    places = sorted((int(grid.has_word(column).argmax()), column) for column in columns)
    row, column = places[0]
    word = grid.words[column][row]
    others = [f"{grid.name_column(at)} ({quote(grid.words[at][row])})" for row, at in places[1:]]
    marks = sorted({word for at in columns for word in grid.words[at].tolist() if word})
    remedy = "Correct it, leave it empty to mark it as missing"
    if is_number(word):
        remedy = (
            "Write it as a plain number, set the decimal option to the file's decimal mark"
            if grid.decimal
            else "Store it as a number rather than as text"
        )
    elif _is_dressed_number(word):
        remedy = "Write the column as plain numbers in one unit"
    elif len(marks) <= 3 and all("," not in mark and len(mark) <= 40 for mark in marks):
        remedy = f"Correct it, mark it as missing with na={','.join(marks)}"
    names = ",".join(grid.name_of(at)[:200] for at in columns[:100])
    fault = f"{grid.name_cell(row, column)} has {quote(word)} where a number is expected"
    if others:
        fault += f"; likewise {listing(others, 100)}"
        remedy += f", or keep the columns out of the matrix with drop={names}"
    else:
        remedy += f", or keep the column out of the matrix with drop={names} or label={names}"
    return InputError(f"{fault}. {remedy}. {orientation_doubt(grid, context)}".rstrip())


def _second_header(grid: Grid, column: int) -> InputError:
    remedy = "Delete that row" if grid.names else "Delete that row, or set header=true"
    return InputError(
        f"{grid.name_row(0)} looks like a row of units or headings: {grid.name_column(column)} "
        f"has {quote(grid.words[column][0])} above its numbers. {remedy}; a table has one "
        "header at most."
    )


def check_totals(grid: Grid, context: ReadContext) -> None:
    """A row is totals only if its numbers are; a name such as Total says where to look."""
    if grid.n_rows < 3 or grid.lines is None:
        return
    last, numbers = grid.n_rows - 1, grid.numbers[:, :: grid.n_columns // 16 + 1]
    for row in (*range(max(2, grid.n_rows - _SUMMARY_ROWS), grid.n_rows), 0):
        named = [(at, _TOTAL.fullmatch(words[row] or "")) for at, words in grid.words.items()]
        for column, name in named:
            if not name or grid.words[column].tolist().count(name[0]) > 1:
                continue
            sums, counts = _sums(numbers[:row] if row else numbers[1:])
            totals = [sums / np.maximum(counts, 1)]  # even a row of sums has means in some columns
            if name["sum"]:
                totals += [sums, sums / 2]  # subtotals among the rows double the sum
            agree = np.any([_is_rounded(numbers[row], total) for total in totals], axis=0)
            place = f"{grid.name_cell(row, column)} says {quote(name[0])}"
            if 2 * agree.sum() > np.isfinite(numbers[row]).sum():
                raise InputError(f"{place}, and holds the totals of the other rows. Delete it.")
            if name["sum"] and row == last:
                context.warn(f"{place}, but does not hold the sums, and was read as a sample.")
    if grid.n_rows >= 5 and _ends_in_sums(numbers):
        raise InputError(
            f"{grid.name_row(last)} holds the sums of the rows above it, so it looks like "
            "totals rather than a sample. Delete that row."
        )


def _ends_in_sums(numbers: Array) -> bool:
    """With no name to go by, most columns must agree, and each must sum several terms."""
    above, last = numbers[:-1], numbers[-1]
    sums, _ = _sums(above)
    agree = np.abs(np.where(np.isfinite(last), last, 0) - sums) < 1e-3 * np.abs(sums)
    if agree.sum() < 2:
        return False
    n_terms = (np.isfinite(above) & (above != 0)).sum(axis=0)
    agree = agree[(n_terms > 2) & np.isfinite(last)]
    return bool(agree.sum() >= max(2, 0.75 * len(agree)))


def _sums(numbers: Array) -> tuple[Array, Array]:
    """Each column's sum and count, without its missing values."""
    sums, counts = np.zeros((2, numbers.shape[1]))
    for rows in split(len(numbers), _SUMMED_ROWS):
        part = np.array(numbers[rows].T, np.float64, order="C")  # NumPy sums rows far quicker
        is_present = np.abs(part) <= LARGEST_VALUE
        sums += np.where(is_present, part, 0).sum(axis=1)
        counts += np.count_nonzero(is_present, axis=1)
    return sums, counts


def _is_rounded(shown: Array, exact: Array) -> Array:
    """Whether those could be the exact numbers, rounded for display."""
    is_near = np.isclose(shown, exact, rtol=0.005, atol=0)
    is_rounded: Array = is_near | (shown == [exact.round(n) for n in (0, 1, 2)]).any(axis=0)
    return is_rounded
