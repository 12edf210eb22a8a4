"""How far an array is from the expected one, in the units of `tolerance`."""

import math

import numpy as np

from algorithms.core.arrays import Floats

# Under the default tolerance: a small part must be right to a tenth of its own size ...
_OWN_SIZES = 1000
# ... unless the difference is a millionth of the largest value, which float32 cannot resolve.
_RESOLUTION = 1e-5
_MOST_DECIMALS, _THIRD_DECIMAL = 10, 1e-3
_TINY = 1e-300


def distance(
    given: Floats, expected: Floats | float, floor: float = 0, own: Floats | float | None = None
) -> float:
    """The largest difference, as a share of the largest expected value or of `floor`.

    That share alone would let anything pass for a small component beside a large one, or for
    data far from the origin. `own` holds the sizes on which each part is also measured.
    """
    difference = np.abs(given - expected)
    error = difference.max() / max(np.abs(expected).max(), floor, _TINY)
    if own is not None:
        sizes = np.maximum(_OWN_SIZES * own, _TINY)
        if (difference / sizes).max() > error:
            error = max(error, ((difference - rounding(given)) / sizes).max())
    return float(error)


def part_sizes(expected: Floats, floor: float = 0) -> Floats:
    """The size of each component, which lies along the last axis."""
    sizes = np.abs(expected).reshape(-1, expected.shape[-1]).max(axis=0)
    return np.maximum(sizes, max(_RESOLUTION * sizes.max(), floor / 100))  # type: ignore[no-any-return]


def rounding(values: Floats) -> float:
    """Half the last decimal place of a rounded table; 0 for numbers given in full."""
    for part in (values.flat[:16], values):  # a few numbers usually settle it
        if not np.array_equal(np.round(part, _MOST_DECIMALS), part):
            return 0.0
    decimals = next(
        (k for k in range(_MOST_DECIMALS) if np.array_equal(np.round(values, k), values)),
        _MOST_DECIMALS,
    )
    return 0.5 * 10.0**-decimals


def forgivable_rounding(values: Floats) -> float:
    """The tolerance that covers rounding to three or more decimals and three or more digits.

    It is a whole unit of the last place: half for the rounding itself, and half for the directions
    or lengths that are then estimated from rounded numbers.
    """
    largest, half_unit = float(np.abs(values).max()), rounding(values)
    if not largest or not half_unit:
        return 0.0
    third_digit = 10.0 ** (math.floor(math.log10(largest)) - 2)
    return min(2 * half_unit, third_digit, _THIRD_DECIMAL) / largest
