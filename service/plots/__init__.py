"""Pictures of jobs and datasets. Matplotlib is loaded by the first drawing, not by this import."""

from service.plots.catalog import PLOTS, available, draw, draw_dataset
from service.plots.options import ImageFormat, PlotOptions, ScatterOptions

__all__ = [
    "PLOTS",
    "ImageFormat",
    "PlotOptions",
    "ScatterOptions",
    "available",
    "draw",
    "draw_dataset",
]
