"""The figure of real data."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from regsim.assessment.findings import Assessment, EvidencePath, Series
from regsim.palette import BLACK, GREEN, GREY, VERMILION, design_colours
from regsim.plots.canvas import canvas, fitted, legend
from regsim.views.assessment_sentences import case_label, ratio_name, the_side, unit_of_size

MOST_LOOKS_APART = 25  # more are drawn as dots

Key = dict[str, Line2D]


def evidence(assessment: Assessment) -> Figure:
    """From `assess`: a series' capital after each trial, or one trial's ratio, and thresholds.

    Where there is no ratio to go by, it is the estimate against the null.
    """
    with canvas(size=(7, 2.8 if assessment.no_ratio else 4.2)) as (figure, (panel,)):
        panel.set_title(fitted(the_side(assessment).partition(" Give ")[0], 72))
        if assessment.no_ratio:
            legend(figure, _estimates(panel, assessment))
            return figure
        panel.axhline(0, color=GREY, lw=0.8)
        series = assessment.series
        key = _capital(panel, series) if series else _ratio(panel, assessment)
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        legend(figure, key | _thresholds(panel, assessment))
        if not series:
            panel.set_xlim(0, 1.06 * panel.dataLim.xmax)
    return figure


def _estimates(panel: Axes, found: Assessment) -> Key:
    rows = {"as observed": found.estimate}
    rows |= {
        f"adjusted: {case_label(j, found)}": j.adjusted for j in found.judgements if j.adjusted
    }
    for height, estimate in enumerate(rows.values()):
        (interval,) = panel.plot(estimate.interval, [-height, -height], color=BLACK)
        panel.plot(estimate.value, -height, "o", color=BLACK)
    panel.set_yticks(-np.arange(len(rows)), [fitted(name) for name in rows])
    panel.set(xlabel=found.estimate.of, ylim=(-len(rows), 1))
    low, high = found.estimate.interval
    if found.estimate.of.endswith("ratio") and high > 4 * low:
        panel.set_xscale("log")
    null = panel.axvline(found.null, color=GREY, ls="--")
    return {"95% interval": interval, f"the null: {found.null:.4g}": null}


def _capital(panel: Axes, series: Series) -> Key:
    capital, peak = np.append(0, series.log_capital), series.peak_log_capital
    panel.plot(capital, color=BLACK, marker="o" if len(capital) < 100 else "", ms=4)
    (highest,) = panel.plot(series.peak_trial, peak, "^", color=GREEN, ms=9)
    (final,) = panel.plot(len(capital) - 1, capital[-1], "s", color=VERMILION, ms=8)
    panel.set(xlabel="trials so far", ylabel="log capital")
    return {f"peak: {peak:.2f}": highest, f"final: {capital[-1]:z.2f}": final}


def _ratio(panel: Axes, found: Assessment) -> Key:
    assert found.log_lr is not None
    if found.path:
        panel.plot(found.path.n, found.path.log_lr, color=BLACK)
    colour = VERMILION if found.harm else BLACK
    (point,) = panel.plot(found.n, found.log_lr, "o", color=colour, zorder=3)
    panel.set(xlabel=unit_of_size(found), ylabel=f"log {ratio_name(found)}")
    return {f"these data: {found.log_lr:z.2f}": point}


def _thresholds(panel: Axes, found: Assessment) -> Key:
    colours, key = design_colours(each.design or "" for each in found.judgements), {}
    for index, each in enumerate(found.judgements):
        colour, label = colours[each.design or ""], case_label(each, found)
        whose = f" for {label}" if label else ""
        if isinstance(each.threshold, float) and each.threshold < math.inf:
            dashes = 0, (5, 2 + index)  # out of step, so that equal thresholds stay visible
            line = panel.axhline(math.log(each.threshold), color=colour, ls=dashes)
            key[f"threshold of {each.threshold:g}{whose}"] = line
        if each.boundary and not found.trials:
            key[f"{each.threshold}{whose}"] = _look_by_look(panel, each.boundary, colour, index)
        if each.stops_at:
            line = panel.axvline(each.stops_at, color=colour, ls=":")
            key[f"stop at {each.stops_at:,}{whose}"] = line
    # A two-sided ratio counts harm too, so no one value of it breaks even.
    decides = found.better == "either" or (found.better and found.endpoint.sides() == 1)
    if decides and all(each.threshold is None for each in found.judgements):
        line = panel.axhline(math.log(found.break_even), color=GREY, ls="--")
        key[f"the ratio at which approval breaks even: {found.break_even:.3g}"] = line
    return key


def _look_by_look(panel: Axes, needed: EvidencePath, colour: str, index: int) -> Line2D:
    """The marks are not joined, because a path that passes between two looks crosses nothing."""
    style: dict[str, Any] = {"marker": "_", "ms": 24 - 4 * (index % 4), "mew": 2.5}
    heights = needed.log_lr
    if len(needed.n) > MOST_LOOKS_APART:
        style = {"marker": ".", "ms": 3}
        # The first of many looks can ask for far more than anything that happens.
        ceiling = 3 * max(abs(heights[-1]), abs(panel.dataLim.ymax), 1)
        heights = np.where(heights <= ceiling, heights, np.nan)
    (marks,) = panel.plot(needed.n, heights, color=colour, ls="", **style)
    return marks
