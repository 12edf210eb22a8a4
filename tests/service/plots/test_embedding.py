from dataclasses import replace

import numpy as np
import pytest

from algorithms import InputError, Table
from service.plots import PlotOptions, draw
from service.plots.coloring import Quantity, choose_coloring
from service.plots.embedding import draw_embedding
from service.plots.subject import Subject
from tests.service.plots.jobs import blobs, fitted, painted, texts, transformed


def coloring(job, color=None, clustering=None):
    return choose_coloring(Subject(job, PlotOptions(color=color), clustering))


def drawn_points(axes):
    return np.concatenate([each.get_offsets() for each in axes.collections])


def test_axes_show_the_chosen_components_and_their_shares():
    job = fitted("pca", blobs(), n_components=4)
    shares, embedding = (job.fields[f] for f in ("explained_variance_ratio", "embedding"))
    (axes,) = painted(draw_embedding, job, axes="3,1")
    assert axes.get_xlabel() == f"Component 3 ({shares[2]:.1%})"
    assert sorted(drawn_points(axes).tolist()) == sorted(embedding[:, [2, 0]].tolist())


@pytest.mark.parametrize(("width", "shown"), [(1, 1), (2, 2), (3, 3), (4, 2)])
@pytest.mark.slow
def test_up_to_three_components_are_all_drawn(width, shown):
    found = texts("embedding", fitted("pca", blobs(), n_components=width))
    assert sum(text.startswith("Component") for text in found) == shown


@pytest.mark.parametrize("axes", ["0", "1,3", "1,1"])
def test_axes_that_do_not_exist_are_refused(axes):
    with pytest.raises(InputError, match="different components from 1 to 2"):
        texts("embedding", fitted("pca", blobs()), axes=axes)


def test_users_text_stays_text():
    names = [
        "$x$",
        "_hidden",
        r"$\frac{$",
        "<b>&amp;",
        "日本語",
        "a\x00b\nc\ud800",
        "x" * 999 + "end",
    ]
    job = fitted("pca", blobs(8, labels=[*names, None]))
    found = texts("embedding", job, title="$5 to $6")
    assert {*names[:5], "a b c ", "(none)", "$5 to $6"} <= set(found)
    assert "x" * 18 + "…xxxxxxend" in found
    assert draw("embedding", "png", job, PlotOptions(title=f"a {names[2]} b", dpi=50))


def test_a_few_named_rows_are_written_on_the_map():
    names = np.array(["Ohio", None, "Utah"], object)
    job = fitted("pca", blobs(3, annotations={"state": names}, row_names="state"))
    assert {"Ohio", "Utah"} <= set(texts("embedding", job))


def test_hundreds_of_classes_do_not_fill_the_legend():
    found = texts("embedding", fitted("pca", blobs(1000, n_classes=500)))
    assert "500 in all;" in found
    assert len(found) < 30


def test_a_huge_map_stays_small_and_keeps_its_outlier():
    rows = np.random.default_rng(0).normal(size=(300_000, 2))
    rows[123] = 12
    job = fitted("pca", rows)
    assert len(draw("embedding", "svg", job, PlotOptions())) < 500_000
    points = drawn_points(painted(draw_embedding, job)[0])
    assert job.fields["embedding"][123].tolist() in points.tolist()


def test_color_takes_the_label_an_annotation_or_a_column_of_the_rows_used():
    site = np.array(["north", None, "south"] * 20, object)
    table = blobs(columns=["a", "Mass", "c", "d"], annotations={"site": site})
    job = fitted("pca", table, prepare={"sample": 20, "standardize": True})
    rows = job.fields["rows"]
    assert coloring(job).values() == table.labels.take(rows).values()
    assert coloring(job, "site").values() == site[rows].tolist()
    for name in ("Mass", "mass", "1"):
        assert coloring(job, name).values.tolist() == table.matrix.values[rows, 1].tolist()
    assert coloring(job, "none") is None
    with pytest.raises(InputError, match=r"nothing named 'weight'.*'site', 'a', 'Mass'"):
        coloring(job, "weight")


