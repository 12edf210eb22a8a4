"""Compiling kernels on two cores. Numba compiles on one, so this takes a second process."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from algorithms.core.threads import available_cores


@contextmanager
def compiling_ahead(modules: Sequence[str]) -> Iterator[None]:
    """While this process imports kernel modules from the first on, fill the cache from the last."""
    waiting = [module for module in dict.fromkeys(modules) if module not in sys.modules]
    if len(waiting) > 1 and available_cores() > 1:
        from algorithms.numerics.jit import is_cached  # loads Numba, as those modules will

        waiting = [module for module in waiting if not is_cached(module)]
    if len(waiting) < 2 or available_cores() < 2:
        yield
        return
    command = [sys.executable, "-P", "-c", f"import {', '.join(reversed(waiting))}"]
    # Whatever stops it will be met again, and reported, by this process's own import.
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as compiler:
        try:
            yield
        finally:
            compiler.kill()
