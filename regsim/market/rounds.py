"""What happens in one round, as columns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from regsim.game.choice import NO_TRIAL
from regsim.game.game import Game, Plan
from regsim.market.draws import Intake
from regsim.scenario.readers import Reading
from regsim.scenario.regulators import Submissions, Thresholds
from regsim.trials.arrays import Bools, Floats, Ints, Keys
from regsim.trials.statistics.statistic import NO_PATHS, Stops
from regsim.trials.thresholds import ThresholdLike


class Option(NamedTuple):
    """What a sponsor may choose. A *choice* is an option's index, or NO_TRIAL."""

    regulator: int
    design: int
    calls_bluff: bool
    """Whether it stops at P·W, in the hope that the regulator gives way."""


class Options:
    def __init__(self, game: Game) -> None:
        self.shape = len(game.scenario.regulators), len(game.trials), 2
        self.listed = [Option(r, d, bool(bluff)) for r, d, bluff in np.ndindex(self.shape)]
        # NO_TRIAL is -1, so it finds the entry at the end.
        self.regulator = np.array([option.regulator for option in self.listed] + [NO_TRIAL])
        self.design = np.array([option.design for option in self.listed] + [NO_TRIAL])
        self.index = np.arange(len(self.listed)).reshape(self.shape)
        """By [regulator][design][calls bluff]."""


@dataclass(slots=True)
class Batch:
    """The trials of one attempt that share a regulator and a plan."""

    game: Game
    regulator: int
    plan: Plan
    attempt: int
    sponsors: Ints
    keys: Keys
    effects: Floats
    carried: Floats
    """The log ratio that the regulator carries over from the drug's earlier trials."""
    head_starts: Floats
    """The same, on the scale of the statistic."""

    stops: Stops = field(init=False)
    n: Ints = field(init=False)
    log_lr: Floats = field(init=False)
    threshold: Floats = field(init=False)
    approved: Bools = field(init=False)

    def __post_init__(self) -> None:
        trial = self.game.trials[self.plan.design]
        self.stops = self._sample(NO_PATHS)
        self.n = trial.looks[self.stops.look]
        self.log_lr = trial.statistic.log_lr(self.stops.statistic, self.n)

    @property
    def stopping_head_starts(self) -> Floats:
        """Earlier evidence counts in every decision, but moves only a stop that follows it."""
        follows = self.game.trials[self.plan.design].design.follows_ratio
        return self.head_starts if follows else np.zeros(len(self.keys))

    def _sample(self, paths: Floats) -> Stops:
        game, plan = self.game, self.plan
        return game.trials[plan.design].statistic.leaning(plan.motive.lean).sample(
            game.boundary(plan, plan.goal), game.steps, self.keys, self.effects,
            self.stopping_head_starts, paths,
        )  # fmt: skip

    def reaches(self, threshold: ThresholdLike) -> Bools:
        region = self.game.region(self.plan.design, threshold)
        return self.game.trials[self.plan.design].approves(
            region, self.stops.look, self.stops.statistic + self.head_starts
        )

    def paths(self, most: int) -> Floats:
        """Replay the first `most` trials: the log ratio at each look, and NaN after the stop."""
        trial = self.game.trials[self.plan.design]
        paths = np.full((min(most, len(self.keys)), len(trial.looks)), np.nan)
        self._sample(paths)
        seen = np.nonzero(~np.isnan(paths))
        paths[seen] = trial.statistic.log_lr(paths[seen], trial.looks[seen[1]])
        return paths


class Round:
    """A round's record. Its arrays have an entry for each sponsor, and so for each drug."""

    def __init__(
        self, number: int, announcements: list[Thresholds], intake: Intake, choices: Ints
    ) -> None:
        self.number, self.announcements = number, announcements
        self.intake, self.choices = intake, choices
        self.batches: list[Batch] = []
        self.attempts = np.zeros(len(choices), np.int64)
        self.patients = np.zeros(len(choices), np.int64)
        self.log_lr = np.zeros(len(choices))
        """The sum over the drug's trials."""
        self.approved = np.zeros(len(choices), np.bool_)
        self.readings: list[Reading] = []
        """For each reader, its reading of the drugs that had a trial."""

    def record(self, batch: Batch) -> None:
        self.batches.append(batch)
        self.attempts[batch.sponsors] = batch.attempt
        self.patients[batch.sponsors] += batch.n
        self.log_lr[batch.sponsors] += batch.log_lr
        self.approved[batch.sponsors] = batch.approved

    def submissions(self, regulator: int) -> list[Submissions]:
        return [
            Submissions(batch.plan.design, batch.n, batch.log_lr, batch.approved)
            for batch in self.batches
            if batch.regulator == regulator
        ]
