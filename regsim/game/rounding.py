"""A recommended policy is the one that is printed: the simplest numbers that do as well."""

import math
from collections.abc import Callable, Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from regsim.trials.arrays import Floats


def rounded(value: float, digits: int, rounding: str) -> float:
    """To significant digits, in a direction such as ROUND_FLOOR."""
    return float(Context(digits, rounding).create_decimal(value))


def simplest(ratios: Floats, good_enough: Callable[[Floats], bool], plain: list[float]) -> Floats:
    """Each ratio in turn becomes the first of `plain`, or the shortest number, that will do."""
    for index, ratio in enumerate(ratios.tolist()):
        for simpler in (*plain, *_shortest_first(ratio)):
            changed = np.where(np.arange(len(ratios)) == index, simpler, ratios)
            if good_enough(changed):
                ratios = changed
                break
    return ratios


def _shortest_first(ratio: float) -> Iterator[float]:
    for digits in range(1, 16) if ratio < math.inf else ():
        # A ratio that is a rounding error short of a round number counts as that number.
        yield rounded(ratio * (1 + 1e-13), digits, ROUND_FLOOR)
        yield rounded(ratio, digits, ROUND_CEILING)
