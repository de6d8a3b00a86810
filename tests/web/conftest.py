"""A real server, and a real browser whose every error or stray request fails the test."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

HOSTILE_SCENARIO = """
title = "<img src=x onerror=alert(1)> <b>{{ 6 * 7 }}</b>"
endpoint = { kind = "binary", null = 0.5, alternative = 0.65 }
stakes = { prior_effective = 0.2, loss_ratio = 2 }
sponsors = [{ kind = "selfish", count = 20 }]
readers = [{ kind = "bayesian", name = "<b>reader</b>" }]
designs."<b>a.b</b>" = { kind = "fixed", n = 60 }
designs."group-sequential, with a long name" = { kind = "target", max_n = 60, looks = 3 }
designs."=1+1" = { kind = "target", max_n = 150 }
"""

# The command line, with a hook that reports any attempt to reach another machine.
WATCHED = """
import sys
from regsim.cli import main

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print("reached out:", event, arguments, file=sys.stderr, flush=True)

sys.addaudithook(watch)
main()
"""


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "mine.toml").write_text(HOSTILE_SCENARIO)
    # Set to another environment's Python, this drives the page that is installed there.
    python = os.environ.get("REGSIM_PYTHON", sys.executable)
    command = [python, "-c", WATCHED, "serve", "mine.toml", "--port", "0", "--no-browser"]
    with (
        (folder / "errors").open("w") as errors,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=errors) as server,
    ):
        try:
            found = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline().decode())
            assert found, (folder / "errors").read_text()
            yield found[0]
            said = (folder / "errors").read_text().splitlines()
            assert [line for line in said if not line.startswith("Compiling")] == []
        finally:
            server.kill()


@pytest.fixture(scope="session")
def browser():
    names = os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        # Someone who only wants the statistics need not install a browser. CI must.
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    expect.set_options(timeout=60_000)  # the first scenario may have to compile its kernels
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_tab(browser, address):
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []

    def open_tab(scenario="mixed", size=None):
        page = context.new_page()
        if size:
            page.set_viewport_size({"width": size[0], "height": size[1]})
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        # A reload cuts short whatever is under way.
        page.on("requestfailed", lambda sent: "ABORTED" in sent.failure or faults.append(sent))
        page.on("console", lambda message: message.type == "error" and faults.append(message))
        page.on("response", lambda response: response.status >= 400 and faults.append(response))
        page.on("request", lambda request: address in request.url or faults.append(request))
        page.goto(f"{address}/?scenario={scenario}" if scenario else address)
        expect(page.locator(".shares canvas")).to_be_visible()
        return Tab(page)

    yield open_tab
    context.close()
    assert faults == []


class Tab:
    def __init__(self, page):
        self.page = page
        self.status, self.message = page.locator(".status"), page.locator(".message")

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()

    def pick(self, scenario):
        self.page.get_by_role("combobox", name="Scenario").select_option(scenario)

    @property
    def round(self):
        return int(re.match(r"Round ([\d,]+)", self.status.inner_text())[1].replace(",", ""))

    def step(self, times=1):
        goal = self.round + times
        for _ in range(times):
            self.press("Step")
        expect(self.status).to_contain_text(f"Round {goal}.")

    def slider(self, label):
        return self.page.get_by_role("slider", name=label)

    def slide(self, label, share):
        """Click a share of the way along a slider."""
        box = self.slider(label).bounding_box()
        self.slider(label).click(position={"x": box["width"] * share, "y": box["height"] / 2})

    def expect_value(self, label, text):
        expect(self.slider(label)).to_have_attribute("aria-valuetext", text)

    def expect_drawn(self, panel, name, condition):
        """Wait until `data`, the series that a chart has drawn under `name`, meets a condition."""
        self.page.wait_for_function(
            f"""name => {{
                const series = document.querySelector(".{panel} .chart").chart.getOption().series;
                const data = series.find(each => each.name == name)?.data;
                return data?.length && {condition};
            }}""",
            arg=name,
        )

    def download(self, button):
        with self.page.expect_download() as download:
            self.press(button)
        return download.value.path()
