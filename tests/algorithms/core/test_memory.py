import numpy as np
import pytest

from algorithms import InputError, fit


def test_a_fit_that_cannot_fit_in_memory_is_refused_before_it_starts():
    rows = np.random.default_rng(0).normal(size=(4, 500_000))
    with pytest.raises(InputError, match=r"GB of memory.*prepare\.pca"):
        fit("gmm", rows, n_clusters=2)
