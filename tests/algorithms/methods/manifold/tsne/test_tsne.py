import numpy as np
import pytest
from sklearn.manifold import TSNE

from algorithms import METHODS, fit
from algorithms.core.errors import InputError, Stopped
from algorithms.data.summary import Summary
from algorithms.methods.manifold.tsne.params import MapParams
from tests.algorithms.methods.manifold.tsne import oracles
from tests.algorithms.methods.manifold.tsne.oracles import blobs, purity, recall

ROWS, LABELS = blobs(300)


@pytest.mark.parametrize("n_rows", [300, 5000])
@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.slow
def test_clusters_stay_apart(n_rows, width):
    rows, labels = blobs(n_rows)
    embedding = fit("tsne", rows, n_components=width, iterations=150)["embedding"]
    assert embedding.shape == (n_rows, width)
    assert purity(embedding, labels) > 0.99


def test_a_line_is_costed_as_a_line():
    rows = blobs(3200)[0]
    fast = fit("tsne", rows, n_components=1)
    start = {"init": fast["embedding"], "iterations": 1, "learning_rate": 1e-6}
    exact = fit("tsne", rows, algorithm="exact", **start)
    assert fast["kl_divergence"] == pytest.approx(exact["kl_divergence"], rel=0.06)


@pytest.mark.slow
def test_the_map_is_as_good_as_scikit_learns():
    theirs = TSNE(method="exact", max_iter=500, random_state=0).fit(ROWS)
    ours = fit("tsne", ROWS, algorithm="exact")
    assert ours["kl_divergence"] < 1.02 * theirs.kl_divergence_
    assert recall(ROWS, ours["embedding"]) > 0.98 * recall(ROWS, theirs.embedding_)
    assert ours["converged"]


def test_costs_are_the_true_divergences_of_the_snapshots():
    result = fit("tsne", ROWS, schedule="classic", iterations=125, snapshots=[120, 0, 50, 125])
    p = oracles.conditional(oracles.squared_distances(ROWS), 30)
    costs = dict(zip(result["cost_iterations"], result["costs"], strict=True))
    assert list(costs) == [*range(10, 125, 10), 125]
    late, start, early, last = result["snapshots"]
    assert costs[50] == pytest.approx(oracles.student_cost(p, early), rel=1e-4)
    assert costs[120] == pytest.approx(oracles.student_cost(p, late), rel=1e-4)
    assert start.std() == pytest.approx(1e-4, rel=0.1)
    assert np.array_equal(last, result["embedding"])
    assert result["kl_divergence"] == costs[125]
    assert not result["converged"]


def test_the_exaggerated_cost_drops_after_iteration_100():
    result = fit("tsne", ROWS, schedule="classic", iterations=110, cost_every=1)
    costs, exaggerated = result["costs"], result["exaggerated_costs"]
    assert exaggerated[:100] == pytest.approx(4 * (costs[:100] + np.log(4)))
    assert np.array_equal(exaggerated[100:], costs[100:])


@pytest.mark.slow
def test_a_map_that_only_grows_has_converged_and_one_that_is_taking_shape_has_not():
    rows = blobs(8000, 5, 400)[0]
    settled = fit("tsne", rows)
    assert settled["costs"][-1] < 0.997 * settled["costs"][-2]
    assert settled["converged"]
    assert not fit("tsne", rows, iterations=60)["converged"]


def test_recording_costs_does_not_change_the_map():
    maps = [fit("tsne", blobs(1200)[0], iterations=60, cost_every=n)["embedding"] for n in (1, 7)]
    assert np.array_equal(*maps)


