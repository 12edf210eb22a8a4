"""Iterations with a wrong update, from a given start and from a free one."""

import numpy as np

from tests.algorithms.grading import students as s
from tests.algorithms.grading.data import load
from tests.algorithms.grading.wrong.cases import case, changed
from tests.algorithms.methods.manifold.tsne import oracles

IRIS, WINE = load("iris")[0], load("wine")[0]
MIXTURE = {
    "means": IRIS[[10, 60, 110]].tolist(),
    "covariances": [np.eye(4).tolist()] * 3,
    "weights": [1 / 3] * 3,
}
GMM_TASK = {"n_clusters": 3, "init": MIXTURE, "max_iterations": 4}
KMEANS_TASK = {"n_clusters": 3, "init": WINE[:3].tolist(), "max_iterations": 3}
DECODER = np.random.default_rng(0).normal(size=(4, 2))
DRLV_TASK = {"init": {"A": DECODER.tolist(), "eta": 2.0}, "iterations": 3}
MAP = np.random.default_rng(0).normal(size=(len(WINE), 2))
TSNE_TASK = {"init": MAP.tolist(), "iterations": 0, "perplexity": 20}

_SETTLING_BUGS = {
    "fixed weights": "fixed_weights",
    "no weights": "weights_left_out",
    "hard": "hard_assignment",
    "diagonal": "diagonal_covariance",
    "fixed covariances": "fixed_covariances",
    "no half": "wrong_density",
}
_OTHER_BUGS = {
    "no determinant": "wrong_density",
    "stale means": "stale_means",
    "over n": "covariance_over_all_rows",
    "np.cov": "ddof",
}


def broken_em(bug, steps):
    return lambda X, y: s.em(X, **MIXTURE, steps=steps, bug=bug)


def broken_drlv(**options):
    return lambda X, y: s.drlv(X, **{"start": DECODER, "noise": 4.0, "steps": 3} | options)


def tsne_step(rows, perplexity=20):
    conditional = oracles.conditional(oracles.squared_distances(rows), perplexity)
    joint, weights = oracles.joint(conditional), 1 / (1 + oracles.squared_distances(MAP))
    forces = (joint - weights / weights.sum()) * weights
    return {
        "affinities": joint,
        "conditional": conditional,
        "gradient": 4 * (forces.sum(axis=1)[:, None] * MAP - forces @ MAP),
        "kl_divergence": oracles.student_cost(conditional, MAP),
    }


CASES = [
    *(
        case(f"given-{bug}", "gmm", "iris", broken_em(bug, 4), name, "covariances", **GMM_TASK)
        for bug, name in (_SETTLING_BUGS | _OTHER_BUGS).items()
    ),
    *(
        case(f"free-{bug}", "gmm", "iris", broken_em(bug, 200), name, *MIXTURE, n_clusters=3)
        for bug, name in _SETTLING_BUGS.items()
    ),
    case(
        "early-diagonal",
        "gmm",
        "iris",
        broken_em("diagonal", 2),
        "diagonal_covariance",
        "covariances",
        n_clusters=3,
    ),
    case("one-more", "gmm", "iris", broken_em(None, 5), "wrong_step_count", *MIXTURE, **GMM_TASK),
    case("the-start", "gmm", "iris", lambda X, y: MIXTURE, "not_iterated", *MIXTURE, **GMM_TASK),
    case("own-start", "gmm", "iris", lambda X, y: s.sklearn_gmm(X, 3), None, "means", **GMM_TASK),
    *(
        case(
            f"{name}-{len(task)}",
            "kmeans",
            "wine",
            lambda X, y, how=how, steps=steps: s.lloyd(X, X[:3], steps, **how),
            name,
            "centers",
            **task,
        )
        for task, steps in ((KMEANS_TASK, 3), ({"n_clusters": 3}, 50))
        for name, how in {
            "median_centers": {"middle": np.median},
            "manhattan_distance": {"power": 1},
        }.items()
    ),
    case(
        "one-fewer",
        "kmeans",
        "wine",
        lambda X, y: s.lloyd(X, X[:3], 2),
        "wrong_step_count",
        "centers",
        "labels",
        **KMEANS_TASK,
    ),
    case(
        "given-no-covariance",
        "drlv",
        "iris",
        broken_drlv(bug="no covariance"),
        "no_posterior_covariance",
        "A",
        "eta",
        **DRLV_TASK,
    ),
    case(
        "given-fixed-eta",
        "drlv",
        "iris",
        broken_drlv(bug="fixed eta"),
        "fixed_eta",
        "A",
        "eta",
        **DRLV_TASK,
    ),
    case(
        "given-one-more",
        "drlv",
        "iris",
        broken_drlv(steps=4),
        "wrong_step_count",
        "A",
        "eta",
        **DRLV_TASK,
    ),
    case(
        "bits",
        "tsne",
        "wine",
        lambda X, y: tsne_step(X, 20 ** np.log(2)),
        "mixed_logarithms",
        "affinities",
        "gradient",
        "kl_divergence",
        **TSNE_TASK,
    ),
    case(
        "conditional",
        "tsne",
        "wine",
        lambda X, y: {"affinities": tsne_step(X)["conditional"]},
        "not_symmetrized",
        "affinities",
        **TSNE_TASK,
    ),
    case(
        "over-two",
        "tsne",
        "wine",
        lambda X, y: changed(tsne_step(X), affinities=lambda p: p * len(X)),
        "not_normalized",
        "affinities",
        **TSNE_TASK,
    ),
    case(
        "no-four",
        "tsne",
        "wine",
        lambda X, y: changed(tsne_step(X), gradient=lambda g: g / 4),
        "gradient_factor",
        "gradient",
        **TSNE_TASK,
    ),
]
