import gzip
import io
import json
import pickle
import struct
import zipfile

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
import xlsxwriter

from algorithms.core.errors import InputError, TooLargeError
from algorithms.preparation.matching import arrange
from algorithms.preparation.selection import Selection
from service.readers import Limits, ReadOptions, is_plain_text, read_data
from tests.service.readers.samples import (
    CSV,
    FILES,
    FRAME,
    IMAGES,
    anndata,
    archive,
    hdf5,
    matlab_73,
    workbook,
)
from tests.service.readers.support import (
    MATRIX,
    NAMES,
    SPECIES,
    idx,
    read,
    refusal,
    values,
    written,
)


@pytest.mark.parametrize("name", FILES)
def test_every_format_is_recognised_from_its_content(name, tmp_path):
    (tmp_path / "upload").write_bytes(FILES[name])
    reading = read_data(tmp_path / "upload", ReadOptions(), Limits())
    assert values(reading) == MATRIX.tolist()
    assert reading.read_as["format"] == name.split()[0]
    assert is_plain_text(FILES[name]) == (name == "text" or name.startswith("json"))


@pytest.mark.parametrize("name", FILES)
def test_every_format_can_be_transposed(name):
    assert values(read(FILES[name], transpose=True)) == MATRIX.T.tolist()


@pytest.mark.parametrize("name", FILES)
def test_every_format_keeps_to_the_limit_on_cells(name):
    assert "limit of 11" in refusal(FILES[name], TooLargeError, limits=Limits(max_cells=11))


@pytest.mark.parametrize(
    "name", ["npz", "mtx dense, gzipped", "mat 7 sparse", "h5ad", "xlsx", "parquet"]
)
def test_compressed_files_keep_to_the_limit_on_bytes(name):
    limits = Limits(max_decompressed_bytes=50)
    assert "unpacks" in refusal(FILES[name], TooLargeError, limits=limits)


def test_declared_sizes_are_refused_before_anything_is_allocated():
    def far_corners(file):
        with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
            sheet = book.add_worksheet()
            sheet.write("A1", 1)
            sheet.write("XFD1048576", 1)

    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    for content in (
        written(np.lib.format.write_array_header_1_0, header),
        b"\0\0\x08\x02" + b"\x7f" * 8,
        b"%%MatrixMarket matrix coordinate real general\n9000000000 3 1\n1 1 1\n",
        hdf5(lambda root: root.create_dataset("X", (10**6, 10**6), "f8", chunks=True)),
        written(far_corners),
    ):
        assert "limit" in refusal(content, TooLargeError)


@pytest.mark.parametrize("content", [written(np.save, IMAGES), gzip.compress(idx(IMAGES))])
def test_images_are_flattened_and_remember_their_shape(content):
    reading = read(content)
    assert values(reading) == IMAGES.reshape(4, 6).tolist()
    assert reading.table.image_shape == (2, 3)


@pytest.mark.parametrize(
    "save",
    [lambda **named: written(np.savez, **named), lambda **named: written(scipy.io.savemat, named)],
)
def test_variables_are_chosen_only_where_the_choice_is_plain(save):
    assert read(save(X=MATRIX, y=[3, 3, 5, 5])).table.labels.values() == [3, 3, 5, 5]
    assert read(save(X=MATRIX, y=[0.5, 1, 2, 3])).table.labels is None
    several = save(A=MATRIX, B=MATRIX.T, kind=SPECIES)
    assert "'A' (4 × 3), 'B' (3 × 4)" in refusal(several)
    assert (
        read(several, variable="b", transpose=True, label="kind").table.labels.values() == SPECIES
    )


def test_labels_and_names_are_found_by_the_names_of_their_variables():
    keras = written(np.savez, x_train=IMAGES, y_train=[1, 2, 3, 4], x_test=IMAGES, y_test=[5] * 4)
    assert read(keras, variable="x_train").table.labels.values() == [1, 2, 3, 4]
    assert read(keras, variable="x_test").table.labels.values() == [5] * 4
    table = read(written(np.savez, data=MATRIX, target=SPECIES, feature_names=NAMES)).table
    assert (table.columns, table.labels.values()) == (NAMES, SPECIES)
    struct = {"trees": {"X": MATRIX, "y": np.array(SPECIES, object)}}
    assert read(written(scipy.io.savemat, struct)).table.labels.values() == SPECIES


