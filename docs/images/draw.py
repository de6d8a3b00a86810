"""Draw the manual's images again: `make images`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from playwright.sync_api import expect, sync_playwright

import regsim as rs

HERE = Path(__file__).parent
LAPTOP = {"width": 1366, "height": 768}


def draw_map() -> None:
    room, effect = "designs.target.max_n", "endpoint.alternative"
    labels = ("most patients in target (fixed has 60)", "cure rate if it works (useless: 0.5)")
    sizes = np.geomspace(61, 300, 20).round().astype(int)
    points = rs.sweep(
        "mixed", {room: sizes, effect: np.arange(53, 77) / 100}, exact=True, progress=False
    )
    rs.plots.save(rs.plots.gain_map(points, room, effect, labels), HERE / "map.png")


def draw_page() -> None:
    """After thirty rounds each of naive, the ban and the optimal policy."""
    command = [sys.executable, "-m", "regsim", "serve", "--port", "0", "--no-browser"]
    with (
        sync_playwright() as playwright,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport=LAPTOP)
            page.goto(re.findall(r"http\S+", server.stdout.readline())[0])
            page.get_by_label("Rounds a step").select_option("10")
            for policy in ("naive", "ban", "optimal"):
                for button in (policy, "Step", "Step", "Step"):
                    page.get_by_role("button", name=button, exact=True).click()
            expect(page.locator(".status")).to_contain_text("Round 90.", timeout=60_000)
            page.mouse.move(0, 0)
            page.screenshot(path=HERE / "page.png")
        finally:
            server.kill()


if __name__ == "__main__":
    draw_map()
    draw_page()
