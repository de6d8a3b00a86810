"""Events in two arms, given the margins: Fisher's noncentral hypergeometric distribution."""

import copy
import math

import numpy as np
import scipy

from regsim.trials.arrays import Floats


class TwoByTwo:
    def __init__(self, n: tuple[int, int], events: tuple[float, float]) -> None:
        (treated, control), total = n, sum(events)
        possible = np.arange(max(total - control, 0), min(total, treated) + 1)
        self._excess = possible - events[0]
        """Each possible count of events among the treated, less the one that was seen."""
        ways = (treated - possible[:-1]) * (total - possible[:-1])
        ways /= possible[1:] * (control - total + possible[1:])
        self._log_weights = np.append(0, np.log(ways).cumsum())

    def _log_chances(self, log_odds_ratio: float) -> Floats:
        tilted = self._log_weights + log_odds_ratio * self._excess
        tilted -= tilted.max()
        return tilted - math.log(np.exp(tilted).sum())

    def _chances(self, log_odds_ratio: float) -> Floats:
        return np.exp(self._log_chances(log_odds_ratio))

    def log_lr(self, log_odds_ratio: float) -> float:
        seen = int(-self._excess[0])
        return float(self._log_chances(log_odds_ratio)[seen] - self._log_chances(0)[seen])

    def tail(self, direction: int, log_odds_ratio: float = 0.0) -> float:
        """The chance of as many events among the treated (+1), or of as few (-1)."""
        return min(float(self._chances(log_odds_ratio)[direction * self._excess >= 0].sum()), 1.0)

    def odds_ratio(self, miss: float) -> tuple[float, float, float]:
        """The conditional estimate, and the exact interval that misses by `miss` on each side."""
        fewest, most = self._excess[0] == 0, self._excess[-1] == 0
        if fewest and most:
            return math.nan, 0.0, math.inf

        # At each root the chances centre near the count seen, and vanish forty deviations away.
        near, close = copy.copy(self), abs(self._excess) <= 100 + 20 * len(self._excess) ** 0.5
        near._excess, near._log_weights = self._excess[close], self._log_weights[close]

        def root(function: object) -> float:
            return math.exp(scipy.optimize.brentq(function, -60, 60, xtol=1e-10))

        if fewest or most:
            estimate = 0.0 if fewest else math.inf
        else:
            estimate = root(lambda x: near._chances(x) @ near._excess)
        low = 0.0 if fewest else root(lambda x: near.tail(1, x) - miss)
        high = math.inf if most else root(lambda x: near.tail(-1, x) - miss)
        return estimate, low, high
