import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from service.readers import Limits, ReadOptions, read_inline
from tests.service.readers.support import read, refusal, values, written

POINTS = np.random.default_rng(0).normal(size=(8, 3))
DISTANCES = cdist(POINTS, POINTS)


def named(matrix, rows, columns=None, **options):
    return pd.DataFrame(matrix, list(rows), list(columns or rows)).to_csv(**options)


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (written(np.save, DISTANCES), None),
        (written(sparse.save_npz, sparse.csr_array(DISTANCES)), None),
        (named(DISTANCES[:3, :3], "abc"), list("abc")),
        (named(DISTANCES[:3, :3], [18, 15, 24]), ["18", "15", "24"]),
        (named(np.ceil(DISTANCES[:3, :3]).astype(int), [18, 15, 24]), ["18", "15", "24"]),
        (named(DISTANCES[:3, :3], [18, 15, 24], index_label="site"), ["18", "15", "24"]),
        (named(DISTANCES, "abcdefgh", "ABCDEFGH"), list("abcdefgh")),
    ],
)
def test_distances_are_guessed_with_a_warning(content, columns):
    reading = read(content)
    assert (reading.table.kind, reading.table.columns) == ("distances", columns)
    assert not reading.table.matrix.is_sparse
    assert "kind=features" in reading.warnings[-1]
    assert read(content, kind="features").table.kind == "features"


@pytest.mark.parametrize(
    "matrix",
    [
        DISTANCES[:7, :7],
        DISTANCES > 2,
        DISTANCES + np.eye(8),
        DISTANCES * np.arange(1, 9),
        -DISTANCES,
    ],
    ids=["few rows", "adjacency", "diagonal", "asymmetric", "negative"],
)
def test_other_square_matrices_are_features(matrix):
    assert read(written(np.save, matrix)).table.kind == "features"


@pytest.mark.parametrize("kind", [None, "distances"])
def test_inline_data_is_never_guessed_at(kind):
    reading = read_inline(DISTANCES.tolist(), None, None, ReadOptions(kind=kind), Limits())
    assert (reading.table.kind, reading.warnings) == (kind or "features", [])


@pytest.mark.parametrize("n_rows", [2, 3])
def test_distances_from_new_rows_keep_the_names_of_their_columns(n_rows):
    text = named(DISTANCES[3 : 3 + n_rows, :3], "xyz"[:n_rows], "abc")
    table = read(text, kind="distances").table
    assert (table.kind, table.columns) == ("distances", list("abc"))


def test_columns_in_another_order_are_put_in_the_order_of_the_rows():
    text = named(DISTANCES[:3, [2, 0, 1]], "abc", "cab")
    assert values(read(text, kind="distances")) == DISTANCES[:3, :3].tolist()


@pytest.mark.parametrize(("cell", "said"), [("-1", "negative"), ("", "missing")])
def test_a_wrong_distance_is_refused_by_place(cell, said):
    message = refusal(f",a,b\na,0,{cell}\nb,1,0\n", kind="distances")
    assert f"row 1, column 'b' is {said}" in message


def test_a_sparse_graph_is_not_a_matrix_of_distances():
    assert "absent" in refusal(written(sparse.save_npz, sparse.eye_array(9)), kind="distances")


def test_a_correlation_matrix_is_warned_of():
    assert "correlation matrix" in read(named(np.corrcoef(POINTS.T), "abc")).warnings[0]
