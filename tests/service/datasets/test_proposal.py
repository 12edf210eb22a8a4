import numpy as np
import pytest
from scipy.sparse import csr_array

from algorithms.data.table import Table
from service.datasets.proposal import propose


def normal(n_rows, n_columns):
    return np.random.default_rng(0).normal(size=(n_rows, n_columns))


def counts(n_rows, n_columns):
    return np.random.default_rng(0).negative_binomial(0.3, 0.2, (n_rows, n_columns))


def test_like_columns_are_left_alone():
    proposal = propose(Table.of(normal(300, 4)))
    assert (proposal.method, proposal.params, proposal.prepare) == ("pca", {"n_components": 2}, {})


def test_unlike_units_are_standardized_and_named():
    proposal = propose(Table.of(normal(50, 2) * [1, 1000], columns=["metres", "grams"]))
    assert proposal.prepare == {"standardize": True}
    assert proposal.reasons["standardize"].startswith("grams spans")


@pytest.mark.parametrize(("n_incomplete", "step"), [(10, "drop"), (11, "mean")])
def test_a_few_incomplete_rows_are_dropped_and_many_are_filled_in(n_incomplete, step):
    values = normal(100, 3)
    values[:n_incomplete, 0] = np.nan
    assert propose(Table.of(values)).prepare == {"missing": step}


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_counts_are_normalized_and_many_columns_reduced(form):
    proposal = propose(Table.of(form(counts(200, 150))))
    assert proposal.prepare == {"normalize": "total", "log1p": True, "pca": 50}


def test_pixels_are_not_counts_and_keep_their_unit():
    pixels = np.clip(400 * normal(200, 64), 0, 255).round()
    pixels[:, :8] //= 100  # a dim edge
    assert propose(Table.of(pixels)).prepare == {}


def test_a_proposal_is_a_job_that_runs(client):
    dataset = client.upload(b"mass,length\n3000,1.5\n,2.5\n5200,1.1\n4100,3.9\n")["id"]
    proposal = client.get(f"/v1/datasets/{dataset}/proposal").json()
    assert set(proposal.pop("reasons")) == {"method", "missing", "standardize"}
    assert np.shape(client.run(dataset=dataset, **proposal)["result"]["embedding"]) == (4, 2)


def test_only_the_most_variable_of_very_many_counts_are_kept():
    assert propose(Table.of(csr_array(counts(20, 4001)))).prepare["top_variable"] == 2000


def test_categories_are_encoded_only_where_they_outnumber_the_numbers():
    categories = {name: np.array(["yes", "no"] * 10, object) for name in ("a", "b", "c")}
    mostly_text = propose(Table.of(normal(20, 2), annotations=categories))
    assert mostly_text.prepare == {"encode": True, "standardize": True}
    mostly_numbers = propose(Table.of(normal(20, 3), annotations=categories))
    assert mostly_numbers.prepare == {}
    assert "a, b, c" in mostly_numbers.reasons["encode"]


def test_distances_get_a_map_that_takes_them(client):
    body = {"data": [[0, 3, 4], [3, 0, 5], [4, 5, 0]], "kind": "distances"}
    dataset = client.post("/v1/datasets", json=body).json()["id"]
    proposal = client.get(f"/v1/datasets/{dataset}/proposal").json()
    del proposal["reasons"]
    assert client.run(dataset=dataset, **proposal)["method"] == "mds"
