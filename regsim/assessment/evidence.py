"""What the data say, whatever the design: the ratio, the nominal p-value and the estimate."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from regsim.assessment.samples import Samples
from regsim.assessment.tables import TwoByTwo
from regsim.errors import InputError
from regsim.trials.arrays import Floats, Ints
from regsim.trials.endpoints import Binary, Endpoint, Normal, Rates
from regsim.trials.statistics.scores import Scale, Scores
from regsim.trials.statistics.statistic import Statistic

MISS = 0.025  # on each side of an interval


@dataclass(frozen=True)
class Estimate:
    of: str
    value: float
    interval: tuple[float, float]
    """95%, as if the size had been fixed."""
    method: str


class Evidence(ABC):
    """`samples` has one step, or one for each patient so far. The last step is the whole trial."""

    statistic: Statistic
    statistics: Floats
    """The statistic's value at each step."""
    first_size = 1
    """The fewest patients that give a statistic: one in each arm, and more for t."""

    def __init__(self, samples: Samples) -> None:
        self.samples, self.whole = samples, samples.at([-1])
        self.sizes = samples.sizes
        self.n, self.in_order = int(self.sizes[-1]), len(self.sizes) > 1

    def log_lrs(self, steps: Ints) -> Floats:
        """The log ratio at these steps. It is 0 until there is a statistic."""
        values, ready = np.zeros(len(steps)), self.sizes[steps] >= self.first_size
        values[ready] = self.statistic.log_lr(
            self.statistics[steps[ready]], self.sizes[steps[ready]]
        )
        return values

    @cached_property
    def log_lr(self) -> float:
        return float(self.log_lrs(np.array([-1]))[0])

    def p_nominal(self, sides: int) -> float:
        return self.tail(1) if sides == 1 else min(2 * self.tail(1), 2 * self.tail(-1), 1.0)

    def tail(self, direction: int) -> float:
        """The null chance of a result as far toward the alternative (+1), or away from it (-1)."""
        return float(self.statistic.nominal_p(direction * self.statistics[-1:], self.sizes[-1:])[0])

    @abstractmethod
    def estimate(self) -> Estimate: ...


class OfSuccesses(Evidence):
    def __init__(self, endpoint: Binary, samples: Samples) -> None:
        super().__init__(samples)
        self.statistic = counts = endpoint.statistic()
        self.statistics = counts.reported(samples.total[0], self.sizes)
        self._null_rate = counts.null if counts.rising else 1 - counts.null

    def tail(self, direction: int) -> float:
        if direction > 0:
            return super().tail(direction)
        return float(scipy.special.bdtr(self.statistics[-1], self.n, self._null_rate))

    def estimate(self) -> Estimate:
        yes, quantile = float(self.whole.total[0, 0]), scipy.special.betaincinv
        low = float(quantile(yes, self.n - yes + 1, MISS)) if yes else 0.0
        high = float(quantile(yes + 1, self.n - yes, 1 - MISS)) if yes < self.n else 1.0
        return Estimate("rate", yes / self.n, (low, high), "Clopper-Pearson")


class _AsObserved:
    """An endpoint's scale, with the information that the data held in place of the planned one.

    Where no size was observed, information is in proportion to the patients.
    """

    def __init__(self, planned: Scale, sizes: Ints, information: Floats) -> None:
        self._planned, beyond = planned, 1e9
        self._sizes = np.concatenate([[0], sizes, [beyond]])
        self._values = np.concatenate([[0], information, [beyond * information[-1] / sizes[-1]]])

    def standardised(self, effect: Any) -> Any:
        return self._planned.standardised(effect)

    def effect(self, standardised: Any) -> Any:
        return self._planned.effect(standardised)

    def information(self, n: Ints) -> Floats:
        return np.interp(n, self._sizes, self._values)


class _OfScores(Evidence):
    statistic: Scores

    def _observe(self, endpoint: Normal | Rates, information: Floats) -> None:
        self.statistic = (
            endpoint.approximation() if isinstance(endpoint, Rates) else endpoint.statistic()
        )
        self.statistic.scale = _AsObserved(endpoint, self.sizes, information)
        # Data in order may open with a run of patients in one arm.
        opening = int(np.count_nonzero(self.samples.balance == 0))
        self.first_size = max(opening + 1, self.statistic.fewest_patients)


