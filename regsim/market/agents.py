"""The players. Each holds its own state and acts by its kind."""

import mesa

from regsim.game.response import NO_TRIAL
from regsim.market.rounds import Batch, Round
from regsim.scenario.policies import Thresholds
from regsim.scenario.readers import Literature, Reader, Reading
from regsim.scenario.regulators import Regulator
from regsim.scenario.sponsors import Sponsor
from regsim.trials.arrays import Bools
from regsim.trials.randomness import Purpose, stream


class RegulatorAgent(mesa.Agent):
    def __init__(self, model: mesa.Model, kind: Regulator, index: int, start: Thresholds) -> None:
        super().__init__(model)
        self.kind, self.index = kind, index
        self.adopt(start)

    def adopt(self, policy: Thresholds) -> None:
        """Start afresh from `policy`, from the next round on."""
        self.memory, self.announced = self.kind.memory(self.model.game, policy), policy

    def announce(self) -> Thresholds:
        key = stream(self.model.draws.seed, Purpose.EXPLORATION, self.model.steps, self.index)
        self.announced = self.kind.announce(self.memory, key)
        return self.announced

    def decide(self, batch: Batch) -> None:
        """Apply the announcement, or on giving way P·W, which is best once the data are in."""
        pw, announced = self.model.game.pw, self.announced[batch.design]
        batch.won, batch.approved = batch.reaches(announced), batch.earns_approval(announced)
        region = batch.actions.region(announced, batch.plan.size)
        batch.threshold = batch.trial.ratios_needed(announced, region)[batch.stops.look]
        if self.kind.keeps_word < 1:
            draws = self.model.draws
            chances = draws.chances(Purpose.WORD, self.model.steps, batch.sponsors, batch.attempt)
            gives_way = chances >= self.kind.keeps_word
            batch.won[gives_way] = batch.approved[gives_way] = batch.reaches(pw)[gives_way]
            batch.threshold[gives_way] = pw

    def learn(self, round: Round) -> None:
        self.kind.learn(self.memory, round.submissions(self.index))


class SponsorAgent(mesa.Agent):
    def __init__(self, model: mesa.Model, kind: Sponsor, index: int) -> None:
        super().__init__(model)
        self.kind, self.index = kind, index

    @property
    def choice(self) -> int:
        """Its latest, as an index into the market's options."""
        return self.model.choices[self.index] if self.model.steps else NO_TRIAL


class ReaderAgent(mesa.Agent):
    def __init__(self, model: mesa.Model, kind: Reader) -> None:
        super().__init__(model)
        self.kind, scenario = kind, model.game.scenario
        attempts = max(sponsor.attempts for sponsor in scenario.sponsors)
        self.memory = kind.memory(len(scenario.designs), attempts)

    def read(self, literature: Literature) -> Reading:
        return self.kind.read(literature, self.model.game.scenario.stakes, self.memory)

    def learn(self, literature: Literature, effective: Bools) -> None:
        self.kind.learn(literature, effective, self.memory)
