"""Three kinds of PCA, DRO and DRLV by reconstruction error, in 2 and in 1,000 dimensions."""

from pathlib import Path

import numpy as np
from client import Job, Lowdim, run

MODELS = {
    "buggy PCA": ("pca", {"variant": "buggy"}),
    "demeaned PCA": ("pca", {"variant": "demeaned"}),
    "normalized PCA": ("pca", {"variant": "normalized"}),
    "DRO": ("dro", {}),
    "DRLV": ("drlv", {}),
}


def study(lowdim: Lowdim, small: bool, flat: Path | None, wide: Path | None) -> None:
    random = np.random.default_rng(0)

    # A noisy line that misses the origin, which is what buggy PCA cannot follow.
    line = [6, 5.5] + random.normal(size=(50, 1)) * [1.2, -0.3] + random.normal(0, 0.1, (50, 2))
    jobs = compare(lowdim, "2-D", lowdim.upload(flat or line), 1)
    plots = [
        lowdim.plot(job, "reconstruction", title=f"{name}, error {job['reconstruction_error']:.4g}")
        for name, job in jobs.items()
    ]
    lowdim.save("lines", *plots, per_line=3)

    # 30 hidden factors under unit noise, away from the origin.
    n_rows = 150 if small else 500
    rows = random.normal(size=(n_rows, 30)) @ random.normal(size=(30, 1000))
    dataset = lowdim.upload(wide or rows + random.normal(2, 1, rows.shape))
    knee = lowdim.fit("dro", dataset, {"n_components": "knee"})
    lowdim.report("1,000-D: knee", knee["knee"])
    lowdim.save("scree", lowdim.plot(knee, "scree"))
    compare(lowdim, "1,000-D", dataset, len(knee["embedding"][0]))


def compare(lowdim: Lowdim, space: str, dataset: str, n_components: int) -> dict[str, Job]:
    jobs = {}
    for name, (method, params) in MODELS.items():
        jobs[name] = lowdim.fit(method, dataset, params | {"n_components": n_components})
        lowdim.report(f"{space}: error of {name}", jobs[name]["reconstruction_error"])
    return jobs


if __name__ == "__main__":
    run(study, flat="a table of two columns, such as data2D.csv", wide="a table of many columns")
