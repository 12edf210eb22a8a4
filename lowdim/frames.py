"""Giving a rows table back as the kind of data frame that the data came in."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

from algorithms.core.errors import InputError
from algorithms.data.names import name_key
from algorithms.data.table import Table
from algorithms.solution import as_plain

if TYPE_CHECKING:
    import polars as pl

type Library = Literal["pandas", "polars"]


@dataclass(frozen=True)
class Origin:
    """What a result remembers of the object that its chain began with."""

    shape: tuple[int, int] | None = None
    """Of the features; None for a job that was found by its id."""
    library: Library | None = None
    index: Any = None
    """That of a pandas frame, or of an AnnData's observations."""
    index_columns: tuple[str, ...] = ()
    """The annotations that reading made of that index."""
    through: str | None = None
    """The method whose result was the job's data; None for the first job of a chain."""

    @classmethod
    def of(cls, data: Any, table: Table, *, is_transposed: bool) -> Origin:
        frame = data.obs if _is_from(data, "anndata") else data
        frame = frame.to_frame() if _is_from(frame, "pandas") and frame.ndim == 1 else frame
        if not _is_from(frame, "pandas"):
            return cls(table.matrix.shape, "polars" if _is_from(frame, "polars") else None)
        if is_transposed or len(frame) != table.matrix.shape[0]:
            return cls(table.matrix.shape, "pandas")
        return cls(table.matrix.shape, "pandas", frame.index, _index_columns(frame, table))

    def row_indices(self, subset: Any) -> Any:
        """A mask over the rows as their indices, where a missing value is false. Else as it is."""
        cells = subset.to_list() if hasattr(subset, "to_list") else as_plain(subset)
        if not (isinstance(cells, list) and any(isinstance(cell, bool) for cell in cells)):
            return cells
        if self.shape and len(cells) != self.shape[0]:
            raise InputError(
                f"The mask in subset has {len(cells):,} values, but the source has "
                f"{self.shape[0]:,} rows. Make it from to_frame(), which has them all."
            )
        is_indexed = self.index is not None and _is_from(subset, "pandas")
        if is_indexed and not getattr(subset, "index", self.index).equals(self.index):
            raise InputError(
                "The mask in subset has another index than the data, or another order. Reindex it, "
                "or give its values alone to go by position."
            )
        return [index for index, cell in enumerate(cells) if cell is True]

    def restore(self, rows: pl.DataFrame, library: Library | None) -> Any:
        """The rows table as a frame of that library, or by default of the data's own."""
        library = library or self.library or ("pandas" if find_spec("pandas") else "polars")
        if library == "polars":
            return rows
        if library != "pandas":
            raise InputError(f"library is {library!r}, but must be 'pandas' or 'polars'.")
        import pandas as pd

        # Polars' own conversion would need PyArrow.
        kept = rows.drop(self.index_columns, strict=False)
        frame = pd.DataFrame({column.name: _pandas_values(column) for column in kept})
        return frame if self.index is None else frame.set_axis(self.index)


def _is_from(value: Any, library: str) -> bool:
    """Whether its class, or a base of it, is that library's, which need not be installed."""
    return any(each.__module__.partition(".")[0] == library for each in type(value).__mro__)


def _index_columns(frame: Any, table: Table) -> tuple[str, ...]:
    """The levels of an index come first among the annotations, and the first names the rows."""
    import pandas as pd

    n_levels, own = frame.index.nlevels, {name_key(str(name)) for name in frame.columns}
    is_default = frame.index.names == [None] and frame.index.equals(pd.RangeIndex(len(frame)))
    if table.row_names is None or is_default:
        return ()
    levels = list(table.annotations)[:n_levels] if n_levels > 1 else [table.row_names]
    return tuple(name for name in levels if name_key(name) not in own)


def _pandas_values(column: pl.Series) -> Any:
    import pandas as pd

    if column.dtype.is_integer() and column.has_nulls():
        return pd.array(column.to_list(), "Int64")
    return column.to_numpy()
