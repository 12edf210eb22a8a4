"""A person at the page."""

import os
import subprocess
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

# Only keeps a broken test from hanging; a first t-SNE waits for its kernels to compile.
PATIENCE_MS = 180_000

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
TOWNS = """town,x,y,z,height,coast,class
Alder,-9,1,0,10.5,north,low
Birch,0,0,0,20.25,north,low
Cedar,9,-1,0,30.5,south,high
Dogwood,1,4,1,41.5,south,high
Elm,-1,-4,-1,50.5,,low
"""

_TRANSFER = """(files) => {
    const transfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name));
    return transfer;
}"""
_REPORT_REFUSALS = """addEventListener("securitypolicyviolation",
    (event) => reportRefusal(`${event.effectiveDirective} ${event.blockedURI}`))"""
_PICTURE = """async (canvas) => {
    await new Promise(requestAnimationFrame);
    return canvas.toDataURL();
}"""


class Visitor:
    def __init__(self, context, origin):
        self.origin, self.page = origin, context.new_page()
        self.requested, self.crashes, self.refused = [], [], []
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", lambda request: self.requested.append(request.url))
        self.page.on("pageerror", lambda error: self.crashes.append(error.stack))
        self.page.expose_function("reportRefusal", lambda what: self.refused.append(what))
        self.page.add_init_script(_REPORT_REFUSALS)
        self.map = self.page.locator(".surface canvas")
        self.tooltip = self.page.locator(".tooltip")
        self.legend = self.page.locator(".entries button > span")
        self.error = self.page.locator(".error")
        self.dialog = self.page.get_by_role("dialog")
        self.status = self.page.locator("header .badge")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, name):
        """Of a step that is both proposed and in the form, the proposal's."""
        return self.page.locator(f'[name="{name}"]').first

    def figure(self, name):
        return self.page.locator(f'.figures dt:text-is("{name}") + dd')

    def id_of(self, kind):
        return parse_qs(urlsplit(self.page.url).query)[kind][0]

    def open(self, record):
        self.page.goto(f"{self.origin}/?{record['id'].partition('_')[0]}={record['id']}")

    def choose_file(self, content, name="table.csv", button="Choose a file"):
        """Text, bytes, or the path of a file on disk."""
        content = content.encode() if isinstance(content, str) else content
        if isinstance(content, bytes):
            content = {"name": name, "mimeType": "text/csv", "buffer": content}
        with self.page.expect_file_chooser() as asked:
            self.button(button).click()
        asked.value.set_files(content)

    def drop(self, files):
        """Their texts, by name."""
        transfer = self.page.evaluate_handle(_TRANSFER, files)
        self.page.dispatch_event("h1", "drop", {"dataTransfer": transfer})

    def find(self, box, text):
        """Types into one of the map's search boxes, and takes the first match."""
        found = self.page.get_by_role("combobox", name=box, exact=True)
        found.fill(text)
        found.press("Enter")

    def stroke(self, *corners):
        """Drags over the map, through places given as shares of its width and height."""
        self.map.scroll_into_view_if_needed()
        box = self.map.bounding_box()
        for at, (x, y) in enumerate(corners):
            self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
            if at == 0:
                self.page.mouse.down()
        self.page.mouse.up()

    @contextmanager
    def moving_on(self):
        """Waits for what is done inside to lead to another view."""
        heading = self.page.locator("h1").element_handle()
        yield
        heading.wait_for_element_state("hidden")

    def press(self, name):
        """A button that leads to a new job, which is returned."""
        with self.moving_on():
            self.button(name).click()
        return {"id": self.id_of("job")}

    def choose_sample(self, name):
        self.page.get_by_role("button", name=name).click()

    def fill(self, method, **fields):
        self.page.get_by_role("combobox", name="Method").select_option(method)
        self.set(**fields)

    def set(self, **fields):
        for name, value in fields.items():
            field = self.field(name)
            if not field.evaluate("field => field.checkVisibility()"):
                field.locator("xpath=ancestor::details/summary").click()
            if isinstance(value, bool):
                field.set_checked(value)
            elif field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(value)
            else:
                field.fill(value)

    def start(self, method, **fields):
        self.fill(method, **fields)
        return self.press("Run")

    def run(self, method, **fields):
        job = self.start(method, **fields)
        expect(self.map).to_be_visible()
        return job

    def picture(self):
        return self.map.evaluate(_PICTURE)

    def download(self, name, format):
        return self.save(f"Download {name} as {format}")

    def save(self, button):
        with self.page.expect_download() as started:
            self.button(button).click()
        return started.value.path().read_bytes()

    def copy_curl(self):
        self.button("Copy curl").click()
        expect(self.page.get_by_text("Copied.")).to_be_visible()
        return self.page.evaluate("navigator.clipboard.readText()")

    def tab_to(self, target):
        expect(target).to_be_visible()
        for _ in range(100):
            self.page.keyboard.press("Tab")
            if target.evaluate("target => target === document.activeElement"):
                return
        raise AssertionError(f"Tab never reaches {target}")

    def overflows(self):
        return self.page.evaluate(
            "document.documentElement.scrollWidth > document.documentElement.clientWidth"
        )


def shell(command, folder, **env):
    """What a pasted command prints."""
    env = {"PATH": os.environ["PATH"], **env}
    done = subprocess.run(
        ["sh", "-c", command], env=env, cwd=folder, capture_output=True, timeout=90, check=True
    )
    return done.stdout
