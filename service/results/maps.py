"""What a job's `embedding` plot draws, as data for a client that draws its own."""

from algorithms.core.errors import InputError
from algorithms.data.labels import Label, Labels
from algorithms.model.run import Run
from service import plots
from service.http.replies import Reply
from service.plots.coloring import choose_coloring
from service.plots.subject import Subject
from service.results.encodings import as_json


class MapAxis(Reply):
    name: str
    values: list[float]
    """One for each of the result's rows."""


class MapReply(Reply):
    axes: list[MapAxis]
    """Those that were asked for, or else those of the plot."""
    n_axes: int
    """How many there are to choose from."""
    rows: list[int]
    """Each row's index in the source, from 0."""
    columns: list[str]
    """The source's numeric columns, any of which can colour the map."""


class ColoringReply(Reply):
    name: str | None
    """Null where there is nothing to colour by."""
    classes: list[Label] | None
    """In the order of the plot's colours; null for a quantity."""
    values: list[float | None]
    """For each of the result's rows, its index in `classes` or its quantity; null for neither."""


def encode_map(run: Run, options: plots.PlotOptions) -> bytes:
    from service.plots.coordinates import choose_coordinates, count_axes  # imports Matplotlib

    subject = Subject(_drawable(run), options)
    coordinates = choose_coordinates(subject)
    axes = zip(coordinates.labels, coordinates.points.T, strict=True)
    return as_json(
        {
            "axes": [{"name": name, "values": values} for name, values in axes],
            "n_axes": count_axes(subject),
            "rows": run.rows.source_indices,
            "columns": run.source.summary.column_names(),
        }
    )


def encode_coloring(run: Run, options: plots.PlotOptions, clustering: Run | None) -> bytes:
    coloring, classes = choose_coloring(Subject(_drawable(run), options, clustering)), None
    if coloring is None:
        values: object = [None] * len(run.rows.source_indices)
    elif isinstance(coloring, Labels):
        classes = coloring.classes
        values = [code if code >= 0 else None for code in coloring.codes.tolist()]
    else:
        values = coloring.values  # NaN is written as null
    return as_json({"name": coloring and coloring.name, "classes": classes, "values": values})


def _drawable(run: Run) -> Run:
    offered = plots.available(run.method, run.spec.operation, run.fields, is_image=False)
    if "embedding" not in offered:
        raise InputError("This job has no map; only a reducer's or a clustering's rows have one.")
    return run
