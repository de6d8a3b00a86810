"""Where sponsors get their picture of what pays: one class for each value of `learns_from`.

The record is public, so all the sponsors who learn in one way share one summary of it.
"""

from abc import ABC, abstractmethod

import numpy as np
import scipy

from regsim.game.game import Game
from regsim.game.response import INDIFFERENCE, NO_TRIAL, best_actions
from regsim.game.weights import APPROVAL
from regsim.market.draws import Intake
from regsim.market.rounds import Options, Round
from regsim.scenario.policies import Thresholds
from regsim.trials.arrays import Bools, Floats, Ints
from regsim.trials.randomness import uniforms


class Strategy(ABC):
    def __init__(self, game: Game, options: Options, groups: Ints, sponsors: Ints) -> None:
        """`groups` holds every sponsor's group, and `sponsors` those who learn this way."""
        self.game, self.options, self.groups, self.sponsors = game, options, groups, sponsors
        self._heard: list[Thresholds] | None = None

    @abstractmethod
    def choose(
        self, announcements: list[Thresholds], intake: Intake, before: Ints, draws: Ints,
        key: np.uint64,
    ) -> Ints:  # fmt: skip
        """Its sponsors' choices. `before` and `draws` hold each one's last choice and a random
        number, and `key` is a source of draws that they share."""

    def learn(self, round: Round) -> None:  # noqa: B027
        """Update the summary at the end of a round."""

    def _offers(self, announcements: list[Thresholds], word_kept: bool) -> tuple[Floats, Bools]:
        """Payoffs, and whether approval is possible, by [type][regulator][action][calls bluff]."""
        game = self.game
        payoffs = np.empty((game.types.count, *self.options.shape))
        available = np.empty(payoffs.shape, np.bool_)
        for regulator, announcement in enumerate(announcements):
            for design, (actions, announced) in enumerate(
                zip(game.actions, announcement, strict=True)
            ):
                for calls_bluff, goal in enumerate((announced, game.pw)):
                    events = actions.events(goal, announced if word_kept else game.pw)
                    first = game.design_of.searchsorted(design)
                    cell = np.s_[:, regulator, first : first + len(actions.trials), calls_bluff]
                    payoffs[cell] = actions.expected(game.sponsor_weights, events)
                    available[cell] = actions.available(events)
        return payoffs, available

    def _best(self, payoffs: Floats, available: Bools, intake: Intake, draws: Ints) -> Ints:
        """Each sponsor takes a view at random, and its best option in it. Regulators who tie share.

        `payoffs` is by [view][type][regulator][action][calls bluff], and `available` has no views.
        """
        types, rows = self.game.types, intake.sponsor_type[self.sponsors]
        groups = types.group
        if len(types.panels):  # each sponsor has a signal, and so a row, of its own
            neighbours, weights = (
                intake.place.rows[self.sponsors],
                intake.place.weights[self.sponsors],
            )
            payoffs = np.einsum("vsn...,sn->vs...", payoffs[:, neighbours], weights)
            available, groups, rows = available[rows], groups[rows], np.arange(len(rows))
        choices, tied = self._best_at_each_regulator(payoffs, available, groups)
        counts = tied.sum(axis=2)
        if counts.max() == 1:
            return choices[tied].reshape(counts.shape)[draws % len(payoffs), rows]
        places = min(np.lcm.reduce(np.unique(counts)), 2**20)
        view, place = np.divmod(draws % (len(payoffs) * places), places)
        order = np.argsort(~tied, axis=2, kind="stable")
        return choices[view, rows, order[view, rows, place * counts[view, rows] // places]]

    def _best_at_each_regulator(
        self, payoffs: Floats, available: Bools, groups: Ints
    ) -> tuple[Ints, Bools]:
        """By [view][row][regulator]: the best option there, and whether it is best of all."""
        payoffs = np.where(available, payoffs, -np.inf)
        bluffs = payoffs[..., 1] > payoffs[..., 0] + INDIFFERENCE
        payoffs = np.where(bluffs, payoffs[..., 1], payoffs[..., 0])
        shape, flat = payoffs.shape[:3], payoffs.reshape(-1, payoffs.shape[3])
        groups = np.broadcast_to(groups[:, None], shape).ravel()
        action = best_actions(flat, flat > -np.inf, self.game.menus, groups).reshape(shape)
        view, row, regulator = np.ogrid[: shape[0], : shape[1], : shape[2]]
        taken = view, row, regulator, action
        worth = np.where(action == NO_TRIAL, -np.inf, payoffs[taken])
        option = self.options.index[regulator, action, bluffs[taken].astype(int)]
        tied = worth >= worth.max(axis=2, keepdims=True) - INDIFFERENCE
        return np.where(action == NO_TRIAL, NO_TRIAL, option), tied


class Announcement(Strategy):
    """Believes what is announced."""

    def choose(
        self, announcements: list[Thresholds], intake: Intake, before: Ints, draws: Ints,
        key: np.uint64,
    ) -> Ints:  # fmt: skip
        if announcements != self._heard:
            self._heard = announcements
            self._payoffs, self._available = self._offers(announcements, word_kept=True)
            self._available[..., 1] = False
        return self._best(self._payoffs[None], self._available, intake, draws)


class Record(Strategy):
    """Learns how often each regulator keeps its word, from the decisions that tested it.

    Each sponsor acts on a draw from the beta posterior (Thompson sampling), so some call a bluff
    for as long as that might pay.
    """

    VIEWS = 16  # draws from the posterior in each round

    def __init__(self, game: Game, options: Options, groups: Ints, sponsors: Ints) -> None:
        super().__init__(game, options, groups, sponsors)
        self.kept, self.broken = np.ones((2, options.shape[0], 1))

    def choose(
        self, announcements: list[Thresholds], intake: Intake, before: Ints, draws: Ints,
        key: np.uint64,
    ) -> Ints:  # fmt: skip
        if announcements != self._heard:
            self._heard = announcements
            self._if_kept, available_if_kept = self._offers(announcements, word_kept=True)
            self._if_broken, available_if_broken = self._offers(announcements, word_kept=False)
            self._available = available_if_kept | available_if_broken
        chances = uniforms(key, np.arange(len(self.kept) * self.VIEWS)).reshape(-1, self.VIEWS)
        keeps_word = scipy.special.betaincinv(self.kept, self.broken, chances).T
        lost_if_kept = self._if_kept - self._if_broken
        payoffs = self._if_broken + keeps_word[:, None, :, None, None] * lost_if_kept
        return self._best(payoffs, self._available, intake, draws)

    def learn(self, round: Round) -> None:
        for batch in round.batches:
            announced = round.announcements[batch.regulator][batch.design]
            if announced != self.game.pw and batch.repeat == 1:
                if_kept, if_broken = batch.earns_approval(announced), batch.reaches(self.game.pw)
                self.kept[batch.regulator] += np.count_nonzero(batch.approved != if_broken)
                self.broken[batch.regulator] += np.count_nonzero(batch.approved != if_kept)


class Peers(Strategy):
    """Copies what has lately paid best for sponsors of its kind, and now and then tries another.

    It knows no statistics: it values each choice by the approvals and patients that it brought.
    """

    MEMORY = 0.98  # the weight that a round's experience keeps in the next round
    CARRIES_ON, COPIES = 80, 19  # in a hundred rounds; in the last one it explores

    def __init__(self, game: Game, options: Options, groups: Ints, sponsors: Ints) -> None:
        super().__init__(game, options, groups, sponsors)
        kinds = [each.kind for each in game.scenario.sponsors]
        _, self._kind_of = np.unique(kinds, return_inverse=True)
        self._drugs = np.zeros((self._kind_of.max() + 1, len(options.listed)))
        self._earned = np.zeros((len(game.types.cohorts), len(options.listed)))
        """By cohort, what its kind's drugs would have paid a sponsor of that cohort."""

    def choose(
        self, announcements: list[Thresholds], intake: Intake, before: Ints, draws: Ints,
        key: np.uint64,
    ) -> Ints:  # fmt: skip
        game = self.game
        if announcements != self._heard:
            self._heard, self._can_win = announcements, self._approvable(announcements)
        choices, cohorts = before.copy(), game.types.cohort[intake.sponsor_type[self.sponsors]]
        for index in np.unique(cohorts).tolist():
            group, members = game.types.cohorts[index].group, cohorts == index
            actions = game.menus[group][game.menus[group] >= 0]
            menu = self.options.index[:, actions, 0].ravel()
            menu = menu[self._can_win[menu]]
            choices[members] = self._from_menu(index, menu, before[members], draws[members])
        return choices

    def _approvable(self, announcements: list[Thresholds]) -> Bools:
        """By option. A ban is plain to anyone, unless the regulator is known to give way."""
        game, found = self.game, []
        for regulator, action, _ in self.options.listed:
            design, size = game.design_of[action], game.size_of[action]
            announced = announcements[regulator][design]
            gives_way = game.scenario.regulators[regulator].keeps_word < 1
            events = [game.actions[design].events(announced, announced)]
            if gives_way:
                events.append(game.actions[design].events(announced, game.pw))
            found.append(max(each[:, size, APPROVAL].max() for each in events) > INDIFFERENCE)
        return np.array(found)

    def _from_menu(self, cohort: int, menu: Ints, before: Ints, draws: Ints) -> Ints:
        if not len(menu):
            return np.full(len(draws), NO_TRIAL)
        if not self._drugs.any():
            return menu[draws % len(menu)]
        tried = self._drugs[self._kind_of[self.game.types.cohorts[cohort].group], menu]
        worth = self._earned[cohort, menu] / tried.clip(1e-300)
        best = menu[worth.argmax()] if worth.max() >= 0 else NO_TRIAL
        settled = self.CARRIES_ON + self.COPIES
        draws = draws % (100 * len(menu))
        explores = draws >= settled * len(menu)
        still_open = np.isin(before, [*menu, NO_TRIAL])
        carries_on = still_open & (draws % settled < self.CARRIES_ON)
        return np.where(explores, menu[draws % len(menu)], np.where(carries_on, before, best))

    def learn(self, round: Round) -> None:
        types, intake, options = self.game.types, round.intake, len(self.options.listed)
        self._drugs *= self.MEMORY
        self._earned *= self.MEMORY
        kinds = np.where(round.choices == NO_TRIAL, -1, self._kind_of[self.groups])
        for kind, drugs in enumerate(self._drugs):
            drugs += np.bincount(round.choices[kinds == kind], minlength=options)
        for cohort, earned in zip(types.cohorts, self._earned, strict=True):
            if cohort.sponsor.learns_from == "peers":
                alike = kinds == self._kind_of[cohort.group]
                payoffs = types.net_payoff(cohort).of(
                    round.approved, intake.effective, intake.magnitude, round.patients, round.trials
                )
                earned += np.bincount(round.choices[alike], payoffs[alike], options)


STRATEGIES: dict[str, type[Strategy]] = {
    "announcement": Announcement,
    "record": Record,
    "peers": Peers,
}
