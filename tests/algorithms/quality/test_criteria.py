import numpy as np
import pytest
from sklearn.datasets import make_blobs

from algorithms.core.validation import parse
from algorithms.methods.criteria import ERROR_KNEE, NEIGHBORHOOD_KNEE
from algorithms.model.run import Inputs
from algorithms.operations.catalog import perform
from algorithms.operations.sweep import SweepSpec
from algorithms.solution import as_data


def sweep(method, rows, **over):
    spec = parse(SweepSpec, {"method": method, "over": over})
    fields = perform(spec, Inputs(as_data(rows))).fields
    assert all(type(score) is float and np.isfinite(score) for score in fields["scores"])
    return fields


@pytest.mark.parametrize(("method", "criterion"), [("kmeans", "silhouette"), ("gmm", "bic")])
def test_a_sweep_finds_the_number_of_clusters(method, criterion):
    rows, _ = make_blobs(400, centers=10 * np.eye(4), random_state=0)
    fields = sweep(method, rows, n_clusters=[6, 1, 2, 3, 4, 5])
    assert (fields["criterion"], fields["recommended"]) == (criterion, 4)


def test_a_sweep_finds_the_number_of_dimensions():
    random = np.random.default_rng(0)
    rows = random.normal(size=(200, 4)) @ random.normal(size=(4, 40)) * 5
    rows += random.normal(size=rows.shape)
    assert sweep("pca", rows, n_components=[12, 1, 2, 3, 4, 6, 20])["recommended"] == 4
    assert sweep("pca", rows, n_components=[1, 0.5, "knee", 0.999])["recommended"] == "knee"


@pytest.mark.parametrize(
    ("values", "errors", "expected"),
    [
        ([3], [1.0], 3),
        ([5, 2], [1.0, 2.0], 5),
        ([3, 1, 2], [0.0, 0.0, 0.0], 1),
        ([1, 2, 3], [3.0, 2.0, 1.0], 3),
        ([2, 2], [1.0, 1.0], 2),
        ([1, 2, 3, 4], [5.0, 1.0, 3.0, 9.0], 2),
        ([50, 2, 10, 100], [2.0, 90.0, 5.0, 1.0], 10),
        ([0.99, 0.5, 0.9], [1.0, 50.0, 10.0], 0.9),
    ],
)
def test_the_knee_of_any_curve(values, errors, expected):
    assert values[ERROR_KNEE.choose(values, errors)] == expected
    assert values[NEIGHBORHOOD_KNEE.choose(values, [1 - e / 100 for e in errors])] == expected
