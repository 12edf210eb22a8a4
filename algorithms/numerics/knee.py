"""Where a spectrum drops clearly, if it does."""

import numpy as np

from algorithms.core.arrays import Floats

_CLEAR_RATIO = 3.0
_SURPRISE = 8.0
_NEGLIGIBLE = 1e-3


def find_knee(eigenvalues: Floats, n_rows: int, n_columns: int) -> int | None:
    """How many of the falling, positive eigenvalues stand before their steepest clear drop.

    `n_rows` and `n_columns` count only what can add to the rank: not the row that centring takes,
    nor constant columns.
    """
    most = min(n_rows, n_columns)
    eigenvalues = eigenvalues[:most]
    if len(eigenvalues) < 2:
        return None
    before = np.arange(1, len(eigenvalues))
    drops = -np.diff(np.log(eigenvalues))
    # In noise, the chance of a drop by r falls as r^(−f/2), where f is the number of cells left
    # once the components before it are taken out. With few left, a drop has to be steeper.
    freedom = (n_rows - before) * (n_columns - before)
    clear = drops >= np.log(_CLEAR_RATIO) + 2 * _SURPRISE / freedom
    # A late drop among negligible values only shows a few redundant columns.
    clear &= (2 * before <= most) | (eigenvalues[:-1] >= _NEGLIGIBLE * eigenvalues[0])
    return int(before[clear][drops[clear].argmax()]) if clear.any() else None
