"""Runs every kernel with the argument `wide`, and with `narrow` those that then differ.

The kernels' vector code is generic, so either width runs on any processor.
"""

import importlib
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numba.extending import is_jitted
from scipy import sparse

from algorithms import METHODS, fit
from algorithms.numerics import jit
from algorithms.operations.catalog import OPERATIONS
from algorithms.solution import operate

VARIANTS = {
    "tsne": [{"iterations": 12, "n_components": width} for width in (1, 2, 3)],
    "umap": [{"iterations": 12, "n_components": width, "n_neighbors": 18} for width in (1, 2, 5)],
    "sne": [{"iterations": 2}],
    "kmeans": [{"n_clusters": count, "restarts": 1, "max_iterations": 5} for count in (3, 17)],
    "gmm": [{"covariance": kind, "max_iterations": 3} for kind in ("full", "diag")],
    "hierarchical": [{"linkage": linkage} for linkage in ("ward", "single", "average")],
}
"""Parameters that reach a method's other kernels, or only keep it short."""


def inputs():
    """Of sizes that fill no lane, panel or block, on both sides of where searches change."""
    random = np.random.default_rng(0)
    for n_rows, n_columns in ((19, 1), (67, 37), (3101, 3)):
        yield random.normal(size=(n_rows, n_columns)) + 4 * (np.arange(n_rows) % 3)[:, None]
    yield random.normal(size=(131, 5)) + 1e9 * (np.arange(131) % 2)[:, None]  # needs float64
    yield sparse.csr_array(random.poisson(0.3, (83, 21)).astype(float))  # has ties


def watch_kernels():
    """The set of the kernels that nothing has called yet, which shrinks as they are called."""
    declared = [name for each in (*METHODS.values(), *OPERATIONS.values()) for name in each.kernels]
    kernels = {
        (module, name): value
        for module in map(importlib.import_module, declared)
        for name, value in vars(module).items()
        if is_jitted(value) and value.__module__ == module.__name__
    }
    helpers = {name for each in kernels.values() for name in each.py_func.__code__.co_names}
    uncalled = {key for key in kernels if key[1] not in helpers}

    def watched(key):
        return lambda *arguments: (uncalled.discard(key), kernels[key](*arguments))[1]

    for key in uncalled:
        setattr(*key, watched(key))
    return uncalled


def assert_lanes_are_checked():
    from algorithms.methods.manifold.tsne.affinity_kernels import calibrate

    try:
        calibrate(np.ones((2, 15), np.float32), 3.0)
    except IndexError:
        return
    sys.exit("A load of sixteen lanes from a row of fifteen went unnoticed.")


def depending_on_width():
    """For each module that differs between the widths, the method that is quickest to compile."""
    chosen = {}
    for method in sorted(METHODS.values(), key=lambda each: len(each.kernels)):
        for module in method.kernels:
            if "WIDE_SIMD" in Path(find_spec(module).origin).read_text():
                chosen.setdefault(module, method)
    return list({each.name: each for each in chosen.values()}.values())


def exercise(method, rows):
    for params in VARIANTS.get(method.name, [{}]):
        result = fit(method.name, rows, threads=1, **method.example | params)
        if method.transform:
            result.transform(rows[:5] * 1.1)
        if method.name == "kmeans":
            operate(result.run, "profile", result.run, 1)


def search_by_sketch():
    from algorithms.neighbors import sketch

    sketch._LEAST_ROWS, random = 0, np.random.default_rng(0)
    fit("neighbors", random.normal(size=(2003, 3)) @ random.normal(size=(3, 259)), threads=1)


def search_by_postings():
    rows = sparse.random_array((83, 211), density=0.02, rng=0, format="csr")
    fit("neighbors", rows[np.arange(100) % 83], threads=1).transform(rows[:5])


def use_landmarks():
    from algorithms.methods.linear import kernel_pca

    kernel_pca.EXACT_ROWS, kernel_pca.LANDMARKS = 100, 53
    fit("kernel_pca", np.random.default_rng(0).normal(size=(131, 5)), threads=1)


def main(width):
    jit.WIDE_SIMD = is_wide = width == "wide"
    # Kernel PCA reaches its kernel only with landmarks, and rightly refuses the far rows.
    compiled = [each for each in METHODS.values() if each.kernels and each.name != "kernel_pca"]
    methods = compiled if is_wide else depending_on_width()
    if is_wide:
        uncalled = watch_kernels()
        assert_lanes_are_checked()
        search_by_sketch()
        search_by_postings()
        use_landmarks()
    for rows in inputs():
        for method in methods:
            if method.name != "sne" or rows.shape[0] < 1000:
                exercise(method, rows)
    if is_wide and uncalled:
        sys.exit(f"No input reached {sorted(name for _, name in uncalled)}; add one that does.")


if __name__ == "__main__":
    main(sys.argv[1])
