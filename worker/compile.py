"""Filling Numba's cache, so that no job has to wait for the compiler."""

import importlib
import os

from algorithms.catalog import METHODS


def compile_kernels() -> None:
    os.nice(10)
    load_kernels()


def load_kernels() -> None:
    for method in METHODS.values():
        for module in method.kernels:
            importlib.import_module(module)
