"""A design on counts, as a step function of the log of its threshold: its *level*.

Steps are evaluated when they are first asked for. They owe nothing to stakes or sponsors, so the
scenarios of a sweep share them.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from threading import Lock

import numpy as np

from regsim.trials.arrays import Floats
from regsim.trials.attainable import resolution, same_decisions
from regsim.trials.evaluation import characteristics
from regsim.trials.sponsor_type import Effect
from regsim.trials.trial import Trial

TOP = 700.0  # this level stands for infinity, and its negative for a ratio that anything meets
START, END, FIGURES = 0, 1, slice(2, None)


def ratio_at(level: float) -> float:
    return math.inf if level >= TOP else math.exp(level)


def level_of(ratio: float) -> float:
    return min(math.log(ratio), TOP)


class StepTable:
    """A row for each known step: its first and last level, then its characteristics' figures."""

    def __init__(self, width: int) -> None:
        # Sorted by level. A sentinel beyond the top spares a bounds check.
        self._rows = np.full((1, 2 + width), math.inf)
        self._lock = Lock()

    def rows(self, trial: Trial, truths: Sequence[Effect], levels: Floats) -> Floats:
        known = self._rows
        found = known[known[:, END].searchsorted(levels)]
        if len(new := levels[found[:, START] > levels]):
            with self._lock:
                known = self._rows = self._with(trial, truths, sorted(set(new.tolist())))
            found = known[known[:, END].searchsorted(levels)]
        return found

    def _with(self, trial: Trial, truths: Sequence[Effect], levels: list[float]) -> Floats:
        known, gap, added = self._rows, resolution(trial), list[list[float]]()
        for level in levels:
            next_start = known[bisect_left(known[:, END], level), START]
            if next_start <= level or (added and level <= added[-1][END]):
                continue
            region = trial.region(ratio_at(level))
            boundary = trial.boundary(region)
            low, high = same_decisions(trial, region, boundary)
            if level >= TOP:
                low = min(low, TOP - gap)
            elif high < math.inf:
                high = min(high, TOP - gap)
            start, end = min(level, low + gap * 0.6), max(level, min(high, next_start - 1e-13, TOP))
            added.append([start, end, *characteristics(trial, truths, boundary, region).figures])
        rows = np.concatenate([known, np.reshape(added, (-1, known.shape[1]))])
        return rows[rows[:, END].argsort(kind="stable")]


def step_table(trial: Trial, truths: Sequence[Effect]) -> StepTable:
    identity = type(trial.design), repr((trial.endpoint, trial.design, truths))
    return shared_tables(identity, 2 * len(truths) + 1)


@lru_cache(maxsize=256)
def shared_tables(identity: object, width: int) -> StepTable:
    return StepTable(width)
