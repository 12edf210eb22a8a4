"""The exponentials of an RBF kernel matrix, which NumPy vectorises only for AVX-512."""

import math

from algorithms.core.arrays import Floats
from algorithms.numerics.jit import kernel

# Below this, exp(x) − 1 rounds to −1.
_LOWEST = -40.0
_HALVINGS = 7
_SERIES = tuple(1 / math.factorial(power) for power in range(13, 0, -1))


@kernel("void(f8[::1], f8)", fastmath={"contract"})
def scaled_expm1(values: Floats, scale: float) -> None:
    """Write exp(scale · v) − 1 over values that are at most 0, to within a few roundings.

    That is Taylor's series at a fraction of x, and then e²ˣ − 1 = (eˣ − 1)(eˣ − 1 + 2).
    """
    for at in range(len(values)):
        x, total = max(values[at] * scale, _LOWEST) * 0.5**_HALVINGS, 0.0
        for coefficient in _SERIES:
            total = total * x + coefficient
        total *= x
        for _ in range(_HALVINGS):
            total *= total + 2
        values[at] = total
