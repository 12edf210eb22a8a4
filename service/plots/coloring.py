"""What the points are coloured by: classes, or a quantity."""

from dataclasses import dataclass

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.errors import InputError
from algorithms.data.labels import NOISE, Labels
from algorithms.data.matrix import Matrix
from algorithms.data.table import Table, name_key
from service.plots.subject import Subject

MOST_NAMED_CLASSES = 30
_MOST_WHOLE_NUMBERS_AS_CLASSES = 12


@dataclass(frozen=True)
class Quantity:
    values: Floats
    name: str


class NoisyClusters(Labels):
    """Clusters, and as the last class the rows that are noise."""


Coloring = Labels | Quantity | None


def choose_coloring(subject: Subject) -> Coloring:
    wanted = subject.options.color
    if subject.clusters is not None:
        return _as_clusters(subject.clusters)
    is_clustering = subject.job.method.output.kind == "clustering"
    own = _as_clusters(subject.fields["labels"]) if is_clustering else None
    rows = subject.job.rows
    if wanted is None:
        return own or _from_labels(rows.labels)

    # The job's own input comes first, and then each earlier one, back to the source.
    inputs = [job.inputs for job in reversed(subject.job.chain)]
    columns = [each.summary.column_names() for each in inputs]
    side = [*([rows.labels.name] if rows.labels else []), *rows.annotations]
    names, key = [*side, *(name for each in columns for name in each)], name_key(wanted)
    if found := [name for name in names if name_key(name) == key]:
        name = wanted if wanted in found else found[0]
        if rows.labels and name == rows.labels.name:
            return _from_labels(rows.labels)
        if name in rows.annotations:
            return _from_values(rows.annotations[name], name)
        owner = next(index for index, each in enumerate(columns) if name in each)
        return _from_column(inputs[owner].data.table, rows, columns[owner].index(name), name)
    if key == "none":
        return None
    if key == "label" and rows.labels:
        return _from_labels(rows.labels)
    if key == "cluster" and own:
        return own
    if key.isdecimal() and int(key) < len(columns[0]):
        return _from_column(inputs[0].data.table, rows, int(key), columns[0][int(key)])
    shown = [*side, *columns[-1]]
    listed = "".join(f"{name[:40]!r}, " for name in shown[:10]) + "…, " * (len(shown) > 10)
    raise InputError(
        f"There is nothing named {wanted[:100]!r} to colour by. Use {listed}a column's index from "
        f"0 to {len(columns[0]) - 1:,}, a clustering job's id, or none.",
        "/color",
    )


def _from_column(table: Table, rows: Table, column: int, name: str) -> Coloring:
    """A column of a table further up the chain, for those of its rows that are drawn."""
    values = Matrix(table.matrix.values[:, [column]]).dense()[:, 0]
    return _from_values(values[np.searchsorted(table.source_indices, rows.source_indices)], name)


def _from_values(values: Array, name: str) -> Coloring:
    if values.dtype.kind not in "iuf":
        return _from_labels(Labels.of(values, name))
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) <= _MOST_WHOLE_NUMBERS_AS_CLASSES and not np.any(distinct % 1):
        return Labels.of(values, name)
    return Quantity(values.astype(np.float64), name)


def _from_labels(labels: Labels | None) -> Coloring:
    """Too many numbers to list, such as ages or positions, are better read from a colour bar."""
    if labels is None or len(labels.classes) <= MOST_NAMED_CLASSES:
        return labels
    if any(isinstance(each, str) for each in labels.classes):
        return labels
    return Quantity(np.array([*labels.classes, np.nan], np.float64)[labels.codes], labels.name)


def _as_clusters(codes: Integers) -> Labels:
    # Empty clusters keep their place, so that a cluster has one colour in every plot.
    count, is_noise = max(int(codes.max()) + 1, 0), codes == NOISE
    codes = np.where(is_noise, count, codes.clip(-1))
    if is_noise.any():
        return NoisyClusters([*range(count), "noise"], codes, "cluster")
    return Labels(list(range(count)), codes, "cluster")
