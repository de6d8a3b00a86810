"""Evidence from outcomes of yes and no, in one arm or two. All of it is exact."""

import copy
import math
from functools import cached_property

import numpy as np
import scipy

from regsim.assessment.analyses import watching
from regsim.assessment.evidence import Evidence, NearlyNormal
from regsim.assessment.findings import Estimate
from regsim.assessment.observed import ObservedScale, accrued
from regsim.assessment.published import quantile
from regsim.assessment.samples import MISS, Samples
from regsim.assessment.tables import CommonOddsRatio
from regsim.trials.arms import fewest_for_both_arms, whole_arms
from regsim.trials.arrays import Floats, Ints
from regsim.trials.boundary import Boundary, Region
from regsim.trials.designs import Design
from regsim.trials.endpoints import Binary, Endpoint, Rates, Survival
from regsim.trials.stagewise import StagewiseOrdering
from regsim.trials.statistics.statistic import Statistic
from regsim.trials.statistics.tables import Tables
from regsim.trials.trial import Trial


class OfSuccesses(Evidence):
    test = "exact binomial test"

    def __init__(self, endpoint: Binary, samples: Samples) -> None:
        super().__init__(samples.sizes)
        self.statistic, self.null = endpoint.statistic(), endpoint.null
        self.statistics = self.statistic.reported(samples.total[0], self.sizes)
        self._successes = float(samples.total[0, -1])

    def tail(self, side: int) -> float:
        if side > 0:
            return super().tail(side)
        favourable = self.null if self.statistic.direction > 0 else 1 - self.null
        return float(scipy.special.bdtr(self.statistics[-1], self.n, favourable))

    @cached_property
    def estimate(self) -> Estimate:
        yes, inverse = self._successes, scipy.special.betaincinv
        low = float(inverse(yes, self.n - yes + 1, MISS)) if yes else 0.0
        high = float(inverse(yes + 1, self.n - yes, 1 - MISS)) if yes < self.n else 1.0
        return Estimate("rate", yes / self.n, (low, high), "Clopper-Pearson")


def as_odds_ratios(endpoint: Rates) -> Survival:
    """The hypotheses as odds ratios. The log of one behaves as that of a hazard ratio does."""
    control = endpoint.control_rate

    def odds_ratio(rate: float) -> float:
        return rate * (1 - control) / (control * (1 - rate))

    alternative = endpoint.statistic().alternative
    return Survival(null=odds_ratio(endpoint.null), alternative=odds_ratio(alternative))


def is_counted_exactly(endpoint: Endpoint, design: Design) -> bool:
    """For two arms on counts: whether `design` would count every table of this trial."""
    return endpoint.statistic_for(design.schedule()).has_ties


