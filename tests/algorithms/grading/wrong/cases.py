"""How a wrong solution is declared, and ways to spoil a right one."""

import numpy as np
import pytest

LINEAR = ("embedding", "components")


def case(name, method, data, solve, diagnosis, *fields, **params):
    """Those `fields` must fail with that diagnosis."""
    return pytest.param(
        method, data, params, solve, diagnosis, fields, id=f"{method}-{data}-{name}"
    )


def changed(answer, **changes):
    return answer | {name: change(answer[name]) for name, change in changes.items()}


def shuffled(values):
    return np.random.default_rng(0).permutation(values)
