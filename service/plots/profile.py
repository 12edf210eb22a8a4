"""A profile as a heat map of groups against the columns and categories that set them apart."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from algorithms.data.annotations import as_date
from service.plots.style import GREY, INK, plain
from service.plots.subject import Subject

_MOST_GROUPS_WITH_VALUES = 20
_DARK = 0.3
"""A cell whose area is this far from 0.5 needs white text."""


def draw_profile(figure: Figure, subject: Subject) -> str:
    overview, described = subject.job.state, subject.fields["groups"]
    groups, traits = [described[at] for at in overview["groups"]], overview["traits"]
    axes = figure.add_subplot()
    if not traits:
        axes.set_axis_off()
        return "no column or category sets the groups apart"
    areas, has_values = overview["areas"].T, len(groups) <= _MOST_GROUPS_WITH_VALUES
    colors = colormaps["RdBu_r"].with_extremes(bad=GREY)
    cells = axes.pcolormesh(areas, cmap=colors, vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    for (trait, group), mean in np.ndenumerate(overview["means"].T if has_values else []):
        ink = "white" if abs(areas[trait, group] - 0.5) > _DARK else INK
        text = _as_text(mean, overview["kinds"][trait])
        axes.text(group + 0.5, trait + 0.5, text, ha="center", va="center", size=8, color=ink)

    names = [plain(each["group"], 24) for each in groups]
    is_upright = not has_values or max(map(len, names)) > 9
    parting = " " if is_upright else "\n"
    captions = [f"{name}{parting}({g['size']:,})" for name, g in zip(names, groups, strict=True)]
    axes.set_xticks(np.arange(len(groups)) + 0.5, captions, rotation=90 * is_upright)
    axes.set_yticks(np.arange(len(traits)) + 0.5, [plain(each, 44) for each in traits])
    axes.set_xlabel("Group (rows)" + "; cells hold its mean, or its share" * has_values)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    bar = figure.colorbar(cells, ticks=[0, 0.5, 1], aspect=25, shrink=0.8)
    bar.set_ticklabels(["0: lower than\nall the rest", "AUC 0.5", "1: higher than\nall the rest"])
    bar.outline.set_visible(False)
    margin = 2.2 + 0.07 * min(max(map(len, traits)), 44)
    figure.set_size_inches(
        max(margin + (0.75 if has_values else 0.25) * len(groups), 6),
        max(1.5 + 0.25 * len(traits) + 1.2 * is_upright, 3.2),
    )
    shown = "each group" if len(groups) == len(described) else f"the {len(groups)} largest groups"
    return f"what sets {shown} apart"


def _as_text(mean: float, kind: str) -> str:
    if np.isnan(mean):
        return ""
    if kind == "date":
        return as_date(mean)
    if kind == "share":
        return f"{mean:.0%}"
    return f"{mean:,.0f}" if 100 <= abs(mean) < 1e7 else f"{mean:.3g}"
