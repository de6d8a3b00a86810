"""The p-value that a design implies, by stage-wise ordering.

An earlier stop above the continuing statistics is more extreme than anything later, and within a
look a larger statistic is more extreme (Jennison and Turnbull, "Group sequential methods with
applications to clinical trials", section 8.4).
"""

from functools import cached_property

import numpy as np

from regsim.trials.arrays import Floats, Ints
from regsim.trials.boundary import CONTINUE, Boundary
from regsim.trials.evaluation import DEFAULT_SAMPLING
from regsim.trials.families.family import Probes
from regsim.trials.simulation import sample
from regsim.trials.trial import Trial


class StagewiseOrdering:
    """The results of one stopping rule, ranked by how extreme they are under the null."""

    def __init__(self, trial: Trial, boundary: Boundary) -> None:
        self.trial, self.boundary = trial, boundary
        self._bottom, self._top = boundary.extent(CONTINUE)

    def p_values(self, look: Ints, statistic: Floats, sides: int = 1) -> Floats:
        """The p-value of each result. Two sides double the smaller tail."""
        tail = self._exact_tail if self.trial.is_exact else self._simulated_tail
        p = tail(look, statistic, 1)
        return (p if sides == 1 else 2 * np.minimum(p, tail(look, statistic, -1))).clip(0, 1)

    def _at_least(self, look: Ints, statistic: Floats) -> Floats:
        """The null chance of arriving at each look with at least each statistic."""
        family, order, chances = self.trial.family, look.argsort(), np.empty(len(look))
        probes = Probes(look[order], statistic[order])
        chances[order] = family.crossings(self.boundary, family.null, probes).tails
        return chances

    @cached_property
    def _totals(self) -> tuple[Floats, Floats, Floats]:
        """Per look, the null chances of arriving, of an earlier stop above, and of one below."""
        looks = np.arange(len(self._top))
        arriving = self._at_least(looks, np.full(len(looks), -np.inf))
        above = self._at_least(looks, self._top)
        below = arriving - self._at_least(looks, self._bottom)
        return arriving, np.append(0, above[:-1].cumsum()), np.append(0, below[:-1].cumsum())

    def _exact_tail(self, look: Ints, statistic: Floats, direction: int) -> Floats:
        arriving, above, below = self._totals
        if direction > 0:
            return above[look] + self._at_least(look, statistic)
        beyond = self._at_least(look, statistic + self.trial.family.discrete)
        return below[look] + arriving[look] - beyond

    def _rank(self, look: Ints, statistic: Floats, direction: int) -> Floats:
        beyond = statistic >= self._top[look] if direction > 0 else statistic < self._bottom[look]
        earliness = len(self._top) - 1 - look
        return np.where(beyond, earliness, -earliness) + np.arctan(direction * statistic) / 4

    @cached_property
    def _null_ranks(self) -> dict[int, Floats]:
        trials, seed = DEFAULT_SAMPLING
        stops = sample(self.trial, self.boundary, self.trial.family.null, np.arange(trials), seed)
        return {side: np.sort(self._rank(stops.look, stops.statistic, side)) for side in (1, -1)}

    def _simulated_tail(self, look: Ints, statistic: Floats, direction: int) -> Floats:
        ranks = self._null_ranks[direction]
        as_extreme = len(ranks) - ranks.searchsorted(self._rank(look, statistic, direction))
        return (as_extreme + 1) / (len(ranks) + 1)