@pytest.mark.parametrize("orient", ["split", "records", "index", "columns", "values", "table"])
def test_every_json_layout_of_pandas_gives_the_table(orient):
    reading = read(FRAME.assign(kind=SPECIES).to_json(orient=orient))
    assert (values(reading), reading.table.labels.values()) == (MATRIX.tolist(), SPECIES)


def test_a_column_named_as_labels_beside_the_files_own_is_no_feature():
    table = read('{"data": [[1, 2], [3, 4]], "labels": ["a", "b"]}', label="x2").table
    assert (table.labels.values(), list(table.annotations)) == (["a", "b"], ["x2"])


def test_json_that_could_be_either_way_up_is_refused():
    text = FRAME.set_axis(list("abcd")).to_json(orient="index")
    assert "transpose=true" in refusal(text)
    reading = read(text, transpose=True)
    assert (values(reading), reading.table.columns) == (MATRIX.tolist(), NAMES)


def test_the_index_that_pandas_declares_in_parquet_is_not_a_feature():
    frame = pl.DataFrame(MATRIX, NAMES).with_columns(plot=pl.Series([7, 3, 9, 1]), age=0.5)
    about = {"pandas": json.dumps({"index_columns": ["plot", "age"]})}
    content = written(frame.write_parquet, metadata=about)
    table = read(content).table
    assert (table.columns, table.annotations[table.row_names].tolist()) == (NAMES, [7, 3, 9, 1])
    assert read(content, label="plot").table.labels.values() == [7, 3, 9, 1]


def test_parquet_is_held_to_the_limits_before_its_pages_are_read():
    content = written(pl.DataFrame({"v": [[0.5] * 1000]}).write_parquet)
    footer = int.from_bytes(content[-8:-4], "little") + 8
    without_pages = content[:5].ljust(len(content) - footer, b"\xff") + content[-footer:]
    assert "damaged" in refusal(without_pages)
    assert "999 cells" in refusal(without_pages, TooLargeError, limits=Limits(max_cells=999))


def test_a_pandas_store_is_not_read_in_part():
    def store(root):
        root.update({"df/block0_values": MATRIX, "df/block1_values": [[1], [2], [3], [4]]})
        root["df"].attrs["pandas_type"] = "frame"

    assert "to_parquet" in refusal(hdf5(store))


def test_anndata_keeps_its_cells_and_genes():
    table = read(FILES["h5ad"]).table
    assert (table.columns, table.labels.values()) == (NAMES, SPECIES)
    assert table.annotations[table.row_names].tolist() == list("abcd")
    assert table.annotations["depth"].tolist() == [0.5, 1, 2, 3]
    assert values(read(FILES["h5ad"], variable="counts")) == (2 * MATRIX).tolist()


def test_hdf5_never_leads_to_another_file(tmp_path):
    other = tmp_path / "other.h5"
    other.write_bytes(hdf5(lambda root: root.update(X=MATRIX)))
    virtual = h5py.VirtualLayout(MATRIX.shape, "f8")
    virtual[:] = h5py.VirtualSource(str(other), "X", MATRIX.shape)
    for fill in (
        lambda root: root.update({"inner/X": h5py.ExternalLink(str(other), "X")}),
        lambda root: root.create_dataset("X", (4, 3), "u1", external=[(str(other), 0, 12)]),
        lambda root: root.create_virtual_dataset("X", virtual),
    ):
        with h5py.File(tmp_path / "upload.h5", "w") as root:
            fill(root)
        assert "another file" in refusal((tmp_path / "upload.h5").read_bytes())


def test_nothing_is_unpickled():
    objects = MATRIX.astype(object)
    assert "never" in refusal(written(np.save, objects))
    assert "never" in refusal(written(np.savez, X=objects), variable="X")
    assert "never" in refusal(pickle.dumps(MATRIX))


