"""Pictures of finished jobs. Matplotlib is loaded by the first `draw`, not by this import."""

from service.plots.catalog import PLOTS, available, draw
from service.plots.options import PlotOptions

__all__ = ["PLOTS", "PlotOptions", "available", "draw"]
