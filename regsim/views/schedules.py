"""Schedules as a statistician reads them, and as a scenario takes them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from regsim.game.outcome import Cut
from regsim.game.solution import Solution
from regsim.trials.thresholds import ThresholdLike, as_threshold
from regsim.views.sections import Row, Section, without_repeats

MOST_SIZES_SHOWN = 10


def schedules_view(solution: Solution) -> list[Section]:
    sections, scale = [], solution.scale
    for policy, designs in solution.schedules.items():
        thresholds = solution.policies[policy].thresholds
        table = ", ".join(f'"{name}" = {_as_toml(each)}' for name, each in thresholds.items())
        how = f"policy = {{ {table} }}" if len(table) < 400 else "take them from --json"
        key = f"To announce it, copy this, as the table is rounded: {how}"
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


def _as_toml(threshold: ThresholdLike) -> str:
    def text(value: Any) -> str:
        if isinstance(value, tuple):
            return f"[{', '.join(map(text, value))}]"
        return f'"{value}"' if isinstance(value, str) else f"{value:.15g}"

    table = as_threshold(threshold).model_dump()
    entries = (f"{key} = {text(value)}" for key, value in table.items() if value is not None)
    return f"{{ {', '.join(entries)} }}"


def _rows(cuts: list[Cut], scale: str) -> list[Row]:
    """Sizes in a row that cannot win share a line, and a long run that can is thinned out."""
    runs: list[list[Cut]] = []
    for cut in cuts:
        if runs and runs[-1][-1].can_win == cut.can_win:
            runs[-1].append(cut)
        else:
            runs.append([cut])
    rows: list[Row] = []
    for run in runs:
        if not run[0].can_win:
            sizes = f"{run[0].n:,} to {run[-1].n:,}" if len(run) > 1 else f"{run[0].n:,}"
            rows.append({"n": sizes, "ratio": "cannot win"})
            continue
        # The last size has a ratio of its own, so the one before it is shown too.
        spaced = np.linspace(0, max(len(run) - 2, 0), MOST_SIZES_SHOWN - 1).round().astype(int)
        for index in sorted({*spaced.tolist(), len(run) - 1}):
            cut = run[index]
            row = {"n": f"{cut.n:,}", "ratio": f"{cut.ratio:.6g}"}
            if not math.isnan(cut.critical):
                decimals = 0 if scale == "successes" else 3
                row |= {scale: f"{cut.critical:.{decimals}f}", "p": f"{cut.p:.3g}"}
            rows.append(row)
    return rows
