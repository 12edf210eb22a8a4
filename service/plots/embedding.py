"""The map of a job's rows."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from algorithms.core.arrays import Floats
from algorithms.core.errors import InputError
from algorithms.data.labels import Labels
from service.plots import clusters
from service.plots.coloring import MOST_NAMED_CLASSES, Coloring, choose_coloring
from service.plots.coordinates import choose_coordinates
from service.plots.points import (
    CROWD,
    PLATE,
    add_axes,
    add_color_legend,
    draw_points,
    keep_proportions,
    name_classes,
    name_rows,
    write_names,
)
from service.plots.style import plain
from service.plots.subject import Subject

_EASILY_TOLD_APART = 6


def draw_embedding(figure: Figure, subject: Subject) -> str:
    coloring = choose_coloring(subject)
    snapshot = _snapshot(subject)
    coordinates = choose_coordinates(subject, snapshot)
    points, labels, view = coordinates.points, coordinates.labels, coordinates.view

    axes, dimensions = add_axes(figure, labels), len(labels)
    drawn = _in_strips(axes, points, coloring) if dimensions == 1 else points
    entries, own_centers = draw_points(axes, drawn, coloring), None
    if (
        isinstance(view, clusters.Projection)
        and (centers := clusters.project_centers(subject, view)) is not None
    ):
        entries.append(clusters.draw_centers(axes, centers))
        if dimensions == 2:
            by_cluster = _shows_own_clusters(subject, coloring)
            entries += clusters.draw_ellipses(axes, subject, view, points, centers, by_cluster)
            own_centers = centers if by_cluster else None
    if dimensions == 2:
        _write_on_map(axes, subject, points, coloring, own_centers)
    if dimensions > 1:
        keep_proportions(axes, points)
    add_color_legend(figure, entries, coloring)

    noun = "new row" if subject.job.spec.operation == "transform" else "row"
    shown = f"{len(points):,} {noun}{'s' if len(points) > 1 else ''}"
    return shown if snapshot is None else f"{shown} at iteration {subject.options.snapshot:,}"


def _shows_own_clusters(subject: Subject, coloring: Coloring) -> bool:
    if not (isinstance(coloring, Labels) and coloring.name == "cluster"):
        return False
    return np.array_equal(coloring.codes, subject.fields["labels"])


def _snapshot(subject: Subject) -> Floats | None:
    if (iteration := subject.options.snapshot) is None:
        return None
    kept = subject.job.params.get("snapshots") if "snapshots" in subject.fields else []
    if not kept:
        raise InputError(
            "This job kept no snapshots. Where the method has params.snapshots, ask there.",
            "/snapshot",
        )
    if iteration not in kept:
        raise InputError(
            f"There is no snapshot of iteration {iteration}; use {', '.join(map(str, kept))}.",
            "/snapshot",
        )
    snapshot: Floats = subject.fields["snapshots"][kept.index(iteration)]
    return snapshot


def _in_strips(axes: Any, points: Floats, coloring: Coloring) -> Floats:
    """Points on a line would hide each other, so each class gets a strip to spread in."""
    heights = np.random.default_rng(0).uniform(-0.3, 0.3, len(points))
    if isinstance(coloring, Labels) and len(coloring.classes) <= MOST_NAMED_CLASSES:
        codes, strips = np.unique(coloring.codes, return_inverse=True)
        names = [plain(coloring.classes[code], 16) if code >= 0 else "(none)" for code in codes]
        axes.set_yticks(-np.arange(len(names)), names)
        axes.set_ylabel(plain(coloring.name))
        heights -= strips
    else:
        names = [""]
        axes.set(yticks=[], ylabel="Random spread")
    axes.set_ylim(0.4 - len(names), 0.6)
    axes.figure.set_figheight(np.clip(1.6 + 0.5 * len(names), 3, 6))
    return np.column_stack([points[:, 0], heights])


def _write_on_map(
    axes: Any, subject: Subject, points: Floats, coloring: Coloring, centers: Floats | None
) -> None:
    if (
        not name_rows(axes, points, subject.job.rows)
        and isinstance(coloring, Labels)
        and _EASILY_TOLD_APART < len(coloring.classes) <= MOST_NAMED_CLASSES
        and len(points) > CROWD
    ):
        if centers is None:
            name_classes(axes, points, coloring)
        else:  # above the crosses, which would hide them
            names = list(range(len(centers)))
            above = {"xytext": (0, 8), "textcoords": "offset points", "zorder": 5}
            write_names(axes, points, centers, names, 9, **above, **PLATE)
