"""Figures of solutions."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from regsim.errors import InputError
from regsim.game.deterrence import PenaltyCurve
from regsim.game.sensitivity import Sensitivity
from regsim.game.solution import Solution, schedule_rows
from regsim.palette import BLACK, BLUE, GREY, POLICIES, VERMILION, policy_colours
from regsim.plots.canvas import Key, band, canvas, fitted, legend, multiples
from regsim.views.wording import deterrence_label


def penalty(*curves: PenaltyCurve, titles: tuple[str, ...] = ()) -> Figure:
    """From `penalty_curve`: utility against one design's threshold, in a panel for each curve."""
    size = (6.4, 3.8) if len(curves) == 1 else (3.9, 3.4)
    with canvas(len(curves), size=size) as (figure, panels):
        for index, (panel, curve) in enumerate(zip(panels, curves, strict=True)):
            band(panel, curve.ratio, curve.utility, curve.utility_se, color=BLACK)
            naive = curve.utility[np.abs(curve.ratio - curve.pw).argmin()]
            label = f"naive: {curve.pw:.3g}"
            panel.plot(curve.pw, naive, "o", color=POLICIES["naive"], label=label)
            if curve.deterrence:
                label = deterrence_label(curve.deterrence)
                panel.axvline(curve.deterrence, color=POLICIES["ban"], ls="--", lw=1, label=label)
            asked = fitted(f"likelihood ratio asked of {curve.design}", 42)
            panel.set(xscale="log", xlabel=asked, ylabel="utility per drug")
            panel.set_title(titles[index] if titles else "With every other design at P·W")
            panel.legend()
    return figure


def schedules(found: Solution | pd.DataFrame) -> Figure:
    """From `solve`, or a comparison's table `schedules`: the ratio that wins at each size."""
    table = pd.DataFrame(schedule_rows(found)) if isinstance(found, Solution) else found
    if table.empty:
        raise InputError("schedules: there are none; set schedules = true in the scenario")
    designs, colours = table.groupby("design", sort=False), policy_colours(table.policy.unique())
    with multiples(len(designs), (6.4, 3.8), (4.2, 3.5), sharey=True) as (figure, panels):
        key = Key()
        for panel, (design, own) in zip(panels, designs, strict=True):
            for row, (policy, colour) in enumerate(colours.items()):
                cuts = own[own.policy == policy]
                width = (row + 1) * (4 if len(cuts) <= 20 else 2)
                wins = cuts.ratio.where(cuts.can_win)
                (key[policy],) = panel.plot(cuts.n, wins, "o", fillstyle="none", c=colour, ms=width)
                # Sizes that cannot win are marked along the top.
                closed = cuts.n[~cuts.can_win]
                heights = np.full(len(closed), 0.97 - 0.05 * row)
                panel.plot(closed, heights, "x", c=colour, transform=panel.get_xaxis_transform())
            if isinstance(found, Solution):
                key["P·W"] = panel.axhline(found.pw, color=POLICIES["naive"], ls=":")
                constant = found.policies["optimal"].thresholds[str(design)]
                if isinstance(constant, float) and constant < np.inf:
                    line = panel.axhline(constant, color=POLICIES["optimal"], ls="--", lw=1)
                    key["best constant ratio"] = line
            panel.set(yscale="log", xlabel="patients at the stop", title=fitted(design, 36))
            panel.set_ylabel("likelihood ratio needed")
            panel.margins(x=0.08, y=0.25)
        if not table.can_win.all():
            key["cannot win"] = Line2D([], [], color=BLACK, marker="x", ls="")
        legend(figure, key)
    return figure


def tornado(sensitivity: Sensitivity) -> Figure:
    """From `solve(..., sensitivity=True)`: how each change moves the two answers, and its cost."""
    rows = sorted(sensitivity.variations, key=lambda each: each.loss.value)
    titles = {
        "ban": "ban − naive",
        "penalty": "optimal − uniform",
        "loss": "the optimal policy's loss",
    }
    with canvas(3, size=(3.9, 1.5 + 0.28 * len(rows)), sharey=True) as (figure, panels):
        for panel, (name, title) in zip(panels, titles.items(), strict=True):
            base, gains = getattr(sensitivity.baseline, name), [getattr(row, name) for row in rows]
            turned = [name != "loss" and gain.answer != base.answer for gain in gains]
            errors = [2 * gain.se for gain in gains]
            panel.use_sticky_edges = False
            panel.barh(
                range(len(rows)), [gain.value - base.value for gain in gains], left=base.value,
                xerr=errors if any(errors) else None,
                color=[VERMILION if turn else BLUE for turn in turned],
            )  # fmt: skip
            panel.axvline(0, color=GREY, lw=0.8, ls=":")
            line = panel.axvline(base.value, color=BLACK, lw=1)
            panel.set(title=title, xlabel="utility per drug")
            panel.locator_params("x", nbins=4)
        panels[0].set_yticks(range(len(rows)), [row.change for row in rows])
        legend(figure, {"as given": line, "the verdict changes": Patch(color=VERMILION)})
    return figure
