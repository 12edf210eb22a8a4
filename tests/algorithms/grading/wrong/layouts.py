"""Wrong solutions for the methods that are graded by quality."""

import numpy as np

from tests.algorithms.grading import students as s
from tests.algorithms.grading.data import reference
from tests.algorithms.grading.wrong.cases import LINEAR, case, changed, shuffled


def rounded_pca(rows):
    return s.rounded(s.only(s.pca(rows), "embedding"), 3)


def by_label(rows, labels):
    """Each class's own PCA, on a grid by label, with a cost that no one computed."""
    embedding = 100.0 * np.column_stack([labels % 4, labels // 4])
    for label in np.unique(labels):
        embedding[labels == label] += s.pca(rows[labels == label])["embedding"]
    return {"embedding": embedding, "kl_divergence": reference("tsne", "digits")["kl_divergence"]}


def noisy_copy(rows, data):
    """As far from the rows as the reference's reconstruction is."""
    deviation = np.sqrt(reference("autoencoder", data)["reconstruction_error"] / rows.shape[1])
    return {"reconstruction": rows + deviation * np.random.default_rng(0).normal(size=rows.shape)}


CASES = [
    case("by-label", "tsne", "digits", by_label, None, "embedding", "kl_divergence"),
    case(
        "shrunk",
        "tsne",
        "digits",
        lambda X, y: changed(dict(reference("tsne", "digits")), embedding=lambda z: z / 1000),
        None,
        "embedding",
        "kl_divergence",
    ),
    case(
        "noisy-copy",
        "autoencoder",
        "iris",
        lambda X, y: noisy_copy(X, "iris"),
        None,
        "reconstruction",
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
    *(
        case("rounded-pca", method, data, lambda X, y: rounded_pca(X), None, "embedding")
        for method in ("tsne", "sne")
        for data in ("iris", "wine")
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
