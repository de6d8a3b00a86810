"""Figures of runs and comparisons."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from regsim.errors import InputError
from regsim.palette import BLACK, GREY, design_colours, group_colours, policy_colours
from regsim.plots.canvas import DASHES, Key, band, canvas, fitted, legend, multiples
from regsim.results.result import Result
from regsim.views.wording import exact_or_solved

MOST_POINTS = 400
HATCHES = ("", "////", "....", "xxxx")


def policies(comparison: pd.DataFrame) -> Figure:
    """From `compare`: each policy's simulated and exact utility, and its gain over naive."""
    places, colours = np.arange(len(comparison)), policy_colours(comparison.index).values()
    size = 4.8, max(1.4 + 0.28 * len(places), 3)
    with canvas(2, size=size, sharey=True) as (figure, (utility, gain)):
        for place, colour, row in zip(places, colours, comparison.to_dict("records"), strict=True):
            utility.errorbar(row["simulated"], place, xerr=2 * row["se"], fmt="o", color=colour)
            gain.errorbar(row["gain"], place, xerr=2 * row["gain_se"], fmt="o", color=colour)
        key = {"simulated, with two standard errors": utility.plot([], [], "o-", color=BLACK)[0]}
        if comparison.exact.notna().any():
            label = exact_or_solved(comparison.exact_se.max())
            (key[label],) = utility.plot(comparison.exact, places, "|", color=BLACK, ms=14)
        legend(figure, key)
        for panel in (utility, gain):
            panel.locator_params("x", nbins=5)
        gain.axvline(0, color=GREY, lw=0.8, zorder=0)
        utility.set_yticks(places, [fitted(name, 16, 2) for name in comparison.index])
        utility.set(xlabel="utility per drug", title="Utility", ylim=(len(places) - 0.5, -0.5))
        gain.set(xlabel="utility per drug", title="Paired gain over naive")
    return figure


@contextmanager
def _over_rounds() -> Iterator[tuple[Figure, list[Axes]]]:
    with canvas(3, size=(3.6, 3.4), sharex=True) as (figure, panels):
        for panel in panels:
            panel.set_xlabel("round")
            panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        yield figure, panels


