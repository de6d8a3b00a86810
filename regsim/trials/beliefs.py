"""The plain chance that a drug works, before and after the data.

The regulator's ratio may be weighted by the stakes, or count harm as evidence of an effect. A
belief is neither: it sets the drugs that work against all the others.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from regsim.trials.arrays import Bools, Floats
from regsim.trials.priors import Prior
from regsim.trials.statistics.contrast import Contrast
from regsim.trials.statistics.statistic import Statistic


class Hypotheses(NamedTuple):
    """What the players assume about a new drug."""

    chance: float
    """That it is drawn from the alternative; with contrasts, that it works."""
    weighted: Contrast | None = None
    """In place of the endpoint's null and alternative, the contrast behind the ratio."""
    plain: Contrast | None = None
    """The same with plain chances as weights, where that differs."""


def posterior(prior: Any, log_factor: Any) -> Any:
    """The chance that a drug works, from the chance beforehand and a log Bayes factor."""
    return 1 / (1 + (1 - prior) / prior * np.exp(-np.maximum(log_factor, -600)))


class Belief:
    """Data come as `Statistic.totals`, which add up over the trials of one drug."""

    def __init__(self, statistic: Statistic, hypotheses: Hypotheses, either: bool) -> None:
        self._statistic, self._hypotheses = statistic, hypotheses
        self.counts_harm = statistic.two_sided and not either
        """Whether the alternative includes harmful drugs."""
        self.follows_ratio = not self.counts_harm and hypotheses.plain is None
        """Whether the regulator's ratio is also the Bayes factor of the drugs that work."""
        self._of_working, share = statistic, 1.0
        if hypotheses.plain is not None:
            self._of_working = statistic.against(hypotheses.plain)
        elif self.counts_harm:
            assert isinstance(statistic.alternative, Prior)
            better_part = statistic.alternative.but(positive=True)
            self._of_working = statistic.against(better_part)
            share = math.exp(statistic.spread(better_part).log_share)
        self.prior = max(hypotheses.chance * share, 1e-30)
        """The chance that a new drug works."""

    def log_factor(self, totals: Floats) -> Floats:
        """The log Bayes factor of the drugs that work, against all the others."""
        working = self._of_working.pooled_log_lr(totals)
        if not self.counts_harm:
            return working
        # Each of these is a prior chance times a likelihood, as a multiple of the null's.
        chance = self._hypotheses.chance
        any_effect = math.log(chance) + self._statistic.pooled_log_lr(totals)
        harmful_share = -np.expm1(np.minimum(math.log(self.prior) + working - any_effect, 0))
        with np.errstate(divide="ignore"):
            others = np.logaddexp(math.log1p(-chance), any_effect + np.log(harmful_share))
        return working - others + math.log1p(-self.prior)

    def harmful(self, totals: Floats) -> Bools:
        """Where a large ratio would be evidence of harm, and not of benefit."""
        if not self.counts_harm:
            return np.zeros(totals.shape[1], np.bool_)
        return ~self._statistic.shows_benefit(totals)
