"""PCA, t-SNE and SNE of handwritten digits and of the Swiss roll."""

from pathlib import Path
from typing import Any

import numpy as np
from reporting import Report, run
from scipy.io import loadmat
from sklearn.datasets import load_digits, make_swiss_roll

import lowdim

CLASSIC = {"schedule": "classic", "iterations": 300}


def study(
    client: lowdim.Client, report: Report, small: bool, mnist: Path | None, roll: Path | None
) -> None:
    if mnist:
        arrays = np.load(mnist)
        images, digits = arrays["X"].reshape(-1, 28, 28), arrays["y"]
    else:
        images, digits = load_digits().images, load_digits().target
    if roll:
        arrays = loadmat(roll)
        points, position = arrays["X_data"].T, arrays["Y_data"][0]
    else:
        points, position = make_swiss_roll(2000, random_state=0)

    most = 400 if small else 6000
    perplexities = [10, 30, 100] if small else list(range(10, 301, 10))
    prepare = {"sample": min(most, len(images)), "pca": 30}
    explore(client, report, "digits", lowdim.read(images, digits), prepare, perplexities)
    prepare = {"sample": min(most, len(points))}
    explore(client, report, "roll", lowdim.read(points, position), prepare, perplexities)


def explore(
    client: lowdim.Client,
    report: Report,
    name: str,
    dataset: lowdim.Source,
    prepare: dict[str, Any],
    perplexities: list[int],
) -> None:
    spectrum = client.fit("pca", dataset)
    report.add(f"{name}: variance shares of two components", spectrum["explained_variance_ratio"])
    report.save(f"{name}-scree", spectrum.plot("scree"))

    # The same rows for all three, so that their scores compare.
    maps = {
        method: client.fit(method, dataset, prepare=prepare, extras=["quality"], **params)
        for method, params in {"pca": {}, "sne": CLASSIC, "tsne": CLASSIC}.items()
    }
    for method, job in maps.items():
        report.add(f"{name}: neighbours kept by {method}", job["neighbor_recall"])
    report.save(f"{name}-maps", *(job.plot() for job in maps.values()), per_line=3)

    tsne = maps["tsne"]
    curve = dict(zip(tsne["cost_iterations"], tsne["exaggerated_costs"], strict=True))
    report.add(f"{name}: cost at iterations 100, 110, 300", [curve[i] for i in (100, 110, 300)])
    report.save(f"{name}-costs", tsne.plot("costs"))

    over = {"perplexity": perplexities}
    sweep = client.sweep("tsne", dataset, over=over, prepare=prepare, **CLASSIC)
    report.add(f"{name}: final cost by perplexity", [costs[-1] for costs in sweep["costs"]])
    report.add(f"{name}: recommended perplexity", sweep["recommended"])
    report.save(f"{name}-perplexity", sweep.plot("surface"), sweep.plot("sweep"))


if __name__ == "__main__":
    run(
        study,
        mnist="an .npz file with the images in X and the digits in y",
        roll="Isomap's swiss_roll_data.mat",
    )
