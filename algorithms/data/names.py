"""Comparing the names of columns and classes, and keeping them apart."""

import unicodedata
from collections import Counter
from collections.abc import Iterable


def name_key(name: str) -> str:
    """Names that differ only by case, padding or Unicode form have the same key."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def numbered_names(count: int) -> list[str]:
    """For columns that have none of their own: x1, x2, …"""
    return [f"x{number}" for number in range(1, count + 1)]


def unique_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """A name that came before gets a suffix, as in x_2. Empty names stay empty."""
    used, copies, unique = set(taken), Counter[str](), []
    for given in names:
        name = given
        while name and name in used:
            copies[given] += 1
            name = f"{given}_{copies[given] + 1}"
        used.add(name)
        unique.append(name)
    return unique
