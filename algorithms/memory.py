"""How much memory there is, and whether a job fits in it."""

from contextlib import suppress
from pathlib import Path

import psutil

from algorithms.errors import InputError
from algorithms.plan import Plan


def machine_memory() -> int:
    """The bytes of memory this process may use, counting a container's limit."""
    total = int(psutil.virtual_memory().total)
    with suppress(OSError, ValueError):  # no cgroup, or a limit of "max"
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def check_memory(plan: Plan, memory_bytes: int) -> None:
    if plan.memory_bytes > memory_bytes:
        raise InputError(
            f"This job needs about {in_words(plan.memory_bytes)} of memory, and there is only "
            f"{in_words(memory_bytes)}. Use fewer columns with prepare.pca, or fewer rows with "
            "prepare.sample."
        )


def in_words(byte_count: float) -> str:
    return f"{byte_count / 1e9:,.1f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:,.1f} MB"
