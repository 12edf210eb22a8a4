"""Wrong solutions for LDA."""

import numpy as np

from tests.algorithms.grading import students as s
from tests.algorithms.grading.wrong.cases import LINEAR, case, changed

CASES = [
    *(
        case(
            "unweighted",
            "lda",
            data,
            lambda X, y: s.lda(X, y, weighted=False),
            "unweighted_between_scatter",
            *LINEAR,
            "eigenvalues",
            "between_scatter",
        )
        for data in ("uneven", "wine")
    ),
    case(
        "reversed", "lda", "iris", lambda X, y: s.lda(X, y, pick=[1, 0]), "ascending_order", *LINEAR
    ),
    case(
        "smallest",
        "lda",
        "iris",
        lambda X, y: s.lda(X, y, solver="eigh", pick=[-1, -2]),
        "ascending_order",
        *LINEAR,
    ),
    case(
        "standardized",
        "lda",
        "wine",
        lambda X, y: s.lda(s.standardized(X), y),
        "standardized",
        "components",
    ),
    case("pca", "lda", "iris", lambda X, y: s.only(s.pca(X), *LINEAR), None, *LINEAR),
    case("zero-length", "lda", "iris", lambda X, y: s.lda(X, y, lengths=[1, 0]), None, *LINEAR),
    case("repeated", "lda", "triangle", lambda X, y: s.lda(X, y, pick=[0, 0]), None, *LINEAR),
    case(
        "short-and-wrong",
        "lda",
        "iris",
        lambda X, y: s.lda(X, y, pick=[0, 2], lengths=[1, 1e-9]),
        None,
        *LINEAR,
    ),
    case(
        "signs-disagree",
        "lda",
        "iris",
        lambda X, y: changed(s.lda(X, y), embedding=np.negative),
        None,
        "embedding",
    ),
    case(
        "eigh-of-the-product",
        "lda",
        "iris",
        lambda X, y: s.lda(X, y, solver="product"),
        "eigh_not_symmetric",
        *LINEAR,
        "eigenvalues",
    ),
]
