"""The tree of a hierarchical clustering, with its cut."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from algorithms.core.arrays import Floats
from algorithms.data.table import Table
from service.plots.coloring import MOST_NAMED_CLASSES
from service.plots.style import INK, add_legend, class_colors, plain, swatch
from service.plots.subject import Subject

# Up to this many rows, each is a leaf. A larger tree is drawn down to the other number of branches.
_MOST_ROWS, _BRANCHES = 150, 40
_INCHES_PER_LEAF = 0.13


def draw_dendrogram(figure: Figure, subject: Subject) -> str:
    merges, labels, params = subject.fields["merges"], subject.fields["labels"], subject.job.params
    n_rows, n_clusters = len(labels), params["n_clusters"]
    n_leaves = n_rows if n_rows <= _MOST_ROWS else min(max(_BRANCHES, 2 * n_clusters), _MOST_ROWS)
    first_drawn, first_cut = n_rows - n_leaves, n_rows - n_clusters
    leaves = _leaves(merges, first_drawn)
    colors = class_colors(n_clusters)

    # Each node's height, place along the leaves and colour. A leaf's branch starts from 0.
    nodes = {
        leaf: (0.0, float(place), colors[labels[_any_row(merges, leaf)]])
        for place, leaf in enumerate(leaves)
    }
    lines, line_colors = [], []
    for merge in range(first_drawn, n_rows - 1):
        height, children = merges[merge, 2], [nodes[int(each)] for each in merges[merge, :2]]
        middle = (children[0][1] + children[1][1]) / 2
        color = children[0][2] if merge < first_cut else INK
        nodes[n_rows + merge] = height, middle, color
        for start, place, own_color in children:
            lines += [[(start, place), (height, place)], [(height, place), (height, middle)]]
            line_colors += [own_color if first_drawn <= first_cut else INK, color]

    figure.set_figheight(max(3.0, 1.3 + _INCHES_PER_LEAF * n_leaves))
    axes = figure.subplots()
    axes.add_collection(LineCollection(lines, colors=line_colors, lw=1.2, capstyle="round"))
    rows = subject.job.rows
    axes.set_yticks(range(n_leaves), [_name(rows, merges, leaf) for leaf in leaves], size=7)
    axes.set(xlim=(0, 1.03 * merges[-1, 2] or 1), ylim=(n_leaves, -1))
    axes.set_xlabel(f"Height ({params['linkage']} linkage)")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    if 1 < n_clusters < n_leaves:
        axes.axvline(merges[first_cut - 1 : first_cut + 1, 2].mean(), color=INK, ls="--", lw=0.8)
        named = range(n_clusters if n_clusters <= MOST_NAMED_CLASSES else 0)
        entries = [swatch(colors[each], str(each), "", linestyle="-") for each in named]
        cut = swatch(INK, "cut", "", linestyle="--", linewidth=0.8)
        add_legend(figure, [*entries, cut], "cluster")
    shown = f"{n_rows:,} rows"
    return shown if n_leaves == n_rows else f"the last {n_leaves - 1} merges of {shown}"


def _leaves(merges: Floats, first_drawn: int) -> list[int]:
    """The nodes under the merges that are drawn, in an order in which no branches cross."""
    n_rows = len(merges) + 1
    leaves, waiting = [], [2 * n_rows - 2]
    while waiting:
        if (node := waiting.pop()) < n_rows + first_drawn:
            leaves.append(node)
        else:
            waiting += merges[node - n_rows, 1::-1].astype(np.int64).tolist()
    return leaves


def _any_row(merges: Floats, node: int) -> int:
    while node > len(merges):
        node = int(merges[node - len(merges) - 1, 0])
    return node


def _name(rows: Table, merges: Floats, node: int) -> str:
    if node > len(merges):
        return f"{int(merges[node - len(merges) - 1, 3]):,} rows"
    name = None if rows.row_names is None else rows.annotations[rows.row_names][node]
    return f"row {rows.source_indices[node] + 1}" if name is None else plain(name)