@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.parametrize(
    ("indices", "indptr"),
    [
        ([10**6], [0, 1, 1]),
        ([-1], [0, 1, 1]),
        ([2**32], [0, 1, 1]),
        ([0.5], [0, 1, 1]),
        ([0], [0, 10**6, 1]),
        ([0], [0, 0, 0]),
        ([0], [0, 1]),
        ([0], [1, 1, 1]),
        (np.zeros(0, int), [0, 10**6, 0]),
    ],
)
def test_damaged_sparse_matrices_are_refused(layout, indices, indptr):
    parts = {"format": layout, "shape": [2, 2], "data": np.ones(len(indices))}
    assert "damaged" in refusal(written(np.savez, indices=indices, indptr=indptr, **parts))


def test_matrix_market_is_not_read_up_to_a_stray_character():
    assert "line 3" in refusal(b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 1,5\n")


def test_a_workbook_keeps_every_digit_and_counts_errors_as_missing():
    rows = [[0.1234567890123456, 1e-12], ["2.5", np.nan], [123456789.1234567, 4]]
    read_back = read(written(workbook, S=[["x", "y"], *rows])).table.matrix.dense()
    np.testing.assert_array_equal(read_back, np.array(rows, float))


def test_a_workbooks_dates_without_their_format_are_still_dates():
    table = read(written(workbook, S=[["x", "Date"], [1.5, 46082], [2.5, 46083]])).table
    assert table.annotations["Date"].tolist() == ["2026-03-01", "2026-03-02"]


def test_a_sheet_of_notes_is_passed_over():
    reading = read(written(workbook, Notes=[["Measured in May"]], Trees=MATRIX.tolist()))
    assert values(reading) == MATRIX.tolist()
    assert "'Trees'" in reading.warnings[0]


def test_a_workbook_names_its_sheets_and_its_stray_cells():
    content = written(workbook, One=[[1, 2], [3, 4]], Two=[[], ["x", "y"], [1, 2], [3, True]])
    assert "'One' (2 × 2), 'Two' (3 × 2)" in refusal(content)
    assert values(read(content, sheet=" one")) == [[1, 2], [3, 4]]
    assert "Row 2 (line 4), column 'y' has 'true'" in refusal(content, sheet=1)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("ash\nash\noak\noak\n", SPECIES),
        ("species\r\nash\r\nash\r\noak\r\noak", SPECIES),
        ("ash,ash,oak,oak", SPECIES),
        ("type 1\ntype 1\ntype 2\ntype 2\n", ["type 1"] * 2 + ["type 2"] * 2),
        (pd.Series(SPECIES).to_csv(), SPECIES),
        (pd.Series([3, 3, 5, 5]).to_csv(), [3, 3, 5, 5]),
        ("y\n3\n3\n5\n5\n", [3, 3, 5, 5]),
        ("3 3 5 5\n", [3, 3, 5, 5]),
        ('["ash", "ash", "oak", "oak"]', SPECIES),
        (written(np.save, SPECIES), SPECIES),
        (written(scipy.io.savemat, {"y": [3, 3, 5, 5]}), [3, 3, 5, 5]),
        (gzip.compress(idx(np.array([3, 3, 5, 5]))), [3, 3, 5, 5]),
    ],
)
def test_labels_come_from_a_second_file(labels, expected):
    assert read(CSV, labels).table.labels.values() == expected


@pytest.mark.parametrize(
    "labels", ["1\n2\n3\n", "1\n2\n3\n4\n5\n", "a\nb\na\nb\na\n", "label\na\nb\na\n"]
)
def test_labels_of_the_wrong_length_are_refused(labels):
    assert "labels for 4 rows" in refusal(CSV, labels=labels)


def test_a_workbook_lists_its_other_sheets_and_uses_the_decimal_option():
    content = written(workbook, One=[[1, 2]], Two=[["x", "y"], ["1,234", 2.5], ["2,345", 4]])
    reading = read(content, sheet="Two", decimal=",")
    assert (values(reading), reading.warnings) == ([[1.234, 2.5], [2.345, 4]], [])
    assert reading.read_as["other_sheets"] == ["One"]


@pytest.mark.parametrize("stray", [1, None])
@pytest.mark.slow
def test_a_far_stray_cell_is_refused_unless_it_is_only_formatted(stray):
    def write(file):
        with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
            sheet = book.add_worksheet()
            sheet.write("A1", 7)
            sheet.write("T1000000", stray, book.add_format({"bold": True}))

    if stray:
        assert "fills only 2 cells" in refusal(written(write), TooLargeError)
    else:
        assert values(read(written(write))) == [[7]]


