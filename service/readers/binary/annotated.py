"""A matrix with a frame for each axis: AnnData, in a file or in memory, Loom and GCTX."""

from collections.abc import Callable
from typing import Any, NamedTuple

from service.readers.binary.arrays import matrix_grid
from service.readers.grid import ROW_NAMES, Grid, as_text, choose, find_name, from_columns
from service.readers.reading import ReadContext


class Schema(NamedTuple):
    """The paths at which a format keeps its matrix, and the frames about its rows and columns."""

    matrix: str
    rows: str
    columns: str
    samples_in_columns: bool = False
    is_column_major: bool = False


SCHEMAS = {
    "h5ad": Schema("X", "obs", "var"),
    "loom": Schema("matrix", "row_attrs", "col_attrs", samples_in_columns=True),
    "gctx": Schema(
        "0/DATA/0/matrix", "0/META/ROW", "0/META/COL", samples_in_columns=True, is_column_major=True
    ),
}


def read_annotated(
    schema: Schema, paths: list[str], load: Callable[[str], Any], context: ReadContext
) -> Grid:
    """`load` gives a matrix, or a frame as its columns by name, with its index as `ROW_NAMES`."""
    path = _choose_path(paths, context.options.variable or schema.matrix)
    context.read_as["variable"] = path
    if isinstance(matrix := load(path), dict):
        del matrix[ROW_NAMES]
        grid = from_columns(list(matrix), list(matrix.values()))
    else:
        grid = matrix_grid(matrix.T if schema.is_column_major else matrix)
    grid.annotations, grid.samples_in_columns = load(schema.rows), schema.samples_in_columns
    if not path.startswith("obsm/"):
        grid.column_annotations = load("raw/var" if path == "raw/X" else schema.columns)
    axes = zip((grid.annotations, grid.column_annotations), grid.numbers.shape, strict=True)
    if any(len(values) != length for frame, length in axes for values in frame.values()):
        raise ValueError("its cells and genes do not match its matrix")
    if ROW_NAMES in grid.column_annotations:
        grid.names = as_text(grid.column_annotations.pop(ROW_NAMES)).tolist()
    return grid


def _choose_path(paths: list[str], wanted: str) -> str:
    """An entry may be named without its group: `counts` for `layers/counts`."""
    entries = [path.rpartition("/")[2] for path in paths]
    if wanted not in paths and (found := find_name(wanted, entries)) is not None:
        return paths[found]
    return paths[choose(wanted, paths, "variable")]
