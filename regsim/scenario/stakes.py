"""What is at stake for the regulator."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from regsim.errors import InputError
from regsim.trials.arrays import Floats
from regsim.trials.schema import Cost, Model, Positive, Rate


class Payoff(NamedTuple):
    """What each event is worth to a player. A refusal is worth 0."""

    true_approval: float
    false_approval: float
    patient: float = 0.0
    trial: float = 0.0
    scales: bool = False
    """Whether approvals count by the effect's magnitude, as under proportional utility."""

    def gain(self, works: Any, magnitude: Any = 1.0) -> Floats:
        """What approving each drug is worth."""
        gain = np.where(works, self.true_approval, self.false_approval).astype(np.float64)
        return gain * magnitude if self.scales else gain

    def of(self, approved: Any, works: Any, magnitude: Any, patients: Any, trials: Any) -> Floats:
        """The payoff from each drug. Given chances and means, it is the expected payoff."""
        return (
            approved * self.gain(works, magnitude) + self.patient * patients + self.trial * trials
        )


class Stakes(Model):
    """The regulator gains 1 by approving a drug that works, and loses `loss_ratio` otherwise."""

    prior_effective: Annotated[Rate, Field(ge=1e-9)] | None = None
    """A scenario with `[drugs]` has none."""
    loss_ratio: Annotated[Positive, Field(ge=1e-9, le=1e9)]
    patient_cost: Annotated[Cost, Field(le=1e9)] = 0.0
    max_alpha: Annotated[Rate, Field(ge=1e-9)] | None = None
    """A limit on every design's false-approval chance, which optimised policies respect."""

    @property
    def pw(self) -> float:
        """P·W: the likelihood ratio at which approving breaks even."""
        if self.prior_effective is None:
            raise InputError("stakes.prior_effective: is required, unless there is a [drugs] table")
        odds_against = (1 - self.prior_effective) / self.prior_effective
        return float(f"{odds_against * self.loss_ratio:.14g}")  # 4, not 4.000000000000001

    @property
    def payoff(self) -> Payoff:
        """The regulator's utility."""
        return Payoff(1.0, -self.loss_ratio, -self.patient_cost, scales=True)