def history(run: Result) -> Figure:
    """From `run`: the running utility, the use of each design, and what was announced."""
    drugs: Any = sum(group["count"] for group in run.scenario["sponsors"])
    if "firms" in run.tables:  # sponsors may have been added or removed
        drugs = run.firms.groupby("round").drugs.sum()
    regulators = list(run.rounds.regulator.unique())
    rounds, colours = run.rounds, design_colours(run.scenario["designs"])
    step = -(-rounds["round"].max() // MOST_POINTS)
    period = ((rounds["round"] - 1) // step * step + 1).rename("period")
    periods = rounds.groupby([period, "regulator", "design"], observed=True)
    trials = periods.trials.sum().unstack([1, 2], fill_value=0)
    ratios = periods.announced.quantile(0.5, "lower")
    pairs = [(str(pair[0]), str(pair[1])) for pair in trials.columns]
    places = [(regulators.index(who) % len(DASHES), colours[design]) for who, design in pairs]
    names = [f"{design} at {who}" if regulators[1:] else design for who, design in pairs]
    with _over_rounds() as (figure, (earned, used, announced)):
        _running_mean(earned, rounds.groupby("round").regulator_utility.sum() / drugs, step)
        # Each period is drawn as a step of its own width, so that a single round shows too.
        edges = np.append(trials.index, rounds["round"].max() + 1) - 0.5
        tops = trials.div(trials.sum(axis=1).clip(lower=1), axis=0).cumsum(axis=1).to_numpy().T
        areas = [
            used.stairs(top, edges, baseline=base, fill=True, fc=colour, ec="w", hatch=HATCHES[who])
            for top, base, (who, colour) in zip(tops, [0, *tops[:-1]], places, strict=True)
        ]
        used.set(ylabel="share of trials", title="Designs chosen", ylim=(0, 1))
        used.yaxis.set_major_formatter(PercentFormatter(1))
        lines = _announcements(announced, ratios.unstack([1, 2]).to_numpy().T, edges, places)
        marks = zip(areas, lines, strict=True) if regulators[1:] else areas
        legend(figure, dict(zip(names, marks, strict=True)))
    return figure


def firms(run: Result) -> Figure:
    """From `run`: each group's firms, their capital, and how many entered and closed."""
    table = run.firms
    step = -(-table["round"].max() // MOST_POINTS)
    colours = group_colours(table.group.unique())
    with _over_rounds() as (figure, (number, capital, turnover)):
        key = {}
        for name, rows in table.groupby("group", observed=True):
            group = rows.set_index("round")
            moved = group[["entries", "closures"]].cumsum()
            shown = slice((len(group) - 1) % step, None, step)
            marker = "." if len(group) < 5 else ""
            style: dict[str, Any] = {"color": colours[str(name)], "marker": marker}
            (key[str(name)],) = number.plot(group.firms.iloc[shown], **style)
            capital.plot((group.capital / group.firms).iloc[shown], **style)
            turnover.plot(moved.entries.iloc[shown], **style)
            turnover.plot(moved.closures.iloc[shown], ls=":", **style)
        if not has_capital(table):
            capital.text(0.5, 0.5, "unlimited", ha="center", transform=capital.transAxes)
            capital.set_yticks([])
        number.set(title="Firms", ylabel="at the end of the round")
        capital.set(title="Capital", ylabel="mean per firm")
        turnover.set(title="Entries and closures (dotted)", ylabel="firms so far")
        for panel in (number, capital, turnover):
            panel.set_ylim(0, 1.05 * panel.get_ylim()[1])
        legend(figure, key)
    return figure


def has_capital(firms: pd.DataFrame) -> bool:
    """Whether any firm's money is limited."""
    return bool(np.isfinite(firms.capital[firms.firms > 0]).any())


def _running_mean(panel: Axes, utility: "pd.Series[float]", step: int) -> None:
    running, shown = utility.expanding(), slice(step - 1, None, step)
    # A standard error from a handful of rounds is itself mostly noise.
    errors = (running.std() / np.sqrt(running.count())).where(utility.index >= 5)
    means = running.mean().iloc[shown]
    marker = "." if len(means) < 5 else ""
    band(panel, means.index, means, errors.iloc[shown], color=BLACK, marker=marker)
    panel.set(ylabel="utility per drug so far", title="The regulator's utility")


def _announcements(
    panel: Axes, ratios: np.ndarray, edges: np.ndarray, places: list[tuple[int, str]]
) -> list[Any]:
    finite = ratios[np.isfinite(ratios) & (ratios > 0)]
    low, high = (finite.min(), finite.max()) if len(finite) else (1, 10)
    margin = max((high / low) ** 0.1, 1.5)
    ban = high * margin**2
    widths = np.linspace(min(1.5 * len(ratios), 5), 1.5, len(ratios))  # equal ratios stay visible
    lines = [
        panel.stairs(row.clip(max=ban), edges, baseline=None, color=colour, ls=DASHES[who], lw=lw)
        for row, (who, colour), lw in zip(ratios, places, widths, strict=True)
    ]
    panel.set(
        yscale="log", ylim=(low / margin, ban * margin), ylabel="ratio needed at the last look"
    )
    panel.set_title("Announced")
    if np.isinf(ratios).any():
        # A ban has no place on the scale, so it gets a strip of its own, clear of the ticks.
        panel.set_yticks(np.unique([float(f"{tick:.2g}") for tick in np.geomspace(low, high, 3)]))
        panel.set_yticks([], minor=True)
        panel.axhspan(ban / margin**0.6, ban * margin, color="0.92", zorder=0)
        panel.text(edges.mean(), ban * margin**0.5, "banned", ha="center", va="center")
    return lines


def calibration(table: pd.DataFrame, designs: Iterable[str] | None = None) -> Figure:
    """From a run's `calibration`: how often a drug works, against each reader's belief.

    With the scenario's `designs`, each keeps its colour even if others were never used.
    """
    if table.empty:
        raise InputError("calibration: this run has no readers, or nothing was published")
    readers, colours = list(table.reader.unique()), design_colours(designs or table.design.unique())
    with multiples(len(readers), (4.2, 3.8), (2.9, 3.1), most_columns=4) as (figure, panels):
        marks = Key()
        for panel, reader in zip(panels, readers, strict=True):
            panel.plot([0, 1], [0, 1], color=GREY, lw=0.8)
            for design, part in table[table.reader == reader].groupby("design", sort=False):
                marks[str(design)] = panel.errorbar(
                    part.belief, part.effective, 2 * part.effective_se,
                    fmt="o", ms=4, color=colours[str(design)],
                )  # fmt: skip
            panel.set(title=fitted(reader), xlabel="belief", xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
            panel.set_ylabel("share of drugs that work")
        legend(figure, marks)
    return figure
