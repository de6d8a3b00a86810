"""The one-shot game: effects, sponsor types and actions, and what sponsors make of a policy."""

import math
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from regsim.game.actions import Actions
from regsim.game.response import best_response
from regsim.game.sponsor_types import SponsorTypes
from regsim.game.weights import APPROVAL, Weights
from regsim.scenario.policies import Thresholds
from regsim.scenario.regulators import Submissions
from regsim.scenario.scenario import Scenario
from regsim.scenario.stakes import Payoff
from regsim.trials.arrays import Bools, Floats, Ints
from regsim.trials.beliefs import posterior
from regsim.trials.evaluation import DEFAULT_SAMPLING, Sampling
from regsim.trials.replay import Replay
from regsim.trials.sponsor_type import SponsorType
from regsim.trials.thresholds import ThresholdLike


class Offers(NamedTuple):
    """What announced thresholds put before the sponsors, by [type][action]."""

    available: Bools
    payoff: Floats
    """The sponsor's."""
    gain: Floats
    """The regulator's, per drug in the whole market, as the players assume."""
    real_gain: Floats


class Response(NamedTuple):
    offers: Offers
    chosen: Ints
    """Each type's action, or NO_TRIAL."""
    shares: Floats
    """By [type][action], with a last column for no trial."""

    def total(self, by_action: Floats) -> float:
        """The sum over types of a quantity, at the actions that they take."""
        # Not a dot product: BLAS would wake its threads, which costs more than the sum.
        return float(np.einsum("ta,ta", self.shares[:, :-1], by_action))


def room_under(limit: float, alpha: Any) -> Any:
    """The share of a limit that an alpha leaves unused, allowing for the error of quadrature."""
    return 1 + 1e-10 - alpha / limit


