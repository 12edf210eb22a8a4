"""PCA, factor analysis, kernel PCA and an autoencoder on curved data, applied to held-out rows."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure
from reporting import BLUE, Report, run
from sklearn.neighbors import KNeighborsRegressor

import lowdim

MODELS = {
    "PCA": ("pca", {}),
    "factor analysis": ("factor_analysis", {}),
    "kernel PCA": ("kernel_pca", {"gamma": 1}),
    "autoencoder": ("autoencoder", {}),
}
RANDOM = np.random.default_rng(0)

Sample = tuple[np.ndarray, np.ndarray]
"""Rows, and the one hidden number that matters about each."""


def study(client: lowdim.Client, report: Report, small: bool) -> None:
    compare(client, report, horseshoe, "Angle", 400 if small else 2000)
    compare(client, report, rings, "Radius", 400 if small else 2000)


def compare(
    client: lowdim.Client, report: Report, shape: Callable[[int], Sample], hidden: str, n_rows: int
) -> None:
    """Reduce each row to one number, and see how much of the hidden one that tells."""
    (training, known), (held_out, truth) = shape(n_rows), shape(200)

    figure, plots = Figure(figsize=(9, 7), layout="constrained"), []
    for place, (name, (method, params)) in enumerate(MODELS.items(), 1):
        model = client.fit(method, training, n_components=1, **params)
        placed = model.apply(held_out)
        reader = KNeighborsRegressor(10).fit(model["embedding"], known)
        recovered = reader.score(placed["embedding"], truth)
        report.add(f"{shape.__name__}: R² of {hidden.lower()} from {name}", recovered)
        axes = figure.add_subplot(2, 2, place, xlabel=hidden, ylabel="Code of a held-out row")
        axes.scatter(truth, placed["embedding"], s=10, color=BLUE)
        axes.set_title(f"{name}, R² = {recovered:.2f}")

        if "reconstruction" in placed.plots:  # kernel PCA cannot map back
            decoded = model.reconstruct(placed["embedding"])
            error = np.sum((decoded - held_out) ** 2, axis=1).mean()
            report.add(f"{shape.__name__}: held-out error of {name}", error)
            plots.append(placed.plot("reconstruction", axes=(1, 2), title=name))
    report.save_figure(f"{shape.__name__}-codes", figure)
    report.save(f"{shape.__name__}-reconstructions", *plots, per_line=1)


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
