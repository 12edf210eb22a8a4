"""What each column becomes, whatever the format."""

import json
import re
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from tests.service.readers.support import read, refusal, values, written

NUMBERS = np.random.default_rng(0).normal(10, 1, (12, 2)).round(1)
FRAME = pd.DataFrame(NUMBERS, columns=["a", "b"])
SERIALS = np.random.default_rng(0).choice(10**6, 12, replace=False) + 10**6


def column(cells, **options):
    """The table that has those cells as its column c."""
    return read(FRAME[: len(cells)].assign(c=cells).to_csv(index=False), **options).table


def remedy(message, option):
    return {option: re.search(rf"\b{option}=(.+?)(\.$|\. |, or | or label)", message)[1]}


@pytest.mark.parametrize(
    "name", ["id", "ID", "customer_id", "ArticleId", "CUSTID", "id_site", "IDNumber", "identifier"]
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_distinct_identifier_names_the_rows_wherever_it_is(name, place):
    frame = FRAME.copy()
    frame.insert(place, name, SERIALS)
    reading = read(frame.to_csv(index=False))
    assert (values(reading), reading.table.row_names) == (NUMBERS.tolist(), name)


def test_no_identifier_is_a_feature_and_no_measurement_an_identifier():
    frame = FRAME.assign(order_id=SERIALS, lipid=SERIALS, heat_index=SERIALS, Id=NUMBERS[:, 0])
    table = read(frame.to_csv()).table
    assert table.columns == ["a", "b", "lipid", "heat_index", "Id"]


def test_a_count_that_is_called_a_number_is_not_warned_of():
    assert read(FRAME.assign(copy_number=SERIALS % 5 + 40).to_csv(index=False)).warnings == []


def test_identifiers_keep_their_spelling():
    table = read("id,x\n007,1.5\n12,2.5\n").table
    assert table.annotations["id"].tolist() == ["007", "12"]
    long = pl.DataFrame({"id": [2**60 + 1, 2**60 + 2], "x": [1.5, 2.5]})
    table = read(written(long.write_parquet)).table
    assert table.annotations["id"].tolist() == [str(2**60 + 1), str(2**60 + 2)]


@pytest.mark.parametrize(
    "text",
    [
        FRAME.set_axis(range(101, 113)).to_csv(index_label="subject"),
        FRAME.set_axis(SERIALS).to_csv(header=False),
        FRAME.set_axis(SERIALS).to_csv(index_label="Sample code number"),
        FRAME.assign(EmployeeNumber=SERIALS)[["a", "EmployeeNumber", "b"]].to_csv(index=False),
        FRAME.assign(store_id=SERIALS % 3)[["a", "store_id", "b"]].to_csv(index=False),
    ],
)
def test_a_likely_identifier_is_warned_of_with_a_remedy_that_works(text):
    warning = next(each for each in read(text).warnings if "identifier" in each)
    assert values(read(text, **remedy(warning, "drop"))) == NUMBERS.tolist()


def test_unnamed_columns_keep_their_numbers_when_others_are_left_out():
    text = "7,M,1.5,2\n9,M,2.5,3\n"
    for drop in ("x3", "2"):
        table = read(text, drop=drop).table
        assert (table.columns, table.labels.name) == (["x1", "x4"], "x2")
        assert list(table.annotations) == ["x3"]
    assert "x1 to x4" in refusal(text, drop="x5")


@pytest.mark.parametrize("drop", ["mass, dry,b", ["b", "Mass, dry"]])
def test_a_name_with_a_comma_can_be_dropped_among_others(drop):
    assert read('a,"mass, dry",b\n1,2,3\n', drop=drop).table.columns == ["a"]


@pytest.mark.parametrize(("option", "n_columns"), [("drop", 1), ("na", 3)])
def test_one_refusal_lists_every_column_at_fault(option, n_columns):
    text = 'a,"b, dry",c\n1,2,3\n4,-,6\n7,8,n.d.\n1,5,9\n'
    message = refusal(text)
    assert "column 'b, dry' has '-'" in message
    assert "column 'c' ('n.d.')" in message
    assert read(text, **remedy(message, option)).table.matrix.shape == (4, n_columns)


def test_more_marks_of_missing_values_may_be_listed():
    assert read("a,b\n-9,.\n1.5,-9.0\n2,3\n", na="-9,.").table.summary().n_missing == 3
    assert read(written(np.save, [[-9, 1], [2, 3]]), na=-9).table.summary().n_missing == 1


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["55.1%", "-2%", "0"], [55.1, -2, 0]),
        (["$1,234", "-$5", "($7)"], [1234, -5, -7]),
        (["12 €", "3 €"], [12, 3]),
        (["70kg", "82 kg", "64kg"], [70, 82, 64]),
        (["21.5°C", "-3.5°C"], [21.5, -3.5]),
        (["1,265", "17"], [1265, 17]),
    ],
)
def test_a_unit_that_a_column_shares_is_dropped(cells, numbers):
    assert column(cells).matrix.dense()[:, 2].tolist() == numbers
    if "," not in cells[0]:
        assert column(cells, drop="c").annotations["c"].tolist() == cells


