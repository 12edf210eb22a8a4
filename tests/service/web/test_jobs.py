"""A job's view: its progress, its result, and the work that goes on from it."""

import csv
import io
import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.service.web.visitor import shell

NOISE_GREY = "rgb(144, 151, 163)"
ENDLESS = {"iterations": "100000", "algorithm": "exact", "cost_every": "1"}


def jobs_on(client, record):
    return client.get("/v1/jobs", params={"dataset": record["id"]}).json()["items"]


def test_from_a_sample_to_a_map_its_files_and_its_command(user, client, tmp_path):
    user.choose_sample("Blobs")
    expect(user.figure("Rows")).to_have_text("1,000")
    job = client.wait(user.run("pca", n_components="3", standardize=True, quality=True))
    result = job["result"]

    assert (job["params"]["n_components"], job["prepare"]["standardize"]) == (3, True)
    expect(user.status).to_have_text("Succeeded")
    expect(user.legend).to_have_text(list("ABCDE"))
    shown = float(user.figure("Trustworthiness").inner_text())
    assert shown == pytest.approx(result["trustworthiness"], rel=1e-3)
    expect(user.page.locator(".plots img")).to_have_count(len(job["links"]["plots"]))
    expect(user.page.get_by_alt_text("Scree plot")).not_to_have_js_property("naturalWidth", 0)

    table = user.download("rows_table", "CSV")
    assert table == client.get(job["links"]["rows"]).content
    assert user.download("model", "LOWDIM") == client.get(job["links"]["model"]).content
    user.page.get_by_text("Single fields").click()
    assert np.load(io.BytesIO(user.download("embedding", "NPY"))).tolist() == result["embedding"]
    assert json.loads(user.download("result", "JSON")) == result
    assert b"<svg" in user.download("scree-plot", "SVG")

    again = json.loads(shell(user.copy_curl(), tmp_path))
    assert again["id"] != job["id"]
    assert again["result"] == result


def test_a_running_job_shows_its_cost_outlasts_an_outage_and_can_be_canceled(user, client):
    user.choose_sample("Swiss roll")
    job = user.start("tsne", **ENDLESS)
    try:
        expect(user.page.locator("polyline")).to_have_attribute("points", re.compile(r"(\S+ ){2}"))
        user.page.route("**/v1/jobs/*/{events,cancel}", lambda route: route.abort())
        user.page.reload()
        expect(user.page.locator(".progress")).to_contain_text("Reconnecting")
        user.button("Cancel").click()
        expect(user.error).to_contain_text("cannot be reached")

        user.page.unroute_all()
        expect(user.page.locator(".progress h2")).not_to_contain_text("Reconnecting")
        expect(user.error).to_have_count(0)
        user.button("Cancel").click()
        expect(user.status).to_have_text("Canceled")
        # The command follows the job to its end, and gives up after no set time.
        assert re.search("/events.*include=result", user.copy_curl(), re.DOTALL)
    finally:
        client.delete(f"/v1/jobs/{job['id']}")


def test_a_failed_fetch_can_be_tried_again(user, server, towns):
    user.page.route("**/map", lambda route: route.abort(), times=1)
    user.open(towns)
    user.button("Try again").click()
    expect(user.map).to_be_visible()

    user.open({"id": "job_gone"})
    expect(user.error).to_contain_text("may have been deleted")


def test_a_job_is_found_again_among_the_recent(visit, server, client, towns, tmp_path):
    seed, params = 2**62 + 1, {"variant": "normalized"}
    client.run(method="pca", dataset=towns["dataset"], params=params, seed=seed, name="Again")
    user = visit(server)
    user.page.get_by_role("link", name="Again").first.click()
    expect(user.field("variant")).to_have_value("normalized")
    expect(user.field("seed")).to_have_value(str(seed))
    assert json.loads(shell(user.copy_curl(), tmp_path))["seed"] == seed
    user.page.go_back()
    expect(user.button("Choose a file")).to_be_visible()


def test_jobs_that_the_page_cannot_start_open_too(user, client, towns, tmp_path):
    path, answer = towns["links"]["self"], {"eigenvalues": towns["result"]["eigenvalues"]}
    shown = [
        (client.run(method="pca", data=[[1.0], [2.0], [4.0]]), ".surface"),
        (client.run(f"{path}/reconstruct", embedding=[[1, 2, 3]]), "main .downloads >> nth=0"),
        (client.run(f"{path}/check", answer=answer), "dt:text-is('Passed')"),
        (client.run(f"{path}/profile", by="coast"), "h3:has-text('north')"),
    ]
    for job, sign in shown:
        user.open(job)
        expect(user.page.locator(sign)).to_be_visible()
        assert user.error.all_inner_texts() == []
        assert json.loads(shell(user.copy_curl(), tmp_path))["status"] == "succeeded"


def test_showing_a_clustering_starts_no_job_even_for_inline_data(user, client):
    rows = np.random.default_rng(0).normal(size=(30, 4))
    job = client.run(method="kmeans", data=rows, params={"n_clusters": 3})
    methods = set()
    user.page.on("request", lambda request: methods.add(request.method))
    user.open(job)
    expect(user.legend).to_have_text(["0", "1", "2"])
    expect(user.button("Explain the clusters")).to_be_visible()
    assert methods == {"GET"}


