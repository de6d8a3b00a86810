"""What a search for thresholds maximises, and how finely that can be told."""

import math
from functools import cached_property

import numpy as np

from regsim.game.actions import Plan
from regsim.game.game import Game, room_under
from regsim.game.offers import Response
from regsim.game.response import worst_near_ties
from regsim.scenario.policies import Thresholds
from regsim.trials.arrays import Floats
from regsim.trials.attainable import is_smooth
from regsim.trials.evaluation import Sampling
from regsim.trials.thresholds import ThresholdLike

# Simulated chances are optimised on this sample, and reported from another.
SEARCH_SAMPLE = Sampling(trials=30_000, seed=2, steps=130)


class Precision:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._simulated = [actions for actions in game.actions if not actions.is_exact]
        self.is_simulated = bool(self._simulated)
        self.is_smooth = all(map(is_smooth, game.trials))
        """Whether chances are exact, and change smoothly with the thresholds."""
        self.finest_step = 0.2 if self.is_simulated else 1e-6
        """In a log threshold. In a simulation, any less is noise."""

    def trials(self, design: int) -> int:
        return SEARCH_SAMPLE.for_trial(self._game.trials[design]).trials

    @cached_property
    def tolerance(self) -> float:
        """Differences in utility that a search cannot resolve."""
        game = self._game
        most = game.effects.share_working  # no utility is larger
        if self.is_simulated:
            trials = min(self.trials(game.actions.index(each)) for each in self._simulated)
            # Half the standard error of a utility, at a power of 3/4 and an alpha of 0.15/(P·W).
            return min(most * math.sqrt((0.2 + 0.15 * game.pw) / trials) / 2, most / 20)
        if self.is_smooth or len(game.types.panels):
            return max(1e-7 * min(5 * most, 1), 1e-12)
        return 1e-12

    @cached_property
    def margins(self) -> Floats:
        """By type, how much better an action must look for the sponsor to be sure to take it."""
        game = self._game
        variances, (worth, cohort, beliefs) = np.zeros(game.types.count), game.sponsor_weights
        for actions in self._simulated:
            for row in np.flatnonzero(actions.on_menu & ~game.types.is_node):
                plan = Plan(game.pw, rule=actions.rule_of[row])
                found = actions.characteristics(plan, game.pw, SEARCH_SAMPLE)
                weights = worth[cohort[row]] * beliefs[row]
                variances[row] += found.standard_error(*weights) ** 2
        return 3 * np.sqrt(variances)


class Objective:
    """The regulator's utility, under an optional limit on each design's false approvals.

    An `informed` regulator knows how drugs really behave, and keeps to the limit both ways.
    """

    def __init__(
        self, game: Game, precision: Precision, limit: float | None, informed: bool = False
    ) -> None:
        self.game, self.precision, self.limit, self.informed = game, precision, limit, informed

    def respond(self, thresholds: Thresholds, error: float = 0.0) -> Response:
        return self.game.respond(thresholds, SEARCH_SAMPLE, error)

    def gains(self, response: Response) -> Floats:
        return response.offers.real_gain if self.informed else response.offers.gain

    def worth(self, thresholds: Thresholds, cautious: bool = True) -> float:
        """Minus infinity past the limit."""
        response = self.respond(thresholds)
        return self.utility(response, cautious) if self.allows(response) else -math.inf

    def allows(self, response: Response) -> bool:
        return self.limit is None or self.alpha_room(response).min() >= 0

    def utility(self, response: Response, cautious: bool = True) -> float:
        """If `cautious`, a sponsor whose choice a simulation leaves open takes the worse action."""
        offers, gains = response.offers, self.gains(response)
        utility = response.total(gains)
        if cautious and self.precision.is_simulated:
            margins = self.precision.margins
            _, lost = worst_near_ties(
                offers.payoff, gains, offers.available, response.chosen, margins
            )
            utility -= lost[margins > 0].sum()
        return utility

    def alpha_room(self, response: Response) -> Floats:
        """By action, the share of the limit that its false approvals leave unused."""
        if self.limit is None:
            return np.zeros(0)
        game, room = self.game, self.least_room(response.offers.room)
        for design, threshold in enumerate(response.thresholds):
            if not game.actions[design].is_exact:
                own = game.design_of == design
                room[own] = self._vouched_for(room[own], design, threshold)
        return room

    def least_room(self, room: Floats) -> Floats:
        """Of the two in `Offers`, the less that this regulator knows of."""
        return room[..., : 2 if self.informed else 1, :].min(axis=-2)

    def _vouched_for(self, room: Floats, design: int, threshold: ThresholdLike) -> Floats:
        """A simulation cannot vouch for a small limit, but a high enough threshold can."""
        assert self.limit is not None
        actions = self.game.actions[design]
        room = room - 3 / math.sqrt(self.limit * self.precision.trials(design))
        universal_bound = 1 / max(actions.ratios_needed(threshold).min(), 1.0)
        useless = self.game.effects.given(works=False, real=self.informed)
        if (useless[0] == 1 and not actions.design.steerable) or not universal_bound:
            return np.maximum(room, room_under(self.limit, universal_bound))
        return room
