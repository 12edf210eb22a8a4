import numpy as np
import pytest
from sklearn.metrics import silhouette_score

from algorithms import fit
from algorithms.core.errors import InputError
from tests.algorithms.methods.manifold.tsne import oracles

ROWS, LABELS = oracles.blobs(200)


@pytest.mark.parametrize("schedule", ["fast", "classic"])
@pytest.mark.parametrize(
    ("symmetric", "cost"), [(False, oracles.gaussian_cost), (True, oracles.symmetric_gaussian_cost)]
)
@pytest.mark.slow
def test_it_settles_and_reports_its_own_divergence(schedule, symmetric, cost):
    result = fit("sne", ROWS, symmetric=symmetric, schedule=schedule)
    p = oracles.conditional(oracles.squared_distances(ROWS), 30)
    assert result["kl_divergence"] == pytest.approx(cost(p, result["embedding"]), rel=1e-3)
    assert result["converged"]
    assert oracles.purity(result["embedding"], LABELS) == 1


def test_it_crowds_where_tsne_does_not():
    labels = np.arange(600) % 10
    rows = 4 * np.eye(10)[labels] + np.random.default_rng(0).normal(size=(600, 10))
    crowded, clear = (
        silhouette_score(fit(method, rows)["embedding"], labels) for method in ("sne", "tsne")
    )
    assert crowded < clear - 0.1


def test_too_many_rows_are_refused():
    with pytest.raises(InputError, match="limited to 10,000 rows"):
        fit("sne", oracles.blobs(10_001)[0])
