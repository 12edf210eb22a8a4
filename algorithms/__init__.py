"""Dimensionality reduction and clustering: arrays in, arrays out. Start from `fit`."""

from algorithms.catalog import METHODS
from algorithms.core.errors import InputError, Stopped
from algorithms.data.table import Table
from algorithms.solution import Solution, fit

__all__ = ["METHODS", "InputError", "Solution", "Stopped", "Table", "fit"]
