import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.manifold import trustworthiness

from algorithms import fit
from algorithms.core.context import Context
from algorithms.data.matrix import Matrix
from algorithms.methods.criteria import NEIGHBORHOOD
from algorithms.methods.method import FittedMethod
from algorithms.quality import anchors
from algorithms.quality.neighborhoods import embedding_scores, neighborhood_preservation
from algorithms.quality.partitions import accuracy, adjusted_rand, silhouette

forms = pytest.mark.parametrize("form", [np.array, sparse.csr_array])


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def kept(rows, mapped, count):
    one, other = (cdist(x, x).argsort(axis=1)[:, 1 : count + 1] for x in (rows, mapped))
    return np.mean([len(set(a) & set(b)) for a, b in zip(one, other, strict=True)]) / count


def expected_scores(rows, mapped):
    change = pdist(mapped) - pdist(rows)
    return {
        "neighbor_recall": kept(rows, mapped, 10),
        "trustworthiness": trustworthiness(
            cdist(rows, rows), mapped, n_neighbors=10, metric="precomputed"
        ),
        "distortion": abs(change.mean()),
        "mean_abs_distortion": abs(change).mean(),
    }


@forms
@pytest.mark.parametrize("tile", [7, 2048])
@pytest.mark.parametrize(
    "offset", [0, 1e9, np.arange(200)[:, None] % 2 * 1e9], ids=["plain", "offset", "far halves"]
)
@pytest.mark.slow
def test_scores_match_their_definitions(monkeypatch, form, tile, offset):
    monkeypatch.setattr("algorithms.neighbors.distances._TILE_ROWS", tile)
    mapped = normal(0, 200, 2)
    rows = np.hstack([1.2 * mapped, normal(1, 200, 3) / 2]) + offset
    mapped += offset
    matrix, labels = Matrix(form(rows)), np.r_[9, np.arange(199) % 4]
    assert embedding_scores(matrix, mapped, Context()) == pytest.approx(
        expected_scores(rows, mapped), rel=1e-9
    )
    theirs = metrics.silhouette_score(cdist(rows, rows), labels, metric="precomputed")
    resolution = np.spacing(np.ptp(rows))  # moving to a common origin rounds by this much
    assert silhouette(matrix, labels, Context()) == pytest.approx(theirs, rel=1e-9, abs=resolution)
    sizes = [1, 2, 4, 8, 16, 32, 64]
    curve = [(199 * kept(rows, mapped, size) - size) / (199 - size) for size in sizes]
    assert neighborhood_preservation(matrix, mapped, Context()) == pytest.approx(np.mean(curve))


@forms
def test_scores_are_in_the_scaled_space(form):
    rows, scale = np.maximum(normal(0, 100, 3), 0) + normal(1, 100, 3) / 99, np.array([1, 5, 0.1])
    lazy = embedding_scores(Matrix(form(rows), scale, scale), rows[:, :2].copy(), Context())
    assert lazy == pytest.approx(expected_scores(rows / scale, rows[:, :2]))


@pytest.mark.parametrize(
    "rows",
    [
        np.indices((9, 9)).reshape(2, -1).T / 10,
        np.tile(normal(0, 4, 2), (30, 1)),
        np.tile(normal(0, 30, 2), (3, 1)),
        np.ones((30, 2)),
        *(normal(0, n_rows, 2) for n_rows in (1, 2, 3, 11, 20)),
    ],
    ids=lambda rows: f"{len(rows)} rows",
)
def test_a_rotation_is_perfect_despite_ties_copies_and_few_rows(rows):
    turned = rows @ np.array([[0.6, 0.8], [-0.8, 0.6]])
    assert list(embedding_scores(Matrix(rows), turned, Context()).values()) == pytest.approx(
        [1, 1, 0, 0], abs=1e-9
    )
    assert neighborhood_preservation(Matrix(rows), turned, Context()) == pytest.approx(1)


@pytest.mark.slow
def test_a_sample_of_rows_estimates_the_whole_tables_scores(monkeypatch):
    rows = normal(0, 5200, 4) * [3, 2, 1, 0.5]
    matrix, mapped, labels = Matrix(rows), rows[:, :2].copy(), (rows[:, 0] > 0).astype(int)

    def scores():
        found = embedding_scores(matrix, mapped, Context())
        return found | {"silhouette": silhouette(matrix, labels, Context())}

    sampled = scores()
    monkeypatch.setattr(anchors, "EXACT_ROWS", 10**6)
    assert scores() == pytest.approx(sampled, rel=0.05)


@pytest.mark.parametrize("metric", ["cosine", "correlation", "braycurtis", "precomputed"])
def test_scores_under_a_metric_match_their_definitions(metric):
    rows, mapped, labels = np.exp(normal(0, 90, 6)), normal(1, 90, 2), np.arange(90) % 3
    square = cdist(rows, rows, "canberra" if metric == "precomputed" else metric)
    np.fill_diagonal(square, 0)
    matrix = Matrix(square if metric == "precomputed" else rows)
    found = embedding_scores(matrix, mapped, Context(), metric)
    assert found["trustworthiness"] == pytest.approx(
        trustworthiness(square, mapped, n_neighbors=10, metric="precomputed")
    )
    assert found["mean_abs_distortion"] == pytest.approx(
        np.abs(cdist(mapped, mapped) - square).sum() / (90 * 89)
    )
    assert silhouette(matrix, labels, Context(), metric) == pytest.approx(
        metrics.silhouette_score(square, labels, metric="precomputed")
    )


