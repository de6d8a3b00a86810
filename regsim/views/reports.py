"""One self-contained HTML page for a result or an assessment."""

import base64
import json
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w
from matplotlib.figure import Figure

from regsim import plots
from regsim.assessment.findings import Assessment
from regsim.errors import InputError
from regsim.outputs import check_file, write_file
from regsim.results.folders import REPORT, Folder, is_report, load
from regsim.results.pooling import varied_keys
from regsim.results.result import Result
from regsim.scenario.files import settings_text
from regsim.text import expanded
from regsim.views.assessment_page import assessment_page
from regsim.views.markup import TEMPLATES
from regsim.views.results import result_view
from regsim.views.sections import Section
from regsim.views.wording import listed

Captioned = tuple[Figure, str]

MOST_MAPS, MOST_VALUES_SHOWN = 4, 12
ERRORS = "Bands and bars are two standard errors."
TERMS = (
    "Utility is the regulator's, per drug: it gains 1 by approving a drug that works, loses the "
    "loss ratio W by approving a useless one, and pays any cost of patients. With prior odds P "
    "against a drug, approval breaks even at a likelihood ratio of P·W.",
    "The naive policy asks P·W of every design. The ban asks it of fixed-sample designs that "
    "cannot be steered, and approves no others. The uniform policy asks the best single ratio, "
    "and the optimal policy the best ratio for each design.",
)
THE_PAPER = (
    "The paper is Gandenberger's “Differences Among Noninformative Stopping Rules Are Often "
    "Relevant to Bayesian Decisions”. In its condition, Δ0 and Δa are what the target design adds "
    "to the fixed design's false approvals and power, when both are asked for P·W."
)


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


def _embedded(figures: Iterable[Captioned]) -> list[tuple[str, str]]:
    return [(base64.b64encode(plots.image(f, "png")).decode(), caption) for f, caption in figures]


def _of_assessment(found: Assessment) -> dict[str, Any]:
    contents = assessment_page(found)
    return contents | {"images": _embedded(contents["images"])}


def _of_result(result: Result) -> dict[str, Any]:
    (*sections, finding), sweep = result_view(result), result.manifest.sweep
    draw = {"run": _run, "comparison": _comparison, "sweep": _sweep}[result.manifest.kind]
    return {
        "title": result.scenario["title"],
        "lead": [finding, *([_varied(sweep, "truth" in result.scenario)] if sweep else [])],
        "images": _embedded(draw(result)),
        "sections": [*sections, Section("Terms", sentences=[*TERMS, *[THE_PAPER] * bool(sweep)])],
        "scenario": tomli_w.dumps(result.scenario),
    }


def _varied(sweep: dict[str, Any], has_truth: bool) -> Section:
    rows = []
    for key, values in sweep["vary"].items():
        texts = [v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
        if len(texts) > MOST_VALUES_SHOWN:
            texts = [*texts[:3], "…", f"{texts[-1]} ({len(texts):,} values)"]
        rows.append({"setting": key, "values": ", ".join(texts)})
    times = "once" if sweep["replicates"] == 1 else f"{sweep['replicates']:,} times"
    how = "solved" if sweep["exact"] else f"simulated {times}"
    sentences = [f"Each combination was {how}, with everything else as in the scenario below."]
    if has_truth or any(key.split(".")[0] == "truth" for key in sweep["vary"]):
        sentences.append(
            "Policies are chosen on what the players assume, but utilities are as drugs really "
            "behave, so the optimal policy can lose."
        )
    return Section("What was varied", rows, sentences, labels=2)


def _run(result: Result) -> Iterator[Captioned]:
    if "rounds" in result.tables:
        yield plots.history(result), f"The run, round by round. {ERRORS}"
    if len(result.calibration):
        figure = plots.calibration(result.calibration, result.scenario["designs"])
        yield figure, f"Calibrated beliefs lie on the line. {ERRORS}"


def _comparison(result: Result) -> Iterator[Captioned]:
    real = ", as they really behave" * ("truth" in result.scenario)
    yield plots.policies(result.comparison), f"Every policy on the same drugs{real}."


def _sweep(result: Result) -> Iterator[Captioned]:
    points = result.points
    if points.utility.isna().all():
        return
    errors = f" {ERRORS}" * bool(points.utility_se.max() > 0)
    # The two keys with the most values make the map. The others select among maps.
    keys = sorted(varied_keys(points), key=lambda key: -points[key].nunique(dropna=False))
    keys = [key for key in keys if points[key].nunique(dropna=False) > 1] or keys[:1]
    if len(keys) == 1:
        yield plots.gains(points, keys[0]), f"A penalty pays above the line at 0.{errors}"
    else:
        yield from _maps(points, *keys)
    for key in keys:
        rest = ", averaged over the other settings at the points that ran" * (len(keys) > 1)
        yield plots.utilities(points, key), f"Each policy against {key}{rest}.{errors}"


def _maps(points: pd.DataFrame, x: str, y: str, *others: str) -> Iterator[Captioned]:
    parts = {"": points}
    if others and (groups := points.groupby(list(others), sort=False)).ngroups <= MOST_MAPS:
        parts = {f", at {settings_text(dict(part.iloc[0]), others)}": part for _, part in groups}
    elif others:
        parts = {f", averaged over {listed(others)}": points}
    for where, part in parts.items():
        caption = f"Where a penalty pays (blue) and loses (red), on a square-root scale{where}."
        if part.utility.notna().any():
            yield plots.gain_map(part, x, y), caption
    if points.mechanism.nunique() > 1:
        caption = "Sponsors may be deterred, or stay with their design and show stronger evidence."
        yield plots.mechanism_map(points, x, y), caption
