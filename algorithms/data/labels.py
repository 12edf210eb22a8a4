"""The rows' classes."""

from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from algorithms.core.arrays import Integers
from algorithms.core.errors import InputError

Label = str | int | float

NOISE = -1
"""What a clustering gives a row that belongs to no cluster."""


@dataclass(frozen=True, eq=False)
class Labels:
    """Each row's class, as an index into the sorted `classes`; -1 for a row without one."""

    classes: list[Label]
    codes: Integers
    name: str = "label"

    @classmethod
    def of(cls, values: Any, name: str = "label") -> Labels:
        """From one label a row, where None and NaN mean no label."""
        try:
            listed = values.tolist() if hasattr(values, "tolist") else list(values)
            distinct = {value for value in set(listed) if value is not None and value == value}
            ordered = sorted(distinct, key=lambda value: (isinstance(value, str), value))
        except TypeError:
            raise InputError(
                "The labels must be a flat list, with one number or text for each row.", "/labels"
            ) from None
        code_of = {value: code for code, value in enumerate(ordered)}
        codes = np.fromiter(map(code_of.get, listed, repeat(-1)), np.int32, len(listed))
        whole = all(isinstance(value, float) and value.is_integer() for value in ordered)
        return cls([int(value) for value in ordered] if whole else ordered, codes, name)

    def take(self, rows: slice | Integers) -> Labels:
        """The labels of those rows, without the classes that none of them has."""
        codes = self.codes[rows]
        present = np.unique(codes[codes >= 0])
        renumbered = np.where(codes < 0, -1, np.searchsorted(present, codes)).astype(np.int32)
        return Labels([self.classes[code] for code in present], renumbered, self.name)

    def values(self) -> list[Label | None]:
        lookup = [*self.classes, None]
        return [lookup[code] for code in self.codes.tolist()]