class OfMeans(_OfScores):
    def __init__(self, endpoint: Normal, samples: Samples, baseline: float = 0.0) -> None:
        """With unknown sd, `baseline` is the null's mean in the data's own units."""
        super().__init__(samples)
        self._observe(endpoint, balance := samples.balance)
        if endpoint.sd != "unknown":
            self._sd, self._df = endpoint.sd, math.inf
            self.statistics = self.statistic.drift(samples.difference) * balance
            return
        df = self.sizes - samples.arms
        sd = np.sqrt(samples.squares.sum(axis=0) / np.maximum(df, 1))
        self._sd, self._df = float(sd[-1]), int(df[-1])
        if not self._sd > 0:
            cause = "none was given" if math.isnan(self._sd) else "the outcomes do not vary"
            raise InputError(f"data: with unknown sd, t needs the sample's own sd, but {cause}")
        scores = self.statistic.direction * (samples.difference - baseline) * np.sqrt(balance)
        self.statistics = np.divide(scores, sd, np.zeros(len(sd)), where=sd > 0).clip(-1e100, 1e100)

    def estimate(self) -> Estimate:
        known = self._df == math.inf
        quantile = scipy.special.ndtri(MISS) if known else scipy.special.stdtrit(self._df, MISS)
        value, reach = self.whole.difference[0], -quantile * self._sd / self.whole.balance[0] ** 0.5
        of = "mean" if self.samples.arms == 1 else "difference of means"
        interval = float(value - reach), float(value + reach)
        return Estimate(of, float(value), interval, "normal" if known else "Student's t")


class OfEvents(_OfScores):
    """The ratio and the p-value are exact. The statistic, which designs watch, is the score."""

    def __init__(self, endpoint: Rates, samples: Samples) -> None:
        super().__init__(samples)
        rate = self.whole.total.sum() / self.n
        # The hypergeometric variance, at the whole trial's rate so that it rises with each patient.
        variance = rate * (1 - rate) * self.n / (self.n - 1) or endpoint.null * (1 - endpoint.null)
        self._observe(endpoint, samples.balance * variance * endpoint.spread**2)
        self.surplus = samples.difference * samples.balance
        """Events among the treated, less those expected."""
        self.variance = samples.balance * variance * (0 < rate < 1)
        self.statistics = self.statistic.direction * self.surplus * endpoint.spread
        self._log_odds_ratio = endpoint.standardised(endpoint.alternative) * endpoint.spread

    def _table(self, step: int) -> TwoByTwo:
        return TwoByTwo(self.samples.n[:, step].tolist(), self.samples.total[:, step].tolist())

    def log_lrs(self, steps: Ints) -> Floats:
        return np.array([self._table(step).log_lr(self._log_odds_ratio) for step in steps])

    def tail(self, direction: int) -> float:
        return self._table(-1).tail(direction * self.statistic.direction)

    def estimate(self) -> Estimate:
        value, low, high = self._table(-1).odds_ratio(MISS)
        return Estimate("odds ratio", value, (low, high), "exact, given the margins")


def evidence_of(endpoint: Endpoint, samples: Samples, baseline: float = 0.0) -> Evidence:
    if not isinstance(endpoint, Binary | Rates | Normal):
        raise InputError(f"endpoint: assess takes binary, rates and normal, not {endpoint.kind}")
    arms = endpoint.arms if isinstance(endpoint, Normal) else 1 + isinstance(endpoint, Rates)
    if samples.arms != arms:
        have, takes = (("one arm", "two arms")[count - 1] for count in (samples.arms, arms))
        raise InputError(f"data: they have {have}, but this {endpoint.kind} endpoint has {takes}")
    if isinstance(endpoint, Normal):
        if endpoint.covariates:
            raise InputError("endpoint.covariates: assess compares the arms without covariates")
        return OfMeans(endpoint, samples, baseline)
    if isinstance(endpoint, Binary):
        return OfSuccesses(endpoint, samples)
    return OfEvents(endpoint, samples)
