"""Which plots there are, and to which jobs they apply."""

from collections.abc import Collection
from typing import Literal

from algorithms.core.arrays import Integers
from algorithms.core.errors import InputError
from algorithms.methods.method import AnyMethod
from algorithms.model.run import Run
from service.plots.options import PlotOptions
from service.plots.subject import Subject

PLOTS = (
    "embedding",
    "dendrogram",
    "scree",
    "costs",
    "reconstruction",
    "images",
    "sweep",
    "surface",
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
        "scree": has_rows and ("spectrum" in fields or "eigenvalues" in fields),
        "costs": "costs" in fields,
        "reconstruction": has_rows and method.reconstruct is not None,
        "images": has_rows and is_image,
        "sweep": operation == "sweep",
        "surface": operation == "sweep" and "costs" in fields,
    }
    return [name for name in PLOTS if applies[name]]


def draw(
    name: str,
    format: Literal["png", "svg"],
    job: Run,
    options: PlotOptions,
    clusters: Integers | None = None,
) -> bytes:
    """`clusters` holds each row's cluster in the job that `color` names, as `clusters_on` does."""
    offered = available(job.method, job.spec.operation, job.fields, is_image=True)
    if name not in offered:
        remedy = f"it has {', '.join(offered)}" if offered else "it has nothing to draw"
        raise InputError(f"This job has no plot {name!r}; {remedy}.")
    from service.plots.render import render  # Matplotlib is slow to import

    return render(name, format, Subject(job, options, clusters))
