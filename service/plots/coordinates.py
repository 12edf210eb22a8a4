"""Where a job's rows are drawn, in its plot and on the web page alike."""

from dataclasses import dataclass

from algorithms.core.arrays import Floats
from service.plots import clusters
from service.plots.subject import Subject

# Each further principal component of a clustering's rows would have to be computed.
_MOST_AXES_OF_A_CLUSTERING = 3


@dataclass(frozen=True)
class Coordinates:
    points: Floats
    """Rows × the chosen axes."""
    labels: list[str]
    """The names of the chosen axes."""
    view: clusters.View | None = None
    """How the rows were projected, where the job gives them no coordinates."""


def count_axes(subject: Subject) -> int:
    """How many axes a viewer is offered."""
    if subject.job.method.output.kind == "reducer":
        return int(subject.fields["embedding"].shape[1])
    n_rows, n_columns = subject.job.fit.prepared.matrix.shape
    return n_columns if n_columns <= 2 else min(max(n_rows, 2), _MOST_AXES_OF_A_CLUSTERING)


def choose_coordinates(subject: Subject, snapshot: Floats | None = None) -> Coordinates:
    """On the axes that the options name: of the embedding, or of a snapshot in its place."""
    if subject.job.method.output.kind != "reducer":
        view = clusters.choose_view(subject)
        return Coordinates(view.project(subject.job.prepared.matrix), view.labels, view)
    embedding = subject.fields["embedding"] if snapshot is None else snapshot
    width = embedding.shape[1]
    chosen = subject.options.chosen_axes(width, range(width if width <= 3 else 2), "components")
    return Coordinates(embedding[:, chosen], component_labels(subject, chosen))


def component_labels(subject: Subject, chosen: list[int]) -> list[str]:
    shares = subject.link.values.get("explained_variance_ratio")
    return [
        f"Component {each + 1}" + ("" if shares is None else f" ({shares[each]:.1%})")
        for each in chosen
    ]
