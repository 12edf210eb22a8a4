"""The decorator for Numba kernels. Only `*kernels.py` modules import it: Numba is slow to load.

A kernel with a signature is compiled (or read from the cache) when its module is imported. Kernels
are serial and release the GIL: `threads.map_blocks` runs them in parallel.
"""

import fcntl
import hashlib
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic
from platformdirs import user_cache_path

_FEATURES = numba.config.CPU_FEATURES  # empty for NUMBA_CPU_NAME=generic; None for this processor
WIDE_SIMD = "+avx512f" in (get_host_cpu_features() if _FEATURES is None else _FEATURES)
"""Whether the target has 32 registers of 16 lanes, so that a kernel may hold twice the sums."""

_KERNEL_IMPORT = re.compile(r"^from ([\w.]+_kernels) import", re.MULTILINE)
_BORROWING_CONFIG = threading.Lock()


def kernel[Function: Callable[..., Any]](
    signature: Any = None, **options: Any
) -> Callable[[Function], Function]:
    """`numba.njit` with a cache that cannot go stale.

    A helper of kernels needs no signature. It is cached only as part of its callers, since they
    hold the locks of their own folders and not of its.
    """

    def compile_function(function: Function) -> Function:
        jit = numba.njit(
            signature, cache=signature is not None, nogil=True, error_model="numpy", **options
        )
        with _caching_in(_cache_folder(function.__module__)):
            return cast(Function, jit(function))

    return compile_function


def is_cached(module: str) -> bool:
    """Whether some kernel of that module has been compiled from its present source."""
    return any(_cache_folder(module).glob("*/*.nbi"))


def element_address(
    context: Any, builder: Any, kinds: Any, values: Any, pointee: Any, extent: tuple[int, ...]
) -> Any:
    """Of `array[index]`, where those are the first two arguments and the index is a tuple.

    `extent` is how many elements will be touched along the last axes, for `check_bounds`.
    """
    array = context.make_array(kinds[0])(context, builder, values[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
    ]
    for axis, count in enumerate(extent, len(index) - len(extent)):
        check_bounds(context, builder, array, axis, index[axis], count)
    pointer = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(pointer, pointee.as_pointer())


def check_bounds(context: Any, builder: Any, array: Any, axis: int, first: Any, count: int) -> None:
    """Under NUMBA_BOUNDSCHECK=1, raise `IndexError` unless that many indices are in the axis."""
    if context.enable_boundscheck:
        length = builder.extract_value(array.shape, axis)
        for index in (first, builder.add(first, first.type(count - 1)))[:count]:
            cgutils.do_boundscheck(context, builder, index, length, axis)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start reading `array[index]` into the cache. Harmless past the end of the array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = element_address(context, builder, signature.args, values, ir.IntType(8), ())
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])  # to read, to keep, as data

    return types.void(array, index), generate


@contextmanager
def _caching_in(folder: Path) -> Iterator[None]:
    """One writer at a time: Numba's index has no lock, and the next can read what this compiled."""
    with _BORROWING_CONFIG, ExitStack() as stack:
        with suppress(OSError):  # Numba then looks for a folder that it can write to
            folder.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context((folder / "lock").open("w")), fcntl.LOCK_EX)
        stack.callback(setattr, numba.config, "CACHE_DIR", numba.config.CACHE_DIR)
        numba.config.CACHE_DIR = str(folder)
        yield


@cache
def _cache_folder(module: str) -> Path:
    """Named after all that the machine code depends on. Numba itself notices edits to a kernel's
    own file only: not to a helper in another, nor to the constants that it was compiled with."""
    source = _source(module)
    settings = f"{WIDE_SIMD and 'WIDE_SIMD' in source} {numba.config.BOUNDSCHECK}"
    digest = hashlib.sha256((settings + _source(__name__) + source).encode()).hexdigest()
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("lowdim")) / digest[:16]


def _source(module: str) -> str:
    """A module's text, followed by that of the kernel modules that it imports from."""
    text = Path(getattr(find_spec(module), "origin", "")).read_text(encoding="utf-8")
    return text + "".join(map(_source, _KERNEL_IMPORT.findall(text)))
