"""Parallel work whose bytes do not depend on the number of threads.

BLAS always runs on one thread. Work is cut into blocks by shape alone, the blocks are shared among
Python threads (NumPy and our kernels release the GIL), and results are combined in block order.
"""

import ctypes
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, reduce
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec
from numbers import Integral
from operator import iadd
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController

from algorithms.core.cgroup import ControlGroups
from algorithms.core.errors import InputError
from algorithms.core.memory import keep_freed_blocks

# One by default, so that a block that maps blocks of its own runs them in place.
_thread_count: ContextVar[int] = ContextVar("thread_count", default=1)


@cache
def available_cores() -> int:
    """The cores this process may use, counting a container's CPU quota."""
    return max(1, round(min([os.process_cpu_count() or 1, *ControlGroups().core_limits()])))


class _BlasLimit:
    """Holds BLAS to one thread while any run lasts. The setting belongs to the whole process."""

    def __init__(self) -> None:
        self._lock, self._runs = threading.Lock(), 0
        self._before: list[int] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._runs:
                self._before = [library.num_threads for library in _blas_libraries()]
                self._set([1] * len(self._before))
            self._runs += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._runs -= 1
            if not self._runs:
                self._set(self._before)

    def _set(self, counts: list[int]) -> None:
        if all(count == 1 for count in self._before):  # as in a worker, for every small job
            return
        # threadpoolctl heeds only the thread that last set a limit, and the run that ends last
        # need not be on the thread of the one that began first.
        OpenBLASController.clear_controlling_thread(force=True)
        for library, count in zip(_blas_libraries(), counts, strict=True):
            library.set_num_threads(count)
        OpenBLASController.clear_controlling_thread()


_one_blas_thread = _BlasLimit()


@contextmanager
def using_threads(count: int | None = None) -> Iterator[None]:
    """Share blocks among `count` threads (by default, all cores) and hold BLAS to one."""
    if count is not None and (not isinstance(count, Integral) or count < 0):
        raise InputError(
            f"threads is {count!r}; give a positive whole number, or None for all cores."
        )
    keep_freed_blocks()
    token = _thread_count.set(int(count or available_cores()))
    try:
        with _one_blas_thread:
            yield
    finally:
        _thread_count.reset(token)


def thread_count() -> int:
    return _thread_count.get()


def split(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into the fewest nearly equal slices of at most `size`."""
    return _cut(length, -(-length // max(1, size)))


def even_split(length: int, size: int) -> list[slice]:
    """Ranges of at most `size`, in a number that 2, 4 or 8 threads can share evenly."""
    count = max(1, -(-length // size))
    count += -count % min(8, 1 << (count - 1).bit_length())
    return _cut(length, min(count, length))


def _cut(length: int, count: int) -> list[slice]:
    count = max(1, count)
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def map_blocks[Block, Value](
    work: Callable[[Block], Value], blocks: Sequence[Block]
) -> list[Value]:
    """`[work(block) for block in blocks]`, in parallel."""
    helpers = min(thread_count(), len(blocks)) - 1
    if helpers < 1:
        return [work(block) for block in blocks]
    results: list[Any] = [None] * len(blocks)
    waiting = deque(enumerate(blocks))

    def drain() -> None:
        try:
            while True:
                try:
                    index, block = waiting.popleft()
                except IndexError:
                    return
                results[index] = work(block)
        finally:
            waiting.clear()  # after an error, the other threads stop too

    pool = _pool(thread_count() - 1)
    futures: list[Future[None]] = [pool.submit(drain) for _ in range(helpers)]
    token = _thread_count.set(1)
    try:
        drain()
    finally:
        _thread_count.reset(token)
        started = [future for future in futures if not future.cancel()]
        wait(started)
    for future in started:
        future.result()
    return results


def sum_blocks[Block](work: Callable[[Block], Any], blocks: Sequence[Block]) -> Any:
    """The sum of `work` over the blocks, in their order, holding only a few terms at a time."""
    size = 4 * thread_count()
    waves = [blocks[start : start + size] for start in range(0, len(blocks), size)]
    return reduce(iadd, (term for wave in waves for term in map_blocks(work, wave)))


@cache
def _blas_libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="lowdim")


def _load_scipys_blas() -> None:
    """A run may import `scipy.linalg` halfway, when it is too late to limit the BLAS it brings.

    That import takes over 0.1 s, so only an extension that links the library is loaded here.
    """
    folders = getattr(find_spec("scipy.linalg"), "submodule_search_locations", [])
    if extension := PathFinder.find_spec("cython_blas", folders):
        ctypes.CDLL(extension.origin)
    else:
        import_module("scipy.linalg")


_load_scipys_blas()
os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
