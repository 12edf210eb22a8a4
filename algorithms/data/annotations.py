"""What the columns beside a matrix hold: numbers, categories, dates or free text."""

import re
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Floats
from algorithms.data.summary import SideRole
from algorithms.data.table import Table

MOST_CATEGORIES = 1000
# Beyond this many different values, a column must repeat them to count as categories.
_FEW_VALUES = 10
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SECONDS_PER_DAY = 86_400


def side_roles(table: Table) -> dict[str, SideRole]:
    """The role of the label and of each annotation, by name."""
    roles = {}
    if labels := table.labels:
        roles[labels.name] = SideRole("label", len(labels.classes) + int(labels.codes.min() < 0))
    for name, values in table.annotations.items():
        role = _role(values, names_rows=name == table.row_names)
        roles[name] = role._replace(is_dropped=name in table.dropped)
    return roles


def as_days(values: Array) -> Floats:
    """ISO 8601 dates as days since 1970-01-01, or NaN. Raises `ValueError` for other text."""
    cells = values.tolist()
    days = {cell: _days(cell) for cell in set(cells) if is_known(cell)}
    return np.array([days.get(cell, np.nan) for cell in cells], np.float64)


def as_date(days: float) -> str:
    """The ISO 8601 date of a day that `as_days` has counted."""
    return str(np.datetime64(int(np.floor(days)), "D"))


def is_known(cell: Any) -> bool:
    return cell is not None and cell == cell


def _role(values: Array, names_rows: bool) -> SideRole:
    if values.dtype.kind in "iuf":
        return SideRole("numbers", 1)
    distinct = set(values.tolist())
    known = [cell for cell in distinct if is_known(cell)]
    if known and _are_dates(known):
        return SideRole("dates", 1)
    count, n_filled = len(known), len(values)
    if None in distinct:
        n_filled -= int(np.count_nonzero(np.equal(values, np.array(None))))
    never_repeats = count == n_filled > 2
    seldom_repeats = count > max(_FEW_VALUES, min(n_filled // 2, MOST_CATEGORIES))
    is_text = names_rows or never_repeats or seldom_repeats
    return SideRole("text" if is_text else "categories", count + (count < len(distinct)))


def _are_dates(cells: Collection[Any]) -> bool:
    try:
        for cell in cells:
            _days(cell)
    except ValueError:
        return False
    return True


def _days(cell: Any) -> float:
    if not (isinstance(cell, str) and _ISO_DATE.match(cell)):
        raise ValueError(f"{str(cell)[:40]!r} is not a date such as 2024-12-31")
    moment = datetime.fromisoformat(cell)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / _SECONDS_PER_DAY
