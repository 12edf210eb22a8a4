import numpy as np
import pytest

from tests.servers import problem

TABLE = b"""name,a,b,c,class
one,1.5,2,0,low
gap,,1,1,low
two,2.5,1,1,
far,9.5,8,3,high
end,8.5,9,7,high
"""


@pytest.fixture
def run(client):
    dataset = client.upload(TABLE, label="class")["id"]
    return lambda method, **params: client.run(
        method=method, dataset=dataset, params=params, prepare={"missing": "drop"}
    )


def fetch(client, job, name, **query):
    return client.get(f"{job['links']['self']}/{name}", params=query).json()


def test_a_map_is_the_embedding_on_the_chosen_axes(client, run):
    job = run("pca", n_components=3)
    found = fetch(client, job, "map", axes="3,1")
    expected = np.array(job["result"]["embedding"]).T[[2, 0]].tolist()
    assert [axis["values"] for axis in found["axes"]] == expected
    assert found["axes"][0]["name"].startswith("Component 3 (")
    assert (found["n_axes"], found["rows"], found["columns"]) == (3, [0, 2, 3, 4], ["a", "b", "c"])
    problem(client.get(f"{job['links']['self']}/map?axes=1,x"), 422)


def test_a_clustering_lies_on_the_principal_components_that_its_plot_names(client, run):
    job = run("kmeans", n_clusters=2)
    axes = fetch(client, job, "map")["axes"]
    scores = np.array(run("pca", n_components=2)["result"]["embedding"])
    np.testing.assert_allclose(np.abs([axis["values"] for axis in axes]).T, np.abs(scores))
    plot = client.get(f"{job['links']['self']}/plots/embedding.svg").text
    assert all(axis["name"] in plot for axis in axes)


def test_a_coloring_is_of_classes_a_column_or_a_clustering(client, run):
    job, clustering = run("pca"), run("kmeans", n_clusters=2)
    by_label = {"name": "class", "classes": ["high", "low"], "values": [1, None, 0, 0]}
    assert fetch(client, job, "coloring") == by_label
    by_column = {"name": "a", "classes": None, "values": [1.5, 2.5, 9.5, 8.5]}
    assert fetch(client, job, "coloring", color="a") == by_column
    by_cluster = fetch(client, job, "coloring", color=clustering["id"])
    assert by_cluster["values"] == clustering["result"]["labels"]


def test_a_job_without_rows_has_no_map(client, run):
    check = client.run(run("pca")["links"]["check"], answer={"eigenvalues": [1, 1]})
    assert "no map" in problem(client.get(f"{check['links']['self']}/map"), 422)["detail"]


def test_a_jobs_options_are_given_back_without_defaults(client, run):
    given = {"method": "kmeans", "params": {"n_clusters": 2}, "prepare": {"missing": "drop"}}
    assert fetch(client, run("kmeans", n_clusters=2), "options") == given
