import platform

import numpy as np
import pytest

from algorithms import InputError, fit
from algorithms.core.memory import giving_memory_back, keep_freed_blocks, resident_bytes


def test_a_fit_that_cannot_fit_in_memory_is_refused_before_it_starts():
    rows = np.random.default_rng(0).normal(size=(4, 500_000))
    with pytest.raises(InputError, match=r"GB of memory.*prepare\.pca"):
        fit("gmm", rows, n_clusters=2)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is asked")
def test_freed_memory_goes_back_to_the_system_even_from_under_what_is_kept():
    keep_freed_blocks()
    before = resident_bytes()
    with giving_memory_back():
        blocks = [np.ones(1 << 17) for _ in range(200)]
        del blocks[:-1]
    assert resident_bytes() < before + 50_000_000
