"""What the report of a run, a comparison or a sweep says."""

import json
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from typing import Any

import tomli_w

from regsim.results.result import Result
from regsim.views.glossary import THE_GAME, terms_in
from regsim.views.headings import changes_since_titled, heading
from regsim.views.results import result_view
from regsim.views.sections import Section
from regsim.views.wording import paragraphs, sides_text

MOST_VALUES_SHOWN, MOST_POINTS_SHOWN = 12, 500


def result_page(result: Result, captions: Iterable[str]) -> dict[str, Any]:
    """The finding comes first. The terms cover the pictures' `captions` too."""
    *sections, finding = result_view(result, MOST_POINTS_SHOWN)
    scenario, sweep = result.scenario, result.manifest.sweep
    opening = [finding, Section("The game", sentences=[THE_GAME])]
    if sweep:
        opening.append(_varied(sweep, scenario))
    texts = [*(section.text for section in (*opening, *sections)), *captions]
    if sweep and "condition_holds" in result.points:
        texts.append("the paper's condition")  # a map's key names it
    # Another version may have had other defaults, or another scenario under the same title.
    is_current = result.manifest.regsim_version == version("regsim")
    changes = changes_since_titled(scenario) if is_current else {}
    return {
        "title": heading(scenario["title"], changes, sweep["vary"] if sweep else ()),
        "opening": opening,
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
