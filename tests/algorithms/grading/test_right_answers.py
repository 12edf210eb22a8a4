"""Differently computed right solutions, none of which may fail."""

import numpy as np
import pytest
from sklearn.manifold import TSNE
from sklearn.neural_network import MLPRegressor
from sklearn.random_projection import GaussianRandomProjection

import algorithms
from tests.algorithms.grading import students as s
from tests.algorithms.grading.data import load, reference, rotation, three_gaussians
from tests.algorithms.grading.wrong import updates as u

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

TIED_MIX = np.block([[np.ones((1, 1)), np.zeros((1, 3))], [np.zeros((3, 1)), rotation(3)]])


def single(rows):
    return rows.astype(np.float32)


def as_columns(answer):
    return answer | {"components": answer["components"].T}


def flat(answer):
    return {name: np.squeeze(value) for name, value in answer.items()}


def uncentred_scores(rows):
    answer = s.pca(rows)
    return answer | {"embedding": rows @ answer["components"].T}


def renumbered(answer, order, first=0):
    labels = np.argsort(order)[answer["labels"]] + first
    return answer | {"labels": labels, "centers": answer["centers"][order]}


def open_tsne(rows):
    from openTSNE import TSNE

    return {"embedding": np.asarray(TSNE(random_state=0, n_iter=250).fit(rows))}


def sklearn_tsne(rows, init="pca"):
    model = TSNE(random_state=0, max_iter=300, init=init)
    return {"embedding": model.fit_transform(rows), "kl_divergence": model.kl_divergence_}


def sklearn_autoencoder(rows):
    mean = rows.mean(axis=0)
    network = MLPRegressor(
        hidden_layer_sizes=(16, 2, 16), activation="tanh", solver="lbfgs", random_state=0
    ).fit(rows - mean, rows - mean)
    codes = rows - mean
    for weights, biases in zip(network.coefs_[:2], network.intercepts_, strict=False):
        codes = np.tanh(codes @ weights + biases)
    rebuilt = network.predict(rows - mean) + mean
    error = np.square(rebuilt - rows).sum(axis=1).mean()
    return {"embedding": codes, "reconstruction": rebuilt, "reconstruction_error": error}


def tied_reconstruction(rows):
    answer = s.pca(rows, mix=TIED_MIX[:2])
    return {"reconstruction": answer["embedding"] @ answer["components"] + rows.mean(axis=0)}


def tied_discriminants(rows, labels):
    answer = s.lda(rows, labels, solver="eigh")
    mix = rotation(2) * [[3], [-0.1]]
    return {"components": mix @ answer["components"], "embedding": answer["embedding"] @ mix.T}


def random_start(rows, seed):
    return s.drlv(rows, start=np.random.default_rng(seed).standard_normal((4, 2)), noise=1)


def circle(rows):
    embedding = s.pca(rows)["embedding"]
    radius = reference("tsne", "ring", init="random")["embedding"].std() / embedding.std()
    return {"embedding": radius * embedding}


def by_hand(answer):
    return {name: np.round(value, 3) for name, value in answer.items()}


def case(name, method, data, solve, **params):
    return pytest.param(method, data, params, solve, id=f"{method}-{data}-{name}")


