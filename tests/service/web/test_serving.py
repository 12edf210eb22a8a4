import pytest

from tests.servers import problem


def test_the_page_has_a_policy_that_allows_no_inline_or_foreign_code(client):
    reply = client.get("/")
    assert reply.headers["content-type"].startswith("text/html")
    policy = reply.headers["content-security-policy"]
    assert {"default-src 'none'", "script-src 'self'"} <= set(policy.split("; "))
    assert "unsafe" not in policy


def test_scripts_are_served_and_revalidated(client):
    reply = client.get("/assets/main.js")
    assert "javascript" in reply.headers["content-type"]
    again = client.get("/assets/main.js", headers={"If-None-Match": reply.headers["etag"]})
    assert again.status_code == 304


@pytest.mark.parametrize("name", ["absent.js", "..%2Fapp.py", "%2E%2E", "%00"])
def test_nothing_else_is_an_asset(client, name):
    problem(client.get(f"/assets/{name}"), 404)


def test_the_page_is_not_in_the_openapi_document(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert [path for path in paths if path == "/" or path.startswith("/assets")] == []
