"""From a table of payoffs to each sponsor's offers, with the best of them marked."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from regsim.game.game import Game
from regsim.game.response import INDIFFERENCE, NO_TRIAL, best_actions
from regsim.game.signals import Place
from regsim.market.cast import Options
from regsim.scenario.offers import Drug, Offer, Offers
from regsim.scenario.policies import Thresholds
from regsim.trials.arrays import Bools, Floats, Ints

MOST_TURNS = 2**20


class Applicants(NamedTuple):
    """Some sponsors, about to get their offers."""

    types: Ints
    place: Place | None
    """Where each lies between the types, if any signal is continuous."""
    draws: Callable[[], Ints]
    """Gives a random whole number for each."""


class Terms:
    """What the regulators' announcements say about each option."""

    def __init__(self, game: Game, options: Options, announcements: dict[int, Thresholds]) -> None:
        self.game, self.options, self.announcements = game, options, announcements
        self._terms = {
            option: (
                game.scenario.regulators[regulator].name, game.names[design],
                int(options.size[option]), announcements[regulator][design], calls_bluff,
            )
            for option, (regulator, design, _, calls_bluff) in enumerate(options.listed)
            if regulator in announcements
        }  # fmt: skip
        self.menus = [options.index[:, menu[menu >= 0]].ravel() for menu in game.menus]
        """By group, its options: by regulator, and then in its order of preference."""
        self.beliefs = game.types.belief @ game.effects.works
        """By type, the chance that its drug works."""
        self._ratios: dict[tuple[int, int, int], Floats] = {}

    def ratios(self, regulator: int, design: int, size: int) -> Floats:
        """Per look, the likelihood ratio that an announcement amounts to."""
        if (key := (regulator, design, size)) not in self._ratios:
            actions, announced = self.game.actions[design], self.announcements[regulator][design]
            region = actions.region(announced, size)
            self._ratios[key] = actions.trials[size].ratios_needed(announced, region)
        return self._ratios[key]

    def offer(self, option: int, payoff: float) -> Offer:
        return Offer(option, *self._terms[option], payoff)

    def listed(
        self, payoffs: Floats, available: Bools, view: int, row: int, sponsor_type: int
    ) -> list[Offer]:
        """The offers in one row of an `OfferTable`."""
        menu = self.menus[self.game.types.group[sponsor_type]]
        menu = menu[available[sponsor_type, menu]]
        return list(map(self.offer, menu.tolist(), payoffs[view, row, menu].tolist()))


class OfferTable:
    """Payoffs by [view][row][option]. A *view* is one guess at how the regulators will act.

    The rows are the game's sponsor types, unless `types` gives the type that each is nearest to.
    """

    def __init__(
        self, terms: Terms, payoffs: Floats, available: Bools, types: Ints | None = None,
        beliefs: Floats | None = None,
    ) -> None:  # fmt: skip
        """`available` is by [type][option], and `beliefs` is each row's chance of a good drug."""
        game = terms.game
        self.terms, self.game, self.options = terms, game, terms.options
        self.payoffs, self.available = payoffs, available
        self.types = np.arange(game.types.count) if types is None else types
        self.beliefs = terms.beliefs if beliefs is None else beliefs
        # By [view][row][best choice], flattened. NO_TRIAL is -1, so it wraps to the extra column.
        self._shape = *payoffs.shape[:2], payoffs.shape[2] + 1
        self._offers = np.empty(math.prod(self._shape), object)
        self._is_missing = np.ones(len(self._offers), np.bool_)

    def deal(self, applicants: Applicants) -> tuple[list[Offers], Ints]:
        """Each sponsor's offers in a view taken at random, and its best choice among them.

        The draws also share the sponsors evenly between regulators who tie.
        """
        rows, place, draws = applicants
        views: Any = 0
        turns: Any = 0
        if len(self.payoffs) * self._turns > 1:
            views, turns = np.divmod(draws() % (len(self.payoffs) * self._turns), self._turns)
        table = self
        if place is not None:  # each sponsor has a signal, and so a row, of its own
            table = self._between_types(views, rows, place)
            views, rows = 0, np.arange(len(rows))
        choices, counts = table._tied_choices
        if self._turns > 1:
            turns = turns * counts[views, rows] // self._turns
        best = choices[views, rows, turns]
        return table.offers(views, rows, best), best

    def _between_types(self, views: Any, nearest: Ints, place: Place) -> "OfferTable":
        payoffs = np.zeros((len(nearest), self.payoffs.shape[2]))
        for rows, weights in zip(place.rows.T, place.weights.T, strict=True):
            payoffs += weights[:, None] * self.payoffs[views, rows]
        beliefs = np.vecdot(place.weights, self.beliefs[place.rows]).clip(0, 1)
        return OfferTable(self.terms, payoffs[None], self.available, nearest, beliefs)

    @cached_property
    def _tied_choices(self) -> tuple[Ints, Ints]:
        """By [view][row]: the best choice at each regulator, best first, and how many tie."""
        payoffs = np.where(self.available[self.types], self.payoffs, -np.inf)
        payoffs = payoffs.reshape(-1, *self.options.shape[1:])  # a *case* is a view, row, regulator
        shape = *self.payoffs.shape[:2], self.options.shape[0]
        case = np.arange(len(payoffs))

        # A bluff is called only if that pays more.
        bluffs = payoffs[..., 1] > payoffs[..., 0] + INDIFFERENCE
        payoffs = np.where(bluffs, payoffs[..., 1], payoffs[..., 0])

        groups = np.broadcast_to(self.game.types.group[self.types, None], shape).flatten()
        action = best_actions(payoffs, payoffs > -np.inf, self.game.menus, groups)
        option = self.options.index[case % shape[2], action, bluffs[case, action].astype(int)]
        choices = np.where(action == NO_TRIAL, NO_TRIAL, option).reshape(shape)
        worth = np.where(action == NO_TRIAL, -np.inf, payoffs[case, action]).reshape(shape)

        tied = worth >= worth.max(axis=2, keepdims=True) - INDIFFERENCE
        order = np.argsort(~tied, axis=2, kind="stable")
        return np.take_along_axis(choices, order, axis=2), tied.sum(axis=2)

    @cached_property
    def _turns(self) -> int:
        """A number that can be split evenly between the regulators of every tie."""
        return min(int(np.lcm.reduce(self._tied_choices[1].ravel())), MOST_TURNS)

    def offers(self, views: Any, rows: Ints, best: Ints) -> list[Offers]:
        """For each sponsor. Those with the same view, row and best choice get the same object."""
        cells = np.ravel_multi_index((views, rows, best), self._shape, mode="wrap")
        new = cells[self._is_missing[cells]]
        if len(new):
            new = np.flatnonzero(np.bincount(new))  # each cell once
            made = self._made(*np.unravel_index(new, self._shape))
            self._offers[new] = np.fromiter(made, object, len(new))
            self._is_missing[new] = False
        return self._offers[cells].tolist()

    def _made(self, views: Ints, rows: Ints, best: Ints) -> Iterator[Offers]:
        terms, types, payoffs = self.terms, self.types[rows], self.payoffs
        revenues = [cohort.revenue for cohort in self.game.types.cohorts]
        columns = views, rows, types, self.game.types.cohort[types], self.beliefs[rows], best
        listed = partial(terms.listed, payoffs, self.available)
        for view, row, sponsor_type, cohort, belief, option in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            offer = None
            if option < payoffs.shape[2]:
                offer = terms.offer(option, payoffs.item(view, row, option))
            drug = Drug(revenues[cohort], belief)
            yield Offers(drug, offer, partial(listed, view, row, sponsor_type))
