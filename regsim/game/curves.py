"""A design's figures as a function of the log of its threshold: its *level*.

Figures are by [level][motive that the design heeds][figure]. The optimiser asks a curve to enclose
them over intervals of levels, and to split intervals.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from regsim.game.game import SPONSOR, Game, Plan
from regsim.game.interpolation import monotone_curve
from regsim.trials.arrays import Floats
from regsim.trials.attainable import every_log_ratio, resolution
from regsim.trials.cores import on_all_cores
from regsim.trials.evaluation import Sampling
from regsim.trials.steps import END, FIGURES, START, TOP, level_of, ratio_at, step_table

# Simulated chances are optimised on this sample, and reported from another.
SEARCH_SAMPLE = Sampling(trials=30_000, seed=2, steps=130)


class Curve(ABC):
    exact = False
    """Whether the curve holds every attainable threshold."""
    tolerance = 1e-12
    """Differences in utility that the curve cannot resolve."""
    alpha_doubt = 0.0
    """How far its false-approval chance may be from the truth."""

    def __init__(self, game: Game, design: int) -> None:
        self.game, self.design, self.trial = game, design, game.searched[design]
        self.centre = level_of(game.scenario.stakes.pw)
        self.payoff_doubts = np.zeros(len(game.positions))
        """How far each position's payoff may be from the truth."""

    @abstractmethod
    def figures(self, levels: Floats) -> Floats: ...

    def enclose(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The least and the most that each figure can be. If monotone, it is at the ends."""
        start, end = self.figures(np.concatenate([low, high])).reshape(2, len(low), -1)
        shape = len(low), -1, self.game.weights.shape[-1]
        return np.minimum(start, end).reshape(shape), np.maximum(start, end).reshape(shape)

    def middle(self, low: Floats, high: Floats) -> Floats:
        """Halfway on a scale that stretches the levels near P·W, where optima usually lie."""
        halfway = (np.arcsinh(low - self.centre) + np.arcsinh(high - self.centre)) / 2
        return np.minimum(np.maximum(self.centre + np.sinh(halfway), low), high)

    @abstractmethod
    def split(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Where each interval's first half ends and its second starts. NaN if it is indivisible."""

    def same_decisions(self, level: float) -> tuple[float, float]:
        """The levels around this one that are known to decide as it does."""
        return level, level

    def alpha_bound(self, levels: Floats, as_assumed: bool) -> Floats:
        """What false approvals cannot exceed: 1/threshold where the null holds, and 0 at a ban."""
        unbiased = as_assumed and not self.trial.design.steerable
        return np.where(levels >= TOP, 0.0, np.exp(-levels) if unbiased else 1.0)

    def refine(self, level: float) -> bool:
        """Look more closely around a level, and say whether that changed the picture."""
        return False


class Steps(Curve):
    """A monotone design on counts."""

    exact = True

    def __init__(self, game: Game, design: int) -> None:
        super().__init__(game, design)
        self._gap, self._table = resolution(self.trial), step_table(self.trial, game.drugs.effects)

    def _rows(self, levels: Floats) -> Floats:
        return self._table.rows(self.trial, self.game.drugs.effects, levels)

    def figures(self, levels: Floats) -> Floats:
        return self._rows(levels)[:, None, FIGURES]

    def same_decisions(self, level: float) -> tuple[float, float]:
        return tuple(self._rows(np.array([level]))[0, [START, END]].tolist())

    def split(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Halves share the level between them, so that each split costs one new evaluation."""
        end, start = self._rows(low)[:, END], self._rows(high)[:, START]
        before = start - self._gap * 0.6
        middle = self.middle(np.minimum(end + self._gap, before), before)
        apart = start - end > self._gap
        end[end >= high] = np.nan
        return np.where(apart, middle, end), np.where(apart, middle, start)


class Tabulated(Curve):
    """A curve that is evaluated at a list of levels."""

    levels: Floats
    values: Floats

    def _evaluate(self, levels: Floats) -> Floats:
        def figures(ratio: float) -> Floats:
            return self.game.figures(self.design, ratio, ratio, SEARCH_SAMPLE)

        # Threads pay where each evaluation is one long recursion. A simulation has its own.
        each = on_all_cores if self.trial.is_exact and len(self.trial.looks) > 300 else map
        return np.array(list(each(figures, map(ratio_at, levels.tolist()))))

    def _tabulate(self, levels: Floats) -> None:
        self.levels, self.values = levels, self._evaluate(levels)

    def _grid(self, points: int) -> Floats:
        """Levels that crowd around P·W, which is among them, and reach both extremes."""
        offsets = np.sinh(np.linspace(0, np.arcsinh(40), points // 2))
        return np.unique([-TOP, *(self.centre - offsets), *(self.centre + offsets), TOP])

    def _add(self, levels: Floats) -> float:
        """Evaluate more levels, and return how far the curve's payoffs had been out there."""
        apart = np.abs(levels[:, None] - self.levels).min(axis=1) > 1e-9
        levels = np.unique(levels[apart])
        if not len(levels):
            return 0.0
        values = self._evaluate(levels)
        error = (
            np.abs(values - self.figures(levels)) * np.abs(self.game.weights).max(axis=(0, 1))
        ).max()
        places = self.levels.searchsorted(levels)
        self.levels = np.insert(self.levels, places, levels)
        self.values = np.insert(self.values, places, values, axis=0)
        return error

    def _neighbours(self, level: float) -> Floats:
        """The listed levels next below and above `level`."""
        below, above = self.levels.searchsorted([level - 1e-9, level + 1e-9])
        return self.levels[[max(below - 1, 0), min(above, len(self.levels) - 1)]]


class Smooth(Tabulated):
    """A monotone design on a continuous statistic, interpolated between evaluations."""

    def __init__(self, game: Game, design: int) -> None:
        super().__init__(game, design)
        self._tabulate(self._grid(10))
        self._fit()
        stakes = game.scenario.stakes
        if self.trial.is_exact:
            # A continuous pilot is read in classes, so finer differences would mean nothing.
            precision = 1e-5 if game.pilots else 1e-7
            # No utility exceeds the prior, so rare drugs need a finer search.
            self.tolerance = max(precision * min(5 * stakes.prior_effective, 1), self.tolerance)
            self.alpha_doubt = 1e-9
            self.payoff_doubts += self.tolerance / 5
        else:
            trials = SEARCH_SAMPLE.for_trial(self.trial).trials
            # Half the standard error of a utility, at a power of 3/4 and an alpha of 0.15/(P·W).
            self.tolerance = (
                stakes.prior_effective * math.sqrt((0.2 + 0.15 * stakes.pw) / trials) / 2
            )
            self.tolerance = min(self.tolerance, stakes.prior_effective / 20)
            self.alpha_doubt = 3 * math.sqrt((stakes.max_alpha or 0) / trials)
            self.payoff_doubts = 3 * self._standard_errors()
        # Halve each interval over which an approval chance moves far. In a weak trial all chances
        # are small, so far is relative to the largest at that level, or at P·W.
        least_scale = 1e-3 if self.trial.is_exact else 0.2  # any finer is noise
        for _ in range(12):
            chances = self.values[..., : len(game.drugs.effects)]
            largest = chances.max(axis=(1, 2))
            at_centre = largest[self.levels.searchsorted(self.centre)]
            scale = largest[:-1].clip(max(at_centre, least_scale))
            wide = np.abs(np.diff(chances, axis=0)).max(axis=(1, 2)) > 0.12 * scale
            wide &= self.levels[1:] > min(self.centre, 0) - 3  # far lower, all is approved
            if not wide.any():
                break
            self._add(self.middle(self.levels[:-1], self.levels[1:])[wide])
            self._fit()

    def _standard_errors(self) -> Floats:
        ratio, (motives, which) = ratio_at(self.centre), self.game.motives[self.design]
        plans = [Plan(self.design, ratio, motive) for motive in motives]
        results = [self.game.characteristics(plan, ratio, SEARCH_SAMPLE) for plan in plans]
        errors = np.array([[*r.approval_se, *r.expected_n_se, 0.0] for r in results])[which]
        return np.sqrt(((self.game.weights[SPONSOR] * errors) ** 2).sum(axis=-1))

    def _fit(self) -> None:
        stretched = np.arcsinh(self.levels - self.centre)
        self._spline = monotone_curve(stretched, self.values, noisy=not self.trial.is_exact)

    def figures(self, levels: Floats) -> Floats:
        return self._spline(np.arcsinh(levels - self.centre))

    def split(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        cut = np.where(high - low > self.tolerance, self.middle(low, high), np.nan)
        return cut, cut

    def refine(self, level: float) -> bool:
        if abs(level) >= TOP:
            return False
        neighbours = self._neighbours(level)
        if not self.trial.is_exact and np.ptp(neighbours) < 0.7:  # any closer is noise
            return False
        closer = level + (neighbours - level).clip(-2, 2) / 3
        error = self._add(np.append(closer, level) if self.trial.is_exact else closer)
        self._fit()
        return error > self.tolerance / 100


class Table(Tabulated):
    """A design whose chances need not fall with the threshold, so that each level must be tried."""

    # Work is counted in cells of the grid of counts, with the overhead of a call as 20,000.
    MOST_WORK = 1.5e9

    def __init__(self, game: Game, design: int) -> None:
        super().__init__(game, design)
        cells = int(self.trial.looks.sum()) + len(self.trial.looks)
        affordable = self.MOST_WORK / (cells + 20_000) / len(game.motives[design][0])
        self.exact = self.trial.statistic.discrete and cells <= affordable
        if self.exact:
            self._tabulate(np.unique([-TOP, *every_log_ratio(self.trial).clip(-TOP, TOP), TOP]))
        else:
            self._tabulate(self._grid(int(np.clip(affordable / 10, 30, 400))))

    def _places(self, levels: Floats) -> np.ndarray:
        """A level decides as the first listed one at or above it."""
        return self.levels.searchsorted(levels - resolution(self.trial) / 3)

    def figures(self, levels: Floats) -> Floats:
        return self.values[self._places(levels)]

    def enclose(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        places = [self._places(low), self._places(high)]
        ranges, which = np.unique(places, axis=1, return_inverse=True)
        spans = [self.values[first : last + 1] for first, last in ranges.T]
        least = np.array([span.min(axis=0) for span in spans])
        return least[which], np.array([span.max(axis=0) for span in spans])[which]

    def split(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        first, last = self._places(low), self._places(high)
        cut = np.where(first < last, self.levels[(first + last) // 2], np.nan)
        return np.maximum(cut, low), np.minimum(cut + resolution(self.trial), high)

    def refine(self, level: float) -> bool:
        below, above = self._neighbours(level)
        if self.exact or not 1e-3 < above - below < TOP / 2:
            return False
        return self._add(np.append(np.linspace(below, above, 10), level)) > 0


def curve_of(game: Game, design: int) -> Curve:
    trial = game.trials[design]
    if not trial.design.monotone or (trial.design.personal and trial.statistic.discrete):
        return Table(game, design)
    return Steps(game, design) if trial.statistic.discrete else Smooth(game, design)
