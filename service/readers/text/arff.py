"""Weka's ARFF, dense or sparse. SciPy's reader knows neither strings nor sparse rows."""

import re
from itertools import zip_longest
from typing import BinaryIO

import numpy as np

from algorithms.core.errors import InputError
from service.readers.columns.notation import parse
from service.readers.grid import Grid, text_array
from service.readers.reading import ReadContext, quote
from service.readers.text.delimited import read_rows
from service.readers.text.layout import Layout
from service.readers.text.lines import whole_text

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_VALUE = re.compile(rf"{_QUOTED}|[^\s,{{}}%]++|%.*")
_ATTRIBUTE = re.compile(rf"(?im)^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{[^}}]*|\w+)")
_SPARSE_ROW = re.compile(r"(?m)^[ \t]*\{")
_WEIGHT = re.compile(r"(?m)\{[-+\d.eE]+\}[ \t]*$")
_DATA = re.compile(r"(?im)^[ \t]*@data\b.*")
# An indicator counts, as true and false do in other formats.
_NUMBER_TYPES = ("numeric", "real", "integer", ["0", "1"])


def read_arff(file: BinaryIO, context: ReadContext) -> Grid:
    header, *body = _DATA.split(whole_text(file, context.options.encoding).decode(), 1)
    names, types = [], []
    for name, kind in _ATTRIBUTE.findall(header):
        names.append(_unquoted(name))
        types.append(_values(kind) if kind.startswith("{") else kind.lower())
    if not (names and body):
        raise ValueError("it lacks @attribute or @data")
    if "relational" in types:
        raise InputError("The file has relational attributes. Save one flat table.")
    rows, n_weights = _WEIGHT.subn("", body[0])
    if n_weights:
        context.warn(f"The weights of {n_weights:,} row(s) were ignored: every row counts once.")
    layout = Layout(",", len(names), names, header.count("\n") + 1)
    # Each attribute that is no number, with the value that it has where a sparse row omits it.
    defaults = {
        at: kind[0] if isinstance(kind, list) and kind else None
        for at, kind in enumerate(types)
        if kind not in _NUMBER_TYPES
    }
    if "{" in rows and _SPARSE_ROW.search(rows):
        grid = _read_sparse(rows, names, defaults, layout.first_line, context)
    else:
        # Unlike CSV, it may have single quotes, comments, and blanks for commas.
        if any(mark in rows for mark in (*"'\"% \t", ",,")):
            rows = "\n".join(map(_as_csv, rows.split("\n")))
        grid = read_rows(rows.encode(), layout, context)
        grid.categorical = set(defaults)
    if isinstance(types[-1], list):  # Weka's convention
        grid.usual_label = names[-1]
    return grid


def _read_sparse(
    body: str, names: list[str], defaults: dict[int, str | None], line: int, context: ReadContext
) -> Grid:
    from scipy import sparse

    rows = [
        (number, cells)
        for number, text in enumerate(body.split("\n"), line)
        if (cells := _values(text)) or _SPARSE_ROW.match(text)
    ]
    numeric = [at for at in range(len(names)) if at not in defaults]
    column_of = {str(at): column for column, at in enumerate(numeric)}
    n_stored = sum(len(defaults) + len(cells) // 2 for _, cells in rows)
    context.limits.check_sparse((len(rows),), n_stored)
    texts = {str(at): text_array([default] * len(rows)) for at, default in defaults.items()}
    entries = []
    for row, (number, cells) in enumerate(rows):
        for at, cell in zip_longest(cells[::2], cells[1::2]):
            value = np.nan if cell == "?" else parse(cell or "", ".")
            if at in texts and cell is not None:
                texts[at][row] = None if cell == "?" else cell
            elif at in column_of and value is not None:
                entries.append((value, row, column_of[at]))
            else:
                entry = at if cell is None else f"{at} {cell}"
                raise InputError(
                    f"Line {number} has {quote(entry)}, which is not the index and the value of "
                    "an attribute. Correct it."
                )
    values, *places = np.array(entries).reshape(-1, 3).T
    matrix = sparse.coo_array((values, np.array(places, np.int64)), (len(rows), len(numeric)))
    annotations = {names[at]: texts[str(at)] for at in defaults}
    return Grid(matrix.tocsr(), [names[at] for at in numeric], annotations=annotations)


def _values(text: str) -> list[str]:
    return [_unquoted(value) for value in _VALUE.findall(text) if not value.startswith("%")]


def _unquoted(value: str) -> str:
    return re.sub(r"\\(['\"\\%])", r"\1", value[1:-1]) if value[0] in "'\"" else value


def _as_csv(line: str) -> str:
    return ",".join('"' + value.replace('"', '""') + '"' for value in _values(line))