def test_a_percentage_may_have_a_decimal_comma():
    reading = read("a;b\n1;55,1 %\n2;3,25 %\n")
    assert values(reading) == [[1, 55.1], [2, 3.25]]
    assert "'%' from column 'b'" in reading.warnings[0]


@pytest.mark.parametrize("cells", [["4th", "5th"], ["12B", "14B"], ["5 mg", "9 mg"] * 2])
def test_codes_and_doses_are_not_quantities(cells):
    assert column(cells).columns == ["a", "b"]


def test_an_empty_column_is_left_out():
    reading = read("a,notes,b\n1,,2\n3,,4\n")
    assert values(reading) == [[1, 2], [3, 4]]
    assert "'notes'" in reading.warnings[0]


@pytest.mark.parametrize("name", ["total", "average"])
def test_a_row_is_totals_only_if_its_numbers_are(name):
    text = f"name,x,y\na,1.5,2\nb,2.5,1\nc,5,3\n{name},"
    assert read(text + "4.5,0.5\n").table.matrix.shape == (4, 2)
    assert "totals" in refusal(text + {"total": "9,6\n", "average": "3,2\n"}[name])


@pytest.mark.parametrize(
    ("cells", "iso"),
    [
        (["2026-03-01", "2026-03-01"], ["2026-03-01", "2026-03-01"]),
        (["01.03.2026", None], ["2026-03-01", None]),
        (["3/1/2026", "3/13/2026"], ["2026-03-01", "2026-03-13"]),
        (["1/3/26", "13/3/26"], ["2026-03-01", "2026-03-13"]),
        (["1 Mar 2026", "2 Mar 2026"], ["2026-03-01", "2026-03-02"]),
        (["March 1, 2026", "May 2, 2026"], ["2026-03-01", "2026-05-02"]),
        (["3/13/2026 1:05 PM", "3/14/2026"], ["2026-03-13T13:05:00", "2026-03-14T00:00:00"]),
        (["2026-03-01 08:00:00+05:30"] * 2, ["2026-03-01T08:00:00+05:30"] * 2),
        (["01.03.26", "02.03.26"], ["2026-03-01", "2026-03-02"]),
        (["1.2.10", "1.2.11"], ["1.2.10", "1.2.11"]),
    ],
)
def test_dates_become_annotations_in_iso_8601(cells, iso):
    assert column(cells).annotations["c"].tolist() == iso


def test_dates_that_could_be_either_way_round_wait_for_the_option():
    text = "x,day\n1,01/02/2026\n2,01/02/2026\n"
    assert "day_first=true" in " ".join(read(text).warnings)
    for day_first, day in ((None, "01/02/2026"), (True, "2026-02-01"), (False, "2026-01-02")):
        assert read(text, day_first=day_first).table.annotations["day"][0] == day


def test_the_dates_of_workbooks_and_parquet_are_in_iso_8601():
    rows = [[1.5, date(2026, 3, 1), datetime(2026, 3, 1, 8, 30)]] * 2

    def workbook(file):
        with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy"}) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate([["x", "day", "time"], *rows]):
                sheet.write_row(at, 0, row)

    for write in (workbook, pl.DataFrame(rows, ["x", "day", "time"], orient="row").write_parquet):
        annotations = read(written(write)).table.annotations
        assert (annotations["day"][0], annotations["time"][0]) == (
            "2026-03-01",
            "2026-03-01T08:30:00",
        )


