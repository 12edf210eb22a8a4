"""How much memory there is, and whether a job fits in it."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import psutil

from algorithms.core.errors import InputError


def machine_memory() -> int:
    """The bytes of memory this process may use, counting a container's limit."""
    total = int(psutil.virtual_memory().total)
    with suppress(OSError, ValueError):  # no cgroup, or a limit of "max"
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def check_memory(needed_bytes: float, memory_bytes: int) -> None:
    if needed_bytes > memory_bytes:
        raise InputError(
            f"This job needs about {in_words(needed_bytes)} of memory, and there is only "
            f"{in_words(memory_bytes)}. Use fewer columns with prepare.pca, or fewer rows with "
            "prepare.sample."
        )


def in_words(byte_count: float) -> str:
    return f"{byte_count / 1e9:,.1f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:,.1f} MB"


@cache
def keep_freed_blocks() -> None:
    """Stop glibc from handing each freed block back, to be faulted in again for the next one.

    It keeps blocks up to the largest size that it has once freed. This one is never touched.
    """
    np.empty(30 << 20, np.uint8)
