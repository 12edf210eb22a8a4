"""PCA, factor analysis, kernel PCA and an autoencoder on curved data, applied to held-out rows."""

from collections.abc import Callable

import numpy as np
from client import BLUE, Lowdim, run
from matplotlib.figure import Figure
from sklearn.neighbors import KNeighborsRegressor

MODELS = {
    "PCA": ("pca", {}),
    "factor analysis": ("factor_analysis", {}),
    "kernel PCA": ("kernel_pca", {"gamma": 1}),
    "autoencoder": ("autoencoder", {}),
}
RANDOM = np.random.default_rng(0)

Sample = tuple[np.ndarray, np.ndarray]
"""Rows, and the one hidden number that matters about each."""


def study(lowdim: Lowdim, small: bool) -> None:
    compare(lowdim, horseshoe, "Angle", 400 if small else 2000)
    compare(lowdim, rings, "Radius", 400 if small else 2000)


def compare(lowdim: Lowdim, shape: Callable[[int], Sample], hidden: str, n_rows: int) -> None:
    """Reduce each row to one number, and see how much of the hidden one that tells."""
    (training, known), (held_out, truth) = shape(n_rows), shape(200)
    old, new = lowdim.upload(training), lowdim.upload(held_out)
    methods = lowdim.call("GET", "/methods").json()["items"]
    maps_back = {each["name"] for each in methods if "reconstruct" in each["operations"]}

    figure, plots = Figure(figsize=(9, 7), layout="constrained"), []
    for place, (name, (method, params)) in enumerate(MODELS.items(), 1):
        model = lowdim.fit(method, old, params | {"n_components": 1})
        placed = lowdim.job(f"/jobs/{model['id']}/transform", dataset=new)
        reader = KNeighborsRegressor(10).fit(model["embedding"], known)
        recovered = reader.score(placed["embedding"], truth)
        lowdim.report(f"{shape.__name__}: R² of {hidden.lower()} from {name}", recovered)
        axes = figure.add_subplot(2, 2, place, xlabel=hidden, ylabel="Code of a held-out row")
        axes.scatter(truth, placed["embedding"], s=10, color=BLUE)
        axes.set_title(f"{name}, R² = {recovered:.2f}")

        if method in maps_back:
            decoded = lowdim.job(f"/jobs/{model['id']}/reconstruct", embedding=placed["embedding"])
            error = np.sum((decoded["reconstruction"] - held_out) ** 2, axis=1).mean()
            lowdim.report(f"{shape.__name__}: held-out error of {name}", error)
            plots.append(lowdim.plot(placed, "reconstruction", axes="1,2", title=name))
    lowdim.save_figure(f"{shape.__name__}-codes", figure)
    lowdim.save(f"{shape.__name__}-reconstructions", *plots, per_line=1)


def horseshoe(n_rows: int) -> Sample:
    angle = RANDOM.uniform(-2.6, 2.6, n_rows)
    return sense(np.ones(n_rows), angle), angle


def rings(n_rows: int) -> Sample:
    radius = RANDOM.choice([0.3, 1.0], n_rows) + RANDOM.normal(0, 0.03, n_rows)
    return sense(radius, RANDOM.uniform(-np.pi, np.pi, n_rows)), radius


def sense(radius: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Points of the plane, as six noisy sensors see them from different directions."""
    readings = radius[:, None] * np.cos(angle[:, None] - np.radians([90, 0, 30, 60, 120, 150]))
    return readings + RANDOM.normal(0, 0.05, readings.shape)


if __name__ == "__main__":
    run(study)
