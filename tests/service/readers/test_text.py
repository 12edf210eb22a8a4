import bz2
import gzip
import lzma
from compression import zstd

import numpy as np
import pandas as pd
import pytest

from service.readers.text import cells, lines
from tests.service.readers.support import MATRIX, NAMES, SPECIES, read, refusal, values, written

BODY = "5.1,3.5,-1.25\n4.9,3.0,0.002\n6.3,2.75,1400.5\n5.8,2.7,5.1\n"
CLEAN = "length,width,mass\n" + BODY
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FRAME = pd.DataFrame(MATRIX, columns=NAMES)
SPECIES_INDEX = pd.Index(SPECIES)


def each_cell(text, form, old=",", new=","):
    return "".join(new.join(map(form.format, row.split(old))) + "\n" for row in text.splitlines())


def numbered(header, form="{},", first=1):
    return header + "".join(
        form.format(i) + row for i, row in enumerate(BODY.splitlines(True), first)
    )


WITH_HEADER = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": each_cell(CLEAN, "{:>9}", new=""),
    "tabs and spaces": CLEAN.replace(",", " \t"),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "quoted decimal commas": each_cell(GERMAN, '"{}"', old=";"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "quoted": each_cell(CLEAN, '"{}"'),
    "quoted and padded": each_cell(CLEAN, ' " {}" '),
    "padded": each_cell(CLEAN, "  {}\t"),
    "no-break spaces": each_cell(CLEAN, "{}\xa0"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": "length,width,mass\n" + BODY.replace("\n", ",\n"),
    "trailing separator on one row": CLEAN.replace("0.002", "0.002,"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n"),
    "rows of separators": ",,\n" + CLEAN.replace("\n4.9", "\n,,\n4.9") + ",,\n",
    "title": "Trees\n" + CLEAN,
    "title with commas": "Trees, measured in 2024\nby the river\n\n" + CLEAN,
    "title padded with separators": "Trees,,\n,,\n" + CLEAN,
    "title as wide as the table": "Some tall trees\n\n" + CLEAN.replace(",", " "),
    "title with a number": "Exported,2024\n" + CLEAN,
    "comments": "# trees, 2024\n#second\n" + CLEAN + "# end\n",
    "declared separator": "sep=;\n" + GERMAN,
    "exponents": CLEAN.replace("0.002", "2E-03").replace("1400.5", "+1.4005e3"),
    "fortran exponents": CLEAN.replace("0.002", "2.0D-03"),
    "typographic minus": CLEAN.replace("-", "−"),
    "dash for a minus": CLEAN.replace("-", "–"),
    "full-width digits": CLEAN.replace("2.75", "２．７５"),
    "invisible marks": CLEAN.replace("2.75", "\u202a2.75\u200b"),
    "pandas index of fractions": FRAME.set_axis([0, 0.5, 1, 1.5]).to_csv(),
    "pandas index of two levels": FRAME.set_index([SPECIES_INDEX, FRAME.index]).to_csv(),
    "savetxt with commas in its header": written(np.savetxt, MATRIX, header=",".join(NAMES)),
    "thousands": CLEAN.replace("1400.5", '"1,400.5"'),
    "thousands with decimal commas": GERMAN.replace("1400", "1.400"),
    "thousands with spaces": GERMAN.replace("1400", "1 400"),
    "pandas index": FRAME.to_csv(),
    "pandas index saved twice": numbered("Unnamed: 0,length,width,mass\n", first=0),
    "R write.csv": numbered('"","length","width","mass"\n', '"{}",'),
    "R write.table": numbered('"length","width","mass"\n', '"{}",').replace(",", " "),
    "R write.table with names": numbered("length,width,mass\n", "tree {},").replace(",", "\t"),
    "id column": numbered("Id,length,width,mass\n"),
    "savetxt with a header": written(np.savetxt, MATRIX, header=" ".join(NAMES)),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": zstd.compress(CLEAN.encode()),
}
WITHOUT_HEADER = {
    "clean": BODY,
    "decimal commas": GERMAN.partition("\n")[2],
    "decimal commas and spaces": GERMAN.partition("\n")[2].replace(";", " "),
    "savetxt": written(np.savetxt, MATRIX),
    "MATLAB -ascii": written(np.savetxt, MATRIX, fmt="%16.7e", delimiter=""),
    "MATLAB -ascii -tabs": written(np.savetxt, MATRIX, "%15.7e", "\t", "\t\n"),
    "title": "Trees\n" + BODY,
    "comment": "# trees\n" + BODY,
    "pandas' numbered header": pd.DataFrame(MATRIX).to_csv(index=False),
    "pandas' numbered header and index": pd.DataFrame(MATRIX).to_csv(),
}


@pytest.mark.parametrize("form", WITH_HEADER)
def test_every_form_gives_the_clean_matrix_and_names(form):
    reading = read(WITH_HEADER[form])
    assert values(reading) == MATRIX.tolist()
    assert reading.table.columns == NAMES


@pytest.mark.parametrize("form", WITHOUT_HEADER)
def test_every_form_without_names_gives_the_clean_matrix(form):
    assert values(read(WITHOUT_HEADER[form])) == MATRIX.tolist()


@pytest.mark.parametrize("text", [CLEAN, BODY])
def test_a_clean_file_has_no_warnings(text):
    reading = read(text)
    assert reading.warnings == []
    assert reading.read_as == {
        "format": "text",
        "delimiter": ",",
        "decimal": ".",
        "header": text is CLEAN,
    }


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (WITH_HEADER["title"], "'Trees'"),
        (WITH_HEADER["id column"], "'Id' identify the rows"),
        (WITH_HEADER["thousands"], "'1,400.5' was read as 1400.5"),
        (WITH_HEADER["rows of separators"], "1 empty row(s) were skipped, from line 4"),
        (WITHOUT_HEADER["pandas' numbered header"], "header=false"),
        ("id,x\n7,1.5\n3,2.5\n" + "9,1.5\n" * 9, "drop=id"),
        ("0,0.5,1\n" + "0.5,0.25,0.125\n0.25,0.75,0.5\n" * 3, "header=true"),
        ("x,y,ok\n1,2,TRUE\n3,4,FALSE\n", "read as 1 and 0 in column 'ok'"),
        ("x,day,y\n1,2024-01-01,2\n3,2024-01-02,5\n", "beside the matrix: column 'day'"),
        ("x,class\n1,EU\n2,NA\n3,EU\n", "1 row(s) have no label, from row 2"),
        ("x,class\n1,oak\n5,oak\n3,oak\n4,oa", "row 4 has the label 'oa'"),
        ("x,class\n1,oak\n5,oak.\n3,oak\n4,oak", "if it means 'oak'"),
        ("x,x,x_2\n1,2,3\n", "'x_2', 'x_2_2'"),
        (written(np.savetxt, np.random.default_rng(0).random((3, 200))), "transpose=true"),
        ("".join(f"{i / 7},{i / 3},{i % 3}\n" for i in range(30)), "label=x3"),
    ],
)
def test_guesses_and_suspicions_are_warned_of(text, said):
    assert said in " ".join(read(text).warnings)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (CLEAN.replace("2.75", "abc"), ["Row 3 (line 4), column 'width'", "'abc'", "drop=width"]),
        ("x,y\n1,-\n2,-\n3,-\n4,5\n", ["Row 1 (line 2), column 'y'", "na=-"]),
        (BODY.replace("3.5", "abc"), ["Line 1", "column 2", "header=false"]),
        (CLEAN.replace("4.9,", ""), ["line 3 has 2 cell(s)", "3 column(s)"]),
        (CLEAN.replace("4.9,", "4,9,"), ["line 3 has 4 cell(s)"]),
        (BODY.replace("5.1,3.5,", "3.5,"), ["line 1 has 2 cell(s)"]),
        (CLEAN.replace(".", ","), ["line 1 has 3 cell(s)"]),
        ("length,width\n" + BODY, ["line 1 has 2 cell(s)"]),
        ("length,width,mass,age\n" + BODY, ["line 1 has 4 cell(s)"]),
        (CLEAN.replace("mass\n", "mass\ncm,cm,kg\n"), ["line 2", "units", "Delete"]),
        (CLEAN + CLEAN, ["Row 5 (line 6), column 'length'"]),
        (CLEAN + "22.1,11.95,1404.352\n", ["Row 5 (line 6)", "totals"]),
        ("tree,x\na,1\nb,2\nTotal,3\n", ["Row 3 (line 4), column 'tree'", "totals"]),
        ('x,y\n1,"1,234"\n2,987\n', ["column 'y'", "1234 or 1.234", "decimal"]),
        ("x;y\n1;1,234\n2;987\n", ["column 'y'", "1234 or 1.234", "decimal"]),
        ("x;y\n1;1.234\n2;987\n", ["1.234 or 1234", "decimal"]),
        (GERMAN.replace("2,75", "2.75"), ["Row 3 (line 4), column 'width'", "decimal"]),
        ("x;y;z\n1.5;2.5;1,5\n2.25;3.5;2,5\n", ["column 'z'", "decimal"]),
        ("x\n1,5\n2,25\n", ["one number or two"]),
        ("x,y\n1,5%\n2,$7\n", ["Row 1 (line 2), column 'y'", "plain numbers"]),
        (CLEAN.replace("2.75", "-Inf"), ["Row 3, column 'width'", "infinite"]),
        (CLEAN.replace("2.75", "1e999"), ["Row 3, column 'width'", "infinite"]),
        ("x,class\n1,Oak\n2,oak\n", ["'Oak' (row 1)", "'oak' (row 2)", "case"]),
        ("x,y\n1,2.5 kg\n2,7.5 lb\n", ["Row 1 (line 2), column 'y'", "plain numbers"]),
        ("x,y\n1,<0.1\n2,<0.1\n", ["Row 1 (line 2), column 'y'", "plain numbers"]),
        ("1,5\n2,05\n", ["one number or two"]),
        ("tree,x\nTotal,3\na,1\nb,2\n", ["Row 1 (line 2)", "totals"]),
        ("tree,x\na,1\nb,2\nMean,1.5\nSD,0.7\n", ["Row 3 (line 4)", "totals"]),
        ("1,2,3\n" + BODY * 2, ["header=true"]),
        (pd.Series(MATRIX[:, 0].repeat(2)).to_csv(index=False), ["header=true"]),
        ("0,1,2\n2,1,0\n1,1,1\n", ["header=true"]),
        (CLEAN.replace("4.9", '"4.9'), ["never closed", "4.9"]),
        ("größe,x\n1,2\n".encode("cp1252"), ["encoding option"]),
        (CLEAN.encode("utf-16le"), ["encoding option"]),
        ('w,x,y\n"so,1,2\nsun,3,4\ngood",5,6\n', ["quotation mark before 'so,1,2'"]),
        (",18,15\n7,3,4\n9,5,1\n", ["header=true"]),
        ("", ["empty"]),
        (" \n\n", ["empty"]),
        ("length,width\n", ["no rows"]),
        ("some\nlines\n", ["No column of numbers"]),
    ],
)
def test_damage_and_doubt_are_refused_by_place_and_remedy(text, parts):
    message = refusal(text)
    assert [part for part in parts if part not in message] == [], message


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x;y\n1;1.234\n", {"decimal": ","}, [[1, 1234]]),
        ("x;y\n1;1.234\n", {"decimal": "."}, [[1, 1.234]]),
        ("x;y\n1;1,234\n", {"decimal": "comma"}, [[1, 1.234]]),
        ('x,y\n1,"1,234"\n', {"decimal": "."}, [[1, 1234]]),
        ("x\n1,5\n2,25\n", {"decimal": ","}, [[1.5], [2.25]]),
        ("x\n1,5\n2,25\n", {"delimiter": "semicolon"}, [[1.5], [2.25]]),
        ("0,1\n1,0\n", {"header": "false"}, [[0, 1], [1, 0]]),
        ("7,5\n1,0\n", {"header": "true"}, [[1, 0]]),
        ("1:2\n3:4\n", {"delimiter": ":"}, [[1, 2], [3, 4]]),
        ("größe,x\n1,2\n".encode("cp1252"), {"encoding": "latin-1"}, [[1, 2]]),
        ("A,B,C,D\n1,2,3,4\n", {"drop": " a , 2", "label": -1}, [[2]]),
        ("x,y\n1,-\n2,3\n", {"drop": "y"}, [[1], [2]]),
        ("country,2019,2020\nChad,1.5,2\nPeru,3,4\n", {}, [[1.5, 2], [3, 4]]),
        (",18,15\n7,0.5,1.5\n9,2.5,3.5\n", {}, [[0.5, 1.5], [2.5, 3.5]]),
        ("gene,10,35,20\nA,5,3,1\nB,2,2,7\n", {}, [[5, 3, 1], [2, 2, 7]]),
        (",10,35,20\nA,5,3,1\nB,2,2,7\n", {}, [[5, 3, 1], [2, 2, 7]]),
        ("1 12:30\n2 12:45\n", {}, [[1], [2]]),
        ("1\t8:30\t12:00\n2\t9:15\t12:45\n", {}, [[1], [2]]),
        ("x,y,Id\n1.5,2,1\n3,4,2\n", {}, [[1.5, 2], [3, 4]]),
        ("body mass\n1.5\n2\n", {}, [[1.5], [2]]),
        ("x,ok\n1.5,True\n2,False\n", {}, [[1.5, 1], [2, 0]]),
        ("x,target\n1.5,True\n2,False\n", {}, [[1.5], [2]]),
        ("x,dose\n1.5,10mg\n2,10mg\n", {}, [[1.5], [2]]),
        (pd.Series([1.5, 2.5]).to_csv(), {}, [[1.5], [2.5]]),
        ('"4","2"\n1,5\n', {}, [[1, 5]]),
        ('"400" "410"\n"1" 1.5 2\n"2" 3 4\n', {}, [[1.5, 2], [3, 4]]),
        ("1,2,3\n4,5,6\n7,8,10\n", {}, [[1, 2, 3], [4, 5, 6], [7, 8, 10]]),
        ("Mg,Na,Al\n1,2,3\n", {}, [[1, 2, 3]]),
        ("Sample 1\t2\nSample 2\t3\n", {}, [[2], [3]]),
        ('a;b,1,2\n5" pipe,3,4\n6" pipe,5,7\n', {}, [[1, 2], [3, 4], [5, 7]]),
    ],
)
def test_options_and_odd_tables_give_the_meant_matrix(text, options, expected):
    assert values(read(text, **options)) == expected


