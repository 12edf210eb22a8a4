"""Gene expression with the samples in columns: GCT 1.2 and 1.3, and GEO's series matrices."""

from collections.abc import Iterable
from typing import BinaryIO

from algorithms.core.errors import InputError
from algorithms.data.names import unique_names
from service.readers.columns.notation import typed_column
from service.readers.grid import ROW_NAMES, Grid
from service.readers.reading import ReadContext
from service.readers.text.delimited import read_rows
from service.readers.text.layout import Layout
from service.readers.text.lines import split_line, unquote, whole_text


def read_gct(file: BinaryIO, context: ReadContext) -> Grid:
    _, sizes, header, rest = whole_text(file, context.options.encoding).split(b"\n", 3)
    # Version 1.2 has one column that describes the genes, and no rows that describe the samples.
    n_genes, n_samples, n_columns, n_rows = [*map(int, sizes.split()), 1, 0][:4]
    n_names = 1 + n_columns
    names = _cells(header)[: n_names + n_samples]
    if min(n_samples, n_columns, n_rows) < 0 or len(names) <= n_names or n_rows > len(rest):
        raise ValueError("the sizes on its second line do not fit its table")
    *about, rows = rest.split(b"\n", n_rows)
    grid = read_rows(rows, Layout("\t", len(names), names, 4 + n_rows), context)
    if (grid.n_rows, len(names) - n_names) != (n_genes, n_samples):
        context.warn(
            f"Line 2 declares {n_genes:,} genes and {n_samples:,} samples, but there are "
            f"{grid.n_rows:,} and {len(names) - n_names:,}."
        )
    fields = [(cells[0], cells[n_names:]) for cells in map(_cells, about)]
    return _with_samples_described(grid, n_names, fields)


def read_series_matrix(file: BinaryIO, context: ReadContext) -> Grid:
    top, _, table = whole_text(file, context.options.encoding).partition(
        b"!series_matrix_table_begin"
    )
    table, end, _ = table.partition(b"!series_matrix_table_end")
    if not end:
        raise ValueError("its table does not end with !series_matrix_table_end")
    _, header, rows = [*table.split(b"\n", 2), b"", b""][:3]
    if not rows.strip():
        raise InputError(
            "This series matrix describes the samples but holds no values, as is usual for "
            "sequencing. Send the table of counts from the series' supplementary files."
        )
    names = _cells(header)
    grid = read_rows(rows, Layout("\t", len(names), names, top.count(b"\n") + 3), context)
    lines = (line for line in top.splitlines() if line.startswith(b"!Sample_"))
    return _with_samples_described(grid, 1, filter(None, map(_sample_field, lines)))


def _sample_field(line: bytes) -> tuple[str, list[str]] | None:
    """A title, a source or a characteristic such as `tissue: liver`, if it varies."""
    name, *cells = _cells(line.removeprefix(b"!Sample_"))
    if not name.startswith(("title", "source_name", "characteristics")) or len(set(cells)) < 2:
        return None
    keys = {cell.partition(": ")[0] for cell in cells if cell}
    if len(keys) > 1 or not any(": " in cell for cell in cells):
        return name, cells
    return keys.pop(), [cell.partition(": ")[2] for cell in cells]


def _cells(line: bytes) -> list[str]:
    return split_line(b"".join(unquote(line.rstrip(b"\t") + b"\n", "\t")), "\t")


def _with_samples_described(
    grid: Grid, n_names: int, fields: Iterable[tuple[str, list[str]]]
) -> Grid:
    """The first `n_names` columns are about the genes. A field has a cell for each other column."""
    grid.n_index_columns, grid.samples_in_columns = n_names, True
    for name, cells in fields:
        padded = ([""] * n_names + cells + [""] * grid.n_columns)[: grid.n_columns]
        (unique,) = unique_names([name], [ROW_NAMES, *grid.column_annotations])
        grid.column_annotations[unique] = typed_column(padded)
    return grid
