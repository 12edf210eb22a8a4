"""Original rows against what the model makes of them."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from algorithms.core.arrays import Floats
from algorithms.core.errors import InputError
from service.plots.points import add_axes, keep_proportions
from service.plots.style import BLUE, GREY, INK, RED, plain
from service.plots.subject import Subject, some_rows

_MOST_ROWS = 400
_MOST_CELLS = 2_000_000
_MOST_VALUES = 20_000


def draw_reconstruction(figure: Figure, subject: Subject) -> str:
    names = subject.link.selection.column_names()
    n_rows, n_columns = len(subject.job.rows.source_indices), len(names)
    most = int(np.clip(_MOST_CELLS // n_columns, 1, _MOST_ROWS))
    chosen = some_rows(n_rows, most)
    rebuilt = subject.reconstructions(chosen)
    paired = subject.job.spec.operation != "reconstruct"
    original = subject.originals(chosen).matrix.dense() if paired else subject.training_sample(most)

    # Not principal components: on those, PCA's reconstructions would cover the originals exactly.
    widest = np.sort(np.argsort(-original.var(axis=0), kind="stable")[:2])
    columns = subject.options.chosen_axes(n_columns, widest.tolist(), "columns")
    if len(columns) == 1 and n_columns > 1:
        raise InputError("A reconstruction is drawn on two or three columns, such as 1,2.", "/axes")
    labels = [plain(names[each], 40) for each in columns]
    pair = [original[:, columns], rebuilt[:, columns]]
    if n_columns == 1:
        labels.append("Row")
        pair = [np.column_stack([each, np.arange(1, len(each) + 1)]) for each in pair]

    two_panels = paired and n_columns > len(columns)
    axes = add_axes(figure, labels, 121 if two_panels else 111)
    _draw_rows(axes, pair[0], pair[1], paired)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    if two_panels:
        figure.set_size_inches(10, 5)
        axes.set_title(f"{len(columns)} of {n_columns:,} columns")
        _draw_values(add_axes(figure, ["Original", "Reconstructed"], 122), original, rebuilt)

    shown = "reconstruction"
    if len(chosen) < n_rows:
        shown += f" of {len(chosen):,} of {n_rows:,} rows"
    error = subject.fields.get("reconstruction_error")
    return shown if error is None else f"{shown}, error {error:,.6g}"


def _draw_rows(axes: Any, original: Floats, rebuilt: Floats, paired: bool) -> None:
    if paired:
        gaps = np.full_like(original, np.nan)
        joins = np.stack([original, rebuilt, gaps], axis=1).reshape(-1, original.shape[1])
        axes.plot(*joins.T, color=GREY, linewidth=0.6, zorder=1)
    size = 30 if len(original) <= 100 else 14
    label = "original" if paired else "training rows"
    axes.scatter(*original.T, s=size, facecolors="none", edgecolors=BLUE, label=label, zorder=2)
    axes.scatter(*rebuilt.T, s=size, marker="x", c=RED, lw=1, label="reconstructed", zorder=3)
    keep_proportions(axes, np.concatenate([original, rebuilt]))


def _draw_values(axes: Any, original: Floats, rebuilt: Floats) -> None:
    cells = some_rows(original.size, _MOST_VALUES)
    size, alpha = (12, 0.6) if len(cells) <= 2000 else (4, 0.3)
    given, made = original.flat[cells], rebuilt.flat[cells]
    axes.scatter(given, made, s=size, c=BLUE, alpha=alpha, linewidths=0, rasterized=True)
    ends = [given.min(), given.max()]
    axes.plot(ends, ends, color=INK, linewidth=0.8, linestyle="--")
    axes.set_title("Values from all columns; exact on the dashed line")
