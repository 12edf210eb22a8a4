"""A map of the rows, with an arrow for each column that its axes follow.

Gabriel (1971), "The biplot graphic display of matrices with application to principal component
analysis", Biometrika 58(3).
"""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from algorithms.core.arrays import Floats
from algorithms.core.errors import InputError
from algorithms.data.labels import Labels
from algorithms.explanation.correlations import named_correlations
from service.plots.coloring import choose_coloring
from service.plots.coordinates import component_labels
from service.plots.points import PLATE, add_axes, draw_points, name_rows
from service.plots.style import BLUE, GREY, add_legend, plain
from service.plots.subject import Subject

_ARROW = "#a01c28"
# The frame reaches this far beyond the longest arrow, which leaves room for the names.
_ROOM = 1.3
_LINES_OF_NAMES = 34


def draw_biplot(figure: Figure, subject: Subject) -> str:
    embedding, count = subject.fields["embedding"], subject.options.count
    width = embedding.shape[1]
    chosen = subject.options.chosen_axes(width, range(min(width, 2)), "components")
    if len(chosen) > 2:
        raise InputError("A biplot is drawn on one or two components, such as 1,2.", "/axes")
    every_name, correlations = named_correlations(subject.job)
    lengths = np.linalg.norm(correlations[:, chosen], axis=1)
    longest = np.argsort(-lengths, kind="stable")[: min(count, np.count_nonzero(lengths))]
    names = [plain(every_name[at], 40) for at in longest]
    tips, labels = correlations[longest][:, chosen], component_labels(subject, chosen)
    if len(chosen) == 1:
        _draw_bars(figure, names, tips[:, 0], labels[0])
    else:
        _draw_map(figure, subject, embedding[:, chosen], labels, names, tips)
    if not every_name:
        return "distances have no columns to draw"
    is_part = len(longest) < len(every_name)
    return "biplot" + f" of {len(longest)} of {len(every_name):,} columns" * is_part


def _draw_bars(figure: Figure, names: list[str], correlations: Floats, label: str) -> None:
    axes = add_axes(figure, [f"Correlation with {label}"])
    axes.barh(-np.arange(len(names)), correlations, color=BLUE)
    axes.set_yticks(-np.arange(len(names)), names)
    axes.set_xlim(-1, 1)
    figure.set_figheight(1.6 + 0.28 * len(names))


def _draw_map(
    figure: Figure,
    subject: Subject,
    points: Floats,
    labels: list[str],
    names: list[str],
    tips: Floats,
) -> None:
    """The rows are read on the lower and left axes, and the arrows on the upper and right."""
    figure.set_size_inches(7.5, 7)
    axes, coloring = add_axes(figure, labels), choose_coloring(subject)
    entries = draw_points(axes, points, coloring)
    name_rows(axes, points, subject.job.rows)
    centre = points.mean(axis=0)
    reach = 1.1 * np.abs(points - centre).max(axis=0)
    reach[reach == 0] = 1
    units = reach / (_ROOM * (np.abs(tips).max(initial=0) or 1))
    axes.set_xlim(centre[0] - reach[0], centre[0] + reach[0])
    axes.set_ylim(centre[1] - reach[1], centre[1] + reach[1])
    axes.axvline(centre[0], color=GREY, linewidth=0.8, zorder=0)
    axes.axhline(centre[1], color=GREY, linewidth=0.8, zorder=0)
    across = axes.secondary_xaxis("top", _as_correlation(centre[0], units[0]), color=_ARROW)
    upright = axes.secondary_yaxis("right", _as_correlation(centre[1], units[1]), color=_ARROW)
    across.set_xlabel("Correlation of a column with the component")
    for scale in (across, upright):
        step = 0.5 if np.abs(tips).max(initial=1) > 0.5 else 0.1
        scale.set_ticks(np.arange(-1, 1.01, step))
    _draw_arrows(axes, centre, tips * units, reach, names)
    if entries:
        add_legend(figure, entries, plain(coloring.name) if isinstance(coloring, Labels) else None)


def _as_correlation(centre: float, unit: float) -> tuple[Any, Any]:
    return (lambda place: (place - centre) / unit, lambda r: centre + r * unit)


def _draw_arrows(
    axes: Any, centre: Floats, arrows: Floats, reach: Floats, names: list[str]
) -> None:
    head = {"arrowstyle": "-|>", "color": _ARROW, "linewidth": 1.2, "shrinkA": 0, "shrinkB": 0}
    leader = {"arrowstyle": "-", "color": _ARROW, "linewidth": 0.4, "linestyle": ":"}
    heights = _spread_out(arrows / reach) * reach[1]
    for arrow, height, name in zip(arrows, heights, names, strict=True):
        axes.annotate("", centre + arrow, centre, arrowprops=head)
        # A name is centred on its arrow's tip, as far as the frame allows.
        limit = max(1 - 0.013 * len(name), 0) * reach[0]
        spot = centre + np.array([np.clip(arrow[0], -limit, limit), height])
        style = {"ha": "center", "va": "center", "size": 8, "color": _ARROW, "zorder": 5, **PLATE}
        axes.annotate(name, centre + arrow, spot, arrowprops=leader, **style).set_in_layout(False)


def _spread_out(tips: Floats) -> Floats:
    """Heights from -1 to 1 for the names: beyond their tips, and a line apart on each side."""
    line = 2 / _LINES_OF_NAMES
    heights: Floats = tips[:, 1] + np.copysign(0.7 * line, tips[:, 1])
    for side in (tips[:, 0] < 0, tips[:, 0] >= 0):
        order = np.flatnonzero(side)[np.argsort(heights[side], kind="stable")]
        steps = min(line, 1.9 / max(len(order), 1)) * np.arange(len(order))
        raised = np.maximum.accumulate(heights[order] - steps)
        heights[order] = np.minimum(raised, 0.96 - steps.max(initial=0)) + steps
    return heights
