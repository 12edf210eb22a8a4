"""A cloud of points in two or three dimensions, with the key to its colours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from algorithms.core.arrays import Floats, Integers
from algorithms.data.labels import Labels
from algorithms.data.table import Table
from service.plots.coloring import MOST_NAMED_CLASSES, Coloring, NoisyClusters, Quantity
from service.plots.style import (
    BLUE,
    COLORS,
    GREY,
    INK,
    RAMP,
    LegendEntry,
    add_legend,
    class_colors,
    plain,
    swatch,
)

CROWD = 2000
"""Above this many points, shapes cannot be told apart, and an SVG holds the points as a bitmap."""
PLATE: dict[str, Any] = {
    "weight": "bold",
    "bbox": {"boxstyle": "round,pad=0.2", "facecolor": "white", "alpha": 0.8, "linewidth": 0},
}
"""The look of a name written over points."""
_MOST_NAMED_ROWS = 60
_MARKERS = "o^sDv"
_NOISE_GREY = "#8c8c8c"
_ALL_DRAWN = 50_000
_CELLS_A_SIDE = {2: 450, 3: 90}
_MOST_STRETCH = {2: 6, 3: 2.5}


def add_axes(figure: Figure, labels: Sequence[str], place: int = 111) -> Any:
    """Flat axes for two labels, and solid ones for three."""
    names = dict(zip(("xlabel", "ylabel", "zlabel"), labels, strict=False))
    if len(labels) < 3:
        return figure.add_subplot(place, **names)
    axes: Any = figure.add_subplot(place, projection="3d", computed_zorder=False, **names)
    axes.set_box_aspect(None, zoom=0.9)  # leaves room for the upright axis's label
    for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
        axis.set_pane_color("#fafafa")
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.labelpad = 8
    return axes


def keep_proportions(axes: Any, points: Floats) -> None:
    """One unit for all axes, so that distances read true, unless that would flatten the picture."""
    spans = np.ptp(points, axis=0)
    if spans.max() < _MOST_STRETCH[len(spans)] * spans.min():
        axes.set_aspect("equal", adjustable="datalim")


def draw_points(axes: Any, points: Floats, coloring: Coloring) -> list[LegendEntry]:
    """Returns the entries for a legend."""
    crowded = len(points) > CROWD
    shown = _visible(points)
    style = {
        "s": float(np.clip(14_000 / len(shown) ** 0.9, 1, 30)),
        "alpha": 0.85,
        "linewidths": 0,
        "rasterized": crowded,
    }
    if coloring is None:
        axes.scatter(*points[shown].T, color=BLUE, **style)
        return []
    if isinstance(coloring, Quantity):
        return _draw_quantity(axes, points[shown], coloring, shown, style)
    if isinstance(coloring, NoisyClusters):
        return _draw_with_noise(axes, points, coloring, shown, style)
    return _draw_classes(axes, points, coloring, shown, style)


def _draw_with_noise(
    axes: Any, points: Floats, clusters: Labels, shown: Integers, style: dict[str, Any]
) -> list[LegendEntry]:
    """Noise goes underneath, as small crosses, darker than the dots of rows without a class."""
    is_noise = clusters.codes == len(clusters.classes) - 1
    crosses = style | {"s": style["s"] / 2, "linewidths": min(style["s"] ** 0.5 / 4, 0.8)}
    axes.scatter(*points[shown[is_noise[shown]]].T, color=_NOISE_GREY, marker="x", **crosses)
    others = Labels(clusters.classes[:-1], clusters.codes[~is_noise])
    places = np.cumsum(~is_noise) - 1
    entries = _draw_classes(axes, points[~is_noise], others, places[shown[~is_noise[shown]]], style)
    return [*entries, swatch(_NOISE_GREY, "noise", "x", markersize=5)]


def _draw_classes(
    axes: Any, points: Floats, coloring: Labels, shown: Integers, style: dict[str, Any]
) -> list[LegendEntry]:
    colors, crowded = class_colors(len(coloring.classes)), style["rasterized"]
    # Shifted by each round of the colours, so that like shades differ. The last is for no class.
    codes = np.arange(len(coloring.classes))
    shapes = np.append((codes + codes // len(COLORS)) % len(_MARKERS), 0) * (not crowded)
    for shape in np.unique(shapes):
        rows = shown[shapes[coloring.codes[shown]] == shape]
        rows = rows[np.argsort(coloring.codes[rows] >= 0, kind="stable")]  # grey goes underneath
        axes.scatter(
            *points[rows].T, c=colors[coloring.codes[rows]], marker=_MARKERS[shape], **style
        )
    present = np.unique(coloring.codes[coloring.codes >= 0])
    if len(present) > MOST_NAMED_CLASSES:
        entries = [swatch("none", f"{len(present):,} in all;\ncolours repeat")]
    else:
        entries = [
            swatch(colors[code], plain(coloring.classes[code]), _MARKERS[shapes[code]])
            for code in present
        ]
    return entries + [swatch(GREY, "(none)")] * bool((coloring.codes < 0).any())


def add_color_legend(figure: Figure, entries: Sequence[LegendEntry], coloring: Coloring) -> None:
    """If there are entries. Classes give it their column's name as its title."""
    if entries:
        add_legend(figure, entries, plain(coloring.name) if isinstance(coloring, Labels) else None)


