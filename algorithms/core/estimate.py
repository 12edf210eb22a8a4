"""What work will cost, worked out before it runs."""

from dataclasses import dataclass

# Rough rates of one core, for estimates: operations in BLAS, and numbers through a NumPy call.
FLOPS = 4e10
CELLS_PER_SECOND = 5e8


@dataclass(frozen=True)
class Estimate:
    """Rough needs of a fit, beyond its input: within a few times for seconds, on one core."""

    seconds: float
    bytes: float
