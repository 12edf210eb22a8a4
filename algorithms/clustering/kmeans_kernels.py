"""The inner loops of k-means, for dense and sparse rows alike.

`rows` is (values, row starts, columns). Dense rows have no row starts; sparse ones keep their
non-zeros in `values[0]`. `norms` are the centres' squared lengths, which only sparse rows need.
"""

from typing import TypeAlias

import numpy as np
from numba import uint64

from algorithms.arrays import Array, Floats, Integers, Singles
from algorithms.jit import kernel

Rows: TypeAlias = tuple[Array, Integers, Integers]

# Squared distances this close are a tie, which goes to the first centre however they round.
TIE = 1e-11
# Bounds are kept in float32, and loosened by more than its rounding and its underflow.
SLACK, TINY, FAR = 1e-6, 1e-36, 1e37


def _signatures(returned: str, arguments: str) -> list[str]:
    def read_only(dtype: str, ndim: int) -> str:
        return f"Array({dtype}, {ndim}, 'C', readonly=True)"

    index = f"{read_only('int64', 1)}, {read_only('uint32', 1)}"
    return [
        f"{returned}(Tuple(({read_only(dtype, 2)}, {index})), {arguments})"
        for dtype in ("uint8", "float64")
    ]


# Nothing here allocates, and counting references would cost more than a short row's distance.
_FAST = {"fastmath": True, "_nrt": False}
_CENTRES = "f8[:, ::1], f8[::1]"


@kernel(**_FAST)
def _sparse_distance(rows: Rows, i: int, centres: Floats, norms: Floats, j: int) -> float:
    values, starts, columns = rows
    total: float = norms[j]
    for at in range(uint64(starts[i]), uint64(starts[i + 1])):
        total += values[0, at] * (values[0, at] - 2.0 * centres[j, columns[at]])
    if total >= 1e-4 * norms[j]:
        return total
    # Most digits cancelled, so take the difference in every column.
    total, at = 0.0, starts[i]
    for column in range(centres.shape[1]):
        gap = centres[j, column]
        if at < starts[i + 1] and columns[at] == column:
            gap -= values[0, at]
            at += 1
        total += gap * gap
    return total


@kernel(forceinline=True, **_FAST)
def _distance(rows: Rows, i: int, centres: Floats, norms: Floats, j: int) -> float:
    """‖xᵢ − cⱼ‖²."""
    if len(rows[1]):
        return _sparse_distance(rows, i, centres, norms, j)
    values, total = rows[0], 0.0
    for column in range(centres.shape[1]):
        gap = values[uint64(i), column] - centres[uint64(j), column]
        total += gap * gap
    return total


@kernel(_signatures("void", f"i8, i8, {_CENTRES}, i4[::1], f8[::1]"), **_FAST)
def own_distances(
    rows: Rows, start: int, stop: int, centres: Floats, norms: Floats, labels: Integers, out: Floats
) -> None:
    """out[i] = ‖xᵢ − its centre‖²."""
    for i in range(start, stop):
        out[i] = _distance(rows, i, centres, norms, labels[i])


@kernel(_signatures("void", f"i8, i8, {_CENTRES}, f8[::1], f8[:, ::1]"), **_FAST)
def capped_distances(
    rows: Rows, start: int, stop: int, centres: Floats, norms: Floats, caps: Floats, out: Floats
) -> None:
    """out[j, i] = min(‖xᵢ − cⱼ‖², caps[i])."""
    for i in range(start, stop):
        for j in range(len(centres)):
            out[j, i] = min(_distance(rows, i, centres, norms, j), caps[i])


@kernel(forceinline=True, **_FAST)
def _floor(squared: float, unit: float, travelled: float) -> float:
    """A lower bound as it is stored: with the way its group has come so far added."""
    return float(min((np.sqrt(squared) * unit + travelled) * (1 - SLACK) - TINY, FAR))


@kernel(forceinline=True, **_FAST)
def _nearest_rival(lower: Singles, i: int, travelled: Singles) -> float:
    least = np.float32(FAR)
    for group in range(len(travelled)):
        least = min(least, lower[uint64(i), group] - travelled[group])
    return float(least)


