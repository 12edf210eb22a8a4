"""The nearest of sparse rows, from the rows that are not zero in each column: its postings."""

import numpy as np

from algorithms.core.arrays import Array, Floats
from algorithms.neighbors.search_kernels import SALT, SCRAMBLE, keep_smallest
from algorithms.numerics.jit import kernel

ROW_BITS = 26
"""A key holds the leading bits of a squared distance, about eight digits, above a row's number."""
_ROW_MASK = (1 << ROW_BITS) - 1
_UNSCRAMBLE = pow(SCRAMBLE, -1, 1 << ROW_BITS)
_COMPRESSED = "Tuple((i8[::1], u4[::1], f8[::1]))"

type Compressed = tuple[Array, Array, Floats]
"""Where each line starts, and then the places and the values of all lines."""


@kernel()
def _squared_distance(firsts: Compressed, first: int, seconds: Compressed, second: int) -> float:
    """From the differences, by a walk along both rows."""
    one, one_end = firsts[0][first], firsts[0][first + 1]
    other, other_end = seconds[0][second], seconds[0][second + 1]
    total = 0.0
    while one < one_end or other < other_end:
        has_one = other == other_end or (one < one_end and firsts[1][one] <= seconds[1][other])
        has_other = one == one_end or (other < other_end and seconds[1][other] <= firsts[1][one])
        gap = (firsts[2][one] if has_one else 0.0) - (seconds[2][other] if has_other else 0.0)
        total, one, other = total + gap * gap, one + has_one, other + has_other
    return total


@kernel(
    f"void({_COMPRESSED}, {_COMPRESSED}, f8[::1], {_COMPRESSED}, i8, i8, b1, f8, i8[:, ::1])",
    fastmath={"contract"},
)
def search(
    rows: Compressed,
    postings: Compressed,
    lengths: Floats,
    queries: Compressed,
    first: int,
    stop: int,
    are_own: bool,
    cancelled: float,
    found: Array,
) -> None:
    """The keys of the rows nearest to each query from `first` to `stop`, in no order.

    Distances are ‖a‖² − 2a·b + ‖b‖², but are measured again under the share `cancelled` of ‖a‖².
    """
    count = found.shape[1]
    line, keys = np.empty(len(lengths)), np.empty(2 * count + 16, np.int64)
    bits = line.view(np.int64)
    for query in range(first, stop):
        own_length = 0.0
        for row in range(len(line)):
            line[row] = lengths[row]
        for at in range(queries[0][query], queries[0][query + 1]):
            column, value = queries[1][at], queries[2][at]
            own_length += value * value
            for to in range(np.uint64(postings[0][column]), np.uint64(postings[0][column + 1])):
                line[postings[1][to]] -= 2 * value * postings[2][to]
        own = query if are_own else -1
        salt, close, length, limit = own * SALT, cancelled * own_length, 0, np.inf
        for row in range(len(line)):
            squared = line[row] + own_length
            if squared > limit or row == own:
                continue
            line[row] = _squared_distance(queries, query, rows, row) if squared < close else squared
            keys[length] = bits[row] & ~_ROW_MASK | (row ^ salt) * SCRAMBLE & _ROW_MASK
            length += 1
            if length == len(keys):
                length, bound = keep_smallest(keys, length, count, count * 9 // 8)
                bits[row] = bound | _ROW_MASK  # read back as a float
                limit = max(line[row], close)
        keep_smallest(keys, length, count, count)
        for at in range(count):
            found[query, at] = keys[at] & ~_ROW_MASK | (keys[at] * _UNSCRAMBLE ^ salt) & _ROW_MASK
