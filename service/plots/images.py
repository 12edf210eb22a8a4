"""Rows, their reconstructions, and a model's directions and centres as pictures."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.core.errors import InputError
from algorithms.data.table import Table
from service.plots.style import GREY, plain, words
from service.plots.subject import Subject

_PER_LINE = 10
_TILE_INCHES = 0.85


@dataclass(frozen=True)
class _Band:
    name: str
    rows: Floats
    captions: list[str]
    signed: bool = False
    """Whether these are directions, whose zero is the middle of the colour scale."""


def draw_images(figure: Figure, subject: Subject) -> str:
    shape, bands = _shape(subject), _row_bands(subject)
    if subject.job.spec.operation == "fit":
        bands += _model_bands(subject)
    # One scale of grey for all, so that a faint reconstruction looks faint.
    has_originals = subject.job.spec.operation != "reconstruct"
    originals = bands[0].rows if has_originals else subject.training_sample(_PER_LINE)
    black, white = originals.min(), originals.max()

    width = min(_PER_LINE, max(len(band.rows) for band in bands))
    lines = [(band, start) for band in bands for start in range(0, len(band.rows), width)]
    height, breadth = _as_image(bands[0].rows[0], shape, subject).shape[:2]
    line_inches = _TILE_INCHES * np.clip(height / breadth, 0.4, 2) + 0.28
    figure.set_size_inches(max(6, 1.4 + _TILE_INCHES * width), 0.55 + line_inches * len(lines))
    figure.set_layout_engine("constrained", w_pad=0.03, h_pad=0.05, wspace=0, hspace=0)
    grid = figure.add_gridspec(len(lines), width)
    for line, (band, start) in enumerate(lines):
        for place, row in enumerate(band.rows[start : start + width]):
            axes = figure.add_subplot(grid[line, place], xticks=[], yticks=[])
            reach = np.abs(row).max()
            low, high = (-reach, reach) if band.signed else (black, white)
            levels = (row - low) / (high - low) if high > low else np.full(len(row), 0.5)
            _draw_tile(axes, _as_image(levels.clip(0, 1), shape, subject), band.signed)
            axes.set_title(band.captions[start + place], size=8, pad=3)
            if start == place == 0:
                axes.set_ylabel(band.name, rotation=0, ha="right", va="center", size=9)
    return f"{height} × {breadth} images"


def _draw_tile(axes: Axes, levels: Array, signed: bool) -> None:
    axes.imshow(levels, cmap="RdBu_r" if signed else "gray", vmin=0, vmax=1)
    axes.spines[:].set(visible=True, color=GREY, linewidth=0.5)


def _shape(subject: Subject) -> tuple[int, ...]:
    n_columns = subject.link.selection.width
    side = math.isqrt(n_columns)
    example = f", such as shape={side}x{side}" if side * side == n_columns else ""
    remedy = f"Give a height and width that multiply to the {n_columns:,} columns{example}."
    if subject.options.shape is None:
        remembered = subject.job.fit.inputs.data.table.image_shape
        if remembered and subject.link.selection.is_plain:
            return remembered
        raise InputError(f"The data does not say what shape its images have. {remedy}", "/shape")
    shape = tuple(int(length) for length in subject.options.shape.split("x"))
    if math.prod(shape) != n_columns:
        raise InputError(
            f"shape={subject.options.shape} holds {math.prod(shape):,} values. {remedy}", "/shape"
        )
    return shape


def _as_image(row: Floats, shape: tuple[int, ...], subject: Subject) -> Array:
    """Height × width, or × 3 in colour. Any other stack of planes is laid out top to bottom."""
    image = row.reshape(shape, order="F" if subject.options.order == "column" else "C")
    if image.ndim > 2:
        image = np.atleast_2d(image.squeeze())
    if image.ndim == 3 and image.shape[2] in (3, 4):
        return image[..., :3]
    if image.ndim == 3 and len(image) == 3:
        return np.moveaxis(image, 0, -1)
    return image.reshape(-1, image.shape[-1])


def _row_bands(subject: Subject) -> list[_Band]:
    chosen = _one_of_each_class_in_turn(subject.job.rows)[: subject.options.count]
    shown = subject.job.rows.take(chosen)
    if shown.row_names is not None:
        names = shown.annotations[shown.row_names].tolist()
    else:
        names = shown.labels.values() if shown.labels else [None] * len(chosen)
    captions = [
        f"row {index + 1}" if name is None else plain(name, 12)
        for index, name in zip(subject.job.rows.source_indices[chosen], names, strict=True)
    ]
    bands = []
    if subject.job.spec.operation != "reconstruct":
        bands.append(_Band("Rows", subject.originals(chosen).matrix.dense(), captions))
    if subject.job.method.reconstruct is not None:
        bands.append(_Band("Reconstructed", subject.reconstructions(chosen), captions))
    return bands


def _one_of_each_class_in_turn(table: Table) -> Integers:
    if table.labels is None:
        return np.arange(table.matrix.shape[0])
    by_class = np.argsort(table.labels.codes, kind="stable")
    codes = table.labels.codes[by_class]
    turn = np.arange(len(codes)) - np.searchsorted(codes, codes)
    return by_class[np.argsort(turn, kind="stable")]


def _model_bands(subject: Subject) -> list[_Band]:
    """Every field that holds one row of the data's space for each component, cluster or class."""
    preparation, bands = subject.link.preparation, []
    for field in subject.job.method.fields:
        others = [axis for axis in field.axes if axis != "column"]
        if len(field.axes) != 2 or others not in (["component"], ["cluster"], ["class"]):
            continue
        whole = subject.fields[field.name]
        rows = (whole.T if field.axes[0] == "column" else whole)[: subject.options.count]
        if signed := others == ["component"]:
            rows = rows if preparation.axes is None else rows @ preparation.axes
            names = range(1, len(rows) + 1)
        else:
            rows = preparation.undo(rows)
            names = subject.fields.get("classes", range(len(rows)))
        bands.append(_Band(words(field.name), rows, [plain(name, 12) for name in names], signed))
    return bands
