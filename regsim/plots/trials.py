"""Figures of single sampled trials."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from regsim.game.protocols import Protocol
from regsim.palette import BLACK, GREEN, GREY, VERMILION
from regsim.plots.canvas import fitted, legend, multiples
from regsim.views.protocols import shows_harm
from regsim.views.wording import needs_text

PATHS = 15
# Boundaries are marks, never lines, because a path that passes between two looks crosses nothing.
WINS: dict[str, Any] = {"color": BLACK, "ls": "", "marker": "_", "mew": 2}
HARM: dict[str, Any] = {"color": BLACK, "ls": "", "marker": "v", "fillstyle": "none"}
GIVES_UP: dict[str, Any] = {"color": GREY, "ls": "", "marker": "x"}


def boundaries(protocols: list[Protocol]) -> Figure:
    """From `design`: each boundary, over sample paths of useless and of working drugs."""
    with multiples(len(protocols), (6.4, 4.2), (4.6, 3.7)) as (figure, panels):
        beyond = [_boundary(panel, each) for panel, each in zip(panels, protocols, strict=True)]
        better = protocols[0].better
        side = "on either side" if better == "either" else f"{better} is better"
        key = {
            f"wins approval ({side})": Line2D([], [], ms=14, **WINS),
            "the drug works": Line2D([], [], color=GREEN),
            "it is useless": Line2D([], [], color=VERMILION),
        }
        if shows_harm(protocols):
            key["shows harm"] = Line2D([], [], **HARM)
        if any(each.gives_up for each in protocols):
            key["other stops"] = Line2D([], [], **GIVES_UP)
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
    width = float(np.clip(120 / len(looks), 2, 22))
    for edge, wins in (
        (protocol.critical, True),
        (protocol.critical_other_side, protocol.better == "either"),
    ):
        style: Any = WINS | {"ms": width} if wins else HARM | {"ms": min(width, 6)}
        panel.plot(looks[shown], (edge - expected)[shown], **style)
        # With many looks, the first critical values can be far above anything that happens.
        heights = (edge - expected)[0 if few else -1 :].clip(-farthest, farthest)
        reach += [value for value in heights if not math.isnan(value)]
    for edge in protocol.gives_up_edges:
        panel.plot(looks[shown], (edge - expected)[shown], ms=min(width, 6), **GIVES_UP)
    margin = 0.15 * (np.ptp(reach) or 1)
    panel.set_ylim(min(*reach, 0) - margin, max(*reach, 0) + margin)
    scale = "successes above the null's mean" if counts else f"{protocol.scale}, toward benefit"
    title = f"{protocol.label}: {needs_text(protocol.threshold, 'ratio')}"
    panel.set(xlabel="n", ylabel=scale, title=fitted(title, 42))
    return bool(beyond)
