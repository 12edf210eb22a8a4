"""HDBSCAN, hierarchical clustering and classical scaling beside their peers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import algorithms
from algorithms.core.arrays import Array, Floats
from benchmarks.data import digits, digits_reduced
from benchmarks.harness import OURS, Row

# The rows, their classes, and our table, which the service also builds off the clock.
Case = tuple[Floats, Array, algorithms.Table]

_MIN_CLUSTER_SIZE, _MIN_SAMPLES = 100, 10


def _case(rows: Array, classes: Array) -> Case:
    rows = np.ascontiguousarray(rows, np.float64)
    return rows, classes[: len(rows)], algorithms.Table.of(rows)


def _digits(n_rows: int) -> Case:
    return _case(digits_reduced()[:n_rows], digits()[1])


def _map_of_digits() -> Case:
    mapped = algorithms.fit("umap", digits_reduced(), n_components=5, min_dist=0.0)
    return _case(mapped["embedding"], digits()[1])


def _blobs(n_rows: int, n_columns: int) -> Case:
    random = np.random.default_rng(0)
    classes = random.integers(20, size=n_rows)
    centres = random.uniform(-40, 40, (20, n_columns)) / n_columns**0.5
    return _case(centres[classes] + random.normal(size=(n_rows, n_columns)), classes)


def _our_hdbscan(case: Case) -> Array:
    sizes = {"min_cluster_size": _MIN_CLUSTER_SIZE, "min_samples": _MIN_SAMPLES}
    labels: Array = algorithms.fit("hdbscan", case[2], **sizes)["labels"]
    return labels


def _fast_hdbscan(case: Case) -> Any:
    from fast_hdbscan import HDBSCAN

    # Its min_samples does not count the row itself.
    model = HDBSCAN(min_cluster_size=_MIN_CLUSTER_SIZE, min_samples=_MIN_SAMPLES - 1)
    return model.fit_predict(case[0])


def _hdbscan_rs(case: Case) -> Any:
    from hdbscan_rs import HDBSCAN

    return HDBSCAN(_MIN_CLUSTER_SIZE, _MIN_SAMPLES).fit_predict(case[0])


def _judge_labels(case: Case, labels: Array) -> dict[str, float]:
    from sklearn.metrics import adjusted_rand_score

    labels = np.asarray(labels)
    return {
        "clusters": labels.max() + 1,
        "noise": float(np.mean(labels < 0)),
        "adjusted Rand": adjusted_rand_score(case[1], labels),
    }


def _our_linkage(linkage: str, case: Case) -> Any:
    return algorithms.fit("hierarchical", case[2], n_clusters=10, linkage=linkage)["merges"]


def _fastcluster(linkage: str, case: Case) -> Any:
    import fastcluster

    needs_matrix = linkage not in ("ward", "single")
    return (fastcluster.linkage if needs_matrix else fastcluster.linkage_vector)(case[0], linkage)


def _scipy_linkage(linkage: str, case: Case) -> Any:
    from scipy.cluster import hierarchy

    return hierarchy.linkage(case[0], linkage)


def _scikit_learn_mds(case: Case) -> Any:
    from sklearn.manifold import ClassicalMDS

    return ClassicalMDS(metric="braycurtis").fit_transform(case[0])


def _hdbscan_row(name: str, data: str, target: float, load: Callable[[], Case]) -> Row:
    title = f"HDBSCAN of {data}, sizes {_MIN_CLUSTER_SIZE} and {_MIN_SAMPLES}"
    contenders = {OURS: _our_hdbscan, "fast_hdbscan": _fast_hdbscan, "hdbscan-rs": _hdbscan_rs}
    return Row(name, title, target, load, contenders, _judge_labels)


def _linkage_row(linkage: str, n_rows: int, target: float) -> Row:
    runs = {OURS: _our_linkage, "fastcluster": _fastcluster, "SciPy": _scipy_linkage}
    return Row(
        f"hierarchical-{linkage}",
        f"The linkage {linkage} of {n_rows:,} × 50",
        target,
        partial(_digits, n_rows),
        {name: partial(run, linkage) for name, run in runs.items()},
        lambda _, merges: {"sum of heights": merges[:, 2].sum()},
    )


ROWS = [
    _hdbscan_row("hdbscan-wide", "20,000 × 50", 2, partial(_digits, 20_000)),
    _hdbscan_row("hdbscan-map", "a UMAP of 70,000 × 5", 2, _map_of_digits),
    _hdbscan_row("hdbscan-million", "1,000,000 × 3", 1, partial(_blobs, 1_000_000, 3)),
    _linkage_row("ward", 20_000, 2),
    _linkage_row("single", 20_000, 2),
    _linkage_row("average", 10_000, 2),
    Row(
        "mds",
        "Classical scaling of 3,000 × 784 by Bray–Curtis",
        1,
        lambda: _case(digits()[0][:3000], digits()[1]),
        {
            OURS: lambda case: algorithms.fit("mds", case[2], metric="braycurtis")["embedding"],
            "scikit-learn": _scikit_learn_mds,
        },
        lambda _, embedding: {"sum of eigenvalues": float(np.square(embedding).sum())},
    ),
]
