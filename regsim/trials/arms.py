"""How patients divide between two arms."""

import math
from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from regsim.trials.arrays import Floats, Ints
from regsim.trials.schema import Number

AllocationRatio = Annotated[Number, Field(ge=0.01, le=100)]
"""Treated patients for each control."""


def arm_sizes(n: Ints, ratio: float) -> tuple[Ints, Ints]:
    """The treated and the controls, as near the ratio as whole patients allow."""
    return whole_arms(n, n * (ratio / (1 + ratio)))


def whole_arms(n: Ints, about_treated: np.ndarray) -> tuple[Ints, Ints]:
    """The treated and the controls. A tie goes to the treated arm, whatever the rounding error."""
    treated = (about_treated + (0.5 + 1e-9)).astype(np.int64)
    return treated, n - treated


@lru_cache
def fewest_for_both_arms(ratio: float) -> int:
    n = np.arange(2, math.ceil(max(ratio, 1 / ratio)) + 3)
    return int(n[np.minimum(*arm_sizes(n, ratio)) > 0][0])


def two_arm_information(treated: Ints, control: Ints) -> Floats:
    """The precision of a difference of means, where each outcome has a variance of 1."""
    return treated * control / (treated + control)
