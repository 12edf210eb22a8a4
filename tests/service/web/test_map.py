"""Exploring a map, by mouse, touch and keyboard."""

import csv
import io
import re

import numpy as np
from matplotlib.image import imread
from playwright.sync_api import expect

from tests.service.web.visitor import PHONE, TOWNS


def test_the_map_names_the_row_under_the_pointer_zooms_and_recolours(visit, server, towns):
    user = visit(server, towns)
    user.map.hover()
    expect(user.tooltip).to_contain_text(re.compile("Birch.*low.*20.25"))

    whole = user.picture()
    user.page.mouse.wheel(0, -300)
    expect(user.tooltip).to_be_hidden()
    assert user.picture() != whole
    user.button("Fit").click()
    assert user.picture() == whole

    user.find("Colour", "coast")
    expect(user.legend).to_have_text(["north", "south", "no value"])
    by_coast = user.picture()
    user.legend.first.click()
    assert len({whole, by_coast, user.picture()}) == 3
    user.find("Colour", "height")
    expect(user.page.locator(".legend")).to_have_text("10.550.5")

    user.find("Colour", "z")
    expect(user.legend).to_have_text(["-1", "0", "1"])
    user.find("Find a row", "dog")
    expect(user.tooltip).to_contain_text("Dogwoodz1")
    picture = imread(io.BytesIO(user.save("Save picture")))
    assert picture.shape[1] > user.map.bounding_box()["width"]  # by its legend
    assert len(np.unique(picture)) > 20


def test_three_components_open_in_3d_which_turns_pans_and_lasts(visit, server, towns):
    user = visit(server, towns)
    expect(user.button("3-D")).to_have_attribute("aria-pressed", "true")
    solid = user.picture()
    user.stroke((0.1, 0.3), (0.2, 0.35))
    assert user.picture() != solid
    user.map.hover()
    expect(user.tooltip.locator("strong")).to_have_text("Birch")
    assert user.tooltip.locator("dd").last.inner_text().count(", ") == 2

    user.button("Move").click()
    user.stroke((0.5, 0.5), (0.7, 0.6))
    box = user.map.bounding_box()
    user.map.hover(position={"x": 0.7 * box["width"], "y": 0.6 * box["height"]})
    expect(user.tooltip.locator("strong")).to_have_text("Birch")

    user.button("2-D").click()
    user.find("Colour", "coast")
    user.page.reload()
    expect(user.button("2-D")).to_have_attribute("aria-pressed", "true")
    expect(user.legend.first).to_have_text("north")


def test_many_classes_are_listed_in_order_searched_and_told_apart(visit, server, client):
    long = "a name so long that it would never fit in a legend, " * 2
    names = [f"type {n}" for n in range(300)] + ["missing", "", f"{long}one", f"{long}two"]
    table = io.StringIO()
    rows = [[n % 7 + 0.5, n * n % 11 + 0.5, name, n % 40] for n, name in enumerate(names * 2)]
    csv.writer(table).writerows([["a", "b", "kind", "class_id"], *rows])
    dataset = client.upload(table.getvalue().encode(), label="kind", drop="class_id")
    user = visit(server, client.run(method="pca", dataset=dataset["id"]))

    expect(user.legend).to_have_text(["no value", *names[-2:], "missing", *names[:300]])
    expect(user.legend.locator("em")).to_have_text("no value")
    user.page.get_by_label("Search the classes").fill("two")
    user.legend.click()
    user.map.press("n")
    expect(user.tooltip.locator("dd").first).to_have_text(names[-1])

    user.find("Colour", "class_id")
    expect(user.legend).to_have_text([str(n) for n in range(40)])
    user.button("Show as a scale").click()
    expect(user.page.locator(".ramp")).to_be_visible()


def test_lassoed_rows_are_profiled_downloaded_and_mapped_again(user, client):
    lines = [f'"p, {n}",{n % 2 * 50 + n / 9 if n else ""},{n * n % 7 / 3}' for n in range(20)]
    dataset = client.upload("\n".join(["name,a,b", *lines]).encode(), name="n" * 200)
    user.open(client.run(method="pca", dataset=dataset["id"], prepare={"missing": "drop"}))
    user.button("Lasso").click()
    user.stroke((0.5, 0.2), (0.99, 0.2), (0.99, 0.9), (0.5, 0.9))
    expect(user.page.locator(".chosen strong")).to_have_text("10 rows selected")

    saved = csv.DictReader(io.StringIO(user.save("Download").decode("utf-8-sig")))
    assert [row["name"] for row in saved] == [f"p, {n}" for n in range(1, 20, 2)]
    user.button("Profile").click()
    expect(user.page.locator(".group .higher .trait").first).to_have_text("a")
    again = client.wait(user.press("Map again"))
    assert again["result"]["rows"] == list(range(1, 20, 2))
    assert again["name"].endswith("n · 10 selected rows")  # though the dataset's left no room


def test_a_crowded_map_is_sharp_again_once_it_rests(visit, server, client):
    rows = np.random.default_rng(0).normal(size=(70_000, 2)).round(3)
    user = visit(server, client.run(method="pca", data=rows), device_scale_factor=2)
    user.map.press("ArrowLeft")
    user.picture()
    expect(user.map).to_have_js_property("width", round(2 * user.map.bounding_box()["width"]))


def test_stepping_keeps_to_the_class_and_the_view_and_to_the_rows_numbers(visit, server, client):
    rows = [[None, 0], [-100, 0], [1, 0.5], [-1, 0.5], [100, 0], [2, -1]]
    job = client.run(method="pca", data=rows, labels=list("aaabaa"), prepare={"missing": "drop"})
    user = visit(server, job)
    user.legend.first.click()
    user.map.focus()
    user.page.keyboard.type("+++")
    for name in ("Row 3", "Row 6", "Row 3"):
        user.map.press("n")
        expect(user.tooltip.locator("strong")).to_have_text(name)


def test_the_keyboard_alone_gets_from_a_sample_to_a_row(user):
    keyboard = user.page.keyboard
    user.tab_to(user.page.get_by_role("button", name="Blobs"))
    keyboard.press("Enter")
    user.tab_to(user.field("n_components"))
    keyboard.type("2\n")
    expect(user.status).to_have_text("Succeeded")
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


def test_nothing_overflows_a_phone_and_a_swipe_moves_the_map(visit, server):
    user = visit(server, **PHONE)
    expect(user.button("Choose a file")).to_be_visible()
    assert not user.overflows()
    user.choose_file(TOWNS.replace("low", "low" * 60), name=f"{'towns' * 30}.csv")
    user.set(drop="height")
    with user.moving_on():
        user.button("Read again").tap()
    assert not user.overflows()
    user.run("pca", n_components="3")
    user.map.tap()
    expect(user.tooltip).to_contain_text("Birch")
    assert not user.overflows()

    box, before = user.map.bounding_box(), user.picture()
    touch = user.page.context.new_cdp_session(user.page)
    x, y = box["x"] + 40, box["y"] + box["height"] / 2
    for kind, rise in (("touchStart", 0), ("touchMove", 40), ("touchMove", 90)):
        points = [{"x": x, "y": y - rise}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert user.picture() != before
    assert user.map.bounding_box() == box
