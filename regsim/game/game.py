"""The one-shot game: what each plan is worth to each player, and what sponsors then choose.

A sponsor's *position* is its group and its pilot's result. A plan's *figures* are its approval
chance under each possible effect, then its expected size under each, then a 1. Every expected
payoff is a weighted sum of those figures.
"""

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from regsim.game.choice import choices
from regsim.game.population import Drugs, Pilot, positions
from regsim.scenario.regulators import Thresholds
from regsim.scenario.scenario import Scenario
from regsim.scenario.stakes import Payoff
from regsim.trials.arrays import Bools, Floats, Ints
from regsim.trials.beliefs import posterior
from regsim.trials.boundary import Boundary, Region
from regsim.trials.evaluation import (
    DEFAULT_SAMPLING,
    OperatingCharacteristics,
    Sampling,
    characteristics,
)
from regsim.trials.replay import Replay
from regsim.trials.sponsor_type import ANY_SPONSOR, SponsorType
from regsim.trials.stagewise import StagewiseOrdering
from regsim.trials.thresholds import ThresholdLike

# Rows of `Game.weights`: whose payoff a weighted sum of figures gives.
SPONSOR, REGULATOR, INFORMED = range(3)


class Plan(NamedTuple):
    design: int
    goal: ThresholdLike
    """The threshold that the sponsor aims for."""
    motive: SponsorType = ANY_SPONSOR


