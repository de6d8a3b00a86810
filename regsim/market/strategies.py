"""Where sponsors get their picture of what pays: one class for each value of `learns_from`.

The record is public, so all the sponsors who learn in one way share one summary of it. A strategy
gives each position a list of *tickets*, and a sponsor draws one of them. A ticket is a choice, or
CARRY_ON.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
import scipy

from regsim.game.choice import INDIFFERENCE, NO_TRIAL, choices
from regsim.game.game import Game
from regsim.market.rounds import Options, Round
from regsim.scenario.regulators import Thresholds
from regsim.trials.arrays import Floats, Ints
from regsim.trials.randomness import uniforms

CARRY_ON = -2


class Strategy(ABC):
    tickets: list[list[int]]

    def __init__(self, game: Game, options: Options, groups: Ints) -> None:
        """`groups` holds each sponsor's group."""
        self.game, self.options, self.groups = game, options, groups

    @abstractmethod
    def prepare(self, announcements: list[Thresholds], key: np.uint64) -> None:
        """Set this round's tickets. `key` is a source of random draws."""

    def learn(self, round: Round) -> None:  # noqa: B027
        """Update the summary at the end of a round."""

    def _best(self, payoffs: Floats) -> list[list[int]]:
        """The best choices of each position in each view, as tickets. Regulators who tie share.

        `payoffs` is by [regulator][design][calls bluff][view][position].
        """
        regulators, designs, _, views, positions = payoffs.shape
        payoffs = payoffs.reshape(regulators, designs, 2, -1)
        bluffs = payoffs[:, :, 1] > payoffs[:, :, 0] + INDIFFERENCE
        payoffs = np.where(bluffs, payoffs[:, :, 1], payoffs[:, :, 0])
        ranks = np.tile(self.game.ranks, (views, 1))
        design = np.array([choices(offers, ranks) for offers in payoffs])
        at = np.arange(regulators)[:, None], design, np.arange(len(ranks))
        worth = np.where(design == NO_TRIAL, -np.inf, payoffs[at])
        choice = np.where(design == NO_TRIAL, NO_TRIAL, self.options.index[*at[:2], 1 * bluffs[at]])
        tied = worth >= worth.max(axis=0) - INDIFFERENCE
        counts = tied.sum(axis=0)
        common = math.lcm(*set(counts.tolist()))
        tickets = np.repeat(choice.T[tied.T], np.repeat(common // counts, counts))
        return tickets.reshape(views, positions, -1).swapaxes(0, 1).reshape(positions, -1).tolist()


class Announcement(Strategy):
    """Believes what is announced."""

    _heard: list[Thresholds] | None = None

    def prepare(self, announcements: list[Thresholds], key: np.uint64) -> None:
        if announcements != self._heard:
            self._heard = announcements
            payoffs = [
                [[[self.game.sponsor_payoffs(d, needed, needed)]] * 2 for d, needed in enumerate(a)]
                for a in announcements
            ]
            self.tickets = self._best(np.array(payoffs))


class Record(Strategy):
    """Learns how often each regulator keeps its word, from the decisions that tested it.

    Each sponsor acts on a draw from the beta posterior (Thompson sampling), so some call a bluff
    for as long as that might pay.
    """

    VIEWS = 16  # draws from the posterior in each round

    def __init__(self, game: Game, options: Options, groups: Ints) -> None:
        super().__init__(game, options, groups)
        self.kept, self.broken = np.ones((2, options.shape[0], 1))
        self._heard: list[Thresholds] | None = None

    def prepare(self, announcements: list[Thresholds], key: np.uint64) -> None:
        if announcements != self._heard:
            self._heard = announcements
            self._if_kept, self._if_broken = self._payoffs(announcements)
        draws = uniforms(key, np.arange(len(self.kept) * self.VIEWS)).reshape(-1, self.VIEWS)
        keeps_word = scipy.special.betaincinv(self.kept, self.broken, draws)[:, None, None, :, None]
        self.tickets = self._best(self._if_broken + keeps_word * (self._if_kept - self._if_broken))

    def _payoffs(self, announcements: list[Thresholds]) -> Floats:
        """By [word kept or broken][regulator][design][calls bluff][one view][position]."""
        pw, payoffs = self.game.scenario.stakes.pw, []
        for regulator, design, calls_bluff in self.options.listed:
            announced = announcements[regulator][design]
            goal = pw if calls_bluff else announced
            payoffs.append([self.game.sponsor_payoffs(design, goal, to) for to in (announced, pw)])
        return np.array(payoffs).swapaxes(0, 1).reshape(2, *self.options.shape, 1, -1)

    def learn(self, round: Round) -> None:
        pw = self.game.scenario.stakes.pw
        for batch in round.batches:
            announced = round.announcements[batch.regulator][batch.plan.design]
            if announced != pw:
                self.kept[batch.regulator] += np.count_nonzero(batch.approved != batch.reaches(pw))
                broken = batch.approved != batch.reaches(announced)
                self.broken[batch.regulator] += np.count_nonzero(broken)


class Peers(Strategy):
    """Copies what has lately paid best for sponsors of its kind, and now and then tries another.

    It knows no statistics: it values each choice by the approvals and patients that it brought.
    """

    MEMORY = 0.98  # the weight that a round's experience keeps in the next round
    CARRIES_ON, COPIES, EXPLORES = 80, 19, 1  # in a hundred rounds

    def __init__(self, game: Game, options: Options, groups: Ints) -> None:
        super().__init__(game, options, groups)
        sponsors = game.scenario.sponsors
        kinds, self._kind_of = np.unique([each.kind for each in sponsors], return_inverse=True)
        self._payoffs = np.array([each.net_payoff(game.scenario.stakes) for each in sponsors])
        self._drugs = np.zeros((len(kinds), len(options.listed)))
        self._events = np.zeros((*self._drugs.shape, self._payoffs.shape[1]))

    def prepare(self, announcements: list[Thresholds], key: np.uint64) -> None:
        self.tickets = [
            self._tickets(group, ranks[ranks >= 0])
            for group, ranks in zip(self.game.groups, self.game.ranks, strict=True)
        ]

    def _tickets(self, group: int, designs: Ints) -> list[int]:
        kind, menu = self._kind_of[group], self.options.index[:, designs, 0].ravel()
        tried = self._drugs[kind, menu]
        if not self._drugs.any():
            return menu.tolist()
        worth = self._events[kind, menu] @ self._payoffs[group] / tried.clip(1e-300)
        best = int(menu[worth.argmax()]) if worth.max() >= 0 else NO_TRIAL
        settled = [CARRY_ON] * self.CARRIES_ON + [best] * self.COPIES
        return settled * len(menu) + menu.tolist() * self.EXPLORES

    def learn(self, round: Round) -> None:
        tried = round.choices != NO_TRIAL
        cells = (self._kind_of[self.groups] * self._drugs.shape[1] + round.choices)[tried]
        effective, approved = round.intake.effective, round.approved
        # In the order of a Payoff's fields.
        events = approved & effective, approved & ~effective, round.patients, round.attempts
        totals = [np.bincount(cells, each[tried], self._drugs.size) for each in (tried, *events)]
        self._drugs = self.MEMORY * self._drugs + totals[0].reshape(self._drugs.shape)
        self._events = self.MEMORY * self._events + np.transpose(totals[1:]).reshape(
            self._events.shape
        )


STRATEGIES: dict[str, type[Strategy]] = {
    "announcement": Announcement,
    "record": Record,
    "peers": Peers,
}
