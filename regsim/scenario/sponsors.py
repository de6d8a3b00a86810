"""Kinds of sponsor. To add one, subclass `Sponsor` and state its payoff."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    PrivateAttr,
    model_validator,
)

from regsim.errors import InputError, unknown
from regsim.scenario.drugs import Weighted, WeightedValues
from regsim.scenario.learning import Learner
from regsim.scenario.stakes import Payoff, Stakes
from regsim.trials.schema import Cost, Kind, Lean, Whole, number, validator

MOST_SPONSORS = 1_000_000
MOST_ATTEMPTS = 100

_pilot_size = validator(Annotated[int, Field(ge=0, le=500), Whole])
_weighted_values = validator(WeightedValues)


def _pilot(value: Any) -> int | float:
    return math.inf if value in (math.inf, "inf", "Infinity") else _pilot_size(value)


def _revenue(value: Any) -> float | tuple[Weighted, ...]:
    listed = _weighted_values(value)
    for each in listed:
        if not 1e-9 <= each.value <= 1e15:
            raise InputError(f"should lie between 1e-9 and 1e15, not {each.value:g}")
    return number(value) if isinstance(value, int | float | str) else listed


def _learns_from(value: Any) -> str | Learner:
    if isinstance(value, Mapping | Learner):
        return Learner.parse(value)
    if not isinstance(value, str) or value not in Learner.kinds:
        raise unknown("way of learning", value, Learner.kinds)
    Learner.parse({"kind": value})  # it may have a parameter with no default
    return value


class Sponsor(Kind):
    """A group of like sponsors. Each takes the action with the highest expected payoff."""

    count: Annotated[int, Field(ge=0, le=MOST_SPONSORS), Whole] = 1
    designs: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The designs that it may use, in the order that breaks ties. By default, all."""
    revenue: Annotated[
        float | tuple[Weighted, ...], PlainValidator(_revenue), PlainSerializer(lambda each: each)
    ] = 1.0
    """What an approval earns, in the money of its costs. From a list, each drug draws its own."""
    patient_cost: Annotated[Cost, Field(le=1e9)] = 0.0
    trial_cost: Annotated[Cost, Field(le=1e9)] = 0.0
    capital: Annotated[float, Field(ge=0), BeforeValidator(number)] = math.inf
    """Each one's starting money. A firm that ends a round below zero closes."""
    learns_from: Annotated[
        str | Learner, PlainValidator(_learns_from), PlainSerializer(lambda each: each)
    ] = "announcement"
    """The name of a way of learning, or a table with its parameters."""
    pilot: Annotated[int | float, PlainValidator(_pilot)] = 0
    """Patients whom it sees in private before it chooses. At inf it knows the effect."""
    attempts: Annotated[int, Field(ge=1, le=MOST_ATTEMPTS), Whole] = 1
    publishes: Literal["all", "last"] = "all"
    lean: Lean = 0
    """Where it can steer: +1 gives the new drug to the healthier patients, -1 to the sicker."""

    _learner: Learner = PrivateAttr()

    @abstractmethod
    def payoff(self, stakes: Stakes) -> Payoff:
        """What approvals and patients are worth to it, before its own costs."""

    def net_payoff(self, stakes: Stakes, revenue: Any = 1.0) -> Payoff:
        """Its payoff less its costs, which count as shares of the drug's revenue."""
        gross = self.payoff(stakes)
        patient = gross.patient - self.patient_cost / revenue
        return gross._replace(patient=patient, trial=gross.trial - self.trial_cost / revenue)

    def profit(self, revenue: Any) -> Payoff:
        """What it earns in money, whatever it wants."""
        return Payoff(revenue, revenue, -self.patient_cost, -self.trial_cost)

    @property
    def revenues(self) -> list[tuple[float, float]]:
        """Each revenue that a drug may have, and its chance."""
        if isinstance(self.revenue, float):
            return [(self.revenue, 1.0)]
        total = sum(each.weight for each in self.revenue)
        return [(each.value, each.weight / total) for each in self.revenue]

    @property
    def learner(self) -> Learner:
        return self._learner

    def model_post_init(self, context: Any) -> None:
        # Holding the learner, and not just its name, carries a user's class to a sweep's workers.
        way = self.learns_from
        self._learner = Learner.kinds[way]() if isinstance(way, str) else way

    @model_validator(mode="after")
    def _pilot_is_used(self) -> Self:
        if self.pilot and not self.learner.uses_pilot:
            raise InputError(
                f"a sponsor who learns from {self.learner.kind!r} has no use for a pilot"
            )
        return self


class Selfish(Sponsor):
    """Wants approval, whether or not the drug works: the paper's Mammona."""

    lean: Lean = 1

    def payoff(self, stakes: Stakes) -> Payoff:
        return Payoff(true_approval=1, false_approval=1)


class Humanitarian(Sponsor):
    """Wants what the regulator wants: the paper's Charis."""

    def payoff(self, stakes: Stakes) -> Payoff:
        return stakes.payoff
