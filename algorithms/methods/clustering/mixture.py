"""A Gaussian mixture and its EM steps, on rows of unit variance. Importing this loads Numba."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from algorithms.core.arrays import Floats, Integers, Mask
from algorithms.core.threads import even_split, map_blocks, sum_blocks
from algorithms.methods.clustering import gmm_kernels as kernels
from algorithms.numerics.linalg import eigenpairs, triangular_factor

# Variances are raised to the floor, rather than the floor added to them: that is the exact M step
# under the constraint, so the likelihood can never fall.
FLOOR = 1e-6
# A matrix that spans far rows would round that floor away, so it gets this share of its diagonal.
_RESOLUTION = 1e-13

_BLOCK_CELLS = 1 << 17
_LEAST_BLOCK_ROWS = 1024  # or adding up the blocks' D × D sums would cost more than making them
_LEAST_COUNT = 1e-300
_SURE_SHARE, _MOST_LAZY_STEPS = 0.99, 8
_SURE, _DOUBTFUL = 0, 1  # the lines of an E step's statistics


def weigh(rows: Floats, means: Floats, whiteners: Floats, peaks: Floats) -> Floats:
    """Each row's responsibilities."""
    shares = np.empty((len(rows), len(means)))
    map_blocks(
        lambda block: kernels.expect(rows[block], means, whiteners, peaks, shares[block]),
        _blocks(rows, len(means)),
    )
    return shares


def log_densities(
    rows: Floats, shares: Floats, means: Floats, whiteners: Floats, peaks: Floats
) -> Floats:
    """log p(x): a row's weighted density in its likeliest component, over that one's share."""
    likeliest, logs = shares.argmax(axis=1), -np.log(shares.max(axis=1))
    for j in np.unique(likeliest):
        members, whitener = np.flatnonzero(likeliest == j), whiteners[j % len(whiteners)]
        gaps = rows[members] - means[j]
        white = gaps * whitener if len(whitener) == 1 else gaps @ np.tril(whitener).T
        logs[members] += peaks[j] - 0.5 * np.einsum("ij,ij->i", white, white)
    densities: Floats = logs
    return densities


