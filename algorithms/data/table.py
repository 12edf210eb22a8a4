"""The one input of every method: a matrix with what is known about its rows and columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from algorithms.core.arrays import Array, Integers, Mask
from algorithms.core.errors import InputError
from algorithms.core.threads import split
from algorithms.data.labels import Labels
from algorithms.data.matrix import BLOCK_CELLS, Matrix
from algorithms.data.neighbors import NeighborGraph
from algorithms.data.summary import Kind, NeighborSummary, Summary

# Beyond these, sums of squares leave the range of float64.
LARGEST_VALUE = 1e100
SMALLEST_SCALE = 1e-100


@dataclass(frozen=True, eq=False)
class Table:
    """Rows are samples, and NaN is a missing value. Build one with `Table.of`."""

    matrix: Matrix
    columns: list[str] | None = None
    """None where the source gave the columns no names."""
    labels: Labels | None = None
    annotations: Mapping[str, Array] = field(default_factory=dict)
    """Columns kept beside the matrix: numbers, or object arrays of text and None."""
    row_names: str | None = None
    """Which of the annotations names the rows."""
    image_shape: tuple[int, ...] | None = None
    kind: Kind = "features"
    source_rows: Integers | None = None
    """Which rows of its source these are, in rising order; None for all of them."""
    neighbors: NeighborGraph | None = None
    """Among these very rows, where a `neighbors` job has found them already."""
    dropped: tuple[str, ...] = ()
    """The annotations that the user set aside, which a fit uses only if it names them."""

    @classmethod
    def of(
        cls,
        values: Any,
        *,
        columns: Sequence[str] | None = None,
        labels: Any = None,
        annotations: Mapping[str, Array] | None = None,
        row_names: str | None = None,
        image_shape: tuple[int, ...] | None = None,
        kind: Kind = "features",
        dropped: Sequence[str] = (),
        copy: bool = True,
    ) -> Table:
        """Check a 2-D array-like or SciPy sparse matrix, and hold it in the narrowest type.

        Args:
            values: A row for each sample. NaN, None and masked cells are missing values.
            columns: A name for each column.
            labels: A class for each row; None or NaN for a row without one.
            annotations: Columns to keep beside the matrix, by name.
            row_names: The name of the annotation that names the rows.
            image_shape: The shape of one row, if it is an image.
            kind: Whether the values are features or distances.
            dropped: The annotations that `prepare.encode` is to leave out.
            copy: False where nothing else will ever write to `values`.
        """
        held = _sparse(values) if hasattr(values, "tocsr") else _dense(values)
        matrix = Matrix(held.copy() if copy and _may_alias(held, values) else held)
        n_rows, n_columns = matrix.shape
        # Annotations alone are enough, since preparation can encode them.
        if not n_rows or not (n_columns or annotations):
            raise InputError(f"The matrix is empty: {n_rows} × {n_columns}.")
        if columns is not None and len(columns) != n_columns:
            raise InputError(
                f"There are {len(columns):,} names for {n_columns:,} columns; give one a column.",
                "/columns",
            )
        for name, cells in (annotations or {}).items():
            if getattr(cells, "shape", None) != (n_rows,):
                raise InputError(f"The annotation {name!r} must be an array of {n_rows:,} values.")
        if row_names is not None and row_names not in (annotations or {}):
            raise InputError(f"row_names is {row_names!r}, which is none of the annotations.")
        names = None if columns is None else list(columns)
        table = cls(
            matrix,
            columns=names,
            annotations=annotations or {},
            row_names=row_names,
            image_shape=image_shape,
            kind=kind,
            dropped=tuple(dropped),
        )
        table._check_range()
        return table if labels is None else table.with_labels(labels)

    def with_labels(self, labels: Any) -> Table:
        """The table with these classes: `Labels`, or one value a row."""
        labels = labels if isinstance(labels, Labels) else Labels.of(labels)
        n_rows = self.matrix.shape[0]
        if len(labels.codes) != n_rows:
            raise InputError(
                f"There are {len(labels.codes):,} labels for {n_rows:,} rows; give one a row.",
                "/labels",
            )
        return replace(self, labels=labels)

    @property
    def source_indices(self) -> Integers:
        """Each row's index in the source, from 0."""
        return np.arange(self.matrix.shape[0]) if self.source_rows is None else self.source_rows

    @property
    def side_names(self) -> tuple[str, ...]:
        """Those of the label and of the annotations."""
        return (*([self.labels.name] if self.labels else []), *self.annotations)

    def side_columns(self) -> dict[str, Array]:
        """The row names, the label and the other annotations, by name and in that order."""
        names = {} if self.row_names is None else {self.row_names: self.annotations[self.row_names]}
        label = {self.labels.name: np.array(self.labels.values(), object)} if self.labels else {}
        return names | label | dict(self.annotations)

    def without_columns(self) -> Table:
        """What is known of the rows, apart from their numbers."""
        matrix = Matrix(np.empty((self.matrix.shape[0], 0)))
        return replace(
            self, matrix=matrix, columns=None, image_shape=None, kind="features", neighbors=None
        )

    def take(self, rows: slice | Integers) -> Table:
        return replace(
            self,
            source_rows=self.source_indices[rows],
            neighbors=None,
            matrix=self.matrix.take(rows),
            labels=self.labels and self.labels.take(rows),
            annotations={name: column[rows] for name, column in self.annotations.items()},
        )

    def missing_cells(self) -> tuple[Integers, Integers]:
        """The rows and the columns of the missing values, in reading order."""
        if not np.isnan(self.matrix.norm):
            return np.empty(0, np.intp), np.empty(0, np.intp)
        return self._locate(np.isnan(self.matrix.cells))

    def name_column(self, column: int) -> str:
        """A column as a message names it; positions count from 1."""
        return (
            f"column {column + 1}" if self.columns is None else f"column {self.columns[column]!r}"
        )

    def summary(self) -> Summary:
        (rows, columns), graph = self.missing_cells(), self.neighbors
        return Summary(
            n_rows=self.matrix.shape[0],
            n_columns=self.matrix.shape[1],
            kind=self.kind,
            columns=self.columns,
            side_columns=self.side_names,
            n_stored=self.matrix.values.nnz if self.matrix.is_sparse else None,
            is_centred=self.matrix.is_sparse and self.matrix.shift is not None,
            n_classes=len(self.labels.classes) if self.labels else None,
            n_missing=len(rows),
            n_incomplete_rows=len(np.unique(rows)),
            first_missing=tuple(
                f"row {row + 1}, {self.name_column(column)}"
                for row, column in zip(rows[:3], columns[:3], strict=True)
            ),
            neighbors=graph and NeighborSummary(count=graph.count, metric=graph.metric),
        )

    def _locate(self, chosen: Mask) -> tuple[Integers, Integers]:
        positions, values = np.flatnonzero(chosen), self.matrix.values
        if self.matrix.is_sparse:
            return np.searchsorted(values.indptr, positions, "right") - 1, values.indices[positions]
        return np.divmod(positions, self.matrix.shape[1])

    def _check_range(self) -> None:
        cells = self.matrix.cells
        if SMALLEST_SCALE * cells.size < self.matrix.norm <= LARGEST_VALUE:
            return
        largest = float(max(np.fmax.reduce(cells, initial=0), -np.fmin.reduce(cells, initial=0)))
        if largest > LARGEST_VALUE:
            rows, columns = self._locate(np.abs(cells) > np.float64(LARGEST_VALUE))
            raise InputError(
                f"Row {rows[0] + 1}, {self.name_column(columns[0])} is infinite or beyond "
                f"±{LARGEST_VALUE:g}. Correct it, or leave it empty to mark it as missing."
            )
        if 0 < largest < SMALLEST_SCALE:
            raise InputError(
                f"Every value is within ±{SMALLEST_SCALE:g} of zero; use a smaller unit."
            )


