"""Class labels: which column holds them, and one spelling for each class."""

import math
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.data.labels import Labels
from algorithms.data.names import name_key
from service.readers.columns.dates import looks_like_dates
from service.readers.columns.names import is_label_name
from service.readers.columns.notation import is_truth
from service.readers.grid import all_differ, is_whole, spell
from service.readers.reading import ReadContext, quote


def guess_label(columns: dict[str, Array]) -> str | None:
    """The column that is named as labels; failing that, the only one that could be classes."""
    for name, values in columns.items():
        if is_label_name(name) and (values.dtype == object or is_whole(values)):
            return name
    names = [name for name, values in columns.items() if could_be_classes(values)]
    if len(names) > 1:  # a column that never changes divides nothing into classes
        names = [name for name in names if len(set(columns[name]) - {None}) > 1]
    return names[0] if len(names) == 1 else None


def could_be_classes(values: Array) -> bool:
    """Whether this is text that repeats, other than dates or true and false."""
    if values.dtype != object or all_differ(values) or looks_like_dates(values):
        return False
    classes = set(values) - {None}
    return len(classes) <= max(20, len(values) / 2) and not all(map(is_truth, classes))


def make_labels(
    values: Array, name: str, context: ReadContext, *, declared: bool = False
) -> Labels:
    """Classes that the file has `declared` are spelled as they are meant."""
    labels = Labels.of(values, name) if declared else _one_spelling_each(values, name)
    if (unlabelled := np.flatnonzero(labels.codes < 0)).size:
        context.warn(
            f"{len(unlabelled):,} row(s) have no label, from row {unlabelled[0] + 1} on: an empty "
            "cell or NA is not a class."
        )
    _warn_of_slips(labels, context)
    return labels


def _warn_of_slips(labels: Labels, context: ReadContext) -> None:
    """A class of one row may be another with a stray mark, or the end of a file cut short."""
    counts = np.bincount(labels.codes + 1, minlength=len(labels.classes) + 1)[1:].tolist()
    sizes = dict(zip(labels.classes, counts, strict=True))
    usual = [name for name, size in sizes.items() if size > 2 and isinstance(name, str)]
    for code, name in enumerate(labels.classes):
        if sizes[name] > 1 or not isinstance(name, str):
            continue
        meant = name.rstrip(".,;")
        if code == labels.codes[-1]:
            meant = next((other for other in usual if other.startswith(name)), meant)
        if sizes.get(meant, 0) > 2:
            context.warn(
                f"Only row {int((labels.codes == code).argmax()) + 1} has the label {quote(name)}, "
                f"which was read as a class of its own. Correct it if it means {quote(meant)}."
            )
            return


def _one_spelling_each(values: Array, name: str) -> Labels:
    if values.dtype.kind in "iu":  # which spares a pass in Python
        classes, codes = np.unique(values, return_inverse=True)
        return Labels(classes.tolist(), codes.astype(np.int32), name)
    listed = values.tolist()
    distinct = dict.fromkeys(listed)
    for value in distinct:
        if isinstance(value, float) and math.isinf(value):
            raise InputError(
                f"The label of row {listed.index(value) + 1} is infinite. Correct it, or leave "
                "it empty.",
                "/labels",
            )
    if not any(isinstance(value, str) for value in distinct):
        return Labels.of(listed, name)
    tidy = {value: _tidy(value) for value in distinct}
    first_spelling: dict[str, Any] = {}
    # Among names, such as the words of a vocabulary, The and the are two.
    are_names = len(tidy) > max(3, 0.9 * len(listed))
    for value, text in () if are_names else tidy.items():
        other = first_spelling.setdefault(name_key(text or ""), value)
        if tidy[other] != text:
            raise InputError(
                f"The labels {quote(tidy[other])} (row {listed.index(other) + 1}) and "
                f"{quote(text)} (row {listed.index(value) + 1}) in {quote(name)} differ only in "
                "case. Spell them alike if they are one class, or rename one if they are two.",
                "/labels",
            )
    spellings = Labels.of(list(tidy.values()), name)
    code_of = dict(zip(tidy, spellings.codes.tolist(), strict=True))
    return replace(spellings, codes=np.fromiter(map(code_of.get, listed), np.int32, len(listed)))


def _tidy(value: Any) -> str | None:
    if value is None or value != value:
        return None
    text = value if isinstance(value, str) else spell(value)
    return unicodedata.normalize("NFKC", text).strip() or None
