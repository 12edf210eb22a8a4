"""Data in memory is understood as its file would be."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from algorithms.core.errors import InputError
from service.readers import Limits, ReadOptions, read_data
from tests.service.readers.samples import FILES
from tests.service.readers.support import MATRIX, NAMES, SPECIES, read, values

FRAME = pd.DataFrame(MATRIX, columns=NAMES)
COLUMNS = {
    "customer_id": [70, 30, 90, 10],
    "x": [1.5, None, 2.5, 4.0],
    "charges": ["29.85", " ", "7", "1.5"],
    "ok": [True, False, True, True],
    "kind": SPECIES,
    "day": pd.date_range("2026-03-01", periods=4).to_pydatetime().tolist(),
    "v": MATRIX.tolist(),
}


def read_in_memory(data, labels=None, **options):
    return read_data(data, ReadOptions(**options), Limits(), labels)


def described(reading):
    table = reading.table
    annotations = {name: column.tolist() for name, column in table.annotations.items()}
    labels = table.labels and table.labels.values()
    return str(values(reading)), table.columns, labels, table.row_names, annotations


@pytest.mark.parametrize(
    "frame",
    [pd.DataFrame(COLUMNS), pd.DataFrame(COLUMNS).convert_dtypes(), pl.DataFrame(COLUMNS)],
    ids=["pandas", "nullable", "polars"],
)
def test_a_frame_is_read_as_its_csv_file_is(frame):
    from_file = read(pd.DataFrame(COLUMNS).to_csv(index=False))
    assert described(read_in_memory(frame)) == described(from_file)


@pytest.mark.parametrize(
    ("index", "names"),
    [
        (range(4), None),
        ([5, 1, 3, 9], [5, 1, 3, 9]),
        (list("abcd"), list("abcd")),
        (pd.date_range("2026-03-01", periods=4), [f"2026-03-0{day}" for day in "1234"]),
        (pd.MultiIndex.from_arrays([list("abcd"), [1, 1, 2, 2]]), list("abcd")),
    ],
)
def test_a_meaningful_index_names_the_rows(index, names):
    table = read_in_memory(FRAME.set_axis(index)).table
    assert table.columns == NAMES
    assert (table.row_names and table.annotations[table.row_names].tolist()) == names


def test_categories_and_codes_are_not_features():
    frame = FRAME.assign(plot=pd.Categorical([1, 2, None, 2]), zip=["02134", "10001"] * 2)
    table = read_in_memory(frame, label="none").table
    assert table.annotations["plot"].tolist() == ["1", "2", None, "2"]
    assert table.annotations["zip"][0] == "02134"


def test_anndata_is_read_as_its_file_is():
    data = SimpleNamespace(
        X=sparse.csr_matrix(MATRIX),
        obs=pd.DataFrame({"depth": [0.5, 1, 2, 3], "kind": pd.Categorical(SPECIES)}, list("abcd")),
        var=pd.DataFrame(index=NAMES),
        layers={"counts": 2 * MATRIX},
        obsm={},
        raw=None,
    )
    for variable in (None, "counts"):
        from_file = read(FILES["h5ad"], variable=variable)
        assert described(read_in_memory(data, variable=variable)) == described(from_file)


@pytest.mark.parametrize("make", [np.asarray, pd.DataFrame, pl.DataFrame, sparse.csr_array])
@pytest.mark.parametrize("options", [{}, {"drop": "0", "na": "3"}])
def test_the_callers_memory_is_neither_changed_nor_shared(make, options):
    data = make(MATRIX.copy())
    held = read_in_memory(data, **options).table.matrix.values
    given = data.data if sparse.issparse(data) else np.asarray(data)
    assert given.reshape(4, 3).tolist() == MATRIX.tolist()
    assert not np.shares_memory(held.data if sparse.issparse(held) else held, given)


@pytest.mark.parametrize(
    "labels",
    [
        SPECIES,
        np.array(SPECIES),
        pd.Series(SPECIES),
        pl.Series(SPECIES),
        pd.Categorical(SPECIES),
        pd.Series(SPECIES[::-1], list("dcba")),
    ],
)
def test_labels_may_be_any_sequence_and_an_index_is_matched(labels):
    assert read_in_memory(FRAME.set_axis(list("abcd")), labels).table.labels.values() == SPECIES


def test_lists_are_rows_and_anything_else_is_refused():
    assert values(read_in_memory(list(MATRIX))) == MATRIX.tolist()
    assert read_in_memory(FRAME.assign(k=SPECIES).to_numpy()).table.labels.values() == SPECIES
    assert read_in_memory(pd.DataFrame({"obs": [1.5], "var": [2]})).table.columns == ["obs", "var"]
    with pytest.raises(InputError, match="is a set"):
        read_in_memory({1, 2})


@pytest.mark.slow
def test_importing_the_readers_brings_no_large_library():
    code = "import sys, service.readers; print({'pandas', 'polars', 'h5py'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