NO_ROWS = Table(Matrix(np.empty((0, 0))))


def narrowest(values: Array) -> Array:
    """The same numbers as C-ordered uint8, float32 or float64, whichever first holds them all."""
    flat = np.ascontiguousarray(values).reshape(-1)
    parts = split(flat.size, BLOCK_CELLS)
    with np.errstate(invalid="ignore", over="ignore"):
        for dtype in (np.uint8, np.float32):
            if flat.dtype == dtype or all(_fits(flat[part], dtype) for part in parts):
                return flat.astype(dtype, copy=False).reshape(values.shape)
        return flat.astype(np.float64, copy=False).reshape(values.shape)


def _fits(part: Array, dtype: type) -> bool:
    narrowed: Array = part.astype(dtype)
    differ = narrowed != part
    return not differ.any() or bool(np.isnan(narrowed[differ]).all())


def _may_alias(held: Any, given: Any) -> bool:
    """Whether a change to the caller's array could show in the one that a table holds."""
    if not isinstance(held, np.ndarray):
        return bool(given.format == "csr")
    return not isinstance(given, np.ndarray) or np.may_share_memory(held, given)


def _dense(values: Any) -> Array:
    try:
        is_masked = isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values)
        array = np.where(values.mask, np.nan, values.data) if is_masked else np.asarray(values)
        if array.dtype == object:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("The data must be rows of numbers, all of one length.") from error
    _check_form(array)
    return narrowest(array)


def _sparse(values: Any) -> Any:
    from scipy.sparse import csr_array  # slow to import, and dense data never needs it

    _check_form(values)
    # Summing in float64, since repeated entries could overflow a narrow type.
    rows = csr_array(values.astype(np.float64) if values.format != "csr" else values)
    if not rows.has_canonical_format:
        rows = rows.astype(np.float64)
        rows.sum_duplicates()
    return csr_array((narrowest(rows.data), rows.indices, rows.indptr), shape=rows.shape)


def _check_form(values: Any) -> None:
    if values.dtype.kind not in "buif":
        raise InputError(f"The data must be real numbers, not {values.dtype.name}.")
    if values.ndim != 2:
        raise InputError(
            f"The data must be a matrix (a list of rows), but has {values.ndim} dimension(s)."
        )
