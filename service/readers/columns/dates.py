"""Dates as people write them, turned into ISO 8601."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, time
from functools import partial

from algorithms.core.arrays import Array
from service.readers.grid import text_array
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
    times = _parse_all({clock for _, clock in parts.values()}, _iso_time)
    if len(parts) < len(matches) or not times:
        return []
    if set(times.values()) == {"T00:00:00"}:
        times = dict.fromkeys(times, "")
    readings, days = [], {day for day, _ in parts.values()}
    for form in _DAY_FORMS:
        if iso := _parse_all(days, partial(_iso_date, form)):
            reading = {word: iso[day] + times[clock] for word, (day, clock) in parts.items()}
            if reading not in readings:
                readings.append(reading)
    return readings


def _parse_all(texts: Iterable[str], parse: Callable[[str], str]) -> dict[str, str]:
    with suppress(ValueError):
        return {text: parse(text) for text in texts}
    return {}


def _iso_date(form: str, day: str) -> str:
    return date.strptime(day, form).isoformat()


def _iso_time(clock: str) -> str:
    for form in _TIME_FORMS if clock[1] == ":" or clock[-1] in "mM" else ():
        with suppress(ValueError):
            return f"T{time.strptime(clock, form)}"
    return f"T{time.fromisoformat(clock.replace(' UTC', 'Z'))}"
