"""The form that starts a job."""

import re

import pytest
from playwright.sync_api import expect


@pytest.fixture
def user(visit, server, towns):
    return visit(server, {"id": towns["dataset"]})


def test_every_method_has_a_field_for_each_parameter_and_extra(user, client):
    for method in client.get("/v1/methods").json()["items"]:
        user.fill(method["name"])
        names = user.page.locator("aside [name]").evaluate_all("all => all.map((f) => f.name)")
        assert {*method["params"]["properties"], *method["extras"], "pca", "seed"} <= set(names)


def test_what_is_typed_is_sent_as_the_type_that_fits(user):
    cases = [
        ("pca", {"n_components": "knee", "whiten": True}, {"n_components": "knee", "whiten": True}),
        ("pca", {"n_components": ".9", "whiten": False}, {"n_components": 0.9}),
        ("autoencoder", {"hidden": "8, 4"}, {"hidden": [8, 4]}),
        ("autoencoder", {"hidden": "8"}, {"hidden": [8]}),
        ("kmeans", {"init": "[[0,0],[1,1]]"}, {"n_clusters": 3, "init": [[0, 0], [1, 1]]}),
    ]
    user.fill("pca", rows="-1 5", columns="x, y", standardize=False)  # refused, so nothing runs
    for method, typed, sent in cases:
        user.fill(method, **typed)
        with user.page.expect_response("**/v1/jobs") as refused:
            user.button("Run").click()
        expect(user.field("rows")).to_be_focused()
        body = refused.value.request.post_data_json
        assert (body["params"], body["prepare"]) == (sent, {"rows": [-1, 5], "columns": ["x", "y"]})


def test_errors_say_beside_their_field_what_to_enter(user):
    cases = [
        ("autoencoder", "hidden", "0", "up to 8 whole numbers from 1 up to 4096 with commas"),
        ("autoencoder", "hidden", "wide", "For example: 16"),
        ("kernel_pca", "gamma", "0", "Enter a number above 0. For example: 0.5"),
        ("tsne", "iterations", "1.000", "without a mark between the thousands"),
        ("tsne", "perplexity", "5000", "perplexity"),
    ]
    fault = user.page.locator("aside .fault:visible")
    for method, name, text, said in cases:
        user.fill(method, **{name: text})
        user.button("Run").click()
        expect(fault).to_contain_text(said)
        expect(fault).not_to_contain_text(re.compile("params|valid|0{9}"))
        expect(fault).to_be_in_viewport(ratio=1)
        expect(user.field(name)).to_be_focused()
        user.set(**{name: ""})


def test_what_is_typed_lasts_through_another_method_and_a_reload(user):
    user.fill("tsne", perplexity="2")
    user.fill("kmeans", n_clusters="4", log1p=True)
    user.page.reload()
    expect(user.field("n_clusters")).to_have_value("4")
    expect(user.field("log1p")).to_be_checked()
    user.fill("tsne")
    expect(user.field("perplexity")).to_have_value("2")
    user.button("Reset").click()
    expect(user.field("log1p")).not_to_be_checked()


def test_a_double_click_makes_one_job(user):
    posts = []
    user.page.on("request", lambda request: request.method == "POST" and posts.append(request))
    user.button("Run").dblclick(delay=120)
    expect(user.map).to_be_visible()
    assert len(posts) == 1


def test_a_reopened_job_offers_what_was_asked_and_not_its_defaults(user, client, towns):
    user.open(client.submit(method="tsne", dataset=towns["dataset"], params={"perplexity": 2}))
    user.set(schedule="classic")
    with user.page.expect_request("**/v1/jobs") as posted:
        user.button("Run").click()
    assert posted.value.post_data_json["params"] == {"perplexity": 2, "schedule": "classic"}


def test_a_sweep_lists_its_values_and_leads_to_their_jobs(user, client):
    sweep = client.wait(user.start("kmeans", parameter="n_clusters", values="2 to 4"))
    assert sweep["over"] == {"n_clusters": [2, 3, 4]}
    best = user.page.get_by_role("row").filter(has_text="Recommended").get_by_role("link")
    expect(best).to_have_text(f"Clusters {sweep['result']['recommended']}")
    best.click()
    expect(user.legend).to_have_count(sweep["result"]["recommended"])
