"""Class labels: which column holds them, and one spelling for each class."""

import math
import unicodedata
from dataclasses import replace

import numpy as np

from algorithms.core.arrays import Array
from algorithms.core.errors import InputError
from algorithms.data.labels import Labels
from algorithms.data.names import name_key
from algorithms.data.table import Table
from service.readers.columns.dates import looks_like_dates
from service.readers.columns.notation import is_truth
from service.readers.grid import all_differ, is_whole, spell
from service.readers.reading import ReadContext, quote

LABEL_NAMES = ("label", "labels", "class", "target")
_CLASS_NAMES = (*LABEL_NAMES, "cluster", "group", "category", "species", "digit")


def is_label_name(name: str) -> bool:
    return name_key(name) in LABEL_NAMES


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


def warn_of_labels(table: Table, names: dict[int, str], context: ReadContext) -> None:
    """`names` are those of the features to look at."""
    values, n_columns = table.matrix.values, table.matrix.shape[1]
    suspects = [column for column, name in names.items() if is_label_name(name)]
    if not table.labels and context.options.label is None:
        named = [column for column, name in names.items() if name_key(name) in _CLASS_NAMES]
        others = range(0, n_columns, n_columns // 8 + 1)
        are_rare = 2 * sum(_is_like_classes(values[:, at]) for at in others) <= len(others)
        ends = [n_columns - 1, 0] if are_rare else []
        suspects += [column for column in named + ends if _is_like_classes(values[:, column])]
    if suspects and (context.label or context.options.label is None):
        name = names[suspects[0]]
        context.warn(
            f"The column {quote(name)} looks like class labels, but was read as a feature. If it "
            f"is not one, set label={name} or drop={name}."
        )


def _is_like_classes(numbers: Array) -> bool:
    if not (is_whole(numbers[:100]) and is_whole(numbers)):  # the first spares most a full pass
        return False
    classes = np.unique(numbers[~np.isnan(numbers)])
    few = 2 <= len(classes) <= min(30, len(numbers) // 5)
    return bool(few and classes[0] >= -1 and classes[-1] <= 2 * len(classes) + 1)


def make_labels(
    name: str, values: Array, context: ReadContext, *, declared: bool = False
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
    given = Labels.of(values, name)

    def row_of(code: int) -> int:
        return int((given.codes == code).argmax()) + 1

    for code, value in enumerate(given.classes):
        if isinstance(value, float) and math.isinf(value):
            raise InputError(
                f"The label of row {row_of(code)} is infinite. Correct it, or leave it empty.",
                "/labels",
            )
    if not any(isinstance(value, str) for value in given.classes):
        return given
    texts = (value if isinstance(value, str) else spell(value) for value in given.classes)
    tidy = [unicodedata.normalize("NFKC", text).strip() for text in texts]
    # Among names, such as the words of a vocabulary, The and the are two.
    are_names = len(tidy) + (given.codes < 0).any() > max(3, 0.9 * len(values))
    first_spelling: dict[str, int] = {}
    for code, text in enumerate(() if are_names else tidy):
        if tidy[other := first_spelling.setdefault(name_key(text), code)] != text:
            raise InputError(
                f"The labels {quote(tidy[other])} (row {row_of(other)}) and {quote(text)} (row "
                f"{row_of(code)}) in {quote(name)} differ only in case. Spell them alike if they "
                "are one class, or rename one if they are two.",
                "/labels",
            )
    merged = Labels.of([*(text or None for text in tidy), None], name)  # the last is code -1's
    return replace(merged, codes=merged.codes[given.codes])
