"""How well an embedding keeps the data's neighbours and distances.

Trustworthiness is from Venna and Kaski (2001), "Neighborhood preservation in nonlinear projection
methods: an experimental study".
"""

import numpy as np

from algorithms.core.arrays import Floats, Integers
from algorithms.core.context import Context
from algorithms.data.matrix import Matrix
from algorithms.neighbors.distances import Distances
from algorithms.quality.anchors import ANCHORS_PER_BLOCK, TIE, choose_anchors, map_anchors

N_NEIGHBORS = 10
_HELD_DISTANCES = 1 << 24


def embedding_scores(
    matrix: Matrix, embedding: Floats, context: Context, metric: str = "euclidean"
) -> dict[str, float]:
    """`neighbor_recall`, `trustworthiness`, `distortion` and `mean_abs_distortion`.

    Rows at equal distances in the data share the best of their ranks, so that an embedding is not
    blamed for its choice among them. Few rows have fewer than ten neighbours to judge by.
    `metric` measures the data; the embedding is always Euclidean.
    """
    if (n_rows := len(embedding)) == 1:
        return {"neighbor_recall": 1.0, "trustworthiness": 1.0} | dict.fromkeys(
            ("distortion", "mean_abs_distortion"), 0.0
        )
    data, mapped = Distances.of(matrix, metric), Distances.of(Matrix(embedding), "euclidean")
    count = min(N_NEIGHBORS, n_rows - 1)

    def measure(anchors: Integers) -> tuple[Integers, float, float]:
        in_data = data.seen_from(matrix.take(anchors))
        in_map = mapped.seen_from(mapped.matrix.take(anchors))
        nearest = _nearest(mapped, anchors, count, context)
        radii = np.column_stack([in_data(rows).diagonal() for rows in nearest.T]) * (1 - TIE)
        # The anchor itself is closer than any row but a copy of it, which also has rank 1.
        ranks = (radii == 0).astype(np.int64)
        signed = absolute = 0.0
        for tile in data.tiles:
            context.report("quality")
            before, change = in_data(tile), in_map(tile)
            change -= before
            signed += change.sum()
            absolute += np.abs(change, out=change).sum()
            before.sort(axis=1)
            ranks += [line.searchsorted(own) for line, own in zip(before, radii, strict=True)]
        return ranks, signed, absolute

    parts, signed, absolute = zip(
        *map_anchors(measure, choose_anchors(n_rows, context)), strict=True
    )
    ranks = np.concatenate(parts)
    pairs = len(ranks) * (n_rows - 1)
    return {
        "neighbor_recall": float(np.mean(ranks <= count)),
        "trustworthiness": _trustworthiness(ranks, n_rows),
        "distortion": float(abs(sum(signed)) / pairs),
        "mean_abs_distortion": float(sum(absolute) / pairs),
    }


def neighborhood_preservation(
    matrix: Matrix, embedding: Floats, context: Context, metric: str = "euclidean"
) -> float:
    """The share of each row's K nearest neighbours kept, rescaled so that chance is 0 and all is 1,
    and averaged over K = 1, 2, 4 … up to half the rows."""
    n_rows = len(embedding)
    if n_rows < 3:
        return 1.0
    sizes = 2 ** np.arange((n_rows // 2).bit_length())
    data, mapped = Distances.of(matrix, metric), Distances.of(Matrix(embedding), "euclidean")

    def count_kept(anchors: Integers) -> Integers:
        before, after = _whole_lines(data, anchors, context), _whole_lines(mapped, anchors, context)
        kept = np.zeros_like(sizes)
        for in_data, in_map in zip(before, after, strict=True):
            by_map = in_data[in_map.argsort()[: sizes[-1]]]
            in_data.sort()
            radii = in_data[sizes - 1] * (1 + TIE)
            kept += [np.count_nonzero(by_map[:k] <= r) for k, r in zip(sizes, radii, strict=True)]
        return kept

    anchors = choose_anchors(n_rows, context, min(max(3 * 10**7 // n_rows, 128), 500))
    kept = sum(map_anchors(count_kept, anchors, min(ANCHORS_PER_BLOCK, _HELD_DISTANCES // n_rows)))
    chance = sizes / (n_rows - 1)
    return float(np.mean((kept / (len(anchors) * sizes) - chance) / (1 - chance)))


def _trustworthiness(ranks: Integers, n_rows: int) -> float:
    count = min(N_NEIGHBORS, (n_rows - 1) // 2)  # the formula holds for under half the rows
    if not count:
        return 1.0
    excess = np.maximum(ranks[:, :count] - count, 0).mean()
    return float(1 - 2 * excess / (2 * n_rows - 3 * count - 1))


def _nearest(space: Distances, anchors: Integers, count: int, context: Context) -> Integers:
    """Each anchor's nearest other rows, the nearest first."""
    distances_to = space.seen_from(space.matrix.take(anchors))
    best = np.full((len(anchors), count), np.inf)
    found = np.zeros(best.shape, np.int64)
    for tile in space.tiles:
        context.report("quality")
        lines = distances_to(tile)
        inside = np.flatnonzero((tile.start <= anchors) & (anchors < tile.stop))
        lines[inside, anchors[inside] - tile.start] = np.inf
        improved = np.flatnonzero(lines.min(axis=1) < best[:, -1])
        lines = lines[improved]
        closest = lines.argpartition(min(count, lines.shape[1]) - 1, axis=1)[:, :count]
        merged = np.hstack([best[improved], np.take_along_axis(lines, closest, 1)])
        order = merged.argsort(axis=1, kind="stable")[:, :count]
        best[improved] = np.take_along_axis(merged, order, 1)
        rows = np.hstack([found[improved], closest + tile.start])
        found[improved] = np.take_along_axis(rows, order, 1)
    return found


def _whole_lines(space: Distances, anchors: Integers, context: Context) -> Floats:
    """Distances to every row, with each anchor infinitely far from itself."""
    lines = space.lines(space.matrix.take(anchors), context, "quality")
    lines[np.arange(len(anchors)), anchors] = np.inf
    return lines
