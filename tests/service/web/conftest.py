import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.web.visitor import PATIENCE_MS, TOWNS, Visitor

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = (
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Even without a screen, each profile would render the browser's own toolbar, for over a second.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,"
    "PreloadTopChromeWebUI,SpareRendererForSitePerProcess",
)


# Playwright's event loop runs for as long as this fixture lives, and would break a later test's
# asyncio.run, so it must not outlive this package.
@pytest.fixture(scope="package")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        pytest.skip("there is no Chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens the page in a fresh profile. No visit may throw, or ask another origin for anything."""
    visitors = []

    def open_page(server, record=None, path="/", **profile):
        visitors.append(Visitor(browser.new_context(**profile), server.url))
        if record:
            visitors[-1].open(record)
        else:
            visitors[-1].page.goto(server.url + path)
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.page.context.close()
    for visitor in visitors:
        assert visitor.crashes == []
        own = (f"{visitor.origin}/", f"blob:{visitor.origin}/")
        assert [url for url in visitor.requested if not url.startswith(own)] == []
        assert visitor.refused == []


@pytest.fixture(scope="module")
def towns(server):
    """A map of five towns in three components. They lie in pairs around Birch."""
    dataset = server.client.upload(TOWNS.encode(), drop="height", name="Towns")
    return server.client.run(method="pca", dataset=dataset["id"], params={"n_components": 3})


@pytest.fixture
def user(visit, server):
    return visit(server)
