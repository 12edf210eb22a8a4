"""A map of the rows, with an arrow for each column that its axes follow.

Gabriel (1971), "The biplot graphic display of matrices with application to principal component
analysis", Biometrika 58(3).
"""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from algorithms.core.arrays import Floats, Integers
from algorithms.core.errors import InputError
from algorithms.explanation.correlations import named_correlations
from service.plots.coloring import choose_coloring
from service.plots.coordinates import component_labels
from service.plots.points import PLATE, add_axes, add_color_legend, draw_points, name_rows
from service.plots.style import BLUE, GREY, plain
from service.plots.subject import Subject

_ARROW = "#a01c28"
# The frame reaches this far beyond the longest arrow, which leaves room for the names.
_ROOM = 1.3
# Of a name, in a frame from -1 to 1.
_LINE, _HALF_CHARACTER = 0.055, 0.0132
# Columns whose correlations agree to so many decimals, as copies' do, share one arrow.
_DECIMALS = 6


def draw_biplot(figure: Figure, subject: Subject) -> str:
    embedding, count = subject.fields["embedding"], subject.options.count
    width = embedding.shape[1]
    chosen = subject.options.chosen_axes(width, range(min(width, 2)), "components")
    if len(chosen) > 2:
        raise InputError("A biplot is drawn on one or two components, such as 1,2.", "/axes")
    every_name, correlations = named_correlations(subject.job)
    longest, sharers = _longest_arrows(correlations[:, chosen], count)
    names = [
        plain(every_name[at], 40) + (f" and {n_sharers - 1:,} more" if n_sharers > 1 else "")
        for at, n_sharers in zip(longest, sharers, strict=True)
    ]
    tips, labels = correlations[longest][:, chosen], component_labels(subject, chosen)
    if len(chosen) == 1:
        _draw_bars(figure, names, tips[:, 0], labels[0])
    else:
        _draw_map(figure, subject, embedding[:, chosen], labels, names, tips)
    if not every_name:
        return "distances have no columns to draw"
    if sharers.sum() == len(every_name):
        return "biplot"
    return f"biplot of {sharers.sum():,} of {len(every_name):,} columns"


def _longest_arrows(tips: Floats, count: int) -> tuple[Integers, Integers]:
    """The first column of each, and how many columns share it."""
    _, firsts, sharers = np.unique(
        tips.round(_DECIMALS), axis=0, return_index=True, return_counts=True
    )
    lengths = np.linalg.norm(tips[firsts], axis=1)
    longest = np.lexsort((firsts, -lengths))[: min(count, np.count_nonzero(lengths))]
    return firsts[longest], sharers[longest]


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
    add_color_legend(figure, entries, coloring)


def _as_correlation(centre: float, unit: float) -> tuple[Any, Any]:
    return (lambda place: (place - centre) / unit, lambda r: centre + r * unit)


def _draw_arrows(
    axes: Any, centre: Floats, arrows: Floats, reach: Floats, names: list[str]
) -> None:
    head = {"arrowstyle": "-|>", "color": _ARROW, "linewidth": 1.2, "shrinkA": 0, "shrinkB": 0}
    style = {"ha": "center", "va": "center", "size": 8, "color": _ARROW, "zorder": 5, **PLATE}
    spots = centre + _place_names(arrows / reach, names) * reach
    for tip, spot, name in zip(centre + arrows, spots, names, strict=True):
        axes.annotate("", tip, centre, arrowprops=head)
        axes.plot(*np.column_stack([tip, spot]), ":", color=_ARROW, linewidth=0.5)
        axes.annotate(name, tip, spot, **style).set_in_layout(False)


def _place_names(tips: Floats, names: list[str]) -> Floats:
    """In a frame from -1 to 1: just beyond each tip, or on the nearest line that is free there.

    A name also moves a few lines rather than hide the tip of an arrow.
    """
    half_widths = _HALF_CHARACTER * np.array([len(name) + 1 for name in names])
    lines = np.arange(-1 + _LINE, 1 - _LINE / 2, _LINE / 4)
    spots = np.empty_like(tips)
    for index, ((x, y), half_width) in enumerate(zip(tips, half_widths, strict=True)):
        x = np.clip(x, half_width - 1, 1 - half_width)
        is_beside = np.abs(spots[:index, 0] - x) < half_widths[:index] + half_width
        clashes = (np.abs(lines[:, None] - spots[:index, 1][is_beside]) < 0.9 * _LINE).sum(axis=1)
        detours = np.abs(lines - y - np.copysign(0.8 * _LINE, y))
        tips_beside = tips[np.abs(tips[:, 0] - x) < half_width, 1]
        detours += 3 * _LINE * (np.abs(lines[:, None] - tips_beside) < 0.6 * _LINE).any(axis=1)
        spots[index] = x, lines[np.lexsort((detours, clashes))[0]]
    return spots
