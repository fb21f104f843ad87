import os
import re
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from reports.pages.server import Viewer
from tests.pages.runs import altered, fleet, office, shifts, stopped, varied  # noqa: F401

# A page that is not found, and a chart's layer with no rows, such as the intervals of one seed.
EXPECTED = re.compile("Failed to load resource|Infinite extent")
DRAWN = """async () => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    all("details").forEach((each) => (each.open = true));
    while (all(".chart:not([data-state]), .chart[data-state=drawing]").length) await new Promise(requestAnimationFrame);
    return [all(".chart[data-state=failed]").map((chart) => chart.textContent), document.querySelector("main").innerText];
}"""


@pytest.fixture(scope="module")
def shared_tab(fleet, office, shifts, stopped, varied):  # noqa: F811
    """Playwright keeps an event loop running in this thread, so it starts after the runs and ends early."""
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no `chromium` on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield Tab(playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"]).new_page())


class Tab:
    """A page that records what it asks for, and whatever goes wrong in it."""

    def __init__(self, page):
        self.page, self.requests, self.errors = page, [], []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", self._logged)

    def _logged(self, message):
        if message.type in ("error", "warning") and not EXPECTED.search(message.text):
            self.errors.append(message.text)

    def open(self, url):
        self.page.goto(url)
        return self.drawn()

    def follow(self, link):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=link, exact=True).first.click()
        return self.drawn()

    def figure(self, title):
        return self.page.locator("figure", has=self.page.get_by_text(title, exact=True)).first

    def marks(self, title, kind):
        return self.figure(title).locator(f".role-mark.mark-{kind} > *")

    def click(self, mark):
        with self.page.expect_navigation():
            mark.click()
        return self.drawn()

    def save(self, box, form):
        with self.page.expect_download() as saving:
            box.get_by_role("button", name=form).click()
        return saving.value.suggested_filename, saving.value.path().read_bytes()

    def drawn(self):
        """The text of the page, once every chart is drawn."""
        failed, text = self.page.evaluate(DRAWN)
        assert failed == []
        return text


@pytest.fixture
def tab(shared_tab):
    """A new window costs more than most tests, so they take turns in one."""
    page = shared_tab.page
    page.set_viewport_size({"width": 1200, "height": 600})
    page.emulate_media(color_scheme="light")
    shared_tab.requests.clear()
    shared_tab.errors.clear()
    yield shared_tab
    page.goto("about:blank")
    assert shared_tab.errors == []


@pytest.fixture
def view():
    """Starts a viewer on a run folder."""
    viewers = []

    def start(folder):
        viewers.append(viewer := Viewer(folder))
        threading.Thread(target=viewer.serve_forever, args=(0.02,), daemon=True).start()
        return viewer

    yield start
    for viewer in viewers:
        viewer.shutdown()
        viewer.server_close()
