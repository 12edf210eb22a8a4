import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import entr

from algorithms.core.context import Context
from algorithms.methods.manifold.tsne.affinities import conditional, joint_graph, joint_matrix
from algorithms.neighbors.index import Index, all_squared_distances
from tests.algorithms.methods.manifold.tsne import oracles

ROWS = oracles.blobs(270)[0].astype(np.float32)


@pytest.mark.parametrize("perplexity", [1.5, 30, 268])
def test_affinities_of_all_pairs_match_the_oracle(perplexity):
    ours = joint_matrix(conditional(all_squared_distances(ROWS, Context()), perplexity, Context()))
    expected = oracles.joint(oracles.conditional(oracles.squared_distances(ROWS), perplexity))
    np.testing.assert_allclose(ours[:, :270], expected, rtol=2e-3, atol=1e-8)


@pytest.mark.parametrize("count", [15, 16, 33])
def test_the_graph_matches_the_oracle_on_nearest_neighbours(count):
    graph = joint_graph(Index.of(ROWS, Context()).neighbors(count, Context()), 5, Context())
    squared = oracles.squared_distances(ROWS)
    squared[squared > np.sort(squared)[:, [count - 1]]] = np.inf
    starts = np.append(graph.strong_starts, graph.weak_starts[1:])
    strong, weak = np.split(
        csr_array((graph.weights, graph.others, starts), shape=(540, 270)).toarray(), 2
    )
    assert 0 < weak.max() < strong[strong > 0].min()
    ours = strong + weak
    expected = oracles.joint(oracles.conditional(squared, 5))
    np.testing.assert_allclose(ours, expected, rtol=1e-3, atol=1e-9)


@pytest.mark.parametrize(
    "distances",
    [
        np.arange(96) * 1e-25,
        np.arange(96) * 1e25,
        np.arange(96) + 1e6,
        np.logspace(-15, 15, 96),
        np.append(np.arange(95), 1e24),
        np.append(np.zeros(29), np.ones(67)),
    ],
    ids=["tiny", "huge", "far row", "thirty decades", "far neighbour", "ties"],
)
def test_the_perplexity_is_met_at_any_scale(distances):
    probabilities = conditional(np.array([distances], np.float32), 30, Context())
    assert probabilities.sum() == pytest.approx(1, rel=1e-5)
    assert np.exp(entr(probabilities).sum()) == pytest.approx(30, rel=1e-3)


def test_more_ties_than_the_perplexity_share_equally():
    distances = np.array([[2] * 40 + [3] * 8], np.float32)
    assert conditional(distances, 10, Context())[0] == pytest.approx([1 / 40] * 40 + [0] * 8)
