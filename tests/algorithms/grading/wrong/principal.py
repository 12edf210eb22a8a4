"""Wrong solutions for PCA and kernel PCA."""

import numpy as np

from tests.algorithms.grading import students as s
from tests.algorithms.grading.data import rotation
from tests.algorithms.grading.wrong.cases import LINEAR, case, changed, shuffled


def unsorted_rows(rows):
    """Sorts the eigenvalues rightly, and then indexes the rows of eigh's matrix."""
    centred = rows - rows.mean(axis=0)
    values, vectors = np.linalg.eigh(np.cov(centred.T))
    signs = np.where(np.arange(len(values)) % 3, 1, -1)
    components = (vectors * signs)[np.argsort(-values)[:2]]
    return {"components": components, "embedding": centred @ components.T}


CASES = [
    *(
        case(
            "uncentred",
            "pca",
            data,
            lambda X, y: s.pca(X, centre=False),
            "not_centered",
            *LINEAR,
            "eigenvalues",
            "reconstruction_error",
        )
        for data in ("iris", "digits", "wide")
    ),
    *(
        case(
            f"standardized-{ddof}",
            "pca",
            data,
            lambda X, y, ddof=ddof: s.sklearn_pca(s.standardized(X, ddof)),
            "standardized",
            *LINEAR,
            "eigenvalues",
        )
        for ddof in (0, 1)
        for data in ("wine", "digits")
    ),
    case(
        "variant-ignored",
        "pca",
        "wine",
        lambda X, y: s.pca(X),
        "not_standardized",
        *LINEAR,
        variant="normalized",
    ),
    case(
        "prepare-ignored",
        "pca",
        "iris",
        lambda X, y: s.pca(X),
        "not_standardized",
        *LINEAR,
        standardize=True,
    ),
    case(
        "scaled-uncentred",
        "pca",
        "iris",
        lambda X, y: s.pca(X / X.std(axis=0, ddof=1), centre=False),
        "not_centered",
        *LINEAR,
        variant="normalized",
    ),
    case("over-n", "pca", "iris", lambda X, y: s.pca(X, ddof=0), "ddof", "eigenvalues"),
    case(
        "scaler",
        "pca",
        "wine",
        lambda X, y: s.sklearn_pca(s.standardized(X, 0)),
        "ddof",
        "embedding",
        "eigenvalues",
        variant="normalized",
    ),
    case(
        "prepared-scaler",
        "pca",
        "wine",
        lambda X, y: s.sklearn_pca(s.standardized(X, 0)),
        "ddof",
        "embedding",
        standardize=True,
    ),
    case(
        "covariance-over-n",
        "pca",
        "iris",
        lambda X, y: {"covariance": np.cov(X.T, ddof=0)},
        "ddof",
        "covariance",
    ),
    case(
        "singular",
        "pca",
        "iris",
        lambda X, y: {"eigenvalues": s.sklearn_pca(X)["singular_values"]},
        "singular_values",
        "eigenvalues",
    ),
    case(
        "deviations",
        "pca",
        "wine",
        lambda X, y: changed(s.pca(X), eigenvalues=np.sqrt),
        "singular_values",
        "eigenvalues",
    ),
    *(
        case(
            f"order-{pick}",
            "pca",
            data,
            lambda X, y, pick=pick: s.pca(X, pick=pick),
            "ascending_order",
            *LINEAR,
            "eigenvalues",
        )
        for pick in ([-1, -2], [-2, -1], [1, 0])
        for data in ("iris", "wine")
    ),
    case(
        "null-directions",
        "pca",
        "digits",
        lambda X, y: s.pca(X, pick=[-1, -2]),
        "ascending_order",
        "components",
    ),
    case(
        "rows",
        "pca",
        "iris",
        lambda X, y: s.pca(X, by_rows=True),
        "eigenvector_rows",
        *LINEAR,
        "reconstruction_error",
    ),
    case(
        "unsorted-rows", "pca", "wine", lambda X, y: unsorted_rows(X), "eigenvector_rows", *LINEAR
    ),
    case(
        "square-rows",
        "pca",
        "iris",
        lambda X, y: s.only(s.pca(X, 4, by_rows=True), "embedding"),
        "eigenvector_rows",
        "embedding",
        n_components=4,
    ),
    case(
        "summed",
        "pca",
        "iris",
        lambda X, y: changed(s.pca(X), reconstruction_error=lambda e: e * len(X)),
        "sum_not_mean",
        "reconstruction_error",
    ),
    case(
        "zeros",
        "pca",
        "iris",
        lambda X, y: changed(s.pca(X), embedding=np.zeros_like, components=np.zeros_like),
        None,
        *LINEAR,
    ),
    case(
        "repeated",
        "pca",
        "tied",
        lambda X, y: s.pca(X, 3, mix=np.eye(3)[[0, 1, 1]]),
        None,
        *LINEAR,
        n_components=3,
    ),
    case(
        "repeated-null",
        "pca",
        "wide",
        lambda X, y: s.pca(X, 12, pick=[*range(11), 0]),
        None,
        *LINEAR,
        n_components=12,
    ),
    case("rotated", "pca", "iris", lambda X, y: s.pca(X, mix=rotation(2)), None, *LINEAR),
    case(
        "outside-the-tie",
        "pca",
        "tied",
        lambda X, y: s.pca(X, pick=[0, 4]),
        None,
        *LINEAR,
        "eigenvalues",
    ),
    case("tie-for-the-first", "pca", "tied", lambda X, y: s.pca(X, pick=[1, 2]), None, *LINEAR),
    case(
        "small-ones-swapped",
        "pca",
        "steep",
        lambda X, y: s.pca(X, 3, "svd", pick=[0, 2, 1]),
        None,
        *LINEAR,
        n_components=3,
    ),
    case(
        "small-one-zeroed",
        "pca",
        "steep",
        lambda X, y: changed(s.pca(X), embedding=lambda z: z * [1, 0]),
        None,
        "embedding",
    ),
    case(
        "small-eigenvalue",
        "pca",
        "wine",
        lambda X, y: changed(s.pca(X, 4), eigenvalues=lambda v: v * [1, 1, 1, 2]),
        None,
        "eigenvalues",
        n_components=4,
    ),
    case(
        "signs-disagree",
        "pca",
        "iris",
        lambda X, y: changed(s.pca(X), embedding=lambda z: z * [1, -1]),
        None,
        "embedding",
    ),
    case(
        "ties-disagree",
        "pca",
        "tied",
        lambda X, y: s.pca(X) | s.only(s.pca(X, pick=[0, 2]), "embedding"),
        None,
        "embedding",
    ),
    case(
        "whitened",
        "pca",
        "iris",
        lambda X, y: s.sklearn_pca(X, whiten=True),
        "whitened",
        "embedding",
    ),
    case(
        "shuffled",
        "pca",
        "digits",
        lambda X, y: changed(s.pca(X), embedding=shuffled),
        None,
        "embedding",
    ),
    case(
        "data-as-reconstruction",
        "pca",
        "far",
        lambda X, y: {"reconstruction": X},
        None,
        "reconstruction",
    ),
    case("one-too-many", "pca", "iris", lambda X, y: s.pca(X, 3), "wrong_shape", *LINEAR),
    case(
        "nan",
        "pca",
        "iris",
        lambda X, y: changed(s.pca(X), embedding=lambda z: z * np.nan),
        "not_finite",
        "embedding",
    ),
    case(
        "null", "pca", "iris", lambda X, y: s.pca(X) | {"embedding": None}, "missing", "embedding"
    ),
    case(
        "uncentred",
        "kernel_pca",
        "iris",
        lambda X, y: s.kernel_pca(X, 0.5, centre=False),
        "not_centered",
        "embedding",
        "eigenvalues",
        gamma=0.5,
    ),
    case(
        "standardized",
        "kernel_pca",
        "iris",
        lambda X, y: s.kernel_pca(s.standardized(X, 0), 0.5),
        "standardized",
        "embedding",
        gamma=0.5,
    ),
    case(
        "other-gamma",
        "kernel_pca",
        "iris",
        lambda X, y: s.kernel_pca(X, 0.51),
        None,
        "embedding",
        "eigenvalues",
        gamma=0.5,
    ),
    case("centred", "pca", "iris", lambda X, y: s.pca(X), "centered", *LINEAR, variant="buggy"),
    case(
        "not-whitened",
        "pca",
        "iris",
        lambda X, y: s.pca(X),
        "not_whitened",
        "embedding",
        whiten=True,
    ),
    case(
        "reshaped",
        "pca",
        "iris",
        lambda X, y: changed(s.pca(X), components=lambda v: v.reshape(4, 2)),
        "reshape_not_transpose",
        "components",
    ),
]
