"""A trial's statistic, with what its data showed in place of what was planned."""

import copy
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from regsim.trials.arrays import Floats, Ints
from regsim.trials.statistics.scores import Scale, Scores
from regsim.trials.statistics.statistic import Statistic, Stops
from regsim.trials.statistics.t_statistics import TStatistics


def accrued(sizes: Ints, amounts: Any) -> Callable[[Ints], Floats]:
    """An amount that grew with the patients, at any size. Elsewhere it is in proportion to them."""
    beyond = 1e10
    known = np.concatenate([[0.0], sizes, [beyond]])
    values = np.concatenate([[0.0], amounts, [beyond * (amounts[-1] / sizes[-1])]])
    return lambda n: np.interp(n, known, values)


class ObservedScale:
    """An endpoint's scale, with the information that the data held at each of their sizes."""

    def __init__(self, planned: Scale, sizes: Ints, information: Floats) -> None:
        self.standardised, self.effect = planned.standardised, planned.effect
        self.information = accrued(sizes, information)


class WelchStatistics(TStatistics):
    """Welch's t, which allows each arm its own variance. The ratio is that of the pooled t.

    At each of `sizes`, `df` is Welch's, and `inflation` is his standard error over the pooled one.
    """

    def __init__(self, pooled: Scores, sizes: Ints, df: Floats, inflation: Floats) -> None:
        hypotheses = pooled.null, pooled.alternative, pooled.direction
        super().__init__(*hypotheses, pooled.scale, pooled.fewest_patients, arms=2)
        self._sizes, self._inflation = sizes, inflation
        self._df_share = df / np.maximum(sizes - 2, 1)

    def _df(self, n: Ints) -> Floats:
        df = np.interp(n, self._sizes, self._df_share) * (n - 2)
        return np.maximum(df.round(9), 1)

    def _pooled(self, t: Floats, n: Ints) -> Floats:
        return t * np.interp(n, self._sizes, self._inflation)

    def _log_factor(self, z: Floats, n: Ints) -> Floats:
        df = super()._df(n)
        return self._log_factor_of(self._pooled(z, n), self.scale.information(n), df)

    def totals(self, statistic: Floats, n: Ints, sd: Floats | float = 1.0) -> Floats:
        hypotheses = self.null, self.alternative, self.direction
        pooled = TStatistics(*hypotheses, self.scale, self.fewest_patients, arms=2)
        return pooled.totals(self._pooled(statistic, n), n, sd)

    def sample(self, *arguments: Any, **more: Any) -> Stops:
        # The sampler needs degrees of freedom that never fall, so it takes the last share.
        steady = copy.copy(self)
        steady._df_share = np.full(len(self._sizes), self._df_share[-1])
        return TStatistics.sample(steady, *arguments, **more)


class NoRatioError(Exception):
    """A threshold or a design asked for a ratio, and these data have none that can be trusted."""


def for_tests_alone(statistic: Statistic) -> Statistic:
    """A copy that serves tests, but refuses whatever rests on its ratio."""

    def refuse(*arguments: Any) -> NoReturn:
        raise NoRatioError

    alone = copy.copy(statistic)
    for method in ("log_lr", "ratio_region", "totals", "best_stopping"):
        setattr(alone, method, refuse)
    return alone
