"""t-SNE's declaration, and its stages put together."""

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.estimate import Estimate
from algorithms.data.matrix import Matrix
from algorithms.data.table import Summary, Table
from algorithms.methods.criteria import NEIGHBORHOOD
from algorithms.methods.manifold.tsne.params import (
    FIELDS,
    MapParams,
    neighbour_count,
    with_defaults,
)
from algorithms.methods.manifold.tsne.schedule import setting, weak_edge_patience
from algorithms.methods.manifold.tsne.start import starting_map
from algorithms.methods.method import Fit, Method, Model
from algorithms.neighbors.frame import Frame

KERNELS = (
    "algorithms.neighbors.search_kernels",
    *(f"{__package__}.{stage}_kernels" for stage in ("affinity", "force", "pair", "tree", "mesh")),
)


def estimate_all_pairs(params: MapParams, summary: Summary, seconds_a_pair: float) -> Estimate:
    assert params.iterations is not None
    pairs = summary.n_rows**2
    iteration = 1e-4 + pairs * seconds_a_pair
    seconds = pairs * (5e-9 + summary.n_columns * 3e-11) + params.iterations * iteration
    return Estimate(seconds + summary.n_cells * 2e-8, 4 * pairs + 16 * summary.n_cells)


def _estimate(params: MapParams, summary: Summary) -> Estimate:
    assert params.perplexity is not None
    assert params.iterations is not None
    if params.algorithm == "exact":
        return estimate_all_pairs(params, summary, 2e-10)
    n_rows = summary.n_rows
    edges = n_rows * neighbour_count(params.perplexity, n_rows)
    search = summary.n_cells * (2e-8 + min(n_rows, 10_000) * 2e-11) + edges * 8e-8
    iteration = 1e-4 + edges * 7e-10 + n_rows * (3e-7 if params.n_components == 3 else 7e-8)
    memory = 26 * edges + 12 * summary.n_cells + 200 * n_rows
    return Estimate(search + params.iterations * iteration, memory)


def _fit(table: Table, params: MapParams, context: Context) -> Fit:
    from algorithms.methods.manifold.tsne import affinities, forces, optimiser
    from algorithms.neighbors import index as neighbours

    assert params.perplexity is not None
    rows = Frame.of(table.matrix, params.metric).rows(table.matrix, context)
    start = starting_map(rows, params, context)
    if params.algorithm == "exact":
        distances = neighbours.all_squared_distances(rows, context)
        exact = forces.DenseStudent(affinities.conditional(distances, params.perplexity, context))
        return Fit(optimiser.descend(exact, start, np.arange(len(rows)), params, setting, context))
    # Each stage's input is let go as soon as it has served: together they would double the peak.
    index = neighbours.Index.of(rows, context)
    del rows
    order = index.order
    found = index.neighbours(neighbour_count(params.perplexity, len(order)), context)
    del index
    graph = affinities.joint_graph(found, params.perplexity, context)
    del found
    objective = forces.SparseStudent(graph, weak_edge_patience(params, len(order)))
    return Fit(optimiser.descend(objective, start, order, params, setting, context))


def _transform(model: Model[MapParams], matrix: Matrix, context: Context) -> Floats:
    from algorithms.methods.manifold.tsne.placement import place

    assert model.params.perplexity is not None
    training = model.training().matrix
    frame = Frame.of(training, model.params.metric)
    rows, known = frame.rows(matrix, context), frame.rows(training, context)
    return place(rows, known, model["embedding"], model.params.perplexity, context)


METHOD = Method(
    name="tsne",
    title="t-SNE",
    description="A map in one to three dimensions that keeps each row near its neighbours.",
    kind="reducer",
    params=MapParams,
    example={"perplexity": 3},
    fields=FIELDS,
    resolve=with_defaults,
    estimate=_estimate,
    fit=_fit,
    transform=_transform,
    reads_training=True,
    kernels=KERNELS,
    criterion=NEIGHBORHOOD,
    grader="maps",
)