class Game:
    """Actions are numbered through the designs in order, and within a design by size."""

    def __init__(self, scenario: Scenario, sampler: Replay | None = None) -> None:
        """Games that share a `sampler` simulate the trials that they have in common once."""
        self.scenario, self.names = scenario, list(scenario.designs)
        self.effects = effects = scenario.effects()
        self.types = types = SponsorTypes(scenario, effects)
        self.sampler = sampler or Replay()
        self.actions = [
            Actions(name, scenario, effects, types, self.sampler) for name in self.names
        ]
        """By design."""
        self.pw = effects.pw
        self.trials = [actions.trials[-1] for actions in self.actions]
        """Each design, at its largest size."""

        sizes = [len(actions.trials) for actions in self.actions]
        self.design_of: Ints = np.repeat(np.arange(len(sizes)), sizes)
        """By action, as is `size_of`, which indexes the design's sizes."""
        self.size_of: Ints = np.concatenate([np.arange(count) for count in sizes])
        self.menus = self._menus()

        utility = scenario.stakes.payoff
        self.sponsor_weights = types.weights(types.net_payoff, types.belief)
        self.regulator_weights = self.weights(utility, effects.chance)
        self.real_weights = self.weights(utility, effects.real_chance)
        self.design_offers = lru_cache(64 + 4_000_000 // (types.count * max(sizes) + 200))(
            self._design_offers
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Game, (self.scenario,)  # all the rest follows from it

    def _menus(self) -> Ints:
        """By group, its actions in the order that breaks ties: by design, and then by size."""
        menus = np.full((len(self.scenario.sponsors), len(self.design_of)), -1)
        for menu, sponsor in zip(menus, self.scenario.sponsors, strict=True):
            designs = dict.fromkeys(map(self.names.index, self.scenario.menu(sponsor)))
            actions = np.concatenate([np.flatnonzero(self.design_of == each) for each in designs])
            menu[: len(actions)] = actions
        return menus

    def weights(self, payoff: Payoff, chances: Floats) -> Weights:
        """The weights of a payoff per drug, when effects have these chances."""
        return self.types.weights(lambda _: payoff, self.types.likelihood * chances)

    def _design_offers(self, design: int, threshold: ThresholdLike, sampling: Sampling) -> Offers:
        return self.offers_from(design, self.actions[design].events(threshold, None, sampling))

    def offers_from(self, design: int, events: Floats) -> Offers:
        actions = self.actions[design]
        gain = actions.expected(self.regulator_weights, events)
        return Offers(
            available=actions.available(events),
            payoff=actions.expected(self.sponsor_weights, events),
            gain=gain,
            real_gain=actions.expected(self.real_weights, events) if self.scenario.truth else gain,
        )

    def respond(self, thresholds: Thresholds, sampling: Sampling = DEFAULT_SAMPLING) -> Response:
        """What sponsors do who believe the announcement."""
        by_design = [self.design_offers(d, each, sampling) for d, each in enumerate(thresholds)]
        offers = Offers(*(np.concatenate(part, axis=1) for part in zip(*by_design, strict=True)))
        types = self.types
        chosen, shares = best_response(
            offers.payoff, offers.available, self.menus, types.group, types.panels
        )
        return Response(offers, chosen, shares)

    def alpha(self, events: Floats, real: bool = False) -> Floats:
        """A design's largest chance of a false approval, at any size and in any sponsor's hands.

        It is the larger of the type I error and the rate among all the drugs that do not work.
        Harmful drugs dilute that rate, and drugs short of worthwhile escape the type I error.
        """
        approval = events[..., APPROVAL, :]
        alphas = approval @ self._useless[real]
        if not self.effects.works[0]:
            alphas = np.maximum(alphas, approval[..., 0])
        return alphas.max(axis=(-2, -1))

    @cached_property
    def _useless(self) -> dict[bool, Floats]:
        return {real: self.effects.given(works=False, real=real) for real in (False, True)}

    def breaks_limit(self, thresholds: Thresholds) -> bool:
        limit = self.scenario.stakes.max_alpha
        return limit is not None and any(
            room_under(limit, self.alpha(actions.events(threshold))) < 0
            for actions, threshold in zip(self.actions, thresholds, strict=True)
        )

    def naive(self) -> Thresholds:
        return (self.pw,) * len(self.names)

    def ban(self) -> Thresholds:
        designs = self.scenario.designs.values()
        return tuple(self.pw if d.fixed_sample and not d.steerable else math.inf for d in designs)

    @cached_property
    def steps(self) -> Ints:
        """All the designs' looks. Sampled over these, every design meets the same patients."""
        return np.unique(np.concatenate([actions.looks for actions in self.actions]))

    def worth_in_advance(self, design: int, threshold: ThresholdLike, size: int) -> float:
        """The regulator's expected utility from one trial that aims for `threshold`."""
        actions, effects = self.actions[design], self.effects
        events = actions.events(threshold)[actions.steering_rule, actions.design.sizes.index(size)]
        approval, patients, trials = events
        utility = self.scenario.stakes.payoff.of(
            approval, effects.works, effects.magnitude, patients, trials
        )
        return float(effects.chance @ utility / (effects.chance @ trials))

    def worth_in_hindsight(self, submissions: Submissions) -> float:
        """The regulator's expected utility from finished trials, given their evidence."""
        trial, utility = self.trials[submissions.design], self.scenario.stakes.payoff
        assert trial.belief is not None
        totals = trial.statistic.totals(submissions.statistic, submissions.n)
        works = posterior(trial.belief.prior, trial.belief.log_factor(totals))
        # This takes each side's average magnitude, whatever the trial's estimate.
        if_working, otherwise = (
            utility.of(submissions.approved, side, self._magnitude(side), submissions.n, 1)
            for side in (True, False)
        )
        return float((works * if_working + (1 - works) * otherwise).sum())

    def _magnitude(self, works: bool) -> float:
        return float(self.effects.given(works) @ self.effects.magnitude)

    def planners(self, design: int) -> dict[SponsorType, list[str]]:
        """The groups that may use a design, gathered by how they would run it before any pilot."""
        actions, groups = self.actions[design], self.scenario.group_names()
        found: dict[SponsorType, list[str]] = {}
        for cohort in self.types.cohorts:
            if actions.on_menu[cohort.rows.start]:
                sponsor = actions.design.as_seen(self.types.describe(cohort, self.effects.chance))
                name = groups[cohort.group]
                if actions.design.personal and len(cohort.sponsor.revenues) > 1:
                    name = f"{name} at a revenue of {cohort.revenue:g}"
                found.setdefault(sponsor, []).append(name)
        return {k: list(dict.fromkeys(v)) for k, v in found.items()} or {actions.planners[0]: []}
