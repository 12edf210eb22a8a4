"""Work on a finished job, chains and sweeps."""

import io
import json

import numpy as np
import pytest
from scipy import sparse

from algorithms.model.rows import LEFT_OUT, clusters_on
from tests.servers import WAIT, problem, until
from worker.contents import Loader
from worker.settings import Settings
from worker.store.records import JobRecord
from worker.store.store import Store

RANDOM = np.random.default_rng(0)
LABELS = np.arange(90) % 3
ROWS = RANDOM.normal(size=(3, 4))[LABELS] * 8 + RANDOM.normal(size=(90, 4))
COLUMNS = ["a", "b", "c", "d"]


@pytest.fixture
def fitted(client):
    prepare = {"standardize": True, "rows": [0, 60]}
    return client.run(method="pca", data=ROWS, labels=LABELS, columns=COLUMNS, prepare=prepare)


def test_new_rows_get_the_fitted_preparation_but_not_its_range(client, fitted):
    placed = client.run(fitted["links"]["transform"], data=ROWS)["result"]["embedding"]
    assert len(placed) == 90
    np.testing.assert_allclose(placed[:60], fitted["result"]["embedding"], atol=1e-12)


def test_columns_are_matched_by_name(client, fitted):
    path, shuffled = fitted["links"]["transform"], np.c_[ROWS[:60, ::-1], np.ones(60)]
    job = client.run(path, data=shuffled, columns=[" D", "c", "B", "a", "more"])
    np.testing.assert_allclose(
        job["result"]["embedding"], fitted["result"]["embedding"], atol=1e-12
    )
    assert "ignored" in job["warnings"][-1]
    assert "'c'" in client.refusal(path, data=ROWS, columns=["a", "b", "x", "d"])["detail"]
    assert "3 columns" in client.refusal(path, data=ROWS[:, :3])["detail"]


def test_codes_are_decoded_in_the_datas_units(client):
    job = client.run(
        method="pca", data=ROWS, params={"n_components": 4}, prepare={"standardize": True}
    )
    for codes in (job["result"]["embedding"], job["id"]):
        decoded = client.run(job["links"]["reconstruct"], embedding=codes)["result"]
        np.testing.assert_allclose(decoded["reconstruction"], ROWS, atol=1e-9)
    assert "4" in client.refusal(job["links"]["reconstruct"], embedding=[[1, 2]])["detail"]


def assert_shuffled_pictures_decode(client, pictures, side, patch):
    across = side // patch
    patches = np.arange(side**2).reshape(across, patch, across, patch).transpose(0, 2, 1, 3)
    order = np.random.default_rng(1).permutation(patches.reshape(across**2, -1)).ravel()
    params = {"n_components": len(pictures) - 1}
    ours = client.run(method="pca", data=pictures, params=params)
    theirs = client.result("pca", pictures[:, order], **params)["embedding"]
    flipped = np.array(theirs) * (-1) ** np.arange(len(pictures) - 1)
    for codes in (theirs, flipped):
        decoded = client.run(ours["links"]["reconstruct"], embedding=codes, align_row=0)["result"]
        np.testing.assert_allclose(decoded["reconstruction"], pictures, atol=1e-6)


def test_codes_of_shuffled_pictures_decode_once_aligned(client):
    assert_shuffled_pictures_decode(client, np.random.default_rng(2).random((12, 144)), 12, 4)


def test_codes_of_shuffled_smileys_decode_once_aligned(client, real_file):
    assert_shuffled_pictures_decode(
        client, np.loadtxt(real_file("smileys.csv"), delimiter=","), 105, 21
    )


def test_an_operation_that_does_not_apply_is_refused(client, fitted):
    clustering = client.run(method="kmeans", data=ROWS, params={"n_clusters": 3})
    path = f"{clustering['links']['self']}/reconstruct"
    assert "cannot reconstruct" in client.refusal(path, embedding=[[1]])["detail"]
    assert "no embedding" in client.refusal(method="pca", dataset=clustering["id"])["detail"]
    placed = client.run(fitted["links"]["transform"], data=ROWS)
    assert (
        "only a fit" in client.refusal(f"{placed['links']['self']}/transform", data=ROWS)["detail"]
    )


def test_an_embedding_is_the_next_jobs_data_with_the_same_labels(client, fitted):
    job = client.run(method="kmeans", dataset=fitted["id"], params={"n_clusters": 3})
    assert job["result"]["accuracy"] == 1
    assert client.get(job["links"]["annotations"]).json()["labels"] == LABELS[:60].tolist()
    colored = client.get(fitted["links"]["plots"]["embedding"], params={"color": job["id"]})
    assert colored.headers["content-type"] == "image/png"


def test_clusters_follow_their_rows_through_a_chain_of_samples(server, client):
    mapped = client.run(method="pca", data=ROWS, prepare={"sample": 60})
    clustered = client.run(
        method="kmeans", dataset=mapped["id"], params={"n_clusters": 3}, prepare={"sample": 40}
    )
    store = Store(Settings(redis_url=server.redis_url()))
    loader = Loader(store)
    clusters = clusters_on(
        *(loader.run(store.get(JobRecord, job["id"])) for job in (mapped, clustered))
    )
    store.connection.close()
    expected = np.full(60, LEFT_OUT)
    expected[clustered["result"]["rows"]] = clustered["result"]["labels"]
    assert clusters.tolist() == expected.tolist()
    other = client.run(method="kmeans", data=ROWS[:60], params={"n_clusters": 3})
    problem(client.get(mapped["links"]["plots"]["embedding"], params={"color": other["id"]}), 422)


