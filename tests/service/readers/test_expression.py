"""Gene expression, whose files have the samples in columns."""

import gzip

import numpy as np
import pytest
import scipy.io
from scipy import sparse

from algorithms.core.errors import TooLargeError
from service.readers import Limits
from tests.service.readers.samples import archive, hdf5, tar
from tests.service.readers.support import read, refusal, values, written

COUNTS = np.array([[5, 7, 1], [2, 0, 4], [8, 1, 6], [3, 3, 2]])
GENES, SAMPLES = ["g1", "g2", "g3", "g4"], ["s1", "s2", "s3"]
MTX = written(scipy.io.mmwrite, sparse.coo_array(COUNTS))


def rows(*described):
    cells = zip(GENES, *described, *COUNTS.T.astype(str), strict=True)
    return "".join("\t".join(row) + "\n" for row in cells).encode()


def folder(types=("Gene Expression",) * 4, prefix="run/", pack=gzip.compress):
    features = "".join(f"E{g}\t{g}\t{kind}\n" for g, kind in zip(GENES, types, strict=True))
    files = {"matrix.mtx": MTX, "features.tsv": features.encode(), "barcodes.tsv": b"s1\ns2\ns3\n"}
    suffix = ".gz" * (pack is gzip.compress)
    return {prefix + name + suffix: pack(content) for name, content in files.items()}


def cell_ranger(group, names):
    def fill(root):
        matrix = sparse.csc_array(COUNTS)
        parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}
        texts = {
            name: np.array(each, "S") for name, each in (names | {"barcodes": SAMPLES}).items()
        }
        root.create_group(group).update(parts | texts | {"shape": [4, 3]})

    return hdf5(fill)


def loom_file(root):
    root.update({"matrix": COUNTS, "layers/spliced": 2 * COUNTS, "row_attrs/Gene": GENES})
    root.update({"col_attrs/CellID": SAMPLES, "col_attrs/tissue": ["liver", "liver", "skin"]})
    root.update({"row_attrs/Accession": list("abcd"), "col_attrs/tSNE": np.eye(3, 2)})


def gctx_file(root):
    root.update({"0/DATA/0/matrix": COUNTS.T, "0/META/ROW/id": GENES, "0/META/COL/id": SAMPLES})
    root["0/META/COL/tissue"] = ["liver", "liver", "skin"]


SERIES = (
    b'!Series_title\t"Toy"\n\n!Sample_title\t"a"\t"b"\t"c"\n'
    b'!Sample_characteristics_ch1\t"tissue: liver"\t"tissue: liver"\t"tissue: skin"\n'
    b'!Sample_characteristics_ch1\t"age: 30"\t"age: 41"\t"age: 52"\n'
    b'!series_matrix_table_begin\n"ID_REF"\t"s1"\t"s2"\t"s3"\n%b!series_matrix_table_end\n'
)
EXPRESSION = {
    "gct": b"#1.2\n4\t3\nName\tDescription\ts1\ts2\ts3\n" + rows(["na", "b", "3", "d"]),
    "gct from Excel": b"#1.2\t\t\t\t\r\n4\t3\t\t\t\r\nName\tx\ts1\ts2\ts3\r\n" + rows("abcd"),
    "gct 1.3": b"#1.3\n4\t3\t2\t1\nid\tsymbol\tsize\ts1\ts2\ts3\n"
    + b"tissue\tna\tna\tliver\tliver\tskin\n"
    + rows("abcd", "1234"),
    "geo": SERIES % rows(),
    "gctx": hdf5(gctx_file),
    "loom": hdf5(loom_file),
    "10x .h5": cell_ranger(
        "matrix", {"features/name": GENES, "features/feature_type": ["Gene Expression"] * 4}
    ),
    "10x .h5, version 2": cell_ranger("hg19", {"gene_names": GENES}),
    "10x zip": written(archive, **folder(), **{"__MACOSX/run/._matrix.mtx.gz": b""}),
    "10x tar": written(tar, **folder(prefix="GSM1_", pack=bytes)),
    "10x tar.gz": gzip.compress(written(tar, **folder())),
}


def check(reading):
    table = reading.table
    assert (values(reading), table.columns) == (COUNTS.T.tolist(), GENES)
    assert table.annotations[table.row_names].tolist() == SAMPLES


@pytest.mark.parametrize("name", EXPRESSION)
def test_the_format_fixes_the_orientation(name):
    reading = read(EXPRESSION[name])
    check(reading)
    assert reading.read_as["format"] == name.split()[0]
    check(read(EXPRESSION[name], transpose=True))
    assert read(EXPRESSION[name], transpose=False).table.matrix.shape == (4, 3)


