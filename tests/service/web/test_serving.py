import subprocess
import sys

import pytest

from tests.servers import problem


def test_the_page_has_a_policy_that_allows_no_inline_or_foreign_code(client):
    reply = client.get("/")
    assert reply.headers["content-type"].startswith("text/html")
    policy = reply.headers["content-security-policy"]
    assert {"default-src 'none'", "script-src 'self'"} <= set(policy.split("; "))
    assert "unsafe" not in policy


@pytest.mark.parametrize("name", ["main.js", "plotly.min.js"])
def test_scripts_are_served_and_revalidated(client, name):
    reply = client.get(f"/assets/{name}")
    assert "javascript" in reply.headers["content-type"]
    again = client.get(f"/assets/{name}", headers={"If-None-Match": reply.headers["etag"]})
    assert again.status_code == 304


@pytest.mark.parametrize("name", ["absent.js", "..%2Fapp.py", "%2E%2E", "widgetbundle.js", "%00"])
def test_nothing_else_is_an_asset(client, name):
    problem(client.get(f"/assets/{name}"), 404)


def test_the_page_is_not_in_the_openapi_document(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert [path for path in paths if path == "/" or path.startswith("/assets")] == []


def test_serving_plotly_does_not_import_it():
    code = "import sys, service.routes.page; sys.exit('plotly' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
