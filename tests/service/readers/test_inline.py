import pytest
from pydantic import ValidationError

from algorithms.core.errors import InputError
from service.readers import Limits, ReadOptions, load_json, read_inline


def inline(data, labels=None, columns=None, **options):
    return read_inline(data, labels, columns, ReadOptions(**options), Limits())


def test_rows_take_labels_names_and_missing_values():
    reading = inline([[1, 2.5], [None, 4]], [" a", "a"], ["x", "x"])
    assert reading.table.summary().first_missing == ("row 2, column 'x'",)
    assert (reading.table.columns, reading.table.labels.classes) == (["x", "x_2"], ["a"])


def test_records_are_matched_by_key():
    table = inline([{"x": 1, "y": 2, "class": "a"}, {"class": "b", "y": 4, "x": 3}]).table
    assert table.matrix.dense().tolist() == [[1, 2], [3, 4]]
    assert table.labels.values() == ["a", "b"]


@pytest.mark.parametrize(
    ("members", "pointer", "said"),
    [
        ({"data": None}, "/data", "list of rows"),
        ({"data": []}, "/data", "empty"),
        ({"data": [[]]}, None, "no rows"),
        ({"data": [1, 2]}, "/data/0", "Row 1"),
        ({"data": [[1, 2], [3]]}, "/data/1", "Row 2 has 1"),
        ({"data": [[1, 2], [3, True]]}, "/data/1/1", "Row 2, column 2 is true"),
        ({"data": [[1, "2"]]}, "/data/0/1", "Row 1, column 2 is the text '2'"),
        ({"data": [[1, [2]]]}, "/data/0/1", "a list"),
        ({"data": [{"x": 1}, [2]]}, "/data/1", "Row 2"),
        ({"data": [{"x": 1}, {"x": "2"}]}, None, "Row 2, column 'x'"),
        ({"data": [{"x": 1, "y": "2.5"}]}, None, "Row 1, column 'y'"),
        ({"data": [[1]], "labels": "a"}, "/labels", "list"),
        ({"data": [[1]], "labels": [[1]]}, "/labels/0", "row 1"),
        ({"data": [[1]], "labels": [1, 2]}, "/labels", "2 labels for 1 rows"),
        ({"data": [[1]], "columns": ["x", "y"]}, "/columns", "2 names"),
        ({"data": [[1]], "columns": [None]}, "/columns", "names"),
        ({"data": [[1]], "label": "x"}, "/label", "no column 'x'"),
    ],
)
def test_malformed_members_are_named(members, pointer, said):
    with pytest.raises(InputError, match=said) as caught:
        inline(**members)
    assert caught.value.pointer == pointer


def test_json_depth_counts_structure_and_not_text():
    limits = Limits(max_json_depth=2)
    assert load_json(b'\xef\xbb\xbf[["[[\\"[", "\\\\"], []]', limits) == [['[["[', "\\"], []]
    with pytest.raises(InputError, match="2 levels"):
        load_json(b'["\\\\", [[1]]]', limits)


def test_invalid_json_is_placed():
    with pytest.raises(InputError, match=r"line 2, column 2.*write null"):
        load_json(b"[[1,\n NaN]]", Limits())


@pytest.mark.parametrize(
    "wrong", [{"encoding": "rot13"}, {"delimiter": "ab"}, {"decimal": "x"}, {"sep": ","}]
)
def test_wrong_options_are_refused(wrong):
    with pytest.raises(ValidationError):
        ReadOptions(**wrong)