@pytest.mark.parametrize("corner", [None, "", "sample"])
@pytest.mark.parametrize("names", ["400,410,420", "400.5,410.5,420.5", "4000,3998,3996"])
def test_a_scale_of_numbers_far_from_the_data_is_a_header(names, corner):
    frame = pd.DataFrame(np.random.default_rng(0).random((8, 3)), list("abcdefgh"))
    frame.columns = names.split(",")
    reading = read(frame.to_csv(index=corner is not None, index_label=corner))
    assert (values(reading), reading.table.columns) == (frame.values.tolist(), names.split(","))


def test_a_first_sample_is_not_taken_for_a_header():
    for seed in range(200):
        random = np.random.default_rng(seed)
        matrix = random.normal(5, 1, (12, 3)).round(seed % 3)
        assert values(read(written(np.savetxt, matrix, "%g", ","))) == matrix.tolist()


def test_a_column_that_never_changes_does_not_hide_the_labels():
    assert read(FRAME.assign(kind=SPECIES, site="A").to_csv()).table.labels.values() == SPECIES


@pytest.mark.parametrize("last", [2.0, 0.5, 0.1])
def test_later_blocks_may_need_more_room_and_a_wider_type(last, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 200)
    text = "x,y\n" + f"{1:.60f},7\n" * 20 + "3,4\n" * 2000 + f"5,{last}\n"
    assert values(read(text)) == [[1, 7]] * 20 + [[3, 4]] * 2000 + [[5, last]]


