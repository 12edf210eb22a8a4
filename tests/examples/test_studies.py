"""Each worked study, run as its reader would, against a real server."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def start(server, tmp_path):
    def start(name, *options):
        return subprocess.run(
            [sys.executable, "-W", "error", EXAMPLES / f"{name}.py", "--small", *options],
            cwd=tmp_path,
            env=os.environ | {"LOWDIM_URL": server.url},
            capture_output=True,
            text=True,
        )

    return start


@pytest.fixture
def study(start, tmp_path):
    """Runs a study, checks that it left its figures, and gives its findings."""

    def run(name, *options, figures):
        process = start(name, *options)
        assert process.returncode == 0, process.stderr
        folder = tmp_path / "figures" / name
        assert {each.stem for each in folder.glob("*.png")} == set(figures)
        findings = json.loads((folder / "findings.json").read_text())
        assert all(finding in process.stdout for finding in findings)
        return findings

    return run


def test_lda_follows_from_its_scatter_matrices_and_beats_random_projections(study):
    found = study("fisher_lda", figures=["maps", "criterion"])
    assert found["Largest entry of S_T − S_W − S_B"] < 1e-9
    for source in ("service", "matrices"):
        assert found[f"Eigenvalues, from the {source}"] == pytest.approx([3.77590377, 2.67003569])
    assert found["Fisher criterion, LDA"] == pytest.approx(6.44593945)
    assert found["Fisher criterion, best random projection"] < found["Fisher criterion, LDA"]


def test_tsne_keeps_the_most_neighbours_and_its_cost_drops_after_exaggeration(study):
    sets, figures = ("digits", "roll"), ("scree", "maps", "costs", "perplexity")
    found = study("digits_and_swiss_roll", figures=[f"{a}-{b}" for a in sets for b in figures])
    assert found["digits: neighbours kept by tsne"] > found["digits: neighbours kept by sne"] + 0.1
    for name in sets:
        pca, sne, tsne = (found[f"{name}: neighbours kept by {m}"] for m in ("pca", "sne", "tsne"))
        assert pca < min(sne, tsne)
        exaggerated, released, final = found[f"{name}: cost at iterations 100, 110, 300"]
        assert exaggerated / 4 > released > final
        *lower, highest = found[f"{name}: final cost by perplexity"]
        assert highest < min(lower)


def test_kmeans_has_the_lower_objective_and_both_lose_accuracy_with_spread(study):
    found = study("kmeans_against_gmm", figures=["scores", "clusters"])
    assert np.all(np.less(found["Mean objective, k-means"], found["Mean objective, GMM"]))
    for method in ("k-means", "GMM"):
        assert np.all(np.diff(found[f"Mean objective, {method}"]) > 0)
        accuracy = found[f"Mean accuracy, {method}"]
        assert accuracy[0] > 0.7 > 0.6 > accuracy[-1]


def test_demeaned_pca_and_dro_share_the_least_error_and_the_knee_is_at_30(study):
    found = study("reconstruction_errors", figures=["lines", "scree"])
    assert found["1,000-D: knee"] == 30
    for space in ("2-D", "1,000-D"):
        buggy, demeaned, normalized, dro, drlv = (
            found[f"{space}: error of {name}"]
            for name in ("buggy PCA", "demeaned PCA", "normalized PCA", "DRO", "DRLV")
        )
        assert dro == pytest.approx(demeaned)
        assert demeaned < drlv < normalized < buggy


def test_the_errors_on_a_courses_data_are_its_published_ones(study, real_file):
    found = study(
        "reconstruction_errors", "--flat", real_file("data2D.csv"), figures=["lines", "scree"]
    )
    errors = [error for name, error in found.items() if name.startswith("2-D")]
    assert errors == pytest.approx([0.886903, 0.010006, 0.049472, 0.010006, 0.010081], abs=1e-6)


def test_pca_survives_rotation_and_shuffling_but_loses_on_orthonormal_rows(study):
    found = study("pca_invariance", figures=["rotation", "shuffled", "decoded", "distortion"])
    assert found["Rotation: largest change of a code"] < 1e-9
    own = found["Shuffle: error of the decoder's own codes"]
    assert found["Shuffle: error of the encoder's codes, signs aligned"] == pytest.approx(own)
    assert found["Shuffle: error of the encoder's codes, as they come"] > 2 * own
    pca = found["Orthonormal rows: distortion of PCA"]
    assert pca == pytest.approx(1.3743, abs=1e-4)
    assert found["Orthonormal rows: worst random projection"] < pca - 0.8


def test_the_autoencoder_follows_a_horseshoe_and_kernel_pca_parts_rings(study):
    figures = [f"{a}-{b}" for a in ("horseshoe", "rings") for b in ("codes", "reconstructions")]
    found = study("curved_data", figures=figures)
    angle, radius = "horseshoe: R² of angle from", "rings: R² of radius from"
    error = "horseshoe: held-out error of"
    assert found[f"{angle} autoencoder"] > 0.98
    assert found[f"{radius} kernel PCA"] > 0.98
    for linear in ("PCA", "factor analysis"):
        assert found[f"{angle} {linear}"] < 0.9
        assert found[f"{radius} {linear}"] < 0.7
        assert found[f"{error} autoencoder"] < found[f"{error} {linear}"] / 10


def test_a_refusal_is_shown_in_words_and_leaves_nothing_on_the_server(start, server, tmp_path):
    (tmp_path / "unlabelled.csv").write_text("a,b\n1,2\n3,5\n4,4\n")
    process = start("fisher_lda", "--data", "unlabelled.csv")
    assert process.returncode == 1
    assert "label" in process.stderr
    assert "Traceback" not in process.stderr
    kept = httpx.get(f"{server.url}/v1/datasets").json()["items"]
    assert "unlabelled.csv" not in [dataset["name"] for dataset in kept]
