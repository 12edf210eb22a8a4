"""Dimensionality reduction and clustering. Start from `fit`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from algorithms.core.errors import InputError, Stopped
    from lowdim.local import Result, SavedModel, fit, load

__all__ = ["InputError", "Result", "SavedModel", "Stopped", "fit", "load"]

# Each name is imported when it is first used, so that importing the package takes no time.
_MODULES = {"InputError": "algorithms.core.errors", "Stopped": "algorithms.core.errors"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'lowdim' has no attribute {name!r}")
    return getattr(import_module(_MODULES.get(name, "lowdim.local")), name)


def __dir__() -> list[str]:
    return __all__
