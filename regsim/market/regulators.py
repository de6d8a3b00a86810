"""The regulator's agent. Its kind judges a batch at a time; a subclass sees trials one by one."""

from typing import Any, NamedTuple

import mesa
import numpy as np

from regsim.errors import InputError
from regsim.market.batches import Batch
from regsim.market.cast import subclass_name
from regsim.market.rounds import Round
from regsim.scenario.policies import Policy, Thresholds
from regsim.scenario.regulators import Committed, Regulator
from regsim.trials.randomness import Purpose


class Submission(NamedTuple):
    """A finished trial, as its regulator sees it."""

    sponsor: int
    """Its agent's `unique_id`."""
    design: str
    size: int
    n: int
    estimate: float
    log_lr: float
    carried_log_lr: float
    threshold: float
    """The likelihood ratio that is applied to it."""
    wins: bool


class RegulatorAgent(mesa.Agent):
    """Plays from the next round. Subclass it with `announce`, `decide` or `learn`."""

    def __init__(
        self, model: mesa.Model, kind: Regulator | dict[str, Any] | None = None,
        index: int | None = None,
    ) -> None:  # fmt: skip
        """`index` is its place among the scenario's regulators, if it is one of them."""
        kind = Regulator.parse(kind or Committed(), "kind")
        name = subclass_name(type(self), RegulatorAgent)
        self.index = model.cast.place("regulators", kind, index, name)
        super().__init__(model)
        self.start_afresh()
        self._checked: tuple[Policy, Thresholds] | None = None

    def announce(self) -> Policy:
        """This round's policy: its name, or a threshold for each design."""
        return self._planned

    def decide(self, submission: Submission) -> bool:
        """Whether a trial wins. One win approves the drug, unless the threshold asks for more."""
        return submission.wins

    def learn(self, submissions: list[Submission]) -> None:
        """Look back on the round's trials."""

    @property
    def kind(self) -> Regulator:
        return self.model.cast.scenario.regulators[self.index]

    @kind.setter
    def kind(self, kind: Regulator | dict[str, Any]) -> None:
        before, kind = self.kind, Regulator.parse(kind, "kind")
        self.model.cast.place("regulators", kind.but(name=kind.name or before.name), self.index)
        if kind.policy != before.policy or type(kind) is not type(before):
            self.start_afresh()

    @property
    def announced(self) -> Thresholds:
        """Its latest thresholds, in the order of the designs."""
        self._adopt_if_needed()
        return self._announced

    def _adopt_if_needed(self) -> None:
        """Its kind's policy is solved only when it is used, since another may replace it first."""
        if not self._has_policy:
            self.adopt(self.model.policies.thresholds(self.kind.policy))

    def adopt(self, policy: Policy | Thresholds) -> None:
        """Start afresh from `policy`, from the next round on."""
        if not isinstance(policy, tuple):
            policy = self._thresholds(policy)
        self._has_policy, self._announced = True, policy
        self._memory = self.kind.memory(self.model.game, policy)

    def _thresholds(self, policy: Policy) -> Thresholds:
        if self._checked is None or self._checked[0] != policy:
            try:
                kind = self.kind.but(policy=policy)
                self.model.cast.scenario.but(regulators=[kind])
            except InputError as error:
                raise InputError(str(error).removeprefix("regulators.0.")) from None
            self._checked = kind.policy, self.model.policies.thresholds(kind.policy)
        return self._checked[1]

    def start_afresh(self) -> None:
        self._has_policy = False

    def open_round(self) -> Thresholds:
        model = self.model
        self._adopt_if_needed()
        key = model.cast.draws.key(Purpose.EXPLORATION, model.steps, self.index)
        thresholds = self.kind.announce(self._memory, key)
        planned = dict(zip(model.game.names, thresholds, strict=True))
        self._planned = planned.copy()  # a subclass may well edit what it gets from `announce`
        policy = self.announce()
        self._announced = thresholds if policy == planned else self._thresholds(policy)
        return self._announced

    def judge(self, batch: Batch, round: Round) -> None:
        """Apply the announcement, or on giving way P·W, which is best once the data are in."""
        batch.won = batch.reaches(batch.announced)
        batch.approved = batch.won & batch.is_last
        if self.kind.keeps_word < 1:
            draws, seats = self.model.cast.draws, round.seats.keys[batch.sponsors]
            chances = draws.chances(Purpose.WORD, round.number, seats, batch.attempt)
            batch.gives_way = where = chances >= self.kind.keeps_word
            batch.won[where] = batch.approved[where] = batch.reaches(round.game.pw)[where]
        if type(self).decide is not RegulatorAgent.decide:
            won = np.array([self._decision(each) for each in _submissions(batch, round)])
            batch.approved = np.where(won == batch.won, batch.approved, won & batch.is_last)
            batch.won = won

    def _decision(self, submission: Submission) -> bool:
        wins = self.decide(submission)
        if not isinstance(wins, bool | np.bool_):
            raise InputError(
                f"{type(self).__name__}.decide: must return True or False, not {wins!r}"
            )
        return bool(wins)

    def close_round(self, round: Round) -> None:
        batches = [batch for batch in round.batches if batch.regulator == self.index]
        if self._has_policy and type(self.kind).learn is not Regulator.learn:
            self.kind.learn(self._memory, [batch.submissions() for batch in batches])
        if type(self).learn is not RegulatorAgent.learn:
            self.learn([each for batch in batches for each in _submissions(batch, round)])


def _submissions(batch: Batch, round: Round) -> list[Submission]:
    design, size = batch.actions.name, batch.trial.design.size
    columns = (
        round.seats.sponsor_ids[batch.sponsors], batch.n, batch.stops.estimate, batch.log_lr,
        batch.carried, batch.threshold, batch.won,
    )  # fmt: skip
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [Submission(sponsor, design, size, *rest) for sponsor, *rest in rows]
