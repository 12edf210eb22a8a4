"""k-means against a Gaussian mixture, as three Gaussians spread into each other."""

import numpy as np
from matplotlib.figure import Figure
from reporting import BLUE, ORANGE, Report, run

import lowdim

SIGMAS = [0.5, 1, 2, 4, 8]
MEANS = [(-1, -1), (1, -1), (0, 1)]
COVARIANCES = np.array([[[2, 0.5], [0.5, 1]], [[1, -0.5], [-0.5, 2]], [[1, 0], [0, 2]]])
METHODS = {"kmeans": "k-means", "gmm": "GMM"}
SCORES = {"objective": "k-means objective", "accuracy": "Accuracy"}


def study(client: lowdim.Client, report: Report, small: bool) -> None:
    random = np.random.default_rng(0)
    n_draws = 2 if small else 10  # one draw of 300 points says little about accuracy
    jobs = {method: [] for method in METHODS}
    for sigma in SIGMAS:
        datasets = [lowdim.read(*draw(sigma, random)) for _ in range(n_draws)]
        for method in METHODS:
            jobs[method].append([client.fit(method, each, n_clusters=3) for each in datasets])

    report.add("σ", SIGMAS)
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(f"Mean and range over {n_draws} draws")
    for axes, (score, meaning) in zip(figure.subplots(1, 2), SCORES.items(), strict=True):
        for method, color, line in zip(METHODS, (BLUE, ORANGE), ("o-", "s--"), strict=True):
            scores = np.array([[job[score] for job in draws] for draws in jobs[method]])
            report.add(f"Mean {score}, {METHODS[method]}", scores.mean(axis=1))
            axes.plot(SIGMAS, scores.mean(axis=1), line, color=color, label=METHODS[method])
            axes.fill_between(SIGMAS, scores.min(axis=1), scores.max(axis=1), fc=color, alpha=0.15)
        axes.set(xlabel="σ", ylabel=meaning)
        axes.set_xticks(SIGMAS, map(str, SIGMAS))
        axes.legend()
    report.save_figure("scores", figure)

    maps = [
        jobs[method][index][0].plot(title=f"{title}, σ = {SIGMAS[index]}")
        for index in (0, -1)
        for method, title in METHODS.items()
    ]
    report.save("clusters", *maps)


def draw(sigma: float, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """100 points from each Gaussian, and which one each came from."""
    parts = [
        random.multivariate_normal(mean, sigma * covariance, 100)
        for mean, covariance in zip(MEANS, COVARIANCES, strict=True)
    ]
    return np.concatenate(parts), np.arange(300) // 100


if __name__ == "__main__":
    run(study)
