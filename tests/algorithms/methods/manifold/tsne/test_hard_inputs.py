import numpy as np
import pytest

from algorithms import fit
from algorithms.core.errors import InputError
from tests.algorithms.methods.manifold.tsne.oracles import blobs, purity, recall

ROWS, LABELS = blobs(400)
VARIANTS = [("tsne", {}), ("tsne", {"schedule": "classic"}), ("sne", {})]
each_variant = pytest.mark.parametrize(("method", "params"), VARIANTS)


@each_variant
def test_equal_rows_are_refused(method, params):
    with pytest.raises(InputError, match="All 50 rows are equal"):
        fit(method, np.full((50, 3), 0.1), **params)


def test_parallel_rows_are_refused_under_cosine():
    with pytest.raises(InputError, match="same direction"):
        fit("tsne", np.outer(np.arange(1, 51), [0.1, 0.7, 0.3]), metric="cosine")


def test_rows_of_zeros_form_a_group_of_their_own_under_cosine():
    rows, labels = np.vstack([ROWS, np.zeros((40, 10))]), np.append(LABELS, [9] * 40)
    result = fit("tsne", rows, metric="cosine")
    assert purity(result["embedding"], labels) == 1
    assert "no direction" in result.warnings[0]


@pytest.mark.parametrize(
    ("method", "params", "copies"), [(*each, 50) for each in VARIANTS] + [("tsne", {}, 1500)]
)
@pytest.mark.slow
def test_copies_of_four_rows_make_four_clumps(method, params, copies):
    embedding = fit(method, np.repeat(ROWS[:4], copies, axis=0), **params)["embedding"]
    clumps = embedding.reshape(4, copies, 2)
    to_centres = np.linalg.norm(clumps[:, :, None] - clumps.mean(axis=1), axis=3)
    assert (to_centres.argmin(axis=2) == np.arange(4)[:, None]).all()


def test_a_few_distinct_rows_among_many_copies_keep_their_structure():
    embedding = fit("tsne", np.vstack([ROWS, np.zeros((4000, 10))]))["embedding"]
    assert purity(embedding[:400], LABELS) > 0.99


@pytest.mark.parametrize("params", [{}, {"early_exaggeration": 1000}, {"schedule": "classic"}])
def test_noise_is_spread_out(params):
    rows = np.random.default_rng(0).normal(size=(100, 10))
    embedding = fit("tsne", rows, **params)["embedding"]
    assert np.linalg.svd(embedding, compute_uv=False).min() / 10 > 1
    assert recall(rows, embedding) > 0.4


@pytest.mark.parametrize("distance", [1e3, 1e9, 1e90])
@each_variant
@pytest.mark.slow
def test_a_far_row_leaves_the_others_map_as_good(method, params, distance):
    plain = fit(method, ROWS, **params)["embedding"]
    with_stray = fit(method, np.vstack([np.full(10, distance), ROWS]), **params)["embedding"]
    assert recall(ROWS, with_stray[1:]) > 0.93 * recall(ROWS, plain)


@pytest.mark.parametrize("distance", [1e3, 1e6])
@pytest.mark.slow
def test_a_far_start_point_leaves_the_others_map_as_good(distance):
    rows, labels = blobs(4000)
    start = 1e-4 * np.random.default_rng(0).normal(size=(4000, 2))
    start[0] = distance
    assert purity(fit("tsne", rows, init=start)["embedding"][1:], labels[1:]) > 0.99


@pytest.mark.parametrize(
    "moved",
    [
        ROWS + 1e9,
        ROWS * 1e-8,
        ROWS * 1e8,
        ROWS * 1e-90,
        ROWS @ np.linalg.qr(ROWS[:10])[0],
        np.column_stack([ROWS, np.full(400, 1e15)]),
    ],
    ids=["offset", "small unit", "large unit", "tiny unit", "rotation", "constant column"],
)
@pytest.mark.slow
def test_origin_unit_and_rotation_do_not_matter(moved):
    start = {"init": ROWS[:, :2], "iterations": 3, "algorithm": "exact"}
    assert fit("tsne", moved, **start)["embedding"] == pytest.approx(
        fit("tsne", ROWS, **start)["embedding"], abs=1e-3
    )
    assert fit("tsne", moved)["kl_divergence"] == pytest.approx(
        fit("tsne", ROWS)["kl_divergence"], rel=0.05
    )


@pytest.mark.parametrize("n_rows", [400, 4000])
def test_groups_far_apart_each_keep_their_detail(n_rows):
    rows, labels = blobs(n_rows)
    rows[n_rows // 2 :] += 1e9
    labels[n_rows // 2 :] += 5
    assert purity(fit("tsne", rows)["embedding"], labels) > 0.99


@pytest.mark.parametrize(("shape", "width"), [((120, 20_000), 2), ((200, 1), 3)])
def test_wide_and_narrow_data(shape, width):
    rows, labels = blobs(*shape, n_blobs=2, seed=3)
    assert purity(fit("tsne", rows, n_components=width)["embedding"], labels) == 1


@pytest.mark.parametrize("method", ["tsne", "sne"])
@pytest.mark.parametrize("schedule", ["fast", "classic"])
def test_the_wildest_settings_stay_finite(method, schedule):
    wild = {"learning_rate": 1e8, "early_exaggeration": 1000, "perplexity": 1, "iterations": 200}
    assert np.isfinite(fit(method, ROWS[:60], schedule=schedule, **wild)["costs"]).all()


def test_raw_digits(real_file):
    with np.load(real_file("mnist.npz")) as digits:
        assert purity(fit("tsne", digits["X"][:4000])["embedding"], digits["y"][:4000]) > 0.91
