"""Projection on random directions, which keeps distances roughly and never looks at the data.

Johnson and Lindenstrauss, "Extensions of Lipschitz mappings into a Hilbert space" (1984);
Achlioptas, "Database-friendly random projections" (2003).
"""

from typing import Any, Literal

import numpy as np
import pydantic

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.estimate import CELLS_PER_SECOND, FLOPS, Estimate
from algorithms.core.fields import Field, embedding
from algorithms.core.validation import Strict
from algorithms.data.summary import Summary
from algorithms.data.table import Table
from algorithms.methods.criteria import NEIGHBORHOOD, NEIGHBORHOOD_KNEE
from algorithms.methods.method import Fit, FittedMethod, Method, bounded
from algorithms.methods.outputs import COORDINATES
from algorithms.numerics import linalg
from algorithms.numerics.principal import DEFAULT_COUNT

# Achlioptas's entries: the sparsest whose distances vary no more than a Gaussian's on any data.
_SPARSE_ENTRIES = np.sqrt(3) * np.array([-1.0, 0, 0, 0, 0, 1])


class RandomProjectionParams(Strict):
    n_components: pydantic.PositiveInt | None = None
    """How many directions to draw (2)."""
    distribution: Literal["rademacher", "gaussian", "sparse", "orthonormal"] = "rademacher"
    """Entries of ±1/√d; N(0, 1/d); ±√(3/d) with two thirds zero; or orthonormal rows."""


class ResolvedRandomProjectionParams(RandomProjectionParams):
    n_components: int


def resolve(params: RandomProjectionParams, summary: Summary) -> ResolvedRandomProjectionParams:
    count = bounded(
        "n_components",
        params.n_components,
        default=DEFAULT_COUNT,
        most=summary.n_columns,
        because=f"as the data has {summary.n_columns:,} column(s)",
    )
    return params.as_type(ResolvedRandomProjectionParams, n_components=count)


def estimate(params: ResolvedRandomProjectionParams, summary: Summary) -> Estimate:
    count = params.n_components
    entries = count * summary.n_columns
    products = 2 * count * summary.n_cells * (1 if summary.n_stored is None else 10)
    if params.distribution == "orthonormal":
        products += 8 * count * entries
    seconds = products / FLOPS + (summary.n_cells + 10 * entries) / CELLS_PER_SECOND
    return Estimate(seconds, 32 * entries + 12 * (summary.n_stored or 0))


def fit(table: Table, params: ResolvedRandomProjectionParams, context: Context) -> Fit:
    context.report("projection")
    shape = params.n_components, table.matrix.shape[1]
    components = linalg.signed(_draw(params.distribution, shape, context.random("projection")))
    return Fit({"embedding": table.matrix.times(components.T), "components": components})


def transform(
    fitted: FittedMethod[ResolvedRandomProjectionParams], table: Table, context: Context
) -> dict[str, Any]:
    return {"embedding": table.matrix.times(fitted["components"].T)}


def _draw(distribution: str, shape: tuple[int, int], random: np.random.Generator) -> Floats:
    entries: Floats
    if distribution == "orthonormal":
        return linalg.orthonormal(random.standard_normal(shape))
    if distribution == "gaussian":
        entries = random.standard_normal(shape)
    elif distribution == "rademacher":
        entries = random.choice(np.array([-1.0, 1.0]), shape)
    else:
        entries = np.zeros(shape)
        while (empty := ~entries.any(axis=1)).any():  # a row of zeros is no direction
            entries[empty] = random.choice(_SPARSE_ENTRIES, (int(empty.sum()), shape[1]))
    entries /= np.sqrt(shape[0])
    return entries


METHOD = Method(
    name="random_projection",
    title="Random projection",
    description="Multiplies the rows, uncentred, by a random matrix that roughly keeps distances.",
    output=COORDINATES,
    params=RandomProjectionParams,
    resolved=ResolvedRandomProjectionParams,
    example={"n_components": 2},
    fields=(
        embedding("quality"),
        Field("components", ("component", "column"), "W of y = Wx.", up_to="quality"),
    ),
    resolve=resolve,
    lengths=lambda params, _: {"component": params.n_components},
    estimate=estimate,
    fit=fit,
    transform=transform,
    takes_sparse=True,
    criterion=NEIGHBORHOOD,
    criteria={"n_components": NEIGHBORHOOD_KNEE},
)
