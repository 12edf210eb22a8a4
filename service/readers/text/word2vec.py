"""word2vec's text format: a line with the counts, then a word and its vector on each line."""

from typing import BinaryIO

from service.readers.grid import Grid
from service.readers.options import WHITESPACE
from service.readers.reading import ReadContext
from service.readers.text.delimited import read_rows
from service.readers.text.layout import Layout
from service.readers.text.lines import whole_text


def read_word2vec(file: BinaryIO, context: ReadContext) -> Grid:
    counts, _, rows = whole_text(file, context.options.encoding).partition(b"\n")
    n_words, length = map(int, counts.split())
    context.limits.check_cells(length)
    grid = read_rows(rows, Layout(WHITESPACE, length + 1, None, 2), context)
    if grid.n_rows != n_words:
        context.warn(f"The first line declares {n_words:,} vectors, but there are {grid.n_rows:,}.")
    grid.n_index_columns = 1
    return grid
