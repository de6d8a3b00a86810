"""What thresholds put before the sponsors, and what the sponsors make of it."""

from typing import NamedTuple

import numpy as np

from regsim.scenario.policies import Thresholds
from regsim.trials.arrays import Bools, Floats, Ints


class Offers(NamedTuple):
    """By [type][action]."""

    available: Bools
    payoff: Floats
    """The sponsor's."""
    gain: Floats
    """The regulator's, per drug in the whole market, as the players assume."""
    real_gain: Floats
    room: Floats
    """The share of `max_alpha` left unused, by [as assumed, really][action]; no rows without it."""

    @classmethod
    def joined(cls, by_design: list["Offers"]) -> "Offers":
        return cls(*(np.concatenate(part, axis=-1) for part in zip(*by_design, strict=True)))


class Response(NamedTuple):
    thresholds: Thresholds
    offers: Offers
    chosen: Ints
    """Each type's action, or NO_TRIAL."""
    shares: Floats
    """By [type][action], with a last column for no trial."""

    def total(self, by_action: Floats) -> float:
        """The sum over types of a quantity, at the actions that they take."""
        # Not a dot product: BLAS would wake its threads, which costs more than the sum.
        return float(np.einsum("ta,ta", self.shares[:, :-1], by_action))
