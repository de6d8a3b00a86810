"""The Mesa model. `MarketModel.step` is the order of play."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import mesa
import numpy as np

from regsim.game.actions import Plan
from regsim.game.game import Game
from regsim.game.policies import Policies
from regsim.game.response import NO_TRIAL
from regsim.game.signals import Place
from regsim.market.batches import Batch
from regsim.market.cast import Cast
from regsim.market.draws import ChoiceDraws, Intake
from regsim.market.firms import census, close_and_replace
from regsim.market.offering import Applicants, Terms
from regsim.market.publication import literature
from regsim.market.readers import ReaderAgent
from regsim.market.regulators import RegulatorAgent
from regsim.market.roster import Roster
from regsim.market.rounds import Round
from regsim.market.sponsors import SponsorAgent, ask
from regsim.market.valuations import VALUATIONS, Valuation
from regsim.scenario.learning import Source
from regsim.scenario.policies import Policy, Thresholds
from regsim.scenario.readers import Literature
from regsim.trials.arrays import Ints
from regsim.trials.randomness import Purpose


class MarketModel(mesa.Model):
    """Plays a scenario round by round. `policy`, if given, replaces the first regulator's."""

    keeps_rounds = False
    """Whether `rounds` holds every finished round, and not just the latest."""

    def __init__(self, policies: Policies, policy: Policy | Thresholds | None = None) -> None:
        scenario = policies.game.scenario
        super().__init__(rng=scenario.seed)
        self.policies, self.cast = policies, Cast(policies.game, SponsorAgent)
        self.rounds: list[Round] = []
        self._next_id = 0
        self.changed_agents: list[mesa.Agent] = []
        """The agents that have come, closed or changed since the roster was drawn up."""
        self._roster = Roster(self.agents, self.cast.groups, [])
        with no_garbage_collection():
            for group in self.cast.groups:
                for _ in range(group.kind.count):
                    SponsorAgent(self, group.kind)
            for index, regulator in enumerate(scenario.regulators):
                RegulatorAgent(self, regulator, index)
            for index, reader in enumerate(scenario.readers):
                ReaderAgent(self, reader, index)
        self._begin(policy)

    def _begin(self, policy: Policy | Thresholds | None) -> None:
        self.steps = self.drugs = 0
        self.rounds.clear()
        self._valuations: dict[Source, Valuation] = {}
        self._terms: Terms | None = None
        self._counted = self.roster.seats
        if policy is not None:
            self.regulators[0].adopt(policy)

    def step(self) -> None:
        # A round that an agent's error cut short is played again.
        self.steps = self.rounds[-1].number + 1 if self.rounds else 1
        roster = self.roster
        self.cast.update()

        # Regulators announce.
        regulators = {regulator.index: regulator for regulator in roster.regulators}
        announcements = {index: each.open_round() for index, each in regulators.items()}
        terms = self._terms_of(announcements, roster)

        # Each sponsor gets a new drug, and chooses a regulator, a design and a size.
        intake, place = self.cast.draws.intake(self.steps, roster.seats)
        choices = self._choices(roster, intake, place)
        round = Round(self.steps, self.drugs, terms, roster.seats, intake, choices)

        # Trials run, and regulators decide.
        self._run_trials(round, regulators)

        # Sponsors publish, and readers read.
        published = None
        if roster.readers:
            published = literature(round)
            round.readings = {r.index: r.read_round(published, round) for r in roster.readers}

        # Sponsors pay for their trials, and approved drugs sell.
        self._settle(roster, round)

        # Everyone learns. Then firms close and others enter, even if someone's learning failed.
        try:
            self._learn(roster, round, published)
        finally:
            self._turn_over(round)

    def _choices(self, roster: Roster, intake: Intake, place: Place | None) -> Ints:
        self.choice_draws = ChoiceDraws(self.cast.draws, self.steps, roster.seats.keys)
        choices = np.full(len(roster.seats), NO_TRIAL)
        for source, (rows, sponsors) in roster.by_source.items():
            own_place = place and Place(place.rows[rows], place.weights[rows])
            draws = partial(self.choice_draws.of, rows)
            applicants = Applicants(intake.sponsor_type[rows], own_place, draws)
            offers, choices[rows] = self._valuations[source].deal(self.steps, applicants)
            if others := ask(sponsors, offers):
                choices[roster.seats.keys.searchsorted(list(others))] = list(others.values())
        return choices

    def _terms_of(self, announcements: dict[int, Thresholds], roster: Roster) -> Terms:
        """Offers are valued again only if the announcements or the kinds of player are new."""
        terms = self._terms
        if terms is None or terms.game is not self.game or terms.announcements != announcements:
            self._terms = terms = Terms(self.game, self.cast.options, announcements)
            for source in roster.by_source:
                self._valuations.setdefault(source, VALUATIONS[source]()).hear(terms)
        return terms

    def _run_trials(self, round: Round, regulators: dict[int, RegulatorAgent]) -> None:
        """A threshold may ask for several wins in a row, and a refused sponsor may try again."""
        running, attempt, repeat = round.tested, 1, 1
        while len(running):
            halfway = []
            for batch in self._batches(round, running, attempt, repeat):
                regulators[batch.regulator].judge(batch, round)
                round.record(batch)
                if not batch.is_last:
                    halfway += batch.sponsors[batch.won & ~batch.approved].tolist()
            if halfway:
                running, repeat = np.array(halfway), repeat + 1
            else:
                may_retry = (round.seats.attempts > attempt) & ~round.approved
                running, attempt, repeat = round.tested[may_retry[round.tested]], attempt + 1, 1

    def _batches(self, round: Round, running: Ints, attempt: int, repeat: int) -> Iterator[Batch]:
        """Run a trial for each of these sponsors, in a batch for each choice and stopping rule."""
        game, options, choices = round.game, round.options, round.choices[running]
        codes = options.rules[options.design[choices], round.intake.sponsor_type[running]]
        codes = codes * len(options.listed) + choices
        path = (attempt,) if repeat == 1 else (attempt, repeat)
        keys = self.cast.draws.keys(Purpose.PATIENTS, round.number, round.seats.keys, *path)
        for code in np.bincount(codes).nonzero()[0].tolist():
            rule, choice = divmod(code, len(options.listed))
            regulator, design, size, calls_bluff = options.listed[choice]
            announced = round.announcements[regulator][design]
            plan = Plan(game.pw if calls_bluff else announced, size, rule)
            rows = running[codes == code]
            carried = head_starts = np.zeros(len(rows))
            if attempt > 1 and game.scenario.regulators[regulator].evidence == "registered":
                carried = round.registered[rows]
                head_starts = game.actions[design].trials[size].statistic.head_start(carried)
            yield Batch(
                round.terms, regulator, design, announced, plan, attempt, repeat, rows, keys[rows],
                round.intake.effect[rows], carried, head_starts,
            )  # fmt: skip

    def _settle(self, roster: Roster, round: Round) -> None:
        round.settle()
        if roster.funded.sponsors:
            profits = (round.sales - round.cost)[roster.funded.rows]
            for sponsor, profit in zip(roster.funded.sponsors, profits.tolist(), strict=True):
                sponsor.book(profit)
        self.drugs += len(round.seats)
        if not self.keeps_rounds:
            self.rounds.clear()
        self.rounds.append(round)

    def _learn(self, roster: Roster, round: Round, published: Literature | None) -> None:
        for regulator in roster.regulators:
            regulator.close_round(round)
        if published is not None:
            for reader in roster.readers:
                reader.close_round(published, round)
        for valuation in self._valuations.values():
            valuation.learn(round)
        if roster.learning.sponsors:
            outcomes = round.outcomes(roster.learning.rows)
            for sponsor, outcome in zip(roster.learning.sponsors, outcomes, strict=True):
                sponsor.group.learner.learn(sponsor, outcome)
                sponsor.learn(outcome)

    def _turn_over(self, round: Round) -> None:
        turnover = self.game.scenario.market.turnover
        roster = self.roster
        if turnover is not None or roster.funded.sponsors:
            moved = close_and_replace(roster, turnover, self.cast.draws, round.number)
            self.changed_agents += moved
            roster = self.roster
        round.census, self._counted = census(roster, self._counted), roster.seats

    # Who plays

    @property
    def game(self) -> Game:
        return self.cast.game

    @property
    def roster(self) -> Roster:
        if self.changed_agents:
            self._roster = Roster(self.agents, self.cast.groups, self.changed_agents, self._roster)
            self.changed_agents = []
        if self._roster.agent_count != len(self.agents):  # a user has removed some
            everyone = [*self._roster.firms, *self.agents]
            self._roster = Roster(self.agents, self.cast.groups, everyone)
        return self._roster

    @property
    def sponsors(self) -> list[SponsorAgent]:
        """Those that play, of every subclass, as are `regulators` and `readers`."""
        return self.roster.everyone.sponsors.copy()

    @property
    def regulators(self) -> list[RegulatorAgent]:
        return self.roster.regulators.copy()

    @property
    def readers(self) -> list[ReaderAgent]:
        return self.roster.readers.copy()

    def register_agent(self, agent: mesa.Agent) -> None:
        super().register_agent(agent)
        # Mesa 3.3 counts agents in a global table, which keeps the model alive and is not pickled.
        _MESA_COUNTERS.pop(self, None)
        agent.unique_id = self._next_id
        self._next_id += 1
        self.changed_agents.append(agent)

    def restart(self, policy: Thresholds) -> None:
        """Go back to round 0 with the same agents, which is far quicker than making them again.

        It is for a market in which no firm has come or gone.
        """
        self.steps = 0
        for agent in self.agents:
            agent.start_afresh()
        self._begin(policy)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"policies": self.policies.game}  # they follow from their game

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"policies": Policies(state["policies"])}


_MESA_COUNTERS = getattr(mesa.Agent, "_ids", {})


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Python would search the new agents, or their offers, again and again for garbage."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
