"""Dimensionality reduction and clustering: arrays in, arrays out. Start from `fit`."""

from algorithms.catalog import METHODS
from algorithms.errors import InputError, Stopped
from algorithms.notebook import Solution, fit
from algorithms.table import Table

__all__ = ["METHODS", "InputError", "Solution", "Stopped", "Table", "fit"]
