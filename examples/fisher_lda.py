"""Fisher's LDA by its scatter matrices, against random projections."""

from pathlib import Path

import numpy as np
from client import BLUE, ORANGE, Lowdim, run
from matplotlib.figure import Figure


def study(lowdim: Lowdim, small: bool, data: Path | None) -> None:
    dataset = lowdim.upload(data) if data else lowdim.upload(*three_classes())
    lda = lowdim.fit("lda", dataset, {}, extras=["scatter", "quality"])
    within, between, total = (np.array(lda[f"{s}_scatter"]) for s in ("within", "between", "total"))
    lowdim.report("Within-class scatter S_W", within)
    lowdim.report("Between-class scatter S_B", between)
    lowdim.report("Largest entry of S_T − S_W − S_B", np.abs(total - within - between).max())

    # The directions solve S_B w = λ S_W w, so the two matrices alone give the same answer.
    width = len(lda["eigenvalues"])
    eigenvalues = np.linalg.eigvals(np.linalg.pinv(within) @ between).real
    lowdim.report("Eigenvalues, from the service", lda["eigenvalues"])
    lowdim.report("Eigenvalues, from the matrices", np.sort(eigenvalues)[::-1][:width])

    params = {"n_components": width, "distribution": "gaussian"}
    projections = [
        lowdim.fit("random_projection", dataset, params, extras=["quality"], seed=seed)
        for seed in range(9 if small else 99)
    ]
    projections.sort(key=lambda job: job["embedding_fisher_criterion"])
    best = lda["embedding_fisher_criterion"]
    criteria = [job["embedding_fisher_criterion"] for job in projections]
    lowdim.report("Fisher criterion, LDA", best)
    lowdim.report("Fisher criterion, median random projection", np.median(criteria))
    lowdim.report("Fisher criterion, best random projection", max(criteria))

    median = projections[len(projections) // 2]
    lowdim.save("maps", lowdim.plot(lda, "embedding"), lowdim.plot(median, "embedding"))
    figure = Figure(figsize=(7, 4))
    axes = figure.add_subplot(xlabel="Fisher criterion of the embedding", ylabel="Projections")
    axes.hist(criteria, bins=20, range=(0, best), color=BLUE, label="random projections")
    axes.axvline(best, color=ORANGE, linewidth=2, label="LDA")
    axes.legend()
    lowdim.save_figure("criterion", figure)


def three_classes() -> tuple[np.ndarray, np.ndarray]:
    """50 unit normals around each of three centres."""
    centers = np.repeat([[0, 0, 0], [4, 0, 0], [2, 4, 0]], 50, axis=0)
    return centers + np.random.default_rng(42).normal(size=centers.shape), np.arange(150) // 50


if __name__ == "__main__":
    run(study, data="a table with a label column, such as iris.csv")
