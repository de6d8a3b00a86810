"""Binary outcomes in one arm."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
import scipy

from regsim.trials.arrays import Bools, Floats, Ints, Keys
from regsim.trials.boundary import Boundary, Region
from regsim.trials.kernels import counts
from regsim.trials.priors import BetaPrior
from regsim.trials.statistics.statistic import (
    NO_PATHS,
    NO_PROBES,
    Crossings,
    Effect,
    Probes,
    Statistic,
    Stops,
)
from regsim.trials.thresholds import AlphaRule
from regsim.trials.ties import reaches, tie_margin


class Counts(Statistic):
    """The count of outcomes that favour the drug: successes, or failures if it lowers the rate."""

    discrete = True
    scale_name = "successes"

    def __init__(self, null: float, alternative: float | BetaPrior) -> None:
        self.null, self.alternative = null, alternative
        if isinstance(alternative, BetaPrior):
            self.rising = alternative.direction(null) > 0
        else:
            self.rising = alternative > null

    def urn(self, truth: Effect) -> tuple[float, float, float]:
        """The kernels' a, b and urn for a true rate or a prior."""
        if isinstance(truth, BetaPrior):
            a, b, urn = truth.a, truth.b, 1.0
        else:
            assert isinstance(truth, float)
            a, b, urn = truth, 1 - truth, 0.0
        return (a, b, urn) if self.rising else (b, a, urn)

    @cached_property
    def _line(self) -> tuple[float, float]:
        """A numeric alternative's log ratio is per_count·count + per_patient·n."""
        (a0, b0, _), (a1, b1, _) = self.urn(self.null), self.urn(self.alternative)
        return math.log(a1 / a0) - math.log(b1 / b0), math.log(b1 / b0)

    def log_lr(self, statistic: Floats, n: Ints) -> Floats:
        if isinstance(self.alternative, float):
            per_count, per_patient = self._line
            return per_count * statistic + per_patient * n
        (a0, b0, _), (a, b, _) = self.urn(self.null), self.urn(self.alternative)
        others = n - statistic
        marginal = scipy.special.betaln(a + statistic, b + others) - scipy.special.betaln(a, b)
        return marginal - statistic * math.log(a0) - others * math.log(b0)

    def estimate(self, statistic: Floats, n: Ints) -> Floats:
        return self.reported(statistic, n) / n

    def reported(self, statistic: Floats, n: Ints) -> Floats:
        return statistic if self.rising else n - statistic

    def nominal_p(self, statistic: Floats, n: Ints) -> Floats:
        return _at_least(statistic, n, self.urn(self.null)[0])

    def ratio_region(self, looks: Ints, log_ratio: Floats) -> Region:
        if isinstance(self.alternative, float):
            per_count, per_patient = self._line
            return Region.above((log_ratio - per_patient * looks) / per_count)

        def evidence(count: Floats) -> Floats:
            return self.log_lr(count, looks)

        none, everyone = np.zeros(len(looks)), looks.astype(float)
        weakest = _first(lambda count: evidence(count + 1) >= evidence(count), none, everyone - 1)
        lower = _first(lambda count: evidence(count) < log_ratio, none, weakest)
        upper = _first(lambda count: evidence(count) >= log_ratio, weakest, everyone)
        return Region(lower - 0.5, upper - 0.5)

    def p_region(self, looks: Ints, p: float, sides: int) -> Region:
        def needed(rate: float) -> Floats:
            def significant(count: Floats) -> Bools:
                tail = np.maximum(_at_least(count, looks, rate), np.finfo(float).tiny)
                return reaches(-np.log(tail), -math.log(p / sides), looks)

            return _first(significant, np.zeros(len(looks)), looks.astype(float))

        favourable, other, _ = self.urn(self.null)
        upper = needed(favourable) - 0.5
        return Region(looks - needed(other) + 0.5, upper) if sides == 2 else Region.above(upper)

    def alpha_region(self, looks: Ints, rule: AlphaRule) -> Region:
        """Spend, by the exact distribution, no more by each look than the normal rule does."""
        allowance = rule.spent(looks.astype(float)) * (1 + tie_margin(looks))
        return Region(*counts.spending_cuts(looks, self.urn(self.null)[0], allowance, rule.sides))

    def outcomes(self, n: int) -> tuple[Floats, Floats]:
        return np.arange(n + 1.0), np.arange(n + 1.0)

    def crossings(self, boundary: Boundary, truth: Effect, probes: Probes = NO_PROBES) -> Crossings:
        return Crossings(*counts.crossings(*boundary, *self.urn(truth), *probes))

    def sample(
        self, boundary: Boundary, steps: Ints, keys: Keys, effects: Floats, head_starts: Floats,
        paths: Floats = NO_PATHS,
    ) -> Stops:  # fmt: skip
        rates = effects if self.rising else 1 - effects
        look, count = counts.sample(*boundary, keys, rates, head_starts, paths)
        return Stops(look, count, self.estimate(count, boundary.looks[look]))

    def head_start(self, log_lr: Floats) -> Floats:
        if isinstance(self.alternative, float):
            return log_lr / self._line[0]
        return super().head_start(log_lr)


def _at_least(count: Floats, n: Ints, rate: float) -> Floats:
    """The binomial chance of `count` or more."""
    return np.where(count > 0, scipy.special.betainc(np.maximum(count, 1), n - count + 1, rate), 1)


def _first(holds: Callable[[Floats], Bools], low: Floats, high: Floats) -> Floats:
    """Per look, the first count from `low` to `high` at which a test holds, or else high + 1."""
    end = high + 1
    while (open_ := low < end).any():
        middle = np.minimum((low + end) // 2, high)
        found = holds(middle)
        low, end = np.where(open_ & ~found, middle + 1, low), np.where(open_ & found, middle, end)
    return low
