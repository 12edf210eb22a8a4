"""Dimensionality reduction and clustering, in this process or on a lowdim service.

    result = lowdim.fit("umap", frame, prepare={"pca": 50})
    clusters = lowdim.fit("hdbscan", result, min_cluster_size=50)
    clusters.to_frame(), clusters.profile(), clusters.plot()

`fit` and `sweep` run here, and the same methods of a `Client` run on a service. Each gives a
`Result`. `read` reads data once for many fits, `load` opens a saved model, and `Estimator` is any
method as a scikit-learn estimator.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from algorithms.core.errors import InputError, Stopped
    from lowdim.client import Client
    from lowdim.data import Source, read
    from lowdim.errors import LowdimWarning, ServiceError
    from lowdim.estimator import Estimator as Estimator
    from lowdim.local import fit, load, sweep
    from lowdim.plot import Plot
    from lowdim.result import Result, SavedModel

# `Estimator` is left out, so that `from lowdim import *` needs no scikit-learn.
__all__ = [
    "Client",
    "InputError",
    "LowdimWarning",
    "Plot",
    "Result",
    "SavedModel",
    "ServiceError",
    "Source",
    "Stopped",
    "fit",
    "load",
    "read",
    "sweep",
]

# Each name is imported when it is first used, so that importing the package takes no time.
_NAMES_BY_MODULE = {
    "algorithms.core.errors": ("InputError", "Stopped"),
    "lowdim.client": ("Client",),
    "lowdim.data": ("Source", "read"),
    "lowdim.errors": ("LowdimWarning", "ServiceError"),
    "lowdim.estimator": ("Estimator",),
    "lowdim.local": ("fit", "load", "sweep"),
    "lowdim.plot": ("Plot",),
    "lowdim.result": ("Result", "SavedModel"),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'lowdim' has no attribute {name!r}")


def __dir__() -> list[str]:
    from importlib.util import find_spec

    return [*__all__, *(["Estimator"] if find_spec("sklearn") else [])]