@pytest.mark.parametrize(
    "cell", ["", "?", "NA", "-nan", "NaN", "n/a", "#N/A", "#DIV/0!", '""', " "]
)
@pytest.mark.parametrize("text", [CLEAN, BODY])
def test_missing_values_are_counted_and_placed(text, cell):
    summary = read(text.replace("5.1,", f"{cell},")).table.summary()
    assert (summary.n_rows, summary.n_columns, summary.n_missing) == (4, 3, 1)
    assert summary.first_missing[0].startswith("row 1, ")


def test_a_first_row_of_text_and_missing_values_is_a_sample():
    assert read("ash,north,NA,NA\nash,south,1,2\n").table.matrix.shape == (2, 2)


def test_the_only_text_column_with_repeats_is_the_label_unless_turned_off():
    text = FRAME.assign(species=SPECIES, note=list("abcd")).to_csv(index=False)
    assert read(text).table.labels.values() == SPECIES
    table = read(text, label="none").table
    assert table.labels is None
    assert list(table.annotations) == ["species", "note"]


def test_labels_that_differ_by_padding_or_unicode_form_are_one_class():
    table = read('x,Class\n1,caf\u00e9\n2," cafe\u0301 "\n3,\n').table
    assert table.labels.values() == ["café", "café", None]


