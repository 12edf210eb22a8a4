"""A submission that earns full marks."""

import numpy as np

Array = np.ndarray


def kmeans(rows: Array, n_clusters: int, init: Array, max_iterations: int) -> tuple:
    def nearest(centers: Array) -> Array:
        return np.square(rows[:, None] - centers).sum(axis=2).argmin(axis=1)

    centers = init
    for _ in range(max_iterations):
        labels = nearest(centers)
        centers = np.array([rows[labels == each].mean(axis=0) for each in range(n_clusters)])
    labels = nearest(centers)
    return centers, labels, np.square(rows - centers[labels]).sum()


def gmm(rows: Array, n_clusters: int, init: dict, max_iterations: int) -> dict:
    means, covariances, weights = init["means"], init["covariances"], init["weights"]

    def weighted_densities() -> Array:
        gaps = rows - means[:, None]
        exponents = -np.sum(gaps @ np.linalg.inv(covariances) * gaps, axis=2).T / 2
        return weights * np.exp(exponents) / np.sqrt(np.linalg.det(2 * np.pi * covariances))

    for _ in range(max_iterations):
        densities = weighted_densities()
        shares = (densities / densities.sum(axis=1, keepdims=True)).T
        counts = shares.sum(axis=1)
        weights = counts / len(rows)
        means = shares @ rows / counts[:, None]
        gaps = rows - means[:, None]
        covariances = (gaps * shares[:, :, None]).mT @ gaps / counts[:, None, None]
    return {
        "means": means,
        "covariances": covariances,
        "weights": weights,
        "log_likelihood": np.log(weighted_densities().sum(axis=1)).sum(),
    }


def buggy_pca(rows: Array, count: int) -> tuple:
    components = np.linalg.svd(rows, full_matrices=False)[2][:count]
    embedding = rows @ components.T
    return embedding, components, embedding @ components


def demeaned_pca(rows: Array, count: int) -> tuple:
    mean = rows.mean(axis=0)
    embedding, components, rebuilt = buggy_pca(rows - mean, count)
    return embedding, components, rebuilt + mean


def normalized_pca(rows: Array, count: int) -> tuple:
    deviations = rows.std(axis=0, ddof=1)
    embedding, components, rebuilt = demeaned_pca(rows / deviations, count)
    return embedding, components, rebuilt * deviations


def dro(rows: Array, n_components: int) -> tuple:
    mean, root = rows.mean(axis=0), np.sqrt(len(rows))
    left, values, right = np.linalg.svd(rows - mean, full_matrices=False)
    decoder = right[:n_components].T * values[:n_components] / root
    return root * left[:, :n_components], decoder, mean


def drlv(rows: Array, n_components: int, iterations: int, eta: float) -> tuple:
    _, decoder, mean = dro(rows, n_components)
    centered = rows - mean

    def posterior() -> tuple:
        inverse = np.linalg.inv(decoder.T @ decoder + eta**2 * np.eye(n_components))
        return centered @ decoder @ inverse, eta**2 * inverse

    for _ in range(iterations):
        codes, covariance = posterior()
        second_moments = codes.T @ codes + len(rows) * covariance
        decoder = centered.T @ codes @ np.linalg.inv(second_moments)
        eta = np.sqrt(np.mean(centered * (centered - codes @ decoder.T)))
    return posterior()[0], decoder, mean, eta
