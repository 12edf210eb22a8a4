import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits, make_blobs, make_swiss_roll
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from algorithms import InputError, fit
from algorithms.methods.manifold.umap.layout import similarity_curve

DIGITS, CLASSES = load_digits(return_X_y=True)
BLOBS, GROUPS = make_blobs(300, 10, centers=6, random_state=0)


def nearest(rows, count=15):
    return NearestNeighbors(n_neighbors=count).fit(rows).kneighbors(return_distance=False)


def recall(rows, embedding):
    return (nearest(rows)[:, :, None] == nearest(embedding)[:, None]).any(axis=2).mean()


def purity(embedding, classes):
    return np.mean(classes[nearest(embedding, 5)] == classes[:, None])


def test_digits_are_mapped_as_well_as_umap_learn_maps_them():
    """Version 0.6.1 keeps 0.535 of the neighbours, with a rank correlation of 0.37."""
    result = fit("umap", DIGITS)
    assert recall(DIGITS, result["embedding"]) > 0.99 * 0.535
    assert spearmanr(pdist(DIGITS[::4]), pdist(result["embedding"][::4]))[0] > 0.37
    assert result["converged"]
    assert result["costs"][-1] < result["costs"][len(result["costs"]) // 2]


def test_the_curve_is_that_of_umap_learn():
    assert similarity_curve(0.1) == pytest.approx((1.577, 0.895), abs=1e-3)


def test_a_swiss_roll_is_unrolled_whole():
    rows, turn = make_swiss_roll(3000, random_state=0)
    sheet = np.c_[turn**2 / 2, rows[:, 1]]
    assert spearmanr(pdist(sheet[::10]), pdist(fit("umap", rows)["embedding"][::10]))[0] > 0.95


@pytest.mark.parametrize("init", ["isomap", "pca", "random"])
@pytest.mark.parametrize("width", [1, 2, 3, 5, 32])
def test_groups_that_no_edge_joins_stay_apart(width, init):
    embedding = fit("umap", BLOBS, n_components=width, init=init, iterations=200)["embedding"]
    assert embedding.shape == (300, width)
    assert purity(embedding, GROUPS) > (0.8 if width == 1 else 0.99)


def test_hundreds_of_components_are_each_kept_whole():
    rows, groups = make_blobs(3000, 20, centers=500, cluster_std=0.1, random_state=0)
    assert purity(fit("umap", rows, n_neighbors=6)["embedding"], groups) > 0.95


def test_min_dist_loosens_the_map_and_spread_scales_it():
    def gaps(**params):
        embedding = fit("umap", BLOBS, **params)["embedding"]
        return np.median(np.linalg.norm(embedding - embedding[nearest(embedding, 1)[:, 0]], axis=1))

    assert gaps(min_dist=0.8) > 2 * gaps(min_dist=0)
    assert gaps(min_dist=0.4, spread=4) == pytest.approx(4 * gaps())


def test_a_given_start_sets_the_width_and_the_arrangement():
    start = 20 * np.eye(6)[GROUPS, :4] + np.random.default_rng(0).normal(size=(300, 4))
    embedding = fit("umap", BLOBS, init=start, iterations=50)["embedding"]
    assert np.corrcoef(embedding.ravel(), (start - start.mean(axis=0)).ravel())[0, 1] > 0.95


HARD = {
    "thousands of copies": np.vstack([BLOBS, np.full((3000, 10), 40.0)]),
    "a large offset": BLOBS + 1e12,
    "a stray row": np.vstack([BLOBS, np.full(10, 1e30)]),
}


@pytest.mark.parametrize("case", HARD)
def test_hard_inputs_leave_the_groups_whole(case):
    embedding = fit("umap", HARD[case], iterations=200)["embedding"]
    assert purity(embedding[:300], GROUPS) > 0.99
    assert np.abs(embedding).max() < 200


def test_rows_of_zeros_gather_apart_under_cosine():
    result = fit("umap", np.vstack([BLOBS, np.zeros((30, 10))]), metric="cosine")
    assert purity(result["embedding"], np.append(GROUPS, [6] * 30)) > 0.99
    assert "Rows of zeros" in result.warnings[0]


def test_the_neighbourhood_shrinks_to_few_rows_unless_it_was_set():
    assert fit("umap", BLOBS[:5]).params["n_neighbors"] == 5
    with pytest.raises(InputError, match="from 2 to 5"):
        fit("umap", BLOBS[:5], n_neighbors=15)


def test_min_dist_beyond_spread_is_refused():
    with pytest.raises(InputError, match="from 0 to spread"):
        fit("umap", BLOBS, min_dist=2)


def test_new_rows_land_in_their_class_whichever_rows_come_with_them():
    result = fit("umap", DIGITS[::2])
    placed = result.transform(DIGITS[1::2])
    judge = KNeighborsClassifier(10).fit(result["embedding"], CLASSES[::2])
    assert judge.score(placed, CLASSES[1::2]) > 0.95  # umap-learn: 0.950 to 0.957
    assert np.median(cdist(placed, result["embedding"]).min(axis=1)) < 0.15
    assert np.array_equal(result.transform(DIGITS[1::2][40:3:-1]), placed[40:3:-1])


@pytest.mark.parametrize("n_groups", [8, 1100])
@pytest.mark.slow
def test_a_large_map_keeps_groups_whole_whether_or_not_its_cells_are_linked(n_groups):
    rows, groups = make_blobs(11_000, 10, centers=n_groups, cluster_std=0.1, random_state=0)
    embedding = fit("umap", rows, n_neighbors=10)["embedding"]
    centres = np.array([embedding[groups == each].mean(axis=0) for each in range(n_groups)])
    assert np.mean(cdist(embedding, centres).argmin(axis=1) == groups) > 0.9


def test_a_map_in_several_parts_has_the_same_bytes_on_any_threads():
    rows = np.random.default_rng(0).normal(size=(20_000, 3))
    first, second = (fit("umap", rows, iterations=10, threads=count) for count in (1, 3))
    assert np.array_equal(first["embedding"], second["embedding"])
    assert np.array_equal(first["costs"], second["costs"])


@pytest.mark.parametrize("seed", range(3))
def test_a_small_far_group_lies_apart_without_making_the_rest_a_speck(seed):
    rows = np.vstack([DIGITS, DIGITS[:30] / 3 + 300])
    embedding = fit("umap", rows, seed=seed)["embedding"]
    radii = np.linalg.norm(embedding - np.median(embedding, axis=0), axis=1)
    assert radii.max() < 2 * np.quantile(radii, 0.9)
    assert cdist(embedding[-30:], embedding[:-30]).min() > pdist(embedding[-30:]).max()