RIGHT = [
    *(
        case(solver, "pca", data, lambda X, y, solver=solver: s.pca(X, solver=solver))
        for solver in ("eig", "eigh", "svd")
        for data in ("iris", "wine", "digits", "wide", "tied", "far")
    ),
    case("svd", "pca", "steep", lambda X, y: s.pca(X, 4, "svd"), n_components=4),
    case("sklearn", "pca", "iris", lambda X, y: s.sklearn_pca(X)),
    case("arpack", "pca", "digits", lambda X, y: s.sklearn_pca(X, svd_solver="arpack")),
    case("whitened", "pca", "wine", lambda X, y: s.sklearn_pca(X, whiten=True), whiten=True),
    case("float32", "pca", "iris", lambda X, y: s.pca(single(X))),
    case("float32", "pca", "tied", lambda X, y: s.pca(single(X))),
    case("float32", "pca", "digits", lambda X, y: s.pca(single(X), 40), n_components=40),
    case("float32", "pca", "wine", lambda X, y: s.pca(single(X), 5, "svd"), n_components=5),
    case("signs", "pca", "iris", lambda X, y: s.pca(X, mix=-np.eye(2))),
    case(
        "four-decimals",
        "pca",
        "iris",
        lambda X, y: {
            name: np.round(value, 4)
            for name, value in s.only(s.pca(X), "embedding", "components", "eigenvalues").items()
        },
    ),
    case("rounded", "pca", "wine", lambda X, y: s.rounded(s.pca(X, 4), 5), n_components=4),
    case("rounded", "pca", "tied", lambda X, y: s.rounded(s.pca(X, mix=TIED_MIX[:2]), 5)),
    case("columns", "pca", "iris", lambda X, y: as_columns(s.pca(X))),
    case("square-columns", "pca", "iris", lambda X, y: as_columns(s.pca(X, 4)), n_components=4),
    case("flat", "pca", "iris", lambda X, y: flat(s.pca(X, 1)), n_components=1),
    case("uncentred-scores", "pca", "iris", lambda X, y: uncentred_scores(X)),
    case("tie-within", "pca", "tied", lambda X, y: s.pca(X, 4, mix=TIED_MIX), n_components=4),
    case("tie-across-the-cut", "pca", "tied", lambda X, y: s.pca(X, mix=TIED_MIX[:2])),
    case(
        "tied-embedding",
        "pca",
        "tied",
        lambda X, y: s.only(s.pca(X, mix=TIED_MIX[:2]), "embedding"),
    ),
    case("tied-reconstruction", "pca", "tied", lambda X, y: tied_reconstruction(X)),
    case("beyond-the-rank", "pca", "wide", lambda X, y: s.pca(X, 12), n_components=12),
    case(
        "prepared", "pca", "wine", lambda X, y: s.sklearn_pca(s.standardized(X)), standardize=True
    ),
    case(
        "normalized",
        "pca",
        "digits",
        lambda X, y: s.sklearn_pca(s.standardized(X)),
        variant="normalized",
    ),
    case("buggy", "pca", "iris", lambda X, y: s.pca(X, centre=False), variant="buggy"),
    case("ddof-0", "pca", "iris", lambda X, y: s.pca(X, ddof=0), ddof=0),
    case("unasked-extra", "pca", "iris", lambda X, y: {"covariance": np.cov(X.T)}),
    case("svd", "dro", "wine", lambda X, y: s.dro(X)),
    case("rotated", "dro", "iris", lambda X, y: s.dro(X, turn=rotation(2))),
    case(
        "rotated",
        "dro",
        "steep",
        lambda X, y: s.rounded(s.dro(X, 3, rotation(3)), 5),
        n_components=3,
    ),
    case(
        "rotated-A",
        "dro",
        "steep",
        lambda X, y: s.rounded(s.only(s.dro(X, 3, rotation(3)), "A"), 5),
        n_components=3,
    ),
    case("tie-across-the-cut", "dro", "tied", lambda X, y: s.dro(X, turn=rotation(2), pick=[0, 3])),
    case("beyond-the-rank", "dro", "wide", lambda X, y: s.dro(X, 12), n_components=12),
    case("float32", "dro", "digits", lambda X, y: s.dro(single(X), turn=rotation(2))),
    case("ten-steps", "drlv", "digits", lambda X, y: s.drlv(X)),
    case("converged", "drlv", "iris", lambda X, y: s.drlv(X, steps=2000)),
    case("unit-noise", "drlv", "iris", lambda X, y: s.drlv(X, noise=1)),
    case(
        "tie-across-the-cut",
        "drlv",
        "tied",
        lambda X, y: s.drlv(X, start=s.dro(X, pick=[0, 3])["A"]),
    ),
    case(
        "rotated",
        "drlv",
        "wine",
        lambda X, y: s.rounded(s.drlv(X, start=s.dro(X, turn=rotation(2))["A"])),
    ),
    *(
        case(f"random-{seed}", "drlv", "iris", lambda X, y, seed=seed: random_start(X, seed))
        for seed in range(3)
    ),
    case("codes-alone", "drlv", "iris", lambda X, y: s.only(s.drlv(X, noise=1), "embedding")),
    case("sklearn", "factor_analysis", "factors", lambda X, y: s.factors(s.standardized(X, 0))),
    case(
        "varimax",
        "factor_analysis",
        "wine",
        lambda X, y: s.factors(s.standardized(X), rotation="varimax"),
    ),
    case(
        "constant-columns",
        "factor_analysis",
        "digits",
        lambda X, y: s.rounded(s.factors(s.standardized(X, 0))),
    ),
    case(
        "heywood",
        "factor_analysis",
        "iris",
        lambda X, y: s.factors(s.standardized(X, 0), 1),
        n_components=1,
    ),
    *(case("eig", "lda", data, s.lda) for data in ("iris", "wine", "uneven", "digits", "triangle")),
    case("eigh", "lda", "wine", lambda X, y: s.lda(X, y, solver="eigh")),
    case("lengths", "lda", "iris", lambda X, y: s.lda(X, y, lengths=[-1e-6, 4e5])),
    case("rounded", "lda", "wine", lambda X, y: s.rounded(s.lda(X, y))),
    case("sklearn-svd", "lda", "digits", lambda X, y: s.sklearn_lda(X, y, "svd")),
    case("sklearn-eigen", "lda", "uneven", lambda X, y: s.sklearn_lda(X, y, "eigen")),
    case(
        "scaler",
        "lda",
        "wine",
        lambda X, y: s.sklearn_lda(s.standardized(X, 0), y, "svd"),
        standardize=True,
    ),
    case("tied", "lda", "triangle", tied_discriminants),
    case(
        "tie-across-the-cut",
        "lda",
        "triangle",
        lambda X, y: {"components": tied_discriminants(X, y)["components"][0]},
        n_components=1,
    ),
    case("eigh", "kernel_pca", "iris", lambda X, y: s.kernel_pca(X, 0.5), gamma=0.5),
    case(
        "float32",
        "kernel_pca",
        "iris",
        lambda X, y: s.sklearn_kernel_pca(single(X), kernel="rbf", gamma=0.5),
        gamma=0.5,
    ),
    case(
        "poly",
        "kernel_pca",
        "uneven",
        lambda X, y: s.sklearn_kernel_pca(X, kernel="poly", gamma=0.1),
        kernel="poly",
        gamma=0.1,
    ),
    case(
        "tie-across-the-cut",
        "kernel_pca",
        "tied",
        lambda X, y: s.only(s.pca(X, mix=TIED_MIX[:2]), "embedding"),
        kernel="linear",
    ),
    case("sklearn", "kmeans", "iris", lambda X, y: s.sklearn_kmeans(X, 3), n_clusters=3),
    case("float32", "kmeans", "wine", lambda X, y: s.sklearn_kmeans(single(X), 3), n_clusters=3),
    case("sklearn", "kmeans", "far", lambda X, y: s.sklearn_kmeans(X, 3), n_clusters=3),
    case(
        "renumbered",
        "kmeans",
        "blobs",
        lambda X, y: renumbered(s.sklearn_kmeans(X, 4), [2, 0, 3, 1]),
        n_clusters=4,
    ),
    case(
        "from-one",
        "kmeans",
        "iris",
        lambda X, y: renumbered(s.sklearn_kmeans(X, 3), [1, 2, 0], 1),
        n_clusters=3,
    ),
    case("any-names", "kmeans", "blobs", lambda X, y: {"labels": 70 - 30 * y}, n_clusters=4),
    case(
        "rounded", "kmeans", "iris", lambda X, y: s.rounded(s.sklearn_kmeans(X, 3), 5), n_clusters=3
    ),
    case("across", "kmeans", "square", lambda X, y: s.lloyd(X, X[[0, 1]]), n_clusters=2),
    case("along", "kmeans", "square", lambda X, y: s.lloyd(X, X[[0, 2]]), n_clusters=2),
    case(
        "better",
        "kmeans",
        "digits",
        lambda X, y: s.sklearn_kmeans(X, 10),
        n_clusters=10,
        init="random",
        restarts=1,
    ),
    *(
        case(
            kind,
            "gmm",
            data,
            lambda X, y, kind=kind, k=k: s.sklearn_gmm(X, k, kind, n_init=3),
            n_clusters=k,
            covariance=kind,
        )
        for kind in ("full", "tied", "spherical")
        for data, k in (("iris", 3), ("blobs", 4))
    ),
    case(
        "diag",
        "gmm",
        "blobs",
        lambda X, y: s.sklearn_gmm(X, 4, "diag"),
        n_clusters=4,
        covariance="diag",
    ),
    case(
        "rounded", "gmm", "iris", lambda X, y: s.rounded(s.sklearn_gmm(X, 3, seed=1)), n_clusters=3
    ),
    *(
        case(
            f"{name}-alone",
            "gmm",
            "iris",
            lambda X, y, name=name: s.only(s.sklearn_gmm(X, 3), name),
            n_clusters=3,
        )
        for name in ("labels", "means", "covariances", "weights", "responsibilities", "bic")
    ),
    case("sklearn", "tsne", "digits", lambda X, y: sklearn_tsne(X)),
    case("openTSNE", "tsne", "digits", lambda X, y: open_tsne(X)),
    *(
        case(f"{init}-start", "tsne", data, lambda X, y, init=init: sklearn_tsne(X, init))
        for init in ("pca", "random")
        for data in ("iris", "wine")
    ),
    case("circle", "tsne", "ring", lambda X, y: circle(X), init="random"),
    case("ten-starts", "gmm", "wine", lambda X, y: s.sklearn_gmm(X, 3, n_init=10), n_clusters=3),
    case(
        "regularised",
        "gmm",
        "iris",
        lambda X, y: s.em(X, **u.MIXTURE, steps=200, ridge=1e-3),
        n_clusters=3,
    ),
    case(
        "given", "gmm", "iris", lambda X, y: s.em(X, **u.MIXTURE, steps=4, ridge=1e-6), **u.GMM_TASK
    ),
    case(
        "given-until-settled",
        "gmm",
        "iris",
        lambda X, y: s.em(X, **u.MIXTURE, steps=100),
        n_clusters=3,
        init=u.MIXTURE,
    ),
    case("given", "drlv", "iris", u.broken_drlv(), **u.DRLV_TASK),
    case(
        "given-eta",
        "drlv",
        "iris",
        lambda X, y: s.drlv(X, start=s.dro(X, turn=rotation(2))["A"], noise=4),
        init={"eta": 2.0},
    ),
    *(
        case(
            f"noise-{noise}",
            "drlv",
            data,
            lambda X, y, noise=noise: s.drlv(X, noise=noise * s.dro(X)["reconstruction_error"]),
        )
        for data in ("iris", "digits", "factors")
        for noise in (1, 3, 20)
    ),
    case(
        "given", "tsne", "wine", lambda X, y: u.tsne_step(X) | {"embedding": u.MAP}, **u.TSNE_TASK
    ),
    *(
        case(
            "three-decimals", method, data, lambda X, y, solve=solve: by_hand(solve(X, y)), **params
        )
        for method, data, solve, params in [
            ("pca", "iris", lambda X, y: s.pca(X), {}),
            ("dro", "iris", lambda X, y: s.dro(X, turn=rotation(2)), {}),
            ("drlv", "iris", lambda X, y: s.drlv(X), {}),
            ("drlv", "uneven", lambda X, y: s.drlv(X, noise=0.77), {}),
            ("lda", "iris", s.lda, {}),
            ("kernel_pca", "iris", lambda X, y: s.kernel_pca(X, 0.5), {"gamma": 0.5}),
            ("factor_analysis", "factors", lambda X, y: s.factors(s.standardized(X)), {}),
            ("kmeans", "iris", lambda X, y: s.sklearn_kmeans(X, 3), {"n_clusters": 3}),
            ("gmm", "iris", lambda X, y: s.sklearn_gmm(X, 3), {"n_clusters": 3}),
            ("gmm", "iris", u.broken_em(None, 4), u.GMM_TASK),
            ("random_projection", "iris", lambda X, y: s.projection(X, 2, 0), {}),
        ]
    ),
    case("other-start", "sne", "iris", lambda X, y: dict(reference("sne", "iris", init="random"))),
    case("sklearn", "autoencoder", "iris", lambda X, y: sklearn_autoencoder(X)),
    case(
        "signs", "random_projection", "digits", lambda X, y: s.projection(X, 20, 7), n_components=20
    ),
    case(
        "scaler",
        "random_projection",
        "wine",
        lambda X, y: s.projection(s.standardized(X, 0), 2, 0),
        standardize=True,
    ),
    case(
        "gaussian",
        "random_projection",
        "digits",
        lambda X, y: {"embedding": GaussianRandomProjection(20, random_state=0).fit_transform(X)},
        n_components=20,
    ),
]


