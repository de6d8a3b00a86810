"""The third table of the game: a row for each design, size and stopping rule."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from regsim.game.response import INDIFFERENCE
from regsim.game.sponsor_types import SponsorTypes
from regsim.game.weights import APPROVAL, Weights, weighted_sums
from regsim.scenario.effects import Effects
from regsim.scenario.scenario import Scenario
from regsim.trials.arrays import Bools, Floats, Ints
from regsim.trials.boundary import Boundary, Region
from regsim.trials.evaluation import (
    DEFAULT_SAMPLING,
    OperatingCharacteristics,
    Sampling,
    by_shortcut,
    characteristics,
)
from regsim.trials.replay import Sampler
from regsim.trials.sponsor_type import ANY_SPONSOR, Planners, SponsorType
from regsim.trials.stagewise import StagewiseOrdering
from regsim.trials.thresholds import ThresholdLike, as_threshold


class Plan(NamedTuple):
    """How a sponsor means to run a design."""

    goal: ThresholdLike
    """The threshold that it aims for."""
    size: int = -1
    """An index into the design's sizes."""
    rule: int = 0
    """An index into the design's `planners`."""


class Actions:
    """One design's actions. Their events are by [rule][size][event][effect].

    Those depend on the threshold, so they are worked out on demand, and remembered.
    """

    def __init__(
        self, name: str, scenario: Scenario, effects: Effects, types: SponsorTypes, sampler: Sampler
    ) -> None:
        self.name, self.design = name, scenario.designs[name]
        self._effects, self._sampler = effects, sampler
        self.trials = scenario.trials(self.design, effects.hypotheses)
        """One for each size."""
        self.looks: Ints = self.trials[-1].listed_sizes
        """Every size at which one of them can stop."""
        self.is_exact = all(trial.is_exact for trial in self.trials)
        may_use = np.array([name in scenario.menu(sponsor) for sponsor in scenario.sponsors])
        self.on_menu: Bools = may_use[types.group]
        """By sponsor type."""
        self.planners, self.rule_of = self._planners(types)
        """The sponsors who would each run it differently, and the index of each type's."""

        self.steering_rule = int(np.argmax([planner.lean for planner in self.planners]))
        """The rule that stands for the design: that of the sponsor who steers most, if any does."""

        # Each cache holds at most a few million numbers, however large the game.
        plans = len(self.trials) * len(self.planners)
        cells = len(effects.chance) * len(self.looks)
        remember = lru_cache(maxsize=8 + min(2048, 4_000_000 // cells))
        self.region = remember(self._region)
        numbers_in_rules = plans * (len(self.looks) + 30)
        self._boundaries = lru_cache(8 + min(2048, 1_000_000 // numbers_in_rules))(self._rules)
        self.ordering = lru_cache(maxsize=256)(self._ordering)
        self.ratios_needed = remember(self._ratios_needed)
        self._characteristics = remember(self._worked_out)
        self._events = lru_cache(8 + 2_000_000 // (plans * len(effects.chance) + cells))(
            self._table
        )

    def _planners(self, types: SponsorTypes) -> tuple[Planners, Ints]:
        planners: dict[SponsorType, int] = {}
        rule_of = np.zeros(types.count, np.int64)
        for cohort in types.cohorts:
            if not self.on_menu[cohort.rows.start]:
                continue
            if self.design.personal:
                sponsors = [types.describe(cohort, belief) for belief in cohort.signal.belief]
            else:
                sponsors = [ANY_SPONSOR._replace(lean=cohort.sponsor.lean)]
            rule_of[cohort.rows] = [
                planners.setdefault(self.design.as_seen(sponsor), len(planners))
                for sponsor in sponsors
            ]
        if not planners:  # a design that nobody may use is still laid out
            planners[self.design.as_seen(types.describe(types.cohorts[0], types.belief[0]))] = 0
        return Planners(planners), rule_of

    def _region(self, threshold: ThresholdLike, size: int = -1) -> Region:
        return self.trials[size].region(threshold)

    def _rules(self, goal: ThresholdLike, applied: ThresholdLike, size: int) -> list[Boundary]:
        aimed_at, judged_by = self.region(goal, size), self.region(applied, size)
        return self.trials[size].boundaries(aimed_at, judged_by, self.planners)

    def boundary(self, plan: Plan, applied: ThresholdLike) -> Boundary:
        return self._boundaries(plan.goal, applied, plan.size % len(self.trials))[plan.rule]

    def _ordering(self, plan: Plan, head_start: float) -> StagewiseOrdering:
        trial, boundary = self.trials[plan.size], self.boundary(plan, plan.goal).after(head_start)
        # A round has dozens of head starts, and an exact ordering would recompute each of them.
        trial = trial.simulated_if_slow() if head_start else trial
        return StagewiseOrdering(trial, boundary, self._sampler)

    def characteristics(
        self, plan: Plan, applied: ThresholdLike, sampling: Sampling = DEFAULT_SAMPLING
    ) -> OperatingCharacteristics:
        """Those of a trial that aims for `plan.goal`, and is judged by `applied`."""
        plan = plan._replace(size=plan.size % len(self.trials))
        return self._characteristics(plan, applied, DEFAULT_SAMPLING if self.is_exact else sampling)

    def _worked_out(
        self, plan: Plan, applied: ThresholdLike, sampling: Sampling
    ) -> OperatingCharacteristics:
        trial = self.trials[plan.size]
        return characteristics(
            trial, self._effects.values, self.boundary(plan, applied),
            self.region(applied, plan.size), sampling.for_trial(trial),
            self.planners[plan.rule].lean, self._sampler, as_threshold(applied).trials,
        )  # fmt: skip

    def events(
        self, goal: ThresholdLike, applied: ThresholdLike | None = None,
        sampling: Sampling = DEFAULT_SAMPLING,
    ) -> Floats:  # fmt: skip
        applied = goal if applied is None else applied
        return self._events(goal, applied, DEFAULT_SAMPLING if self.is_exact else sampling)

    def _table(self, goal: ThresholdLike, applied: ThresholdLike, sampling: Sampling) -> Floats:
        events = np.empty((len(self.planners), len(self.trials), 3, len(self._effects.chance)))
        for size, trial in enumerate(self.trials):
            boundaries = self._boundaries(goal, applied, size)
            wins = as_threshold(applied).trials
            if totals := by_shortcut(trial, self._effects.values, boundaries, wins):
                events[:, size] = np.stack(totals, axis=1)
                continue
            for rule in range(len(boundaries)):
                found = self._characteristics(Plan(goal, size, rule), applied, sampling)
                events[rule, size] = found.approval, found.expected_n, found.expected_trials
        return events

    def expected(self, weights: Weights, events: Floats) -> Floats:
        """By [type][size], the payoff that has these weights.

        Several tables of events may come at once, on a leading axis, which the result keeps.
        """
        if events.ndim == 4:
            return weighted_sums(*weights, events[None], self.rule_of)[0]
        return weighted_sums(*weights, events, self.rule_of)

    def available(self, events: Floats) -> Bools:
        """By [type][size]. Nobody runs a trial that cannot be approved."""
        can_win = events[..., APPROVAL, self._assumed].max(axis=-1) > INDIFFERENCE
        return can_win[..., self.rule_of, :] & self.on_menu[:, None]

    @cached_property
    def _assumed(self) -> slice:
        """The effects that the players allow for."""
        return slice(np.flatnonzero(self._effects.chance)[-1] + 1)

    def _ratios_needed(self, threshold: ThresholdLike) -> Floats:
        """At each of `looks`, the ratio that a threshold amounts to, in the largest trial."""
        ratios = np.empty(len(self.looks))
        for size, trial in enumerate(self.trials):
            needed = trial.ratios_needed(threshold, self.region(threshold, size))
            ratios[self.looks.searchsorted(trial.looks)] = needed
        return ratios
