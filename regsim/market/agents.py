"""The players. Each holds its own state and acts by its kind."""

from typing import TYPE_CHECKING

import mesa
import numpy as np

from regsim.game.choice import NO_TRIAL
from regsim.market.rounds import Batch, Round
from regsim.market.strategies import CARRY_ON, Strategy
from regsim.scenario.readers import Literature, Reader, Reading
from regsim.scenario.regulators import Regulator, Thresholds
from regsim.scenario.sponsors import Sponsor
from regsim.trials.arrays import Bools
from regsim.trials.randomness import Purpose, stream

if TYPE_CHECKING:
    from regsim.market.model import Market


class RegulatorAgent(mesa.Agent):
    def __init__(self, model: "Market", kind: Regulator, index: int, start: Thresholds) -> None:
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
        game, announced = self.model.game, self.announced[batch.plan.design]
        batch.approved = batch.reaches(announced)
        batch.threshold = game.ratios_needed(batch.plan.design, announced)[batch.stops.look]
        if self.kind.keeps_word < 1:
            pw, draws = game.scenario.stakes.pw, self.model.draws
            chances = draws.chances(Purpose.WORD, self.model.steps, batch.sponsors, batch.attempt)
            gives_way = chances >= self.kind.keeps_word
            batch.approved = np.where(gives_way, batch.reaches(pw), batch.approved)
            batch.threshold[gives_way] = pw

    def learn(self, round: Round) -> None:
        self.kind.learn(self.memory, round.submissions(self.index))


class SponsorAgent(mesa.Agent):
    __slots__ = ("choice", "kind", "strategy")  # with many sponsors, this spares cache misses

    def __init__(self, model: "Market", kind: Sponsor, strategy: Strategy) -> None:
        super().__init__(model)
        self.kind, self.strategy = kind, strategy
        self.choice = NO_TRIAL

    def choose(self, position: int, luck: int) -> int:
        """Choose a regulator and a design, given what it knows about its new drug."""
        tickets = self.strategy.tickets[position]
        ticket = tickets[luck % len(tickets)]
        if ticket != CARRY_ON:
            self.choice = ticket
        return self.choice


class ReaderAgent(mesa.Agent):
    def __init__(self, model: "Market", kind: Reader) -> None:
        super().__init__(model)
        self.kind, scenario = kind, model.game.scenario
        attempts = max(sponsor.attempts for sponsor in scenario.sponsors)
        self.memory = kind.memory(len(scenario.designs), attempts)

    def read(self, literature: Literature) -> Reading:
        return self.kind.read(literature, self.model.game.scenario.stakes, self.memory)

    def learn(self, literature: Literature, effective: Bools) -> None:
        self.kind.learn(literature, effective, self.memory)
