"""The parameters and result fields that t-SNE and SNE share."""

from typing import Annotated, Any, Literal

import pydantic

from algorithms.core.errors import InputError
from algorithms.core.fields import Axis, Field, embedding, iteration_fields
from algorithms.core.validation import Strict
from algorithms.data.summary import Summary
from algorithms.methods.manifold.maps import Coordinate, check_row_count, check_start
from algorithms.methods.neighbors import resolve_metric
from algorithms.neighbors.metrics import Metric

FEWEST_LATE_ITERATIONS = 170
"""What the fast schedule runs after the exaggeration on large data."""
MOST_EXACT_ROWS = 20_000
"""The affinities of all pairs then take 1.6 GB."""
_FEWEST_GATHERING_ITERATIONS = 160
_MOST_ITERATIONS = 100_000
_NEIGHBOURS_PER_PERPLEXITY = 3

Iteration = Annotated[int, pydantic.Field(ge=0, le=_MOST_ITERATIONS)]
Rate = Annotated[float, pydantic.Field(gt=0, le=1e8)]


class MapParams(Strict):
    n_components: int | None = pydantic.Field(None, ge=1, le=3)
    """Dimensions of the map: 2 by default, or as many as a matrix given as init has."""
    perplexity: float | None = pydantic.Field(None, ge=1, le=10_000)
    """About how many neighbours each row has: 30, or a third of the other rows if that is less."""
    metric: Metric = "euclidean"
    schedule: Literal["fast", "classic"] = "fast"
    """Picks the defaults below: tuned for speed, or those of van der Maaten's 2008 program."""
    algorithm: Literal["auto", "exact"] | None = None
    """'exact' sums over all pairs of rows; it is the classic default up to 6,000 rows."""
    iterations: Iteration | None = None
    """In total, the exaggerated ones included; 0 returns the start, with its cost."""
    early_exaggeration: float | None = pydantic.Field(None, ge=1, le=1000)
    """The factor on attraction at first: from 12 (fast) or 4 (classic); 1 turns it off."""
    exaggeration_iterations: Iteration | None = None
    """How many of the iterations are exaggerated."""
    learning_rate: Rate | Literal["auto"] | None = None
    """On the gradient with its factor 4; 'auto' is rows / (2 × the current exaggeration)."""
    init: Literal["pca", "random"] | list[list[Coordinate]] | None = None
    """The starting map: 'pca' (fast), 'random' (classic), or a matrix with a row per row."""
    cost_every: int = pydantic.Field(10, ge=1, le=_MOST_ITERATIONS)
    """Iterations between recorded costs; the last iteration's is always recorded."""
    snapshots: list[Iteration] = pydantic.Field([], max_length=1000)
    """Iterations after which to keep the map; 0 is the start."""


class ResolvedMapParams(MapParams):
    n_components: int
    perplexity: float
    iterations: int
    early_exaggeration: float
    exaggeration_iterations: int


FIELDS = (
    embedding("quality"),
    Field("kl_divergence", (), "The cost of the final map.", up_to="quality"),
    *iteration_fields("KL divergence", "The KL divergence, without exaggeration."),
    Field(
        "exaggerated_costs",
        ("iteration",),
        "The cost with the affinities multiplied by that iteration's exaggeration.",
        up_to=None,
    ),
    Field(
        "snapshots",
        ("snapshot", "row", "component"),
        "The map at each of the iterations asked for.",
        up_to=None,
        optional=True,
    ),
    Field(
        "affinities",
        ("row", "row"),
        "The joint probabilities pᵢⱼ = (p(j|i) + p(i|j)) / 2n.",
        extra="affinities",
        needs=("algorithm", "exact"),
    ),
    Field(
        "gradient",
        ("row", "component"),
        "The gradient of `kl_divergence` at the returned map.",
        extra="gradient",
        needs=("algorithm", "exact"),
    ),
)


def neighbor_count(perplexity: float, n_rows: int) -> int:
    return min(n_rows - 1, int(_NEIGHBOURS_PER_PERPLEXITY * perplexity))


def map_lengths(params: ResolvedMapParams, summary: Summary) -> dict[Axis, int]:
    n_costs = max(1, -(-params.iterations // params.cost_every))
    return {
        "component": params.n_components,
        "snapshot": len(params.snapshots),
        "iteration": n_costs,
    }


def with_defaults[Params: ResolvedMapParams](
    params: MapParams, summary: Summary, resolved: type[Params], **defaults: Any
) -> Params:
    """Fill in what is unset, from `defaults` or else from the schedule, and check the whole."""
    n_rows = summary.n_rows
    check_row_count(n_rows)
    given_start = params.init if isinstance(params.init, list) else None
    defaults = {
        "n_components": min(max(len(given_start[0]), 1), 3) if given_start else 2,
        "perplexity": min(30.0, max(1.5, (n_rows - 1) / _NEIGHBOURS_PER_PERPLEXITY)),
        **(_classic(n_rows) if params.schedule == "classic" else _fast(params, n_rows)),
        **defaults,
    }
    unset = {name: value for name, value in defaults.items() if getattr(params, name) is None}
    filled = params.as_type(resolved, metric=resolve_metric(params, summary), **unset)
    _check(filled, n_rows)
    return filled


def _classic(n_rows: int) -> dict[str, Any]:
    return {
        "algorithm": "exact" if n_rows <= 6000 else "auto",
        "iterations": 1000,
        "early_exaggeration": 4.0,
        "exaggeration_iterations": 100,
        "learning_rate": 500.0,
        "init": "random",
    }


def _fast(params: MapParams, n_rows: int) -> dict[str, Any]:
    # Small data can afford a longer, gentler run.
    spare = min(1, max(0, (50_000 - n_rows) / 30_000))
    # A cluster of very many rows needs more exaggeration to gather, or it ends up in pieces.
    bulk = min(max(1, n_rows / 80_000), 16)
    early = 10 * round(10 * bulk ** (1 / 3) + 5 * spare)
    if bulk > 1:
        early = max(early, _FEWEST_GATHERING_ITERATIONS)
    late = FEWEST_LATE_ITERATIONS + 10 * round(8 * spare)
    if params.iterations is not None:
        early = min(250, params.iterations // 3)
    elif params.exaggeration_iterations is not None:
        early = params.exaggeration_iterations
    return {
        "algorithm": "auto",
        "iterations": min(early + late, _MOST_ITERATIONS),
        "early_exaggeration": float(round(12 * bulk**0.5)),
        "exaggeration_iterations": early,
        "learning_rate": "auto",
        "init": "pca",
    }


def _check(params: ResolvedMapParams, n_rows: int) -> None:
    if params.perplexity >= n_rows - 1:
        raise InputError(
            f"perplexity is {params.perplexity:g}, but must be from 1 to below {n_rows - 1:,}, "
            f"since each of the {n_rows:,} rows has only that many others.",
            "/params/perplexity",
        )
    if params.algorithm == "exact" and n_rows > MOST_EXACT_ROWS:
        raise InputError(
            f"Summing over all pairs is limited to {MOST_EXACT_ROWS:,} rows, but there are "
            f"{n_rows:,}. Use tsne with algorithm 'auto', or fewer rows (prepare.sample).",
            "/params/algorithm",
        )
    if params.snapshots and max(params.snapshots) > params.iterations:
        raise InputError(
            f"snapshots asks for iteration {max(params.snapshots):,}, but must be from 0 to "
            f"{params.iterations:,}, the number of iterations.",
            "/params/snapshots",
        )
    if isinstance(params.init, list):
        check_start(params.init, n_rows, params.n_components)
