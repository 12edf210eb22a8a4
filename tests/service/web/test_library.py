"""Finding and deleting earlier work."""

from playwright.sync_api import expect

from tests.service.web.visitor import PHONE, TOWNS


def test_a_chain_is_found_shown_as_a_chain_and_deleted(visit, server, client):
    dataset = client.upload(TOWNS.encode(), name="Zürich survey")
    mapped = client.run(method="pca", dataset=dataset["id"])
    for n_clusters in (2, 3):
        client.run(method="kmeans", dataset=mapped["id"], params={"n_clusters": n_clusters})
    user = visit(server, path="/?library", **PHONE)
    user.page.get_by_label("Search the library").fill("zurich")

    lines = user.page.locator(".records li")
    expect(lines).to_contain_text(["5 rows", "Principal", "clusters 3", "clusters 2"])
    lefts = [line.locator("a").bounding_box()["x"] for line in lines.all()]
    assert lefts[0] < lefts[1] < lefts[2] == lefts[3]
    assert not user.overflows()
    expect(user.page.locator(".usage")).to_contain_text("used")

    user.button("Delete Principal component analysis").tap()
    expect(user.dialog).to_contain_text("The 2 jobs built on it will go too")
    user.button("Delete").tap()
    expect(lines).to_have_count(1)
    assert client.get(mapped["links"]["self"]).status_code == 404


def test_a_long_list_comes_in_pages_that_last_through_a_reload(visit, server, client):
    for number in range(30):
        client.post("/v1/datasets", json={"data": [[number]], "name": f"leaflet {number}"})
    user = visit(server, path="/?library&q=leaflet")
    names = user.page.locator(".records strong")
    expect(names).to_have_count(25)
    user.button("Next").click()
    user.page.reload()
    expect(names).to_have_text([f"leaflet {number}" for number in (4, 3, 2, 1, 0)])