def test_text_keeps_its_spelling():
    text = 'x,code,serial\n1,007,12345678901234567891\n2,"a, ""b""\nc",2\n3,1E5,3\n'
    annotations = read(text, drop="code,serial").table.annotations
    assert annotations["code"].tolist() == ["007", 'a, "b" c', "1E5"]
    assert annotations["serial"][0] == "12345678901234567891"


def test_transposing_swaps_the_names_too():
    frame = FRAME.assign(species=SPECIES).set_axis(list("abcd"))
    table = read(frame.T.to_csv(), transpose=True).table
    assert table.matrix.dense().tolist() == MATRIX.tolist()
    assert (table.columns, table.labels.values()) == (NAMES, SPECIES)
    assert table.annotations[table.row_names].tolist() == list("abcd")


@pytest.mark.parametrize("seed", range(120))
@pytest.mark.slow
def test_a_random_matrix_comes_back_bit_for_bit_in_any_dialect(seed, monkeypatch):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    monkeypatch.setattr(lines, "BLOCK_BYTES", pick(61, 500, 1 << 20))
    monkeypatch.setattr(cells, "_PIECE_BYTES", (64, 1 << 17)[seed % 2])
    shape = random.integers(3, 60), random.integers(2, 40)
    matrix = random.normal(size=shape) * 10.0 ** random.integers(-30, 30, shape)
    matrix[2:][random.random(shape)[2:] < pick(0, 0.8)] = 0
    matrix[2:, 1:][random.random(shape)[2:, 1:] < pick(0, 0.1)] = np.nan
    delimiter, quote = pick(",", ";", "\t", " ", "|"), pick("", '"')
    decimal = pick(".", ",") if delimiter != "," or quote else "."
    form, padding = pick("{:.17g}", "{:.18e}", "{:.25E}"), pick("", " ", "   ")
    rows = [[form.format(value).replace(".", decimal) for value in row] for row in matrix.tolist()]
    if pick(True, False):
        rows.insert(0, [f"x{column}" for column in range(shape[1])])
    line_end = pick("", delimiter) + pick("\n", "\r\n", "\r", "\n\n")
    text = pick("", "Title\n", "# note\n") + "".join(
        (delimiter + padding).join(quote + cell + quote for cell in row) + line_end for row in rows
    )
    read_back = read(text.encode(pick("utf-8", "utf-8-sig", "utf-16"))).table.matrix.dense()
    assert read_back.shape == shape
    assert np.nan_to_num(read_back, nan=7).tobytes() == np.nan_to_num(matrix, nan=7).tobytes()


