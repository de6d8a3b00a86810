"""A smooth design, as a curve in the log of its threshold.

A search asks about hundreds of thresholds that lie close together. Where a design is slow to work
out, most of them can be read off between those that are known. Reported chances never are.
"""

import math
from bisect import bisect
from collections.abc import Callable

import numpy as np

from regsim.game.actions import Actions
from regsim.game.offers import Offers
from regsim.trials.arrays import Floats
from regsim.trials.attainable import is_smooth

NEIGHBOURS = 4  # on each side
CLOSEST = 1e-3  # closer points would only magnify rounding
FEW_LOOKS = 50  # over all of a design's rules; so few are as quick to work out as to read off


def worth_reading_off(actions: Actions, max_alpha: float | None) -> bool:
    rules = len(actions.planners)
    if rules > 1 and max_alpha is not None:  # the largest of several rules' alphas has corners
        return False
    return is_smooth(actions.trials[-1]) and rules * len(actions.looks) > FEW_LOOKS


class Curve:
    """`importance` weighs the error in each sponsor type's payoff."""

    def __init__(self, offers_at: Callable[[float], Offers], importance: Floats) -> None:
        self._offers_at, self._importance = offers_at, importance
        self._known: list[float] = []

    def add(self, ratio: float) -> None:
        """Note that the offers at this ratio have been worked out."""
        place = bisect(self._known, ratio)
        beside = self._known[max(place - 1, 0) : place + 1]
        if all(abs(math.log(ratio) - math.log(each)) > CLOSEST for each in beside):
            self._known.insert(place, ratio)

    def read_off(self, ratio: float, error: float) -> Offers | None:
        """The offers by interpolation, unless its estimated error is above `error`."""
        place = bisect(self._known, ratio)
        if not NEIGHBOURS <= place <= len(self._known) - NEIGHBOURS:
            return None
        ratios = self._known[place - NEIGHBOURS : place + NEIGHBOURS]
        points = np.log(ratios)
        available, *tables = map(np.array, zip(*map(self._offers_at, ratios), strict=True))
        below, above = NEIGHBOURS - 1, NEIGHBOURS
        if (available[below] != available[above]).any():
            return None
        # The doubt is what the outermost points add, in the middle of the gap.
        middle = (points[below] + points[above]) / 2
        outermost = _lagrange(points, middle)
        outermost[1:-1] -= _lagrange(points[1:-1], middle)
        payoff, gain, real_gain, room = (abs(_mixed(outermost, each)) for each in tables)
        doubt = (self._importance @ payoff).max() + max(gain.sum(), real_gain.sum()) + room.sum()
        if doubt > error:
            return None
        weights = _lagrange(points, math.log(ratio))
        return Offers(available[below], *(_mixed(weights, each) for each in tables))


def _lagrange(points: Floats, at: float) -> Floats:
    """What the value at each point counts for, in the polynomial through them all."""
    is_itself = np.eye(len(points), dtype=bool)
    return ((at - points) / (points[:, None] - points + is_itself)).prod(axis=1, where=~is_itself)


def _mixed(weights: Floats, tables: Floats) -> Floats:
    return np.einsum("p,p...", weights, tables)
