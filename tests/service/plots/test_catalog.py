import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.sparse import random_array

from algorithms import METHODS, InputError, Table
from service.plots import PlotOptions, available, draw
from tests.service.plots.jobs import blobs, fitted, reconstructed, swept, transformed

pytestmark = pytest.mark.slow


def listed(job, is_image=False):
    return available(job.method, job.spec.operation, job.fields, is_image)


def assert_listed_plots_draw(job, is_image=False):
    assert listed(job, is_image)
    for name in listed(job, is_image):
        svg = draw(name, "svg", job, PlotOptions())
        assert ElementTree.fromstring(svg).tag.endswith("svg")


def test_importing_the_package_leaves_matplotlib_unloaded():
    code = "import sys, service.plots; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_plots_follow_from_the_fields_and_the_operation():
    pca, kmeans = fitted("pca", blobs()), fitted("kmeans", blobs(), n_clusters=3)
    assert listed(pca) == ["embedding", "biplot", "scree", "reconstruction"]
    assert listed(kmeans, is_image=True) == ["embedding", "costs", "images"]
    assert listed(transformed(pca, blobs())) == ["embedding", "reconstruction"]
    assert listed(reconstructed(pca, [[0, 1]])) == ["reconstruction"]
    assert listed(swept("kmeans", blobs(), {"n_clusters": [2]})) == ["costs", "sweep", "surface"]
    assert available(pca.method, "check", ["passed", "checks"], is_image=True) == []


@pytest.mark.parametrize("name", METHODS)
def test_every_listed_plot_of_every_method_draws(name):
    table = blobs(12, image_shape=(2, 2))
    job = fitted(name, table, **METHODS[name].example)
    assert_listed_plots_draw(job, is_image=True)
    if job.method.transform:
        assert_listed_plots_draw(transformed(job, blobs(1)))


AWKWARD = {
    "three rows": (blobs(3), {}),
    "one column": (blobs(n_columns=1), {}),
    "equal columns": (Table.of(np.arange(9.0)[:, None] * [1, 1, 1]), {}),
    "far away": (Table.of(blobs().matrix.values + 1e9), {}),
    "tiny": (Table.of(blobs().matrix.values * 1e-90), {}),
    "huge": (Table.of(blobs().matrix.values * 1e90), {}),
    "no labels at all": (blobs(labels=[None] * 60), {}),
    "sparse": (Table.of(random_array((40, 300), density=0.1, rng=0)), {"log1p": True}),
    "prepared": (
        Table.of(np.where(np.eye(60, 4), np.nan, blobs().matrix.values)),
        {"rows": [1, 50], "missing": "mean", "sample": 30, "standardize": True, "pca": 3},
    ),
}


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize(("method", "params"), [("pca", {}), ("kmeans", {"n_clusters": 2})])
def test_awkward_data_draws(case, method, params):
    table, prepare = AWKWARD[case]
    assert_listed_plots_draw(fitted(method, table, prepare=prepare, **params))


@pytest.mark.parametrize(("format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml")])
def test_the_same_request_gives_the_same_file(format, start):
    job = fitted("pca", blobs())
    first, second = (draw("embedding", format, job, PlotOptions()) for _ in range(2))
    assert first.startswith(start)
    assert first == second


def test_a_plot_that_does_not_apply_is_refused_with_those_that_do():
    with pytest.raises(InputError, match="no plot 'costs'; it has embedding, biplot, scree"):
        draw("costs", "png", fitted("pca", blobs()), PlotOptions())


def test_options_are_read_from_query_strings():
    options = PlotOptions.model_validate({"snapshot": "300", "dpi": "72", "shape": "28x28"})
    assert (options.snapshot, options.dpi, options.shape) == (300, 72, "28x28")


@pytest.mark.parametrize(
    "query",
    [{"dpi": "9999"}, {"count": "0"}, {"shape": "28"}, {"axes": "1,2,3,4"}, {"colour": "a"}],
)
def test_options_are_bounded(query):
    with pytest.raises(ValidationError):
        PlotOptions.model_validate(query)
