"""Refuses tables whose cells are not all samples' values: stray words, units and totals."""

import re

import numpy as np

from algorithms.core.errors import InputError
from algorithms.core.threads import split
from service.readers.columns.notation import is_number, is_quantity
from service.readers.grid import Grid
from service.readers.reading import ReadContext, quote

_TOTAL = re.compile(
    r"(grand |sub ?)?(totals?|sums?|summe|gesamt|totale|totaal|mean|average|avg)\W*", re.IGNORECASE
)
# A fraction with a unit, a bound or quotes. Whole numbers, as in "2nd" or "10mg", name classes.
_MEASUREMENT = re.compile(r"\W{0,3}\d[\d,]{0,20}[.,]\d+(\W| ?[^\s\d.,]{1,8}[23]?)?")
# Rows of means and deviations may follow the totals.
_SUMMARY_ROWS = 4
_SUMMED_ROWS = 4096


def check_text_columns(grid: Grid, columns: list[int], context: ReadContext) -> None:
    """Each of those columns has text; it may be left out only if it is not one of numbers."""
    damaged = [column for column in columns if _is_mostly_numbers(grid, column)]
    if damaged:
        row, column = min((int(grid.has_word(column).argmax()), column) for column in damaged)
        only_on_top = [column for column in damaged if not grid.has_word(column)[1:].any()]
        n_numeric = grid.n_columns - len(grid.words) + len(damaged)
        if grid.lines is not None and len(only_on_top) >= max(2, n_numeric / 2):
            raise _second_header(grid, only_on_top[0])
        raise _stray_word(grid, row, column)
    for column in columns:
        words = [word for word in dict.fromkeys(grid.words[column][:1000].tolist()) if word]
        if 2 * sum(map(_is_dressed_number, words[:20])) > len(words[:20]):
            raise _stray_word(grid, int(grid.has_word(column).argmax()), column)
        if not np.isnan(grid.numbers[:, column]).all():
            context.warn(
                f"The {grid.name_column(column)} has some numbers among its text, and was kept "
                "out of the matrix."
            )


def _is_dressed_number(word: str) -> bool:
    return is_quantity(word) or bool(_MEASUREMENT.fullmatch(word))


def _is_mostly_numbers(grid: Grid, column: int) -> bool:
    numbers = grid.numbers[:, column]
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return False
    words = grid.words[column][grid.has_word(column)]
    # Any number of copies of one word, such as "?", may stand for missing values.
    return len(numbers) >= len(words) or len(np.unique(numbers)) >= len(set(words.tolist()))


def _stray_word(grid: Grid, row: int, column: int) -> InputError:
    word = grid.words[column][row]
    remedy = "Correct it, leave it empty to mark it as missing"
    if is_number(word):
        remedy = (
            "Write it as a plain number, set the decimal option to the file's decimal mark"
            if grid.lines is not None
            else "Store it as a number rather than as text"
        )
    elif _is_dressed_number(word):
        remedy = "Write the column as plain numbers"
    option = grid.option_for(column)
    return InputError(
        f"{grid.name_cell(row, column)} has {quote(word)} where a number is expected. {remedy}, "
        f"or keep the column out of the matrix with drop={option} or label={option}."
    )


def _second_header(grid: Grid, column: int) -> InputError:
    remedy = "Delete that row" if grid.names else "Delete that row, or set header=true"
    return InputError(
        f"{grid.name_row(0)} looks like a row of units or headings: {grid.name_column(column)} "
        f"has {quote(grid.words[column][0])} above its numbers. {remedy}; a table has one "
        "header at most."
    )


def check_totals(grid: Grid) -> None:
    if grid.n_rows < 3:
        return
    last = grid.n_rows - 1
    for column, words in grid.words.items():
        for row in (*range(max(1, grid.n_rows - _SUMMARY_ROWS), grid.n_rows), 0):
            word = words[row]
            if word and _TOTAL.fullmatch(word) and words.tolist().count(word) == 1:
                raise InputError(
                    f"{grid.name_cell(row, column)} says {quote(word)}, so that row looks like "
                    "totals rather than a sample. Delete it, or rename it if it is a sample."
                )
    if grid.n_rows < 5:
        return
    numbers = grid.numbers[:, :: grid.n_columns // 16 + 1]
    above = numbers[:last]
    with np.errstate(all="ignore"):
        sums = np.zeros(numbers.shape[1])
        for rows in split(last, _SUMMED_ROWS):
            part = np.array(above[rows].T, np.float64, order="C")  # NumPy sums rows far quicker
            sums += np.where(np.isfinite(part), part, 0).sum(axis=1)
        # The tolerance allows for totals that were rounded for display.
        agree = np.abs(numbers[last] - sums) < 1e-3 * np.abs(sums)
    if agree.sum() < 2:
        return
    is_term = np.isfinite(above) & (above != 0)
    agree = agree[(is_term.sum(axis=0) > 2) & np.isfinite(numbers[last])]
    if agree.sum() >= max(2, 0.75 * len(agree)):
        raise InputError(
            f"{grid.name_row(last)} holds the sums of the rows above it, so it looks like totals "
            "rather than a sample. Delete that row."
        )
