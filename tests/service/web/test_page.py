"""The page in a real Chromium. The fixture `visit` checks that no request leaves the origin."""

import csv
import io
import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.service.web.visitor import shell

TOWNS = """town,x,y,z,height,coast,class
Alder,-9,1,0,10.5,north,low
Birch,0,0,0,20.25,north,low
Cedar,9,-1,0,30.5,south,high
Dogwood,1,4,1,41.5,south,high
Elm,-1,-4,-1,50.5,,low
"""
ENDLESS = {"iterations": "100000", "algorithm": "exact", "cost_every": "1"}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


def towns_job(client, **body):
    dataset = client.upload(TOWNS.encode(), drop="height")
    return client.run(**{"method": "pca", "dataset": dataset["id"]} | body)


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

    assert np.load(io.BytesIO(user.download("embedding", "NPY"))).tolist() == result["embedding"]
    assert len(user.download("embedding", "CSV").splitlines()) == 1001
    assert json.loads(user.download("result", "JSON")) == result
    assert b"<svg" in user.download("scree-plot", "SVG")

    again = json.loads(shell(user.copy_curl(), tmp_path))
    assert again["id"] != job["id"]
    assert again["result"] == result


def test_a_dropped_file_is_shown_as_read_and_can_be_corrected(user, client):
    expect(user.button("Choose a file")).to_be_visible()
    dropped = user.page.evaluate_handle(
        """(text) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "towns.csv"));
            return transfer;
        }""",
        TOWNS,
    )
    user.page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    numeric, first_row = user.page.locator("th:not(.beside)"), user.page.locator("tr").nth(1)
    expect(numeric).to_have_text(["x", "y", "z", "height"])
    expect(first_row.locator("td")).to_have_text(["low", "Alder", "north", "-9", "1", "0", "10.5"])
    expect(user.page.locator(".notice")).to_contain_text(["taken as the class labels"])
    first = user.id_of("dataset")
    user.fill("kmeans", n_clusters="2")

    user.set(drop="depth")
    user.button("Read again").click()
    expect(user.field("drop")).to_have_accessible_description(re.compile("no column 'depth'"))

    user.set(label="coast", drop="height")
    user.button("Read again").click()
    expect(numeric).to_have_text(["x", "y", "z"])
    expect(user.page.locator("th").first).to_have_text("coastlabel")
    expect(user.field("n_clusters")).to_have_value("2")
    assert client.get(f"/v1/datasets/{user.id_of('dataset')}").json()["label"] == "coast"
    assert client.get(f"/v1/datasets/{first}").status_code == 404


def test_a_refused_file_can_be_read_with_other_options(user):
    user.choose_file("größe,b\n1,2\n3,5\n".encode("windows-1252"))
    expect(user.page.locator(".error")).to_contain_text("encoding")
    user.set(encoding="windows-1252")
    user.button("Read again").click()
    expect(user.page.locator("th")).to_have_text(["größe", "b"])


def test_every_method_has_a_field_for_each_parameter_and_extra(user, client):
    user.choose_sample("Rings")
    for method in client.get("/v1/methods").json()["items"]:
        user.page.get_by_role("combobox", name="Method").select_option(method["name"])
        names = user.page.locator("aside [name]").evaluate_all("all => all.map((f) => f.name)")
        assert {*method["params"]["properties"], *method["extras"], "pca", "seed"} <= set(names)


def test_what_is_typed_is_sent_as_the_type_that_fits(user):
    cases = [
        ("pca", {"n_components": "knee", "whiten": True}, {"n_components": "knee", "whiten": True}),
        ("pca", {"n_components": ".9", "variant": "demeaned"}, {"n_components": 0.9}),
        ("autoencoder", {"hidden": "8, 4"}, {"hidden": [8, 4]}),
        ("autoencoder", {"hidden": "8"}, {"hidden": [8]}),
        ("kmeans", {"init": "[[0,0],[1,1]]"}, {"n_clusters": 3, "init": [[0, 0], [1, 1]]}),
    ]
    user.choose_sample("Rings")
    user.fill("pca", rows="-1 5")  # the range is refused, so that nothing runs
    for method, typed, sent in cases:
        user.fill(method, **typed)
        with user.page.expect_request("**/v1/jobs") as posted:
            user.button("Run").click()
        expect(user.field("rows")).to_be_focused()
        body = posted.value.post_data_json
        assert (body["params"], body["prepare"]) == (sent, {"rows": [-1, 5]})


