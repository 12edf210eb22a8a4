"""PCA ignores rotations, decodes shuffled pictures, and can lose to a random projection."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from reporting import BLUE, ORANGE, Report, run
from scipy.stats import ortho_group
from sklearn.datasets import load_digits

import lowdim


def study(client: lowdim.Client, report: Report, small: bool, smileys: Path | None) -> None:
    random = np.random.default_rng(0)
    rotate(client, report, random)
    if smileys:
        pictures = np.loadtxt(smileys, delimiter=",")
        decode_shuffled(client, report, random, pictures, "105x105")
    else:
        decode_shuffled(client, report, random, load_digits().data[: 200 if small else None], "8x8")
    lose_to_chance(client, report, random, n_seeds=5 if small else 50)


def rotate(client: lowdim.Client, report: Report, random: np.random.Generator) -> None:
    """A rotation turns the components with the data, so the codes keep all but their signs."""
    groups = np.arange(150) // 50
    rows = random.normal(0, 2, (3, 10))[groups] + random.normal(size=(150, 10))
    rotated = rows @ ortho_group.rvs(10, random_state=random)
    before, after = (client.fit("pca", each, groups) for each in (rows, rotated))
    first, second = before["embedding"], after["embedding"]
    signs = np.sign(np.sum(first * second, axis=0))
    report.add("Rotation: largest change of a code", np.abs(first - second * signs).max())
    report.save(
        "rotation",
        before.plot(title="PCA of the rows"),
        after.plot(title="PCA of the rotated rows"),
    )


def decode_shuffled(
    client: lowdim.Client,
    report: Report,
    random: np.random.Generator,
    pictures: np.ndarray,
    shape: str,
) -> None:
    """Shuffling pixels is a rotation too, so a model of the true pictures decodes their codes."""
    shuffled = random.permutation(pictures, axis=1)
    scrambled = client.fit("pca", shuffled, n_components=20)
    report.save("shuffled", scrambled.plot("images", title="Shuffled pixels", shape=shape))

    # The encoder sees only shuffled pictures, and its SVD chooses signs as it likes.
    left, lengths, _ = np.linalg.svd(shuffled - shuffled.mean(axis=0), full_matrices=False)
    codes = (left * lengths)[:, :20]
    decoder = client.fit("pca", pictures, n_components=20)
    report.add("Shuffle: error of the decoder's own codes", decoder["reconstruction_error"])

    # One picture that both sides know settles each component's sign.
    plots = []
    for name, align_row in {"as they come": None, "signs aligned": 0}.items():
        decoded = decoder.decode(codes, align_row)
        error = np.sum((decoded["reconstruction"] - pictures) ** 2, axis=1).mean()
        report.add(f"Shuffle: error of the encoder's codes, {name}", error)
        plots.append(decoded.plot("images", title=f"Decoded, {name}", shape=shape))
    report.save("decoded", *plots, per_line=1)


def lose_to_chance(
    client: lowdim.Client, report: Report, random: np.random.Generator, n_seeds: int
) -> None:
    """Among orthonormal rows, PCA keeps the one opposed pair apart and sends the rest to zero."""
    rows = np.linalg.qr(random.normal(size=(1000, 100))).Q.T
    rows[1] = -rows[0]
    on_a_line = {"n_components": 1, "extras": ["quality"]}
    pca = client.fit("pca", rows, **on_a_line)["distortion"]
    chance = [
        client.fit("random_projection", rows, seed=seed, **on_a_line)["distortion"]
        for seed in range(n_seeds)
    ]
    report.add("Orthonormal rows: distortion of PCA", pca)
    report.add("Orthonormal rows: worst random projection", max(chance))

    figure = Figure(figsize=(7, 4))
    axes = figure.add_subplot(xlabel="Distortion of distances on a line", ylabel="Projections")
    axes.hist(chance, bins=30, range=(0, pca), color=BLUE, label="random projections")
    axes.axvline(pca, color=ORANGE, linewidth=2, label="PCA")
    axes.legend()
    report.save_figure("distortion", figure)


if __name__ == "__main__":
    run(study, smileys="a CSV file with a 105 × 105 picture a row")
