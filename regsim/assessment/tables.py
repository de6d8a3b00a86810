"""The odds ratio that one or several two-by-two tables share, given all their margins.

The sum of the treated arms' events is then sufficient, and its distribution is the convolution of
the tables' noncentral hypergeometric ones (Birch, "The detection of partial association, I").
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from regsim.assessment.findings import Estimate
from regsim.assessment.samples import MISS, Samples
from regsim.trials.arrays import Floats
from regsim.trials.kernels import margins

FARTHEST = 60.0  # no table of a permitted size has a log odds ratio beyond this


class _Distribution(NamedTuple):
    """Of the events among the treated, less those that were seen."""

    least: int
    chances: Floats

    @property
    def excess(self) -> Floats:
        return np.arange(self.least, self.least + len(self.chances), dtype=float)

    def plus(self, other: "_Distribution") -> "_Distribution":
        chances = scipy.signal.convolve(self.chances, other.chances).clip(0)
        whole = _Distribution(self.least + other.least, chances)
        mean = chances @ whole.excess
        reach = _reach(chances @ (whole.excess - mean) ** 2)
        (kept,) = np.nonzero(abs(whole.excess - mean) <= reach)
        return _Distribution(whole.least + int(kept[0]), chances[kept])

    def tail(self, direction: int, shift: float) -> float:
        """The chance of as many (+1) or as few (-1), when `shift` is added to the log odds."""
        with np.errstate(divide="ignore"):
            chances = _normalised(np.log(self.chances) + shift * self.excess)
        return float(chances[direction * self.excess >= 0].sum())


def _reach(variance: float) -> int:
    """Counts further than this from the mean are too rare to matter."""
    return int(9 * math.sqrt(variance)) + 30


def _normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def _of_table(treated: int, control: int, total: int, seen: int, log_odds: float) -> _Distribution:
    mode = margins.mode_of(treated, control, total, math.exp(log_odds))
    reach = _reach(min(treated, control, total, treated + control - total) / 4)
    least, most = max(total - control, 0, mode - reach), min(total, treated, mode + reach)
    counts = np.arange(least, most, dtype=float)
    steps = (treated - counts) * (total - counts) / ((counts + 1) * (control - total + counts + 1))
    log_weights = np.append(0, (np.log(steps) + log_odds).cumsum())
    return _Distribution(least - seen, _normalised(log_weights))


def _root(function: Callable[[float], float]) -> float:
    return float(scipy.optimize.brentq(function, -FARTHEST, FARTHEST, xtol=1e-11))


class CommonOddsRatio:
    """`tables` has two arms, and a step for each table."""

    def __init__(self, tables: Samples) -> None:
        self._treated, self._control = tables.n
        self._totals = tables.total.sum(axis=0).round().astype(np.int64)
        self._seen = tables.total[0].round().astype(np.int64)
        self._fewest = bool((self._seen == np.maximum(self._totals - self._control, 0)).all())
        self._most = bool((self._seen == np.minimum(self._totals, self._treated)).all())

    def _each(self, log_odds: float) -> list[_Distribution]:
        tables = np.array([self._treated, self._control, self._totals, self._seen]).T.tolist()
        return [_of_table(*table, log_odds) for table in tables]  # type: ignore[call-arg]

    @cached_property
    def _centre(self) -> float:
        """The log odds ratio that expects the events seen, or half an event short of an extreme."""
        aim = 0.5 if self._fewest else -0.5 if self._most else 0.0

        def surplus(log_odds: float) -> float:
            return sum(float(each.chances @ each.excess) for each in self._each(log_odds)) - aim

        return _root(surplus)

    @cached_property
    def _centred(self) -> _Distribution:
        """Worked out where the events seen are likely, since everything else is read from there."""
        parts = self._each(self._centre)
        while len(parts) > 1:  # in pairs, so that the long sums are few
            pairs = zip(parts[::2], parts[1::2], strict=False)
            parts = [first.plus(second) for first, second in pairs] + parts[len(parts) // 2 * 2 :]
        return parts[0]

    def log_lrs(self, null: float, alternative: float) -> Floats:
        """Each table's log likelihood ratio, for these two odds ratios."""
        tables = self._treated, self._control, self._totals, self._seen.astype(float)
        hypotheses = margins.Hypotheses(null, alternative, 0.0)
        all_alike = (self._totals == 0) | (self._totals == self._treated + self._control)
        return np.where(all_alike, 0.0, margins.evidence(margins.LOG_RATIO, *tables, hypotheses))

    def tail(self, direction: int, odds_ratio: float) -> float:
        """The chance of as many events among the treated (+1), or of as few (-1)."""
        if (self._fewest and direction > 0) or (self._most and direction < 0):
            return 1.0
        excess, chances = self._centred.excess, self._centred.chances
        shift = math.log(odds_ratio) - self._centre
        # The tail that leads away from this odds ratio is the one that can be summed from here.
        away = 1 if shift < 0 else -1
        beyond = away * excess > 0
        scale = math.exp(-self.log_lrs(odds_ratio, math.exp(self._centre)).sum())
        further = scale * float(chances[beyond] @ np.exp(shift * excess[beyond]))
        if direction != away:
            return 1 - further
        return min(further + scale * float(chances[excess == 0].sum()), 1.0)

    def estimate(self, method: str) -> Estimate:
        """By conditional maximum likelihood, with the exact interval."""

        def limit(direction: int) -> float:
            shift = _root(lambda shift: self._centred.tail(direction, shift) - MISS)
            return math.exp(self._centre + shift)

        if self._fewest:
            value = math.nan if self._most else 0.0
        else:
            value = math.inf if self._most else math.exp(self._centre)
        interval = 0.0 if self._fewest else limit(1), math.inf if self._most else limit(-1)
        return Estimate("odds ratio", value, interval, method)
