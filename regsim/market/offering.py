"""From a table of payoffs to each sponsor's offers, with the best of them marked."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from regsim.game.game import Game
from regsim.game.response import INDIFFERENCE, NO_TRIAL, best_actions
from regsim.game.signals import Place
from regsim.market.cast import Options
from regsim.scenario.offers import Drug, Offer, Offers
from regsim.scenario.policies import Thresholds
from regsim.trials.arrays import Bools, Floats, Ints

MOST_TURNS = 2**20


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

    def offer(self, option: int, payoff: float) -> Offer:
        return Offer(option, *self._terms[option], payoff)

    def listed(self, group: int, payoffs: Floats, available: Bools) -> list[Offer]:
        menu = self.menus[group][available[self.menus[group]]]
        return list(map(self.offer, menu.tolist(), payoffs[menu].tolist()))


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
        self.beliefs = game.types.belief @ game.effects.works if beliefs is None else beliefs
        self._offers = np.empty(payoffs.size // payoffs.shape[2] * (payoffs.shape[2] + 1), object)
        self._is_made = np.zeros(len(self._offers), np.bool_)

    def deal(self, rows: Ints, place: Place | None, draws: Ints) -> tuple[list[Offers], Ints]:
        """Each sponsor's offers in a view taken at random, and its best choice among them.

        `draws` also shares the sponsors evenly between regulators who tie.
        """
        views: Any = 0
        turns: Any = 0
        if len(self.payoffs) * self._turns > 1:
            views, turns = np.divmod(draws % (len(self.payoffs) * self._turns), self._turns)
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
        payoffs = payoffs.reshape(*payoffs.shape[:2], *self.options.shape)
        bluffs = payoffs[..., 1] > payoffs[..., 0] + INDIFFERENCE
        payoffs = np.where(bluffs, payoffs[..., 1], payoffs[..., 0])
        shape, flat = payoffs.shape[:3], payoffs.reshape(-1, payoffs.shape[3])
        groups = np.broadcast_to(self.game.types.group[self.types, None], shape).flatten()
        action = best_actions(flat, flat > -np.inf, self.game.menus, groups)
        taken = np.arange(len(flat)), action
        worth = np.where(action == NO_TRIAL, -np.inf, flat[taken]).reshape(shape)
        regulator, bluff = taken[0] % shape[2], bluffs.reshape(flat.shape)[taken].astype(int)
        choices = np.where(
            action == NO_TRIAL, NO_TRIAL, self.options.index[regulator, action, bluff]
        )
        tied = worth >= worth.max(axis=2, keepdims=True) - INDIFFERENCE
        order = np.argsort(~tied, axis=2, kind="stable")
        return np.take_along_axis(choices.reshape(shape), order, axis=2), tied.sum(axis=2)

    @cached_property
    def _turns(self) -> int:
        """A number that can be split evenly between the regulators of every tie."""
        return min(int(np.lcm.reduce(self._tied_choices[1].ravel())), MOST_TURNS)

    def offers(self, views: Any, rows: Ints, best: Ints) -> list[Offers]:
        """For each sponsor. Those with the same view, row and best choice get the same object."""
        _, row_count, option_count = self.payoffs.shape
        cells = (views * row_count + rows) * (option_count + 1) + best + 1
        is_made = self._is_made[cells]
        if not is_made.all():
            new = np.unique(cells[~is_made])
            places = np.unravel_index(new, (len(self.payoffs), row_count, option_count + 1))
            self._offers[new] = np.fromiter(self._made(*places), object, len(new))
            self._is_made[new] = True
        return self._offers[cells].tolist()

    def _made(self, views: Ints, rows: Ints, best_plus_one: Ints) -> Iterator[Offers]:
        terms, types, best = self.terms, self.game.types, best_plus_one - 1
        columns = views, rows, self.types[rows], self.beliefs[rows], best
        for view, row, sponsor_type, belief, option in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            cohort, payoffs = types.cohorts[types.cohort[sponsor_type]], self.payoffs[view, row]
            offer = None if option == NO_TRIAL else terms.offer(option, payoffs.item(option))
            listing = partial(terms.listed, cohort.group, payoffs, self.available[sponsor_type])
            yield Offers(Drug(cohort.revenue, belief), offer, listing)