def name_rows(axes: Any, points: Floats, rows: Table) -> bool:
    """Write the rows' names above them, if they are few. Returns whether that was done."""
    if rows.row_names is None or len(points) > _MOST_NAMED_ROWS:
        return False
    names = rows.annotations[rows.row_names].tolist()
    write_names(axes, points, points, names, 7, xytext=(0, 4), textcoords="offset points")
    return True


def name_classes(axes: Any, points: Floats, labels: Labels) -> None:
    """Write each class's name where it is densest, so that no reader depends on colour alone."""
    cells, places = _cells(points, 16), _in_unit_box(points, points)
    spots, names = [], []
    present = np.unique(labels.codes[labels.codes >= 0])
    for code in present[:-1] if isinstance(labels, NoisyClusters) else present:
        rows = np.flatnonzero(labels.codes == code)
        densest = rows[cells[rows] == np.bincount(cells[rows]).argmax()]
        around = np.linalg.norm(places[rows] - places[densest[0]], axis=1) < 0.2
        spots.append(np.median(points[rows[around]], axis=0))
        names.append(labels.classes[code])
    write_names(axes, points, np.array(spots), names, 9, va="center", **PLATE)


def write_names(
    axes: Any, points: Floats, spots: Floats, names: Sequence[object], size: float, **style: Any
) -> None:
    """Write names at spots among the points, but none on top of an earlier one."""
    # Roughly in typographic points, since the layout is not settled yet.
    places = _in_unit_box(spots, points) * [380, 280]
    taken: list[tuple[Floats, float]] = []
    for spot, place, name in zip(spots, places, names, strict=True):
        text = plain(name, 18)
        reach = 0.3 * size * len(text)
        if name is None or any(
            (np.abs(place - other) < [reach + its_reach, 1.2 * size]).all()
            for other, its_reach in taken
        ):
            continue
        taken.append((place, reach))
        axes.annotate(text, spot, ha="center", size=size, color=INK, **style).set_in_layout(False)


def _draw_quantity(
    axes: Any, points: Floats, quantity: Quantity, shown: Integers, style: dict[str, Any]
) -> list[LegendEntry]:
    values = quantity.values[shown]
    known = np.isfinite(values)
    axes.scatter(*points[~known].T, color=GREY, **style)
    cloud = axes.scatter(*points[known].T, c=values[known], cmap=colormaps[RAMP], **style)
    bar = axes.figure.colorbar(cloud, label=plain(quantity.name, 40), shrink=0.8, aspect=25)
    bar.solids.set_alpha(1)
    bar.outline.set_visible(False)
    return [] if known.all() else [swatch(GREY, "(none)")]


def _visible(points: Floats) -> Integers:
    """The rows to draw, shuffled so that no class covers the others.

    Of very many, one is kept for each dot-sized cell: unlike a sample, that loses no outlier.
    """
    order = np.random.default_rng(0).permutation(len(points))
    if len(points) <= _ALL_DRAWN:
        return order
    cells = _cells(points, _CELLS_A_SIDE[points.shape[1]])[order]
    return order[np.sort(np.unique(cells, return_index=True)[1])]


def _cells(points: Floats, side: int) -> Integers:
    steps = np.minimum(_in_unit_box(points, points) * side, side - 1).astype(np.intp)
    cells: Integers = steps @ side ** np.arange(points.shape[1])
    return cells


def _in_unit_box(spots: Floats, points: Floats) -> Floats:
    spans = np.ptp(points, axis=0)
    scaled: Floats = (spots - points.min(axis=0)) / np.where(spans > 0, spans, 1)
    return scaled
