"""The p-value that a design implies, by stage-wise ordering.

An earlier stop above the continuing statistics is more extreme than anything later, and within a
look a larger statistic is more extreme (Jennison and Turnbull, "Group sequential methods with
applications to clinical trials", section 8.4). A stop between two continuing intervals, as under a
two-sided Bayes factor with futility, is less extreme in either direction than anything later.
"""

from functools import cached_property

import numpy as np

from regsim.trials.arrays import Floats, Ints
from regsim.trials.boundary import CONTINUE, Boundary
from regsim.trials.evaluation import DEFAULT_SAMPLING
from regsim.trials.replay import Sampler, fresh_ends
from regsim.trials.statistics.statistic import Endings, Probes
from regsim.trials.trial import Trial

TIE = 1e-10  # in rank: mirror images of a table have the same z


class StagewiseOrdering:
    """The results of one stopping rule, ranked by how extreme they are under the null."""

    def __init__(self, trial: Trial, boundary: Boundary, sampler: Sampler = fresh_ends) -> None:
        self.trial, self.boundary, self._sampler = trial, boundary, sampler
        self._null_tails: dict[int, tuple[Floats, Floats]] = {}
        self._edge_tails = np.empty((0, boundary.cuts.shape[1] + 2))
        """By [look][edge], the null chance of arriving at or above it."""

    def p_values(self, look: Ints, statistic: Floats, sides: int = 1) -> Floats:
        """The p-value of each result. Two sides double the smaller tail."""
        by_rank = not self.trial.is_exact or self._endings is not None
        tail = self._tail_by_rank if by_rank else self._tail_by_interval
        p = tail(look, statistic, 1)
        return (p if sides == 1 else 2 * np.minimum(p, tail(look, statistic, -1))).clip(0, 1)

    @cached_property
    def _edges(self) -> Floats:
        return np.pad(self.boundary.cuts, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))

    def _tail_by_interval(self, look: Ints, statistic: Floats, direction: int) -> Floats:
        looks = np.arange(look.max(initial=0) + 1)  # later ones add nothing
        boundary, edges = self.boundary.at(looks), self._edges[looks]
        starts, ends, (bottom, top) = edges[:, :-1], edges[:, 1:], boundary.extent(CONTINUE)
        least = statistic if direction > 0 else statistic + self.trial.statistic.discrete
        # One pass serves the results, and those of the boundary's edges that are not yet known.
        known = self._edge_tails
        new = looks[len(known) :]
        probes = np.append(new.repeat(edges.shape[1]), look), np.append(edges[new], least)
        at_edges, here = np.split(self._at_least(boundary, *probes), [edges[new].size])
        self._edge_tails = known = np.vstack([known, at_edges.reshape(-1, edges.shape[1])])
        chances = -np.diff(known[looks])
        if direction > 0:
            extreme = starts >= top[:, None]
            passed = (ends[look] <= statistic[:, None]) & (statistic < top[look])[:, None]
        else:
            extreme, here = ends <= bottom[:, None], chances.sum(axis=1)[look] - here
            passed = (starts[look] > statistic[:, None]) & (statistic >= bottom[look])[:, None]
        earlier = np.append(0, chances.sum(axis=1, where=extreme).cumsum())[look]
        # Trials that continue on the far side of a middle stop outrank it too.
        later = chances[look].sum(axis=1, where=passed & (boundary.labels[look] == CONTINUE))
        return earlier + here + later

    def _at_least(self, boundary: Boundary, look: Ints, statistic: Floats) -> Floats:
        """The null chance of arriving at each look with at least each statistic."""
        test_statistic, order, chances = self.trial.statistic, look.argsort(), np.empty(len(look))
        probes = Probes(look[order], statistic[order])
        chances[order] = test_statistic.crossings(boundary, test_statistic.null, probes).tails
        return chances

    def _tail_by_rank(self, look: Ints, statistic: Floats, direction: int) -> Floats:
        if direction not in self._null_tails:
            ranked = self._simulated if self._endings is None else self._listed
            self._null_tails[direction] = ranked(direction)
        ranks, tails = self._null_tails[direction]
        return tails[ranks.searchsorted(self._rank(look, statistic, direction))]

    def _rank(self, look: Ints, statistic: Floats, direction: int) -> Floats:
        """A number that is larger for a more extreme result."""
        beyond, height = self.boundary.standing(look, statistic, direction)
        earliness = len(self.boundary.looks) - 1 - look
        return np.where(beyond, earliness, -earliness) + np.arctan(height) / 4

    @cached_property
    def _endings(self) -> Endings | None:
        return self.trial.statistic.endings(self.boundary, self.trial.statistic.null)

    def _listed(self, direction: int) -> tuple[Floats, Floats]:
        """The null's ranks in order, and the chance of each or more. One more is for beyond all."""
        assert self._endings is not None
        look, statistic, chance, unlisted = self._endings
        ranks = self._rank(look, statistic, direction)
        order = ranks.argsort()
        # The tables that were left out may be the most extreme of all.
        return ranks[order] + TIE, np.append(chance[order], unlisted)[::-1].cumsum()[::-1]

    def _simulated(self, direction: int) -> tuple[Floats, Floats]:
        """Likewise. The result itself counts as one more trial."""
        trial = self.trial
        trials, seed, _ = DEFAULT_SAMPLING.for_trial(trial)
        ends = self._sampler(trial, self.boundary, trial.statistic.null, range(trials), seed, 0)
        ranks = np.concatenate([self._rank(*batch, direction) for batch in ends])
        return np.sort(ranks), np.arange(len(ranks) + 1, 0, -1) / (len(ranks) + 1)