def test_noise_is_no_cluster_and_plots_leave_their_text_to_the_browser(user, client):
    rows = [[n % 2 * 10 + n / 50, n % 3 / 10] for n in range(12)] + [[90, 90]]
    user.page.route("**/plots/*.png", lambda route: route.abort())  # its font may lack a script
    labels = ["東京", "大阪"] * 6 + ["京都"]
    user.open(client.run(method="hdbscan", data=rows, labels=labels))
    expect(user.legend).to_have_text(["0", "1", "noise"])
    expect(user.page.locator(".entries i").last).to_have_css("background-color", NOISE_GREY)
    expect(user.page.locator("tbody tr").last).to_contain_text("noise1")
    expect(user.page.get_by_alt_text("Embedding plot")).not_to_have_js_property("naturalWidth", 0)


def test_a_map_is_clustered_explained_and_coloured_by_its_clusters(user, client):
    user.choose_sample("Blobs")
    mapped = user.run("pca")
    user.button("Cluster this map").click()
    clustering = user.run("kmeans", n_clusters="5")
    assert [job["id"] for job in jobs_on(client, mapped)] == [clustering["id"]]

    table = user.page.get_by_role("region", name="Clusters")
    expect(table.locator("thead th")).to_have_text(["Cluster", "Rows", "Share", *"ABCDE"])
    counts = np.array(table.locator(".heat").all_inner_texts(), int).reshape(5, 5)
    labels = np.array(client.wait(clustering)["result"]["labels"])
    assert counts.T.tolist() == [np.bincount(labels[n::5], minlength=5).tolist() for n in range(5)]

    user.button("Explain the clusters").click()
    profiles = user.page.locator("h3", has_text="Cluster")
    expect(profiles).to_have_count(5)
    user.page.reload()
    expect(profiles).to_have_count(5)

    with user.moving_on():
        user.page.locator(".trail a").last.click()
    user.find("Colour", "k-means")
    expect(user.legend).to_have_text(list("01234"))


def test_a_profile_shows_dates_as_dates(user, client):
    lines = (f"{n % 2 + n / 100},{n % 3},{2020 + n % 2}-03-0{1 + n // 2 % 3}" for n in range(12))
    table = "\n".join(["spend,calls,joined", *lines])
    dataset = client.post("/v1/datasets", files={"file": table.encode()}).json()["id"]
    request = {"params": {"n_clusters": 2}, "prepare": {"encode": True}}
    user.open(client.run(method="kmeans", dataset=dataset, **request))
    user.button("Explain the clusters").click()
    expect(user.page.locator(".profile")).to_contain_text("2020-03-02 vs 2021-03-02")


def test_new_rows_are_placed_on_the_map(visit, server, client, towns):
    user = visit(server, towns)
    with user.moving_on():
        user.choose_file("town,z,y,x\nFir,0,1,-9\nGum,0,2,2\n", button="Place new rows")
    expect(user.page.locator(".total")).to_have_text("2 new points")
    placed = client.wait({"id": user.id_of("job")})["result"]["embedding"]
    assert placed[0] == pytest.approx(towns["result"]["embedding"][0])


def test_a_failed_job_says_why(user, client):
    user.choose_file("a,b\n1,-5\n2,3\n4,1\n")
    job = client.wait(user.start("pca", log1p=True))
    expect(user.status).to_have_text("Failed")
    expect(user.error).to_contain_text(job["error"]["detail"][-20:])


def test_a_key_is_asked_for_and_appears_in_no_url_or_command(visit, start_server, tmp_path):
    key = "open-sesame-41"
    user = visit(start_server({"LOWDIM_API_KEYS": f"course:{key}"}))
    prompt = user.page.get_by_label("API key")
    prompt.fill("wrong")
    prompt.press("Enter")
    expect(user.page.get_by_role("dialog")).to_contain_text("not accepted")
    prompt.fill(key)
    prompt.press("Enter")

    user.choose_sample("Rings")
    user.run("pca")
    user.page.reload()
    expect(user.page.get_by_alt_text("Scree plot")).to_be_visible()
    assert b"row,label,pca_1,pca_2" in user.download("rows_table", "CSV")
    command = user.copy_curl()
    assert json.loads(shell(command, tmp_path, LOWDIM_KEY=key))["status"] == "succeeded"
    assert not any(key in text for text in [command, user.page.content(), *user.requested])

    user.button("Forget key").click()
    expect(prompt).to_be_visible()


def test_names_and_labels_stay_text_in_the_page_and_in_the_shell(user, tmp_path):
    labels = ["<a href='/x'>a</a>", "<b>%{x}</b> &amp;", "<img src=x onerror=alert(1)>"]
    name = "it's <i>$(touch made)`touch made`.csv"
    table = io.StringIO()
    rows = [[n, n * n % 7, n % 4, labels[n % 3]] for n in (5, 1, 9, 3, 8, 4)]
    csv.writer(table).writerows([["<u>a</u>", "b", "c", "<s>kind</s>"], *rows])
    injected = user.page.locator("[onerror], a[href='/x'], u, s, i:not(:empty)")

    user.choose_file(table.getvalue(), name)
    expect(user.page.locator("h1")).to_have_text(name)
    expect(user.page.locator(".chip")).to_have_text(labels)
    assert injected.count() == 0

    user.run("pca", n_components="3")
    user.map.press("n")
    expect(user.tooltip).to_contain_text(f"<s>kind</s>{labels[2]}")
    assert injected.count() == 0
    expect(user.legend).to_have_text(labels)

    assert json.loads(shell(user.copy_curl(), tmp_path))["name"] == name
    assert list(tmp_path.iterdir()) == []
