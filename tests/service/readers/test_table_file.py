"""The file in which the Python client sends a table that it has read."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from algorithms import InputError, Table
from algorithms.data.labels import Labels
from algorithms.data.matrix import Matrix
from algorithms.model.codec import encode_table
from service.readers import Limits, ReadOptions, read_data
from service.readers.binary.table_file import dump_table

ROWS = np.array([[0.1, np.nan], [0, 2], [3, 0]])
SIDE = {"id": np.array(["007", None, "=a"], object), "age": np.array([1, 2, 2**60])}
TABLE = Table.of(ROWS, columns=["1", "id"], labels=["b", None, 3], annotations=SIDE, row_names="id")


def file_of(table):
    return b"".join(dump_table(table, ["A guess."]))


def read(content, limits=None, **options):
    return read_data(content, ReadOptions(**options), limits or Limits())


def stray_sparse():
    rows = sparse.csr_array(np.eye(3, 2))
    rows.indices[0] = 9
    return Matrix(rows)


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        Table.of(sparse.csr_array(ROWS)),
        Table.of(np.empty((3, 0)), annotations=SIDE),
        Table.of(np.ones((2, 4)), image_shape=(2, 2)),
        Table.of(1 - np.eye(9)),
        Table.of(1 - np.eye(9), kind="distances"),
    ],
)
def test_a_table_arrives_as_it_was(table):
    reading = read(file_of(table))
    np.testing.assert_equal(encode_table(reading.table), encode_table(table))
    assert reading.warnings == ["A guess."]


@pytest.mark.parametrize(
    "changes",
    [
        {"matrix": stray_sparse()},
        {"matrix": Matrix(np.full((3, 2), np.inf))},
        {"matrix": Matrix(ROWS, shift=np.zeros(2))},
        {"columns": ["a"]},
        {"columns": [1, 2]},
        {"labels": Labels(["a"], np.array([0, 1, 0], np.int32))},
        {"labels": Labels(["a", "a"], np.array([0, 1, 0], np.int32))},
        {"annotations": {"id": np.arange(2)}},
        {"annotations": {"id": np.array([{}, {}, {}])}},
        {"row_names": "absent"},
        {"image_shape": (3, 3)},
        {"kind": "distances"},
    ],
)
def test_parts_that_disagree_are_refused(changes):
    with pytest.raises(InputError):
        read(file_of(replace(TABLE, **changes)))


def test_a_file_that_is_cut_short_too_large_or_given_options_is_refused():
    content = file_of(TABLE)
    for length in range(14, len(content), 7):
        with pytest.raises(InputError):
            read(content[:length])
    with pytest.raises(InputError, match="limit of 5 cells"):
        read(content, Limits(max_cells=5))
    with pytest.raises(InputError, match="takes no options"):
        read(content, label="id")
