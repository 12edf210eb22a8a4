"""A person at the page."""

import os
import subprocess
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

# Only keeps a broken test from hanging; a first t-SNE waits for its kernels to compile.
PATIENCE_MS = 180_000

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
        self.legend = self.page.locator(".legend button span")
        self.status = self.page.locator("header .badge")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, name):
        return self.page.locator(f'[name="{name}"]')

    def figure(self, name):
        return self.page.locator(f'.figures dt:text-is("{name}") + dd')

    def id_of(self, kind):
        return parse_qs(urlsplit(self.page.url).query)[kind][0]

    def choose_file(self, content, name="table.csv"):
        content = content.encode() if isinstance(content, str) else content
        with self.page.expect_file_chooser() as asked:
            self.button("Choose a file").click()
        asked.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})

    def choose_sample(self, name):
        self.page.get_by_role("button", name=name).click()

    def fill(self, method, **fields):
        self.page.get_by_role("combobox", name="Method").select_option(method)
        for fold in self.page.locator("details:visible").all():
            if fold.get_attribute("open") is None:
                fold.locator("summary").click()
        self.set(**fields)

    def set(self, **fields):
        for name, value in fields.items():
            field = self.field(name)
            if isinstance(value, bool):
                field.set_checked(value)
            elif field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(value)
            else:
                field.fill(value)

    def start(self, method, **fields):
        self.fill(method, **fields)
        with self.page.expect_navigation():
            self.button("Run").click()
        return {"id": self.id_of("job")}

    def run(self, method, **fields):
        job = self.start(method, **fields)
        expect(self.map).to_be_visible()
        return job

    def picture(self):
        return self.map.evaluate(_PICTURE)

    def download(self, name, format):
        with self.page.expect_download() as started:
            self.button(f"Download {name} as {format}").click()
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
