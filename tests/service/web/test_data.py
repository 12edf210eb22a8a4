"""From a file to its first map. The fixture `visit` checks that no request leaves the origin."""

import os
import re

from playwright.sync_api import expect

from tests.service.web.visitor import TOWNS

BIRDS = "kind,bill,mass,year\n" + "".join(
    f"{'ab'[n % 2]},{30 + n % 2 * 9 + n % 5 / 3},{3000 + 47 * n if n else ''},{2007 + n % 3}\n"
    for n in range(20)
)


def test_one_click_makes_an_explained_map_of_a_table_with_gaps_and_unlike_units(user, client):
    user.choose_file(BIRDS)
    proposal = user.page.get_by_role("region", name="Proposal")
    expect(proposal).to_contain_text(re.compile("missing in 1 of 20 rows.*mass spans"))
    user.set(missing="mean")
    expect(user.page.locator("aside [name=missing]")).to_have_value("mean")

    prepare = client.job(user.press("Make the map"))["prepare"]
    expected = {"columns": ["bill", "mass"], "missing": "mean", "standardize": True}
    assert prepare | expected == prepare
    expect(user.legend).to_have_text(["a", "b"])
    expect(user.page.locator(".group", has_text="Component 1")).to_contain_text("bill")
    user.button("Explain the classes").click()
    expect(user.page.locator(".group", has_text="10 rows").first).to_contain_text("bill")


def test_a_reading_is_corrected_and_run_applies_what_was_not_yet_read(user, client):
    user.drop({"towns.csv": TOWNS})
    numeric, first_row = user.page.locator("th:not(.beside)"), user.page.locator("tr").nth(1)
    expect(numeric).to_have_text(["x", "y", "z", "height"])
    expect(first_row.locator("td")).to_have_text(["low", "Alder", "north", "-9", "1", "0", "10.5"])
    first = user.id_of("dataset")

    user.fill("kmeans", n_clusters="2", drop="depth")
    user.button("Read again").click()
    expect(user.field("drop")).to_have_accessible_description(re.compile("no column 'depth'"))

    user.set(drop="z")
    user.button("Read again").click()
    expect(numeric).to_have_text(["x", "y", "height"])
    assert client.get(f"/v1/datasets/{first}").status_code == 404

    user.set(label="coast", drop="height")
    user.button("Run").click()
    expect(user.status).to_be_visible()
    job = client.job({"id": user.id_of("job")})
    dataset = client.get(f"/v1/datasets/{job['dataset']}").json()
    assert (dataset["label"], dataset["columns"]) == ("coast", ["x", "y", "z"])
    assert job["params"]["n_clusters"] == 2


def test_a_label_typed_in_another_case_lasts_through_the_next_correction(user):
    names = ",".join(f"gene{n}" for n in range(1001))  # too many for a menu
    rows = [f"{'ab'[n % 2]},{n}" + f",{n * n % 5}.5" * 1000 for n in (3, 1, 4, 9)]
    user.choose_file("\n".join([f"Tissue,{names}", *rows]))
    for change in ({"label": "TISSUE"}, {"drop": ",".join(f"gene{n}" for n in range(9))}):
        user.set(**change)
        with user.moving_on():
            user.button("Read again").click()
        expect(user.field("label")).to_have_value("Tissue")
    expect(user.page.locator("th").first).to_have_text("Tissuelabel")


def test_a_refused_file_is_read_with_other_options_or_after_a_fix_on_disk(user, tmp_path):
    path = tmp_path / "sizes.csv"
    path.write_bytes("größe,b\n1,2\n3,5\n".encode("windows-1252"))
    user.choose_file(path)
    expect(user.dialog.locator("[name]")).to_have_attribute("name", "encoding")

    path.write_bytes("größe,höhe\n1,2\n3,5\n".encode("windows-1252"))
    os.utime(path, (0, path.stat().st_mtime + 60))
    user.set(encoding="windows-1252")
    user.button("Read again").click()
    expect(user.error).to_contain_text("sizes.csv has changed")
    user.choose_file(path, button="Choose the file again")
    expect(user.page.locator("th")).to_have_text(["größe", "höhe"])


def test_a_file_that_is_no_table_leaves_the_form_as_it_was(visit, server, towns):
    user = visit(server, {"id": towns["dataset"]})
    user.fill("tsne", perplexity="2")
    user.drop({"paper.pdf": "%PDF-1.7\n1 0 obj\n<< /Type /Catalog >>\nendobj\n"})
    expect(user.dialog).to_contain_text("paper.pdf could not be read")
    expect(user.dialog.locator("[name]")).to_have_count(0)
    user.button("Close").click()
    expect(user.field("perplexity")).to_have_value("2")


def test_of_two_dropped_files_the_second_can_be_the_labels(user):
    user.drop({"kinds.txt": "cat\ndog\ncat\n", "sizes.csv": "long,wide\n1,2\n3,5\n4,4\n"})
    user.button("sizes.csv, with the labels in kinds.txt").click()
    expect(user.page.locator(".chip")).to_have_text(["cat", "dog"])
