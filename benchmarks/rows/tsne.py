"""t-SNE beside tsne-h2pack, openTSNE and scikit-learn-intelex, on digits and on other data."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import algorithms
from algorithms.core.arrays import Array, Floats
from algorithms.core.threads import available_cores
from benchmarks.data import clusters, digits, digits_reduced, swiss_roll, word_counts
from benchmarks.harness import OURS, Row
from benchmarks.maps import among_own_class, exact_neighbourhoods, judge

PERPLEXITIES = range(10, 301, 10)
TRAINING = 60_000


def _ours(rows: Floats, width: int = 2, **params: Any) -> Array:
    embedding: Array = algorithms.fit("tsne", rows, n_components=width, **params)["embedding"]
    return embedding


def h2pack(rows: Floats, width: int = 2, iterations: int = 750, perplexity: int = 30) -> Array:
    from tsne_h2pack import TSNE

    search = "faiss" if len(rows) > 10_000 else "exact"
    options = {"knn_method": search, "n_jobs": available_cores(), "random_state": 0}
    return TSNE(width, perplexity, max_iter=iterations, **options).fit_transform(rows)


def _opentsne(rows: Floats, width: int = 2) -> Any:
    from openTSNE import TSNE

    method = "bh" if width == 3 else "auto"
    options = {"n_jobs": available_cores(), "random_state": 0}
    return TSNE(width, negative_gradient_method=method, **options).fit(rows)


def _intelex(rows: Floats, width: int = 2) -> Array:
    from sklearnex.manifold import TSNE

    return TSNE(width, max_iter=750, n_jobs=available_cores(), random_state=0).fit_transform(rows)


def _noise() -> Floats:
    return np.random.default_rng(0).normal(size=(10_000, 50))


def _digits(n_rows: int, width: int = 50) -> Floats:
    return digits_reduced(width)[:n_rows]


def _row(
    name: str,
    title: str,
    load: Callable[[], Floats],
    target: float = 2,
    width: int = 2,
    **more: Any,
) -> Row:
    contenders = {OURS: _ours, "tsne-h2pack": h2pack, "openTSNE": _opentsne, **more}
    return Row(
        f"tsne-{name}",
        f"t-SNE, {title}",
        target,
        load,
        {contender: partial(run, width=width) for contender, run in contenders.items()},
        _judge,
    )


def _sweep(run: Callable[..., Array], rows: Floats, **params: Any) -> Array:
    """Runs every perplexity, and returns the map of perplexity 30 for judging."""
    maps = {value: run(rows, perplexity=value, iterations=300, **params) for value in PERPLEXITIES}
    return maps[30]


def _place_ours(rows: Floats) -> tuple[Array, Array]:
    fitted = algorithms.fit("tsne", rows[:TRAINING])
    return fitted["embedding"], fitted.transform(rows[TRAINING:])


def _place_opentsne(rows: Floats) -> tuple[Array, Array]:
    fitted = _opentsne(rows[:TRAINING])
    return np.array(fitted), np.array(fitted.transform(rows[TRAINING:]))


def _judge_placement(_: Floats, maps: tuple[Array, Array]) -> dict[str, float]:
    labels = digits()[1]
    return among_own_class(maps[0], labels[:TRAINING], maps[1], labels[TRAINING:])


def _judge(rows: Floats, embedding: Array) -> dict[str, float]:
    return judge(exact_neighbourhoods(rows), embedding)


_INTELEX = {"scikit-learn-intelex": _intelex}

ROWS = [
    _row("digits-70k", "70,000 × 50 digits", partial(_digits, 70_000), 4, 2, **_INTELEX),
    _row("digits-6k", "6,000 × 50 digits", partial(_digits, 6000), 2, 2, **_INTELEX),
    _row("3d-6k", "6,000 × 50 digits in 3-D", partial(_digits, 6000), width=3),
    _row("3d-70k", "70,000 × 50 digits in 3-D", partial(_digits, 70_000), width=3),
    _row("swiss-roll", "a Swiss roll of 20,000 points", swiss_roll),
    _row("words", "word counts of 2,246 texts on 50 components", word_counts),
    _row("clusters", "500 clusters of 20 rows", partial(clusters, 500, 20, 30)),
    _row("noise", "10,000 × 50 noise", _noise),
    _row("150", "150 × 50 digits", partial(_digits, 150)),
    Row(
        "tsne-sweep",
        "t-SNE at perplexity 10, 20 … 300, 300 iterations each, 6,000 × 30 digits",
        2,
        partial(_digits, 6000, 30),
        {OURS: partial(_sweep, _ours), "tsne-h2pack": partial(_sweep, h2pack)},
        _judge,
    ),
    Row(
        "tsne-transform",
        "t-SNE of 60,000 digits, then placing 10,000 more",
        2,
        partial(_digits, 70_000),
        {OURS: _place_ours, "openTSNE": _place_opentsne},
        _judge_placement,
    ),
]