def test_a_running_job_shows_its_cost_survives_a_reload_and_can_be_canceled(user, client):
    user.choose_sample("Swiss roll")
    job = user.start("tsne", **ENDLESS)
    try:
        expect(user.page.locator("polyline")).to_have_attribute("points", re.compile(r"(\S+ ){2}"))
        user.page.reload()
        expect(user.page.locator(".progress")).to_contain_text(re.compile("of 100,000 · cost"))
        user.button("Cancel").click()
        expect(user.status).to_have_text("Canceled")
        assert client.job(job)["status"] == "canceled"
    finally:
        client.delete(f"/v1/jobs/{job['id']}")


def test_a_job_is_found_again_by_its_url_and_among_the_recent(visit, server, client, tmp_path):
    seed = 2**62 + 1
    job = towns_job(client, params={"variant": "normalized"}, seed=seed, name="Towns again")
    user = visit(server, f"/?job={job['id']}")
    expect(user.map).to_be_visible()
    expect(user.field("variant")).to_have_value("normalized")
    assert json.loads(shell(user.copy_curl(), tmp_path))["seed"] == seed

    user.page.get_by_role("link", name="New data").click()
    user.page.get_by_role("link", name="Towns again").first.click()
    expect(user.map).to_be_visible()
    user.page.go_back()
    expect(user.button("Choose a file")).to_be_visible()


def test_jobs_that_the_page_cannot_start_open_too(visit, server, client, tmp_path):
    fit = towns_job(client)
    path = fit["links"]["self"]
    sweep = client.run(
        "/v1/sweeps", method="pca", dataset=fit["dataset"], over={"n_components": [1, 2]}
    )
    answer = {"eigenvalues": fit["result"]["eigenvalues"]}
    shown = [
        (client.run(method="pca", data=[[1.0], [2.0], [4.0]]), ".surface"),
        (client.run(f"{path}/transform", data=[[1, 2, 3]]), ".surface"),
        (client.run(f"{path}/reconstruct", embedding=[[1, 2]]), ".downloads"),
        (client.run(f"{path}/check", answer=answer), "dt:text-is('Passed')"),
        (sweep, "dt:text-is('Recommended')"),
    ]
    user = visit(server)
    for job, sign in shown:
        user.page.goto(f"{server.url}/?job={job['id']}")
        expect(user.page.locator(sign)).to_be_visible()
        expect(user.page.locator(".busy")).to_have_count(0)
        assert user.page.locator(".error").all_inner_texts() == []
        assert json.loads(shell(user.copy_curl(), tmp_path))["status"] == "succeeded"


def test_the_map_names_the_row_under_the_pointer_zooms_and_recolours(visit, server, client):
    user = visit(server, f"/?job={towns_job(client, params={'n_components': 3})['id']}")
    user.map.hover()  # the towns lie in pairs around Birch
    expect(user.tooltip).to_contain_text(re.compile("Birch.*low.*20.25"))

    whole = user.picture()
    user.page.mouse.wheel(0, -300)
    expect(user.tooltip).to_be_hidden()
    assert user.picture() != whole
    user.button("Fit").click()
    assert user.picture() == whole

    colour = user.page.get_by_role("combobox", name="Colour")
    colour.select_option(label="coast")
    expect(user.legend).to_have_text(["north", "south", "missing"])
    by_coast = user.picture()
    user.legend.first.click()
    assert len({whole, by_coast, user.picture()}) == 3
    colour.select_option(label="height")
    expect(user.page.locator(".legend")).to_have_text("10.550.5")


def test_the_3d_map_turns_and_still_knows_its_rows(visit, server, client):
    user = visit(server, f"/?job={towns_job(client, params={'n_components': 3})['id']}")
    expect(user.map).to_be_visible()
    flat = user.picture()
    user.button("3-D").click()
    solid = user.picture()
    user.map.hover(position={"x": 50, "y": 50})
    user.page.mouse.down()
    user.map.hover(position={"x": 120, "y": 70})
    user.page.mouse.up()
    assert len({flat, solid, user.picture()}) == 3

    user.map.hover()
    expect(user.tooltip.locator("strong")).to_have_text("Birch")
    assert user.tooltip.locator("dd").last.inner_text().count(", ") == 2