class OfEvents(NearlyNormal):
    """One trial in two arms."""

    statistic: Tables
    no_difference = 1.0
    is_normal = False

    def __init__(self, endpoint: Rates, samples: Samples) -> None:
        super().__init__(samples.sizes)
        self._whole, self.null = samples.at([-1]), as_odds_ratios(endpoint).null
        treated_by, fewest = accrued(self.sizes, samples.n[0]), endpoint.statistic().fewest_patients
        self.statistic = endpoint.with_arms(lambda n: whole_arms(n, treated_by(n)), fewest)
        self.statistics = self.statistic.table(samples.total[0], samples.total[1], self.sizes)
        self.scores = endpoint.approximation()
        self.scores.scale = ObservedScale(endpoint, self.sizes, samples.balance)
        if self.in_order:
            self.first_size = samples.first_with_all_arms
        else:
            treated, control = self._whole.n[:, 0].tolist()
            self.first_size = min(fewest_for_both_arms(treated / control), self.n)
        if endpoint.test == "exact":
            self.test = "Fisher's exact test"
        else:
            self.test = "score test" if self.null == 1 else "Farrington and Manning's score test"

    @cached_property
    def log_lr(self) -> float | None:
        return 0.0 if self._whole.total.sum() in (0, self.n) else super().log_lr

    def tail(self, side: int) -> float:
        return float(self.statistic.nominal_p(self.statistics[-1:], self.sizes[-1:], side)[0])

    @property
    def sign(self) -> int:
        if self.statistic.test == "exact":
            return super().sign
        return self.statistic.direction * int(np.sign(round(self.z, 9)))

    @cached_property
    def estimate(self) -> Estimate:
        return CommonOddsRatio(self._whole).estimate("exact, given the margins")

    def p_to_win(self, trial: Trial, region: Region, look: int) -> float:
        return float(scipy.special.ndtr(-self.statistic.critical(trial.looks, region)[look]))

    def for_quoting(self, trial: Trial) -> Trial:
        """The least table that wins is sought among those with the control rate that was seen."""
        statistic = copy.copy(self.statistic)
        statistic.control = float(self._whole.total[1, 0] / self._whole.n[1, 0])
        return watching(trial, statistic)

    def p_stagewise(self, trial: Trial, boundary: Boundary, sides: int) -> float:
        nominal, table = self.p_nominal(sides), self.statistics[-1]
        boundary = boundary.ending_at(self.n)  # later looks would only add tables to count
        if len(boundary.looks) == 1:
            return nominal

        def stagewise(statistic: Statistic, rule: Boundary, value: float) -> float:
            ordering = StagewiseOrdering(watching(trial, statistic), rule)
            last = np.array([len(rule.looks) - 1])
            return float(ordering.p_values(last, np.array([value]), sides)[0])

        if not is_counted_exactly(trial.endpoint, trial.design):
            return stagewise(self.scores, self.on_scores(boundary)[1], self.score)

        def at_control_rate(tables: Tables) -> float:
            # An exact test's p-value exceeds the chance of such a table. Looking early must not be
            # a way to shed that excess, so it is kept.
            excess = max(nominal - stagewise(tables, boundary.at(np.array([-1])), table), 0)
            return min(stagewise(tables, boundary, table) + excess, 1.0)

        # The control rate that was planned for may be far off.
        return max(map(at_control_rate, self._nulls()))

    def _nulls(self) -> list[Tables]:
        """The statistic at the planned control rate, and at the one that the data suggest."""
        planned, fitted = self.statistic, copy.copy(self.statistic)
        rate = (self._whole.total.sum() + 0.5) / (self.n + 1)  # never 0 or 1
        treated_share = self._whole.n[0, 0] / self.n
        margin = planned.null - planned.control
        fitted.control = float(rate - treated_share * margin)
        fitted.null = fitted.control + margin
        if planned.test == "exact" and 0 < fitted.control < 1:  # its margin is an odds ratio
            odds = self.null * fitted.control / (1 - fitted.control)
            fitted.null = odds / (1 + odds)
        if 0 < fitted.control < 1 and 0 < fitted.null < 1:
            return [planned, fitted]
        return [planned]

    def later_wins(self, trial: Trial, rest: Boundary, effects: Floats) -> Floats:
        if not is_counted_exactly(trial.endpoint, trial.design):
            return super().later_wins(trial, rest, effects)
        table = self.statistics[-1]
        later = (self.statistic.crossings_from(rest, each, table, self.n) for each in effects)
        return np.array([each.approving.sum() for each in later])

    def boundary_in_z(self, boundary: Boundary) -> Boundary:
        return boundary.on_one_scale()

    def moved(self, errors: float) -> float:
        value, (low, high) = self.estimate.value, self.estimate.interval
        if not 0 < value < math.inf:
            return math.nan
        reach = quantile(math.inf)
        known = {-reach: low, 0.0: value, reach: high}
        if abs(self.z) > reach and not low <= self.null <= high:  # so that it agrees with the test
            known[-self.statistic.direction * self.z] = self.null
        shifts = sorted(known)
        line = scipy.interpolate.make_interp_spline(shifts, np.log([known[s] for s in shifts]), k=1)
        return float(np.exp(line(errors).clip(-700, 700)))


class OfTables(Evidence):
    """A series in two arms. Patients are compared only within their own trial."""

    no_difference = 1.0
    test = "exact conditional test"

    def __init__(self, endpoint: Rates, trials: Samples) -> None:
        super().__init__(trials.sizes.cumsum())
        hypotheses = as_odds_ratios(endpoint)
        assert isinstance(hypotheses.alternative, float)
        self._odds_ratio, self.null = CommonOddsRatio(trials), hypotheses.null
        self._log_lrs = self._odds_ratio.log_lrs(self.null, hypotheses.alternative).cumsum()
        # Thresholds see a series only through its ratio, so any score with that ratio serves.
        self.statistic = scores = hypotheses.statistic()
        scores.has_ties = True
        self.statistics = scores.ratio_region(self.sizes, self._log_lrs).upper

    def log_lrs(self, steps: Ints) -> Floats:
        return self._log_lrs[steps]

    def tail(self, side: int) -> float:
        return self._odds_ratio.tail(side * self.statistic.direction, self.null)

    @cached_property
    def estimate(self) -> Estimate:
        return self._odds_ratio.estimate("exact, given each trial's margins")