def test_a_newer_spreadsheet_error_is_named():
    with zipfile.ZipFile(io.BytesIO(written(workbook, S=[[1, np.nan]]))) as packed:
        members = {n: packed.read(n).replace(b"#NUM!", b"#SPILL!") for n in packed.namelist()}
    assert "gives the error #SPILL!" in refusal(written(archive, **members))


def matlab_5_object(name, kind):
    def element(code, content):
        return struct.pack("<II", code, len(content)) + content + bytes(-len(content) % 8)

    handles = written(scipy.io.savemat, {"h": np.ones((6, 1), np.uint32)})[128:]
    texts = b"".join(element(1, text) for text in (name, b"MCOS", kind))
    return element(14, element(6, struct.pack("<II", 17, 0)) + texts + handles)


def test_matlab_objects_are_named_and_never_read_as_numbers():
    def table(root):
        root["T"] = np.arange(6, dtype=np.uint32)[None]
        root["T"].attrs.update(MATLAB_class=b"table", MATLAB_object_decode=3)

    version_5 = written(scipy.io.savemat, {}) + matlab_5_object(b"T", b"table")
    for content in (matlab_73(table), version_5):
        assert "'T' is a MATLAB table" in refusal(content)
        assert "writetable" in refusal(content, variable="T")
    assert values(read(FILES["mat 5"] + matlab_5_object(b"s", b"string"))) == MATRIX.tolist()


def test_an_annotation_of_anndata_may_have_a_slash_or_be_true_and_false():
    def fill(root):
        anndata(root)
        root.update({"obs/CD4/CD8": [1.5, 2, 3, 4], "obs/ok": [True, False, True, True]})
        root["obs"].attrs["column-order"] = ["kind", "CD4/CD8", "ok"]

    table = read(hdf5(fill)).table
    assert table.labels.name == "kind"
    assert table.annotations["CD4/CD8"].tolist() == [1.5, 2, 3, 4]
    assert table.annotations["ok"].tolist() == ["True", "False", "True", "True"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"%PDF-1.7\n%\xe2\xe3", "PDF"),
        (b"\x89PNG\r\n\x1a\n", "PNG image"),
        (b"\xff\xd8\xff\xe0", "JPEG"),
        (gzip.compress(b"X\n\0\0\0\x03"), "write.csv"),
        (gzip.compress(b"RDX3\nX\n"), ".RData"),
        (b"$FL2@(#) SPSS DATA FILE", "SPSS"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", ".xls"),
        (b"\n<!DOCTYPE html>\n<html>", "web page"),
        (b"2 3\ncat " + np.ones(3, "f4").tobytes(), "word2vec's binary"),
        (written(archive, mimetype=b"", **{"content.xml": b""}), ".ods"),
        (bytes(range(1, 256)), "binary"),
    ],
)
def test_a_file_that_is_no_table_is_named_for_what_it_is(content, said):
    assert said in refusal(content)
    assert "encoding" not in refusal(content)


def test_arff_has_quotes_comments_categories_and_its_class_last():
    header = (
        "% trees\n@RELATION t\n@attribute 'tree height' NUMERIC % m\n@attribute plot {1,2}\n"
        "@attribute note string\n@attribute sound {hid, hId}\n\n@DATA\n"
    )
    dense = "1.5, 2, 'it\\'s, \"so\"', hid\n% gap\n?,1,b,hId % end\n"
    sparse_rows = "{0 1.5, 1 2, 2 'it\\'s, \"so\"'}\n% gap\n{0 ?,2 b,3 hId}\n"
    for rows in (dense, sparse_rows):
        table = read(header + rows).table
        np.testing.assert_array_equal(table.matrix.dense(), [[1.5], [np.nan]])
        assert (table.columns, table.labels.values()) == (["tree height"], ["hid", "hId"])
        assert table.annotations["plot"].tolist() == ["2", "1"]
        assert table.annotations["note"].tolist() == ['it\'s, "so"', "b"]


