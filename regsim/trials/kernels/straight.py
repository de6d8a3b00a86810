"""What becomes of a trial that stops only on crossing a straight line, at any height of the line.

A constant ratio is such a line, and its slope does not depend on the threshold. What is still to
come depends on the score's distance below the line, so one backward pass serves every threshold.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from regsim.trials.arrays import Floats, Ints, kernel
from regsim.trials.kernels.scores import REACH, panel_nodes, panel_width, smoothed


class Prospects(NamedTuple):
    """For trials that go on from a look, at quadrature nodes on their distance below the line."""

    distances: Floats
    approval: Floats
    """Weight × the chance of crossing later."""
    spared: Floats
    """Weight × the expected number of patients that this spares."""


def approval_and_size(
    information: Floats, looks: Ints, height: float, closing: float
) -> tuple[float, float]:
    """The line starts at `height`. The score gains `closing` on it for each unit of information."""
    if height > _can_return_from(information[-1], closing):
        return 0.0, float(looks[-1])
    farthest = 2 * REACH * math.sqrt(information[-1])
    while farthest < height:  # heights share a pass, which need not cover those far above them
        farthest *= 2
    ahead = at_first_look(information.tobytes(), looks.tobytes(), closing, farthest)
    left = float(looks[-1] - looks[0])
    approval, spared = _step_back(np.array([height]), information[0], closing, left, *ahead)
    return min(approval[0], 1.0), looks[-1] - spared[0]


@lru_cache(maxsize=128)
def at_first_look(information: bytes, looks: bytes, closing: float, farthest: float) -> Prospects:
    sizes = np.frombuffer(looks, np.int64)
    return Prospects(*_backward(np.frombuffer(information).copy(), sizes, closing, farthest))


@kernel
def _can_return_from(information: float, closing: float) -> float:
    """The distance beyond which a crossing within so much information is negligible."""
    by_chance = REACH * math.sqrt(information)
    if closing >= 0:
        return by_chance + closing * information
    return min(by_chance, REACH**2 / (2 * -closing))  # the chance is below exp(2·closing·distance)


@kernel
def _backward(
    information: Floats, looks: Ints, closing: float, farthest: float
) -> tuple[Floats, Floats, Floats]:
    no_cuts, one_label = np.empty((1, 0)), np.zeros((1, 1), np.int8)
    ahead = np.empty(0), np.empty(0), np.empty(0)
    for look in range(len(looks) - 2, -1, -1):
        now, to_come = information[look], information[-1] - information[look]
        can_reach = farthest - closing * now + REACH * math.sqrt(now)
        widest = panel_width(information, look)
        farthest_now = min(can_reach, _can_return_from(to_come, closing))
        distances, weights = panel_nodes(no_cuts, one_label, 0, 0, 0.0, farthest_now, widest)
        step, left = information[look + 1] - now, float(looks[-1] - looks[look + 1])
        approval, spared = _step_back(distances, step, closing, left, *ahead)
        ahead = distances, weights * approval, weights * spared
    return ahead


@kernel
def _step_back(
    distances: Floats, step: float, closing: float, left: float,
    later_distances: Floats, later_approval: Floats, later_spared: Floats,
) -> tuple[Floats, Floats]:  # fmt: skip
    """The prospects at `distances`, one step before a look after which `left` patients remain."""
    expected, spread = distances - closing * step, math.sqrt(step)
    approval = smoothed(later_distances, later_approval, expected, 1.0, spread)
    spared = smoothed(later_distances, later_spared, expected, 1.0, spread)
    for i in range(len(distances)):
        if expected[i] > REACH * spread:
            break
        crosses = math.erfc(expected[i] / (spread * math.sqrt(2))) / 2
        approval[i] += crosses
        spared[i] += crosses * left
    return approval, spared
