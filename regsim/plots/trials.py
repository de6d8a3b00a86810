"""Figures of single sampled trials."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from regsim.game.protocols import Protocol
from regsim.palette import BLACK, GREEN, GREY, VERMILION
from regsim.plots.canvas import canvas, fitted, legend
from regsim.views.wording import threshold_text

PATHS = 15


def boundaries(protocols: list[Protocol]) -> Figure:
    """From `design`: each boundary, over sample paths of useless and of working drugs."""
    columns = 2 if len(protocols) == 4 else min(len(protocols), 3)
    size = (6.4, 4.2) if columns == 1 else (4.6, 3.7)
    with canvas(columns, -(-len(protocols) // columns), size) as (figure, panels):
        beyond = [_boundary(panel, each) for panel, each in zip(panels, protocols, strict=False)]
        for panel in panels[len(protocols) :]:
            panel.set_axis_off()
        better = protocols[0].better
        side = "on either side" if better == "either" else f"{better} is better"
        key = {
            f"wins approval ({side})": Line2D([], [], color=BLACK, lw=2),
            "the drug works": Line2D([], [], color=GREEN),
            "it is useless": Line2D([], [], color=VERMILION),
        }
        if better != "either" and any(
            np.isfinite(each.critical_other_side).any() for each in protocols
        ):
            key["shows harm"] = Line2D([], [], color=BLACK, ls=":")
        if any(each.gives_up for each in protocols):
            key["other stops"] = Line2D([], [], color=GREY, ls="--", marker="x")
        if any(beyond):
            key["off the scale"] = Line2D([], [], color=GREY, ls="", marker="^", fillstyle="none")
        legend(figure, key)
    return figure


def _boundary(panel: Axes, protocol: Protocol) -> bool:
    """Returns whether any path ends off the scale."""
    looks, few = protocol.looks, len(protocol.looks) <= 20
    # Counts climb steadily whatever the drug does, so show their excess over what the null expects.
    counts = protocol.scale == "successes"
    expected = looks * protocol.null if counts else 0 * looks
    # A heavy-tailed prior must not flatten the picture.
    farthest = math.inf if counts else max(8, 2 * abs(np.nan_to_num(protocol.critical[-1])))
    shown, reach, beyond = slice(None, None, len(looks) // 2000 + 1), [], False
    for seed, colour in enumerate((VERMILION, GREEN)):
        paths = protocol.sample_paths(protocol.hypotheses[seed], PATHS, seed) - expected
        paths = paths.clip(-farthest, farthest)
        last = (~np.isnan(paths)).sum(axis=1) - 1
        ends = paths[np.arange(PATHS), last]
        from_zero, off = np.insert(paths[:, shown], 0, 0, axis=1), abs(ends) == farthest
        panel.plot(np.append(0, looks[shown]), from_zero.T, color=colour, lw=0.7, alpha=0.45)
        panel.plot(looks[last][~off], ends[~off], "o", color=colour, ms=3)
        panel.plot(looks[last][off], ends[off], "^", color=colour, fillstyle="none")
        reach += [*ends, *np.nanpercentile(paths, [1, 99])]
        beyond |= off.any()
    dot = "." if few else ""
    lone = np.count_nonzero(~np.isnan(protocol.critical)) == 1
    marks: Any = {"marker": "_", "ms": 22, "mew": 2} if lone else {"marker": dot}
    for edge, wins in (
        (protocol.critical, True),
        (protocol.critical_other_side, protocol.better == "either"),
    ):
        style = marks if wins else {"ls": ":", "marker": dot}
        panel.plot(looks[shown], (edge - expected)[shown], color=BLACK, lw=1.8, **style)
        # With many looks, the first critical values can be far above anything that happens.
        heights = (edge - expected)[0 if few else -1 :].clip(-farthest, farthest)
        reach += [value for value in heights if not math.isnan(value)]
    for edge in protocol.gives_up_edges:
        panel.plot(
            looks[shown], (edge - expected)[shown], color=GREY, ls="--", marker="x" if few else ""
        )
    margin = 0.15 * (np.ptp(reach) or 1)
    panel.set_ylim(min(*reach, 0) - margin, max(*reach, 0) + margin)
    scale = "successes above the null's mean" if counts else f"{protocol.scale}, toward benefit"
    needs = threshold_text(protocol.threshold)
    if isinstance(protocol.threshold, float) and protocol.threshold < math.inf:
        needs = f"ratio {needs}"
    title = f"{protocol.label}: {needs}"
    panel.set(xlabel="n", ylabel=scale, title=fitted(title, 42))
    return bool(beyond)