class Game:
    """A scenario with its evaluations cached."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.names = list(scenario.designs)
        self.trials = [scenario.trial(design) for design in scenario.designs.values()]
        self.searched = self.trials
        self.drugs = Drugs(scenario)
        sizes = {sponsor.pilot for sponsor in scenario.sponsors} - {0}
        self.pilots = {patients: Pilot(scenario, patients) for patients in sizes}
        self.positions = positions(scenario, self.drugs, self.pilots)
        self.groups = np.array([position.group for position in self.positions])
        self.chances = np.array([position.chances for position in self.positions])
        self.weights = self._weights()
        useless = np.array([self.drugs.believed(0.0), self.drugs.within])
        self.alpha_weights = self.worth(Payoff(true_approval=0, false_approval=1), useless)
        """The weights that give the false-approval chance: as assumed, and as it really is."""
        self.ranks = self._ranks()
        self.motives = [self._motives(design) for design in range(len(self.trials))]

        looks = max(len(trial.looks) for trial in self.trials)
        remember = lru_cache(maxsize=min(2048, 16 + 2_000_000 // looks))
        self._replay = Replay()
        self.region = remember(self._region)
        self.boundary = remember(self._boundary)
        self._evaluations = remember(self._characteristics)
        self.figures = remember(self._figures)
        self.ratios_needed = remember(self._ratios_needed)
        self.ordering = lru_cache(maxsize=256)(self._ordering)

    @cached_property
    def steps(self) -> Ints:
        """All the designs' looks. Sampled over these, every design meets the same patients."""
        return np.unique(np.concatenate([trial.looks for trial in self.trials]))

    def worth(self, payoff: Payoff, chances: Floats) -> Floats:
        """The weights on figures that give a payoff, when effects have these chances."""
        approval = np.where(self.drugs.works, payoff.true_approval, payoff.false_approval)
        trial = chances.sum(axis=-1, keepdims=True) * payoff.trial
        return np.concatenate([chances * approval, chances * payoff.patient, trial], axis=-1)

    def _weights(self) -> Floats:
        """By [row][position][figure]."""
        stakes, drugs = self.scenario.stakes, self.drugs
        payoffs = [sponsor.net_payoff(stakes) for sponsor in self.scenario.sponsors]
        rows = [
            [
                self.worth(payoffs[p.group], drugs.believed(p.motive.belief[1]))
                for p in self.positions
            ],
            self.worth(stakes.payoff, self.chances * drugs.assumed),
            self.worth(stakes.payoff, self.chances * drugs.real),
        ]
        return np.array(rows)

    def _ranks(self) -> Ints:
        """Each position's designs in its order of preference, padded with -1."""
        ranks = np.full((len(self.scenario.sponsors), len(self.names)), -1)
        for row, sponsor in zip(ranks, self.scenario.sponsors, strict=True):
            menu = dict.fromkeys(self.scenario.menu(sponsor))
            row[: len(menu)] = [self.names.index(name) for name in menu]
        return ranks[self.groups]

    def _motives(self, design: int) -> tuple[list[SponsorType], Ints]:
        """The distinct motives that a design heeds, and the index of each position's."""
        indices: dict[SponsorType, int] = {}
        heeded, users = self.trials[design].design.as_seen, (self.ranks == design).any(axis=1)
        users[0] |= not users.any()
        which = [
            indices.setdefault(heeded(position.motive), len(indices)) if uses else 0
            for position, uses in zip(self.positions, users, strict=True)
        ]
        return list(indices), np.array(which)

    def _region(self, design: int, threshold: ThresholdLike) -> Region:
        return self.trials[design].region(threshold)

    def _ratios_needed(self, design: int, threshold: ThresholdLike) -> Floats:
        return self.trials[design].ratios_needed(threshold, self.region(design, threshold))

    def _ordering(self, plan: Plan, head_start: float) -> StagewiseOrdering:
        trial, boundary = self.trials[plan.design], self.boundary(plan, plan.goal)
        moved = boundary.after(head_start)
        # A round has dozens of head starts, and an exact ordering would recompute each of them.
        return StagewiseOrdering(
            trial.simulated_if_slow() if head_start else trial, moved, self._replay
        )

    def _boundary(self, plan: Plan, applied: ThresholdLike) -> Boundary:
        design, goal, motive = plan
        regions = self.region(design, goal), self.region(design, applied)
        return self.trials[design].boundary(*regions, motive)

    def characteristics(
        self, plan: Plan, applied: ThresholdLike, sampling: Sampling = DEFAULT_SAMPLING
    ) -> OperatingCharacteristics:
        exact = self.searched[plan.design].is_exact  # then one evaluation serves every sample
        return self._evaluations(plan, applied, DEFAULT_SAMPLING if exact else sampling)

    def _characteristics(
        self, plan: Plan, applied: ThresholdLike, sampling: Sampling
    ) -> OperatingCharacteristics:
        trial = (self.trials if sampling == DEFAULT_SAMPLING else self.searched)[plan.design]
        region, boundary = self.region(plan.design, applied), self.boundary(plan, applied)
        sampling, lean = sampling.for_trial(trial), plan.motive.lean
        effects = self.drugs.effects
        return characteristics(trial, effects, boundary, region, sampling, lean, self._replay)

    def _figures(
        self,
        design: int,
        goal: ThresholdLike,
        applied: ThresholdLike,
        sampling: Sampling = DEFAULT_SAMPLING,
    ) -> Floats:
        """By [motive that the design heeds][figure]."""
        plans = (Plan(design, goal, motive) for motive in self.motives[design][0])
        return np.array([self.characteristics(plan, applied, sampling).figures for plan in plans])

    def sponsor_payoffs(
        self,
        design: int,
        goal: ThresholdLike,
        applied: ThresholdLike,
        sampling: Sampling = DEFAULT_SAMPLING,
    ) -> Floats:
        """The expected payoff of a plan, for each position."""
        return self.payoffs_from(design, self.figures(design, goal, applied, sampling))

    def payoffs_from(self, design: int, figures: Floats) -> Floats:
        return np.vecdot(self.weights[SPONSOR], figures[self.motives[design][1]])

    def responses(self, thresholds: Thresholds, sampling: Sampling = DEFAULT_SAMPLING) -> Ints:
        """The design that each position chooses, or NO_TRIAL."""
        payoffs = [self.sponsor_payoffs(d, t, t, sampling) for d, t in enumerate(thresholds)]
        return choices(np.array(payoffs), self.ranks)

    def breaks_limit(self, thresholds: Thresholds, sampling: Sampling = DEFAULT_SAMPLING) -> bool:
        """Whether some design's false approvals exceed `max_alpha`, in some sponsor's hands."""
        limit = self.scenario.stakes.max_alpha
        return limit is not None and any(
            (self.figures(d, t, t, sampling) @ self.alpha_weights[0]).max() > limit + 1e-9
            for d, t in enumerate(thresholds)
        )

    def naive(self) -> Thresholds:
        return (self.scenario.stakes.pw,) * len(self.trials)

    def ban(self) -> Thresholds:
        pw, designs = self.scenario.stakes.pw, self.scenario.designs.values()
        return tuple(pw if d.fixed_sample and not d.steerable else math.inf for d in designs)

    def worth_in_advance(self, design: int, threshold: ThresholdLike) -> float:
        """The regulator's expected utility from one trial that aims for `threshold`."""
        result = self.characteristics(Plan(design, threshold), threshold)
        weights = self.worth(self.scenario.stakes.payoff, self.drugs.assumed)
        return float(weights @ result.figures)

    def worth_in_hindsight(self, n: Ints, log_lr: Floats, approved: Bools) -> float:
        """The regulator's expected utility from finished trials, given their evidence."""
        stakes = self.scenario.stakes
        return stakes.utility(approved, posterior(stakes.prior_effective, log_lr), n).sum()
