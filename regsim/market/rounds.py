"""What happens in one round, as columns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from regsim.game.actions import Actions, Plan
from regsim.game.game import Game
from regsim.game.response import NO_TRIAL
from regsim.market.draws import Intake
from regsim.scenario.policies import Thresholds
from regsim.scenario.readers import Reading
from regsim.scenario.regulators import Submissions
from regsim.trials.arrays import Bools, Floats, Ints, Keys
from regsim.trials.statistics.statistic import NO_PATHS, Stops
from regsim.trials.thresholds import ThresholdLike, as_threshold
from regsim.trials.trial import Trial


class Option(NamedTuple):
    """What a sponsor may choose. A *choice* is an option's index, or NO_TRIAL."""

    regulator: int
    action: int
    calls_bluff: bool
    """Whether it stops at P·W, in the hope that the regulator gives way."""


class Options:
    def __init__(self, game: Game) -> None:
        self.shape = len(game.scenario.regulators), len(game.design_of), 2
        self.listed = [Option(r, a, bool(bluff)) for r, a, bluff in np.ndindex(self.shape)]
        self.index = np.arange(len(self.listed)).reshape(self.shape)
        """By [regulator][action][calls bluff]."""
        regulators, actions, _ = np.transpose(self.listed)
        sizes = np.concatenate([each.design.sizes for each in game.actions])
        # NO_TRIAL is -1, so it finds the entry at the end.
        self.regulator = np.append(regulators, NO_TRIAL)
        self.design = np.append(game.design_of[actions], NO_TRIAL)
        self.size = np.append(sizes[actions], 0)


@dataclass(slots=True)
class Batch:
    """The trials of one attempt that share a regulator, a design and a plan."""

    game: Game
    regulator: int
    design: int
    plan: Plan
    attempt: int
    repeat: int
    """From 1: which of the wins in a row that the threshold asks for is at stake."""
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
    won: Bools = field(init=False)
    approved: Bools = field(init=False)
    earlier_trials: Ints = field(init=False)

    def __post_init__(self) -> None:
        self.stops = self._sample(NO_PATHS)
        self.n = self.trial.looks[self.stops.look]
        self.log_lr = self.trial.statistic.log_lr(self.stops.statistic, self.n)

    @property
    def actions(self) -> Actions:
        return self.game.actions[self.design]

    @property
    def trial(self) -> Trial:
        return self.actions.trials[self.plan.size]

    @property
    def stopping_head_starts(self) -> Floats:
        """Earlier evidence counts in every decision, but moves only a stop that follows it."""
        return self.head_starts if self.trial.design.follows_ratio else np.zeros(len(self.keys))

    def _sample(self, paths: Floats) -> Stops:
        actions, plan = self.actions, self.plan
        return self.trial.statistic.leaning(actions.planners[plan.rule].lean).sample(
            actions.boundary(plan, plan.goal), self.game.steps, self.keys, self.effects,
            self.stopping_head_starts, paths,
        )  # fmt: skip

    def totals(self) -> Floats:
        return self.trial.statistic.totals(self.stops.statistic, self.n, self.stops.sd)

    def reaches(self, threshold: ThresholdLike) -> Bools:
        region = self.actions.region(threshold, self.plan.size)
        return self.trial.approves(region, self.stops.look, self.stops.statistic + self.head_starts)

    def earns_approval(self, threshold: ThresholdLike) -> Bools:
        """A win does, if it is the last that the threshold asks for."""
        return self.reaches(threshold) & (self.repeat == as_threshold(threshold).trials)

    def paths(self, most: int) -> Floats:
        """Replay the first `most` trials: the log ratio at each look, and NaN after the stop."""
        trial = self.trial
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
        self.trials = np.zeros(len(choices), np.int64)
        self.patients = np.zeros(len(choices), np.int64)
        self.log_lr = np.zeros(len(choices))
        """The sum over the drug's trials."""
        self.won = np.zeros(len(choices), np.bool_)
        """Whether the drug's latest trial met its threshold."""
        self.approved = np.zeros(len(choices), np.bool_)
        self.readings: list[Reading] = []
        """For each reader, its reading of the drugs that had a trial."""

    def record(self, batch: Batch) -> None:
        self.batches.append(batch)
        batch.earlier_trials = self.trials[batch.sponsors]
        self.attempts[batch.sponsors] = batch.attempt
        self.trials[batch.sponsors] = batch.earlier_trials + 1
        self.patients[batch.sponsors] += batch.n
        self.log_lr[batch.sponsors] += batch.log_lr
        self.won[batch.sponsors] = batch.won
        self.approved[batch.sponsors] = batch.approved

    def submissions(self, regulator: int) -> list[Submissions]:
        return [
            Submissions(
                batch.design, batch.trial.design.size, batch.n, batch.stops.statistic, batch.log_lr,
                batch.approved,
            )
            for batch in self.batches
            if batch.regulator == regulator
        ]  # fmt: skip