@pytest.mark.parametrize("name", EXPRESSION)
def test_the_limit_on_cells_holds(name):
    assert "limit of 10" in refusal(EXPRESSION[name], TooLargeError, limits=Limits(max_cells=10))


def test_a_folders_compressed_files_keep_to_the_limit_on_bytes():
    files = folder() | {"run/barcodes.tsv.gz": gzip.compress(b"a\n" * 5000)}
    limits = Limits(max_decompressed_bytes=5000)
    assert "unpacks" in refusal(written(archive, **files), TooLargeError, limits=limits)


@pytest.mark.parametrize("name", ["gct 1.3", "geo", "gctx", "loom"])
def test_what_describes_the_samples_becomes_labels_and_annotations(name):
    assert read(EXPRESSION[name]).table.labels.values() == ["liver", "liver", "skin"]
    assert read(EXPRESSION[name], drop="s2").table.labels is None
    assert read(EXPRESSION["geo"], label="age").table.labels.values() == [30, 41, 52]


def test_a_loom_file_has_layers_and_its_other_arrays_can_be_read():
    assert values(read(EXPRESSION["loom"], variable="spliced")) == (2 * COUNTS.T).tolist()
    assert values(read(EXPRESSION["loom"], variable="col_attrs/tSNE")) == np.eye(3, 2).tolist()


def test_a_series_without_values_says_where_they_are():
    assert "supplementary" in refusal(SERIES % b"")


def test_cell_rangers_matrix_alone_has_cells_in_columns():
    content = MTX.replace(b"\n%\n", b'\n%metadata_json: {"format_version": 2}\n')
    assert values(read(content)) == values(read(content, transpose=True)) == COUNTS.T.tolist()


def test_antibodies_and_other_runs_are_chosen_by_variable():
    mixed = written(archive, **folder(["Gene Expression"] * 3 + ["Antibody Capture"]))
    assert read(mixed).table.columns == GENES[:3]
    assert read(mixed, variable="antibody capture").table.columns == GENES[3:]
    two = written(archive, **folder(prefix="raw/"), **folder(prefix="filtered/"))
    assert "'filtered', 'raw'" in refusal(two)
    check(read(two, variable="raw"))


@pytest.mark.parametrize(
    ("header", "described", "drop"),
    [
        ("gene_id\tsymbol", ["abcd"], None),
        (
            "Geneid\tChr\tStart\tStrand\tLength",
            [["1", "1;1", "2", "X"], "1592", "+-++", "8245"],
            None,
        ),
        ("Geneid\tChr\tLength", ["1122", "8245"], "Chr,Length"),
        ("name\tweight", ["8245"], "weight"),
    ],
)
def test_columns_that_describe_the_genes_are_not_samples(header, described, drop):
    content = f"{header}\ts1\ts2\ts3\n".encode() + rows(*described)
    check(read(content, transpose=True, drop=drop))


def test_a_stray_word_does_not_remove_its_sample():
    content = b"gene\ts1\ts2\ts3\n" + rows().replace(b"\t7\t", b"\toops\t")
    assert "'oops'" in refusal(content, transpose=True)
    assert "transpose=true" in refusal(content)


@pytest.mark.parametrize(
    "text",
    [
        "gene,a,b\nx,1,2\ny,3,5\n",
        ",a,b\nENSG00000000003,1,2\nENSG00000000005,3,5\n",
        ",a,b\nActb,1,2\nGapdh,3,5\nXist,4,1\n",
        ",GSM101,GSM102\nx,1,2\ny,3,5\n",
        ",ctrl_1,trt_1\nx,1,2\ny,3,5\n",
    ],
)
def test_names_that_suggest_the_other_orientation_are_warned_of(text):
    assert "transpose=true" in " ".join(read(text).warnings)
    assert "transpose=true" not in " ".join(read(text, transpose=False).warnings)


def test_a_variable_with_a_gene_for_each_row_is_warned_of():
    def loom(matrix):
        return hdf5(lambda root: root.update({"matrix": matrix, "row_attrs/Gene": GENES}))

    assert "transpose=true" in " ".join(read(loom(COUNTS)).warnings)
    for reading in (read(loom(COUNTS), transpose=True), read(loom(COUNTS.T))):
        assert (values(reading), reading.warnings) == (COUNTS.T.tolist(), [])


def test_the_sizes_that_a_gct_file_declares_are_not_trusted():
    assert "second line" in refusal(
        EXPRESSION["gct 1.3"].replace(b"\t2\t1", b"\t99999999999\t1", 1)
    )
