"""The groups of a job's rows that a profile compares, and the most typical rows of each."""

from collections.abc import Mapping, Sequence

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.errors import InputError
from algorithms.data.annotations import MOST_CATEGORIES
from algorithms.data.labels import Labels
from algorithms.data.matrix import Matrix
from algorithms.data.names import name_key
from algorithms.data.summary import SideRole
from algorithms.model.run import Run
from algorithms.numerics.centroids import group_means, squared_distances_to
from algorithms.preparation.selection import NameIndex

N_TYPICAL_ROWS = 5


def cluster_groups(run: Run) -> Labels:
    """The clusters that have rows. Noise is in no group."""
    labels = run.fields["labels"]
    return Labels(list(range(int(labels.max()) + 1)), labels, "").take(slice(None))


def subset_groups(run: Run, subset: Sequence[int]) -> Labels:
    """One group, of the rows with these indices in the source."""
    is_chosen = np.isin(run.rows.source_indices, subset)
    if not is_chosen.any():
        raise InputError(
            "None of the rows in subset is among the job's. It holds indices in the chain's "
            "source, from 0.",
            "/subset",
        )
    return Labels(["subset"], is_chosen.astype(np.int32) - 1, "")


def column_groups(run: Run, by: str) -> Labels:
    """A group for each value of the label or of an annotation. A row without one is in none."""
    rows = run.rows
    name = grouping_column(by, run.source.roles)
    if rows.labels and name == rows.labels.name:
        groups = rows.labels
    else:
        groups = Labels.of(rows.annotations[name], name)
    if len(groups.classes) > MOST_CATEGORIES:
        raise InputError(
            f"{name!r} has {len(groups.classes):,} different values, and a profile compares at "
            f"most {MOST_CATEGORIES:,}. Use a column of categories.",
            "/by",
        )
    return groups


def grouping_column(by: str, roles: Mapping[str, SideRole]) -> str:
    """The name of the column that `by` stands for."""
    names, labels = list(roles), [name for name, role in roles.items() if role.kind == "label"]
    if labels and name_key(by) == "label" and by not in roles:
        return labels[0]
    if (index := NameIndex(names).find(by)) is not None:
        return names[index]
    offered = ", ".join(repr(name[:60]) for name in names[:20])
    raise InputError(
        f"by is {by[:100]!r}, but must name the label or an annotation, and the data has "
        f"{offered or 'neither'}. The upload options label and drop set a numeric column aside.",
        "/by",
    )


def typical_rows(run: Run, groups: Labels) -> list[Integers]:
    """For each group, the rows nearest its middle, as indices in the source, nearest first."""
    members = np.flatnonzero(groups.codes >= 0)
    remoteness = _remoteness(run, groups)[members]
    ranked = members[np.lexsort((remoteness, groups.codes[members]))]
    starts = np.searchsorted(groups.codes[ranked], np.arange(1, len(groups.classes)))
    return [each[:N_TYPICAL_ROWS] for each in np.split(run.rows.source_indices[ranked], starts)]


def _remoteness(run: Run, groups: Labels) -> Floats:
    """In the job's embedding, or else among the rows as its method got them."""
    codes, count = groups.codes % (len(groups.classes) + 1), len(groups.classes) + 1
    if "embedding" in run.fields:
        matrix = Matrix(run.fields["embedding"])
    else:
        matrix = run.prepared.matrix
        if run.prepared.kind == "distances":
            return group_means(matrix, codes, count)[codes, np.arange(len(codes))]
    return squared_distances_to(matrix, group_means(matrix, codes, count), codes)
