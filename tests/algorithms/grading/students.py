"""Solutions as students write them, independently of the product, with switches for mistakes."""

import numpy as np
import scipy.linalg
from scipy.special import logsumexp, softmax
from sklearn import cluster, decomposition, discriminant_analysis, mixture


def standardized(rows, ddof=1):
    deviations = rows.std(axis=0, ddof=ddof)
    return (rows - rows.mean(axis=0)) / np.where(deviations > 0, deviations, 1)


def only(answer, *names):
    return {name: answer[name] for name in names}


def rounded(answer, digits=6):
    """To that many significant digits of each field's largest value."""
    return {
        name: np.round(value, digits - 1 - int(np.floor(np.log10(np.abs(value).max()))))
        for name, value in answer.items()
    }


def eigenpairs(rows, solver="eigh", ddof=1):
    """Falling eigenvalues of rowsᵀrows / (n − ddof), with their vectors as columns."""
    divisor = len(rows) - ddof
    if solver == "svd":
        _, singular_values, vectors = scipy.linalg.svd(rows, full_matrices=False)
        return singular_values**2 / divisor, vectors.T
    values, vectors = getattr(scipy.linalg, solver)(rows.T @ rows / divisor)
    order = np.argsort(-values.real)
    return values.real[order], vectors.real[:, order]


def pca(rows, count=2, solver="eigh", *, ddof=1, centre=True, pick=None, mix=None, by_rows=False):
    mean = rows.mean(axis=0) * centre
    values, vectors = eigenpairs(rows - mean, solver, ddof)
    pick = np.arange(count) if pick is None else pick
    components = vectors[pick] if by_rows else vectors[:, pick].T
    if mix is not None:
        components = np.asarray(mix) @ vectors[:, : np.shape(mix)[1]].T
    embedding = (rows - mean) @ components.T
    return {
        "embedding": embedding,
        "components": components,
        "eigenvalues": values[pick],
        "explained_variance_ratio": values[pick] / values.sum(),
        "reconstruction_error": np.square(rows - mean - embedding @ components).sum(axis=1).mean(),
    }


def sklearn_pca(rows, count=2, **options):
    model = decomposition.PCA(count, random_state=0, **options)
    embedding = model.fit_transform(rows)
    return {
        "embedding": embedding,
        "components": model.components_,
        "eigenvalues": model.explained_variance_,
        "singular_values": model.singular_values_,
        "explained_variance_ratio": model.explained_variance_ratio_,
    }


def dro(rows, count=2, turn=None, divisor=None, pick=None):
    turn = np.eye(count) if turn is None else turn
    pick = np.arange(count) if pick is None else pick
    mean, root = rows.mean(axis=0), np.sqrt(divisor or len(rows))
    left, values, right = np.linalg.svd(rows - mean, full_matrices=False)
    codes, decoder = root * left[:, pick] @ turn, right[pick].T * values[pick] @ turn / root
    error = np.square(rows - codes @ decoder.T - mean).sum(axis=1).mean()
    return {"embedding": codes, "A": decoder, "b": mean, "reconstruction_error": error}


def log_likelihood(centred, covariance):
    quadratic = np.sum(centred.T * np.linalg.solve(covariance, centred.T))
    return -(len(centred) * np.linalg.slogdet(2 * np.pi * covariance)[1] + quadratic) / 2


def drlv(rows, count=2, *, start=None, noise=None, steps=10, bug=None):
    first, mean = dro(rows, count), rows.mean(axis=0)
    centred, decoder = rows - mean, first["A"] if start is None else start
    noise = noise or first["reconstruction_error"] / rows.shape[1]
    for step in range(steps + 1):
        inverse = np.linalg.inv(decoder.T @ decoder + noise * np.eye(count))
        codes = centred @ decoder @ inverse
        if step < steps:
            second = codes.T @ codes + (bug != "no covariance") * len(rows) * noise * inverse
            decoder = centred.T @ codes @ np.linalg.inv(second)
            if bug == "residuals alone":
                noise = np.square(centred - codes @ decoder.T).mean()
            elif bug != "fixed eta":
                noise = (np.square(centred).sum() - np.sum(centred @ decoder * codes)) / rows.size
    covariance = decoder @ decoder.T + noise * np.eye(rows.shape[1])
    return {
        "embedding": codes,
        "A": decoder,
        "b": mean,
        "eta": np.sqrt(noise),
        "log_likelihood": log_likelihood(centred, covariance),
        "reconstruction_error": np.square(centred - codes @ decoder.T).sum(axis=1).mean(),
    }


def factors(rows, count=2, with_likelihood=False, **options):
    model = decomposition.FactorAnalysis(count, svd_method="lapack", **options).fit(rows)
    return {
        "embedding": model.transform(rows),
        "loadings": model.components_.T,
        "uniquenesses": model.noise_variance_,
    } | ({"log_likelihood": model.loglike_[-1]} if with_likelihood else {})