@pytest.mark.parametrize(("method", "data", "params", "solve"), RIGHT)
@pytest.mark.slow
def test_a_right_solution_passes(method, data, params, solve):
    verdict = reference(method, data, **params).check(solve(*load(data)))

    assert [check for check in verdict["checks"] if not check["passed"]] == []
    assert verdict["passed"]
    assert {check["diagnosis"] for check in verdict["checks"]} == {None}


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_kmeans_cut_short_passes_with_the_labels_that_gave_its_centres(steps):
    rows = load("wine")[0]  # in iris, a row lies midway between two of these centres
    task = algorithms.fit(
        "kmeans", rows, n_clusters=3, init=rows[:3].tolist(), max_iterations=steps
    )

    assert task.check(s.lloyd(rows, rows[:3], steps))["passed"]


@pytest.mark.parametrize(("data", "count"), [("iris", 1), ("iris", 2), ("wine", 2), ("wide", 5)])
@pytest.mark.slow
def test_a_random_projection_passes_whatever_its_seed(data, count):
    task, rows = reference("random_projection", data, n_components=count), load(data)[0]

    assert all(task.check(s.projection(rows, count, seed))["passed"] for seed in range(25))


@pytest.mark.parametrize("spread", [2, 8])
@pytest.mark.slow
def test_ten_restarts_pass_where_clusters_overlap(spread):
    rows = three_gaussians(spread, seed=spread)
    answers = {"kmeans": s.sklearn_kmeans(rows, 3), "gmm": s.sklearn_gmm(rows, 3, n_init=10)}

    for method, answer in answers.items():
        assert algorithms.fit(method, rows, n_clusters=3).check(answer)["passed"], method
