"""What the points are coloured by: classes, or a quantity."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.errors import InputError
from algorithms.data.dataset import Dataset
from algorithms.data.labels import NOISE, Label, Labels
from algorithms.data.matrix import Matrix
from algorithms.data.names import name_key
from algorithms.data.table import Table
from algorithms.model.chain import Link
from algorithms.model.rows import clusters_on
from algorithms.model.run import Data, Run
from algorithms.preparation.selection import NameIndex
from algorithms.preparation.steps import Prepare
from service.plots.subject import Subject

MOST_NAMED_CLASSES = 30
_MOST_WHOLE_NUMBERS_AS_CLASSES = 12


@dataclass(frozen=True)
class Quantity:
    values: Floats
    name: str


class NoisyClusters(Labels):
    """Clusters, and as the last class the rows that are noise."""


type Coloring = Labels | Quantity | None


class _Columns(NamedTuple):
    """Those of a table up the chain."""

    data: Data
    names: list[str]
    link: Link | None = None
    """The fit that prepared them."""


def choose_coloring(subject: Subject) -> Coloring:
    job = subject.job
    if subject.clustering:
        return _as_clusters(clusters_on(job, subject.clustering))
    is_clustering = job.method.output.kind == "clustering"
    own = _as_clusters(subject.fields["labels"]) if is_clustering else None
    if subject.options.color is None:
        return own or _from_labels(job.rows.labels)
    # The job's own input comes first, and then each earlier one, back to the source.
    inputs = [
        _Columns(
            each.inputs.data,
            each.inputs.summary.column_names(),
            each.stages[0].link if each.stages else None,
        )
        for each in reversed(job.chain)
    ]
    return _by_name(subject.options.color, job.rows, inputs, own)


def color_dataset(
    dataset: Dataset, rows: Table, wanted: str | None, clustering: Run | None
) -> Coloring:
    """For some of its rows."""
    if clustering:
        return _as_clusters(clusters_on(dataset, clustering)[rows.source_indices])
    if wanted is None:
        return _from_labels(rows.labels)
    return _by_name(wanted, rows, [_Columns(dataset, dataset.summary.column_names())], None)


def _by_name(wanted: str, rows: Table, inputs: list[_Columns], own: Labels | None) -> Coloring:
    side = rows.side_names
    names, key = [*side, *(name for each in inputs for name in each.names)], name_key(wanted)
    if (index := NameIndex(names).find(wanted)) is not None:
        name = names[index]
        if rows.labels and name == rows.labels.name:
            return _from_labels(rows.labels)
        if name in rows.annotations:
            return _from_values(rows.annotations[name], name)
        owner = next(each for each in inputs if name in each.names)
        return _from_column(owner, owner.names.index(name), rows)
    if key == "none":
        return None
    if key == "label" and rows.labels:
        return _from_labels(rows.labels)
    if key == "cluster" and own:
        return own
    if key.isdecimal() and int(key) < len(inputs[0].names):
        return _from_column(inputs[0], int(key), rows)
    shown = [*side, *inputs[-1].names]
    listed = "".join(f"{name[:40]!r}, " for name in shown[:10]) + "…, " * (len(shown) > 10)
    raise InputError(
        f"There is nothing named {wanted[:100]!r} to colour by. Use {listed}a column's index from "
        f"0 to {len(inputs[0].names) - 1:,}, a clustering, or none.",
        "/color",
    )


def _from_column(columns: _Columns, column: int, rows: Table) -> Coloring:
    """For the rows that are drawn, and normalised and logged where the fit did that."""
    table, name, link = columns.data.table, columns.names[column], columns.link
    places = np.searchsorted(table.source_indices, rows.source_indices)
    values = Matrix(table.matrix.values[:, [column]]).dense()[places, 0]
    if link is None or not _is_rescaled(name, link.options.prepare):
        return _from_values(values, name)
    steps = link.options.prepare
    drawn = table if len(places) == table.matrix.shape[0] else table.take(places)
    scale = ", ".join(["normalised"] * bool(steps.normalize) + ["log1p"] * steps.log1p)
    return Quantity(link.preparation.on_scale(values, drawn), f"{name} ({scale})")


def _is_rescaled(name: str, steps: Prepare) -> bool:
    """A column that `top_variable` leaves out is still on the scale of those that it keeps."""
    is_chosen = steps.columns is None or NameIndex(steps.columns).find(name) is not None
    return is_chosen and bool(steps.normalize or steps.log1p)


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
    numbers: list[Label] = list(range(int(codes.max()) + 1))
    if (is_noise := codes == NOISE).any():
        codes = np.where(is_noise, len(numbers), codes.clip(-1))
        return NoisyClusters([*numbers, "noise"], codes, "cluster")
    return Labels(numbers, codes.clip(-1), "cluster")