def test_a_check_reads_a_bare_nan_as_a_wrong_answer(client, fitted):
    answer = {
        "eigenvalues": [float("nan"), 1],
        "embedding": (-np.array(fitted["result"]["embedding"])).tolist(),
    }
    body = json.dumps({"answer": answer, "points": {"embedding": 3, "eigenvalues": 1}})
    path = fitted["links"]["check"]
    verdict = client.post(f"{path}?include=result", content=body, headers=WAIT).json()["result"]
    assert (verdict["passed"], verdict["score"]) == (False, 0.75)
    assert {check["diagnosis"] for check in verdict["checks"]} == {None, "not_finite"}
    assert "eigenvalues" in client.refusal(path, answer={}, points={"values": 1})["detail"]


def test_transformed_and_reconstructed_rows_can_be_checked(client, fitted):
    placed = client.run(fitted["links"]["transform"], data=ROWS[:5])
    flipped = (-np.array(placed["result"]["embedding"])).tolist()
    decoded = client.run(fitted["links"]["reconstruct"], embedding=flipped)
    for job, answer in (
        (placed, {"embedding": flipped}),
        (decoded, {"reconstruction": ROWS[5:10]}),
    ):
        verdict = client.run(job["links"]["check"], answer=answer, accept={"ddof": 0.5})["result"]
        assert verdict["passed"] == (job is placed)


@pytest.mark.parametrize(("method", "criterion"), [("kmeans", "silhouette"), ("gmm", "bic")])
def test_a_sweep_recommends_the_true_number_of_clusters(client, method, criterion):
    sweep = client.run("/v1/sweeps", method=method, data=ROWS, over={"n_clusters": [1, 2, 3, 4, 6]})
    result = sweep["result"]
    assert (result["criterion"], result["recommended"]) == (criterion, 3)
    third = client.wait({"id": result["jobs"][2]})
    assert (third["params"]["n_clusters"], third["result"]["costs"]) == (3, result["costs"][2])
    for name in result:
        assert client.get(f"{sweep['links']['result']}/{name}.csv").status_code == 200
    for path in sweep["links"]["plots"].values():
        assert client.get(path).status_code == 200


def test_a_sweep_of_dimensions_recommends_the_knee(client):
    random = np.random.default_rng(3)
    rows = (
        random.normal(size=(200, 4)) @ random.normal(size=(4, 30))
        + random.normal(size=(200, 30)) / 10
    )
    sweep = client.run(
        "/v1/sweeps", method="pca", data=rows, over={"n_components": [*range(1, 11)]}
    )
    assert sweep["result"]["recommended"] == 4


def test_a_sweeps_impossible_value_is_refused_by_position(client):
    refusal = client.refusal("/v1/sweeps", method="pca", data=ROWS, over={"n_components": [1, 9]})
    assert refusal["errors"][0]["pointer"] == "/over/n_components/1"
    client.refusal("/v1/sweeps", method="pca", data=ROWS, over={"perplexity": [1]})


def start_slow_sweep(client):
    params = {"n_clusters": 10, "tol": 0, "max_iterations": 10_000}
    rows = np.random.default_rng(4).normal(size=(3000, 8))
    sweep = client.submit(
        "/v1/sweeps", method="gmm", data=rows, params=params, over={"restarts": [100, 99]}
    )
    until(lambda: client.job(sweep)["status"] == "running")
    return sweep, [j for j in client.get("/v1/jobs").json()["items"] if j["sweep"] == sweep["id"]]


def test_a_sweep_is_canceled_and_deleted_as_one(client):
    sweep, trials = start_slow_sweep(client)
    client.post(sweep["links"]["cancel"])
    assert [client.job(job)["status"] for job in (sweep, *trials)] == ["canceled"] * 3
    problem(client.delete(trials[0]["links"]["self"]), 409)
    assert client.delete(sweep["links"]["self"]).status_code == 204
    for job in (sweep, *trials):
        problem(client.get(job["links"]["self"]), 404)


def test_a_value_that_fails_is_reported_and_the_rest_count(client):
    rows = np.repeat(ROWS[:3], 10, axis=0)
    sweep = client.run("/v1/sweeps", method="gmm", data=rows + 0, over={"n_clusters": [2, 5]})
    assert sweep["result"]["recommended"] == 2
    assert sweep["result"]["scores"][1] is None
    assert "distinct" in sweep["result"]["errors"][1]
    assert "n_clusters = 5" in sweep["warnings"][0]


def test_sparse_counts_stay_sparse_or_are_pointed_to_pca(client):
    counts = sparse.random_array((30_000, 2_000_000), density=2e-6, rng=0, format="csr") * 9
    file = io.BytesIO()
    sparse.save_npz(file, counts)
    dataset = client.upload(file.getvalue())
    assert dataset["sparse"]
    assert "prepare.pca" in client.refusal(method="tsne", dataset=dataset["id"])["detail"]
    job = client.submit(method="random_projection", dataset=dataset["id"], prepare={"log1p": True})
    until(lambda: client.job(job)["status"] == "succeeded")
    path = job["links"]["result"]
    components, embedding = (
        np.load(io.BytesIO(client.get(f"{path}/{name}.npy").content))
        for name in ("components", "embedding")
    )
    np.testing.assert_allclose(embedding, counts.log1p() @ components.T, atol=1e-9)
    client.delete(f"/v1/datasets/{dataset['id']}?cascade=true")
