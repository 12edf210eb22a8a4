"""Dates as people write them, turned into ISO 8601."""

import re
from contextlib import suppress
from datetime import date, time
from functools import cache

import numpy as np

from algorithms.core.arrays import Array
from service.readers.grid import Grid, is_whole, text_array
from service.readers.reading import ReadContext, quote

_MOMENT = re.compile(
    r"(?!\d\.\d+\.\d\d$|\d+\.\d\.\d\d$)"  # unlike 01.02.10, 1.2.10 is a version
    r"(\w{1,9}[-/. ]\w{1,9}(?:[-/. ]|, )\d{1,4})(?:[T ](\d\d?:\d\d.{0,25}))?"
)
_YEAR_FIRST = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d")
_DAY_FIRST = ("%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y")
_IN_WORDS = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y")
# Where two of these fit, the one that has the day first comes first.
_DAY_FORMS = _YEAR_FIRST + _DAY_FIRST + _MONTH_FIRST + _IN_WORDS
_TIME_FORMS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
# An update is no date, nor are sales to date, and a column called day often counts days.
_DATE_NAME = re.compile(
    r"(?!.*(?i:to[\W_]?date))"
    r"(?:(?i:dob|birth(day|date)|(.*[\W_])?(date|datum|fecha)([\W_].*)?)"
    r"|.*[a-z]Date|[dD]ate[A-Z].*)"
)
# Spreadsheets count days from here. The range is 1908 to 2099, which leaves out numbers of years.
_DAY_ZERO, _SERIAL_RANGE = np.datetime64("1899-12-30"), (3000, 73_050)


def read_serial_dates(grid: Grid, context: ReadContext) -> None:
    """Makes dates of the day numbers that a spreadsheet shows once it has lost their format."""
    for column, name in enumerate(grid.names or () if grid.decimal else ()):
        if column in grid.words or not _DATE_NAME.fullmatch(name[:80]):
            continue
        is_given = grid.has_number(column)
        days = grid.numbers_of(column)[is_given]
        if len(days) and is_whole(days) and np.array_equal(days, days.clip(*_SERIAL_RANGE)):
            dates = (_DAY_ZERO + days.astype("timedelta64[D]")).astype(str)
            grid.numbers[:, column], grid.words[column] = np.nan, np.full(grid.n_rows, None)
            grid.words[column][is_given] = dates
            context.warn(
                f"The numbers in {grid.name_column(column)} were read as a spreadsheet's dates, "
                f"{days[0]:.0f} as {dates[0]}. If they are measurements, rename the column."
            )


def looks_like_dates(values: Array) -> bool:
    return bool(_readings(values[:100]))


def with_iso_dates(name: str, values: Array, context: ReadContext) -> Array:
    """The same values, unless all of them are dates."""
    readings = _readings(values)
    if len(readings) > 1 and context.options.day_first is None:
        example = next(word for word in readings[0] if readings[0][word] != readings[1][word])
        context.warn(
            f"The dates in column {quote(name)}, such as {quote(example)}, could have the day or "
            "the month first, and were kept as text. Say which with day_first=true or "
            "day_first=false."
        )
    elif readings:
        return text_array(list(map(readings[0 if context.options.day_first else -1].get, values)))
    return values


def _readings(values: Array) -> list[dict[str, str]]:
    """Each different way to read all the values as dates."""
    first = next(filter(None, values), "") if values.dtype == object else ""
    if not (isinstance(first, str) and _MOMENT.fullmatch(first)):
        return []
    matches = {word: _MOMENT.fullmatch(word) for word in dict.fromkeys(values) if word}
    parts = {word: match.groups("00:00") for word, match in matches.items() if match}
    iso_date, iso_time, readings = cache(_iso_date), cache(_iso_time), []
    for form in _DAY_FORMS if len(parts) == len(matches) else ():
        with suppress(ValueError):
            iso = {word: iso_date(form, day) + iso_time(at) for word, (day, at) in parts.items()}
            if all(moment.endswith("T00:00:00") for moment in iso.values()):
                iso = {word: moment.removesuffix("T00:00:00") for word, moment in iso.items()}
            if iso not in readings:
                readings.append(iso)
    return readings


def _iso_date(form: str, day: str) -> str:
    return date.strptime(day, form).isoformat()


def _iso_time(clock: str) -> str:
    for form in _TIME_FORMS if clock[1] == ":" or clock[-1] in "mM" else ():
        with suppress(ValueError):
            return f"T{time.strptime(clock, form)}"
    return f"T{time.fromisoformat(clock.replace(' UTC', 'Z'))}"
