"""One self-contained HTML page for a result or an assessment."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w
from matplotlib.figure import Figure

from regsim.assessment.findings import Assessment
from regsim.errors import InputError
from regsim.outputs import check_file, write_file
from regsim.plots.assessments import evidence
from regsim.plots.canvas import for_phone, image
from regsim.plots.reports import Captioned, plots_of
from regsim.results.folders import REPORT, Folder, is_report, load
from regsim.results.result import Result
from regsim.text import expanded
from regsim.views.assessment_page import assessment_page
from regsim.views.glossary import THE_GAME, terms_in
from regsim.views.markup import TEMPLATES
from regsim.views.results import result_view
from regsim.views.sections import Section
from regsim.views.wording import paragraphs, sides_text

MOST_VALUES_SHOWN, MOST_POINTS_SHOWN = 12, 500


class Picture(NamedTuple):
    """A plot in two layouts, each as an address that holds the image itself."""

    wide: str
    narrow: str
    inches: float
    caption: str


def report(
    source: Folder | Result | Assessment, out: Folder | None = None, *, force: bool = False
) -> Path:
    """Write the page, and return its path. For a folder that is FOLDER/report.html by default."""
    page = expanded(out or REPORT)
    if isinstance(source, str | PathLike):
        if out is None:  # the folder's own report follows from its tables, so nothing is lost
            page = expanded(source) / REPORT
            force = force or is_report(page)
        source = load(source)
    elif not isinstance(source, Result | Assessment):
        raise InputError(
            f"source: give a result folder, a run or an assessment, not a {type(source).__name__}; "
            "`compare` and `sweep` write a folder with out="
        )
    check_file(page, force)
    contents = _of_assessment(source) if isinstance(source, Assessment) else _of_result(source)
    html = TEMPLATES.get_template("report.html").render(version=version("regsim"), **contents)
    write_file(page, html.encode(errors="replace"))
    return page


def _pictures(draw: Callable[[], Iterable[Captioned]]) -> list[Picture]:
    with for_phone():
        stacked = [_embedded(figure) for figure, _ in draw()]
    return [
        Picture(_embedded(figure), narrow, round(figure.get_figwidth(), 1), caption)
        for (figure, caption), narrow in zip(draw(), stacked, strict=True)
    ]


def _embedded(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(image(figure, 'svg')).decode()}"


def _of_assessment(found: Assessment) -> dict[str, Any]:
    contents = assessment_page(found)
    return contents | {"pictures": _pictures(lambda: [(evidence(found), contents["caption"])])}


def _of_result(result: Result) -> dict[str, Any]:
    *sections, finding = result_view(result, MOST_POINTS_SHOWN)
    scenario, sweep = result.scenario, result.manifest.sweep
    opening = [finding, Section("The game", sentences=[THE_GAME])]
    if sweep:
        opening.append(_varied(sweep, scenario))
    pictures = _pictures(lambda: plots_of(result))
    texts = [section.text for section in (*opening, *sections)]
    texts += [picture.caption for picture in pictures]
    if sweep and "condition_holds" in result.points:
        texts.append("the paper's condition")  # a map's key names it
    return {
        "title": scenario["title"],
        "opening": opening,
        "pictures": pictures,
        "sections": sections,
        "terms": terms_in(" ".join(texts)),
        "description": paragraphs(scenario.get("description", "")),
        "scenario": tomli_w.dumps(scenario, multiline_strings=True),
    }


def _varied(sweep: dict[str, Any], scenario: dict[str, Any]) -> Section:
    rows = []
    for key, values in sweep["vary"].items():
        texts = [v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
        if len(texts) > MOST_VALUES_SHOWN:
            texts = [*texts[:3], "…", f"{texts[-1]} ({len(texts):,} values)"]
        rows.append({"setting": key, "values": ", ".join(texts)})
    times = "once" if sweep["replicates"] == 1 else f"{sweep['replicates']:,} times"
    how = "solved" if sweep["exact"] else f"simulated {times}"
    sentences = [f"Each combination was {how}, with everything else as in the scenario below."]
    sentences += _on_the_better_side(sweep["vary"], scenario["endpoint"].get("better"))
    if "truth" in scenario or any(key.split(".")[0] == "truth" for key in sweep["vary"]):
        sentences.append(
            "Policies are chosen on what the players assume, but utilities are as drugs really "
            "behave, so the optimal policy can lose."
        )
    return Section("What was varied", rows, sentences, labels=2)


def _on_the_better_side(vary: dict[str, Any], better: str | None) -> Iterator[str]:
    """A folder of format 1 does not say, and a sweep may move the side."""
    if better is None or "endpoint" in vary or "endpoint.better" in vary:
        return
    numbers = [each for each in vary.get("endpoint.alternative", ()) if not isinstance(each, dict)]
    if numbers and better != "either":
        yield "The better side of the null is that on which the alternative lies."
    else:
        yield sides_text(better)
