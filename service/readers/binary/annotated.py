"""AnnData's matrices and tables, from an .h5ad file or an object in memory."""

from collections.abc import Callable
from typing import Any

from algorithms.core.arrays import Array
from service.readers.binary.arrays import matrix_grid
from service.readers.columns.roles import interpreted
from service.readers.grid import ROW_NAMES, Grid, as_text, choose, find_name, from_columns
from service.readers.reading import ReadContext

type IndexedColumns = tuple[Array, dict[str, Array]]
"""A data frame: its index, and its columns by name."""


def read_annotated(paths: list[str], load: Callable[[str], Any], context: ReadContext) -> Grid:
    """`load` gives the matrix or data frame at one of the `paths`, or at obs, var or raw/var."""
    path = context.read_as["variable"] = _choose_path(paths, context.options.variable or "X")
    if isinstance(matrix := load(path), tuple):
        grid = from_columns(list(matrix[1]), list(matrix[1].values()))
    else:
        grid = matrix_grid(matrix)
    cells, columns = load("obs")
    grid.annotations = columns | {ROW_NAMES: cells}
    if not path.startswith("obsm/"):
        grid.names = as_text(load("raw/var" if path == "raw/X" else "var")[0]).tolist()
    fits = all(len(column) == grid.n_rows for column in grid.annotations.values())
    if not fits or (grid.names is not None and len(grid.names) != grid.n_columns):
        raise ValueError("its cells and genes do not match its matrix")
    return interpreted(grid, context)


def _choose_path(paths: list[str], wanted: str) -> str:
    """An entry may be named without its group: `counts` for `layers/counts`."""
    entries = [path.rpartition("/")[2] for path in paths]
    if wanted not in paths and (found := find_name(wanted, entries)) is not None:
        return paths[found]
    return paths[choose(wanted, paths, "variable")]