@kernel(
    _signatures(
        "Tuple((i8, f8))",
        f"i8, i8, {_CENTRES}, i4[::1], f8[:, ::1], f4[:, ::1], f8[::1], f4[::1], i8, f8",
    ),
    **_FAST,
)
def assign(
    rows: Rows,
    start: int,
    stop: int,
    centres: Floats,
    norms: Floats,
    labels: Integers,
    bounds: Floats,
    lower: Singles,
    steps: Floats,
    travelled: Singles,
    group_size: int,
    unit: float,
) -> tuple[int, float]:
    """Give rows their nearest centres. Returns how many moved, and what that took off the cost.

    By the triangle inequality, a distance changes by no more than its centre's step. `bounds[i]`
    holds an upper bound on the distance to the row's own centre and a lower one for all others
    (Hamerly); `lower[i, g] - travelled[g]` is a lower bound for the others in group g (Elkan, when
    groups are single centres). Only the distances that these leave in doubt are computed.
    """
    moved, gain, longest_step = 0, 0.0, 0.0
    for step in steps:
        longest_step = max(longest_step, step)
    for i in range(start, stop):
        own = labels[i]
        bounds[i, 0] += steps[own]
        bounds[i, 1] -= longest_step
        if bounds[i, 0] < bounds[i, 1]:
            continue
        bounds[i, 1] = _nearest_rival(lower, i, travelled)
        if bounds[i, 0] < bounds[i, 1]:
            continue
        before = _distance(rows, i, centres, norms, own)
        best, least, reach = own, before, np.sqrt(before) * unit * (1 + SLACK)
        if reach >= bounds[i, 1]:
            for group in range(len(travelled)):
                if lower[uint64(i), group] - travelled[group] > reach:
                    continue
                rival = 1e300
                for j in range(group * group_size, min((group + 1) * group_size, len(centres))):
                    if j == best:
                        continue
                    squared = _distance(rows, i, centres, norms, j)
                    if squared < least * (1 - TIE) or (j < best and squared <= least * (1 + TIE)):
                        home = best // group_size
                        if home == group:
                            rival = min(rival, least)
                        else:
                            beaten = _floor(least, unit, travelled[home])
                            lower[i, home] = min(lower[i, home], beaten)
                        best, least, reach = j, squared, np.sqrt(squared) * unit * (1 + SLACK)
                    else:
                        rival = min(rival, squared)
                lower[i, group] = _floor(rival, unit, travelled[group])
            bounds[i, 1] = _nearest_rival(lower, i, travelled)
        bounds[i, 0] = reach
        if best != own:
            labels[i] = best
            moved += 1
            gain += max(before - least, 0.0)
    return moved, gain


@kernel(forceinline=True, _nrt=False, fastmath=False)
def _add(sums: Floats, j: int, column: int, term: float) -> None:
    """Knuth's two-sum: a far row that passes through a cluster leaves no rounding behind."""
    old = sums[0, j, column]
    new = old + term
    taken = new - old
    sums[0, j, column] = new
    sums[1, j, column] += (old - (new - taken)) + (term - taken)


@kernel(_signatures("void", "i8, i8, i4[::1], i4[::1], f8[:, :, ::1], i8[::1]"), _nrt=False)
def transfer(
    rows: Rows,
    first: int,
    last: int,
    labels: Integers,
    counted: Integers,
    sums: Floats,
    counts: Integers,
) -> None:
    """Update the sums of clusters `first` to `last` from the rows that left or joined them."""
    values, starts, columns = rows
    for i in range(len(labels)):
        if labels[i] == counted[i]:
            continue
        for j, sign in ((counted[i], -1.0), (labels[i], 1.0)):
            if not first <= j < last:
                continue
            counts[j] += int(sign)
            if len(starts):
                for at in range(uint64(starts[i]), uint64(starts[i + 1])):
                    _add(sums, uint64(j), columns[at], sign * values[0, at])
            else:
                for column in range(values.shape[1]):
                    _add(sums, uint64(j), column, sign * values[i, column])


@kernel(f"f8({_CENTRES}, f8[:, :, ::1], i8[::1], f8[::1], f4[::1], i8, f8)", **_FAST)
def move_centres(
    centres: Floats,
    norms: Floats,
    sums: Floats,
    counts: Integers,
    steps: Floats,
    travelled: Singles,
    group_size: int,
    unit: float,
) -> float:
    """Move each centre that has rows to their mean. Returns what that took off the cost."""
    gain = 0.0
    for group in range(len(travelled)):
        longest = 0.0
        for j in range(group * group_size, min((group + 1) * group_size, len(centres))):
            squared = 0.0
            if counts[j]:
                norm = 0.0
                for column in range(centres.shape[1]):
                    mean = (sums[0, j, column] + sums[1, j, column]) / counts[j]
                    squared += (mean - centres[j, column]) ** 2
                    norm += mean * mean
                    centres[j, column] = mean
                norms[j] = norm
            gain += counts[j] * squared
            steps[j] = np.sqrt(squared) * unit * (1 + SLACK)
            longest = max(longest, steps[j])
        if longest:
            travelled[group] = min((travelled[group] + longest) * (1 + SLACK) + TINY, FAR)
    return gain
