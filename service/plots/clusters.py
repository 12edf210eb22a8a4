"""A clustering made drawable: its rows, centres and spreads on a few axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.data.matrix import Matrix
from algorithms.data.table import Table
from algorithms.methods.manifold import mds
from algorithms.methods.method import FittedMethod, job_metric
from algorithms.neighbors.metrics import PRECOMPUTED
from algorithms.numerics.principal import principal_axes
from service.plots.coloring import MOST_NAMED_CLASSES
from service.plots.style import INK, LegendEntry, class_colors, plain, swatch
from service.plots.subject import Subject, some_rows

# A Gaussian in the plane has 95% of its mass within this many standard deviations.
_RADIUS = np.sqrt(-2 * np.log(0.05))
_LANDMARKS = 500


@dataclass(frozen=True)
class Projection:
    """A linear view of the prepared space."""

    origin: Floats | None
    directions: Floats
    labels: list[str]

    def project(self, matrix: Matrix) -> Floats:
        return matrix.rescaled(self.origin).times(self.directions.T)


@dataclass(frozen=True)
class Scaling:
    """A view by classical scaling of some training rows, among which all others are placed."""

    landmarks: Integers
    fitted: FittedMethod[mds.ResolvedMdsParams]
    chosen: list[int]
    labels: list[str]

    def project(self, matrix: Matrix) -> Floats:
        if self.fitted.training.kind == "distances":
            matrix = matrix.take_columns(self.landmarks)
        placed: Floats = mds.transform(self.fitted, Table(matrix), Context())["embedding"]
        return np.pad(placed, [(0, 0), (0, max(self.chosen))])[:, self.chosen]


type View = Projection | Scaling


def choose_view(subject: Subject) -> View:
    """The columns themselves up to two, and above that the training rows' principal components,
    or their principal coordinates where the job's metric is not Euclidean."""
    prepared, steps = subject.job.fit.prepared, subject.link.options.prepare
    training, metric = prepared.matrix, job_metric(subject.link.params, prepared)
    n_rows, n_columns = training.shape
    if metric == PRECOMPUTED or (metric != "euclidean" and n_columns > 2):
        return _scale(subject, prepared)
    if n_columns <= 2 or n_rows == 1:
        chosen = subject.options.chosen_axes(n_columns, range(min(n_columns, 2)), "columns")
        is_changed = steps.normalize or steps.log1p or steps.standardize
        names, note = subject.link.selection.column_names(), " (prepared)" if is_changed else ""
        labels = [f"PC {at + 1}" if steps.pca else plain(names[at], 40) + note for at in chosen]
        return Projection(None, np.equal.outer(chosen, np.arange(n_columns)).astype(float), labels)
    chosen = subject.options.chosen_axes(min(n_rows, n_columns), range(2), "principal components")
    found = principal_axes(training, max(chosen) + 1, Context(), centre=True)
    shares = found.kept**2 / (found.squares.sum() or 1)
    labels = [f"PC {each + 1} ({shares[each]:.1%})" for each in chosen]
    return Projection(found.mean, found.components[chosen], labels)


def _scale(subject: Subject, training: Table) -> Scaling:
    landmarks = some_rows(training.matrix.shape[0], _LANDMARKS)
    chosen = subject.options.chosen_axes(max(len(landmarks), 2), range(2), "principal coordinates")
    matrix = training.matrix.take(landmarks)
    if training.kind == "distances":
        matrix = matrix.take_columns(landmarks)
    count = min(max(chosen) + 1, len(landmarks))
    params = mds.ResolvedMdsParams(n_components=count, metric=subject.link.params.metric)
    fit = mds.fit(table := Table(matrix, kind=training.kind), params, Context())
    shares = np.pad(fit.fields["explained_variance_ratio"], (0, max(chosen)))
    labels = [f"PCo {each + 1} ({shares[each]:.1%})" for each in chosen]
    return Scaling(landmarks, FittedMethod(params, fit.fields | fit.state, table), chosen, labels)


def project_centers(subject: Subject, view: Projection) -> Floats | None:
    """None for a method whose clusters have no centres."""
    for field in subject.job.method.fields:
        if field.axes == ("cluster", "column"):
            return view.project(Matrix(subject.link.values[field.name]))
    return None


def draw_centers(axes: Any, centers: Floats) -> LegendEntry:
    if centers.shape[1] == 1:
        for center in centers[:, 0]:
            axes.axvline(center, color=INK, linewidth=0.9)
        return swatch(INK, "centre", "|", markersize=10)
    size = 90 if len(centers) <= MOST_NAMED_CLASSES else 25
    axes.scatter(
        *centers.T, marker="X", s=size, c=INK, edgecolors="white", linewidths=0.8, zorder=4
    )
    return swatch(INK, "centre", "X")


def draw_ellipses(
    axes: Any, subject: Subject, view: Projection, points: Floats, centers: Floats, tinted: bool
) -> list[LegendEntry]:
    """From the model's covariances, or else from the spread of each cluster's rows."""
    if len(centers) > MOST_NAMED_CLASSES:
        return []
    if "covariances" in subject.link.values:
        covariances = np.broadcast_to(_project_covariances(subject, view), (len(centers), 2, 2))
        line, label = "-", "95% of the\ncomponent"
    else:
        offsets = [points[subject.fields["labels"] == k] - each for k, each in enumerate(centers)]
        covariances = np.array([each.T @ each / max(len(each), 1) for each in offsets])
        line, label = "--", "95% ellipse\nof the rows"
    angles = np.linspace(0, 2 * np.pi, 91)
    circle = _RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
    # A shade darker than the cluster's rows, to show among them.
    colors = 0.75 * class_colors(len(centers))[:, :3]
    spreads = zip(centers, *np.linalg.eigh(covariances), strict=True)
    for cluster, (center, variances, directions) in enumerate(spreads):
        outline = center + (circle * np.sqrt(variances.clip(0))) @ directions.T
        axes.plot(*outline.T, line, color=colors[cluster] if tinted else INK, linewidth=1.1)
    return [swatch(INK, label, "", linestyle=line, linewidth=1.1)]


def _project_covariances(subject: Subject, view: Projection) -> Floats:
    link, basis = subject.link, view.directions
    declared = subject.job.method.result_fields["covariances"]
    covariances, axes = link.values["covariances"], declared.axes_for(link.params)
    if axes.count("column") == 2:
        projected = basis @ covariances @ basis.T
    else:  # a variance for each column, or one for all
        projected = (basis * covariances.reshape(len(covariances), 1, -1)) @ basis.T
    return np.asarray(projected)
