"""A dataset's rows on two or three of its columns, before any job."""

import numpy as np
from matplotlib.figure import Figure

from algorithms.core.errors import InputError
from algorithms.data.dataset import Dataset
from algorithms.model.run import Run
from algorithms.preparation.selection import NameIndex
from service.plots.coloring import color_dataset
from service.plots.options import ScatterOptions
from service.plots.points import add_axes, add_color_legend, draw_points, name_rows
from service.plots.style import plain


def draw_scatter(
    figure: Figure, dataset: Dataset, options: ScatterOptions, clustering: Run | None
) -> str:
    table, names = dataset.table, dataset.summary.column_names()
    chosen = _chosen_columns(names, options)
    points = table.matrix.take_columns(np.array(chosen)).dense()
    complete = np.flatnonzero(~np.isnan(points).any(axis=1))
    if not len(complete):
        raise InputError("No row has a value in all of those columns; choose others.", "/axes")
    rows = dataset.rows.take(complete)
    coloring = color_dataset(dataset, rows, options.color, clustering)
    axes = add_axes(figure, [plain(names[at], 40) for at in chosen])
    entries = draw_points(axes, points[complete], coloring)
    if len(chosen) == 2:
        name_rows(axes, points[complete], rows)
    add_color_legend(figure, entries, coloring)
    shown = f"{len(complete):,} row{'s' * (len(complete) > 1)}"
    n_lacking = len(points) - len(complete)
    return f"{shown}, without {n_lacking:,} that lack a value" if n_lacking else shown


def _chosen_columns(names: list[str], options: ScatterOptions) -> list[int]:
    if len(names) < 2:
        raise InputError(
            f"A scatter plot needs two numeric columns, and the data has {len(names)}."
        )
    if options.columns is None:
        default = range(3 if len(names) == 3 else 2)
        chosen, pointer = options.chosen_axes(len(names), default, "columns"), "/axes"
    else:
        index, pointer = NameIndex(names), "/columns"
        chosen = [index.require(name, pointer) for name in options.columns.split(",", 3)]
    if len(chosen) not in (2, 3):
        raise InputError("A scatter plot is drawn on two or three columns.", pointer)
    return chosen
