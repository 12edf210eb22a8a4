"""Plots of clusterings that have noise, a tree, or distances for data."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import leaves_list
from scipy.spatial.distance import cdist

from algorithms import METHODS, Table
from algorithms.model.rows import rows_table
from service.plots import PlotOptions
from service.plots.coordinates import choose_coordinates
from service.plots.dendrogram import draw_dendrogram
from service.plots.subject import Subject
from service.results.field_tables import field_table
from tests.service.plots.jobs import blobs, fitted, painted, texts, transformed
from tests.service.plots.test_catalog import assert_listed_plots_draw

ROWS = blobs().matrix.values
DISTANCES = Table.of(cdist(ROWS, ROWS), kind="distances")


def test_noise_is_told_from_rows_that_were_left_out():
    data = fitted("pca", np.r_[ROWS, [[99, 99, 99, 99]]])
    clustering = fitted("hdbscan", data, prepare={"rows": [2, 61]})
    legend = texts("embedding", data, clustering)
    assert {"noise", "(none)", "2"} <= set(legend)
    own = texts("embedding", clustering)
    assert "noise" in own
    assert not {"(none)", "centre"} & set(own)
    column = {each.name: each.values for each in rows_table(clustering)}["cluster"]
    assert np.isnan(column[0])
    assert column[-1] == -1


@pytest.mark.parametrize("n_columns", [1, 4])
def test_nothing_but_noise_draws(n_columns):
    job = fitted("hdbscan", blobs(n_columns=n_columns), min_cluster_size=50)
    assert "noise" in texts("embedding", job)


@pytest.mark.parametrize("name", ["mds", "hierarchical", "neighbors"])
@pytest.mark.slow
def test_every_plot_of_a_job_on_distances_draws(name):
    job = fitted(name, DISTANCES, prepare={"sample": 30}, **METHODS[name].example)
    assert_listed_plots_draw(job)


def test_a_clustering_of_distances_is_drawn_on_their_principal_coordinates():
    job, expected = fitted("hdbscan", DISTANCES), fitted("mds", ROWS, n_components=3)
    options = PlotOptions(axes="3,1")
    drawn = choose_coordinates(Subject(job, options))
    np.testing.assert_allclose(drawn.points, expected.fields["embedding"][:, [2, 0]], atol=1e-8)
    assert drawn.labels[1] == f"PCo 1 ({expected.fields['explained_variance_ratio'][0]:.1%})"
    new = transformed(job, Table.of(cdist(ROWS[:5], ROWS)))
    np.testing.assert_allclose(choose_coordinates(Subject(new, options)).points, drawn.points[:5])


def test_the_merges_download_under_named_columns():
    table = field_table(fitted("hierarchical", blobs(), n_clusters=3), "merges")
    assert [column.name for column in table] == ["first", "second", "height", "size"]


def test_a_dendrogram_has_scipys_leaves_by_name_and_the_cut():
    names = np.array([f"$site {number}$" for number in range(60)], object)
    job = fitted("hierarchical", blobs(annotations={"id": names}, row_names="id"), n_clusters=3)
    (axes,), merges = painted(draw_dendrogram, job), job.fields["merges"]
    assert [each.get_text() for each in axes.get_yticklabels()] == list(names[leaves_list(merges)])
    assert merges[-3, 2] < axes.lines[0].get_xdata()[0] < merges[-2, 2]
    assert {each[1, 0] for each in axes.collections[0].get_segments()} == set(merges[:, 2])


@pytest.mark.parametrize("n_clusters", [1, 3, 400])
def test_a_large_tree_is_drawn_from_the_top_with_the_size_of_each_branch(n_clusters):
    job = fitted("hierarchical", blobs(400), n_clusters=n_clusters)
    names = [each.get_text() for each in painted(draw_dendrogram, job)[0].get_yticklabels()]
    assert len(names) <= 150
    assert sum(int(name.split()[0]) if name.endswith("rows") else 1 for name in names) == 400