@pytest.mark.parametrize("name", ["date", "Order Date", "BirthDate", "date_of_visit", "DOB"])
def test_a_spreadsheets_day_numbers_under_a_dates_name_are_dates(name):
    reading = read(f"x,{name}\n1.5,46082\n2.5,\n3.5,9000\n")
    assert values(reading) == [[1.5], [2.5], [3.5]]
    assert reading.table.annotations[name].tolist() == ["2026-03-01", None, "1924-08-21"]
    assert "46082 as 2026-03-01" in reading.warnings[0]


def test_other_numbers_are_no_day_numbers():
    header = "update,sales_to_date,steps_per_day,date,day,end_date\n"
    assert read(header + "46082,46082,9000,2026,3500,46082.5\n").table.matrix.shape == (1, 6)


VECTORS = [[0.1, -0.5, 2e-9], [0.7, 0.25, 4.0]]
RECORDS = [
    {"v": vector, "id": name, "tags": list(name)}
    for vector, name in zip(VECTORS, ["a", "bc"], strict=True)
]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(json.dumps, RECORDS)),
        pd.DataFrame(RECORDS).to_csv(index=False),
        pd.DataFrame(RECORDS).assign(v=list(map(np.array, VECTORS))).to_csv(index=False),
        written(pl.DataFrame(RECORDS).write_parquet),
        json.dumps([record | {"v": list(map(str, record["v"]))} for record in RECORDS]),
    ],
    ids=["JSON Lines", "lists in CSV", "NumPy's arrays in CSV", "Parquet", "quoted"],
)
def test_a_column_of_vectors_is_spread_over_columns(content):
    reading = read(content)
    assert (values(reading), reading.table.columns) == (VECTORS, ["v_0", "v_1", "v_2"])
    assert reading.table.annotations[reading.table.row_names].tolist() == ["a", "bc"]


@pytest.mark.parametrize("second", ["[0.5]", "[0.5 ... 1.5]"])
def test_vectors_that_are_uneven_or_cut_short_are_refused(second):
    text = f"x,v\n1,[0.5 1.5]\n2,{second}\n"
    assert values(read(text, **remedy(refusal(text), "drop"))) == [[1], [2]]


def test_ranges_in_brackets_are_not_silently_vectors():
    assert column(["[0.5-1.0]", "[1.0-1.5]"] * 2).labels.classes == ["[0.5-1.0]", "[1.0-1.5]"]
    text = 'x,age\n1.5,"[20, 30]"\n2.5,"[30, 40]"\n'
    assert values(read(text, **remedy(read(text).warnings[0], "drop"))) == [[1.5], [2.5]]


@pytest.mark.parametrize("order", [["id", "v"], ["v", "id"]])
def test_numpy_wraps_long_vectors_over_lines(order):
    vectors = np.random.default_rng(0).normal(size=(3, 300)).round(6)
    frame = pd.DataFrame({"id": list("abc"), "v": list(vectors)})
    assert values(read(frame[order].to_csv(index=False))) == vectors.tolist()


YEARS = FRAME.set_axis(range(2001, 2013))


@pytest.mark.parametrize(
    "text",
    [
        YEARS.to_csv(index_label="fiscal_year"),
        YEARS.to_csv(header=False),
        FRAME.set_axis(SERIALS // 30).to_csv(header=False),
        FRAME.assign(grid=SERIALS, valid=SERIALS, humid=SERIALS).to_csv(index=False),
        FRAME.assign(heat_index=SERIALS % 99, NO=SERIALS % 99).to_csv(index=False),
        FRAME.rename(columns={"a": "probe"}).to_csv(index=False),
        pd.get_dummies(pd.DataFrame({"state": ["ID", "CA"] * 6}), dtype=int).to_csv(index=False),
        pd.DataFrame(np.eye(9, dtype=int)).to_csv(header=False, index=False),
    ],
    ids=["years", "bare years", "salaries", "words in id", "indices", "probe", "one-hot", "eye"],
)
def test_ordinary_measurements_are_all_features_and_raise_no_alarm(text):
    reading = read(text)
    assert (reading.table.annotations, reading.warnings) == ({}, [])
