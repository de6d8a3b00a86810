"""What a search for thresholds maximises, and how finely that can be told."""

import math
from functools import cached_property

import numpy as np

from regsim.game.actions import Plan
from regsim.game.game import Game, Response, room_under
from regsim.game.response import worst_near_ties
from regsim.scenario.policies import Thresholds
from regsim.trials.arrays import Floats
from regsim.trials.attainable import is_smooth
from regsim.trials.evaluation import Sampling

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

    def respond(self, thresholds: Thresholds) -> Response:
        return self.game.respond(thresholds, SEARCH_SAMPLE)

    def gains(self, response: Response) -> Floats:
        return response.offers.real_gain if self.informed else response.offers.gain

    def worth(self, thresholds: Thresholds, cautious: bool = True) -> float:
        """Minus infinity past the limit."""
        if not self.allows(thresholds):
            return -math.inf
        return self.utility(self.respond(thresholds), cautious)

    def allows(self, thresholds: Thresholds) -> bool:
        return self.limit is None or self.alpha_room(thresholds).min() >= 0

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

    def alpha_room(self, thresholds: Thresholds) -> Floats:
        """By design, the share of the limit that its false approvals leave unused."""
        if self.limit is None:
            return np.zeros(0)
        alphas = [self._alpha(design, thresholds) for design in range(len(thresholds))]
        return room_under(self.limit, np.array(alphas))

    def largest_alpha(self, events: Floats) -> Floats:
        assumed = self.game.alpha(events)
        return np.maximum(assumed, self.game.alpha(events, real=True)) if self.informed else assumed

    def _alpha(self, design: int, thresholds: Thresholds) -> float:
        assert self.limit is not None
        actions, threshold = self.game.actions[design], thresholds[design]
        alpha = float(self.largest_alpha(actions.events(threshold, None, SEARCH_SAMPLE)))
        if actions.is_exact:
            return alpha
        # A simulation cannot vouch for a small limit, but a high enough threshold can.
        alpha += 3 * math.sqrt(self.limit / self.precision.trials(design))
        universal_bound = 1 / max(actions.ratios_needed(threshold).min(), 1.0)
        useless = self.game.effects.given(works=False, real=self.informed)
        bound_holds = useless[0] == 1 and not actions.design.steerable
        return min(alpha, universal_bound) if bound_holds or not universal_bound else alpha
