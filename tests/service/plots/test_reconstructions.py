import numpy as np
import pytest

from algorithms import InputError, Table
from service.plots.images import draw_images
from service.plots.reconstruction import draw_reconstruction
from tests.service.plots.jobs import blobs, fitted, painted, reconstructed, texts, transformed

PIXELS = np.random.default_rng(0).integers(0, 256, (9, 12))
PIXELS[0, :2] = 0, 255


def tiles(job, **options):
    return [axes.images[0].get_array().data for axes in painted(draw_images, job, **options)]


def test_originals_and_reconstructions_are_in_the_datas_units():
    table, steps = blobs(n_columns=2), {"standardize": True, "rows": [5, 50]}
    asked = fitted("pca", table, n_components=1, prepare=steps, extras=["reconstruction"])
    (axes,) = painted(draw_reconstruction, fitted("pca", table, n_components=1, prepare=steps))
    original, rebuilt = (each.get_offsets() for each in axes.collections)
    np.testing.assert_array_equal(original, table.matrix.values[5:50])
    np.testing.assert_allclose(rebuilt, asked.fields["reconstruction"])


def test_new_rows_are_matched_to_the_models_columns():
    table = blobs(n_columns=2, columns=["a", "b"])
    new = Table.of(table.matrix.values[:5, ::-1], columns=["b", "a"])
    (axes,) = painted(draw_reconstruction, transformed(fitted("pca", table), new))
    for points in axes.collections:
        np.testing.assert_allclose(points.get_offsets(), table.matrix.values[:5])


@pytest.mark.slow
def test_wide_data_is_drawn_on_its_widest_columns_or_those_asked_for():
    rows = np.random.default_rng(0).normal(size=(500, 4)) * [1, 9, 1, 5]
    job = fitted("pca", Table.of(rows, columns=list("abcd")))
    assert set(texts("reconstruction", job)) & set("abcd") == {"b", "d"}
    assert set(texts("reconstruction", job, axes="1,2,3")) & set("abcd") == {"a", "b", "c"}


def test_decoded_codes_are_drawn_over_the_training_rows():
    job = reconstructed(fitted("pca", blobs()), [[0, 0], [1, 1]])
    assert {"training rows", "reconstructed"} <= set(texts("reconstruction", job))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"shape": "3x4"}, PIXELS[0].reshape(3, 4)),
        ({"shape": "3x4", "order": "column"}, PIXELS[0].reshape(4, 3).T),
        ({"shape": "2x2x3"}, PIXELS[0].reshape(2, 2, 3)),
        ({"shape": "3x2x2"}, PIXELS[0].reshape(3, 2, 2).transpose(1, 2, 0)),
        ({"shape": "2x6x1"}, PIXELS[0].reshape(2, 6)),
        ({"shape": "2x3x2"}, PIXELS[0].reshape(6, 2)),
    ],
)
def test_a_row_is_folded_into_its_image(options, expected):
    np.testing.assert_allclose(tiles(fitted("pca", PIXELS), count=1, **options)[0], expected / 255)


def test_components_are_mapped_back_through_a_preparing_pca():
    table = Table.of(PIXELS, image_shape=(3, 4))
    direct, prepared = (fitted("pca", table, prepare=steps) for steps in ({}, {"pca": 5}))
    assert {"Rows", "Reconstructed", "Components"} <= set(texts("images", prepared, count=1))
    np.testing.assert_allclose(tiles(prepared, count=1), tiles(direct, count=1), atol=1e-9)


def test_centres_are_shown_in_the_datas_units():
    table = Table.of(PIXELS[[0, 0, 1]], image_shape=(3, 4))
    row, center = tiles(
        fitted("kmeans", table, n_clusters=2, prepare={"standardize": True}), count=1
    )
    np.testing.assert_allclose(center, row, atol=1e-9)


def test_decoded_images_take_the_training_datas_shape():
    job = fitted("pca", Table.of(PIXELS, image_shape=(3, 4)), n_components=8)
    (image,) = tiles(reconstructed(job, job.fields["embedding"][:1]))
    np.testing.assert_allclose(image, PIXELS[0].reshape(3, 4) / 255, atol=1e-9)


def test_decoded_images_are_on_the_training_rows_scale_of_grey():
    job = fitted("pca", Table.of(PIXELS, image_shape=(3, 4)))
    (image,) = tiles(reconstructed(job, [[0, 0]]))
    np.testing.assert_allclose(image, PIXELS.mean(axis=0).reshape(3, 4) / 255)


def test_images_show_every_class_before_any_twice():
    job = fitted("pca", Table.of(PIXELS, labels=list("aaaaabbbc")))
    shown = painted(draw_images, job, shape="3x4", count=4)
    assert [axes.get_title() for axes in shown[:4]] == list("abca")


@pytest.mark.parametrize("options", [{}, {"shape": "3x3"}, {"shape": "0x4"}])
def test_a_missing_or_wrong_shape_is_refused_with_one_that_fits(options):
    with pytest.raises(InputError, match="4 columns, such as shape=2x2"):
        texts("images", fitted("pca", blobs()), **options)
