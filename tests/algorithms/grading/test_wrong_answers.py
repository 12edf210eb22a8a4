"""Wrong solutions, none of which may pass, with the diagnosis that each should get."""

import numpy as np
import pytest

from algorithms.grading.report import DIAGNOSES
from tests.algorithms.grading import students as s
from tests.algorithms.grading.data import load, reference, rotation

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

LINEAR = ("embedding", "components")
GMM = ("means", "covariances", "weights")


def changed(answer, **changes):
    return answer | {name: change(answer[name]) for name, change in changes.items()}


def shuffled(values):
    return np.random.default_rng(0).permutation(values)


def reversed_rows(values):
    return values[::-1]


def unsorted_rows(rows):
    """Sorts the eigenvalues rightly, and then indexes the rows of eigh's matrix."""
    centred = rows - rows.mean(axis=0)
    values, vectors = np.linalg.eigh(np.cov(centred.T))
    signs = np.where(np.arange(len(values)) % 3, 1, -1)
    components = (vectors * signs)[np.argsort(-values)[:2]]
    return {"components": components, "embedding": centred @ components.T}


def stuck_kmeans(rows):
    return s.lloyd(rows, np.array([[-1.0, 0], [1, 0], [9, 0], [5, 30]]))


def stuck_gmm(rows):
    start = np.array([[-1.0, 0], [1, 0], [9, 0], [5, 30]])
    return s.sklearn_gmm(rows, 4, means_init=start, tol=1e-8, max_iter=2000)


def collapsed_gmm(rows):
    """One component on a single row, whose likelihood is as high as one likes."""
    answer = s.only(s.sklearn_gmm(rows, 2), *GMM)
    return {
        "means": np.vstack([answer["means"], rows[0]]),
        "covariances": np.concatenate([answer["covariances"], 1e-60 * np.eye(4)[None]]),
        "weights": np.append(answer["weights"] * 149 / 150, 1 / 150),
    }


def tilted(rows):
    answer = s.drlv(rows)
    return {"A": answer["A"] + 0.1 * s.pca(rows, pick=[2, 3])["components"].T, "eta": answer["eta"]}


def case(name, method, data, solve, diagnosis, *fields, **params):
    """Those `fields` must fail with that diagnosis."""
    return pytest.param(
        method, data, params, solve, diagnosis, fields, id=f"{method}-{data}-{name}"
    )


