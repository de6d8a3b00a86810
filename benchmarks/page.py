"""Time the browser page in Chromium, from a click to the frame that shows its result."""

import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

from playwright.sync_api import Page, sync_playwright
from scoreboard import Figure, report

# The parts of the page arrive one by one. The clock stops at the frame after the last of them.
TIMED_STEP = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    const chart = (name) => document.querySelector(`.${name} .chart`).option;
    const parts = () => [
        document.querySelector(".status").textContent,
        ...["trials", "utility", "shares"].map(chart),
    ];
    const step = [...document.querySelectorAll("button")].find(each => each.innerText == "Step");
    const before = parts(), start = performance.now();
    step.click();
    while (parts().some((part, index) => part == before[index])) await frame();
    await new Promise(done => setTimeout(done));
    return performance.now() - start;
}"""


def step_time(page: Page) -> float:
    times = []
    for _ in range(40):
        times.append(page.evaluate(TIMED_STEP))
        page.wait_for_timeout(200)
    return statistics.median(times)


def set_pace(page: Page, rounds: int) -> None:
    page.get_by_label("Rounds a step").select_option(str(rounds))
    page.wait_for_timeout(1000)


def figures() -> Iterator[Figure]:
    command = [sys.executable, "-m", "regsim", "serve", "--port", "0", "--no-browser"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, start = browser.new_page(viewport={"width": 1366, "height": 768}), time.perf_counter()
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            address = re.findall(r"http\S+", server.stdout.readline())[0]
            page.goto(address)
            page.wait_for_selector(".shares canvas")
            yield Figure("from regsim serve to a drawn page", time.perf_counter() - start, " s")
            yield Figure("a step, median of the first 40", step_time(page), " ms", at_most=100)
            set_pace(page, 100)
            for _ in range(50):
                page.evaluate(TIMED_STEP)
            set_pace(page, 1)
            yield Figure("a step, after 5,000 rounds", step_time(page), " ms", at_most=100)
            for name in ("phase-three", "selection"):
                page.goto(f"{address}/?scenario={name}")
                page.wait_for_selector(".shares canvas")
                yield Figure(f"a step of {name}", step_time(page), " ms", at_most=100)
        finally:
            server.kill()


if __name__ == "__main__":
    report(figures())
