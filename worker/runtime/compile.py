"""Filling Numba's cache, so that no job has to wait for the compiler."""

import importlib
import os
from typing import Any

from algorithms.catalog import METHODS
from algorithms.operations.catalog import OPERATIONS

_DECLARATIONS: list[Any] = [*METHODS.values(), *OPERATIONS.values()]
KERNEL_MODULES = [module for each in _DECLARATIONS for module in each.kernels]


def compile_kernels() -> None:
    os.nice(10)
    for module in KERNEL_MODULES:
        importlib.import_module(module)
    os._exit(0)  # the cache is written, and tearing the compiler down takes half a second
