"""How much memory there is, and whether a job fits in it."""

import ctypes
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import psutil

from algorithms.core.cgroup import ControlGroups
from algorithms.core.errors import InputError

_GIVE_BACK_ABOVE_BYTES = 30_000_000


@cache
def machine_memory() -> int:
    """The bytes of memory this process may use, counting a container's limit."""
    limits = [limit for limit, _ in ControlGroups().memory_limits()]
    return min([int(psutil.virtual_memory().total), *limits])


def available_memory() -> int:
    """How much of `machine_memory` no process is using."""
    left = [limit - used for limit, used in ControlGroups().memory_limits()]
    return min([int(psutil.virtual_memory().available), *left])


def resident_bytes() -> int:
    """The memory that this process holds."""
    return int(_process(os.getpid()).memory_info().rss)


_process = cache(psutil.Process)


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


@contextmanager
def giving_memory_back() -> Iterator[None]:
    """For work after which the process is idle: if it has grown, glibc returns what it has kept."""
    before = resident_bytes()
    yield
    if resident_bytes() - before > _GIVE_BACK_ABOVE_BYTES:
        gc.collect()
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
