"""Schedules: policies whose ratio depends on the number of patients at the stop."""

import math
from decimal import ROUND_FLOOR
from typing import NamedTuple

import numpy as np

from regsim.game.game import Game
from regsim.game.rounding import rounded
from regsim.game.search import BAN, log_ratios_of
from regsim.scenario.policies import Thresholds
from regsim.trials.arrays import Floats, Ints
from regsim.trials.attainable import has_steps, log_ratios_at
from regsim.trials.thresholds import Ratio

MOST_FREE_SIZES = 8
INTERIM_KNOTS = 4


class Knots(NamedTuple):
    """The sizes at which a schedule has a free number. Between them its log is a straight line."""

    designs: list[int]
    """Those that share the schedule."""
    ends: Ints
    """The sizes at which a trial ends. Each one's number holds for that size alone."""
    interim: Ints

    @property
    def sizes(self) -> Ints:
        return np.concatenate([self.ends, self.interim])


def _knots(game: Game, designs: list[int]) -> Knots:
    looks = np.unique(np.concatenate([game.actions[design].looks for design in designs]))
    if len(looks) <= MOST_FREE_SIZES:
        return Knots(designs, looks, looks[:0])
    ends = np.unique([size for design in designs for size in game.actions[design].design.sizes])
    interim = np.setdiff1d(looks, ends)
    return Knots(designs, ends, _spaced(interim, INTERIM_KNOTS))


def _spaced(values: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the values, evenly spread, with the first and the last."""
    places = np.linspace(0, len(values) - 1, min(most, len(values)))
    return values[places.round().astype(int)]


class Schedules:
    """The numbers behind a schedule. A `blind` one is the same for every design."""

    def __init__(self, game: Game, blind: bool) -> None:
        self._game, designs = game, list(range(len(game.names)))
        groups = [designs] if blind else [[design] for design in designs]
        self._knots = [_knots(game, group) for group in groups]
        self._firsts = np.cumsum([len(knots.sizes) for knots in self._knots])[:-1]
        self.interpolates = any(
            len(np.setdiff1d(game.actions[design].looks, knots.sizes))
            for knots in self._knots
            for design in knots.designs
        )

    def policy(self, ratios: Floats) -> Thresholds:
        thresholds = []
        for knots, own in zip(self._knots, np.split(ratios, self._firsts), strict=True):
            for design in knots.designs:
                entries = _entries(knots, own, self._game.actions[design].looks)
                thresholds.append(Ratio.model_construct(ratio=tuple(entries.tolist()), trials=1))
        return tuple(thresholds)

    def point(self, thresholds: Thresholds) -> Floats:
        """The numbers of the schedule that is nearest to any policy. The mildest design counts."""
        numbers: list[float] = []
        for knots in self._knots:
            needed = dict.fromkeys(knots.sizes.tolist(), math.inf)
            for design in knots.designs:
                actions = self._game.actions[design]
                ratios = actions.ratios_needed(thresholds[design])
                for size, ratio in zip(actions.looks.tolist(), ratios.tolist(), strict=True):
                    if size in needed:
                        needed[size] = min(needed[size], ratio)
            numbers += needed.values()
        return log_ratios_of(np.array(numbers))

    def single_analyses(self) -> list[Floats]:
        """For each size at which a trial ends, the numbers that ask P·W there and ban the rest.

        Also those that ask it at all of them.
        """
        sizes = np.concatenate([knots.sizes for knots in self._knots])
        designs = self._game.scenario.designs.values()
        ends = sorted({size for design in designs for size in design.sizes})
        allowed = [np.isin(sizes, ends), *(sizes == size for size in ends)]
        return [np.where(each, math.log(self._game.pw), BAN) for each in allowed]

    def grids(self, grid: Floats, size_wanted: int) -> list[Floats]:
        """For each number, a few values from `grid`; on counts, some that decide differently."""
        coarse, found = np.append(_spaced(grid[1:-2], size_wanted - 1), BAN), []
        trial = self._game.trials[0]
        for knots in self._knots:
            for size in knots.ends.tolist():
                if has_steps(trial):
                    attainable = np.unique(log_ratios_at(trial, size).clip(-BAN, BAN))
                    if len(attainable) >= size_wanted:
                        rows = attainable.searchsorted(grid).clip(max=len(attainable) - 1)
                        attainable = _spaced(attainable[np.unique(rows)], 2 * size_wanted)
                    found.append(np.append(attainable, BAN))
                else:
                    found.append(coarse)
            found += [coarse] * len(knots.interim)
        return found


def _entries(knots: Knots, ratios: Floats, looks: Ints) -> Floats:
    at_ends, at_interim = ratios[: len(knots.ends)], ratios[len(knots.ends) :]
    entries = np.empty(len(looks))
    if len(knots.interim):
        # Next to a knot that cannot win, no look can.
        banned = np.interp(looks, knots.interim, np.isinf(at_interim)) > 0
        line = np.interp(looks, knots.interim, log_ratios_of(at_interim))
        entries = np.where(banned, np.inf, np.exp(line))
    place = knots.ends.searchsorted(looks).clip(max=len(at_ends) - 1)
    return np.where(knots.ends[place] == looks, at_ends[place], entries)


def as_schedule(game: Game, thresholds: Thresholds, digits: int) -> Thresholds:
    """Any policy as a ratio for each look. The ratios are cut short to so many digits."""
    found = []
    for actions, threshold in zip(game.actions, thresholds, strict=True):
        entries = actions.ratios_needed(threshold).clip(math.exp(-BAN)).tolist()
        entries = [rounded(entry * (1 + 1e-13), digits, ROUND_FLOOR) for entry in entries]
        found.append(Ratio(ratio=tuple(entries)))
    return tuple(found)
