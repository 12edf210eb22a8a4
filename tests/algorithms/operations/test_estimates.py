"""Plans against what jobs really take. NumPy reports its arrays to `tracemalloc`."""

import importlib
import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from algorithms import METHODS
from algorithms.core.memory import keep_freed_blocks
from algorithms.model.run import Inputs
from algorithms.operations.catalog import execute, plan
from algorithms.solution import as_data, parse_spec

pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(0)
SPARSE = sparse.random_array((3000, 3000), density=0.003, rng=0, format="csr")
SHAPES = {
    "tall": RANDOM.normal(size=(1500, 40)),
    "wide": RANDOM.normal(size=(90, 3000)),
    "sparse": SPARSE[:200],
}
# Memory does not grow with these.
BRIEF = {"autoencoder": {"epochs": 1}, "sne": {"iterations": 5}, "tsne": {"iterations": 5}}
# Plans leave out what is small whatever the data: a block of rows, or a list of costs or quantiles.
BLOCKS_BYTES, UNPLANNED_BYTES = 15_000_000, 40_000


def assert_within_its_plan(operation, rows, parent=None, **options):
    inputs = Inputs(as_data(rows, np.arange(rows.shape[0]) % 3), parent)
    planned = plan(parse_spec(operation, options), inputs)
    for module in planned.kernels:
        importlib.import_module(module)
    keep_freed_blocks()  # whose one block is never touched
    tracemalloc.start()
    try:
        run = execute(planned.spec, inputs, threads=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.5 * planned.memory_bytes + BLOCKS_BYTES
    arrays = (*run.fields.values(), *run.state.values())
    stored = sum(getattr(each, "nbytes", 0) for each in arrays)
    assert stored < planned.result_bytes + UNPLANNED_BYTES
    return run


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", METHODS)
def test_a_fit_and_its_transform_stay_within_their_plans(name, shape):
    params = {**METHODS[name].example, **BRIEF.get(name, {})}
    run = assert_within_its_plan("fit", SHAPES[shape], method=name, params=params)
    if METHODS[name].transform:
        assert_within_its_plan("transform", SHAPES[shape] if shape == "tall" else SPARSE, run)


@pytest.mark.parametrize("init", ["isomap", "pca"])
def test_a_umap_of_very_many_components_stays_within_its_plan(init):
    rows = np.random.default_rng(0).normal(size=(10_000, 3))
    params = {"n_neighbors": 2, "init": init, "iterations": 5}
    assert_within_its_plan("fit", rows, method="umap", params=params)


def test_preparing_very_wide_sparse_rows_by_pca_is_planned_for():
    def rows(n_rows, n_columns):
        return sparse.random_array((n_rows, n_columns), density=30 / n_columns / n_rows, rng=0)

    options = {"method": "pca", "prepare": {"pca": 10}}
    assert_within_its_plan("fit", rows(100, 200_000).tocsr(), **options)
    inputs = Inputs(as_data(rows(1200, 5_000_000).tocsr()))
    assert plan(parse_spec("fit", options), inputs).seconds > 10
