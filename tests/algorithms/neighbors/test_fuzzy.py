import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.sparse import csr_array
from sklearn.datasets import load_iris
from sklearn.neighbors import NearestNeighbors

from algorithms.core.context import Context
from algorithms.data.neighbors import NeighborGraph
from algorithms.neighbors.fuzzy import fuzzy_graph


def by_definition(distances, indices):
    """Section 3.1 of the UMAP paper, with umap-learn's floor on σ."""
    size, chosen = distances.shape[1] + 1, np.zeros((len(distances),) * 2)
    for row, line in enumerate(distances):
        gaps, floor = (line - line[line > 0].min()).clip(0), 1e-3 * line.sum() / size

        def excess(sigma, gaps=gaps):
            return np.exp(-gaps / sigma).sum() - np.log2(size)

        sigma = floor if excess(floor) >= 0 else brentq(excess, floor, 1e3)
        chosen[row, indices[row]] = np.exp(-gaps / sigma)
    return chosen + chosen.T - chosen * chosen.T


@pytest.mark.parametrize("count", [2, 14, 16, 40])
@pytest.mark.parametrize("unit", [1, 1e-80])
def test_the_weights_are_those_of_the_definition(count, unit):
    distances, indices = NearestNeighbors(n_neighbors=count).fit(load_iris().data).kneighbors()
    graph = fuzzy_graph(NeighborGraph(indices, distances * unit, "euclidean"), Context())
    weights = csr_array((graph.weights, graph.others, graph.starts)).toarray()
    np.testing.assert_allclose(weights, by_definition(distances, indices), atol=1e-4)
    assert np.count_nonzero(weights) == len(graph.weights)
