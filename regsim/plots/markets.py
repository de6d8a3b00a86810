"""Figures of runs and comparisons."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from regsim.palette import BLACK, GREY, POLICIES, design_colours
from regsim.plots.canvas import band, canvas

if TYPE_CHECKING:
    import pandas as pd

    from regsim.results.result import Result

MOST_POINTS = 400


def policies(comparison: "pd.DataFrame") -> Figure:
    """From `compare`: each policy's simulated and exact utility, and its gain over naive."""
    places, colours = np.arange(len(comparison)), [POLICIES[name] for name in comparison.index]
    with canvas(2, size=(4.8, 3), sharey=True) as (figure, (utility, gain)):
        for place, colour, row in zip(places, colours, comparison.to_dict("records"), strict=True):
            utility.errorbar(row["simulated"], place, xerr=2 * row["se"], fmt="o", color=colour)
            gain.errorbar(row["gain"], place, xerr=2 * row["gain_se"], fmt="o", color=colour)
        if comparison.exact.notna().any():
            label = "solved" if comparison.exact_se.max() > 0 else "exact"
            utility.plot(comparison.exact, places, "|", color=BLACK, ms=16, label=label)
            utility.legend()
        gain.axvline(0, color=GREY, lw=0.8, zorder=0)
        utility.set_yticks(places, comparison.index)
        utility.set(
            xlabel="utility per drug", title="Simulated utility", ylim=(len(places) - 0.5, -0.5)
        )
        gain.set(xlabel="utility per drug", title="Paired gain over naive")
    return figure


def history(run: "Result") -> Figure:
    """From `run`: the running utility, the use of each design, and what was announced."""
    sponsors = sum(group["count"] for group in run.scenario["sponsors"])
    rounds, colours = run.rounds, design_colours(run.scenario["designs"])
    utility = rounds.groupby("round").regulator_utility.sum() / sponsors
    step = -(-len(utility) // MOST_POINTS)
    rounds = rounds.assign(period=((rounds["round"] - 1) // step + 1) * step)
    several = len(run.scenario["regulators"]) > 1
    with canvas(3, size=(3.6, 3.3)) as (figure, (earned, used, announced)):
        running, shown = utility.expanding(), slice(step - 1, None, step)
        # A standard error from a handful of rounds is itself mostly noise.
        errors = (running.std() / np.sqrt(running.count())).where(utility.index >= 5)
        means = running.mean().iloc[shown]
        band(
            earned,
            means.index,
            means,
            errors.iloc[shown].fillna(0),
            color=BLACK,
            marker="." * (len(means) == 1),
        )
        earned.set(
            xlabel="round", ylabel="utility per drug so far", title="The regulator's utility"
        )
        totals = rounds.groupby("period").trials.sum().clip(lower=1)
        lines: list[Any] = []
        names = []
        for (regulator, design), part in rounds.groupby(["regulator", "design"], observed=True):
            order = [each["name"] for each in run.scenario["regulators"]].index(regulator)
            style: Any = {"color": colours[str(design)], "ls": ("-", "--", ":", "-.")[order % 4]}
            periods = part.groupby("period")
            lines += used.plot(periods.trials.sum() / totals, **style)
            names.append(f"{design} at {regulator}" if several else str(design))
            announced.plot(periods.announced.median().replace(np.inf, np.nan), **style)
        used.set(
            xlabel="round", ylabel="share of trials", title="Designs chosen", ylim=(-0.03, 1.03)
        )
        used.yaxis.set_major_formatter(PercentFormatter(1))
        finite = rounds.announced[np.isfinite(rounds.announced)]
        limits = (finite.min() / 3, finite.max() * 3) if len(finite) else (1, 100)
        announced.set(ylim=limits, yscale="log", xlabel="round", ylabel="likelihood ratio")
        announced.set_title("Announced" + " (a ban is not drawn)" * (len(finite) < len(rounds)))
        figure.legend(lines, names, loc="outside lower center", ncols=min(len(names), 5))
    return figure


def calibration(table: "pd.DataFrame") -> Figure:
    """From a run's `calibration`: how often a drug works, against each reader's belief."""
    readers, colours = list(table.reader.unique()), design_colours(table.design.unique())
    columns = min(len(readers), 4)
    shape = {"columns": columns, "rows": -(-len(readers) // columns)}
    size = (4.2, 3.8) if columns == 1 else (2.9, 3.1)
    with canvas(**shape, size=size, sharex=True, sharey=True) as (figure, panels):
        marks: dict[str, Any] = {}
        for panel, reader in zip(panels, readers, strict=False):
            panel.plot([0, 1], [0, 1], color=GREY, lw=0.8)
            for design, part in table[table.reader == reader].groupby("design", sort=False):
                marks[str(design)] = panel.errorbar(
                    part.belief, part.effective, 2 * part.effective_se,
                    fmt="o", ms=4, color=colours[str(design)],
                )  # fmt: skip
            panel.set(title=reader, xlabel="belief", xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
        for panel in panels[::columns]:
            panel.set_ylabel("share of drugs that work")
        for panel in panels[len(readers) :]:
            panel.set_axis_off()
        figure.legend(
            marks.values(), marks.keys(), loc="outside lower center", ncols=min(len(marks), 4)
        )
    return figure
