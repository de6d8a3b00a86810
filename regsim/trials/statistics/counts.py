"""Binary outcomes in one arm."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import scipy

from regsim.trials.arrays import Bools, Floats, Ints, Keys
from regsim.trials.boundary import APPROVE, Boundary, Region
from regsim.trials.kernels import bayes_factors, counts, induction, mixtures
from regsim.trials.priors import BetaPrior, Prior
from regsim.trials.sponsor_type import Effect, Planners, SponsorType
from regsim.trials.spreads import Spread
from regsim.trials.statistics.contrast import Contrast
from regsim.trials.statistics.statistic import (
    NO_PATHS,
    NO_PROBES,
    Alternative,
    Crossings,
    ErrorBudget,
    Probes,
    SpentBudget,
    Statistic,
    Stops,
)
from regsim.trials.ties import reaches, tie_margin

_MOST_TABULATED = 50_000  # counts, over all looks


class Counts(Statistic):
    """The count of outcomes that favour the drug: successes, or failures if it lowers the rate."""

    discrete = has_ties = True
    scale_name = "successes"
    many_patients = 50_000

    def __init__(self, null: float, alternative: Alternative, direction: int) -> None:
        self.null, self.alternative, self.direction = null, alternative, direction
        self.rising = direction > 0
        self._at_last_look: dict[tuple[int, SponsorType], tuple[Floats, Floats]] = {}
        self._evidence: dict[bytes, tuple[Callable[[Floats], Floats], Floats]] = {}

    def against(self, alternative: Prior | Contrast) -> Self:
        return type(self)(self.null, alternative, self.direction)

    def _rates(self, effects: Any) -> tuple[Any, Any]:
        """The chances of the favourable outcome, and of the other."""
        return (effects, 1 - effects) if self.rising else (1 - effects, effects)

    def _shapes(self, prior: Prior) -> tuple[float, float]:
        """A beta prior's counts of the favourable outcome, and of the other."""
        assert isinstance(prior, BetaPrior)
        return (prior.a, prior.b) if self.rising else (prior.b, prior.a)

    @cached_property
    def _line(self) -> tuple[float, float]:
        """A numeric alternative's log ratio is per_count·count + per_patient·n."""
        (a0, b0), (a1, b1) = self._rates(self.null), self._rates(self.alternative)
        return math.log(a1 / a0) - math.log(b1 / b0), math.log(b1 / b0)

    @cached_property
    def _mixtures(self) -> tuple[Floats, Floats]:
        assert isinstance(self.alternative, Contrast)
        favourable, other = np.log(self._rates(self.alternative.effects))
        return self.alternative.mixtures(favourable - other, -other)

    def _log_sequence_chance(self, truth: Effect | Floats, count: Floats, n: Any) -> Floats:
        """The log chance of one sequence of `n` outcomes, `count` of them favourable."""
        if not isinstance(truth, Prior | Spread):
            favourable, other = self._rates(truth)
            return scipy.special.xlogy(count, favourable) + scipy.special.xlogy(n - count, other)
        spread = self.spread(truth)
        a, b = self._shapes(spread.prior)
        if not spread.side:
            return scipy.special.betaln(a + count, b + n - count) - scipy.special.betaln(a, b)
        after_a, after_b = np.append(a + count, a), np.append(b + n - count, b)
        null_rate, other = self._rates(self.null)
        if spread.side == self.direction:
            log_areas = bayes_factors.log_beta_above(after_a, after_b, null_rate)
        else:
            log_areas = bayes_factors.log_beta_above(after_b, after_a, other)
        return log_areas[:-1] - log_areas[-1]

    def log_lr(self, statistic: Floats, n: Ints) -> Floats:
        if isinstance(self.alternative, float):
            per_count, per_patient = self._line
            return per_count * statistic + per_patient * n
        if isinstance(self.alternative, Contrast):
            return mixtures.log_ratios(*self._mixtures, statistic, n.astype(float))
        assert self.alternative is not None
        marginal = self._log_sequence_chance(self.alternative, statistic, n)
        return marginal - self._log_sequence_chance(self.null, statistic, n)

    def totals(self, statistic: Floats, n: Ints, sd: Floats | float = 1.0) -> Floats:
        if isinstance(self.alternative, float):
            return super().totals(statistic, n)
        return np.array([statistic, n])

    def pooled_log_lr(self, totals: Floats) -> Floats:
        if isinstance(self.alternative, float):
            return super().pooled_log_lr(totals)
        return self.log_lr(totals[0], totals[1].astype(np.int64))

    def _least_benefit(self, n: Any) -> Floats:
        """A cut just below the least count whose rate is strictly better than the null."""
        return np.floor(n * self._rates(self.null)[0] * (1 + 1e-12)) + 0.5

    def shows_benefit(self, totals: Floats) -> Bools:
        return totals[0] >= self._least_benefit(totals[1])

    def better_part(self, looks: Ints, evidence: Region) -> Region:
        if self.two_sided:
            return Region.above(np.maximum(evidence.upper, self._least_benefit(looks)))
        return super().better_part(looks, evidence)

    def least_within(self, looks: Ints, region: Region) -> Floats:
        counts = np.ceil(region.upper).clip(0) + 0.0  # adding zero clears the sign of -0.0
        return np.where(counts <= looks, counts, np.inf)

    def count_spread(self, n: int) -> float:
        rates = (
            [self.null, self.alternative] if isinstance(self.alternative, float) else [self.null]
        )
        return math.sqrt(n * min(rate * (1 - rate) for rate in rates))

    def estimate(self, statistic: Floats, n: Ints) -> Floats:
        return self.reported(statistic, n) / n

    def reported(self, statistic: Floats, n: Ints) -> Floats:
        return statistic if self.rising else n - statistic

    def nominal_p(self, statistic: Floats, n: Ints) -> Floats:
        return _at_least(statistic, n, self._rates(self.null)[0])

    def ratio_region(self, looks: Ints, log_ratio: Floats) -> Region:
        if isinstance(self.alternative, float):
            per_count, per_patient = self._line
            return Region.above((log_ratio - per_patient * looks) / per_count)
        if isinstance(self.alternative, Contrast):
            return Region.above(mixtures.cuts(*self._mixtures, log_ratio, looks.astype(float)))
        evidence, weakest = self._evidence_at(looks)
        if not self.two_sided:
            return self.region_where(looks, lambda count: evidence(count) >= log_ratio)
        none, everyone = np.zeros(len(looks)), looks.astype(float)
        lower = first_count(lambda count: evidence(count) < log_ratio, none, weakest)
        upper = first_count(lambda count: evidence(count) >= log_ratio, weakest, everyone)
        return Region(lower - 0.5, upper - 0.5)

    def _evidence_at(self, looks: Ints) -> tuple[Callable[[Floats], Floats], Floats]:
        """Under a prior: the log ratio of a count at each look, and the count with the least."""
        if (key := looks.tobytes()) not in self._evidence:
            evidence: Callable[[Floats], Floats] = partial(self.log_lr, n=looks)
            if looks.sum() <= _MOST_TABULATED:
                firsts = np.cumsum(looks + 1) - (looks + 1)
                every_count = np.concatenate([np.arange(n + 1.0) for n in looks.tolist()])
                table = self.log_lr(every_count, looks.repeat(looks + 1))

                def evidence(count: Floats) -> Floats:
                    return table[firsts + count.astype(np.int64)]

            none, everyone = np.zeros(len(looks)), looks.astype(float)
            weakest = first_count(lambda s: evidence(s + 1) >= evidence(s), none, everyone - 1)
            self._evidence[key] = evidence, weakest
        return self._evidence[key]

    def region_where(self, looks: Ints, holds: Callable[[Floats], Bools]) -> Region:
        return Region.above(first_count(holds, np.zeros(len(looks)), looks.astype(float)) - 0.5)

    def z_region(self, looks: Ints, z: Floats, sides: int) -> Region:
        favourable, other = self._rates(self.null)
        distance = z * np.sqrt(looks * favourable * other) - tie_margin(looks)
        expected = looks * favourable
        if sides == 2:
            return Region(expected - distance, expected + distance)
        return Region.above(expected + distance)

    def p_region(self, looks: Ints, p: Floats | float, sides: int) -> Region:
        with np.errstate(divide="ignore"):
            needed_surprise = -np.log(p / sides)

        def needed(rate: float) -> Floats:
            def significant(count: Floats) -> Bools:
                tail = np.maximum(_at_least(count, looks, rate), np.finfo(float).tiny)
                return reaches(-np.log(tail), needed_surprise, looks)

            return first_count(significant, np.zeros(len(looks)), looks.astype(float))

        favourable, other = self._rates(self.null)
        upper = needed(favourable) - 0.5
        return Region(looks - needed(other) + 0.5, upper) if sides == 2 else Region.above(upper)

    def alpha_region(self, looks: Ints, rule: ErrorBudget) -> Region:
        """Spend, by the exact distribution, no more by each look than the normal rule does."""
        return self._spend(looks, rule, self._rates(self.null)[0], np.full(len(looks), -np.inf))

    def beta_region(self, looks: Ints, rule: SpentBudget, goal: Region) -> Region:
        """The same, for the count of the other outcome."""
        winning: Floats = looks.astype(float) - np.ceil(goal.upper) + 0.5
        too_many = self._spend(looks, rule, self._rates(self.alternative)[1], winning).upper
        return Region.above(looks - too_many)

    def _spend(self, looks: Ints, rule: ErrorBudget, rate: float, floor: Floats) -> Region:
        allowance = rule.spent(looks.astype(float)) * (1 + tie_margin(looks))
        leap = counts.least_leap(looks)
        return Region(*counts.spending_cuts(looks, rate, allowance, rule.sides, floor, leap))

    def crossings(self, boundary: Boundary, truth: Effect, probes: Probes = NO_PROBES) -> Crossings:
        if not isinstance(truth, Prior | Spread):
            leap = counts.least_leap(boundary.looks)
            return Crossings(*counts.crossings(*boundary, *self._rates(truth), 0.0, *probes, leap))
        spread = self.spread(truth)
        if not spread.side:
            urn = *self._shapes(spread.prior), 1.0
            return Crossings(*counts.crossings(*boundary, *urn, *probes, None))
        stopping, approving = self._tilted(
            boundary, lambda count, n: self._log_sequence_chance(spread, count, n)[None]
        )
        return Crossings(stopping[0], approving[0], np.empty(0))

    def crossings_at(self, boundary: Boundary, effects: Floats) -> tuple[Floats, Floats]:
        # A rate of exactly 0 or 1 would make 0·log 0 of a count of none.
        log_rates = np.log(np.maximum(self._rates(effects), 1e-300)).T
        return self._tilted(boundary, lambda count, n: log_rates @ np.array([count, n - count]))

    def _tilted(
        self, boundary: Boundary, log_sequence_chance: Callable[[Floats, Ints], Floats]
    ) -> tuple[Floats, Floats]:
        """The sequences that end at each count are counted once, and then serve every effect."""
        look, count, label, share = counts.endings(*boundary)
        n = boundary.looks[look]
        chances = share * np.exp(_log_choose(n, count) + log_sequence_chance(count, n))
        stopping, approving = np.zeros((2, len(chances), len(boundary.looks)))
        ending_looks, firsts = np.unique(look, return_index=True)
        stopping[:, ending_looks] = np.add.reduceat(chances, firsts, axis=1)
        approving[:, ending_looks] = np.add.reduceat(chances * (label == APPROVE), firsts, axis=1)
        return stopping, approving

    def quadrature(self, boundary: Boundary, prior: Prior | Spread) -> tuple[Floats, Floats]:
        spread = self.spread(prior)
        return spread.quadrature(self.breaks(boundary.looks[-1], [self.null], spread.extremes()))

    def in_standard_errors(self, effects: Floats, n: int) -> Floats:
        return 2 * math.sqrt(n) * np.arcsin(np.sqrt(effects))

    def from_standard_errors(self, distances: Floats, n: int) -> Floats:
        return np.sin(np.clip(distances / (2 * math.sqrt(n)), 0, math.pi / 2)) ** 2

    def likely_values(self, n: int, effects: Floats) -> Floats:
        return np.arange(n + 1.0)

    def log_likelihood(self, statistic: Floats, n: int, effects: Floats) -> Floats:
        count = statistic[:, None]
        return _log_choose(n, count) + self._log_sequence_chance(effects, count, n)

    def best_stopping(self, looks: Ints, winning: Region, sponsors: Planners) -> list[Boundary]:
        rules = []
        for sponsor in sponsors:
            if (key := (int(looks[-1]), sponsor)) not in self._at_last_look:
                self._at_last_look[key] = self._foreseen(*key)
            foreseen, patient = self._at_last_look[key], float(sponsor.patient)
            rules.append(Boundary(looks, *induction.on_counts(looks, *winning, *foreseen, patient)))
        return rules

    def _foreseen(self, last: int, sponsor: SponsorType) -> tuple[Floats, Floats]:
        """By count: what an approval is worth at the last look, and the last outcome's chance."""
        count = np.arange(last + 1.0)
        believed = np.flatnonzero(sponsor.belief)
        log_joint = np.log(np.array(sponsor.belief)[believed, None]) + np.array(
            [self._log_sequence_chance(sponsor.effects[e], count, last) for e in believed]
        )
        joint = np.exp(log_joint - log_joint.max(axis=0))
        gains = np.array(sponsor.gains)[believed] @ joint / joint.sum(axis=0)
        log_marginal = log_joint.max(axis=0) + np.log(joint.sum(axis=0))
        return gains, scipy.special.expit(np.diff(log_marginal))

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


def _log_choose(n: Any, count: Floats) -> Floats:
    return -np.log1p(n) - scipy.special.betaln(count + 1, n - count + 1)


def _at_least(count: Floats, n: Ints, rate: float) -> Floats:
    """The binomial chance of `count` or more."""
    return np.where(count > 0, scipy.special.betainc(np.maximum(count, 1), n - count + 1, rate), 1)


def first_count(holds: Callable[[Floats], Bools], low: Floats, high: Floats) -> Floats:
    """Per look, the first count from `low` to `high` at which a test holds, or else high + 1."""
    end = high + 1
    while (open_ := low < end).any():
        middle = np.minimum((low + end) // 2, high)
        found = holds(middle)
        low, end = np.where(open_ & ~found, middle + 1, low), np.where(open_ & found, middle, end)
    return low
