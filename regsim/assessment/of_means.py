"""Evidence from means, and from published estimates."""

import math
from functools import cached_property

import numpy as np
import scipy

from regsim.assessment.evidence import NearlyNormal
from regsim.assessment.findings import Estimate
from regsim.assessment.observed import ObservedScale, WelchStatistics, for_tests_alone
from regsim.assessment.published import Estimates, quantile
from regsim.assessment.samples import Samples
from regsim.errors import InputError
from regsim.trials.arrays import Floats
from regsim.trials.endpoints import Normal, Survival

MOST_INFLATION = 1.25  # of Welch's standard error over the pooled one, or of the reverse
ROUNDING = 1e-12  # an sd below this share of the means is only the error of arithmetic


class _OfScores(NearlyNormal):
    """An estimate and its standard error."""

    _of: str
    _value: float
    _se: float
    _df = math.inf
    _logged = False
    """Whether `_value` and `_se` are of the estimate's log."""
    _method = "normal"
    test = "z test"

    def _observe(self, endpoint: Normal | Survival, information: Floats) -> None:
        self.statistic = self.scores = endpoint.statistic()
        self.scores.scale = ObservedScale(endpoint, self.sizes, information)

    def _use_t(self, name: str, df: float) -> None:
        self._method, self.test = name, f"{name} test"
        self._df, self.is_normal = df, False

    def moved(self, errors: float) -> float:
        if not self.is_normal:  # the t that has the same tail
            tail = max(scipy.special.ndtr(-abs(errors)), 1e-100)
            errors = math.copysign(scipy.special.stdtrit(self._df, tail), errors) if errors else 0
        value = self._value + errors * self._se
        return math.exp(min(value, 700)) if self._logged else value

    @cached_property
    def estimate(self) -> Estimate:
        reach = quantile(math.inf)
        interval = self.moved(-reach), self.moved(reach)
        return Estimate(self._of, self.moved(0), interval, self._method)


def _t(distance: Floats, se: Floats) -> Floats:
    return np.divide(distance, se, np.zeros(len(se)), where=se > 0).clip(-1e100, 1e100)


class OfMeans(_OfScores):
    def __init__(self, endpoint: Normal, samples: Samples, baseline: float) -> None:
        """With unknown sd, `baseline` is the null's mean in the data's own units."""
        super().__init__(samples.sizes)
        balance, difference = samples.balance, samples.difference
        self._observe(endpoint, balance)
        if self.in_order:
            self.first_size = max(samples.first_with_all_arms, self.scores.fewest_patients)
        self._of, self._value, self.null = "mean", float(difference[-1]), endpoint.null + baseline
        if samples.arms == 2:
            self._of, self.no_difference = "difference of means", 0.0
        if endpoint.sd != "unknown":
            self._se = endpoint.sd / math.sqrt(balance[-1])
            self.statistics = self.scores.drift(difference) * balance
            return
        _check_variation(samples.at([-1]))
        variance = samples.squares.sum(axis=0) / np.maximum(self.sizes - samples.arms, 1)
        se = np.sqrt(variance / np.maximum(balance, 0.5))
        if samples.arms == 1 or samples.n[:, -1].min() == 1:  # a lone patient shows no variance
            self._use_t("Student's t", self.n - samples.arms)
        else:
            se = self._use_welch(samples, se)
        self._se = float(se[-1])
        self.statistics = _t(self.scores.direction * (difference - baseline), se)
        if self.no_ratio:  # it is still reported, but nothing may rest on it
            self.log_lr = float(self.log_lrs(np.array([-1]))[0])
            self.statistic = for_tests_alone(self.statistic)

    def _use_welch(self, samples: Samples, pooled_se: Floats) -> Floats:
        """Returns Welch's standard error at each step."""
        arm_df = np.maximum(samples.n - 1, 1)
        variances = samples.squares / arm_df / np.maximum(samples.n, 1)
        total = variances.sum(axis=0)
        shares = np.divide(variances, total, np.full(variances.shape, 0.5), where=total > 0)
        df = 1 / (shares**2 / arm_df).sum(axis=0)
        ready = (samples.n.min(axis=0) > 1) & (total > 0)
        se, df = np.where(ready, np.sqrt(total), pooled_se), np.where(ready, df, self.sizes - 2)
        inflation = np.divide(se, pooled_se, np.ones(len(se)), where=ready)
        self._use_t("Welch's t", float(df[-1]))
        self.statistic = WelchStatistics(self.scores, self.sizes, df, inflation)
        if not 1 / MOST_INFLATION <= inflation[-1] <= MOST_INFLATION:
            self.no_ratio = "unequal variances"
        return se