@dataclass(eq=False)
class Mixture:
    """Covariances and whiteners are shaped as `gmm_kernels` describes."""

    kind: str
    means: Floats
    costs: list[float] = field(default_factory=list)
    converged: bool = False

    def __post_init__(self) -> None:
        count, width = self.means.shape
        shapes = {"full": (count, width, width), "tied": (1, width, width)}
        self.covariances = np.empty(shapes.get(self.kind, (count, 1, width)))
        self.whiteners = np.empty_like(self.covariances)
        self.counts, self.peaks = np.empty(count), np.empty(count)
        self.floored = np.zeros(len(self.covariances), np.int64)
        """In how many directions each covariance is at the floor."""
        self.stretch: Floats | None = None
        """Per matrix and column, the unit that the floor is measured in, unless all are 1."""

    def start_from_partition(self, rows: Floats, labels: Integers) -> None:
        """An M step on clusters of the rows, whose means are near `self.means`."""

        def from_labels(block: slice) -> Floats:
            shares = np.equal.outer(labels[block], np.arange(len(self.means))).astype(np.float64)
            return self._statistics(rows[block], shares, self.means)

        statistics = sum_blocks(from_labels, _blocks(rows, len(self.means)))
        self._maximise(statistics, len(rows), first=True)

    def start_from_parameters(self, covariances: Floats, weights: Floats, n_rows: int) -> None:
        """Complete `self.means` with these covariances and weights."""
        self.covariances[:] = covariances
        self.counts = np.maximum(n_rows * weights / weights.sum(), _LEAST_COUNT)
        self._factorise(n_rows, first=True)

    def fit(
        self,
        rows: Floats,
        max_iterations: int,
        tol: float,
        report: Callable[[int, float], None],
        cost_to_beat: float = math.inf,
        *,
        is_lazy: bool = False,
    ) -> None:
        """EM from the start that was set.

        It gives up once its present pace, kept to the end, would not bring it to `cost_to_beat`.
        A lazy iteration takes several steps, in which the rows that are sure of their component
        keep their responsibilities (Neal and Hinton, 1998). The likelihood still cannot fall.
        """
        in_doubt = np.zeros(len(rows), bool) if is_lazy else None
        statistics = self._expect(rows, self.means, in_doubt)
        while len(self.costs) < max_iterations and not self.converged:
            before, centres = float(statistics[_SURE, -1]), self.means.copy()
            doubtful = rows[:0] if in_doubt is None else rows[in_doubt]
            n_steps = min(_MOST_LAZY_STEPS, len(rows) // len(doubtful)) if len(doubtful) else 1
            for step in range(n_steps):
                if step:
                    statistics[_DOUBTFUL] = self._expect(doubtful, centres)[_SURE]
                self.means = centres.copy()
                self._maximise(statistics.sum(axis=0), len(rows))
            statistics = self._expect(rows, self.means, in_doubt)
            self.costs.append(float(statistics[_SURE, -1]))
            self.converged = abs(before - self.costs[-1]) < tol * len(rows) * n_steps
            report(len(self.costs), self.costs[-1])
            reach = (before - self.costs[-1]) * (max_iterations - len(self.costs))
            if self.costs[-1] - max(reach, 0) > cost_to_beat:
                break

    def n_collapsed(self) -> int:
        """How many components hold far less than their share of the rows, and either too few for
        a covariance or rows that lie flatter than another component's."""
        if self.kind == "tied":
            return 0
        too_few = self.counts < self.covariances.shape[1] + 1.5
        flat = self.floored > self.floored.min()
        return int(np.sum((self.counts < self.counts.mean() / 2) & (too_few | flat)))

    def _expect(self, rows: Floats, centres: Floats, in_doubt: Mask | None = None) -> Floats:
        """An E step. Given `in_doubt` to fill, it keeps those rows' statistics in a second line."""

        def of_block(block: slice) -> Floats:
            own, shares = rows[block], np.empty((block.stop - block.start, len(centres)))
            cost = -kernels.expect(own, self.means, self.whiteners, self.peaks, shares)
            if in_doubt is None:
                return self._statistics(own, shares, centres, cost)[None]
            in_doubt[block] = doubtful = shares.max(axis=1) < _SURE_SHARE
            apart = self._statistics(own[doubtful], shares[doubtful], centres)
            shares[doubtful] = 0
            return np.stack([self._statistics(own, shares, centres, cost), apart])

        statistics: Floats = sum_blocks(of_block, _blocks(rows, len(centres)))
        return statistics

    def _statistics(self, rows: Floats, shares: Floats, centres: Floats, cost: float = 0) -> Floats:
        """The M step's sums about `centres`, and then the cost, in one array so that blocks add."""
        packed = np.zeros(self.counts.size + self.means.size + self.covariances.size + 1)
        kernels.accumulate(rows, shares, centres, *self._unpack(packed))
        packed[-1] = cost
        return packed

    def _unpack(self, packed: Floats) -> tuple[Floats, Floats, Floats]:
        count, end = len(self.means), len(self.means) + self.means.size
        sums = packed[count:end].reshape(self.means.shape)
        return packed[:count], sums, packed[end:-1].reshape(self.covariances.shape)

    def _maximise(self, statistics: Floats, n_rows: int, first: bool = False) -> None:
        counts, sums, self.covariances = self._unpack(statistics)
        kernels.maximise(counts, sums, self.covariances, self.means)
        self.counts = np.maximum(counts, _LEAST_COUNT)
        self._factorise(n_rows, first)

    def _factorise(self, n_rows: int, first: bool) -> None:
        """Raise the covariances to the floor, and find the whiteners and peaks."""
        diagonal = self.kind in ("diag", "spherical")
        # Only once: the likelihood could fall if the floor moved.
        if first and not diagonal and self.covariances.max() > FLOOR / _RESOLUTION:
            variances = self.covariances.diagonal(axis1=1, axis2=2)
            self.stretch = np.sqrt(np.maximum(variances * (_RESOLUTION / FLOOR), 1))[:, None]
        if self.stretch is not None:
            log_scales = self._whiten_stretched(self.stretch)
        else:
            log_scales = self._whiten_variances() if diagonal else self._whiten_matrices()
        constant = math.log(n_rows) + self.means.shape[1] * math.log(2 * math.pi) / 2
        self.peaks = np.log(self.counts) + log_scales - constant

    def _whiten_variances(self) -> Floats:
        if self.kind == "spherical":
            self.covariances[:] = self.covariances.mean(axis=2, keepdims=True)
        self.floored = (self.covariances < FLOOR).sum(axis=(1, 2))
        self.covariances = np.maximum(self.covariances, FLOOR)
        self.whiteners = self.covariances**-0.5
        log_scales: Floats = np.log(self.whiteners).sum(axis=(1, 2))
        return log_scales

    def _whiten_stretched(self, stretch: Floats) -> Floats:
        self.covariances /= stretch * stretch.mT
        log_scales: Floats = self._whiten_matrices() - np.log(stretch).sum(axis=(1, 2))
        self.covariances *= stretch * stretch.mT
        self.whiteners /= stretch
        return log_scales

    def _whiten_matrices(self) -> Floats:
        log_scales, doubtful = np.empty(len(self.floored)), np.empty_like(self.floored)
        n_doubtful = kernels.whiten(self.covariances, FLOOR, self.whiteners, log_scales, doubtful)
        self.floored.fill(0)

        def raise_to_floor(j: int) -> None:
            variances, axes = eigenpairs(self.covariances[j])
            self.floored[j] = np.count_nonzero(variances < FLOOR)
            deviations = np.sqrt(np.maximum(variances, FLOOR))
            root = axes * deviations[:, None]
            self.covariances[j] = root.T @ root
            # Reversing the columns, and then both axes, makes QR's triangle a lower one.
            self.whiteners[j] = triangular_factor(axes[:, ::-1] / deviations[:, None])[::-1, ::-1]
            log_scales[j] = -np.log(deviations).sum()

        if n_doubtful:
            map_blocks(raise_to_floor, doubtful[:n_doubtful].tolist())
        return log_scales


def _blocks(rows: Floats, count: int) -> list[slice]:
    return even_split(len(rows), max(_LEAST_BLOCK_ROWS, _BLOCK_CELLS // (rows.shape[1] + count)))
