"""Which thresholds make a difference. With counts, a whole interval of ratios decides alike."""

import math
from typing import Any

import numpy as np

from regsim.trials.arrays import Floats, Ints, Labels, kernel
from regsim.trials.boundary import CONTINUE, Boundary, Region, interval_of, label_of
from regsim.trials.statistics.counts import Counts
from regsim.trials.ties import tie_margin
from regsim.trials.trial import Trial


def has_steps(trial: Trial) -> bool:
    """Whether the thresholds that decide differently can be listed, as on one arm's counts."""
    return isinstance(trial.statistic, Counts)


def is_smooth(trial: Trial) -> bool:
    """Whether its chances are exact, and change smoothly with the threshold."""
    return trial.is_exact and not trial.statistic.has_ties


def log_ratios_at(trial: Trial, n: int) -> Floats:
    """The log ratio of each count of `n` patients."""
    return trial.statistic.log_lr(np.arange(n + 1.0), np.full(n + 1, n))


def resolution(trial: Trial) -> float:
    """Log thresholds this far apart are told apart by the rule for ties."""
    return 3 * tie_margin(int(trial.looks[-1]))


def same_decisions(trial: Trial, region: Region, boundary: Boundary) -> tuple[float, float]:
    """The log ratios (low, high] that decide as `region` does, for a count with this boundary."""
    if trial.design.personal:  # even a result that it avoids may shape the sponsor's rule
        boundary = Boundary.to_the_end(trial.looks)
    # A result that the trial passes through matters only if another threshold would stop it there.
    n, counts, refused = _borderline_results(*boundary, *region, trial.design.follows_goal())
    log_lr = trial.statistic.log_lr(counts, n)
    low = log_lr[:refused].max() if refused else -math.inf
    return low, log_lr[refused:].min() if refused < len(log_lr) else math.inf


def every_log_ratio(trial: Trial) -> Floats:
    """The distinct log ratios of all counts at all looks."""
    log_lr = np.sort(np.concatenate([log_ratios_at(trial, n) for n in trial.looks.tolist()]))
    return log_lr[np.diff(log_lr, prepend=-np.inf) > resolution(trial)]


@kernel
def _borderline_results(
    looks: Ints, cuts: Floats, labels: Labels, lower: Floats, upper: Floats, passing: bool
) -> tuple[Any, Floats, int]:
    """The reachable counts next to a cut or to the region's edge, outside it first, then within.

    Returns their n, their counts and how many lie outside. The log ratio is convex in the count,
    so its extremes on each side are among these.
    """
    room = len(looks) * 2 * (labels.shape[1] + 2)
    sizes, counts = np.empty(room), np.empty(room)
    outside, within, n = 0, room, 0
    fewest = most = 0.0
    for look in range(len(looks)):
        most += looks[look] - n
        n = looks[look]
        for i in range(labels.shape[1] + 2):
            if i < cuts.shape[1]:
                edge = cuts[look, i]
            else:
                edge = (lower[look], upper[look], -math.inf)[i - cuts.shape[1]]
            for count in (np.ceil(edge) - 1, np.ceil(edge) if edge > -math.inf else most):
                count = min(max(count, fewest), most)
                if passing or label_of(cuts, labels, look, count) != CONTINUE:
                    if lower[look] <= count < upper[look]:
                        sizes[outside], counts[outside] = n, count
                        outside += 1
                    else:
                        within -= 1
                        sizes[within], counts[within] = n, count
        going_from, going_to = math.inf, -math.inf
        for i in range(labels.shape[1]):
            start, end = interval_of(cuts, look, i)
            start, end = max(np.ceil(start), fewest), min(np.ceil(end) - 1, most)
            if labels[look, i] == CONTINUE and start <= end:
                going_from, going_to = min(going_from, start), end
        if going_from > going_to:
            break
        fewest, most = going_from, going_to
    size = outside
    for i in range(within, room):  # a copy of slices would take a second to compile
        sizes[size], counts[size] = sizes[i], counts[i]
        size += 1
    return sizes[:size], counts[:size], outside
