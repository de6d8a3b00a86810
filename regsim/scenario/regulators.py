"""Kinds of regulator. A kind is frozen, so its agent holds what it learns, as a memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from regsim.scenario.policies import Policy, Thresholds
from regsim.trials.arrays import Bools, Floats, Ints
from regsim.trials.randomness import normal, uniform
from regsim.trials.schema import Chance, Kind, Text
from regsim.trials.thresholds import ThresholdLike
from regsim.trials.trial import Trial


class Submissions(NamedTuple):
    """Trials of one design and planned size that a regulator saw in a round."""

    design: int
    size: int
    n: Ints
    statistic: Floats
    log_lr: Floats
    approved: Bools


class Knowledge(Protocol):
    """What a regulator can work out about the game."""

    @property
    def pw(self) -> float: ...

    @property
    def trials(self) -> Sequence[Trial]:
        """Each design, at its largest size."""

    def worth_in_advance(self, design: int, threshold: ThresholdLike, size: int) -> float:
        """Its expected utility from one trial that aims for `threshold`."""

    def worth_in_hindsight(self, submissions: Submissions) -> float:
        """Its expected utility from finished trials, given their evidence."""


class Regulator(Kind):
    """Announces a threshold for each design, and approves the trials that reach it."""

    default_kind: ClassVar[str] = "committed"

    name: Text = ""
    policy: Policy = "naive"
    keeps_word: Chance = 1.0
    """The chance that it applies its announcement to a submission, and not P·W."""
    evidence: Literal["submitted", "registered"] = "submitted"
    """Whether it judges the one trial shown, or the product over all of a drug's trials."""

    def memory(self, game: Knowledge, start: Thresholds) -> Any:
        """What it knows before the first round, when `policy` amounts to `start`."""
        return start

    def announce(self, memory: Any, key: np.uint64) -> Thresholds:
        """This round's thresholds. `key` is a source of random draws."""
        return memory

    def learn(self, memory: Any, submissions: list[Submissions]) -> None:
        """Update the memory at the end of a round."""


class Committed(Regulator):
    """Announces its policy in every round."""


@dataclass
class _Climb:
    game: Knowledge
    best: Thresholds
    announced: Thresholds
    best_worth: float = 0.0
    rounds_at_best: int = 0
    rounds: int = 0
    rounds_on_trial: int = 0
    trial_worth: float = 0.0


class Learning(Regulator):
    """Tries other announcements, ever more rarely, and keeps one that attracts better trials.

    It knows what a trial of each design is worth at each threshold. What it has to find out is
    which trials an announcement brings in. An alternative that looks better is kept on trial for
    a few rounds before it is adopted, so that one lucky round does not decide.
    """

    probation: ClassVar[int] = 4
    patience: ClassVar[int] = 300
    """After this many rounds it explores half as often as at first."""

    def memory(self, game: Knowledge, start: Thresholds) -> _Climb:
        return _Climb(game, start, start)

    def announce(self, memory: _Climb, key: np.uint64) -> Thresholds:
        curiosity = 0.8 / (1 + (memory.rounds / self.patience) ** 2)
        if memory.rounds_on_trial == 0:
            explores = memory.rounds_at_best > 0 and uniform(key, 0) < curiosity
            memory.announced = self._neighbour(memory, key) if explores else memory.best
        return memory.announced

    def _neighbour(self, memory: _Climb, key: np.uint64) -> Thresholds:
        """Move some designs' ratios by one random factor, to two significant digits."""
        designs, pw = len(memory.best), memory.game.pw
        stride = 3 * 0.1 ** uniform(key, 1)
        factor = math.exp(stride * normal(key, 2))
        chosen, together = int(uniform(key, 3) * designs), uniform(key, 4) < 0.25
        afresh = uniform(key, 5) < 0.15  # a way back from a ratio that no sponsor goes near
        thresholds = list(memory.best)
        for design in range(designs) if together else [chosen]:
            ratio = thresholds[design]
            if afresh or not (isinstance(ratio, float) and 1e-100 < ratio < 1e100):
                ratio = pw
            thresholds[design] = float(f"{ratio * factor:.2g}")
        return tuple(thresholds)

    def learn(self, memory: _Climb, submissions: list[Submissions]) -> None:
        worth = self._worth(memory, submissions)
        memory.rounds += 1
        if memory.announced == memory.best:
            memory.rounds_at_best += 1
            memory.best_worth += (worth - memory.best_worth) / min(memory.rounds_at_best, 20)
            return
        memory.rounds_on_trial += 1
        memory.trial_worth += (worth - memory.trial_worth) / memory.rounds_on_trial
        if memory.trial_worth <= memory.best_worth + 1e-12:
            memory.rounds_on_trial = 0
        elif memory.rounds_on_trial == self.probation:
            memory.best, memory.best_worth = memory.announced, memory.trial_worth
            memory.rounds_at_best, memory.rounds_on_trial = self.probation, 0

    def _worth(self, memory: _Climb, submissions: list[Submissions]) -> float:
        """The expected utility of a round's submissions."""
        game, total = memory.game, 0.0
        for trials in submissions:
            if game.trials[trials.design].design.personal:
                # Only the sponsor knows such a rule, so value each trial by its evidence.
                total += game.worth_in_hindsight(trials)
            else:
                announced = memory.announced[trials.design]
                worth = game.worth_in_advance(trials.design, announced, trials.size)
                total += worth * len(trials.n)
        return total
