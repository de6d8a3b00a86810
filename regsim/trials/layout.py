"""A trial's boundary on the scales that a protocol quotes."""

from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np

from regsim.trials.arrays import Floats, Ints
from regsim.trials.boundary import APPROVE, CONTINUE, STOP, Boundary, Region
from regsim.trials.plan import AnalysisPlan


class Layout(NamedTuple):
    """Each array has an entry for each look, which is NaN where there is no such result."""

    critical: Floats
    """The least z, t or count of successes that stops the trial with approval."""
    critical_other_side: Floats
    """The nearest that stops it in the other tail."""
    p: Floats
    """The one-sided nominal p-value of `critical`."""
    likelihood_ratio: Floats
    effect: Floats
    """The estimate of the effect at `critical`."""
    continues: Floats
    """Where the trial goes on, by [end][look]: two ends for each interval of the statistic."""


def layout(trial: AnalysisPlan, region: Region, boundary: Boundary) -> Layout:
    statistic, looks = trial.statistic, trial.looks

    def on_scale(scale: Callable[[Floats, Ints], Floats], results: Floats) -> Floats:
        values, there = np.full(len(looks), np.nan), np.isfinite(results)
        values[there] = scale(results[there], looks[there])
        return values

    upper, lower = trial.winning(region).on_one_scale().upper, region.on_one_scale().lower
    least, *others = _landmarks(upper, lower, boundary.on_one_scale(), statistic.discrete)
    critical, other_side, *continues = (on_scale(statistic.quoted, c) for c in (least, *others))
    p, there = np.full(len(looks), np.nan), np.isfinite(least)
    least[there], p[there] = statistic.at_cuts(least[there], looks[there])
    with np.errstate(over="ignore"):
        ratio = np.exp(on_scale(statistic.log_lr, least))
        effect = on_scale(statistic.estimate, least)
    return Layout(critical, other_side, p, ratio, effect, np.array(continues))


def _landmarks(upper: Floats, lower: Floats, boundary: Boundary, discrete: bool) -> list[Floats]:
    """The least win from `upper` on, the last stop below `lower`, and the ends of going on."""

    def ends(label: int, start: Floats | float = -np.inf, end: Floats | float = np.inf) -> Floats:
        """The first and last result of each interval with a label, between `start` and `end`."""
        first, last = boundary.intervals(label)
        first, last = np.maximum(first, start), np.minimum(last, end)
        if not discrete:
            return np.where(first < last, [first, last], np.nan)
        first = np.ceil(first).clip(0) + 0.0  # adding zero clears the sign of -0.0
        last = np.minimum(np.ceil(last) - 1, boundary.looks)
        return np.where(first <= last, [first, last], np.nan)

    least = np.fmin.reduce(ends(APPROVE, start=upper)[0], initial=np.inf)
    stops_below = np.concatenate([ends(label, end=lower)[1] for label in (STOP, APPROVE)])
    return [least, np.fmax.reduce(stops_below), *chain(*zip(*ends(CONTINUE), strict=True))]
