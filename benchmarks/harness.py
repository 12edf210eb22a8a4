"""What a benchmark row is, and how one contender is measured."""

import importlib
import pkgutil
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import psutil

import benchmarks.rows

OURS = "lowdim"
cleanup = ExitStack()
"""Undoes what a row's `load` set up, once its contender has been measured."""


@dataclass(frozen=True)
class Row:
    name: str
    """Selects the row on the command line."""
    title: str
    target: float
    """How many times faster than the fastest peer lowdim aims to be."""
    load: Callable[[], Any]
    """Makes the input, untimed."""
    contenders: Mapping[str, Callable[[Any], Any]]
    """`OURS` and the peers. Each imports its library inside, so a missing peer is only skipped."""
    quality: Callable[[Any, Any], dict[str, float]]
    """Judges a contender's output from outside, given the input and that output."""
    repeats: int = 3
    """The best of this many runs counts. A slow contender gets two, since its first may compile."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int
    """Above what the process held before the run."""
    quality: dict[str, float]


class MemoryWatch:
    """Samples how much memory some processes hold together."""

    def __init__(self, processes: list[psutil.Process]) -> None:
        self._processes, self._done = processes, threading.Event()
        self._base = self._peak = self._held()
        threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> int:
        """The most bytes seen above the first sample."""
        self._done.set()
        return self._peak - self._base

    def _watch(self) -> None:
        while not self._done.wait(0.02):
            self._peak = max(self._peak, self._held())

    def _held(self) -> int:
        held = 0
        for process in self._processes:
            with suppress(psutil.NoSuchProcess):
                held += process.memory_info().rss
        return held


def all_rows() -> dict[str, Row]:
    modules = pkgutil.iter_modules(benchmarks.rows.__path__, "benchmarks.rows.")
    return {row.name: row for each in modules for row in importlib.import_module(each.name).ROWS}


def measure(name: str, contender: str) -> Measurement:
    with cleanup:
        return _measure(all_rows()[name], contender)


def _measure(row: Row, contender: str) -> Measurement:
    data, memory = row.load(), MemoryWatch([psutil.Process()])
    times: list[float] = []
    while len(times) < row.repeats and (len(times) < 2 or min(times) < 10):
        output = None  # so that two outputs are never held at once
        start = time.perf_counter()
        output = row.contenders[contender](data)
        times.append(time.perf_counter() - start)
    return Measurement(min(times), memory.stop(), row.quality(data, output))