def test_a_cosine_map_is_scored_and_swept_by_cosines():
    rows = normal(0, 80, 3)
    unequal = rows * np.exp(2 * normal(1, 80, 1))
    options = {"metric": "cosine", "iterations": 60, "extras": ["quality"]}
    solution = fit("tsne", unequal, **options)
    expected = trustworthiness(rows, solution["embedding"], n_neighbors=10, metric="cosine")
    assert solution["trustworthiness"] == pytest.approx(expected)
    fitted = FittedMethod(solution.run.model.last.params, solution, solution.run.prepared)
    unit = Matrix(rows / np.linalg.norm(rows, axis=1, keepdims=True))
    assert NEIGHBORHOOD.score(fitted, Context()) == pytest.approx(
        neighborhood_preservation(unit, solution["embedding"], Context())
    )


def test_noise_is_no_cluster():
    rows, classes = normal(0, 60, 2) + np.arange(60)[:, None] // 20 * 9, np.arange(60) // 20
    labels = np.where(classes == 2, -1, classes)
    assert silhouette(Matrix(rows), labels, Context()) == pytest.approx(
        metrics.silhouette_score(rows[:40], labels[:40])
    )
    assert accuracy(classes, labels) == pytest.approx(2 / 3)
    alone = np.r_[classes[:40], np.arange(2, 22)]
    assert adjusted_rand(classes, labels) == pytest.approx(
        metrics.adjusted_rand_score(classes, alone)
    )
    nothing = np.full(60, -1)
    assert silhouette(Matrix(rows), nothing, Context()) == 0
    assert accuracy(classes, nothing) == adjusted_rand(classes, nothing) == 0


def test_one_cluster_or_equal_rows_have_a_silhouette_of_zero():
    assert silhouette(Matrix(normal(0, 9, 2)), np.zeros(9, int), Context()) == 0
    assert silhouette(Matrix(np.ones((9, 2))), np.arange(9) % 2, Context()) == 0


@given(st.integers(0, 999), st.integers(1, 80), st.integers(1, 9), st.integers(1, 9))
def test_agreement_with_classes_matches_the_oracles(seed, n_rows, n_classes, n_clusters):
    random = np.random.default_rng(seed)
    classes, labels = (random.integers(count, size=n_rows) for count in (n_classes, n_clusters))
    table = metrics.cluster.contingency_matrix(classes, labels)
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert accuracy(classes, labels) == pytest.approx(best / n_rows)
    theirs = metrics.cluster.pair_confusion_matrix(classes, labels)
    (apart, joined), (parted, together) = theirs.tolist()
    spread = (together + parted) * (parted + apart) + (together + joined) * (joined + apart)
    expected = 2 * (together * apart - parted * joined) / spread if spread else 1
    assert adjusted_rand(classes, labels) == pytest.approx(expected)


def test_a_class_a_row_needs_no_square_table():
    labels = np.arange(200_000)
    assert accuracy(labels, labels[::-1] // 2) == 0.5
    assert adjusted_rand(labels % 2, labels % 2) == 1


def test_rows_without_a_class_are_left_out():
    result = fit("kmeans", [[0], [1], [9], [10]], ["a", None, "b", "b"], n_clusters=2)
    assert (result["accuracy"], result["adjusted_rand"]) == (1, 1)
    assert "silhouette" not in result


def test_the_extra_scores_a_clustering():
    rows, classes = load_iris(return_X_y=True)
    result = fit("kmeans", rows, classes, n_clusters=3, extras=["quality"])
    assert result["silhouette"] == pytest.approx(metrics.silhouette_score(rows, result["labels"]))
    theirs = metrics.adjusted_rand_score(classes, result["labels"])
    assert result["adjusted_rand"] == pytest.approx(theirs)


def test_a_full_rotation_keeps_the_fisher_criterion(real_file):
    table = np.loadtxt(real_file("three_classes.csv"), delimiter=",", skiprows=1)
    rows, classes = table[:, :-1], table[:, -1]
    result = fit("pca", rows, classes, n_components=rows.shape[1], extras=["quality"])
    assert result["embedding_fisher_criterion"] == pytest.approx(6.44593945)


@pytest.mark.parametrize(
    "classes", [[0, 0, 1, 1], [0, 1, 2, 3], [0, 0, 0, 0], [0, None, 1, 1], [0, None, None, None]]
)
def test_degenerate_classes_do_not_fail_the_job(classes):
    result = fit("pca", [[0, 0], [0, 1], [5, 0], [5, 1]], classes, extras=["quality"])
    assert np.isfinite(result.get("embedding_fisher_criterion") or 0)
    assert result["neighbor_recall"] == 1


def test_the_known_distortion_of_orthonormal_rows(real_file):
    rows = np.loadtxt(real_file("orthonormal_rows.csv"), delimiter=",")
    result = fit("pca", rows, n_components=1, extras=["quality"])
    assert result["distortion"] == pytest.approx(1.3743, abs=1e-4)
