"""The one-shot game: effects, sponsor types and actions, and what sponsors make of a policy."""

import math
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from regsim.game.actions import Actions
from regsim.game.curves import Curve, worth_reading_off
from regsim.game.offers import Offers, Response
from regsim.game.response import best_response
from regsim.game.sponsor_types import SponsorTypes
from regsim.game.weights import APPROVAL, Weights
from regsim.scenario.policies import Thresholds
from regsim.scenario.regulators import Submissions
from regsim.scenario.scenario import Scenario
from regsim.scenario.stakes import Payoff
from regsim.trials.arrays import Floats, Ints
from regsim.trials.beliefs import posterior
from regsim.trials.evaluation import DEFAULT_SAMPLING, Sampling
from regsim.trials.replay import Replay
from regsim.trials.sponsor_type import SponsorType
from regsim.trials.thresholds import ThresholdLike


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
        remember = lru_cache(64 + 4_000_000 // (types.count * max(sizes) + 200))
        self._worked_out, self._read_off = remember(self._work_out), remember(self._read)
        importance = np.where(types.is_node, types.chance, 1.0)
        self._curves = {
            design: Curve(partial(self.offers, design), importance)
            for design, actions in enumerate(self.actions)
            if worth_reading_off(actions, scenario.stakes.max_alpha)
        }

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

    def offers(
        self, design: int, threshold: ThresholdLike, sampling: Sampling = DEFAULT_SAMPLING,
        error: float = 0.0,
    ) -> Offers:  # fmt: skip
        """A slow design's may be out by up to `error`, if that saves working them out."""
        if error and design in self._curves and isinstance(threshold, float):
            return self._read_off(design, threshold, error)
        sampling = DEFAULT_SAMPLING if self.actions[design].is_exact else sampling
        return self._worked_out(design, threshold, sampling)

    def _read(self, design: int, ratio: float, error: float) -> Offers:
        return self._curves[design].read_off(ratio, error) or self.offers(design, ratio)

    def _work_out(self, design: int, threshold: ThresholdLike, sampling: Sampling) -> Offers:
        if design in self._curves and isinstance(threshold, float) and threshold < math.inf:
            self._curves[design].add(threshold)
        return self.offers_from(design, self.actions[design].events(threshold, None, sampling))

    def offers_from(self, design: int, events: Floats) -> Offers:
        actions = self.actions[design]
        gain = actions.expected(self.regulator_weights, events)
        return Offers(
            available=actions.available(events),
            payoff=actions.expected(self.sponsor_weights, events),
            gain=gain,
            real_gain=actions.expected(self.real_weights, events) if self.scenario.truth else gain,
            room=self.room(events),
        )

    def respond(
        self, thresholds: Thresholds, sampling: Sampling = DEFAULT_SAMPLING, error: float = 0.0
    ) -> Response:
        """What sponsors do who believe the announcement."""
        by_design = [self.offers(d, each, sampling, error) for d, each in enumerate(thresholds)]
        offers, types = Offers.joined(by_design), self.types
        chosen, shares = best_response(
            offers.payoff, offers.available, self.menus, types.group, types.panels
        )
        return Response(thresholds, offers, chosen, shares)

    def share_taking(self, response: Response, design: int, chances: Floats) -> float:
        """The sum of these chances over the types that take a design."""
        return float((chances @ response.shares)[:-1][self.design_of == design].sum())

    def alpha(self, events: Floats) -> Floats:
        """A design's largest chance of a false approval, at any size."""
        return self._alphas(events)[..., 0, :].max(axis=-1)

    def room(self, events: Floats) -> Floats:
        """As in `Offers`."""
        limit = self.scenario.stakes.max_alpha
        if limit is None:
            return np.empty((*events.shape[:-4], 0, events.shape[-3]))
        return room_under(limit, self._alphas(events))

    def _alphas(self, events: Floats) -> Floats:
        """By [as assumed, really][size], the chance of a false approval in any sponsor's hands.

        It is the larger of the type I error and the rate among all the drugs that do not work.
        Harmful drugs dilute that rate, and drugs short of worthwhile escape the type I error.
        """
        approval = events[..., APPROVAL, :]
        alphas = np.einsum("ke,...se->...ks", self._useless, approval)
        if not self.effects.works[0]:
            alphas = np.maximum(alphas, approval[..., None, :, 0])
        return alphas.max(axis=-3)

    @cached_property
    def _useless(self) -> Floats:
        return np.array([self.effects.given(works=False, real=real) for real in (False, True)])

    def keeps_limit(
        self, design: int, threshold: ThresholdLike, sampling: Sampling = DEFAULT_SAMPLING
    ) -> bool:
        """Whether a design keeps to any `max_alpha`, as the players assume."""
        if self.scenario.stakes.max_alpha is None:
            return True
        return bool(self.offers(design, threshold, sampling).room[0].min() >= 0)

    def breaks_limit(self, thresholds: Thresholds) -> bool:
        return not all(self.keeps_limit(*each) for each in enumerate(thresholds))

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
