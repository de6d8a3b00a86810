"""What happens in one round, as columns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regsim.game.actions import Actions, Plan
from regsim.game.game import Game
from regsim.game.response import NO_TRIAL
from regsim.market.cast import Options
from regsim.market.draws import Intake
from regsim.market.seats import Seats
from regsim.scenario.offers import DrugOutcome
from regsim.scenario.policies import Thresholds
from regsim.scenario.readers import Reading
from regsim.scenario.regulators import Submissions
from regsim.scenario.stakes import Payoff
from regsim.trials.arrays import Bools, Floats, Ints, Keys
from regsim.trials.statistics.statistic import NO_PATHS, Stops
from regsim.trials.thresholds import ThresholdLike, as_threshold
from regsim.trials.trial import Trial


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
    """Rows of the round's seats."""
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

    def ratios_needed(self, threshold: ThresholdLike) -> Floats:
        """The ratio that a threshold amounts to, where each trial stopped."""
        region = self.actions.region(threshold, self.plan.size)
        return self.trial.ratios_needed(threshold, region)[self.stops.look]

    def submissions(self) -> Submissions:
        size, statistic = self.trial.design.size, self.stops.statistic
        return Submissions(self.design, size, self.n, statistic, self.log_lr, self.approved)

    def paths(self, most: int) -> Floats:
        """Replay the first `most` trials: the log ratio at each look, and NaN after the stop."""
        trial = self.trial
        paths = np.full((min(most, len(self.keys)), len(trial.looks)), np.nan)
        self._sample(paths)
        seen = np.nonzero(~np.isnan(paths))
        paths[seen] = trial.statistic.log_lr(paths[seen], trial.looks[seen[1]])
        return paths


class Census(NamedTuple):
    """By group, at the end of a round."""

    firms: Ints
    entries: Ints
    closures: Ints
    capital: Floats


class Round:
    """A round's record. Its arrays have an entry for each seat, and so for each drug."""

    census: Census

    def __init__(
        self, number: int, first_drug: int, game: Game, options: Options, seats: Seats,
        announcements: dict[int, Thresholds], intake: Intake, choices: Ints,
    ) -> None:  # fmt: skip
        self.number, self.first_drug, self.game, self.options = number, first_drug, game, options
        self.seats, self.intake, self.choices = seats, intake, choices
        self.announcements = announcements
        """By the index of each regulator that played."""
        self.batches: list[Batch] = []
        self.attempts = np.zeros(len(choices), np.int64)
        self.trials = np.zeros(len(choices), np.int64)
        self.patients = np.zeros(len(choices), np.int64)
        self.log_lr = np.zeros(len(choices))
        """The sum over the drug's trials."""
        self.won = np.zeros(len(choices), np.bool_)
        """Whether the drug's latest trial met its threshold."""
        self.approved = np.zeros(len(choices), np.bool_)
        self.tested: Ints = np.flatnonzero(choices != NO_TRIAL)
        self.readings: dict[int, Reading] = {}
        """By the index of each reader, its reading of the drugs that were `tested`."""

    def record(self, batch: Batch) -> None:
        self.batches.append(batch)
        batch.earlier_trials = self.trials[batch.sponsors]
        self.attempts[batch.sponsors] = batch.attempt
        self.trials[batch.sponsors] = batch.earlier_trials + 1
        self.patients[batch.sponsors] += batch.n
        self.log_lr[batch.sponsors] += batch.log_lr
        self.won[batch.sponsors] = batch.won
        self.approved[batch.sponsors] = batch.approved

    # What follows holds once the readers have read.

    @cached_property
    def sold(self) -> Floats | Bools:
        """The share of its revenue that each drug earns."""
        if self.game.scenario.market.sales == "approval":
            return self.approved
        convinced = np.zeros(len(self.choices))
        for reading in self.readings.values():
            convinced[self.tested] += reading.convinced
        return self.approved * convinced / max(len(self.readings), 1)

    @cached_property
    def sales(self) -> Floats:
        return self.sold * self.intake.revenue

    @cached_property
    def cost(self) -> Floats:
        return self.seats.patient_cost * self.patients + self.seats.trial_cost * self.trials

    def worth(self, payoff: Payoff, rows: Ints) -> Floats:
        """What some drugs were worth to a sponsor. An approval counts as far as the drug sells."""
        effective, magnitude = self.intake.effective[rows], self.intake.magnitude[rows]
        return payoff.of(
            self.sold[rows], effective, magnitude, self.patients[rows], self.trials[rows]
        )

    def outcomes(self, rows: Ints) -> list[DrugOutcome]:
        """What these seats' sponsors get to know."""
        return list(map(DrugOutcome, *(column[rows].tolist() for column in self._outcome_columns)))

    def outcome(self, row: int) -> DrugOutcome:
        return DrugOutcome._make(column.item(row) for column in self._outcome_columns)

    @cached_property
    def _outcome_columns(self) -> tuple[np.ndarray, ...]:
        scenario, options, choices = self.game.scenario, self.options, self.choices
        payoffs = np.empty(len(choices))
        for kind, rows in zip(self.seats.kinds, self.seats.members, strict=True):
            payoff = kind.net_payoff(scenario.stakes, self.intake.revenue[rows])
            payoffs[rows] = self.worth(payoff, rows)
        regulators = [regulator.name for regulator in scenario.regulators]
        return (
            np.broadcast_to(self.number, len(choices)),
            np.array([*regulators, None])[options.regulator[choices]],
            np.array([*self.game.names, None])[options.design[choices]],
            options.size[choices],
            self.trials,
            self.patients,
            self.approved,
            np.where(choices == NO_TRIAL, np.array(None), self.intake.effective),
            self.intake.revenue,
            self.sales,
            self.cost,
            payoffs,
        )
