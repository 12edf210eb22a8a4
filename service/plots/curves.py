"""A fit's spectrum, and its cost as it ran."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from algorithms.core.arrays import Floats
from algorithms.methods.method import AnyMethod
from service.plots.style import (
    BLUE,
    COLORS,
    GREY,
    INK,
    RED,
    count_along,
    label_log_scale,
    words,
)
from service.plots.subject import Subject

_MOST_BARS = 64
_MOST_MARKERS = 40
_LOG_SCALE_RATIO = 20


def draw_scree(figure: Figure, subject: Subject) -> str:
    fields = subject.fields
    spectrum = fields["spectrum"] if "spectrum" in fields else fields["eigenvalues"]
    kept, knee = fields["embedding"].shape[1], fields.get("knee")
    numbers = np.arange(1, len(spectrum) + 1)
    shares, of_what = _shares(subject, spectrum)
    cumulative = np.cumsum(shares)

    figure.set_size_inches(9, 4)
    each, summed = figure.subplots(1, 2, sharex=True)
    if len(spectrum) <= _MOST_BARS:
        each.bar(numbers, spectrum, color=[BLUE if n <= kept else GREY for n in numbers])
        each.set_xlim(0.1, len(spectrum) + 0.9)
        count_along(each.xaxis)
    else:
        each.plot(numbers, spectrum, color=BLUE)
        each.set_xscale("log")
        label_log_scale(each.xaxis)
    each.set(xlabel="Component", ylabel="Eigenvalue", ylim=(0, None))
    summed.plot(numbers, cumulative, color=BLUE, **markers(len(numbers)))
    summed.plot(
        kept,
        cumulative[kept - 1],
        "D",
        color=INK,
        label=f"{kept:,} kept: {cumulative[kept - 1]:.1%}",
    )
    summed.set(xlabel="Components", ylabel=f"Cumulative share{of_what}", ylim=(0, 1.04))
    summed.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in (each, summed):
        axes.grid(axis="y")
        if knee is not None:
            axes.axvline(knee + 0.5, color=RED, linestyle="--", label=f"knee after {knee:,}")
    summed.legend(loc="best")
    return "scree plot"


def _shares(subject: Subject, spectrum: Floats) -> tuple[Floats, str]:
    """A spectrum may lack its tail, so its own sum is the total only as a last resort."""
    if not spectrum.any():
        return spectrum, ""
    if (ratios := subject.fields.get("explained_variance_ratio")) is not None:
        return spectrum / spectrum[0] * ratios[0], ""
    n_columns = subject.link.prepared.n_columns
    n_rows = len(subject.fields["embedding"])
    whole = "spectrum" in subject.fields and len(spectrum) >= min(n_rows, n_columns)
    return spectrum / spectrum.sum(), "" if whole else f" of these {len(spectrum):,}"


def draw_costs(figure: Figure, subject: Subject) -> str:
    method, iterations = subject.job.method, subject.fields["cost_iterations"]
    costs = subject.fields["costs"]
    others = {
        each.name: subject.fields[each.name]
        for each in method.fields
        if each.axes == ("iteration",) and each.type == "number" and each.name != "costs"
    }
    figure.set_figheight(4.2)
    axes = figure.subplots()
    axes.plot(iterations, costs, color=BLUE, label="True cost", **markers(len(costs)))
    for color, (name, curve) in zip(COLORS[1:], others.items(), strict=False):
        axes.plot(iterations, curve, "--", color=color, label=words(name).removesuffix("s"))
    if others:
        axes.legend(loc="upper right")
    label_costs(axes, method, np.concatenate([costs, *others.values()]))
    return f"cost {costs[-1]:,.6g} after iteration {iterations[-1]:,}" if len(costs) else "no steps"


def label_costs(axes: Axes, method: AnyMethod, costs: Floats) -> None:
    axes.set(xlabel="Iteration", ylabel=cost_name(method))
    axes.grid()
    count_along(axes.xaxis)
    if spans_decades(costs):
        axes.set_yscale("log")
        label_log_scale(axes.yaxis)


def cost_name(method: AnyMethod) -> str:
    return method.result_fields["costs"].title


def spans_decades(values: Floats) -> bool:
    return bool(len(values) and 0 < _LOG_SCALE_RATIO * values.min() < values.max())


def markers(count: int) -> dict[str, Any]:
    return {"marker": "o", "markersize": 4} if count <= _MOST_MARKERS else {}
