"""The decorator for Numba kernels. Only `*kernels.py` modules import it: Numba is slow to load.

A kernel with a signature is compiled (or read from the cache) when its module is imported. Kernels
are serial and release the GIL: `threads.map_blocks` runs them in parallel.
"""

import hashlib
import inspect
import os
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_BORROWING_CONFIG = threading.RLock()


def kernel(signature: Any = None, **options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with a cache that cannot go stale. Helpers of kernels need no signature."""

    def compile_function(function: Function) -> Function:
        jit = numba.njit(signature, cache=True, nogil=True, error_model="numpy", **options)
        with _BORROWING_CONFIG:
            theirs = numba.config.CACHE_DIR
            numba.config.CACHE_DIR = str(_cache_folder(Path(inspect.getfile(function)).parent))
            try:
                return cast(Function, jit(function))
            finally:
                numba.config.CACHE_DIR = theirs

    return compile_function


@cache
def _cache_folder(package: Path) -> Path:
    # Numba notices edits to a kernel's own file only, not to a helper that it calls in another.
    sources = [Path(__file__), *sorted(package.glob("*kernels.py"))]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("lowdim")) / digest[:16]
