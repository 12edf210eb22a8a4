import numpy as np
import pytest
from scipy.sparse import random_array

from service.plots.curves import draw_costs, draw_scree
from service.plots.sweep import draw_scores, draw_sweep_costs
from tests.service.plots.jobs import blobs, fitted, painted, swept, texts


@pytest.mark.parametrize("method", ["pca", "dro"])
@pytest.mark.slow
def test_the_scree_plot_marks_the_knee_and_the_share_kept(method):
    random = np.random.default_rng(0)
    rows = random.normal(size=(200, 5)) @ random.normal(size=(5, 80)) + random.normal(
        size=(200, 80)
    )
    squares = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False) ** 2
    found = texts("scree", fitted(method, rows))
    assert {"knee after 5", f"2 kept: {squares[:2].sum() / squares.sum():.1%}"} <= set(found)


def test_shares_of_a_partial_spectrum_are_of_the_whole_variance():
    rows = random_array((600, 900), density=0.01, rng=0)
    job = fitted("pca", rows)
    spectrum = job.fields["spectrum"]
    assert len(spectrum) < 600
    total = rows.toarray().var(axis=0, ddof=1).sum()
    shares = painted(draw_scree, job)[1].lines[0].get_ydata()
    np.testing.assert_allclose(shares, spectrum.cumsum() / total)


def test_shares_without_a_known_total_say_so():
    assert "Cumulative share of these 2" in texts("scree", fitted("kernel_pca", blobs()))


def test_costs_show_the_true_and_the_exaggerated_curve():
    job = fitted("tsne", blobs(), schedule="classic", iterations=120)
    (axes,) = painted(draw_costs, job)
    assert {line.get_label(): line.get_ydata().tolist() for line in axes.lines} == {
        "True cost": job.fields["costs"].tolist(),
        "Exaggerated cost": job.fields["exaggerated_costs"].tolist(),
    }


def test_the_cost_is_named_on_its_axis():
    assert "Negative log-likelihood" in texts("costs", fitted("gmm", blobs(), n_clusters=3))


def test_a_sweep_is_drawn_in_order_with_its_recommendation_and_failures():
    twice = blobs(300).take(np.arange(600) // 2)  # only the fit can tell that 400 are too many
    job = swept("gmm", twice, {"n_clusters": [4, 400, 2, 3]})
    (axes,) = painted(draw_scores, job)
    scores, recommended, failed = axes.lines
    assert scores.get_xdata().tolist() == [2, 3, 4, 400]
    assert scores.get_ydata()[2] == job.fields["scores"][0]
    assert recommended.get_label() == "recommended: 3"
    assert failed.get_xdata().tolist() == [400]
    assert axes.get_ylabel() == "BIC"
    assert len(painted(draw_sweep_costs, job)[0].lines) == 3


@pytest.mark.parametrize("name", ["sweep", "costs", "surface"])
@pytest.mark.parametrize(
    "over",
    [{"covariance": ["full", "diag"]}, {"restarts": [1]}, {"max_iterations": [*range(1, 13)]}],
    ids=["words", "one value", "many values"],
)
@pytest.mark.slow
def test_any_kind_of_value_can_be_swept(name, over):
    found = texts(name, swept("gmm", blobs(), over, params={"n_clusters": 4}))
    assert {*over, *over.get("covariance", ())} <= set(found)
