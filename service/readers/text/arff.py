"""Weka's ARFF, dense or sparse. SciPy's reader knows neither strings nor sparse rows."""

import re
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from algorithms.core.errors import InputError
from service.readers.columns.notation import parse
from service.readers.columns.roles import interpreted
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


@dataclass(frozen=True)
class _Attribute:
    name: str
    type: str
    """`numeric`, `string`, `date` and the like, or `{` and the categories."""

    @property
    def categories(self) -> list[str]:
        return _values(self.type) if self.type.startswith("{") else []

    @property
    def is_number(self) -> bool:
        """An indicator counts, as true and false do in other formats."""
        return self.type.lower() in ("numeric", "real", "integer") or self.categories == ["0", "1"]


def read_arff(file: BinaryIO, context: ReadContext) -> Grid:
    header, *body = _DATA.split(whole_text(file, context.options.encoding).decode(), 1)
    attributes = [_Attribute(_unquoted(name), kind) for name, kind in _ATTRIBUTE.findall(header)]
    if not (attributes and body):
        raise ValueError("it lacks @attribute or @data")
    if any(attribute.type.lower() == "relational" for attribute in attributes):
        raise InputError("The file has relational attributes. Save one flat table.")
    first_line = header.count("\n") + 1
    rows, n_weights = _WEIGHT.subn("", body[0])
    if n_weights:
        context.warn(f"The weights of {n_weights:,} row(s) were ignored: every row counts once.")
    read = _read_sparse if _SPARSE_ROW.search(rows) else _read_dense
    grid = read(rows, attributes, first_line, context)
    if attributes[-1].categories:  # Weka's convention
        grid.usual_label = attributes[-1].name
    return interpreted(grid, context)


def _read_dense(
    body: str, attributes: list[_Attribute], first_line: int, context: ReadContext
) -> Grid:
    # Unlike CSV, it may have single quotes, comments, and blanks for commas.
    if re.search(r"""['"% \t]|,,""", body):
        body = "\n".join(map(_as_csv, body.split("\n")))
    layout = Layout(len(attributes), [attribute.name for attribute in attributes], first_line)
    grid = read_rows(body.encode(), ",", layout, context)
    grid.categorical = {at for at, attribute in enumerate(attributes) if not attribute.is_number}
    return grid


def _read_sparse(
    body: str, attributes: list[_Attribute], first_line: int, context: ReadContext
) -> Grid:
    from scipy import sparse

    rows = [
        (line, cells)
        for line, text in enumerate(body.split("\n"), first_line)
        if (cells := _values(text)) or _SPARSE_ROW.match(text)
    ]
    numeric = [at for at, attribute in enumerate(attributes) if attribute.is_number]
    column_of = {str(at): column for column, at in enumerate(numeric)}
    others = {str(at): each for at, each in enumerate(attributes) if str(at) not in column_of}
    context.limits.check_sparse(
        (len(rows),), len(rows) * len(others) + sum(len(cells) // 2 for _, cells in rows)
    )
    # A category that is left out is the first one.
    texts: dict[str, list[str | None]] = {
        at: [next(iter(each.categories), None)] * len(rows) for at, each in others.items()
    }
    entries = []
    for row, (line, cells) in enumerate(rows):
        for at, cell in zip(cells[::2], cells[1::2], strict=False):
            value = np.nan if cell == "?" else parse(cell, ".")
            if at in texts:
                texts[at][row] = None if cell == "?" else cell
            elif at in column_of and value is not None:
                entries.append((value, row, column_of[at]))
            else:
                raise _not_an_entry(line, f"{at} {cell}")
        if len(cells) % 2:
            raise _not_an_entry(line, cells[-1])
    values, *places = np.array(entries).reshape(-1, 3).T
    matrix = sparse.coo_array((values, np.array(places, np.int64)), (len(rows), len(numeric)))
    annotations = {others[at].name: text_array(cells) for at, cells in texts.items()}
    return Grid(matrix.tocsr(), [attributes[at].name for at in numeric], annotations=annotations)


def _not_an_entry(line: int, text: str) -> InputError:
    return InputError(
        f"Line {line} has {quote(text)}, which is not the index and the value of an attribute. "
        "Correct it."
    )


def _values(text: str) -> list[str]:
    return [_unquoted(value) for value in _VALUE.findall(text) if not value.startswith("%")]


def _unquoted(value: str) -> str:
    return re.sub(r"\\(['\"\\%])", r"\1", value[1:-1]) if value[0] in "'\"" else value


def _as_csv(line: str) -> str:
    return ",".join('"' + value.replace('"', '""') + '"' for value in _values(line))
