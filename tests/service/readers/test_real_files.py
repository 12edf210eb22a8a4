import numpy as np
import pytest

from tests.service.readers.support import read, refusal, values


@pytest.mark.parametrize(
    ("name", "shape", "n_classes", "n_missing"),
    [
        ("USArrests.csv", (50, 4), None, 0),
        ("associated_press_csr.npz", (2246, 10473), None, 0),
        ("iris.csv", (150, 4), 3, 0),
        ("mnist.npz", (70000, 784), 10, 0),
        ("penguins.csv", (344, 5), None, 8),
        ("10x/filtered_feature_bc_matrix.h5", (1107, 507), None, 0),
        ("mite_bray.csv", (70, 70), None, 0),
        ("telco.csv", (7043, 4), None, 11),
        ("three_classes.csv", (150, 3), 3, 0),
        ("winequality-red.csv", (1599, 12), None, 0),
    ],
)
def test_real_files_have_their_known_shape(real_file, name, shape, n_classes, n_missing):
    summary = read(real_file(name)).table.summary()
    assert (summary.n_rows, summary.n_columns) == shape
    assert (summary.n_classes, summary.n_missing) == (n_classes, n_missing)


@pytest.mark.parametrize("name", ["data2D.csv", "orthonormal_rows.csv", "smileys.csv"])
def test_plain_numbers_are_read_as_numpy_reads_them(real_file, name):
    reading = read(real_file(name))
    assert values(reading) == np.loadtxt(real_file(name), delimiter=",").tolist()
    assert reading.warnings == []


def test_the_two_wine_files_are_one_table(real_file):
    points = read(real_file("winequality-red.csv"))
    commas = read(real_file("winequality-red-decimal-comma.csv"))
    assert (values(points), points.table.columns) == (values(commas), commas.table.columns)


def test_the_swiss_roll_needs_a_variable_and_looks_transposed(real_file):
    path = real_file("swiss_roll_data.mat")
    assert "'X_data' (3 × 20,000), 'Y_data' (2 × 20,000)" in refusal(path)
    assert "transpose=true" in read(path, variable="X_data").warnings[0]
    assert read(path, variable="X_data", transpose=True).table.matrix.shape == (20000, 3)
