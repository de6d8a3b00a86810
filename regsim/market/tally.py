"""Running summaries of a market, in fixed memory. Each figure comes with its standard error."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from regsim.market.cast import grown
from regsim.market.log import Log, Read, as_index
from regsim.scenario.scenario import NO_TRIAL_NAME, Scenario
from regsim.trials.evaluation import share_se

BELIEF_BINS = 10


class Mean:
    """The mean of a stream of values."""

    def __init__(self) -> None:
        self.count, self.total, self.squares = 0, 0.0, 0.0

    def add(self, values: Any) -> None:
        values = np.asarray(values, np.float64)
        self.count += len(values)
        self.total += float(values.sum())
        self.squares += float(np.square(values).sum())

    def add_counts(self, ones: float, zeros: float) -> None:
        self.count += int(ones + zeros)
        self.total += ones
        self.squares += ones

    @property
    def value(self) -> float:
        return self.total / self.count if self.count else math.nan

    @property
    def se(self) -> float:
        if self.count < 2:
            return math.nan
        return math.sqrt(max(self.squares / self.count - self.value**2, 0) / (self.count - 1))


class Share(Mean):
    """The mean of a stream of true and false."""

    @property
    def se(self) -> float:
        return float(share_se(self.value, self.count)) if self.count else math.nan


def _with_errors(means: dict[str, Mean]) -> dict[str, float]:
    return {
        name + suffix: value
        for name, mean in means.items()
        for suffix, value in (("", mean.value), ("_se", mean.se))
    }


def _reader_means() -> dict[str, Mean]:
    return {"false_convictions": Share(), "missed": Share(), "utility": Mean(), "brier": Mean()}


class Tally:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.overall = {
            "utility": Mean(),
            "false_approval_rate": Share(),
            "power": Share(),
            "patients": Mean(),
            "false_discovery_rate": Share(),
            "profit": Mean(),
        }
        self.entries = self.closures = 0
        # Players may join later, so each stretch brings these up to date.
        self.group_names = scenario.group_names()
        self._regulators, self._reader_kinds = scenario.regulators, scenario.readers
        self._readers: dict[int, dict[str, Mean]] = defaultdict(_reader_means)
        # Drugs, by [group][choice, NO_TRIAL first][works][approved].
        self._drugs = np.zeros((0, 0, 2, 2))
        # Drugs, their beliefs and those that work, by [reader][sum][design][bin of belief].
        self._beliefs = np.zeros((0, 3, len(scenario.designs), BELIEF_BINS))

    def add(self, log: Log) -> None:
        self.group_names, self._options = log.group_names, log.options
        self._regulators, self._reader_kinds = log.game.scenario.regulators, log.scenario.readers
        self.overall["utility"].add(log.utility)
        self.overall["patients"].add(log.patients)
        self.overall["profit"].add(log.profit)
        self.entries += int(log.census.entries.sum())
        self.closures += int(log.census.closures.sum())

        shape = len(log.group_names), len(log.options.listed) + 1, 2, 2
        cells = ((log.groups * shape[1] + log.choices + 1) * 2 + log.effective) * 2 + log.approved
        drugs = _totals(cells, shape)
        self._drugs = grown(self._drugs, shape) + drugs
        (refused_useless, false), (refused_working, true) = drugs.sum(axis=(0, 1)).tolist()
        self.overall["false_approval_rate"].add_counts(false, refused_useless)
        self.overall["power"].add_counts(true, refused_working)
        self.overall["false_discovery_rate"].add_counts(false, true)

        self._beliefs = grown(self._beliefs, (len(log.read), *self._beliefs.shape[1:]))
        for reader, read in enumerate(log.read):
            self._add_reader(reader, read, log)

    def _add_reader(self, reader: int, read: Read, log: Log) -> None:
        drugs, means = as_index(read.drugs, len(log.choices)), self._readers[reader]
        works, magnitude = log.effective[drugs], log.magnitude[drugs]
        means["utility"].add(self.scenario.stakes.payoff.of(read.convinced, works, magnitude, 0, 0))
        means["utility"].add_counts(0, read.untested)
        counts = np.bincount(2 * works + read.convinced, minlength=4).tolist()
        rightly_doubted, false, missed, true = counts
        means["false_convictions"].add_counts(false, rightly_doubted)
        means["missed"].add_counts(missed, true)
        means["brier"].add((read.belief - works) ** 2)
        bins = np.minimum((read.belief * BELIEF_BINS).astype(np.int64), BELIEF_BINS - 1)
        cells = log.options.design[log.choices[drugs]] * BELIEF_BINS + bins
        for sums, values in zip(self._beliefs[reader], (None, read.belief, works), strict=True):
            sums += _totals(cells, sums.shape, values)

    def summary(self) -> dict[str, float]:
        """Per drug, over all regulators."""
        return _with_errors(self.overall)

    def design_shares(self) -> dict[str, float]:
        """The share of all drugs that were tried with each design."""
        drugs = self._drugs.sum(axis=(0, 2, 3))
        by_design = np.bincount(self._options.design[:-1], drugs[1:]) / drugs.sum()
        return dict(zip(self.scenario.designs, by_design.tolist(), strict=True))

    def tables(self) -> dict[str, pd.DataFrame]:
        summary = pd.DataFrame([{"drugs": self.overall["utility"].count} | self.summary()])
        return {
            "summary": summary,
            "choices": self.choices(),
            "readers": self.readers(),
            "calibration": self.calibration(),
        }

    def choices(self) -> pd.DataFrame:
        """For each group of sponsors, where its drugs went and how they fared."""
        places: list[tuple[str | None, str, int]] = [
            (regulator.name, name, size)
            for regulator in self._regulators
            for name, design in self.scenario.designs.items()
            for size in design.sizes
        ]
        places.append((None, NO_TRIAL_NAME, 0))
        rows = []
        for group, counts in zip(self.group_names, self._drugs, strict=True):
            cells = [*counts[1:].reshape(-1, 2, 2, 2).sum(axis=1), counts[0]]  # bluff or not
            for (regulator, design, size), cell in zip(places, cells, strict=True):
                if drugs := int(cell.sum()):
                    rows.append(
                        {"group": group, "regulator": regulator, "design": design}
                        | {"size": size, "drugs": drugs}
                        | _share("share", drugs, counts.sum())
                        | _share("effective", cell[1].sum(), drugs)
                        | _share("approved", cell[:, 1].sum(), drugs)
                    )
        return pd.DataFrame(rows)

    def readers(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"reader": kind.name, "reader_kind": kind.kind} | _with_errors(self._readers[index])
            for index, kind in enumerate(self._reader_kinds)
        )

    def calibration(self) -> pd.DataFrame:
        """For each reader, design and tenth of the range of belief: the belief beside the truth."""
        drugs, beliefs, working = self._beliefs.swapaxes(0, 1)
        reader, design, tenth = seen = np.nonzero(drugs)
        effective, names = working[seen] / drugs[seen], list(self.scenario.designs)
        return pd.DataFrame(
            {
                "reader": [self._reader_kinds[index].name for index in reader],
                "design": [names[index] for index in design],
                "belief_from": tenth / BELIEF_BINS,
                "drugs": drugs[seen].astype(np.int64),
                "belief": beliefs[seen] / drugs[seen],
                "effective": effective,
                "effective_se": share_se(effective, drugs[seen]),
            }
        )


def _share(name: str, part: float, whole: float) -> dict[str, Any]:
    return {name: part / whole, f"{name}_se": share_se(part / whole, whole)}


def _totals(cells: Any, shape: tuple[int, ...], values: Any = None) -> np.ndarray:
    return np.bincount(cells, values, math.prod(shape)).reshape(shape)
