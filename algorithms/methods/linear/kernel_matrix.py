"""The kernel functions of kernel PCA, and the matrix of their values."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from algorithms.core.arrays import Floats
from algorithms.core.context import Context
from algorithms.core.errors import InputError
from algorithms.core.threads import map_blocks, split, sum_blocks
from algorithms.data.matrix import Matrix
from algorithms.numerics.linalg import EPSILON

KernelName = Literal["rbf", "poly", "sigmoid", "cosine", "linear"]

_TILE = 512
_FEATURE_CELLS = 1 << 16
# So many rows of a strip stay in the core's cache between their two uses in a product.
_SLAB = 256
# The eigensolver squares these values and adds them up.
_LARGEST = 1e130
# Past this γ‖x‖², a distance taken from inner products is too coarse for the kernel's width.
_REMEASURED_FROM = 1e5


@dataclass(frozen=True)
class Similarity:
    """A kernel, up to terms that centring removes."""

    name: KernelName
    gamma: float
    degree: int
    coef0: float
    mean: Floats
    is_large: bool = False
    """Whether there are so many values to compute that loading Numba pays."""

    def features(self, matrix: Matrix) -> Floats:
        """The rows in the form that `between` takes: for rbf, with ‖x‖² as a last column."""
        if self.name in ("rbf", "linear"):  # a distant origin would cost these their digits
            matrix = matrix.rescaled(self.mean)
        features = np.empty((matrix.shape[0], matrix.shape[1] + (self.name == "rbf")))

        def fill(part: slice) -> None:
            rows = matrix.block(part)
            squares = np.vecdot(rows, rows)[:, None]
            if self.name == "cosine":
                rows /= np.sqrt(np.where(squares > 0, squares, 1))
            features[part] = np.hstack([rows, squares]) if self.name == "rbf" else rows

        map_blocks(fill, matrix.blocks(_FEATURE_CELLS))
        return features

    def between(self, left: Floats, right: Floats) -> Floats:
        with np.errstate(over="ignore"):
            if self.name == "rbf":
                return self._rbf(left, right)
            values = left @ right.T
            if self.name in ("poly", "sigmoid"):
                values *= self.gamma
                values += self.coef0
            if self.name == "sigmoid":
                np.tanh(values, out=values)
            if self.name == "poly":
                base = values.copy()
                for _ in range(self.degree - 1):  # far quicker than a general power
                    values *= base
                if max(values.max(initial=0), -values.min(initial=0)) > _LARGEST:
                    raise InputError(
                        "The polynomial kernel's values are too large to compute with; lower "
                        "gamma, coef0 or degree.",
                        "/params/gamma",
                    )
        return values

    def times(self, matrix: Matrix, anchors: Floats, weights: Floats, context: Context) -> Floats:
        """K @ weights, for the kernel values K between the matrix's rows and the anchors."""

        def multiply(rows: slice) -> Floats:
            context.report("kernel", rows.start, matrix.shape[0])
            block = self.features(matrix.take(rows))
            product: Floats = sum_blocks(
                lambda tile: self.between(block, anchors[tile]) @ weights[tile],
                split(len(anchors), _TILE),
            )
            return product

        return np.vstack(map_blocks(multiply, split(matrix.shape[0], _TILE)))

    def _rbf(self, left: Floats, right: Floats) -> Floats:
        """The kernel less 1, which keeps the digits of a wide one."""
        left, left_squares, right, right_squares = (
            left[:, :-1],
            left[:, -1:],
            right[:, :-1],
            right[:, -1],
        )
        values = left @ right.T
        values -= left_squares / 2
        values -= right_squares / 2
        for row in np.flatnonzero(left_squares > _REMEASURED_FROM / self.gamma):
            near = np.flatnonzero(values[row] > -20 / self.gamma - 1e-12 * left_squares[row])
            values[row, near] = -np.square(right[near] - left[row]).sum(axis=1) / 2
        if self.is_large:
            from algorithms.methods.linear.rbf_kernels import scaled_expm1

            scaled_expm1(values.reshape(-1), 2 * self.gamma)
            return values
        values *= 2 * self.gamma
        # expm1 takes twice as long as exp, and only values near zero need it.
        small = np.flatnonzero(values > -0.25)
        precise = np.expm1(values.take(small))
        np.exp(values, out=values)
        values -= 1
        values.put(small, precise)
        return values


@dataclass(frozen=True)
class KernelMatrix:
    """The symmetric matrix of all pairs, held as squares on the diagonal and strips above them."""

    parts: list[slice]
    squares: list[Floats]
    strips: list[Floats]
    noise: float
    """An eigenvalue below this may be the rounding of the entries."""

    @classmethod
    def of(cls, features: Floats, similarity: Similarity, context: Context) -> KernelMatrix:
        parts = split(len(features), _TILE)

        def strip(index: int) -> tuple[Floats, Floats]:
            context.report("kernel", len(parts) - 1 - index, len(parts))
            own, earlier = features[parts[index]], features[: parts[index].start]
            return similarity.between(own, own), similarity.between(earlier, own)

        # The longest strips go first, so that the threads finish together.
        squares, strips = zip(*map_blocks(strip, range(len(parts))[::-1])[::-1], strict=True)
        largest = max(float(np.abs(square).max()) for square in squares)
        return cls(parts, list(squares), list(strips), 16 * EPSILON * len(features) * largest)

    @property
    def size(self) -> int:
        return int(self.parts[-1].stop)

    def times(self, rows: Floats) -> Floats:
        def strip(index: int) -> Floats:
            product, own = np.zeros(rows.shape), self.parts[index]
            product[:, own] = rows[:, own] @ self.squares[index]
            for slab in split(own.start, _SLAB):
                values = self.strips[index][slab]
                product[:, own] += rows[:, slab] @ values
                product[:, slab] = rows[:, own] @ values.T
            return product

        total: Floats = sum_blocks(strip, range(len(self.parts))[::-1])
        return total

    def centred_times(self, rows: Floats) -> Floats:
        product = self.times(rows - rows.mean(axis=1, keepdims=True))
        product -= product.mean(axis=1, keepdims=True)
        return product

    def centred(self) -> Floats:
        whole, means = np.empty((self.size, self.size)), self.means()
        for own, square, strip in zip(self.parts, self.squares, self.strips, strict=True):
            whole[own, own] = square
            whole[: own.start, own], whole[own, : own.start] = strip, strip.T
        whole -= means
        whole -= (means - means.mean())[:, None]
        return whole

    def means(self) -> Floats:
        means: Floats = self.times(np.full((1, self.size), 1 / self.size))[0]
        return means
