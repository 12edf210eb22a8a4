"""A job says when its answer will mislead, and is quiet otherwise."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_iris

from algorithms import Table, fit
from tests.service.plots.jobs import blobs, swept

_RANDOM = np.random.default_rng(0)
INCOMES = pd.DataFrame(_RANDOM.poisson(3, (30_000, 3)), columns=["visits", "children", "cars"])
INCOMES["income"] = _RANDOM.normal(0, 12, 30_000)


@pytest.mark.parametrize("count", [100, 30_000])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_column_that_holds_nearly_all_the_variance_is_named(form, count):
    frame = INCOMES[:count]
    (warning,) = fit("pca", Table.of(form(frame.to_numpy()), columns=list(frame))).warnings
    assert f"({frame.income.var() / frame.var().sum():.1%}) is in column 'income'" in warning
    assert "standardize" in warning


def test_scaled_and_ordinary_data_get_no_such_warning():
    frame = INCOMES[:200]
    assert not fit("pca", frame, prepare={"standardize": True}).warnings
    assert not fit("pca", frame, variant="normalized").warnings
    assert not fit("lda", frame, frame.index % 2).warnings
    assert not fit("pca", load_digits().data).warnings
    assert not fit("kmeans", fit("pca", load_iris().data, n_components=4), n_clusters=3).warnings


@pytest.mark.parametrize(
    ("method", "width"), [("kmeans", 2), ("kmeans", 10), ("gmm", 10), ("hierarchical", 10)]
)
def test_a_sweep_on_noise_finds_no_clear_structure(method, width):
    noise = Table.of(np.random.default_rng(0).random((300, width)))
    sweep = swept(method, noise, {"n_clusters": [2, 3, 4]})
    assert any("no clear structure" in each for each in sweep.warnings)


@pytest.mark.parametrize("method", ["kmeans", "gmm", "hierarchical"])
def test_a_sweep_on_real_groups_is_quiet(method):
    assert not swept(method, Table.of(load_iris().data), {"n_clusters": [2, 3, 4]}).warnings


@pytest.mark.parametrize(("values", "beyond"), [([2, 3, 4], "higher"), ([9, 7, 8], "lower")])
def test_a_best_value_at_the_end_of_the_range_is_pointed_out(values, beyond):
    (warning,) = swept("kmeans", blobs(120, 8, 6), {"n_clusters": values}).warnings
    assert f"end of the range tried, so a {beyond} one" in warning


def test_a_sweep_carries_the_warnings_of_the_job_that_it_recommends():
    table = Table.of(INCOMES[:100], columns=list(INCOMES))
    sweep = swept("kmeans", table, {"n_clusters": [2, 3]})
    assert any("'income'" in each for each in sweep.warnings)
