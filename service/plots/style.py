"""The look that all plots share, and users' text made fit to draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from algorithms.core.arrays import Floats

type LegendEntry = tuple[Artist, str]
"""A line of a legend."""

# Six of Okabe and Ito's colours, three of Paul Tol's, and black: all stay distinct from each other
# and from the grey under each kind of colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
COLORS = (BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9", RED, "#332288", "#ddcc77", "#882255", "black")
INK, GREY = "#222222", "#d0d0d0"
RAMP = "viridis"

# Matplotlib's own font lacks Chinese, Japanese and Korean. It takes each character that it lacks
# from the first of these that is installed and has it.
_FALLBACK_FONTS = (
    "Noto Sans CJK JP",
    "IPAGothic",
    "WenQuanYi Micro Hei",
    "Hiragino Sans",
    "Arial Unicode MS",
    "Yu Gothic",
    "Microsoft YaHei",
    "Malgun Gothic",
)
_INSTALLED_FONTS = set(get_font_names())

SETTINGS: dict[str, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#666666",
    "axes.formatter.limits": (-4, 7),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "axes3d.depthshade": False,  # fading with depth would change what a colour means
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.figsize": (7, 5),
    "figure.titlesize": 12,
    "font.family": ["sans-serif", *(font for font in _FALLBACK_FONTS if font in _INSTALLED_FONTS)],
    "grid.color": "#e6e6e6",
    "legend.edgecolor": GREY,
    "legend.fontsize": 9,
    "svg.fonttype": "none",  # text stays text, which the viewer can draw in any script
    "svg.hashsalt": "lowdim",  # the same plot gives the same bytes
    "text.parse_math": False,  # "$5 to $10" is a class, not a formula
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
}


def plain(value: object, most: int = 28) -> str:
    """One printable line of at most `most` characters. A cut keeps both ends."""
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    if len(text) > most:
        tail = most // 3
        text = f"{text[: most - tail - 1]}…{text[-tail:]}"
    return "".join(each if each.isprintable() else " " for each in text)


def words(name: str) -> str:
    """A field's or a criterion's name as a label."""
    return name.replace("_", " ").capitalize()


def class_colors(count: int) -> Floats:
    """RGBA for each class, and last the grey of rows without one."""
    base = to_rgba_array(COLORS)
    shades = np.concatenate(
        [base, (base + to_rgba_array("0.95")) / 2, (base + to_rgba_array("0.3")) / 2]
    )
    return np.concatenate([shades[np.arange(count) % len(shades)], to_rgba_array(GREY)])


def swatch(color: Any, label: str, marker: str = "o", **style: Any) -> LegendEntry:
    style.setdefault("linestyle", "")
    return Line2D([], [], marker=marker, color=color, **style), label


def add_legend(figure: Figure, entries: Sequence[LegendEntry], title: str | None = None) -> None:
    """Beside the axes, where it hides nothing."""
    handles, labels = zip(*entries, strict=True)
    n_columns = 1 + (len(entries) - 1) // 20
    legend = figure.legend(
        handles,
        labels,
        title=title,
        loc="outside right center",
        alignment="left",
        frameon=False,
        ncols=n_columns,
    )
    figure.set_figwidth(figure.get_figwidth() + legend.get_window_extent().width / figure.dpi - 0.8)


def count_along(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def label_log_scale(axis: Axis) -> None:
    """Plain numbers, as Matplotlib's powers of ten are formulas, which are turned off."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())
