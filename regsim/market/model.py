"""The Mesa model. `Market.step` is the order of play."""

from collections.abc import Callable, Iterator

import mesa
import numpy as np

from regsim.game.actions import Plan
from regsim.game.policies import Policies
from regsim.game.response import NO_TRIAL
from regsim.market.agents import ReaderAgent, RegulatorAgent, SponsorAgent
from regsim.market.draws import Draws, Intake
from regsim.market.publication import literature
from regsim.market.rounds import Batch, Options, Round
from regsim.market.strategies import STRATEGIES
from regsim.scenario.policies import Thresholds
from regsim.trials.arrays import Ints
from regsim.trials.randomness import Purpose, stream


class Market(mesa.Model):
    """Plays a scenario round by round, and hands each finished round to `sink`.

    `policy`, if given, replaces the first regulator's.
    """

    def __init__(
        self, policies: Policies, sink: Callable[[Round], None], policy: Thresholds | None = None
    ) -> None:
        self.game, scenario = policies.game, policies.game.scenario
        super().__init__(rng=scenario.seed)
        self.sink, self.draws, self.options = sink, Draws(self.game), Options(self.game)
        groups = self.draws.groups
        ways = np.array([kind.learns_from for kind in scenario.sponsors])[groups]
        self.strategies = {
            name: STRATEGIES[name](self.game, self.options, groups, np.flatnonzero(ways == name))
            for name in np.unique(ways).tolist()
        }
        self.regulators = [
            RegulatorAgent(self, kind, i, (i == 0 and policy) or policies.thresholds(kind.policy))
            for i, kind in enumerate(scenario.regulators)
        ]
        self.sponsors = [
            SponsorAgent(self, scenario.sponsors[group], index)
            for index, group in enumerate(groups.tolist())
        ]
        self.readers = [ReaderAgent(self, kind) for kind in scenario.readers]
        # Mesa 3.3 numbers agents through a global table, which would keep this model alive.
        getattr(mesa.Agent, "_ids", {}).pop(self, None)

        self.choices = np.full(len(groups), NO_TRIAL)
        self.attempts = np.array([kind.attempts for kind in scenario.sponsors])[groups]
        self.hides = np.array([kind.publishes == "last" for kind in scenario.sponsors])[groups]
        self._rules = np.array([actions.rule_of for actions in self.game.actions])

    def step(self) -> None:
        # Regulators announce.
        announcements = [regulator.announce() for regulator in self.regulators]

        # Each sponsor gets a new drug, and chooses a regulator and a design.
        intake = self.draws.intake(self.steps)
        round = Round(self.steps, announcements, intake, self._choices(announcements, intake))

        # Trials run and regulators decide, again for refused sponsors with attempts left.
        attempt, trying = 1, np.flatnonzero(round.choices != NO_TRIAL)
        while len(trying):
            repeat, running = 1, trying
            while len(running):  # a threshold may ask for several wins in a row
                for batch in self._trials(round, running, attempt, repeat):
                    self.regulators[batch.regulator].decide(batch)
                    round.record(batch)
                repeat, running = repeat + 1, running[round.won[running] & ~round.approved[running]]
            trying = trying[~round.approved[trying] & (self.attempts[trying] > attempt)]
            attempt += 1

        # Sponsors publish, and readers read.
        if self.readers:
            published = literature(self.game, round, self.options.design[round.choices], self.hides)
            round.readings = [reader.read(published) for reader in self.readers]

        # Everyone learns from the public record.
        for regulator in self.regulators:
            regulator.learn(round)
        for strategy in self.strategies.values():
            strategy.learn(round)
        for reader in self.readers:
            reader.learn(published, intake.effective[round.attempts > 0])
        self.sink(round)

    def _choices(self, announcements: list[Thresholds], intake: Intake) -> Ints:
        key = stream(self.draws.seed, Purpose.BELIEF, self.steps)
        draws = (self.draws.chances(Purpose.CHOICE, self.steps) * 2**30).astype(np.int64)
        before, self.choices = self.choices, np.empty_like(self.choices)
        for strategy in self.strategies.values():
            own = strategy.sponsors
            self.choices[own] = strategy.choose(announcements, intake, before[own], draws[own], key)
        return self.choices

    def _trials(self, round: Round, running: Ints, attempt: int, repeat: int) -> Iterator[Batch]:
        """Run a trial for each of these sponsors, in a batch for each choice and stopping rule."""
        game, choices = self.game, round.choices[running]
        rules = self._rules[self.options.design[choices], round.intake.sponsor_type[running]]
        codes = rules * len(self.options.listed) + choices
        path = (attempt,) if repeat == 1 else (attempt, repeat)
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            rule, choice = divmod(code, len(self.options.listed))
            regulator, action, calls_bluff = self.options.listed[choice]
            design, size = int(game.design_of[action]), int(game.size_of[action])
            goal = game.pw if calls_bluff else round.announcements[regulator][design]
            sponsors = running[codes == code]
            carried = head_starts = np.zeros(len(sponsors))
            if attempt > 1 and self.regulators[regulator].kind.evidence == "registered":
                carried = round.log_lr[sponsors]
                head_starts = game.actions[design].trials[size].statistic.head_start(carried)
            keys = self.draws.keys(Purpose.PATIENTS, round.number, sponsors, *path)
            yield Batch(
                game, regulator, design, Plan(goal, size, rule), attempt, repeat, sponsors, keys,
                round.intake.effect[sponsors], carried, head_starts,
            )  # fmt: skip
