"""Filling Numba's cache, so that no job has to wait for the compiler."""

import importlib
import os

from algorithms.catalog import METHODS

KERNEL_MODULES = [module for method in METHODS.values() for module in method.kernels]


def compile_kernels() -> None:
    os.nice(10)
    for module in KERNEL_MODULES:
        importlib.import_module(module)
