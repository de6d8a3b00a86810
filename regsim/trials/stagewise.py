"""The p-value that a design implies, by stage-wise ordering.

An earlier stop above the continuing statistics is more extreme than anything later, and within a
look a larger statistic is more extreme (Jennison and Turnbull, "Group sequential methods with
applications to clinical trials", section 8.4). A stop between two continuing intervals, as under a
two-sided Bayes factor with futility, is less extreme in either direction than anything later.
"""

import math
from functools import cached_property

import numpy as np

from regsim.trials.arrays import Floats, Ints
from regsim.trials.boundary import CONTINUE, Boundary
from regsim.trials.evaluation import DEFAULT_SAMPLING
from regsim.trials.replay import Sampler, fresh_ends
from regsim.trials.statistics.statistic import Probes
from regsim.trials.statistics.tables import TAIL_DEPTH, Tables
from regsim.trials.trial import Trial


class StagewiseOrdering:
    """The results of one stopping rule, ranked by how extreme they are under the null."""

    def __init__(self, trial: Trial, boundary: Boundary, sampler: Sampler = fresh_ends) -> None:
        self.trial, self.boundary, self._sampler = trial, boundary, sampler
        self._sorted_ranks: dict[int, Floats] = {}
        self._table_tails: dict[int, tuple[Floats, Floats]] = {}

    @cached_property
    def _going_on(self) -> tuple[Floats, Floats]:
        """Per look, the bottom and the top of the statistics at which the trial goes on."""
        return self.boundary.extent(CONTINUE)

    def p_values(self, look: Ints, statistic: Floats, sides: int = 1) -> Floats:
        """The p-value of each result. Two sides double the smaller tail."""
        tail = self._exact_tail if self.trial.is_exact else self._simulated_tail
        if isinstance(self.trial.statistic, Tables):
            tail = self._table_tail
        p = tail(look, statistic, 1)
        return (p if sides == 1 else 2 * np.minimum(p, tail(look, statistic, -1))).clip(0, 1)

    def _at_least(self, look: Ints, statistic: Floats) -> Floats:
        """The null chance of arriving at each look with at least each statistic."""
        test_statistic, order, chances = self.trial.statistic, look.argsort(), np.empty(len(look))
        probes = Probes(look[order], statistic[order])
        chances[order] = test_statistic.crossings(self.boundary, test_statistic.null, probes).tails
        return chances

    @cached_property
    def _intervals(self) -> tuple[Floats, Floats, Floats]:
        """Per look and interval of the boundary: its start, its end and its null chance."""
        edges = np.pad(self.boundary.cuts, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
        looks = np.arange(len(edges)).repeat(edges.shape[1])
        tails = self._at_least(looks, edges.ravel()).reshape(edges.shape)
        return edges[:, :-1], edges[:, 1:], -np.diff(tails)

    def _exact_tail(self, look: Ints, statistic: Floats, direction: int) -> Floats:
        (starts, ends, chances), (bottom, top) = self._intervals, self._going_on
        if direction > 0:
            extreme = starts >= top[:, None]
            here = self._at_least(look, statistic)
            passed = (ends[look] <= statistic[:, None]) & (statistic < top[look])[:, None]
        else:
            extreme = ends <= bottom[:, None]
            beyond = self._at_least(look, statistic + self.trial.statistic.discrete)
            here = chances.sum(axis=1)[look] - beyond
            inside = statistic >= bottom[look]
            passed = (starts[look] > statistic[:, None]) & inside[:, None]
        earlier = np.append(0, chances.sum(axis=1, where=extreme).cumsum())[look]
        # Trials that continue on the far side of a middle stop outrank it too.
        later = chances[look].sum(axis=1, where=passed & (self.boundary.labels[look] == CONTINUE))
        return earlier + here + later

    def _rank(self, look: Ints, statistic: Floats, direction: int) -> Floats:
        """A number that is larger for a more extreme result."""
        tables = self.trial.statistic
        if isinstance(tables, Tables):  # they are ordered by their test
            too_weak = tables.too_weak(self.boundary, look, statistic)
            beyond = ~too_weak if direction > 0 else too_weak
            height = tables.z_toward(statistic, self.trial.looks[look], direction)
        else:
            bottom, top = self._going_on
            beyond = statistic >= top[look] if direction > 0 else statistic < bottom[look]
            height = direction * statistic
        earliness = len(self.trial.looks) - 1 - look
        return np.where(beyond, earliness, -earliness) + np.arctan(height) / 4

    def _table_tail(self, look: Ints, statistic: Floats, direction: int) -> Floats:
        if direction not in self._table_tails:
            tables = self.trial.statistic
            assert isinstance(tables, Tables)
            ends = tables.endings(self.boundary, tables.null)
            ranks = self._rank(ends.look, ends.statistic, direction)
            order = ranks.argsort()
            # The tables that were left out may be the most extreme of all.
            chances = np.append(ends.chance[order], math.exp(-TAIL_DEPTH))
            self._table_tails[direction] = ranks[order], chances[::-1].cumsum()[::-1]
        ranks, tails = self._table_tails[direction]
        rounding = 1e-10  # mirror images of a table have the same z
        return tails[ranks.searchsorted(self._rank(look, statistic, direction) - rounding)]

    def _null_ranks(self, direction: int) -> Floats:
        if direction not in self._sorted_ranks:
            trial = self.trial
            trials, seed, _ = DEFAULT_SAMPLING.for_trial(trial)
            ends = self._sampler(trial, self.boundary, trial.statistic.null, range(trials), seed, 0)
            ranks = np.concatenate([self._rank(*batch, direction) for batch in ends])
            self._sorted_ranks[direction] = np.sort(ranks)
        return self._sorted_ranks[direction]

    def _simulated_tail(self, look: Ints, statistic: Floats, direction: int) -> Floats:
        ranks = self._null_ranks(direction)
        as_extreme = len(ranks) - ranks.searchsorted(self._rank(look, statistic, direction))
        return (as_extreme + 1) / (len(ranks) + 1)
