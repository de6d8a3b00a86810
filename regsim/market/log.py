"""A stretch of rounds as the tables that users get."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from regsim.game.policies import Policies
from regsim.market.model import Market
from regsim.market.rounds import Round
from regsim.scenario.policies import Thresholds
from regsim.trials.arrays import Bools, Floats, Ints

TABLES = ("trials", "rounds", "readings")


def named(codes: Any, names: Sequence[str]) -> pa.DictionaryArray:
    """A column of names, which pandas reads as categorical. `names` may repeat."""
    distinct = list(dict.fromkeys(names))
    recoded = np.array([distinct.index(name) for name in names], np.int8)[codes]
    return pa.DictionaryArray.from_arrays(recoded, pa.array(distinct, pa.string()), safe=False)


def _joined(parts: Iterable[Any], dtype: type) -> Any:
    return np.concatenate([np.empty(0, dtype), *parts])


class Log:
    """Consecutive rounds of one market. Its arrays have an entry for each drug."""

    def __init__(self, market: Market, played: list[Round]) -> None:
        self.market, self.played = market, played
        self.game, self.scenario = market.game, market.game.scenario
        self.sponsor_count, self.first_round = len(market.sponsors), played[0].number
        self.groups = np.tile(market.draws.groups, len(played))
        self.effective: Bools = np.concatenate([round.intake.effective for round in played])
        self.choices: Ints = np.concatenate([round.choices for round in played])
        self.attempts: Ints = np.concatenate([round.attempts for round in played])
        self.patients: Ints = np.concatenate([round.patients for round in played])
        self.approved: Bools = np.concatenate([round.approved for round in played])
        self.trial_counts: Ints = np.concatenate([round.trials for round in played])
        self.magnitude: Floats = np.concatenate([round.intake.magnitude for round in played])
        self.revenue: Floats = np.concatenate([round.intake.revenue for round in played])
        self.utility = self.scenario.stakes.payoff.of(
            self.approved, self.effective, self.magnitude, self.patients, self.trial_counts
        )
        costs = np.array([(s.patient_cost, s.trial_cost) for s in self.scenario.sponsors]).T
        per_patient, per_trial = costs[:, self.groups]
        spent = per_patient * self.patients + per_trial * self.trial_counts
        self.profit = np.where(self.approved, self.revenue, 0.0) - spent
        self.published = np.flatnonzero(self.attempts)
        """The drugs that had a trial. `beliefs` and `convinced` are by [reader][these drugs]."""
        readings = list(zip(*(round.readings for round in played), strict=True))
        self.beliefs: list[Floats] = [_joined((r.belief for r in rs), float) for rs in readings]
        self.convinced: list[Bools] = [_joined((r.convinced for r in rs), bool) for rs in readings]

    def _identify(self, drugs: Ints) -> dict[str, Ints]:
        return {
            "round": self.first_round + drugs // self.sponsor_count,
            "drug": (self.first_round - 1) * self.sponsor_count + drugs,
        }

    @cached_property
    def _regulator_names(self) -> list[str]:
        return [regulator.name for regulator in self.scenario.regulators]

    def trials(self) -> pa.Table:
        batches = [batch for round in self.played for batch in round.batches]
        sizes = np.array([len(batch.sponsors) for batch in batches], np.int64)
        rounds = np.repeat(np.arange(len(self.played)), [len(r.batches) for r in self.played])
        attempts = np.repeat(np.array([batch.attempt for batch in batches], np.int64), sizes)
        sponsors = _joined((batch.sponsors for batch in batches), np.int64)
        drugs = np.repeat(rounds, sizes) * self.sponsor_count + sponsors
        # Each trial's row follows from the number of trials of earlier drugs, with no sorting.
        rows = (self.trial_counts.cumsum() - self.trial_counts)[drugs]
        rows += _joined((batch.earlier_trials for batch in batches), np.int64)
        order = np.empty_like(rows)
        order[rows] = np.arange(len(rows))
        drugs, sponsors, attempts = drugs[order], sponsors[order], attempts[order]

        def column(name: str, dtype: type = float) -> Any:
            return _joined((getattr(batch, name) for batch in batches), dtype)[order]

        options, choices, groups = self.market.options, self.choices[drugs], self.groups[drugs]
        effective, n, approved = self.effective[drugs], column("n", int), column("approved", bool)
        return pa.table(
            self._identify(drugs)
            | {
                "sponsor": sponsors,
                "sponsor_kind": named(groups, [kind.kind for kind in self.scenario.sponsors]),
                "sponsor_group": groups,
                "regulator": named(options.regulator[choices], self._regulator_names),
                "design": named(options.design[choices], self.game.names),
                "size": options.size[choices],
                "attempt": attempts,
                "repeat": np.repeat(np.array([b.repeat for b in batches], np.int64), sizes)[order],
                "revenue": self.revenue[drugs],
                "effective": effective,
                "effect": column("effects"),
                "n": n,
                "estimate": _joined((batch.stops.estimate for batch in batches), float)[order],
                "log_lr": column("log_lr"),
                "carried_log_lr": column("carried"),
                "threshold": column("threshold"),
                "approved": approved,
                "published": ~self.market.hides[sponsors] | (attempts == self.attempts[drugs]),
                "regulator_utility": self.scenario.stakes.payoff.of(
                    approved, effective, self.magnitude[drugs], n, 1
                ),
            }
        )

    def rounds(self) -> pa.Table:
        options, rounds = self.market.options, len(self.played)
        shape = rounds, len(self.scenario.regulators), len(self.game.names)
        # A drug with no trial adds 0 to every total, so any cell will do for it.
        places = (options.regulator * shape[2] + options.design).clip(0)[self.choices]
        cells = places + np.repeat(np.arange(rounds) * shape[1] * shape[2], self.sponsor_count)

        def total(values: Any) -> Floats:
            return np.bincount(cells, values, np.prod(shape)).astype(np.float64)

        round, regulator, design = np.indices(shape).reshape(3, -1)
        announced = [
            self.game.actions[d].ratios_needed(threshold)[-1]
            for each in self.played
            for announcement in each.announcements
            for d, threshold in enumerate(announcement)
        ]
        return pa.table(
            {
                "round": self.first_round + round,
                "regulator": named(regulator, self._regulator_names),
                "design": named(design, self.game.names),
                "announced": np.array(announced),
                "trials": total(self.trial_counts).astype(np.int64),
                "approvals": total(self.approved).astype(np.int64),
                "false_approvals": total(self.approved & ~self.effective).astype(np.int64),
                "patients": total(self.patients).astype(np.int64),
                "regulator_utility": total(self.utility),
            }
        )

    def readings(self) -> pa.Table:
        readers = self.scenario.readers
        drugs = np.tile(self.published, len(readers))
        reader = np.repeat(np.arange(len(readers)), len(self.published))
        return pa.table(
            self._identify(drugs)
            | {
                "reader": named(reader, [kind.name for kind in readers]),
                "reader_kind": named(reader, [kind.kind for kind in readers]),
                "design": named(self.market.options.design[self.choices[drugs]], self.game.names),
                "effective": self.effective[drugs],
                "approved": self.approved[drugs],
                "belief": _joined(self.beliefs, float),
                "convinced": _joined(self.convinced, bool),
            }
        )


def play(policies: Policies, policy: Thresholds | None = None) -> Iterator[Log]:
    """Play all of a scenario's rounds, in stretches that are small enough to hold in memory."""
    scenario, played = policies.game.scenario, list[Round]()
    market = Market(policies, played.append, policy)
    stretch = min(max(100_000 // scenario.sponsor_count, 1), 250)
    for number in range(1, scenario.rounds + 1):
        market.step()
        if number % stretch == 0 or number == scenario.rounds:
            yield Log(market, played.copy())
            played.clear()