def test_unnamed_columns_go_by_the_names_that_the_dataset_gives_them():
    table = blobs(n_columns=2)
    job = fitted("kmeans", table, n_clusters=3)
    assert coloring(job, "x2").values.tolist() == table.matrix.values[:, 1].tolist()
    assert {"x1", "x2"} <= set(texts("embedding", job))


def test_many_numeric_labels_get_a_colour_bar():
    job = fitted("pca", blobs(labels=[None, *np.linspace(0, 1, 59)]))
    assert isinstance(coloring(job), Quantity)
    assert {"label", "(none)"} <= set(texts("embedding", job))


def test_another_jobs_clusters_colour_the_rows_that_they_cover():
    table = blobs()
    job = fitted("pca", table, prepare={"rows": [10, 14]})
    other = fitted("kmeans", table, n_clusters=3, prepare={"subset": [0, 1, 10, 12, 13]})
    other = replace(other, fields={**other.fields, "labels": np.array([1, 1, 2, 0, -1])})
    assert coloring(job, "an id", other).values() == [2, None, 0, "noise"]


def test_a_flat_clustering_is_drawn_on_its_own_columns():
    job = fitted("kmeans", blobs(n_columns=2, columns=["width", "height"]), n_clusters=3)
    (axes,) = painted(draw_embedding, job)
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("width", "height")
    np.testing.assert_allclose(axes.collections[-1].get_offsets(), job.fields["centers"])


def test_new_rows_are_drawn_on_the_training_rows_principal_components():
    table = blobs(columns=list("abcd"))
    job = fitted("kmeans", table, n_clusters=3, prepare={"standardize": True})
    new = Table.of(table.matrix.values[:1, ::-1], columns=list("dcba"))
    (axes,) = painted(draw_embedding, transformed(job, new))
    expected = fitted("pca", table, variant="normalized").fields["embedding"][0]
    np.testing.assert_allclose(drawn_points(axes)[0], expected)


@pytest.mark.parametrize(
    ("method", "params"),
    [("kmeans", {})] + [("gmm", {"covariance": c}) for c in ("full", "tied", "diag", "spherical")],
)
def test_an_ellipse_holds_95_percent_of_a_gaussian_cluster(method, params):
    random = np.random.default_rng(0)
    mixing = {"diag": np.diag([3, 1, 0.5]), "spherical": 2 * np.eye(3)}.get(
        params.get("covariance"), random.normal(size=(3, 3))
    )
    rows = random.normal(size=(4000, 3)) @ mixing + np.arange(4000)[:, None] % 2 * [30, 20, 10]
    (axes,) = painted(draw_embedding, fitted(method, rows, n_clusters=2, restarts=1, **params))
    inside = [line.get_path().contains_points(drawn_points(axes)).sum() for line in axes.lines]
    assert inside == pytest.approx([1900, 1900], abs=30)


@pytest.mark.parametrize(("color", "shades"), [(None, 3), ("label", 1)])
def test_ellipses_are_coloured_only_where_colours_mean_their_clusters(color, shades):
    (axes,) = painted(draw_embedding, fitted("kmeans", blobs(), n_clusters=3), color=color)
    assert len({str(line.get_color()) for line in axes.lines}) == shades


def test_ellipses_are_coloured_where_a_clustering_is_named_as_its_own_colour():
    job = fitted("kmeans", blobs(), n_clusters=3)
    (axes,) = painted(draw_embedding, job, job)
    assert len({str(line.get_color()) for line in axes.lines}) == 3


def test_a_snapshot_replaces_the_final_map():
    job = fitted("tsne", blobs(), iterations=60, snapshots=[40, 5])
    position = job.params["snapshots"].index(5)
    points = drawn_points(painted(draw_embedding, job, snapshot=5)[0])
    assert sorted(points.tolist()) == sorted(job.fields["snapshots"][position].tolist())
    with pytest.raises(InputError, match="no snapshot of iteration 6"):
        texts("embedding", job, snapshot=6)
    with pytest.raises(InputError, match="kept no snapshots"):
        texts("embedding", fitted("pca", blobs()), snapshot=5)
