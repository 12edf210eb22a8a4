"""Wrong solutions for DRO, DRLV and factor analysis."""

import numpy as np

from tests.algorithms.grading import students as s
from tests.algorithms.grading.data import rotation
from tests.algorithms.grading.wrong.cases import case, changed


def tilted(rows):
    answer = s.drlv(rows)
    return {"A": answer["A"] + 0.1 * s.pca(rows, pick=[2, 3])["components"].T, "eta": answer["eta"]}


CASES = [
    case(
        "unit-codes",
        "dro",
        "iris",
        lambda X, y: s.dro(X, divisor=1),
        "sum_not_mean",
        "embedding",
        "A",
    ),
    case(
        "over-n-1",
        "dro",
        "iris",
        lambda X, y: s.dro(X, divisor=len(X) - 1),
        "ddof",
        "embedding",
        "A",
    ),
    case(
        "smallest",
        "dro",
        "iris",
        lambda X, y: s.dro(X, pick=[-1, -2]),
        "ascending_order",
        "embedding",
        "A",
    ),
    case(
        "standardized",
        "dro",
        "wine",
        lambda X, y: s.dro(s.standardized(X)),
        "standardized",
        "embedding",
        "A",
    ),
    case(
        "sheared",
        "dro",
        "iris",
        lambda X, y: s.dro(X, turn=np.array([[1, 0.2], [0, 1]])),
        None,
        "embedding",
        "A",
    ),
    case(
        "rotations-disagree",
        "dro",
        "iris",
        lambda X, y: s.dro(X) | s.only(s.dro(X, turn=rotation(2)), "A"),
        None,
        "A",
    ),
    case(
        "pca-scores", "dro", "iris", lambda X, y: s.only(s.pca(X), "embedding"), None, "embedding"
    ),
    case(
        "no-steps",
        "drlv",
        "iris",
        lambda X, y: s.drlv(X, steps=0),
        "not_converged",
        "eta",
        "log_likelihood",
    ),
    case(
        "no-covariance-term",
        "drlv",
        "iris",
        lambda X, y: s.drlv(X, with_covariance=False),
        "not_converged",
        "eta",
    ),
    case(
        "variance-for-eta",
        "drlv",
        "iris",
        lambda X, y: changed(s.drlv(X), eta=np.square),
        None,
        "eta",
    ),
    case(
        "other-subspace",
        "drlv",
        "digits",
        lambda X, y: s.drlv(X, start=s.dro(X, pick=[0, 9])["A"], steps=1),
        None,
        "A",
        "embedding",
    ),
    case("tilted", "drlv", "iris", lambda X, y: tilted(X), None, "A"),
    case(
        "unit-directions", "drlv", "digits", lambda X, y: {"A": s.pca(X)["components"].T}, None, "A"
    ),
    case(
        "zeros",
        "drlv",
        "iris",
        lambda X, y: changed(s.drlv(X), A=np.zeros_like, embedding=np.zeros_like),
        None,
        "A",
        "embedding",
    ),
    case(
        "pca-scores", "drlv", "iris", lambda X, y: s.only(s.pca(X), "embedding"), None, "embedding"
    ),
    case(
        "rotations-disagree",
        "drlv",
        "iris",
        lambda X, y: changed(s.drlv(X), embedding=lambda z: z @ rotation(2)),
        None,
        "embedding",
    ),
    case(
        "invented-likelihood",
        "drlv",
        "iris",
        lambda X, y: changed(s.drlv(X), log_likelihood=lambda v: v + 1),
        None,
        "log_likelihood",
    ),
    case(
        "own-units",
        "factor_analysis",
        "factors",
        lambda X, y: s.factors(X, noise_variance_init=X.var(axis=0)),
        "not_standardized",
        "loadings",
        "uniquenesses",
    ),
    case(
        "one-factor",
        "factor_analysis",
        "factors",
        lambda X, y: changed(s.factors(s.standardized(X)), loadings=lambda a: a * [1, 0]),
        None,
        "loadings",
    ),
    case(
        "one-iteration",
        "factor_analysis",
        "factors",
        lambda X, y: s.factors(s.standardized(X), max_iter=1),
        "not_converged",
        "uniquenesses",
    ),
]