def test_a_crowded_map_is_sharp_again_once_it_rests(visit, server, client):
    rows = np.random.default_rng(0).normal(size=(70_000, 2)).round(3)
    job = client.run(method="pca", data=rows)
    user = visit(server, f"/?job={job['id']}", device_scale_factor=2)
    user.map.press("ArrowLeft")
    user.picture()
    expect(user.map).to_have_js_property("width", round(2 * user.map.bounding_box()["width"]))


def test_rows_keep_their_numbers_when_some_are_left_out(user):
    user.choose_file("a,b\n1,\n2,3\n4,1\n7,7\n")
    user.run("pca", missing="drop")
    user.map.press("n")
    expect(user.tooltip.locator("strong")).to_have_text("Row 2")


def test_a_clustering_is_drawn_on_principal_components_and_leaves_no_extra_job(user, client):
    user.choose_sample("Blobs")
    job = user.run("kmeans", n_clusters="5", sample="500")
    expect(user.legend).to_have_text(list("01234"))
    expect(user.page.locator(".total")).to_have_text("500 points")
    expect(user.figure("Accuracy")).to_have_text("1")
    dataset, jobs = client.job(job)["dataset"], client.get("/v1/jobs").json()["items"]
    assert [each["id"] for each in jobs if each["dataset"] == dataset] == [job["id"]]


def test_errors_are_sentences_beside_their_cause(user, server):
    user.choose_sample("Rings")
    user.fill("tsne", perplexity="5000")
    user.button("Run").click()
    expect(user.field("perplexity")).to_be_focused()
    expect(user.page.locator("aside .fault:visible")).to_contain_text("perplexity")

    user.page.context.set_offline(True)
    user.button("Run").click()
    expect(user.page.locator(".error")).to_contain_text("cannot be reached")
    user.page.context.set_offline(False)

    user.page.goto(f"{server.url}/?job=job_gone")
    expect(user.page.locator(".error")).to_contain_text("may have been deleted")


def test_an_error_at_the_foot_of_the_form_is_brought_into_view(visit, server):
    user = visit(server, viewport={"width": 1280, "height": 800})
    user.choose_file("a,b\n1,\n2,3\n4,1\n")
    user.button("Run").click()
    expect(user.page.locator("aside .fault:visible")).to_be_in_viewport(ratio=1)


def test_a_failed_job_says_why(user, client):
    user.choose_file("a,b\n1,-5\n2,3\n4,1\n")
    job = client.wait(user.start("pca", log1p=True))
    expect(user.status).to_have_text("Failed")
    expect(user.page.locator(".error")).to_have_text(job["error"]["detail"])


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
    assert user.download("embedding", "CSV").startswith(b"pca_1,pca_2,label")
    command = user.copy_curl()
    assert json.loads(shell(command, tmp_path, LOWDIM_KEY=key))["status"] == "succeeded"
    assert not any(key in text for text in [command, user.page.content(), *user.requested])

    user.button("Forget key").click()
    expect(prompt).to_be_visible()


def test_the_keyboard_alone_gets_from_a_sample_to_a_row(user):
    keyboard = user.page.keyboard
    user.tab_to(user.page.get_by_role("button", name="Blobs"))
    keyboard.press("Enter")
    user.tab_to(user.field("n_components"))
    keyboard.type("2\n")
    user.tab_to(user.map)
    whole = user.picture()
    for key in ("+", "ArrowLeft"):
        before = user.picture()
        keyboard.press(key)
        assert user.picture() != before
    keyboard.press("0")
    assert user.picture() == whole
    keyboard.type("nnnp")
    expect(user.tooltip).to_contain_text(re.compile("Row 2.*B"))


def test_nothing_overflows_a_phone(visit, server):
    user = visit(server, **PHONE)
    expect(user.button("Choose a file")).to_be_visible()
    assert not user.overflows()
    user.choose_file(TOWNS.replace("low", "low" * 60), name=f"{'towns' * 30}.csv")
    expect(user.figure("Rows")).to_have_text("5")
    user.set(drop="height")
    with user.page.expect_navigation():
        user.button("Read again").tap()
    user.fill("pca")
    assert not user.overflows()
    user.run("pca", n_components="3")
    user.map.tap()
    expect(user.tooltip).to_contain_text("Birch")
    expect(user.page.locator(".busy")).to_have_count(0)
    assert not user.overflows()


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
