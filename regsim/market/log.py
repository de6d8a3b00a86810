"""A stretch of rounds as the tables that users get."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from regsim.market.cast import Cast
from regsim.market.model import MarketModel, no_garbage_collection
from regsim.market.rounds import Census, Round
from regsim.trials.arrays import Bools, Floats, Ints

TABLES = ("trials", "rounds", "readings", "firms")


def named(codes: Any, names: Sequence[str]) -> pa.DictionaryArray:
    """A column of names, which pandas reads as categorical. `names` may repeat."""
    distinct = list(dict.fromkeys(names))
    recoded = np.array([distinct.index(name) for name in names], np.int8).take(codes)
    return pa.DictionaryArray.from_arrays(recoded, pa.array(distinct, pa.string()), safe=False)


def _column(records: Iterable[Any], name: str, dtype: type = float) -> Any:
    """An array that each of the records has, joined up."""
    parts = list(map(attrgetter(name), records))
    if len(parts) == 1:  # a round of very many drugs is not copied
        return parts[0].astype(dtype, copy=False)
    return np.concatenate([np.empty(0, dtype), *parts])


def as_index(rows: Ints, count: int) -> Ints | slice:
    """Often they are all `count` rows in order, and then no column needs to be copied."""
    is_all = len(rows) == count and (rows[:-1] < rows[1:]).all()
    return slice(None) if is_all else rows


class Read(NamedTuple):
    """What one reader made of the drugs that were published while it was there."""

    drugs: Ints
    belief: Floats
    convinced: Bools
    untested: int
    """The other drugs of those rounds."""


class Log:
    """Consecutive rounds of one market. Its arrays have an entry for each drug."""

    def __init__(self, cast: Cast, played: Sequence[Round]) -> None:
        self.played, self.scenario = played, cast.scenario
        self.game, self.options = played[-1].game, played[-1].options
        self.group_names = [group.name for group in cast.groups]
        self._regulator_names = [regulator.name for regulator in self.scenario.regulators]
        self._counts = np.array([len(round.seats) for round in played])
        self._firsts = self._counts.cumsum() - self._counts
        self._numbers = np.array([round.number for round in played])
        self.groups: Ints = _column(played, "seats.groups", np.int64)
        self.effective: Bools = _column(played, "intake.effective", bool)
        self.magnitude: Floats = _column(played, "intake.magnitude")
        self.choices: Ints = _column(played, "choices", np.int64)
        self.patients: Ints = _column(played, "patients", np.int64)
        self.approved: Bools = _column(played, "approved", bool)
        self.trial_counts: Ints = _column(played, "trials", np.int64)
        self.sales: Floats = _column(played, "sales")
        self.profit: Floats = self.sales - _column(played, "cost")
        self.utility = self.scenario.stakes.payoff.of(
            self.approved, self.effective, self.magnitude, self.patients, self.trial_counts
        )
        censuses = [round.census for round in played]
        self.census = Census(*map(np.concatenate, zip(*censuses, strict=True)))
        """By round, and then by group."""
        self.read = [self._read_by(reader) for reader in range(len(self.scenario.readers))]

    def _read_by(self, reader: int) -> Read:
        was_there = np.array([reader in round.readings for round in self.played])
        drugs = np.flatnonzero(was_there.repeat(self._counts) & (self.trial_counts > 0))
        readings = [round.readings[reader] for round in self.played if reader in round.readings]
        return Read(
            drugs=drugs,
            belief=_column(readings, "belief"),
            convinced=_column(readings, "convinced", bool),
            untested=self._counts[was_there].sum() - len(drugs),
        )

    def _identify(self, drugs: Ints | slice) -> dict[str, Ints]:
        numbers = self.played[0].first_drug + np.arange(len(self.choices))
        return {"round": self._numbers.repeat(self._counts)[drugs], "drug": numbers[drugs]}

    def trials(self) -> pa.Table:
        played = self.played
        batches = [batch for round in played for batch in round.batches]
        sizes = np.array([len(batch.sponsors) for batch in batches], np.int64)
        firsts = self._firsts.repeat([len(round.batches) for round in played])
        tested = firsts.repeat(sizes) + _column(batches, "sponsors", np.int64)
        # By drug, and a drug's trials stay in the order in which they ran.
        order = as_index(tested.argsort(kind="stable"), len(tested))
        drugs = as_index(tested[order], len(self.choices))

        def of_trial(name: str, dtype: type = float) -> Any:
            return _column(batches, name, dtype)[order]

        def of_batch(name: str) -> Ints:
            values = np.array([getattr(batch, name) for batch in batches], np.int64)
            return values.repeat(sizes)[order]

        def of_drug(name: str, dtype: type = float) -> Any:
            return _column(played, name, dtype)[drugs]

        options, choices, groups = self.options, self.choices[drugs], self.groups[drugs]
        effective, attempts = self.effective[drugs], of_batch("attempt")
        n, approved = of_trial("n", np.int64), of_trial("approved", bool)
        is_last = attempts == of_drug("attempts", np.int64)
        return pa.table(
            self._identify(drugs)
            | {
                "sponsor": of_drug("seats.sponsor_ids", np.int64),
                "sponsor_kind": named(groups, [kind.kind for kind in self.scenario.sponsors]),
                "sponsor_group": groups,
                "regulator": named(options.regulator[choices], self._regulator_names),
                "design": named(options.design[choices], self.game.names),
                "size": options.size[choices],
                "attempt": attempts,
                "repeat": of_batch("repeat"),
                "revenue": of_drug("intake.revenue"),
                "effective": effective,
                "effect": of_trial("effects"),
                "n": n,
                "estimate": of_trial("stops.estimate"),
                "log_lr": of_trial("log_lr"),
                "carried_log_lr": of_trial("carried"),
                "threshold": of_trial("threshold"),
                "approved": approved,
                "published": is_last | ~of_drug("seats.hides", bool),
                "sales": np.where(approved, self.sales[drugs], 0.0),
                "regulator_utility": self.scenario.stakes.payoff.of(
                    approved, effective, self.magnitude[drugs], n, 1
                ),
            }
        )

    def rounds(self) -> pa.Table:
        options = self.options
        shape = len(self.played), options.shape[0], len(self.game.names)
        # A drug with no trial adds 0 to every total, so any cell will do for it.
        places = (options.regulator * shape[2] + options.design).clip(0)[self.choices]
        cells = places + (np.arange(shape[0]) * shape[1] * shape[2]).repeat(self._counts)
        listed = [
            (index, regulator, design, self.game.actions[design].ratios_needed(threshold)[-1])
            for index, each in enumerate(self.played)
            for regulator, announcement in each.announcements.items()
            for design, threshold in enumerate(announcement)
        ]
        columns = np.array(listed).reshape(-1, 4).T
        round, regulator, design = columns[:3].astype(np.int64)

        approved = np.flatnonzero(self.approved)
        false = approved[~self.effective[approved]]

        def total(cells: Ints, values: Any = None, dtype: type = np.int64) -> Any:
            totals = np.bincount(cells, values, np.prod(shape)).reshape(shape)
            return totals[round, regulator, design].astype(dtype)

        return pa.table(
            {
                "round": self._numbers[round],
                "regulator": named(regulator, self._regulator_names),
                "design": named(design, self.game.names),
                "announced": columns[3],
                "trials": total(cells, self.trial_counts),
                "approvals": total(cells[approved]),
                "false_approvals": total(cells[false]),
                "patients": total(cells, self.patients),
                "regulator_utility": total(cells, self.utility, float),
            }
        )

    def readings(self) -> pa.Table:
        readers = self.scenario.readers
        drugs = as_index(_column(self.read, "drugs", np.int64), len(self.choices))
        reader = np.arange(len(readers)).repeat([len(read.drugs) for read in self.read])
        return pa.table(
            self._identify(drugs)
            | {
                "reader": named(reader, [kind.name for kind in readers]),
                "reader_kind": named(reader, [kind.kind for kind in readers]),
                "design": named(self.options.design[self.choices[drugs]], self.game.names),
                "effective": self.effective[drugs],
                "approved": self.approved[drugs],
                "belief": _column(self.read, "belief"),
                "convinced": _column(self.read, "convinced", bool),
            }
        )

    def firms(self) -> pa.Table:
        groups = np.array([len(round.census.firms) for round in self.played])
        firsts = groups.cumsum() - groups
        cells, rows = firsts.repeat(self._counts) + self.groups, groups.sum()
        return pa.table(
            {
                "round": self._numbers.repeat(groups),
                "group": named(np.arange(rows) - firsts.repeat(groups), self.group_names),
                "drugs": np.bincount(cells, minlength=rows),
                "profit": np.bincount(cells, self.profit, rows).astype(float),
            }
            | self.census._asdict()
        )


def stretch_length(sponsors: int) -> int:
    """So many rounds are small enough to hold in memory, and enough to tabulate in bulk."""
    return min(max(50_000 // sponsors, 1), 250)


def play(market: MarketModel, rounds: int) -> Iterator[Log]:
    """Play so many more rounds, and give them a stretch at a time."""
    stretch = stretch_length(market.game.scenario.sponsor_count)
    for start in range(0, rounds, stretch):
        played = []
        with no_garbage_collection():
            for _ in range(min(stretch, rounds - start)):
                market.step()
                played.append(market.rounds[-1])
        yield Log(market.cast, played)
