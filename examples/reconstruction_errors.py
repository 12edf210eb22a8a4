"""Three kinds of PCA, DRO and DRLV by reconstruction error, in 2 and in 1,000 dimensions."""

from pathlib import Path

import numpy as np
from reporting import Report, run

import lowdim

MODELS = {
    "buggy PCA": ("pca", {"variant": "buggy"}),
    "demeaned PCA": ("pca", {"variant": "demeaned"}),
    "normalized PCA": ("pca", {"variant": "normalized"}),
    "DRO": ("dro", {}),
    "DRLV": ("drlv", {}),
}


def study(
    client: lowdim.Client, report: Report, small: bool, flat: Path | None, wide: Path | None
) -> None:
    random = np.random.default_rng(0)

    # A noisy line that misses the origin, which is what buggy PCA cannot follow.
    line = [6, 5.5] + random.normal(size=(50, 1)) * [1.2, -0.3] + random.normal(0, 0.1, (50, 2))
    jobs = compare(client, report, "2-D", lowdim.read(flat or line), 1)
    plots = [
        job.plot("reconstruction", title=f"{name}, error {job['reconstruction_error']:.4g}")
        for name, job in jobs.items()
    ]
    report.save("lines", *plots, per_line=3)

    # 30 hidden factors under unit noise, away from the origin.
    n_rows = 150 if small else 500
    rows = random.normal(size=(n_rows, 30)) @ random.normal(size=(30, 1000))
    dataset = lowdim.read(wide or rows + random.normal(2, 1, rows.shape))
    knee = client.fit("dro", dataset, n_components="knee")
    report.add("1,000-D: knee", knee["knee"])
    report.save("scree", knee.plot("scree"))
    compare(client, report, "1,000-D", dataset, knee["embedding"].shape[1])


def compare(
    client: lowdim.Client, report: Report, space: str, dataset: lowdim.Source, n_components: int
) -> dict[str, lowdim.Result]:
    jobs = {}
    for name, (method, params) in MODELS.items():
        jobs[name] = client.fit(method, dataset, n_components=n_components, **params)
        report.add(f"{space}: error of {name}", jobs[name]["reconstruction_error"])
    return jobs


if __name__ == "__main__":
    run(study, flat="a table of two columns, such as data2D.csv", wide="a table of many columns")
