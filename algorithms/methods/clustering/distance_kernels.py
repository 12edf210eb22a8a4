"""Exact distances from rows to centres, for dense and sparse rows alike.

`rows` is (values, row starts, columns). Dense rows have no row starts; sparse ones keep their
non-zeros in `values[0]`. `norms` are the centres' squared lengths, which only sparse rows need.
"""

from numba import int64, uint64

from algorithms.core.arrays import Array, Floats, Integers
from algorithms.numerics.jit import kernel

type PointRows = tuple[Array, Integers, Integers]


def signatures(returned: str, arguments: str) -> list[str]:
    def read_only(dtype: str, ndim: int) -> str:
        return f"Array({dtype}, {ndim}, 'C', readonly=True)"

    index = f"{read_only('int64', 1)}, {read_only('uint32', 1)}"
    return [
        f"{returned}(Tuple(({read_only(dtype, 2)}, {index})), {arguments})"
        for dtype in ("uint8", "float64")
    ]


# Nothing here allocates, and counting references would cost more than a short row's distance.
FAST = {"fastmath": True, "_nrt": False, "no_cfunc_wrapper": True}
# For what only other kernels call: leaving out the way in from Python shortens the compilation.
INNER = FAST | {"no_cpython_wrapper": True}
CENTRES = "f8[:, ::1], f8[::1]"


@kernel(**INNER)
def _sparse_distance(rows: PointRows, i: int, centres: Floats, norms: Floats, j: int) -> float:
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


@kernel(forceinline=True, **INNER)
def distance(rows: PointRows, i: int, centres: Floats, norms: Floats, j: int) -> float:
    """‖xᵢ − cⱼ‖²."""
    if len(rows[1]):
        return _sparse_distance(rows, i, centres, norms, j)
    values, total = rows[0], 0.0
    for column in range(centres.shape[1]):
        gap = values[uint64(i), column] - centres[uint64(j), column]
        total += gap * gap
    return total


@kernel(signatures("void", f"i8, i8, {CENTRES}, i4[::1], f8[::1]"), **FAST)
def own_distances(
    rows: PointRows,
    start: int,
    stop: int,
    centres: Floats,
    norms: Floats,
    labels: Integers,
    out: Floats,
) -> None:
    """out[i] = ‖xᵢ − its centre‖²."""
    for i in range(start, stop):
        out[i] = distance(rows, i, centres, norms, int64(labels[i]))


@kernel(signatures("void", f"i8, i8, {CENTRES}, f8[::1], f8[:, ::1]"), **FAST)
def capped_distances(
    rows: PointRows,
    start: int,
    stop: int,
    centres: Floats,
    norms: Floats,
    caps: Floats,
    out: Floats,
) -> None:
    """out[j, i] = min(‖xᵢ − cⱼ‖², caps[i])."""
    for i in range(start, stop):
        for j in range(len(centres)):
            out[j, i] = min(distance(rows, i, centres, norms, j), caps[i])