def test_rows_and_lines_are_counted_across_blocks(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 50)
    text = "x,y,note\r\n" + '1.5,2,"a\nb"\r\n' * 300
    assert read(text).table.labels.values() == ["a b"] * 300
    assert "Row 301 (line 302), column 'y'" in refusal(text + "1,oops,c\r\n")
    assert "line 302 has 2 cell(s)" in refusal(text + "1,2\r\n")


def test_the_variables_of_an_octave_file_are_not_stacked():
    variables = (f"# name: {name}\n# type: matrix\n 1 2\n 3 4\n\n" for name in "AB")
    assert "(A, B)" in refusal("# Created by Octave\n" + "".join(variables))


@pytest.mark.parametrize("delimiter", [" ", "\t"])
def test_every_word_of_a_vocabulary_keeps_its_row(delimiter):
    words = ["the", "total", '"so', "#", ",", "1", "nan", "?", 'good"', "007", "end", '"']
    words += ["cat", "dog", "sun"]
    vectors = np.random.default_rng(0).normal(size=(len(words), 2)).tolist()
    rows = (
        delimiter.join(map(str, [word, *row])) for word, row in zip(words, vectors, strict=True)
    )
    reading = read("\n".join(rows))
    assert values(reading) == vectors
    assert reading.table.annotations[reading.table.row_names].tolist() == words


def test_a_quoted_cell_between_tabs_may_have_a_line_break():
    table = read('x\tnote\n1\t"a\nb"\n2\t"c\n').table
    assert table.annotations["note"].tolist() == ["a b", '"c']


@pytest.mark.parametrize("header", ["", "cap,odor\n"])
def test_a_table_of_text_alone_keeps_every_row(header):
    table = read(header + "flat,foul\nbell,none\nflat,none\nbell,foul\n").table
    assert table.matrix.shape == (4, 0)
    assert list(table.annotations) == (["cap", "odor"] if header else ["x1", "x2"])