def lda(rows, labels, count=2, solver="eig", *, weighted=True, pick=None, lengths=1.0):
    mean, groups = rows.mean(axis=0), [rows[labels == each] for each in np.unique(labels)]
    within = sum(np.cov(group.T, ddof=0) * len(group) for group in groups)
    gaps = np.array([group.mean(axis=0) - mean for group in groups])
    between = gaps.T * [len(group) if weighted else 1 for group in groups] @ gaps
    if solver in ("eig", "product"):
        solve = np.linalg.eig if solver == "eig" else np.linalg.eigh
        values, vectors = solve(np.linalg.pinv(within) @ between)
    else:
        values, vectors = scipy.linalg.eigh(between, within)
    order = np.argsort(-values.real)[np.arange(count) if pick is None else pick]
    components = (vectors.real[:, order] * lengths).T
    return {
        "embedding": (rows - mean) @ components.T,
        "components": components,
        "eigenvalues": values.real[order],
        "fisher_criterion": values.real.sum(),
        "within_scatter": within,
        "between_scatter": between,
    }


def sklearn_lda(rows, labels, solver):
    model = discriminant_analysis.LinearDiscriminantAnalysis(solver, n_components=2)
    return {
        "embedding": model.fit(rows, labels).transform(rows),
        "components": model.scalings_[:, :2],
        "explained_variance_ratio": model.explained_variance_ratio_,
    }


def kernel_pca(rows, gamma, count=2, centre=True):
    kernel = np.exp(-gamma * np.square(rows[:, None] - rows).sum(axis=2))
    centring = np.eye(len(rows)) - centre / len(rows)
    values, vectors = np.linalg.eigh(centring @ kernel @ centring)
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    return {"embedding": vectors * np.sqrt(values), "eigenvalues": values}


def sklearn_kernel_pca(rows, **options):
    model = decomposition.KernelPCA(2, random_state=0, **options)
    return {"embedding": model.fit_transform(rows), "eigenvalues": model.eigenvalues_}


def lloyd(rows, centres, steps=100, power=2, middle=np.mean):
    for _ in range(steps):
        labels = (np.abs(rows[:, None] - centres) ** power).sum(axis=2).argmin(axis=1)
        centres = np.array([middle(rows[labels == each], axis=0) for each in range(len(centres))])
    objective = np.square(rows - centres[labels]).sum()
    return {"labels": labels, "centers": centres, "objective": objective}


def sklearn_kmeans(rows, count, seed=0):
    model = cluster.KMeans(count, n_init=10, random_state=seed).fit(rows)
    return {"labels": model.labels_, "centers": model.cluster_centers_, "objective": model.inertia_}


def sklearn_gmm(rows, count, kind="full", seed=0, **options):
    model = mixture.GaussianMixture(count, covariance_type=kind, random_state=seed, **options)
    labels = model.fit(rows).predict(rows)
    return {
        "labels": labels,
        "means": model.means_,
        "covariances": model.covariances_,
        "weights": model.weights_,
        "responsibilities": model.predict_proba(rows),
        "log_likelihood": model.score(rows) * len(rows),
        "bic": model.bic(rows),
    }


def em(rows, means, covariances, weights, steps, bug=None, ridge=0.0):
    """Full covariances. The likelihood and the labels are those of the last E step."""
    means, covariances, weights = map(np.array, (means, covariances, weights))
    for _ in range(steps):
        gaps = rows - means[:, None]
        distances = np.sum(gaps @ np.linalg.inv(covariances) * gaps, axis=2).T
        volumes = np.linalg.slogdet(2 * np.pi * covariances)[1]
        total = logsumexp(np.log(weights) - (distances + volumes) / 2, axis=1).sum()
        logs = -distances / (1 if bug == "no half" else 2) - volumes / 2 * (bug != "no determinant")
        shares = softmax(logs + np.log(weights) * (bug != "no weights"), axis=1)
        if bug == "hard":
            shares = np.eye(len(means))[shares.argmax(axis=1)]
        counts = shares.sum(axis=0)
        means = shares.T @ rows / counts[:, None]
        gaps = gaps if bug == "stale means" else rows - means[:, None]
        divisors = len(rows) if bug == "over n" else counts[:, None, None]
        identity = np.eye(rows.shape[1])
        if bug == "np.cov":
            covariances = np.array([np.cov(rows.T, aweights=each) for each in shares.T])
        elif bug != "fixed covariances":
            covariances = (gaps * shares.T[:, :, None]).mT @ gaps / divisors + ridge * identity
        covariances = covariances * identity if bug == "diagonal" else covariances
        weights = weights if bug == "fixed weights" else counts / len(rows)
    fields = {"means": means, "covariances": covariances, "weights": weights}
    return fields | {"labels": shares.argmax(axis=1), "log_likelihood": total}


def projection(rows, count, seed, scale=None):
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], (count, rows.shape[1]))
    components = signs * (scale or count**-0.5)
    return {"embedding": rows @ components.T, "components": components}
