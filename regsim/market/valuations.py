"""What offers are worth, by each source of public information that a way of learning may use.

The information is public, so all the sponsors who use a source share one summary of it.
"""

from abc import ABC, abstractmethod

import numpy as np
import scipy

from regsim.game.response import INDIFFERENCE, NO_TRIAL, best_actions
from regsim.game.weights import APPROVAL, Weights
from regsim.market.cast import grown
from regsim.market.offering import Applicants, OfferTable, Terms
from regsim.market.rounds import Round
from regsim.scenario.learning import Source
from regsim.scenario.offers import Offers
from regsim.trials.arrays import Bools, Floats, Ints
from regsim.trials.randomness import Purpose, stream, uniforms


class Valuation(ABC):
    @abstractmethod
    def hear(self, terms: Terms) -> None:
        """Prepare for new announcements, or for new kinds of player."""

    @abstractmethod
    def deal(self, round: int, applicants: Applicants) -> tuple[list[Offers], Ints]:
        """The offers for these sponsors, and the best choice of each."""

    def learn(self, round: Round) -> None:  # noqa: B027
        """Update the summary at the end of a round."""


def _expected(terms: Terms, weights: Weights, word_kept: bool) -> tuple[Floats, Bools]:
    """By [type][option]: the payoff that has these weights, and whether approval is possible."""
    game = terms.game
    payoffs = np.zeros((game.types.count, *terms.options.shape))
    available = np.zeros(payoffs.shape, np.bool_)
    for regulator, announcement in terms.announcements.items():
        for design, (actions, announced) in enumerate(zip(game.actions, announcement, strict=True)):
            first = game.design_of.searchsorted(design)
            goals = dict.fromkeys((announced, game.pw))  # to announce P·W is no bluff
            for calls_bluff, goal in enumerate(goals):
                events = actions.events(goal, announced if word_kept else game.pw)
                cell = np.s_[:, regulator, first : first + len(actions.trials), calls_bluff]
                payoffs[cell] = actions.expected(weights, events)
                available[cell] = actions.available(events)
    return payoffs.reshape(len(payoffs), -1), available.reshape(len(payoffs), -1)


class ByAnnouncement(Valuation):
    """Takes every regulator at its word."""

    def hear(self, terms: Terms) -> None:
        payoffs, available = _expected(terms, terms.game.sponsor_weights, word_kept=True)
        self._table = OfferTable(terms, payoffs[None], available & ~terms.options.calls_bluff)

    def deal(self, round: int, applicants: Applicants) -> tuple[list[Offers], Ints]:
        return self._table.deal(applicants)


class ByRecord(Valuation):
    """Learns how often each regulator keeps its word, from the decisions that tested it.

    Each sponsor acts on a draw from the beta posterior (Thompson sampling), so some call a bluff
    for as long as that might pay. An approval counts by the share of their revenue that the
    option's approved drugs have earned.
    """

    VIEWS = 16  # draws from the posterior in each round

    def __init__(self) -> None:
        self.kept = self.broken = np.ones(0)
        """By regulator."""
        self.approvals = self.sold = np.ones(0)
        """By option. Each starts with one approval that sold in full."""

    def hear(self, terms: Terms) -> None:
        self._terms = terms
        regulators, options = terms.options.shape[0], len(terms.options.listed)
        self.kept, self.broken = (grown(x, (regulators,), 1) for x in (self.kept, self.broken))
        self.approvals, self.sold = (grown(x, (options,), 1) for x in (self.approvals, self.sold))
        weights = terms.game.sponsor_weights
        of_approvals = weights._replace(worth=np.zeros_like(weights.worth))
        of_approvals.worth[:, APPROVAL] = weights.worth[:, APPROVAL]
        if_kept, available_if_kept = _expected(terms, weights, word_kept=True)
        if_broken, available_if_broken = _expected(terms, weights, word_kept=False)
        self._payoffs = np.array([if_kept, if_broken])
        self._gains = np.array([_expected(terms, of_approvals, kept)[0] for kept in (True, False)])
        self._available = available_if_kept | available_if_broken

    def deal(self, round: int, applicants: Applicants) -> tuple[list[Offers], Ints]:
        terms = self._terms
        key = stream(terms.game.scenario.seed, Purpose.BELIEF, round)
        chances = uniforms(key, np.arange(len(self.kept) * self.VIEWS)).reshape(-1, self.VIEWS)
        by_view = scipy.special.betaincinv(self.kept, self.broken, chances.T)
        keeps_word = by_view[:, None, terms.options.regulator[:-1]]
        if_kept, if_broken = self._payoffs - (1 - self.sold / self.approvals) * self._gains
        payoffs = if_broken + keeps_word * (if_kept - if_broken)
        return OfferTable(terms, payoffs, self._available).deal(applicants)

    def learn(self, round: Round) -> None:
        pw = round.game.pw
        for batch in round.batches:
            if batch.announced != pw and batch.repeat == 1:
                if_kept = batch.reaches(batch.announced) & batch.is_last
                if_broken = batch.reaches(pw)
                self.kept[batch.regulator] += np.count_nonzero(batch.approved != if_broken)
                self.broken[batch.regulator] += np.count_nonzero(batch.approved != if_kept)
        choices = round.choices[round.approved]
        self.approvals += np.bincount(choices, minlength=len(self.sold))
        self.sold += np.bincount(choices, round.sold[round.approved], len(self.sold))


