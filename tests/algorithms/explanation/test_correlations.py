import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from algorithms import fit


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("method", ["pca", "kernel_pca"])
def test_correlations_are_with_the_columns_before_pca(form, method):
    counts = np.random.default_rng(0).poisson(2, (50, 6))
    counts[:, 5] = 3
    steps = {"log1p": True, "standardize": True, "pca": 3}
    result = fit(method, form(counts), prepare=steps, extras=["column_correlations"])
    expected = np.corrcoef(np.log1p(counts[:, :5]).T, result["embedding"].T)[:5, 5:]
    assert_allclose(result["column_correlations"], [*expected, [0, 0]], atol=1e-12)


def test_us_arrests_match_prcomp(real_file):
    frame = pd.read_csv(real_file("USArrests.csv"), index_col=0)
    result = fit("pca", frame, prepare={"standardize": True}, extras=["column_correlations"])
    # R's prcomp(USArrests, scale = TRUE), up to each component's sign.
    rotation = [[0.5359, 0.4182], [0.5832, 0.1880], [0.2782, -0.8728], [0.5434, -0.1673]]
    expected = np.array(rotation) * [1.5749, 0.9949]
    found = result["column_correlations"]
    assert_allclose(found * np.sign(found[0]), expected, atol=2e-4)
