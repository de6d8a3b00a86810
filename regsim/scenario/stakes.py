"""What is at stake for the regulator, and how drugs really behave."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from regsim.trials.arrays import Bools, Floats
from regsim.trials.schema import Chance, Cost, Model, Number, Positive, Rate


class Payoff(NamedTuple):
    """What each event is worth to a player. A refusal is worth 0."""

    true_approval: float
    false_approval: float
    patient: float = 0.0
    trial: float = 0.0


class Stakes(Model):
    """The regulator gains 1 by approving a drug that works, and loses `loss_ratio` otherwise."""

    prior_effective: Annotated[Rate, Field(ge=1e-9)]
    loss_ratio: Annotated[Positive, Field(ge=1e-9, le=1e9)]
    patient_cost: Annotated[Cost, Field(le=1e9)] = 0.0
    max_alpha: Annotated[Rate, Field(ge=1e-9)] | None = None
    """A limit on every design's false-approval chance, which optimised policies respect."""

    @property
    def pw(self) -> float:
        """P·W: the likelihood ratio at which approving breaks even."""
        odds_against = (1 - self.prior_effective) / self.prior_effective
        return float(f"{odds_against * self.loss_ratio:.14g}")  # 4, not 4.000000000000001

    @property
    def payoff(self) -> Payoff:
        return Payoff(1.0, -self.loss_ratio, -self.patient_cost)

    def utility(self, approved: Bools, works: Any, patients: Any) -> Floats:
        """The regulator's utility from each decision. `works` is the truth, or its chance."""
        gain = works - (1.0 - works) * self.loss_ratio
        return np.where(approved, gain, 0.0) - self.patient_cost * patients


class Weighted(Model):
    value: Number
    weight: Positive = 1.0


def _weighted(item: Any) -> Any:
    if isinstance(item, list | tuple) and len(item) == 2:
        return {"value": item[0], "weight": item[1]}
    return item if isinstance(item, Mapping | Weighted) else {"value": item}


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Effects = Annotated[
    tuple[Annotated[Weighted, BeforeValidator(_weighted)], ...],
    Field(min_length=1, max_length=100),
    BeforeValidator(_listed),
]


class Truth(Model):
    """How drugs really behave. Players never see this. What is left out is as they assume."""

    effective: Effects | None = None
    ineffective: Effects | None = None
    share: Chance | None = None
    """The real share of drugs that work."""
