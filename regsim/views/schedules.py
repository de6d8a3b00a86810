"""Schedules as a statistician reads them, and as a scenario takes them."""

import math
from collections.abc import Sequence

import numpy as np

from regsim.game.outcome import Cut
from regsim.game.solution import Solution
from regsim.trials.thresholds import Ratio, ThresholdLike
from regsim.views.sections import Row, Section, without_repeats

MOST_SIZES_SHOWN = 10


def schedules_view(solution: Solution) -> list[Section]:
    sections, scale = [], solution.scale
    for policy, designs in solution.schedules.items():
        thresholds = solution.policies[policy].thresholds
        table = ", ".join(f'"{name}" = {_as_toml(each)}' for name, each in thresholds.items())
        how = f"policy = {{ {table} }}" if len(table) < 400 else "take them from --json"
        key = f"To announce it, copy the ratios, as {scale} and p are rounded: {how}"
        sections.append(schedule_section(policy, designs, scale, [key]))
    return sections


def schedule_section(
    policy: str, designs: dict[str, list[Cut]], scale: str, sentences: Sequence[str] = ()
) -> Section:
    rows = [
        {"design": design} | row for design, cuts in designs.items() for row in _rows(cuts, scale)
    ]
    title = f"The {policy} schedule (p is one-sided and nominal)"
    return Section(title, without_repeats(rows, "design"), sentences)


def _as_toml(schedule: ThresholdLike) -> str:
    assert isinstance(schedule, Ratio)
    entries = ", ".join(f"{entry:.15g}" for entry in np.atleast_1d(schedule.ratio))
    return f"{{ ratio = [{entries}] }}"


def _rows(cuts: list[Cut], scale: str) -> list[Row]:
    """Sizes in a row that cannot win share a line, and a long run that can is thinned out."""
    runs: list[list[Cut]] = []
    for cut in cuts:
        if runs and _wins(runs[-1][-1]) == _wins(cut):
            runs[-1].append(cut)
        else:
            runs.append([cut])
    rows: list[Row] = []
    for run in runs:
        if not _wins(run[0]):
            sizes = f"{run[0].n:,} to {run[-1].n:,}" if len(run) > 1 else f"{run[0].n:,}"
            rows.append({"n": sizes, "ratio": "cannot win"})
            continue
        # The last size has a ratio of its own, so the one before it is shown too.
        spaced = np.linspace(0, max(len(run) - 2, 0), MOST_SIZES_SHOWN - 1).round().astype(int)
        for index in sorted({*spaced.tolist(), len(run) - 1}):
            cut = run[index]
            critical = f"{cut.critical:.0f}" if scale == "successes" else f"{cut.critical:.3f}"
            rows.append(
                {
                    "n": f"{cut.n:,}",
                    "ratio": f"{cut.ratio:.15g}",
                    scale: critical,
                    "p": f"{cut.p:.3g}",
                }
            )
    return rows


def _wins(cut: Cut) -> bool:
    return cut.ratio < math.inf and not math.isnan(cut.p)
