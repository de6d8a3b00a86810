"""Schedules as a statistician reads them, and as a scenario takes them."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from regsim.game.solution import Solution, schedule_rows
from regsim.trials.thresholds import ThresholdLike, as_threshold
from regsim.views.sections import Row, Section, without_repeats

MOST_SIZES_SHOWN = 10


def schedules_view(solution: Solution) -> list[Section]:
    notes = {name: _to_announce(solution.policies[name].thresholds) for name in solution.schedules}
    return schedule_sections(schedule_rows(solution), solution.scale, notes)


def schedule_sections(
    cuts: Iterable[Mapping[str, Any]], scale: str, notes: Mapping[str, str] | None = None
) -> list[Section]:
    """One for each policy in the table of `schedule_rows`."""
    sections = []
    for policy, own in groupby(cuts, itemgetter("policy")):
        rows = without_repeats(list(_rows(own, scale)), "design")
        title = f"The {policy} schedule (p is one-sided and nominal)"
        sections.append(Section(title, rows, [notes[policy]] if notes else []))
    return sections


def _to_announce(thresholds: dict[str, ThresholdLike]) -> str:
    tables = {name: as_threshold(each).model_dump() for name, each in thresholds.items()}
    policy = ", ".join(f"{_as_toml(name)} = {_as_toml(table)}" for name, table in tables.items())
    how = f"policy = {{ {policy} }}" if len(policy) < 400 else "take them from --json"
    return f"To announce it, copy this, as the table is rounded: {how}"


def _as_toml(value: Any) -> str:
    """On one line, which tomli_w cannot do."""
    if isinstance(value, dict):
        entries = (f"{key} = {_as_toml(item)}" for key, item in value.items() if item is not None)
        return f"{{ {', '.join(entries)} }}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else f"{value:.15g}"


def _rows(cuts: Iterable[Mapping[str, Any]], scale: str) -> Iterator[Row]:
    """Sizes in a row that cannot win share a line, and a long run that can is thinned out."""
    decimals = 0 if scale == "successes" else 3
    for (design, can_win), alike in groupby(cuts, itemgetter("design", "can_win")):
        run = list(alike)
        if not can_win:
            first, last = run[0]["n"], run[-1]["n"]
            sizes = f"{first:,} to {last:,}" if len(run) > 1 else f"{first:,}"
            yield {"design": design, "n": sizes, "ratio": "cannot win"}
            continue
        # The last size has a ratio of its own, so the one before it is shown too.
        spaced = np.linspace(0, max(len(run) - 2, 0), MOST_SIZES_SHOWN - 1).round().astype(int)
        for index in sorted({*spaced.tolist(), len(run) - 1}):
            cut = run[index]
            row = {"design": design, "n": f"{cut['n']:,}", "ratio": f"{cut['ratio']:.6g}"}
            if not math.isnan(cut["critical"]):
                row |= {scale: f"{cut['critical']:.{decimals}f}", "p": f"{cut['p']:.3g}"}
            yield row
