"""Figures of single trials, sampled or real."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from regsim.game.blueprints import Blueprint
from regsim.game.wording import threshold_text
from regsim.palette import BLACK, GREEN, GREY, VERMILION, design_colours
from regsim.plots.canvas import canvas

if TYPE_CHECKING:
    from regsim.assessment.assessing import Assessment

PATHS = 15


def boundaries(blueprints: list[Blueprint]) -> Figure:
    """From `design`: each boundary, over sample paths of useless and of working drugs."""
    columns = 2 if len(blueprints) == 4 else min(len(blueprints), 3)
    size = (6.4, 4.2) if columns == 1 else (4.6, 3.7)
    with canvas(columns, -(-len(blueprints) // columns), size) as (figure, panels):
        for panel, blueprint in zip(panels, blueprints, strict=False):
            _boundary(panel, blueprint)
        for panel in panels[len(blueprints) :]:
            panel.set_axis_off()
        key = {
            "wins approval": Line2D([], [], color=BLACK, lw=2),
            "the drug works": Line2D([], [], color=GREEN),
            "it is useless": Line2D([], [], color=VERMILION),
        }
        if any(each.gives_up for each in blueprints):
            key["other stops"] = Line2D([], [], color=GREY, ls="--")
        figure.legend(key.values(), key.keys(), loc="outside lower center", ncols=4)
    return figure


def _boundary(panel: Axes, blueprint: Blueprint) -> None:
    looks, few = blueprint.looks, len(blueprint.looks) <= 20
    # Counts climb steadily whatever the drug does, so show their lead over what the null expects.
    expected = looks * blueprint.hypotheses[0] if blueprint.scale == "successes" else 0 * looks
    shown, reach = slice(None, None, len(looks) // 2000 + 1), []
    for seed, colour in enumerate((VERMILION, GREEN)):
        paths = blueprint.sample_paths(blueprint.hypotheses[seed], PATHS, seed) - expected
        last = (~np.isnan(paths)).sum(axis=1) - 1
        ends = paths[np.arange(PATHS), last]
        from_zero = np.insert(paths[:, shown], 0, 0, axis=1)
        panel.plot(np.append(0, looks[shown]), from_zero.T, color=colour, lw=0.7, alpha=0.45)
        panel.plot(looks[last], ends, "o", color=colour, ms=3)
        reach += [*ends, *np.nanpercentile(paths, [1, 99])]
    for edge in (blueprint.critical, blueprint.critical_other_side):
        style: Any = {"color": BLACK, "lw": 1.8, "marker": "_" * few, "ms": 14, "mew": 2}
        panel.plot(looks[shown], (edge - expected)[shown], **style)
        reach += [value for value in (edge - expected)[-1:] if not math.isnan(value)]
    for edge in blueprint.gives_up_edges:
        panel.plot(looks[shown], (edge - expected)[shown], color=GREY, ls="--", marker="." * few)
    if blueprint.scale != "successes":  # a heavy-tailed prior must not flatten the picture
        farthest = max(8, 2 * np.nan_to_num(blueprint.critical[-1]))
        reach = np.clip(reach, -farthest, farthest).tolist()
    margin = 0.2 * (np.ptp(reach) or 1)
    panel.set_ylim(min(*reach, 0) - margin, max(*reach, 0) + margin)
    scale = "successes above the null's mean" if blueprint.scale == "successes" else blueprint.scale
    title = f"{blueprint.label}: {threshold_text(blueprint.threshold)}"
    panel.set(xlabel="n", ylabel=scale)
    panel.set_title(title if len(title) < 45 else title.replace(": ", ":\n", 1))


def evidence(assessment: "Assessment") -> Figure:
    """From `assess`: a series' capital after each trial, or one trial's ratio as it ran."""
    series, path = assessment.series, assessment.path
    with canvas(size=(7, 4)) as (figure, (panel,)):
        panel.axhline(0, color=GREY, lw=0.8)
        if series:
            capital = np.append(0, series.log_capital)
            panel.plot(capital, "o-", color=BLACK, ms=4)
            label = f"peak: {series.peak_log_capital:.2f}"
            panel.plot(
                series.peak_trial, series.peak_log_capital, "^", color=GREEN, ms=9, label=label
            )
            label = f"final: {capital[-1]:.2f}"
            panel.plot(len(capital) - 1, capital[-1], "s", color=VERMILION, ms=8, label=label)
            panel.set(xlabel="trials so far", ylabel="log capital")
            panel.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        elif path:
            panel.plot(path.n, path.log_lr, color=BLACK, label="these data")
            panel.set(xlabel="patients so far", ylabel="log likelihood ratio")
        colours = design_colours(each.design or "" for each in assessment.judgements)
        for each in assessment.judgements:
            who, colour = (
                " at ".join(filter(None, (each.design, each.regulator))),
                colours[each.design or ""],
            )
            if isinstance(each.threshold, float) and each.threshold < math.inf:
                label = f"threshold {each.threshold:g}" + f" for {who}" * bool(who)
                panel.axhline(math.log(each.threshold), color=colour, ls="--", lw=1, label=label)
            if each.stops_at:
                panel.axvline(
                    each.stops_at, color=colour, ls=":", label=f"stop of {who}: {each.stops_at:,}"
                )
        panel.legend()
    return figure