WEKA = "@relation r\n@attribute x real\n@attribute y real\n@attribute kind {a,b}\n@data\n"


@pytest.mark.parametrize("rows", ["1,0,b,{2}\n0,3,a\n", "{0 1, 2 b}, {2}\n{1 3}\n"])
def test_the_weight_of_an_arff_row_is_no_value(rows):
    reading = read(WEKA + rows)
    assert (values(reading), reading.table.labels.values()) == ([[1, 0], [0, 3]], ["b", "a"])
    assert "weights of 1 row(s) were ignored" in reading.warnings[0]


def test_an_index_without_a_value_in_sparse_arff_is_refused():
    assert "Line 7 has '2'" in refusal(WEKA + "{0 1}\n{1 3, 2}\n")


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_is_sparse_and_counts_from_zero_or_one(first):
    reading = read(f"# made\n+1 qid:3 {first}:0.5 # note\n-1\n-1 {first + 3}:2e1\n")
    assert values(reading) == [[0.5, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 20]]
    assert (reading.table.matrix.is_sparse, reading.table.labels.values()) == (True, [1, -1, -1])


@pytest.mark.parametrize(
    ("first", "test", "rows"),
    [
        (1, "1 1:5 2:6\n", [[5, 6, 0]]),
        (1, "1 2:6 9:7\n", [[0, 6, 0]]),
        (0, "1 1:6 2:7\n", [[0, 6, 7]]),
    ],
    ids=["narrower", "wider", "without the index 0"],
)
def test_a_libsvm_test_file_is_given_the_columns_of_its_training_file(first, test, rows):
    training = read(f"1 {first}:1 {first + 2}:2\n")
    indices = training.read_as["indices"]
    with pytest.raises(InputError, match=f"indices={indices}"):
        arrange(read(test).table, Selection.of_features(training.table.summary()))
    assert values(read(test, indices=indices)) == rows


def test_libsvm_is_never_shifted_to_fit_its_indices():
    assert "index 0" in refusal("1 0:5 2:6\n", indices="1-3")


def test_libsvm_keeps_a_target_that_is_no_class_and_names_its_faults():
    assert read("0.5 1:2\n1.5 1:3\n").table.annotations["label"].tolist() == [0.5, 1.5]
    assert "Line 2" in refusal("1 1:2\n1 1:2,5\n")
    assert "Row 2" in refusal("1 1:2\n1 1:2 1:3\n")


def test_word2vec_may_have_vectors_longer_than_the_bytes_that_name_a_format():
    vector = " 0.25" * 50_000
    table = read(f"2 50000\ncat{vector}\ndog{vector}\n").table
    assert table.matrix.shape == (2, 50_000)
    assert table.annotations[table.row_names].tolist() == ["cat", "dog"]


@pytest.mark.parametrize("comment", ["# exported", "// exported", "/* exported\n   today */"])
@pytest.mark.parametrize(
    "text", ['{"a": 1}\n{"a": 3}\n', "[[1,2,3],\n[4,5,6]]", "[[1,2]]\n", '{\n  "a": [1, 2]\n}']
)
def test_json_behind_a_comment_is_told_so(comment, text):
    assert "no comments" in refusal(f"{comment}\n{text}")


@pytest.mark.parametrize(
    "text", ['#meta\tx\ty\n{"a":1}\t1\t2\n{"a":2}\t3\t4\n', '# meta\n{"v":1}\n"x","y"\n1,2\n3,4\n']
)
def test_a_table_with_some_json_behind_a_comment_is_a_table(text):
    assert read(text).table.matrix.dense().tolist() == [[1, 2], [3, 4]]


def test_word2vec_names_its_rows_even_with_numbers():
    table = read("3 2\n7 0.5 1 \n007 2 3 \n9 4 5 \n").table
    assert table.matrix.dense().tolist() == [[0.5, 1], [2, 3], [4, 5]]
    assert table.annotations[table.row_names].tolist() == ["7", "007", "9"]
    assert "declares 9 vectors" in read("9 2\na 1 2\n").warnings[0]


def test_a_fault_in_json_lines_is_placed_on_its_line():
    assert "line 4, column 7" in refusal('{"x": 1}\n{"x": 2}\n\n{"x": NaN}\n')
