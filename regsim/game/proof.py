"""The best constant ratios on counts, proven by branch and bound.

A *box* gives each design an interval of log thresholds. Its corners are tried, it is dropped if its
ceiling cannot beat the best corner so far, and otherwise it is split along its loosest design. All
the boxes of one depth are handled together, and their axis comes first in every array.
"""

from typing import NamedTuple

import numpy as np

from regsim.game.objective import Objective
from regsim.game.offers import Offers
from regsim.game.response import INDIFFERENCE, NO_TRIAL, best_actions
from regsim.game.search import BAN, ratios_at
from regsim.game.steps import Steps
from regsim.game.weights import Weights
from regsim.trials.arrays import Bools, Floats

MOST_WORK = 4_000_000  # boxes × sponsor types × actions, over all depths


class Bounds(NamedTuple):
    """By [box][type][action]."""

    surely_available: Bools
    maybe_available: Bools
    least_payoff: Floats
    most_payoff: Floats
    least_gain: Floats
    most_gain: Floats


class Proof:
    """With `uniform`, all the designs share one threshold."""

    def __init__(self, objective: Objective, steps: list[Steps], uniform: bool) -> None:
        self._objective, self._steps, self._uniform = objective, steps, uniform
        self._game = game = objective.game
        self._gain_weights = game.real_weights if objective.informed else game.regulator_weights

    def run(self) -> tuple[Floats, bool]:
        """The best ratios found, and whether every other has been ruled out."""
        designs, game = len(self._steps), self._game
        low, high = np.full((1, designs), -BAN), np.full((1, designs), BAN)
        best, best_corner, work = -np.inf, high[0], 0
        while len(low) and work < MOST_WORK:
            corners = np.concatenate([high, low])
            utilities = self._utilities(corners)
            if utilities.max() > best:
                best, best_corner = utilities.max(), corners[utilities.argmax()]
            ceilings, looseness = self._ceilings(low, high)
            hopeful = ceilings > best + 1e-13
            low, high = self._split(low[hopeful], high[hopeful], looseness[hopeful].argmax(axis=1))
            work += len(low) * max(game.types.count, 10) * len(game.design_of)
        # Rounding down from the top of a step finds the simplest number within it.
        tops = np.concatenate([s.tops(best_corner[[d]]) for d, s in enumerate(self._steps)])
        return ratios_at(tops.min(keepdims=True) if self._uniform else tops), not len(low)

    def _utilities(self, corners: Floats) -> Floats:
        game, objective = self._game, self._objective
        events = [steps.events(corners[:, design]) for design, steps in enumerate(self._steps)]
        offers = Offers.joined([game.offers_from(*each) for each in enumerate(events)])
        rows = len(corners) * game.types.count
        gains = (offers.real_gain if objective.informed else offers.gain).reshape(rows, -1)
        chosen = best_actions(
            offers.payoff.reshape(rows, -1), offers.available.reshape(rows, -1), game.menus,
            np.tile(game.types.group, len(corners)),
        )  # fmt: skip
        earned = np.where(chosen == NO_TRIAL, 0, gains[np.arange(rows), chosen])
        utilities = earned.reshape(len(corners), -1).sum(axis=1)
        if objective.limit:
            utilities[objective.least_room(offers.room).min(axis=1) < 0] = -np.inf
        return utilities

    def _bounds(self, design: int, least: Floats, most: Floats) -> Bounds:
        actions = self._game.actions[design]
        middle, radius = (most + least) / 2, (most - least) / 2

        def extremes(weights: Weights) -> tuple[Floats, Floats]:
            centre, reach = (
                actions.expected(weights, middle),
                actions.expected(weights.absolute(), radius),
            )
            return centre - reach, centre + reach

        payoffs, gains = extremes(self._game.sponsor_weights), extremes(self._gain_weights)
        return Bounds(actions.available(least), actions.available(most), *payoffs, *gains)

    def _ceilings(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The most that the regulator can earn in each box, and each design's part in the doubt."""
        events = [steps.enclose(low[:, d], high[:, d]) for d, steps in enumerate(self._steps)]
        by_design = [self._bounds(design, *each) for design, each in enumerate(events)]
        bounds = Bounds(*(np.concatenate(part, axis=2) for part in zip(*by_design, strict=True)))

        assured = np.where(bounds.surely_available, bounds.least_payoff, -np.inf).max(axis=2)
        enough = np.maximum(assured, 0)[..., None] - 2 * INDIFFERENCE
        may_take = bounds.maybe_available & (bounds.most_payoff >= enough)
        may_stay_out = assured < 0
        best_taken = np.where(may_take, bounds.most_gain, -np.inf).max(axis=2)
        ceilings = np.where(may_stay_out, np.maximum(best_taken, 0), best_taken).sum(axis=1)

        undecided = may_take.sum(axis=2) + may_stay_out > 1
        payoff_range = (bounds.most_payoff - bounds.least_payoff) / self._game.types.count
        ranges = (
            bounds.most_gain - bounds.least_gain + np.where(undecided[..., None], payoff_range, 0)
        )
        by_action = np.where(may_take, ranges, 0).sum(axis=1)
        looseness = np.add.reduceat(by_action, np.flatnonzero(self._game.size_of == 0), axis=1)

        if limit := self._objective.limit:
            for design, ends in enumerate(events):
                most, least = (
                    self._objective.least_room(self._game.room(end)).min(axis=1) for end in ends
                )
                ceilings[most < 0] = -np.inf
                looseness[:, design] += np.where(least < 0, (most - least) * limit, 0)
        return ceilings, looseness

    def _split(self, low: Floats, high: Floats, loosest: np.ndarray) -> tuple[Floats, Floats]:
        first_high, second_low = high.copy(), low.copy()
        for design, steps in enumerate(self._steps):
            if len(rows := np.flatnonzero(loosest == design)):
                end, start = steps.split(low[rows, design], high[rows, design])
                columns = slice(None) if self._uniform else slice(design, design + 1)
                first_high[rows, columns], second_low[rows, columns] = end[:, None], start[:, None]
        divisible = ~np.isnan(first_high.sum(axis=1))
        return (
            np.concatenate([low[divisible], second_low[divisible]]),
            np.concatenate([first_high[divisible], high[divisible]]),
        )
