"""What happens in one round, as columns."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from regsim.game.response import NO_TRIAL
from regsim.market.batches import Batch
from regsim.market.draws import Intake
from regsim.market.offering import Terms
from regsim.market.seats import Seats
from regsim.scenario.offers import DrugOutcome
from regsim.scenario.readers import Reading
from regsim.scenario.stakes import Payoff
from regsim.trials.arrays import Bools, Floats, Ints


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
        self, number: int, first_drug: int, terms: Terms, seats: Seats, intake: Intake,
        choices: Ints,
    ) -> None:  # fmt: skip
        self.number, self.first_drug = number, first_drug
        self.seats, self.intake, self.choices = seats, intake, choices
        self.terms, self.game, self.options = terms, terms.game, terms.options
        self.announcements = terms.announcements
        """By the index of each regulator that played."""
        self.batches: list[Batch] = []
        self.attempts = np.zeros(len(choices), np.int64)
        self.trials = np.zeros(len(choices), np.int64)
        self.patients = np.zeros(len(choices), np.int64)
        self.approved = np.zeros(len(choices), np.bool_)
        self.registered = np.zeros(len(choices))
        """The log ratio of the drug's trials so far, if its regulator goes by all of them."""
        self.tested: Ints = (choices != NO_TRIAL).nonzero()[0]
        self.readings: dict[int, Reading] = {}
        """By the index of each reader, its reading of the drugs that were `tested`."""

    def record(self, batch: Batch) -> None:
        self.batches.append(batch)
        rows = batch.sponsors
        self.attempts[rows] = batch.attempt
        self.trials[rows] += 1
        self.patients[rows] += batch.n
        self.approved[rows] = batch.approved
        if self.game.scenario.regulators[batch.regulator].evidence == "registered":
            self.registered[rows] += batch.log_lr

    def settle(self) -> None:
        """Work out the money, once the readers have read."""
        self.sold: Floats | Bools = self.approved
        """The share of its revenue that each drug earns."""
        if self.game.scenario.market.sales == "readers":
            convinced = np.zeros(len(self.choices))
            for reading in self.readings.values():
                convinced[self.tested] += reading.convinced
            self.sold = self.approved * convinced / max(len(self.readings), 1)
        self.sales = self.sold * self.intake.revenue
        self.cost = self.seats.patient_cost * self.patients + self.seats.trial_cost * self.trials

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
