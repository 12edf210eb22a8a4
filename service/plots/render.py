"""From a plot's name to the bytes of its file."""

import io
import textwrap
import threading
import warnings
from collections.abc import Callable

import matplotlib.style
from matplotlib.figure import Figure

from algorithms.core.threads import using_threads
from service.plots.biplot import draw_biplot
from service.plots.curves import draw_costs, draw_scree
from service.plots.dendrogram import draw_dendrogram
from service.plots.embedding import draw_embedding
from service.plots.images import draw_images
from service.plots.options import PlotOptions
from service.plots.profile import draw_profile
from service.plots.reconstruction import draw_reconstruction
from service.plots.style import SETTINGS, plain
from service.plots.subject import Subject
from service.plots.sweep import draw_scores, draw_surface, draw_sweep_costs

type Painter = Callable[[Figure, Subject], str]
"""Fills the figure, and says what it shows, for the title."""

_OF_A_MODEL: dict[str, Painter] = {
    "embedding": draw_embedding,
    "dendrogram": draw_dendrogram,
    "biplot": draw_biplot,
    "profile": draw_profile,
    "scree": draw_scree,
    "costs": draw_costs,
    "reconstruction": draw_reconstruction,
    "images": draw_images,
}
_OF_A_SWEEP: dict[str, Painter] = {
    "costs": draw_sweep_costs,
    "sweep": draw_scores,
    "surface": draw_surface,
}

_CHARACTERS_PER_INCH = 10

# Matplotlib's settings and Python's warning filters belong to the whole process.
_drawing = threading.Lock()


def render(name: str, format: str, subject: Subject) -> bytes:
    painters = _OF_A_SWEEP if subject.job.spec.operation == "sweep" else _OF_A_MODEL
    painter, title = painters[name], subject.job.method.title
    return render_figure(
        lambda figure: f"{title}: {painter(figure, subject)}", format, subject.options
    )


def render_figure(paint: Callable[[Figure], str], format: str, options: PlotOptions) -> bytes:
    """`paint` fills the figure, and gives its usual title."""
    with (
        _drawing,
        using_threads(1),
        matplotlib.style.context(SETTINGS, after_reset=True),
        warnings.catch_warnings(),
    ):
        # A PNG shows a box for a character that the font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure()
        usual_title = paint(figure)
        if title := usual_title if options.title is None else options.title:
            # Matplotlib's own wrapping would read dollar signs as formulas.
            width = int(_CHARACTERS_PER_INCH * figure.get_figwidth())
            figure.suptitle(textwrap.fill(plain(title, 200), width))
        # Equal units can change the tick labels after the layout, so it takes a second pass.
        figure.draw_without_rendering()
        file = io.BytesIO()
        figure.savefig(file, format=format, dpi=options.dpi, metadata={"Date": None})
    return file.getvalue()
