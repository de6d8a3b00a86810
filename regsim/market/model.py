"""The Mesa model. `Market.step` is the order of play."""

from collections.abc import Callable, Iterator

import mesa
import numpy as np

from regsim.game.choice import NO_TRIAL
from regsim.game.game import Plan
from regsim.game.optimiser import Optimiser
from regsim.market.agents import ReaderAgent, RegulatorAgent, SponsorAgent
from regsim.market.draws import Draws, Intake
from regsim.market.publication import literature
from regsim.market.rounds import Batch, Options, Round
from regsim.market.strategies import STRATEGIES
from regsim.scenario.regulators import Thresholds
from regsim.trials.arrays import Ints
from regsim.trials.randomness import Purpose, stream


class Market(mesa.Model):
    """Plays a scenario round by round, and hands each finished round to `sink`.

    `policy`, if given, replaces the first regulator's.
    """

    def __init__(
        self, optimiser: Optimiser, sink: Callable[[Round], None], policy: Thresholds | None = None
    ) -> None:
        self.game, scenario = optimiser.game, optimiser.game.scenario
        super().__init__(rng=scenario.seed)
        self.sink, self.draws, self.options = sink, Draws(self.game), Options(self.game)
        self.strategies = {
            name: STRATEGIES[name](self.game, self.options, self.draws.groups)
            for name in {kind.learns_from for kind in scenario.sponsors}
        }
        self.regulators = [
            RegulatorAgent(self, kind, i, (i == 0 and policy) or optimiser.thresholds(kind.policy))
            for i, kind in enumerate(scenario.regulators)
        ]
        self.sponsors = [
            SponsorAgent(self, kind, self.strategies[kind.learns_from])
            for kind in scenario.sponsors
            for _ in range(kind.count)
        ]
        self.readers = [ReaderAgent(self, kind) for kind in scenario.readers]
        # Mesa 3.3 numbers agents through a global table, which would keep this model alive.
        getattr(mesa.Agent, "_ids", {}).pop(self, None)

        groups = self.draws.groups
        self.attempts = np.array([kind.attempts for kind in scenario.sponsors])[groups]
        self.hides = np.array([kind.publishes == "last" for kind in scenario.sponsors])[groups]
        # By [design][position], with a last row for NO_TRIAL.
        which = [which for _, which in self.game.motives]
        self._motives = np.array([*which, np.zeros_like(which[0])])

    def step(self) -> None:
        # Regulators announce.
        announcements = [regulator.announce() for regulator in self.regulators]

        # Each sponsor gets a new drug, and chooses a regulator and a design.
        intake = self.draws.intake(self.steps)
        round = Round(self.steps, announcements, intake, self._choices(announcements, intake))

        # Trials run and regulators decide, again for refused sponsors with attempts left.
        attempt, trying = 1, np.flatnonzero(round.choices != NO_TRIAL)
        while len(trying):
            for batch in self._trials(round, trying, attempt):
                self.regulators[batch.regulator].decide(batch)
                round.record(batch)
            trying = trying[~round.approved[trying] & (self.attempts[trying] > attempt)]
            attempt += 1

        # Sponsors publish, and readers read.
        published = literature(round, self.options.design[round.choices], self.hides)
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
        for strategy in self.strategies.values():
            strategy.prepare(announcements, stream(self.draws.seed, Purpose.BELIEF, self.steps))
        luck = (self.draws.chances(Purpose.CHOICE, self.steps) * 2**30).astype(np.int64)
        chosen = map(SponsorAgent.choose, self.sponsors, intake.position.data, luck.data)
        return np.fromiter(chosen, np.int64, len(self.sponsors))

    def _trials(self, round: Round, trying: Ints, attempt: int) -> Iterator[Batch]:
        """Run a trial for each of these sponsors, in one batch for each choice and motive."""
        game, choices = self.game, round.choices[trying]
        motives = self._motives[self.options.design[choices], round.intake.position[trying]]
        codes = motives * len(self.options.listed) + choices
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            motive, choice = divmod(code, len(self.options.listed))
            regulator, design, calls_bluff = self.options.listed[choice]
            announced = round.announcements[regulator][design]
            goal = game.scenario.stakes.pw if calls_bluff else announced
            plan = Plan(design, goal, game.motives[design][0][motive])
            sponsors = trying[codes == code]
            carried = head_starts = np.zeros(len(sponsors))
            if attempt > 1 and self.regulators[regulator].kind.evidence == "registered":
                carried = round.log_lr[sponsors]
                head_starts = game.trials[design].statistic.head_start(carried)
            keys = self.draws.keys(Purpose.PATIENTS, round.number, sponsors, attempt)
            effects = round.intake.effect[sponsors]
            yield Batch(
                game, regulator, plan, attempt, sponsors, keys, effects, carried, head_starts
            )
