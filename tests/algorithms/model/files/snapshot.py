"""A saved model of every method, with what it made of some new rows.

`python -m tests.algorithms.model.files.snapshot` writes the file of the current format. A released
version's file is never rewritten.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from algorithms import METHODS, fit
from algorithms.model.file import FORMAT_VERSION, dump_model

FOLDER = Path(__file__).parent
_CLASSES = np.arange(24) % 3
_COUNTS = np.random.default_rng(0).poisson(3 + 30 * np.eye(4)[_CLASSES])
ROWS = pd.DataFrame(_COUNTS, columns=list("wxyz"))
NEW_ROWS = ROWS[:3] + 0.5


def read(version):
    with np.load(FOLDER / f"version-{version}.npz") as saved:
        names = [name for name in saved if not name.endswith(" gives")]
        return {name: (saved[name].tobytes(), saved[f"{name} gives"]) for name in names}


def _solutions():
    for method in METHODS.values():
        small = {"hidden": [3]} if "hidden" in method.params.model_fields else {}
        if method.transform:
            yield method.name, fit(method.name, ROWS, _CLASSES, **method.example | small)
    steps = {"missing": "mean", "normalize": "total", "log1p": True, "standardize": True, "pca": 3}
    yield "a chain", fit("kmeans", fit("pca", ROWS, prepare=steps), n_clusters=3)
    chosen = {"columns": ["z", "x", "w"], "top_variable": 2, "normalize": "total"}
    yield "chosen columns", fit("pca", ROWS, prepare=chosen)


def save():
    arrays = {}
    for name, solution in _solutions():
        arrays[name] = np.frombuffer(dump_model(solution.run.model), np.uint8)
        arrays[f"{name} gives"] = solution.transform(NEW_ROWS)
    np.savez_compressed(FOLDER / f"version-{FORMAT_VERSION}.npz", **arrays)


if __name__ == "__main__":
    save()
