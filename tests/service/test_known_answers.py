"""Published answers, and inputs that break other tools, through HTTP."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.datasets import load_iris
from sklearn.manifold import trustworthiness

from algorithms import fit


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def assert_same_up_to_signs(columns, expected, atol):
    columns, expected = np.array(columns), np.array(expected)
    signs = np.sign(np.sum(columns * expected, axis=0))
    np.testing.assert_allclose(columns * signs, expected, atol=atol)


@pytest.fixture
def run_file(client, real_file):
    def run(name, method, params=None, upload=None, **body):
        dataset = client.upload(real_file(name), **upload or {})
        return client.run(method=method, dataset=dataset["id"], params=params, **body)["result"]

    return run


@pytest.mark.parametrize(
    ("method", "params", "error"),
    [
        ("pca", {"variant": "buggy"}, 0.886903),
        ("pca", {"variant": "demeaned"}, 0.010006),
        ("pca", {"variant": "normalized"}, 0.049472),
        ("dro", {}, 0.010006),
        ("drlv", {}, 0.010081),
        ("drlv", {"iterations": 2000}, 0.010082),
    ],
)
def test_a_courses_table_of_reconstruction_errors(run_file, method, params, error):
    result = run_file("data2D.csv", method, {"n_components": 1, **params})
    assert result["reconstruction_error"] == pytest.approx(error, abs=5e-7)


def test_lda_worked_by_hand(client):
    data = [[1, 2], [3, 4], [2, 3], [5, 5], [7, 7], [6, 8]]
    result = client.run(method="lda", data=data, labels=[0, 0, 0, 1, 1, 1], extras=["scatter"])[
        "result"
    ]
    np.testing.assert_allclose(result["within_scatter"], [[4, 4], [4, 20 / 3]])
    np.testing.assert_allclose(result["between_scatter"], [[24, 22], [22, 121 / 6]])
    np.testing.assert_allclose(result["components"], np.array([[9, -1]]) / 82**0.5)
    assert result["eigenvalues"] == pytest.approx([97 / 16])


def test_lda_of_three_classes(run_file):
    result = run_file("three_classes.csv", "lda")
    assert result["eigenvalues"] == pytest.approx([3.77590377, 2.67003569], abs=1e-8)
    assert result["fisher_criterion"] == pytest.approx(6.44593945, abs=1e-8)


def test_lda_of_iris_as_r_gives_it(client):
    result = client.result("lda", *load_iris(return_X_y=True), scaling="within")
    expected = [-0.8293776, -1.5344731, 2.2012117, 2.8104603]
    assert result["components"][0] == pytest.approx(expected, abs=1e-7)
    assert result["explained_variance_ratio"] == pytest.approx([0.9912, 0.0088], abs=5e-5)


def test_normalized_pca_as_r_gives_it(run_file):
    result = run_file("USArrests.csv", "pca", {"variant": "normalized", "n_components": 4})
    expected = [1.5748783, 0.9948694, 0.5971291, 0.4164494]
    assert np.sqrt(result["eigenvalues"]) == pytest.approx(expected, abs=1e-7)


def test_pca_of_mnist(client, real_file):
    dataset = client.upload(real_file("mnist.npz"))["id"]
    job = client.submit(
        method="pca", dataset=dataset, params={"n_components": 0.95}, prepare={"rows": [0, 60000]}
    )
    client.get(job["links"]["self"], headers={"Prefer": "wait=60"})
    result = client.get(
        job["links"]["result"], params={"fields": "explained_variance_ratio,mean"}
    ).json()
    assert result["explained_variance_ratio"][:2] == pytest.approx([0.097047, 0.070959], abs=5e-7)
    assert len(result["explained_variance_ratio"]) == 154
    assert result["mean"].count(0) == 67
    client.delete(f"/v1/datasets/{dataset}?cascade=true")


def test_pca_of_the_swiss_roll(run_file):
    result = run_file(
        "swiss_roll_data.mat", "pca", upload={"variable": "X_data", "transpose": True}
    )
    assert result["explained_variance_ratio"] == pytest.approx([0.64168, 0.20436], abs=5e-6)


def test_a_random_projection_distorts_orthonormal_rows_less_than_pca(run_file):
    def distortion(method, seed=0):
        result = run_file(
            "orthonormal_rows.csv", method, {"n_components": 1}, extras=["quality"], seed=seed
        )
        return result["distortion"]

    assert distortion("pca") == pytest.approx(1.3743, abs=5e-5)
    assert np.median([distortion("random_projection", seed) for seed in range(5)]) < 1.3743 - 0.9


def test_the_two_wine_files_give_the_same_result(run_file):
    assert run_file("winequality-red.csv", "pca") == run_file(
        "winequality-red-decimal-comma.csv", "pca"
    )


def test_pca_ignores_rotation_and_column_order(client):
    rows = normal(50, 5) * [5, 4, 3, 2, 1]
    expected = client.result("pca", rows)["embedding"]
    for changed in (rows @ np.linalg.qr(normal(5, 5, seed=1))[0], rows[:, ::-1]):
        assert_same_up_to_signs(client.result("pca", changed)["embedding"], expected, 1e-9)


@pytest.mark.parametrize("method", ["pca", "dro"])
def test_the_knee_of_thirty_factors(client, method):
    rows = normal(500, 30) @ normal(30, 1000, seed=1) + normal(500, 1000, seed=2)
    result = client.result(method, rows, n_components="knee")
    assert result["knee"] == len(result["embedding"][0]) == 30


def test_a_distant_origin_costs_pca_nothing(client):
    rows = normal(1000, 3) * [3, 2, 1]
    expected = np.linalg.eigvalsh(np.cov(rows.T))[::-1]
    assert client.result("pca", rows + 1e9, n_components=3)["eigenvalues"] == pytest.approx(
        expected, 1e-6
    )


def test_normalizing_leaves_a_constant_column_out(client):
    assert sum(
        client.result("pca", normal(10, 4), variant="normalized")["spectrum"]
    ) == pytest.approx(4)
    result = client.result("pca", np.c_[normal(30, 2), np.full(30, 0.1)], variant="normalized")
    assert sum(result["spectrum"]) == pytest.approx(2)


def test_a_column_equal_to_the_label_is_ldas_direction(client):
    labels = np.arange(40) % 2
    result = client.result("lda", np.c_[labels, normal(40)], labels)
    assert result["components"][0] == pytest.approx([1, 0], abs=1e-3)


def test_lda_shrinks_when_columns_outnumber_rows(client):
    job = client.run(method="lda", data=normal(40, 100), labels=np.arange(40) % 2)
    assert np.shape(job["result"]["embedding"]) == (40, 1)
    assert any("shrunk" in warning for warning in job["warnings"])


def test_a_mixture_fits_collinear_columns_in_large_units(client):
    result = client.result("gmm", normal(200, 1) * [1e6, 2e6, 3e6], n_clusters=2)
    assert sum(result["weights"]) == pytest.approx(1)


def test_all_of_a_mixtures_fields_come_from_one_restart(client):
    rows = normal(300, 2)
    result = client.result("gmm", rows, n_clusters=5)
    parts = zip(result["weights"], result["means"], result["covariances"], strict=True)
    densities = np.array([w * multivariate_normal(m, c).pdf(rows) for w, m, c in parts])
    assert result["labels"] == densities.argmax(axis=0).tolist()
    assert result["log_likelihood"] == pytest.approx(np.log(densities.sum(axis=0)).sum())


def test_a_sigmoid_kernel_keeps_its_positive_part(client):
    job = client.run(
        method="kernel_pca", data=normal(20, 3), params={"kernel": "sigmoid", "n_components": 20}
    )
    assert min(job["result"]["eigenvalues"]) > 0
    assert len(job["result"]["eigenvalues"]) < 20
    assert job["warnings"]


def test_kernel_pca_separates_two_rings(client):
    angles, is_outer = np.linspace(0, 40, 200), np.arange(200) % 2 == 1
    rings = np.c_[np.cos(angles), np.sin(angles)] * np.where(is_outer, 1, 0.3)[:, None]
    first = np.array(client.result("kernel_pca", rings, gamma=3)["embedding"])
    assert any(side[is_outer].max() < side[~is_outer].min() for side in (*first.T, *-first.T))


def test_tsne_refuses_rows_that_are_all_equal(client):
    job = client.wait(client.submit(method="tsne", data=np.ones((50, 3))))
    assert (job["status"], job["error"]["status"]) == ("failed", 422)


def test_tsne_makes_clumps_of_copies(client):
    embedding = np.array(client.result("tsne", np.repeat(normal(4, 5), 50, axis=0))["embedding"])
    distances, clump = cdist(embedding, embedding), np.arange(200) // 50
    together = clump[:, None] == clump
    assert distances[together].max() < distances[~together].min()


def test_tsne_spreads_noise_out(client):
    assert np.std(client.result("tsne", normal(100, 10))["embedding"], axis=0).min() > 0.5


def test_a_distant_row_does_not_spoil_the_map_of_the_others(client):
    rows = normal(400, 3)
    clean = client.result("tsne", rows)["embedding"]
    spoilt = client.result("tsne", np.r_[rows, [[1e12, 0, 0]]])["embedding"][:-1]
    assert trustworthiness(rows, np.array(spoilt)) > trustworthiness(rows, np.array(clean)) - 0.01


def test_a_distant_start_point_does_not_blow_the_grid_up(client):
    rows, start = normal(6000, 3), normal(6000, 2, seed=1) * 1e-4
    start[0] = 1e3
    embedding = np.array(client.result("tsne", rows, init=start)["embedding"])
    assert trustworthiness(rows[:1000], embedding[:1000]) > 0.9


def test_tied_grid_points_get_the_same_clusters_at_any_thread_count(client):
    grid = np.indices((60, 60)).reshape(2, -1).T
    labels = client.result("kmeans", grid, n_clusters=4)["labels"]
    for threads in (1, 2, 5):
        assert fit("kmeans", grid, n_clusters=4, threads=threads)["labels"].tolist() == labels
