"""Which plots there are, and to which jobs they apply."""

from collections.abc import Collection

from algorithms.core.errors import InputError
from algorithms.data.dataset import Dataset
from algorithms.methods.method import AnyMethod
from algorithms.model.run import Run
from service.plots.options import ImageFormat, PlotOptions, ScatterOptions
from service.plots.subject import Subject

PLOTS = (
    "embedding",
    "dendrogram",
    "biplot",
    "scree",
    "costs",
    "reconstruction",
    "images",
    "sweep",
    "surface",
    "profile",
)


def available(
    method: AnyMethod, operation: str, fields: Collection[str], is_image: bool
) -> list[str]:
    """The plots that a succeeded job can draw with no options.

    For work on a finished fit, `is_image` is about the data of that fit.
    """
    has_rows = operation in ("fit", "transform", "reconstruct")
    applies = {
        "embedding": has_rows and method.output.field in fields,
        "dendrogram": has_rows and "merges" in fields,
        "biplot": operation == "fit" and "embedding" in fields,
        "scree": has_rows and ("spectrum" in fields or "eigenvalues" in fields),
        "costs": "costs" in fields,
        "reconstruction": has_rows and method.reconstruct is not None,
        "images": has_rows and is_image,
        "sweep": operation == "sweep",
        "surface": operation == "sweep" and "costs" in fields,
        "profile": operation == "profile",
    }
    return [name for name in PLOTS if applies[name]]


def draw(
    name: str, format: ImageFormat, job: Run, options: PlotOptions, clustering: Run | None = None
) -> bytes:
    """The bytes of a picture of a job.

    Args:
        name: One of `PLOTS`.
        format: That of the file.
        job: A job that has succeeded.
        options: What the caller chose.
        clustering: The job that `color` names, if it names one.
    """
    offered = available(job.method, job.spec.operation, job.fields, is_image=True)
    if name not in offered:
        remedy = f"it has {', '.join(offered)}" if offered else "it has nothing to draw"
        raise InputError(f"This job has no plot {name!r}; {remedy}.")
    from service.plots.render import render  # Matplotlib is slow to import

    return render(name, format, Subject(job, options, clustering))


def draw_dataset(
    format: ImageFormat, dataset: Dataset, options: ScatterOptions, clustering: Run | None = None
) -> bytes:
    """The plot `scatter`, which is a dataset's only one. The arguments are as for `draw`."""
    from service.plots.render import render_figure  # Matplotlib is slow to import
    from service.plots.scatter import draw_scatter

    return render_figure(
        lambda figure: draw_scatter(figure, dataset, options, clustering), format, options
    )