class ByPeers(Valuation):
    """Knows no statistics: an option is worth what it lately brought sponsors of the same kind."""

    MEMORY = 0.98  # the weight that a round's experience keeps in the next round

    def __init__(self) -> None:
        self._drugs: dict[int, Floats] = {}
        """By cohort and option, the drugs of sponsors of the cohort's kind."""
        self._earned: dict[int, Floats] = {}
        """What those drugs would have paid a sponsor of the cohort."""

    def hear(self, terms: Terms) -> None:
        self._terms = terms
        types, options = terms.game.types, len(terms.options.listed)
        for index, cohort in enumerate(types.cohorts):
            if cohort.sponsor.learner.source == "peers":
                for totals in (self._drugs, self._earned):
                    totals[index] = grown(totals.get(index, np.zeros(0)), (options,))
        can_win = np.array([_can_win(terms, *option) for option in terms.options.listed])
        self._available = np.tile(can_win, (types.count, 1))
        self._menus = [menu[can_win[menu]] for menu in terms.menus]

    def deal(self, round: int, applicants: Applicants) -> tuple[list[Offers], Ints]:
        terms, types = self._terms, applicants.types
        payoffs, best = np.zeros(self._available.shape), np.full(len(types), NO_TRIAL)
        cohorts = terms.game.types.cohort[types]
        for index, drugs in self._drugs.items():
            cohort, members = terms.game.types.cohorts[index], cohorts == index
            menu = self._menus[cohort.group]
            payoffs[cohort.rows] = self._earned[index] / drugs.clip(1e-300)
            if drugs.any():
                worth, available = payoffs[cohort.rows][:1], self._available[:1]
                best[members] = best_actions(worth, available, menu[None], np.zeros(1, np.int64))
            elif len(menu):  # with nothing to copy yet, any offer is as good as another
                best[members] = menu[applicants.draws()[members] % len(menu)]
        return OfferTable(terms, payoffs[None], self._available).offers(0, types, best), best

    def learn(self, round: Round) -> None:
        types, seats = round.game.types, round.seats
        for index, drugs in self._drugs.items():
            cohort, earned = types.cohorts[index], self._earned[index]
            alike = seats.by_seat([kind.kind == cohort.sponsor.kind for kind in seats.kinds])
            rows = round.tested[alike[round.tested]]
            choices, worth = round.choices[rows], round.worth(types.net_payoff(cohort), rows)
            drugs[:] = self.MEMORY * drugs + np.bincount(choices, minlength=len(drugs))
            earned[:] = self.MEMORY * earned + np.bincount(choices, worth, len(drugs))


def _can_win(terms: Terms, regulator: int, design: int, size: int, calls_bluff: bool) -> bool:
    """A ban is plain to anyone, unless the regulator is known to give way."""
    if calls_bluff or regulator not in terms.announcements:
        return False
    game, announced = terms.game, terms.announcements[regulator][design]
    applied = [announced]
    if game.scenario.regulators[regulator].keeps_word < 1:
        applied.append(game.pw)
    events = (game.actions[design].events(announced, each) for each in applied)
    return any(each[:, size, APPROVAL].max() > INDIFFERENCE for each in events)


VALUATIONS: dict[Source, type[Valuation]] = {
    "announcement": ByAnnouncement,
    "record": ByRecord,
    "peers": ByPeers,
}
