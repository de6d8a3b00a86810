"""Running summaries of a market, in fixed memory. Each figure comes with its standard error."""

import math
from typing import Any

import numpy as np
import pandas as pd

from regsim.game.game import Game
from regsim.market.log import Log
from regsim.market.rounds import Options
from regsim.scenario.scenario import NO_TRIAL_NAME
from regsim.trials.arrays import Floats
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
        name + suffix: figure
        for name, mean in means.items()
        for suffix, figure in (("", mean.value), ("_se", mean.se))
    }


class Tally:
    def __init__(self, game: Game) -> None:
        self.game, self.scenario, self.options = game, game.scenario, Options(game)
        self.overall = {
            "utility": Mean(),
            "false_approval_rate": Share(),
            "power": Share(),
            "patients": Mean(),
            "false_discovery_rate": Share(),
            "profit": Mean(),
        }
        self._readers = [
            {"false_convictions": Share(), "missed": Share(), "utility": Mean(), "brier": Mean()}
            for _ in self.scenario.readers
        ]
        # Drugs, by [group][choice, NO_TRIAL first][works][approved].
        self._drugs = np.zeros((len(self.scenario.sponsors), len(self.options.listed) + 1, 2, 2))
        # Drugs, their beliefs and those that work, by [reader][sum][design][bin of belief].
        self._beliefs = np.zeros((len(self._readers), 3, len(game.names), BELIEF_BINS))

    def add(self, log: Log) -> None:
        self.overall["utility"].add(log.utility)
        self.overall["false_approval_rate"].add(log.approved[~log.effective])
        self.overall["power"].add(log.approved[log.effective])
        self.overall["patients"].add(log.patients)
        self.overall["false_discovery_rate"].add(~log.effective[log.approved])
        self.overall["profit"].add(log.profit)
        place = log.groups, log.choices + 1, log.effective, log.approved
        self._drugs += _totals(np.ravel_multi_index(place, self._drugs.shape), self._drugs.shape)

        works = log.effective[log.published]
        designs = self.options.design[log.choices[log.published]]
        for reader, (belief, convinced) in enumerate(zip(log.beliefs, log.convinced, strict=True)):
            means, utility = self._readers[reader], np.zeros(len(log.utility))
            utility[log.published] = self.scenario.stakes.payoff.of(
                convinced, works, log.magnitude[log.published], 0, 0
            )
            means["false_convictions"].add(convinced[~works])
            means["missed"].add(~convinced[works])
            means["utility"].add(utility)
            means["brier"].add((belief - works) ** 2)
            bins = np.minimum((belief * BELIEF_BINS).astype(np.int64), BELIEF_BINS - 1)
            for sums, values in zip(self._beliefs[reader], (None, belief, works), strict=True):
                sums += _totals(designs * BELIEF_BINS + bins, sums.shape, values)

    def summary(self) -> dict[str, float]:
        """Per drug, over all regulators."""
        return _with_errors(self.overall)

    def design_shares(self) -> dict[str, float]:
        """The share of all drugs that were tried with each design."""
        drugs = self._drugs.sum(axis=(0, 2, 3))
        by_design = np.bincount(self.options.design[:-1], drugs[1:]) / drugs.sum()
        return dict(zip(self.game.names, by_design.tolist(), strict=True))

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
            for regulator in self.scenario.regulators
            for name, design in self.scenario.designs.items()
            for size in design.sizes
        ]
        places.append((None, NO_TRIAL_NAME, 0))
        rows = []
        for group, counts in zip(self.scenario.group_names(), self._drugs, strict=True):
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
            {"reader": kind.name, "reader_kind": kind.kind} | _with_errors(means)
            for kind, means in zip(self.scenario.readers, self._readers, strict=True)
        )

    def calibration(self) -> pd.DataFrame:
        """For each reader, design and tenth of the range of belief: the belief beside the truth."""
        drugs, beliefs, working = self._beliefs.swapaxes(0, 1)
        reader, design, tenth = seen = np.nonzero(drugs)
        effective = working[seen] / drugs[seen]
        return pd.DataFrame(
            {
                "reader": [self.scenario.readers[index].name for index in reader],
                "design": [self.game.names[index] for index in design],
                "belief_from": tenth / BELIEF_BINS,
                "drugs": drugs[seen].astype(np.int64),
                "belief": beliefs[seen] / drugs[seen],
                "effective": effective,
                "effective_se": share_se(effective, drugs[seen]),
            }
        )


def _share(name: str, part: float, whole: float) -> dict[str, Any]:
    return {name: part / whole, f"{name}_se": share_se(part / whole, whole)}


def _totals(cells: Any, shape: tuple[int, ...], values: Any = None) -> Floats:
    return np.bincount(cells, values, math.prod(shape)).reshape(shape).astype(np.float64)
