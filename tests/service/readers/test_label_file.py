import polars as pl
import pytest

from tests.service.readers.support import read, refusal, written

DATA = "sample,x,y\ns1,1.5,2\ns2,2.5,1\ns3,9,8\ns4,8,9\n"
SHEET = "sample,condition,batch\ns3,treated,1\ns1,control,2\nS4,treated,2\ns2,control,1\n"
CONDITIONS = ["control", "control", "treated", "treated"]


@pytest.mark.parametrize(
    "sheet",
    [
        SHEET,
        SHEET.replace(",", "\t") + "s9\tother\t3\n",
        pl.read_csv(SHEET.encode()).select("batch", "condition", "sample").write_csv(),
        written(pl.read_csv(SHEET.encode()).write_parquet),
        pl.read_csv(SHEET.encode()).write_json(),
    ],
)
def test_a_sheet_is_matched_by_name_and_its_other_columns_are_annotations(sheet):
    table = read(DATA, sheet).table
    assert (table.labels.name, table.labels.values()) == ("condition", CONDITIONS)
    assert table.annotations["batch"].tolist() == [2, 1, 1, 2]
    assert list(table.annotations) == ["sample", "batch"]


def test_the_label_option_names_a_column_of_the_sheet():
    assert read(DATA, SHEET, label="batch").table.labels.values() == [2, 1, 1, 2]
    assert "'condition', 'batch'" in refusal(DATA, labels=SHEET, label="x")


def test_ids_that_are_numbers_match_too():
    data = "id,x\n007,1.5\n12,2.5\n9,3.5\n"
    assert read(data, "9,c\n7,a\n12,b\n").table.labels.values() == ["a", "b", "c"]


def test_a_sheet_of_some_rows_leaves_the_others_unlabelled():
    assert read(DATA, "id,k\ns3,b\ns1,a\n").table.labels.values() == ["a", None, "b", None]


def test_a_sheet_with_a_misspelled_name_is_not_matched_by_position():
    assert "but not 's2'" in refusal(DATA, labels=SHEET.replace("s2", "s_2"))


def test_a_sheet_that_shares_no_names_is_matched_by_position():
    reading = read(DATA, "word\tcount\nthe\t9\nof\t7\nto\t5\nin\t2\n")
    assert "by position" in reading.warnings[0]


@pytest.mark.parametrize(
    "names",
    [["cat", "yes, no", "dog", "sun"], ["The", "the", "dog", "sun"], ['"', "a b", "c", '"']],
)
def test_one_name_a_line_is_read_as_written(names):
    assert read("1\t2\n3\t4\n5\t7\n8\t9\n", "\n".join(names)).table.labels.values() == names


@pytest.mark.parametrize(
    "sheet",
    [
        "k\tn\ns3\tb\t1\ns1\ta\t2\ns4\tb\t2\ns2\ta\t1\n",
        '"k"\n"s3" "b"\n"s1" "a"\n"s4" "b"\n"s2" "a"\n',
        "s3 b\ns1 a\ns4 b\ns2 a\n",
    ],
)
def test_a_sheet_may_have_blanks_between_its_cells_and_a_header_as_r_writes_it(sheet):
    assert read(DATA, sheet).table.labels.values() == list("aabb")


@pytest.mark.parametrize(
    ("data", "sheet"),
    [
        ("name,x,id\nu,1.5,1\nv,2.5,2\nw,1,3\n", "Name,k\nw,b\nu,a\nv,a\n"),
        ("subject,x\n101,1.5\n105,2.5\n103,1\n", "subject,k\n103,b\n101,a\n105,a\n"),
    ],
)
def test_ids_under_a_header_that_both_files_have_are_matched(data, sheet):
    assert read(data, sheet).table.labels.values() == list("aab")
