"""Reports as a browser lays them out."""

import pytest

import regsim as rs

A4_TEXT_WIDTH = 680  # pixels

WIDEST = "cells => Math.max(...cells.map(each => each.getBoundingClientRect().right))"
BROKEN_WORDS = """cells => cells.filter(cell => {
    const range = document.createRange();
    range.selectNodeContents(cell);
    const lines = new Set([...range.getClientRects()].map(box => box.bottom));
    return lines.size > cell.textContent.split(/[ .-]/).length;
}).map(cell => cell.textContent)"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A simulated sweep with twelve policies, whose table is far wider than a page."""
    policies = {f"policy-{ratio}": {"fixed": 8, "target": ratio} for ratio in range(10, 18)}
    scenario = rs.read_scenario("mixed", {"rounds": 3, "policies": policies})
    folder = tmp_path_factory.mktemp("sweep") / "out"
    rs.sweep(scenario, {"stakes.prior_effective": [0.2, 0.3]}, out=folder, workers=1)
    return rs.report(folder).as_uri()


def test_printing_keeps_every_column(browser, report):
    page = browser.new_page(viewport={"width": A4_TEXT_WIDTH, "height": 900})
    page.emulate_media(media="print")
    page.goto(report)
    assert {"naive", "policy-17"} <= set(page.locator("th").all_inner_texts())
    assert page.locator("th, td, img, pre").evaluate_all(WIDEST) <= A4_TEXT_WIDTH


def test_a_phone_gets_whole_words_and_plots_at_a_readable_size(browser, report):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(report)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("th").evaluate_all(BROKEN_WORDS) == []
    scales = page.locator("img").evaluate_all("all => all.map(img => img.width / img.naturalWidth)")
    assert min(scales) > 0.9
