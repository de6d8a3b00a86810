"""What a design is worth to each player, as a function of the log of its threshold: its *level*.

A curve's *values* are by [level][row of `Game.weights`][position]. The optimiser asks a curve to
enclose its values over intervals of levels, and to split intervals.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left

import numpy as np
import scipy

from regsim.game.game import ALPHA, SPONSOR, Game, Plan
from regsim.trials.arrays import Floats
from regsim.trials.attainable import every_log_ratio, resolution, same_decisions
from regsim.trials.evaluation import Sampling

TOP = 700.0  # this level stands for infinity, and its negative for a ratio that anything meets

# Simulated chances are optimised on this sample, and reported from another.
SEARCH_SAMPLE = Sampling(trials=30_000, seed=2)


def ratio_at(level: float) -> float:
    return math.inf if level >= TOP else math.exp(level)


def level_of(ratio: float) -> float:
    return min(math.log(ratio), TOP)


class Curve(ABC):
    exact = False
    """Whether the curve holds every attainable threshold."""
    tolerance = 1e-12
    """Differences in utility that the curve cannot resolve."""

    def __init__(self, game: Game, design: int) -> None:
        self.game, self.design, self.trial = game, design, game.trials[design]
        self.centre = level_of(game.scenario.stakes.pw)
        self.doubts = np.zeros(game.weights.shape[:2])
        """How far each value may be from the truth, by [row][position]."""
        # As the level rises, approval chances fall and sizes rise. So a payoff is the sum of a
        # falling part and a rising one, and an interval's ends bound it.
        is_approval = np.arange(game.weights.shape[-1]) < len(game.drugs.effects)
        falls = (game.weights > 0) == is_approval
        self._part_weights = np.array([game.weights * falls, game.weights * ~falls])

    def _evaluate(self, level: float) -> Floats:
        """By [falling or rising part][row][position]."""
        ratio = ratio_at(level)
        figures = self.game.figures(self.design, ratio, ratio, SEARCH_SAMPLE)
        return np.add.reduce(self._part_weights * figures, axis=-1)

    @abstractmethod
    def parts(self, levels: Floats) -> Floats:
        """By [level][falling or rising part][row][position]."""

    def enclose(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The least and the most that each value can be from `low` to `high`."""
        start, end = self.parts(low), self.parts(high)
        return end[:, 0] + start[:, 1], start[:, 0] + end[:, 1]

    def middle(self, low: Floats, high: Floats) -> Floats:
        """Halfway on a scale that stretches the levels near P·W, where optima usually lie."""
        halfway = (np.arcsinh(low - self.centre) + np.arcsinh(high - self.centre)) / 2
        return np.minimum(np.maximum(self.centre + np.sinh(halfway), low), high)

    @abstractmethod
    def split(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Where each interval's first half ends and its second starts. NaN if it is indivisible."""

    def refine(self, level: float) -> bool:
        """Look more closely around a level, and say whether that changed the picture."""
        return False

    def _grid(self, points: int) -> Floats:
        """Levels that crowd around P·W, which is among them, and reach both extremes."""
        offsets = np.sinh(np.linspace(0, np.arcsinh(40), points // 2))
        return np.unique([-TOP, *(self.centre - offsets), *(self.centre + offsets), TOP])


class Steps(Curve):
    """A monotone design on counts. Each step is evaluated when it is first visited."""

    exact = True

    def __init__(self, game: Game, design: int) -> None:
        super().__init__(game, design)
        self._gap = resolution(self.trial)
        # Known steps, sorted by their ends. A sentinel beyond the top spares a bounds check.
        self._starts, self._ends, self._slots = [math.inf], [math.inf], [0]
        self._values = np.empty((64, *self._part_weights.shape[:-1]))
        self._index = np.array([self._starts, self._ends])
        self._rows = np.array(self._slots)

    def _visit(self, level: float) -> None:
        place = bisect_left(self._ends, level)
        if self._starts[place] <= level:
            return
        ratio, slot = ratio_at(level), len(self._slots)
        if slot == len(self._values):
            self._values = np.concatenate([self._values, self._values])
        self._values[slot] = self._evaluate(level)
        boundary = self.game.boundary(Plan(self.design, ratio), ratio)
        low, high = same_decisions(self.trial, self.game.region(self.design, ratio), boundary)
        if level >= TOP:
            low = min(low, TOP - self._gap)
        elif high < math.inf:
            high = min(high, TOP - self._gap)
        self._ends.insert(place, max(level, min(high, self._starts[place] - 1e-13, TOP)))
        self._starts.insert(place, min(level, low + self._gap * 0.6))
        self._slots.insert(place, slot)

    def _places(self, levels: Floats) -> np.ndarray:
        places = self._index[1].searchsorted(levels)
        if len(new := levels[self._index[0, places] > levels]):
            for level in set(new.tolist()):
                self._visit(level)
            self._index, self._rows = np.array([self._starts, self._ends]), np.array(self._slots)
            places = self._index[1].searchsorted(levels)
        return places

    def parts(self, levels: Floats) -> Floats:
        places = self._places(levels)
        return self._values[self._rows[places]]

    def split(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        places = self._places(self.middle(low, high))
        start, end = self._index[:, places]
        cut = np.where(end < high, end, np.where(start > low, start - self._gap * 0.6, np.nan))
        return np.maximum(cut, low), np.minimum(cut + self._gap, high)


class Tabulated(Curve):
    """A curve that is evaluated at a list of levels."""

    levels: Floats
    values: Floats

    def _tabulate(self, levels: Floats) -> None:
        self.levels, self.values = levels, np.array([self._evaluate(level) for level in levels])

    def _add(self, levels: Floats) -> float:
        """Evaluate more levels, and return how far the curve had been from the truth there."""
        apart = np.abs(levels[:, None] - self.levels).min(axis=1) > 1e-9
        levels = np.unique(levels[apart])
        if not len(levels):
            return 0.0
        values = np.array([self._evaluate(level) for level in levels])
        error = np.abs(values - self.parts(levels)).max()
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
        if self.trial.is_exact:
            self.tolerance = 1e-7
            self.doubts[[SPONSOR]], self.doubts[ALPHA:] = 2e-8, 1e-9
        else:
            self.tolerance = 2e-4
            self.doubts = 3 * self._standard_errors()
        # Halve each interval over which an approval chance moves far.
        largest_move = 0.04 if self.trial.is_exact else 0.12
        for _ in range(12):
            chances = [self._approval(level) for level in self.levels]
            wide = np.abs(np.diff(chances, axis=0)).max(axis=1) > largest_move
            wide &= self.levels[1:] > min(self.centre, 0) - 3  # far lower, all is approved
            if not wide.any():
                break
            self._add(self.middle(self.levels[:-1], self.levels[1:])[wide])
            self._fit()

    def _approval(self, level: float) -> Floats:
        ratio = ratio_at(level)
        figures = self.game.figures(self.design, ratio, ratio, SEARCH_SAMPLE)
        return figures[:, : len(self.game.drugs.effects)].ravel()

    def _standard_errors(self) -> Floats:
        ratio, (motives, which) = ratio_at(self.centre), self.game.motives[self.design]
        plans = [Plan(self.design, ratio, motive) for motive in motives]
        results = [self.game.characteristics(plan, ratio, SEARCH_SAMPLE) for plan in plans]
        errors = np.array([[*r.approval_se, *r.expected_n_se, 0.0] for r in results])[which]
        doubts = np.sqrt(((self.game.weights * errors) ** 2).sum(axis=-1))
        cap = self.game.scenario.stakes.max_alpha or 0.0
        doubts[ALPHA:] = math.sqrt(cap * (1 - cap) / SEARCH_SAMPLE.afforded(self.trial).trials)
        return doubts

    def _fit(self) -> None:
        stretched = np.arcsinh(self.levels - self.centre)
        with np.errstate(over="ignore"):  # slopes near zero overflow in a harmonic mean
            self._spline = scipy.interpolate.PchipInterpolator(stretched, self.values)

    def parts(self, levels: Floats) -> Floats:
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
        self.exact = self.trial.family.discrete and cells <= affordable
        if self.exact:
            self._tabulate(np.unique([-TOP, *every_log_ratio(self.trial).clip(-TOP, TOP), TOP]))
        else:
            self._tabulate(self._grid(int(np.clip(affordable / 10, 30, 400))))

    def _places(self, levels: Floats) -> np.ndarray:
        """A level decides as the first listed one at or above it."""
        return self.levels.searchsorted(levels - resolution(self.trial) / 3)

    def parts(self, levels: Floats) -> Floats:
        return self.values[self._places(levels)]

    def enclose(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        ranges, which = np.unique(
            [self._places(low), self._places(high)], axis=1, return_inverse=True
        )
        totals = [self.values[first : last + 1].sum(axis=1) for first, last in ranges.T]
        least = np.array([total.min(axis=0) for total in totals])
        return least[which], np.array([total.max(axis=0) for total in totals])[which]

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
    if not trial.design.monotone:
        return Table(game, design)
    return Steps(game, design) if trial.family.discrete else Smooth(game, design)
