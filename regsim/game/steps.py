"""A design on counts, as a step function of the log of its threshold."""

import math
from abc import ABC, abstractmethod
from functools import lru_cache
from threading import Lock

import numpy as np

from regsim.game.actions import Actions, Plan
from regsim.game.game import Game
from regsim.game.search import BAN, ratio_at
from regsim.trials.arrays import Floats, Ints
from regsim.trials.attainable import every_log_ratio, has_steps, resolution, same_decisions

# A whole table is counted in cells of the grid of counts, with the overhead of a call as 40,000.
MOST_TABLE_WORK = 8e8
_PAST_A_TIE = 0.6  # this share of the resolution above a ratio no longer ties with it


class Steps(ABC):
    """Arguments are arrays of log thresholds, and their axis comes before those of the events."""

    def __init__(self, game: Game, design: int) -> None:
        self._actions, self._centre = game.actions[design], math.log(game.pw)
        self._gap = resolution(game.trials[design])

    @abstractmethod
    def events(self, log_thresholds: Floats) -> Floats: ...

    @abstractmethod
    def enclose(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The least and the most that each event can be, from `low` to `high`."""

    @abstractmethod
    def split(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Where each interval's first half ends and its second starts. NaN if it is one step."""

    @abstractmethod
    def tops(self, log_thresholds: Floats) -> Floats:
        """The highest log thresholds that decide as these do."""


class KnownSteps:
    """The steps found so far, in order. A sentinel beyond the top spares a bounds check."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.lock = Lock()
        self.starts, self.ends = np.full((2, 1), math.inf)
        self.events = np.zeros((1, *shape))

    def add(self, starts: list[float], ends: list[float], events: list[Floats]) -> None:
        places = self.ends.searchsorted(ends)
        self.starts = np.insert(self.starts, places, starts)
        self.ends = np.insert(self.ends, places, ends)
        self.events = np.insert(self.events, places, events, axis=0)


@lru_cache(maxsize=256)
def known_steps(trials: object, shape: tuple[int, ...]) -> KnownSteps:
    """Steps owe nothing to stakes or sponsors, so the scenarios of a sweep share them."""
    return KnownSteps(shape)


class MonotoneSteps(Steps):
    """Each event only rises or only falls, so steps are worked out when they are first needed."""

    def __init__(self, game: Game, design: int) -> None:
        super().__init__(game, design)
        scenario, plan = game.scenario, self._actions.design
        trials = (
            type(plan),
            repr((scenario.endpoint, plan, scenario.drugs, list(game.effects.values))),
        )
        self._known = known_steps(trials, (1, len(plan.sizes), 3, len(game.effects.chance)))

    def _at(self, log_thresholds: Floats) -> tuple[Floats, Floats, Floats]:
        """The start, the end and the events of the step that holds each."""
        known = self._known
        with known.lock:
            rows = known.ends.searchsorted(log_thresholds)
            if len(new := log_thresholds[known.starts[rows] > log_thresholds]):
                self._add(sorted(set(new.tolist())))
                rows = known.ends.searchsorted(log_thresholds)
            return known.starts[rows], known.ends[rows], known.events[rows]

    def _add(self, log_thresholds: list[float]) -> None:
        known, gap = self._known, self._gap
        starts, ends, events = list[float](), list[float](), list[Floats]()
        for value in log_thresholds:
            if ends and value <= ends[-1]:
                continue
            low, high = same_interval(self._actions, ratio_at(value))
            if value >= BAN:
                low = min(low, BAN - gap)
            elif high < math.inf:
                high = min(high, BAN - gap)
            next_start = known.starts[known.ends.searchsorted(value)]
            starts.append(min(value, low + _PAST_A_TIE * gap))
            # A step ends just short of the next, so that no threshold lies in two.
            ends.append(max(value, min(high, next_start - 1e-13, BAN)))
            events.append(self._actions.events(ratio_at(value)))
        known.add(starts, ends, events)

    def events(self, log_thresholds: Floats) -> Floats:
        return self._at(log_thresholds)[2]

    def tops(self, log_thresholds: Floats) -> Floats:
        return self._at(log_thresholds)[1]

    def enclose(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        at_low, at_high = self.events(low), self.events(high)
        return np.minimum(at_low, at_high), np.maximum(at_low, at_high)

    def split(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Halves share the threshold between them, so that each split costs one new step."""
        end, start = self._at(low)[1], self._at(high)[0]
        last = start - _PAST_A_TIE * self._gap
        first = np.minimum(end + self._gap, last)
        # Halfway on a scale that stretches the thresholds near P·W, where optima usually lie.
        halfway = (np.arcsinh(first - self._centre) + np.arcsinh(last - self._centre)) / 2
        middle = np.minimum(np.maximum(self._centre + np.sinh(halfway), first), last)
        apart = start - end > self._gap
        end[end >= high] = np.nan
        return np.where(apart, middle, end), np.where(apart, middle, start)


class AllSteps(Steps):
    """Events need not move one way, so every attainable threshold is worked out."""

    def __init__(self, game: Game, design: int) -> None:
        super().__init__(game, design)
        attainable = np.concatenate([every_log_ratio(trial) for trial in self._actions.trials])
        self._tops = np.unique([-BAN, *attainable.clip(-BAN, BAN), BAN])
        self._events = np.array(
            [self._actions.events(ratio_at(top)) for top in self._tops.tolist()]
        )

    def _rows(self, log_thresholds: Floats) -> Ints:
        """A threshold decides as the first attainable one at or above it."""
        return self._tops.searchsorted(log_thresholds - self._gap / 3)

    def events(self, log_thresholds: Floats) -> Floats:
        return self._events[self._rows(log_thresholds)]

    def tops(self, log_thresholds: Floats) -> Floats:
        return self._tops[self._rows(log_thresholds)]

    def enclose(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        ranges, which = np.unique([self._rows(low), self._rows(high)], axis=1, return_inverse=True)
        spans = [self._events[first : last + 1] for first, last in ranges.T]
        least = np.array([span.min(axis=0) for span in spans])
        return least[which], np.array([span.max(axis=0) for span in spans])[which]

    def split(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        first, last = self._rows(low), self._rows(high)
        cut = np.where(first < last, self._tops[(first + last) // 2], np.nan)
        return np.maximum(cut, low), np.minimum(cut + self._gap, high)


def same_interval(actions: Actions, ratio: float) -> tuple[float, float]:
    """The log ratios (low, high] that decide as `ratio` does, at every size of a design."""
    lows, highs = zip(
        *(
            same_decisions(
                trial, actions.region(ratio, size), actions.boundary(Plan(ratio, size), ratio)
            )
            for size, trial in enumerate(actions.trials)
        ),
        strict=True,
    )
    return max(lows), min(highs)


def steps_of(game: Game) -> list[Steps] | None:
    """Each design's steps, or None if some design's cannot all be known in a moment."""
    kinds: list[type[Steps]] = []
    for actions in game.actions:
        if not has_steps(actions.trials[-1]) or len(game.types.panels):
            return None
        if all(trial.is_monotone for trial in actions.trials):
            kinds.append(MonotoneSteps)
            continue
        cells = int(actions.looks.sum()) + len(actions.looks)
        one_table = len(actions.planners) * len(actions.trials) * (cells + 40_000)
        if cells * one_table * max(len(game.effects.chance) / 10, 1) > MOST_TABLE_WORK:
            return None
        kinds.append(AllSteps)
    return [kind(game, design) for design, kind in enumerate(kinds)]
