"""Fisher's LDA by its scatter matrices, against random projections."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from reporting import BLUE, ORANGE, Report, run

import lowdim


def study(client: lowdim.Client, report: Report, small: bool, data: Path | None) -> None:
    dataset = lowdim.read(data) if data else lowdim.read(*three_classes())
    lda = client.fit("lda", dataset, extras=["scatter", "quality"])
    within, between, total = (lda[f"{s}_scatter"] for s in ("within", "between", "total"))
    report.add("Within-class scatter S_W", within)
    report.add("Between-class scatter S_B", between)
    report.add("Largest entry of S_T − S_W − S_B", np.abs(total - within - between).max())

    # The directions solve S_B w = λ S_W w, so the two matrices alone give the same answer.
    width = len(lda["eigenvalues"])
    eigenvalues = np.linalg.eigvals(np.linalg.pinv(within) @ between).real
    report.add("Eigenvalues, from the service", lda["eigenvalues"])
    report.add("Eigenvalues, from the matrices", np.sort(eigenvalues)[::-1][:width])

    params = {"n_components": width, "distribution": "gaussian"}
    projections = [
        client.fit("random_projection", dataset, extras=["quality"], seed=seed, **params)
        for seed in range(9 if small else 99)
    ]
    projections.sort(key=lambda job: job["embedding_fisher_criterion"])
    best = lda["embedding_fisher_criterion"]
    criteria = [job["embedding_fisher_criterion"] for job in projections]
    report.add("Fisher criterion, LDA", best)
    report.add("Fisher criterion, median random projection", np.median(criteria))
    report.add("Fisher criterion, best random projection", max(criteria))

    median = projections[len(projections) // 2]
    report.save("maps", lda.plot(), median.plot())
    figure = Figure(figsize=(7, 4))
    axes = figure.add_subplot(xlabel="Fisher criterion of the embedding", ylabel="Projections")
    axes.hist(criteria, bins=20, range=(0, best), color=BLUE, label="random projections")
    axes.axvline(best, color=ORANGE, linewidth=2, label="LDA")
    axes.legend()
    report.save_figure("criterion", figure)


def three_classes() -> tuple[np.ndarray, np.ndarray]:
    """50 unit normals around each of three centres."""
    centers = np.repeat([[0, 0, 0], [4, 0, 0], [2, 4, 0]], 50, axis=0)
    return centers + np.random.default_rng(42).normal(size=centers.shape), np.arange(150) // 50


if __name__ == "__main__":
    run(study, data="a table with a label column, such as iris.csv")