def _check_variation(whole: Samples) -> None:
    sd = math.sqrt(whole.squares.sum() / whole.sizes[0])
    if math.isnan(sd):
        cause = "none was given"
    elif sd <= ROUNDING * abs(whole.total / whole.n).max():
        cause = "the outcomes do not vary"
    else:
        return
    raise InputError(f"data: with unknown sd, t needs the sample's own sd, but {cause}")


class OfEstimates(_OfScores):
    """A published trial; or a series, each weighted by its information."""

    def __init__(
        self, endpoint: Normal | Survival, of: str, estimates: Estimates, baseline: float
    ) -> None:
        super().__init__(estimates.sizes.cumsum())
        self._of, self.null = of, endpoint.null + baseline
        self._reported = estimates.trials[0] if len(estimates.trials) == 1 else None
        self._logged = isinstance(endpoint, Survival)
        if isinstance(endpoint, Survival):
            self.no_difference = 1.0
        elif endpoint.arms == 2:
            self.no_difference = 0.0
        if isinstance(endpoint, Normal) and endpoint.sd == "unknown":
            self._as_t(endpoint, estimates)
        else:
            self._as_z(endpoint, estimates)

    def _as_z(self, endpoint: Normal | Survival, estimates: Estimates) -> None:
        values, errors = estimates.on_scale(self._logged)
        precision = (errors**-2).cumsum()
        pooled = (values * errors**-2).cumsum() / precision
        self._value, self._se = float(pooled[-1]), float(precision[-1] ** -0.5)
        if isinstance(endpoint, Normal):
            assert isinstance(endpoint.sd, float)
            unit, null = endpoint.sd, endpoint.null
        else:
            unit, null = 1.0, math.log(endpoint.null)
        self._observe(endpoint, precision * unit**2)
        self.statistics = endpoint.direction * (pooled - null) * precision * unit
        if self._reported is None:
            self._method = "normal, with trials weighted by their precision"

    def _as_t(self, endpoint: Normal, estimates: Estimates) -> None:
        if self._reported is None:
            raise InputError("endpoint.sd: a series of estimates needs effects in its own units")
        if self.n <= endpoint.arms:
            raise InputError(f"data.n: t needs more patients than arms, not {self.n}")
        self._use_t("Student's t", self.n - endpoint.arms)
        value, se = estimates.on_scale(logged=False, df=self._df)
        self._value, self._se = float(value[0]), float(se[0])
        self._observe(endpoint, endpoint.information(self.sizes))
        self.statistics = _t(endpoint.direction * (value - self.null), se)

    def without_ratio(self) -> None:
        self.no_ratio, self.log_lr = "no alternative", None
        self.statistic = for_tests_alone(self.statistic)
        self.statistic.fewest_patients = 1

    @cached_property
    def estimate(self) -> Estimate:
        reported, worked_out = self._reported, super().estimate
        if reported is None:
            return worked_out
        if reported.interval is None:
            return Estimate(self._of, reported.estimate, worked_out.interval, self._method)
        low, high = reported.interval
        return Estimate(self._of, reported.estimate, (low, high), "as reported")
