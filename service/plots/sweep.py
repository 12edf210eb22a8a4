"""A sweep's scores, and its costs as curves and as a surface."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from algorithms.core.arrays import Floats
from algorithms.operations.sweep import SweepSpec
from service.plots.curves import cost_name, label_costs, markers, spans_decades
from service.plots.points import add_axes
from service.plots.style import (
    BLUE,
    INK,
    RAMP,
    RED,
    add_legend,
    class_colors,
    count_along,
    label_log_scale,
    plain,
    words,
)
from service.plots.subject import Subject

_MOST_LISTED = 10
_SURFACE_STEPS = 60


@dataclass(frozen=True)
class _Values:
    """The values tried, placed along an axis: numbers at themselves, anything else in turn."""

    parameter: str
    names: list[str]
    places: Floats
    numeric: bool

    @classmethod
    def of(cls, subject: Subject) -> _Values:
        assert isinstance(subject.job.spec, SweepSpec)
        values = subject.fields["values"]
        numeric = all(type(value) in (int, float) for value in values)
        places = np.array(values if numeric else range(len(values)), np.float64)
        names = [plain("default" if value is None else value, 18) for value in values]
        return cls(subject.job.spec.parameter, names, places, numeric)

    @property
    def order(self) -> list[int]:
        return sorted(range(len(self.names)), key=self.places.__getitem__)

    @property
    def grow_by_factors(self) -> bool:
        return spans_decades(self.places) and bool(4 * np.median(self.places) < self.places.max())

    def mark(self, axis: Axis, most: int = _MOST_LISTED) -> None:
        if not self.numeric:
            every = slice(None, None, math.ceil(len(self.names) / most))
            axis.set_ticks(self.places[every], self.names[every])
        elif not np.any(self.places % 1):
            count_along(axis)


def draw_scores(figure: Figure, subject: Subject) -> str:
    values, fields = _Values.of(subject), subject.fields
    scores = np.array(fields["scores"], np.float64)
    best = fields["values"].index(fields["recommended"])
    figure.set_figheight(4.2)
    axes = figure.subplots()
    line = "o-" if values.numeric else "o"
    axes.plot(values.places[values.order], scores[values.order], line, color=BLUE, markersize=5)
    ring: dict[str, Any] = {"markersize": 13, "fillstyle": "none", "markeredgewidth": 2}
    label = f"recommended: {values.names[best]}"
    axes.plot(values.places[best], scores[best], "o", color=RED, label=label, **ring)
    if len(failed := values.places[np.isnan(scores)]):
        floor = axes.get_xaxis_transform()
        axes.plot(failed, [0.03] * len(failed), "x", color=INK, transform=floor, label="failed")
    criterion = fields["criterion"].removesuffix("_knee")
    is_abbreviation = len(criterion) <= 3
    axes.set_xlabel(values.parameter)
    axes.set_ylabel(criterion.upper() if is_abbreviation else words(criterion))
    axes.margins(0.06, 0.1)
    axes.grid()
    axes.legend(loc="best")
    if values.numeric and values.grow_by_factors:
        axes.set_xscale("log")
        label_log_scale(axes.xaxis)
    else:
        values.mark(axes.xaxis)
    if not values.numeric and sum(map(len, values.names)) > 60:
        figure.autofmt_xdate()
    return f"score against {values.parameter}"


def draw_sweep_costs(figure: Figure, subject: Subject) -> str:
    values, curves = _Values.of(subject), _curves(subject)
    figure.set_figheight(4.5)
    axes = figure.subplots()
    listed = len(values.names) <= _MOST_LISTED
    ramp = ScalarMappable(Normalize(values.places.min(), values.places.max()), colormaps[RAMP])
    colors = class_colors(len(values.names)) if listed else ramp.to_rgba(values.places)
    entries = []
    for index, (iterations, costs) in curves.items():
        style = markers(len(costs)) if listed or len(costs) == 1 else {}
        (line,) = axes.plot(iterations, costs, color=colors[index], **style)
        entries.append((line, values.names[index]))
    if not listed:
        bar = figure.colorbar(ramp, ax=axes, label=values.parameter)
        values.mark(bar.ax.yaxis)
    elif entries:
        add_legend(figure, entries, values.parameter)
    label_costs(axes, subject.job.method, np.concatenate(subject.fields["costs"]))
    return f"cost for each {values.parameter}"


def draw_surface(figure: Figure, subject: Subject) -> str:
    values, curves = _Values.of(subject), _curves(subject)
    figure.set_size_inches(7.5, 6)
    axes = add_axes(figure, ["Iteration", values.parameter, cost_name(subject.job.method)])
    steps = np.unique(np.concatenate(subject.fields["cost_iterations"]))
    steps = steps[np.linspace(0, len(steps) - 1, min(len(steps), _SURFACE_STEPS), dtype=int)]
    places = values.places[list(curves)]
    # A run that stopped early stays at its last cost.
    heights = np.array([np.interp(steps, *curve) for curve in curves.values()])
    if values.numeric and min(len(places), len(steps)) > 1:
        look = {"cmap": RAMP, "edgecolor": "#ffffff55", "linewidth": 0.3}
        grid = np.meshgrid(steps, places)
        axes.plot_surface(*grid, heights, rcount=_SURFACE_STEPS, ccount=_SURFACE_STEPS, **look)
    else:  # nothing lies between these values
        colors = class_colors(len(values.names))
        for index, place, costs in zip(curves, places, heights, strict=True):
            along = np.full(len(steps), place)
            axes.plot(steps, along, costs, color=colors[index], **markers(len(steps)))
    count_along(axes.xaxis)
    values.mark(axes.yaxis, most=6)
    axes.view_init(elev=24, azim=-50)
    axes.invert_yaxis()  # costs mostly fall along both axes, so the slope faces the reader
    return f"cost by iteration and {values.parameter}"


def _curves(subject: Subject) -> dict[int, tuple[list[int], list[float]]]:
    """The iterations and costs of each value that has some, in the order of the axis."""
    iterations, costs = subject.fields["cost_iterations"], subject.fields["costs"]
    return {i: (iterations[i], costs[i]) for i in _Values.of(subject).order if len(costs[i])}
