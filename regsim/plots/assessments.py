"""The figure of real data."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from regsim.assessment.assessing import Assessment
from regsim.palette import BLACK, GREEN, GREY, VERMILION, design_colours
from regsim.plots.canvas import canvas, legend


def evidence(assessment: Assessment) -> Figure:
    """From `assess`: a series' capital after each trial, or one trial's ratio, and thresholds."""
    series, path, key = assessment.series, assessment.path, {}
    with canvas(size=(7, 4)) as (figure, (panel,)):
        panel.axhline(0, color=GREY, lw=0.8)
        if series:
            capital, peak = np.append(0, series.log_capital), series.peak_log_capital
            panel.plot(capital, color=BLACK, marker="o" * (len(capital) < 100), ms=4)
            (key[f"peak: {peak:.2f}"],) = panel.plot(series.peak_trial, peak, "^", c=GREEN, ms=9)
            (key[f"final: {capital[-1]:.2f}"],) = panel.plot(
                len(capital) - 1, capital[-1], "s", color=VERMILION, ms=8
            )
            panel.set(xlabel="trials so far", ylabel="log capital")
        else:
            if path:
                panel.plot(path.n, path.log_lr, color=BLACK)
            (key[f"these data: {assessment.log_lr:.2f}"],) = panel.plot(
                assessment.n, assessment.log_lr, "o", color=BLACK, zorder=3
            )
            panel.set(xlabel="patients", ylabel="log likelihood ratio")
            panel.set_xlim(0, 1.08 * assessment.n)
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        legend(figure, key | _thresholds(panel, assessment))
    return figure


def _thresholds(panel: Axes, assessment: Assessment) -> dict[str, Line2D]:
    colours, key = design_colours(each.design or "" for each in assessment.judgements), {}
    if not any(
        isinstance(each.threshold, float) or each.boundary for each in assessment.judgements
    ):
        pw = assessment.stakes.pw
        key[f"break-even ratio, P·W = {pw:.3g}"] = panel.axhline(math.log(pw), color=GREY, ls="--")
    for index, each in enumerate(assessment.judgements):
        who = " at ".join(filter(None, (each.design, each.regulator)))
        colour, whose = colours[each.design or ""], f" for {who}" * bool(who)
        if isinstance(each.threshold, float) and each.threshold < math.inf:
            dashes = 0, (5, 2 + index)  # out of step, so that equal thresholds stay visible
            line = panel.axhline(math.log(each.threshold), color=colour, ls=dashes)
            key[f"threshold of {each.threshold:g}{whose}"] = line
        if each.boundary:
            needed = each.boundary
            (line,) = panel.plot(needed.n, needed.log_lr, color=colour, ls="--", marker=".")
            key[f"{each.threshold}{whose}"] = line
        if each.stops_at:
            line = panel.axvline(each.stops_at, color=colour, ls=":")
            key[f"stop at {each.stops_at:,}{whose}"] = line
    return key