WRONG = [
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
    case("whitened", "pca", "iris", lambda X, y: s.sklearn_pca(X, whiten=True), None, "embedding"),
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
    case(
        "stuck",
        "kmeans",
        "blobs",
        lambda X, y: stuck_kmeans(X),
        "local_optimum",
        "labels",
        "centers",
        "objective",
        n_clusters=4,
    ),
    case(
        "two-steps",
        "kmeans",
        "iris",
        lambda X, y: s.lloyd(X, X[:3], 2),
        "not_converged",
        "labels",
        "centers",
        "objective",
        n_clusters=3,
    ),
    case(
        "standardized",
        "kmeans",
        "wine",
        lambda X, y: s.sklearn_kmeans(s.standardized(X), 3),
        "standardized",
        "labels",
        "centers",
        "objective",
        n_clusters=3,
    ),
    case(
        "prepare-ignored",
        "kmeans",
        "wine",
        lambda X, y: s.sklearn_kmeans(X, 3),
        "not_standardized",
        "labels",
        "centers",
        n_clusters=3,
        standardize=True,
    ),
    case(
        "invented-objective",
        "kmeans",
        "iris",
        lambda X, y: changed(s.sklearn_kmeans(X, 3), objective=lambda v: v - 1),
        None,
        "objective",
        n_clusters=3,
    ),
    case(
        "borrowed-objective",
        "kmeans",
        "blobs",
        lambda X, y: stuck_kmeans(X) | s.only(s.sklearn_kmeans(X, 4), "objective"),
        None,
        "objective",
        n_clusters=4,
    ),
    case(
        "unbacked-objective",
        "kmeans",
        "iris",
        lambda X, y: {"objective": 0},
        None,
        "objective",
        n_clusters=3,
    ),
    case(
        "more-clusters",
        "kmeans",
        "iris",
        lambda X, y: s.only(s.sklearn_kmeans(X, 4), "labels"),
        None,
        "labels",
        n_clusters=3,
    ),
    case(
        "one-cluster",
        "kmeans",
        "iris",
        lambda X, y: {"labels": 0 * y},
        None,
        "labels",
        n_clusters=3,
    ),
    case(
        "shuffled",
        "kmeans",
        "iris",
        lambda X, y: {"labels": shuffled(y)},
        None,
        "labels",
        n_clusters=3,
    ),
    case(
        "numbers-disagree",
        "kmeans",
        "blobs",
        lambda X, y: changed(s.sklearn_kmeans(X, 4), centers=reversed_rows),
        None,
        "centers",
        n_clusters=4,
    ),
    case(
        "centres-off",
        "kmeans",
        "far",
        lambda X, y: changed(s.sklearn_kmeans(X, 3), centers=lambda c: c + 1),
        None,
        "centers",
        n_clusters=3,
    ),
    case(
        "stuck",
        "gmm",
        "blobs",
        lambda X, y: stuck_gmm(X),
        "local_optimum",
        *GMM,
        "labels",
        "log_likelihood",
        n_clusters=4,
    ),
    case(
        "collapsed",
        "gmm",
        "iris",
        lambda X, y: collapsed_gmm(X),
        "local_optimum",
        *GMM,
        n_clusters=3,
    ),
    case(
        "two-steps",
        "gmm",
        "iris",
        lambda X, y: s.sklearn_gmm(X, 3, max_iter=2),
        "not_converged",
        *GMM,
        n_clusters=3,
    ),
    case(
        "standardized",
        "gmm",
        "iris",
        lambda X, y: s.sklearn_gmm(
            s.standardized(X),
            3,
            means_init=[s.standardized(X)[y == k].mean(axis=0) for k in range(3)],
        ),
        "standardized",
        "means",
        "covariances",
        n_clusters=3,
    ),
    case(
        "mean-likelihood",
        "gmm",
        "iris",
        lambda X, y: changed(s.sklearn_gmm(X, 3), log_likelihood=lambda v: v / len(X)),
        "sum_not_mean",
        "log_likelihood",
        n_clusters=3,
    ),
    case(
        "invented-likelihood",
        "gmm",
        "iris",
        lambda X, y: changed(s.sklearn_gmm(X, 3), log_likelihood=lambda v: v + 0.1),
        None,
        "log_likelihood",
        n_clusters=3,
    ),
    case(
        "doubled-weights",
        "gmm",
        "iris",
        lambda X, y: changed(s.sklearn_gmm(X, 3), weights=lambda w: 2 * w),
        None,
        "weights",
        n_clusters=3,
    ),
    case(
        "doubled-covariances",
        "gmm",
        "iris",
        lambda X, y: changed(s.sklearn_gmm(X, 3), covariances=lambda c: 2 * c),
        None,
        "covariances",
        n_clusters=3,
    ),
    case(
        "numbers-disagree",
        "gmm",
        "iris",
        lambda X, y: changed(s.sklearn_gmm(X, 3), labels=lambda k: (k + 1) % 3),
        None,
        "labels",
        n_clusters=3,
    ),
    case(
        "kmeans-labels",
        "gmm",
        "iris",
        lambda X, y: s.only(s.sklearn_kmeans(X, 3), "labels"),
        "not_converged",
        "labels",
        n_clusters=3,
    ),
    case(
        "shuffled",
        "gmm",
        "iris",
        lambda X, y: {"labels": shuffled(y)},
        None,
        "labels",
        n_clusters=3,
    ),
    case("pca", "tsne", "digits", lambda X, y: s.only(s.pca(X), "embedding"), None, "embedding"),
    case(
        "shuffled",
        "tsne",
        "digits",
        lambda X, y: {"embedding": shuffled(reference("tsne", "digits")["embedding"])},
        None,
        "embedding",
    ),
    case(
        "class-centres",
        "tsne",
        "digits",
        lambda X, y: {"embedding": np.column_stack([y, y % 3])},
        None,
        "embedding",
    ),
    case(
        "invented-cost",
        "tsne",
        "digits",
        lambda X, y: {"embedding": reference("tsne", "digits")["embedding"], "kl_divergence": 0.01},
        None,
        "kl_divergence",
    ),
    case("pca", "sne", "digits", lambda X, y: s.only(s.pca(X), "embedding"), None, "embedding"),
    case(
        "zeros", "sne", "iris", lambda X, y: {"embedding": np.zeros((len(X), 2))}, None, "embedding"
    ),
    case(
        "copied-data",
        "autoencoder",
        "iris",
        lambda X, y: {"reconstruction": X, "reconstruction_error": 0},
        None,
        "reconstruction",
        "reconstruction_error",
    ),
    case(
        "the-mean",
        "autoencoder",
        "iris",
        lambda X, y: {"reconstruction": 0 * X + X.mean(axis=0)},
        None,
        "reconstruction",
    ),
    case(
        "shuffled",
        "autoencoder",
        "iris",
        lambda X, y: {"embedding": shuffled(s.pca(X)["embedding"])},
        None,
        "embedding",
    ),
    case(
        "unscaled",
        "random_projection",
        "digits",
        lambda X, y: s.projection(X, 20, 0, scale=1),
        None,
        *LINEAR,
        n_components=20,
    ),
    case(
        "zeros",
        "random_projection",
        "iris",
        lambda X, y: changed(
            s.projection(X, 2, 0), embedding=np.zeros_like, components=np.zeros_like
        ),
        None,
        *LINEAR,
    ),
    case(
        "shuffled",
        "random_projection",
        "iris",
        lambda X, y: {"embedding": shuffled(s.projection(X, 2, 0)["embedding"])},
        None,
        "embedding",
    ),
    case(
        "draws-disagree",
        "random_projection",
        "digits",
        lambda X, y: s.projection(X, 20, 0) | s.only(s.projection(X, 20, 1), "embedding"),
        None,
        "embedding",
        n_components=20,
    ),
]


@pytest.mark.parametrize(("method", "data", "params", "solve", "diagnosis", "fields"), WRONG)
def test_a_wrong_solution_fails_with_its_cause(method, data, params, solve, diagnosis, fields):
    verdict = reference(method, data, **params).check(solve(*load(data)))

    found = {each["field"]: (each["passed"], each["diagnosis"]) for each in verdict["checks"]}
    assert s.only(found, *fields) == dict.fromkeys(fields, (False, diagnosis))
    assert not verdict["passed"]


def test_every_diagnosis_has_a_planted_mistake():
    assert {each.values[4] for each in WRONG} == {*DIAGNOSES, None}