def test_the_classic_schedule_takes_the_classic_steps():
    points = np.random.default_rng(0).normal(size=(300, 2))
    result = fit("tsne", ROWS, schedule="classic", init=points, iterations=5)
    p = oracles.joint(oracles.conditional(oracles.squared_distances(ROWS), 30))
    velocity, gains = np.zeros_like(points), np.ones_like(points)
    for _ in range(5):
        w = 1 / (1 + oracles.squared_distances(points))
        springs = (4 * p - w / w.sum()) * w
        gradient = 4 * (springs.sum(axis=1)[:, None] * points - springs @ points)
        gains = np.where(np.sign(gradient) != np.sign(velocity), gains + 0.2, gains * 0.8)
        velocity = 0.5 * velocity - 500 * gains * gradient
        points = points + velocity
    np.testing.assert_allclose(result["embedding"], points - points.mean(axis=0), atol=0.02)


def test_cosine_ignores_the_rows_lengths():
    lengths = 2.0 ** np.random.default_rng(0).integers(-20, 20, size=(300, 1))
    plain, scaled = (fit("tsne", rows, metric="cosine") for rows in (ROWS, ROWS * lengths))
    assert np.array_equal(plain["embedding"], scaled["embedding"])
    assert purity(plain["embedding"], LABELS) == 1


@pytest.mark.parametrize(
    ("method", "n_rows", "params"),
    [
        ("tsne", 17_000, {}),
        ("tsne", 5000, {"n_components": 3}),
        ("tsne", 1500, {"schedule": "classic"}),
        ("sne", 1500, {}),
    ],
)
@pytest.mark.slow
def test_bytes_do_not_depend_on_the_thread_count(method, n_rows, params):
    rows = blobs(n_rows)[0]
    one, three = (fit(method, rows, iterations=30, threads=count, **params) for count in (1, 3))
    assert one["embedding"].tobytes() == three["embedding"].tobytes()
    assert one["costs"].tobytes() == three["costs"].tobytes()


def test_progress_carries_the_cost_and_can_stop_the_run():
    heard = []

    def listen(progress):
        heard.append(progress)
        if progress.stage == "optimising" and progress.step == 25:
            raise Stopped

    with pytest.raises(Stopped):
        fit("tsne", ROWS, callback=listen)
    assert heard[-1].cost == fit("tsne", ROWS)["costs"][1]


@pytest.mark.parametrize("schedule", ["fast", "classic"])
@pytest.mark.parametrize("method", ["tsne", "sne"])
@pytest.mark.parametrize("n_rows", [3, 4, 12, 31])
@pytest.mark.slow
def test_defaults_suit_tiny_data_and_resolve_to_themselves(method, schedule, n_rows):
    result = fit(method, ROWS[:n_rows], schedule=schedule)
    again = fit(method, ROWS[:n_rows], **result.params)
    assert result.params["perplexity"] < n_rows - 1
    assert again.params == result.params
    assert np.array_equal(again["embedding"], result["embedding"])


@pytest.mark.parametrize(
    ("params", "pointer"),
    [
        ({"perplexity": 299}, "perplexity"),
        ({"n_components": 4}, "n_components"),
        ({"iterations": 50, "snapshots": [51]}, "snapshots"),
        ({"init": [[0, 1]]}, "init"),
        ({"init": []}, "init"),
        ({"init": ROWS[:, :4]}, "init"),
        ({"init": ROWS[:, :2], "n_components": 3}, "init"),
        ({"init": np.zeros((300, 2))}, "init"),
    ],
)
def test_impossible_parameters_are_refused_by_name(params, pointer):
    with pytest.raises(InputError) as refusal:
        fit("tsne", ROWS, **params)
    assert refusal.value.pointer == f"/params/{pointer}"


def test_too_few_rows_and_too_many_pairs_are_refused():
    with pytest.raises(InputError, match="at least 3 rows"):
        fit("tsne", ROWS[:2])
    with pytest.raises(InputError, match="limited to 20,000 rows"):
        fit("tsne", blobs(20_001)[0], algorithm="exact")


@pytest.mark.parametrize(("n_rows", "expected"), [(70_000, 100), (100_000, 160), (10**6, 230)])
def test_very_many_rows_are_exaggerated_long_enough_to_gather(n_rows, expected):
    resolved = METHODS["tsne"].resolve(MapParams(), Summary(n_rows=n_rows, n_columns=50))
    assert resolved.exaggeration_iterations == expected
