"""The principal directions that a student may have found, rightly or by a known mistake."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.data.matrix import Matrix
from algorithms.grading.alignment import (
    TIED,
    ends_in_tie,
    leeway,
    nearest_eigenvector_rows,
    nearest_mix,
    nearest_mix_of_scores,
    unit_rows,
)
from algorithms.grading.case import PreparedRows
from algorithms.grading.mistakes import ASCENDING_ORDER, EIGENVECTOR_ROWS, Mistake
from algorithms.methods.linear.components import reciprocal
from algorithms.numerics import linalg
from algorithms.numerics.principal import Axes, principal_axes
from algorithms.numerics.scatter import column_products

_SPARE_DIRECTIONS = 8
# Mistakes that need every eigenvector are looked for up to this many columns.
WHOLE_COLUMNS = 1000
_SQUARED_RESOLUTION = 1e-7


@dataclass(frozen=True)
class Factorisation:
    """The rows of a space, perhaps centred and scaled, and their decomposition."""

    space: PreparedRows
    count: int
    centre: bool = True
    divisor: int | None = None
    mistakes: tuple[Mistake, ...] = ()

    @cached_property
    def axes(self) -> Axes:
        """The leading directions, past the end of any tie at the cut."""
        axes = self._leading(self.count + _SPARE_DIRECTIONS)
        while len(axes.kept) < min(axes.matrix.shape) and ends_in_tie(axes.kept, self.count):
            axes = self._leading(4 * len(axes.kept))
        return axes

    def singular_values(self, count: int) -> Floats:
        enough = len(self.axes.singular_values) >= count
        return (self.axes if enough else self._leading(count)).singular_values[:count]

    def _leading(self, count: int) -> Axes:
        matrix, context = self.space.matrix, self.space.case.context
        count = min(count, *matrix.shape)
        return principal_axes(matrix, count, context, centre=self.centre, divisor=self.divisor)

    @cached_property
    def whole(self) -> tuple[Floats, Floats]:
        """A singular value and a direction for every column."""
        axes = self.axes
        if len(axes.components) == axes.matrix.shape[1]:
            return axes.kept, axes.components
        squares, vectors = linalg.eigenpairs(column_products(axes.matrix, self.space.case.context))
        values = np.sqrt(squares.clip(0))
        return values * (values > _SQUARED_RESOLUTION * values[0]), vectors

    def bases(self, n_columns: int) -> Iterator[Basis]:
        """The right choice of directions, then the mistaken ones."""
        first, last = np.arange(self.count), np.arange(n_columns - self.count, n_columns)
        yield Basis(self, first)
        if self.count > 1:
            yield Basis(self, first[::-1], (ASCENDING_ORDER,))
        if n_columns <= WHOLE_COLUMNS:
            if self.count < n_columns:
                yield Basis(self, last[::-1], (ASCENDING_ORDER,), whole=True)
                yield Basis(self, last, (ASCENDING_ORDER,), whole=True)
            yield RowsBasis(self, first, (EIGENVECTOR_ROWS,), whole=True)


@dataclass(frozen=True)
class Basis:
    """A choice of directions, which is fixed only up to their signs and ties."""

    factorisation: Factorisation
    chosen: Integers
    mistakes: tuple[Mistake, ...] = ()
    whole: bool = False

    @property
    def axes(self) -> Axes:
        return self.factorisation.axes

    @property
    def matrix(self) -> Matrix:
        return self.axes.matrix

    @property
    def values(self) -> Floats:
        return self.factorisation.whole[0] if self.whole else self.axes.kept

    @property
    def directions(self) -> Floats:
        return self.factorisation.whole[1] if self.whole else self.axes.components

    @property
    def straddles(self) -> bool:
        """Whether a chosen direction ties with one that is not."""
        others = np.delete(leeway(self.values, self.chosen), self.chosen, axis=1)
        return bool(np.any(others > TIED))

    def near_directions(self, given: Floats) -> Floats:
        """The directions of this choice that lie nearest to the given ones."""
        directions, values = self.directions, self.values
        if (empty := values[self.chosen] == 0).any():
            # Any direction in which the data does not vary will do, listed here or not.
            varying = directions[values > 0]
            free = linalg.orthonormal(np.vstack([varying, given[empty]]))[len(varying) :]
            directions = directions.copy()
            directions[self.chosen[empty]] = free
            directions[np.setdiff1d(np.flatnonzero(values == 0), self.chosen)] = 0
        return nearest_mix(given @ directions.T, values, self.chosen) @ directions

    def near_scores(self, given: Floats) -> Floats:
        """The directions of this choice whose scores lie nearest to the given ones."""
        cosines = self.overlap_of_scores(unit_rows(self.centred(given).T))
        return nearest_mix_of_scores(cosines, self.values, self.chosen) @ self.directions

    def overlap_of_scores(self, columns: Floats) -> Floats:
        """The product of each row of `columns` with each left singular vector."""
        products = self.matrix.transposed_times(columns.T).T
        return products @ self.directions.T * reciprocal(self.values)

    def centred(self, scores: Floats) -> Floats:
        return scores - scores.mean(axis=0) if self.factorisation.centre else scores


class RowsBasis(Basis):
    """Rows of the eigenvector matrix, taken for directions."""

    def near_directions(self, given: Floats) -> Floats:
        return nearest_eigenvector_rows(given, self.directions)

    def near_scores(self, given: Floats) -> Floats:
        overlap = self.overlap_of_scores(self.centred(given).T)
        used = np.nan_to_num(overlap * reciprocal(self.values) @ self.directions)
        # Scores say nothing of a direction's weights on constant columns.
        varying = self.axes.squares > 0
        found = np.zeros_like(used)
        found[:, varying] = nearest_eigenvector_rows(used, self.directions)[:, varying]
        return found
