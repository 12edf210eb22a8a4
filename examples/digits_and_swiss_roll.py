"""PCA, t-SNE and SNE of handwritten digits and of the Swiss roll."""

from pathlib import Path
from typing import Any

import numpy as np
from client import Lowdim, run
from scipy.io import loadmat
from sklearn.datasets import load_digits, make_swiss_roll

CLASSIC = {"schedule": "classic", "iterations": 300}


def study(lowdim: Lowdim, small: bool, mnist: Path | None, roll: Path | None) -> None:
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
    explore(lowdim, "digits", lowdim.upload(images, digits), prepare, perplexities)
    prepare = {"sample": min(most, len(points))}
    explore(lowdim, "roll", lowdim.upload(points, position), prepare, perplexities)


def explore(
    lowdim: Lowdim, name: str, dataset: str, prepare: dict[str, Any], perplexities: list[int]
) -> None:
    spectrum = lowdim.fit("pca", dataset, {})
    lowdim.report(
        f"{name}: variance shares of two components", spectrum["explained_variance_ratio"]
    )
    lowdim.save(f"{name}-scree", lowdim.plot(spectrum, "scree"))

    # The same rows for all three, so that their scores compare.
    maps = {
        method: lowdim.fit(method, dataset, params, prepare=prepare, extras=["quality"])
        for method, params in {"pca": {}, "sne": CLASSIC, "tsne": CLASSIC}.items()
    }
    for method, job in maps.items():
        lowdim.report(f"{name}: neighbours kept by {method}", job["neighbor_recall"])
    lowdim.save(
        f"{name}-maps", *(lowdim.plot(job, "embedding") for job in maps.values()), per_line=3
    )

    tsne = maps["tsne"]
    curve = dict(zip(tsne["cost_iterations"], tsne["exaggerated_costs"], strict=True))
    lowdim.report(f"{name}: cost at iterations 100, 110, 300", [curve[i] for i in (100, 110, 300)])
    lowdim.save(f"{name}-costs", lowdim.plot(tsne, "costs"))

    over = {"perplexity": perplexities}
    sweep = lowdim.job(
        "/sweeps", method="tsne", dataset=dataset, params=CLASSIC, prepare=prepare, over=over
    )
    lowdim.report(f"{name}: final cost by perplexity", [costs[-1] for costs in sweep["costs"]])
    lowdim.report(f"{name}: recommended perplexity", sweep["recommended"])
    lowdim.save(f"{name}-perplexity", lowdim.plot(sweep, "surface"), lowdim.plot(sweep, "sweep"))


if __name__ == "__main__":
    run(
        study,
        mnist="an .npz file with the images in X and the digits in y",
        roll="Isomap's swiss_roll_data.mat",
    )
