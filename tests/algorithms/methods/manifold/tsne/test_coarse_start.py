import numpy as np
import pytest

from algorithms import Table, fit
from algorithms.methods.manifold.tsne import params
from tests.algorithms.methods.manifold.tsne.oracles import blobs, purity

pytestmark = pytest.mark.slow

# The first two principal components cannot part so many clusters.
ROWS, LABELS = blobs(6000, 30, 30)


@pytest.fixture
def lower_threshold(monkeypatch):
    return lambda: monkeypatch.setattr(params, "_MOST_ROWS_WITHOUT_CELLS", 5000)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_the_start_has_gathered_the_clusters(lower_threshold, width):
    def share_misplaced():
        return 1 - purity(fit("tsne", ROWS, n_components=width, iterations=0)["embedding"], LABELS)

    plain = share_misplaced()
    lower_threshold()
    assert share_misplaced() < plain / 2


def test_the_map_is_as_good_and_the_same_on_any_number_of_threads(lower_threshold):
    plain = fit("tsne", ROWS)
    lower_threshold()
    alone, shared = (fit("tsne", ROWS, threads=count) for count in (1, 3))
    assert np.array_equal(alone["embedding"], shared["embedding"])
    assert alone["kl_divergence"] < 1.01 * plain["kl_divergence"]


@pytest.mark.parametrize(
    "rows", [ROWS, np.repeat(ROWS[:3], 2000, axis=0)], ids=["pieces", "copies"]
)
def test_a_graph_in_pieces_or_of_copies_gives_a_finite_map(lower_threshold, rows):
    lower_threshold()
    assert np.isfinite(fit("tsne", rows, perplexity=1, iterations=30)["embedding"]).all()


@pytest.mark.parametrize(("init", "expected"), [(None, 100), ("pca", 100), ("random", 230)])
def test_a_million_rows_need_a_longer_exaggeration_only_without_it(init, expected):
    summary = Table.of(np.arange(1e6)[:, None]).summary()
    resolved = params.with_defaults(params.MapParams(init=init), summary, params.ResolvedMapParams)
    assert resolved.exaggeration_iterations == expected
