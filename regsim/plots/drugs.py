"""Figures of what becomes of the drugs in a run or a comparison."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from regsim.errors import InputError
from regsim.palette import BLACK, FAINT, GREEN, design_colours, size_colours
from regsim.plots.canvas import Key, canvas, fitted, legend, multiples
from regsim.scenario.scenario import NO_TRIAL_NAME

BINS = 40


def _by_policy(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A run's tables have no column of policies."""
    if "policy" not in table:
        return {"": table}
    return {str(name): part for name, part in table.groupby("policy", sort=False, observed=True)}


def effects(trials: pd.DataFrame, worthwhile: float | None = None) -> Figure:
    """From `trials`: the effects of the drugs that had a trial, and the part that was approved."""
    if trials.empty:
        raise InputError("effects: no drug had a trial")
    low, high = trials.effect.quantile([0.002, 0.998])
    edges = np.histogram_bin_edges([], BINS, (low, high))
    parts, key = _by_policy(trials), Key()
    with multiples(len(parts), (6.4, 3.6), (3.4, 2.4), sharey=True) as (figure, panels):
        for panel, (policy, part) in zip(panels, parts.items(), strict=True):
            drugs = part.drop_duplicates("drug", keep="last")  # a drug's last trial decides
            tried, _ = np.histogram(drugs.effect, edges)
            approved, _ = np.histogram(drugs.effect[drugs.approved], edges)
            key["refused"] = panel.stairs(tried, edges, fill=True, color=FAINT)
            key["approved"] = panel.stairs(approved, edges, fill=True, color=GREEN)
            if worthwhile is not None:
                key[f"worthwhile: {worthwhile:g}"] = panel.axvline(worthwhile, color=BLACK, ls="--")
            panel.set(title=fitted(policy), xlabel="true effect", ylabel="drugs tried")
        legend(figure, key)
    return figure


def choices(table: pd.DataFrame, designs: Iterable[str] | None = None) -> Figure:
    """From `choices`: the share of drugs that go to each design and size, or get no trial."""
    parts = _by_policy(table)
    drugs = pd.DataFrame(
        {policy: part.groupby(["design", "size"]).drugs.sum() for policy, part in parts.items()}
    ).fillna(0)
    shares, start = drugs / drugs.sum(), np.zeros(len(parts))
    colours = design_colours(designs or table.design.unique()) | {NO_TRIAL_NAME: FAINT}
    with canvas(size=(7.5, 1.7 + 0.3 * len(parts))) as (figure, (panel,)):
        key = {}
        for design in (name for name in colours if name in shares.index):
            sizes = shares.xs(design).sort_index()
            for size, colour in size_colours(colours[design], sizes.index).items():
                name = design if design == NO_TRIAL_NAME else f"{design}, n = {size:,}"
                widths = sizes.loc[size].to_numpy()
                key[name] = panel.barh(range(len(parts)), widths, left=start, color=colour, ec="w")
                start = start + widths
        panel.set_yticks(range(len(parts)), [fitted(policy, 16) for policy in parts])
        panel.set(xlim=(0, 1), ylim=(len(parts) - 0.5, -0.5), xlabel="share of drugs")
        panel.xaxis.set_major_formatter(PercentFormatter(1))
        legend(figure, key)
    return figure
