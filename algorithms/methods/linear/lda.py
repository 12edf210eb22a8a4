"""Fisher's linear discriminant analysis.

Fisher, "The use of multiple measurements in taxonomic problems" (1936); for more than two classes,
Rao, "The utilization of multiple measurements in problems of biological classification" (1948).
"""

from typing import Annotated, Any, Literal

import numpy as np
import pydantic

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.estimate import FLOPS, Estimate
from algorithms.core.fields import AtMost, Field, embedding
from algorithms.core.validation import Strict
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.criteria import NEIGHBORHOOD, NEIGHBORHOOD_KNEE
from algorithms.methods.method import Fit, FittedMethod, Method, bounded
from algorithms.methods.outputs import COORDINATES
from algorithms.numerics import linalg
from algorithms.numerics.principal import DEFAULT_COUNT
from algorithms.numerics.solvers import whole_cost
from algorithms.numerics.within import Classes, Whitener, fit_whitener

_SECONDS_PER_CLASS = 2e-6


class LdaParams(Strict):
    n_components: pydantic.PositiveInt | None = None
    """How many directions to keep (2), at most one fewer than the classes."""
    scaling: Literal["unit", "within"] = "unit"
    """Give each direction unit length, or unit pooled variance within the classes."""
    shrinkage: Annotated[float, pydantic.Field(ge=0, le=1)] | Literal["auto"] = "auto"
    """How far to move the within-class scatter toward its diagonal; "auto" only if singular."""


class ResolvedLdaParams(LdaParams):
    n_components: int


def resolve(params: LdaParams, summary: Summary) -> ResolvedLdaParams:
    if summary.n_classes is None:
        raise InputError(
            "lda needs labels: name their column with the label option, or send them along.",
            "/labels",
        )
    if summary.n_classes < 2:
        raise InputError(
            f"lda needs at least 2 classes, but the labels have {summary.n_classes}.", "/labels"
        )
    count = bounded(
        "n_components",
        params.n_components,
        default=DEFAULT_COUNT,
        most=min(summary.n_classes - 1, summary.n_columns),
        because=f"as there are {summary.n_classes:,} classes and {summary.n_columns:,} column(s)",
    )
    return params.as_type(ResolvedLdaParams, n_components=count)


def estimate(params: ResolvedLdaParams, summary: Summary) -> Estimate:
    shape, n_classes = (summary.n_rows, summary.n_columns), summary.n_classes or 0
    within = whole_cost(shape, None)
    between = 10 * n_classes * summary.n_columns * min(shape) / FLOPS
    copies = 4 if summary.n_rows < summary.n_columns else 1
    return Estimate(
        copies * within.seconds + between + n_classes * _SECONDS_PER_CLASS,
        within.bytes + 8 * summary.n_columns * (copies * summary.n_rows + 4 * n_classes),
    )


def fit(table: Table, params: ResolvedLdaParams, context: Context) -> Fit:
    assert table.labels is not None
    # Far from the origin, the differences between class means would lose their digits.
    origin = table.matrix.block(np.argmax(table.labels.codes, keepdims=True))[0]
    classes = Classes.of(table.matrix.rescaled(origin), table.labels.codes)
    sizes = classes.sizes
    n_labelled = int(sizes.sum())
    if n_labelled == len(sizes):
        raise InputError(
            "Every class has only one row, so there is no scatter within classes. The labels "
            "should name groups of rows.",
            "/labels",
        )
    if unlabelled := table.matrix.shape[0] - n_labelled:
        context.warn(f"{unlabelled:,} row(s) without a label were placed, but not fitted on.")
    asked = None if params.shrinkage == "auto" else params.shrinkage
    means, whitener = fit_whitener(classes, asked, context)
    whitener.far.refuse_if_harmful(table, whitener.shrinkage if asked is None else 0)
    centre = sizes @ means / n_labelled
    between_root = np.sqrt(sizes)[:, None] * (means - centre)
    eigenvalues, components = _discriminants(between_root, whitener, params.n_components, context)
    if params.scaling == "unit":
        components /= np.linalg.norm(components, axis=1, keepdims=True)
    else:
        components *= np.sqrt(n_labelled - len(sizes))
    components, mean = linalg.signed(components), origin + centre
    criterion, kept = float(eigenvalues.sum()), eigenvalues[: params.n_components]
    fields = {
        "embedding": table.matrix.rescaled(mean).times(components.T),
        "components": components,
        "eigenvalues": kept,
        "explained_variance_ratio": kept / (criterion or 1),
        "fisher_criterion": criterion,
        "shrinkage": whitener.shrinkage,
        "classes": table.labels.classes,
        "class_means": origin + means,
        "mean": mean,
    }
    if "scatter" in context.extras:
        within, between = classes.scatter(means, context), between_root.T @ between_root
        fields["within_scatter"], fields["between_scatter"] = within, between
        fields["total_scatter"] = within + between
    return Fit(fields)


def transform(
    fitted: FittedMethod[ResolvedLdaParams], table: Table, context: Context
) -> dict[str, Any]:
    return {"embedding": table.matrix.rescaled(fitted["mean"]).times(fitted["components"].T)}


def _discriminants(
    between_root: Floats, whitener: Whitener, count: int, context: Context
) -> tuple[Floats, Floats]:
    """The eigenvalues of S_B w = λ S_W w, and `count` directions with wᵀS_W w = 1."""
    n_columns = between_root.shape[1]
    _, values, whitened = linalg.svd(whitener.whiten(between_root))
    components = np.zeros((count, n_columns))
    found = min(count, len(whitened))
    components[:found, whitener.varying] = whitener.directions(whitened[:found])
    if missing := count - found:
        context.warn(f"Only {found:,} column(s) vary, so {missing:,} coordinate(s) are zero.")
        constant = np.setdiff1d(np.arange(n_columns), whitener.varying)
        components[np.arange(found, count), constant[:missing]] = 1
    return np.pad(values**2, (0, missing)), components


def _scatter_field(name: str, description: str) -> Field:
    return Field(name, ("column", "column"), description, extra="scatter")


METHOD = Method(
    name="lda",
    title="Linear discriminant analysis",
    description="Projects labelled rows on the directions that best separate their classes.",
    output=COORDINATES,
    params=LdaParams,
    resolved=ResolvedLdaParams,
    example={"n_components": 2},
    fields=(
        embedding("scale"),
        Field("components", ("component", "column"), "The directions, as rows.", up_to="scale"),
        Field("eigenvalues", ("component",), "λ of S_B w = λ S_W w."),
        Field("explained_variance_ratio", ("component",), "Each λ's share of the criterion."),
        Field("fisher_criterion", (), "The trace of S_W⁻¹S_B."),
        Field("shrinkage", (), "The shrinkage that was applied to S_W.", up_to=None),
        Field("classes", ("class",), "The labels, sorted.", "any", None),
        Field("class_means", ("class", "column"), "Each class's mean row."),
        Field("mean", ("column",), "The mean of the labelled rows."),
        _scatter_field("within_scatter", "S_W, before any shrinkage."),
        _scatter_field("between_scatter", "S_B, with classes weighted by their sizes."),
        _scatter_field("total_scatter", "S_W + S_B."),
    ),
    resolve=resolve,
    lengths=lambda params, summary: {
        "component": params.n_components,
        "class": AtMost(summary.n_classes or 0),
    },
    estimate=estimate,
    fit=fit,
    transform=transform,
    needs_labels=True,
    is_scale_free=lambda _: True,
    criterion=NEIGHBORHOOD,
    criteria={"n_components": NEIGHBORHOOD_KNEE},
)
