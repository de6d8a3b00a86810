"""Which plots a result's report shows, each with its caption."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from regsim.plots.drugs import choices, effects
from regsim.plots.markets import calibration, firms, has_capital, history, policies
from regsim.plots.solutions import schedules
from regsim.plots.sweeps import MOST_SLICES, gain_map, gains, mechanism_map, utilities
from regsim.results.pooling import slices, varied_keys
from regsim.results.result import Result
from regsim.scenario.drugs import worthwhile_effect
from regsim.views.results import has_choice_of_size
from regsim.views.wording import listed

Captioned = tuple[Figure, str]

ERRORS = "Bands and bars are two standard errors."
MAPS_ON_A_PAGE = 3
MOST_DRUGS_READ = 2_000_000  # a plot of single drugs has to hold the log in memory


def plots_of(result: Result) -> Iterator[Captioned]:
    if result.manifest.kind == "sweep":
        yield from _sweep(result.points)
    else:
        yield from _run(result) if result.manifest.kind == "run" else _comparison(result)
        yield from _drugs(result)


def _run(result: Result) -> Iterator[Captioned]:
    if "rounds" in result.tables:
        yield history(result), f"The run, round by round. {ERRORS}"
    if "firms" in result.tables:
        table = result.firms
        if has_capital(table) or table.entries.any() or table.closures.any():
            yield firms(result), "How firms fared in this run. Another seed gives another history."
    if len(result.calibration):
        figure = calibration(result.calibration, result.scenario["designs"])
        yield figure, f"The readers' calibration. Beliefs that come true lie on the line. {ERRORS}"


def _comparison(result: Result) -> Iterator[Captioned]:
    real = ", as they really behave" if "truth" in result.scenario else ""
    yield policies(result.comparison), f"Every policy on the same drugs{real}."
    if "schedules" in result.tables:
        caption = "The ratio that each schedule asks of a trial that stops with so many patients."
        yield schedules(result.schedules), caption


def _drugs(result: Result) -> Iterator[Captioned]:
    scenario = result.scenario
    if any(map(has_choice_of_size, scenario["designs"].values())):
        figure = choices(result.choices, scenario["designs"])
        yield figure, "Which design and size sponsors chose, and how many drugs got no trial."
    logged = "trials" in result.tables and result.choices.drugs.sum() <= MOST_DRUGS_READ
    if "drugs" in scenario and logged and len(result.trials):
        worthwhile = worthwhile_effect(
            scenario["drugs"].get("worthwhile"), scenario["endpoint"]["null"]
        )
        caption = (
            "The spread of effects among the drugs that had a trial, and the part that was "
            f"approved. A drug works if its effect is {scenario['endpoint']['better']} than the "
            "dashed line."
        )
        yield effects(result.trials, worthwhile), caption


def _sweep(points: pd.DataFrame) -> Iterator[Captioned]:
    if points.utility.isna().all():
        return
    errors = f" {ERRORS}" if points.utility_se.max() > 0 else ""
    # The keys with the most values go on the axes. The others select among panels.
    keys = sorted(varied_keys(points), key=lambda key: -points[key].nunique(dropna=False))
    x, *others = [key for key in keys if points[key].nunique(dropna=False) > 1] or keys[:1]
    if others:
        yield from _maps(points, x, *others)
    else:
        yield gains(points, x), f"Above the line at 0, the first policy earns more.{errors}"
    parts, left_out = _some_slices(points, others)
    figure = utilities(pd.concat(parts), x)
    yield figure, f"Each policy's utility against {x}.{errors}{left_out}"


def _maps(points: pd.DataFrame, x: str, y: str, *others: str) -> Iterator[Captioned]:
    parts, left_out = _some_slices(points, list(others))
    caption = (
        "Where the first policy earns more (blue) and less (red) than the second, on a square-root "
        "scale."
    )
    # Pages of equal length, so that none is left with a single map, which would have no title.
    for page in np.array_split(range(len(parts)), -(-len(parts) // MAPS_ON_A_PAGE)):
        yield gain_map(pd.concat(parts[index] for index in page), x, y), caption + left_out
    if points.mechanism.nunique() > 1:
        caption = "Sponsors may be deterred, or stay with their design and show stronger evidence."
        yield mechanism_map(pd.concat(parts), x, y), caption + left_out


def _some_slices(points: pd.DataFrame, keys: list[str]) -> tuple[list[pd.DataFrame], str]:
    """As many as can be drawn, spread from the first to the last, and what to say of the rest."""
    parts = list(slices(points, keys).values())
    if len(parts) <= MOST_SLICES:
        return parts, ""
    shown = np.linspace(0, len(parts) - 1, MOST_SLICES).round().astype(int)
    left_out = f" These are {MOST_SLICES} of the {len(parts):,} settings of {listed(keys)}."
    return [parts[index] for index in shown], left_out
