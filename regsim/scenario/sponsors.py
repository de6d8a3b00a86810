"""Kinds of sponsor. To add one, subclass `Sponsor` and state its payoff."""

from abc import abstractmethod
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from regsim.errors import InputError
from regsim.scenario.stakes import Payoff, Stakes
from regsim.trials.schema import Cost, Kind, Lean, Whole
from regsim.trials.sponsor_type import SponsorType

MOST_SPONSORS = 1_000_000


class Sponsor(Kind):
    """A group of like sponsors. Each picks the design with the highest expected payoff."""

    count: Annotated[int, Field(ge=0, le=MOST_SPONSORS), Whole] = 1
    designs: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The designs that it may use, in the order that breaks ties. By default, all."""
    patient_cost: Annotated[Cost, Field(le=1e9)] = 0.0
    trial_cost: Annotated[Cost, Field(le=1e9)] = 0.0
    learns_from: Literal["announcement", "record", "peers"] = "announcement"
    pilot: Annotated[int, Field(ge=0, le=500), Whole] = 0
    """Patients whom it sees in private before it chooses."""
    attempts: Annotated[int, Field(ge=1, le=100), Whole] = 1
    publishes: Literal["all", "last"] = "all"
    lean: Lean = 0
    """Where it can steer: +1 gives the new drug to the healthier patients, -1 to the sicker."""

    @abstractmethod
    def payoff(self, stakes: Stakes) -> Payoff:
        """What approvals and patients are worth to it, before its own costs."""

    def net_payoff(self, stakes: Stakes) -> Payoff:
        gross = self.payoff(stakes)
        patient, trial = gross.patient - self.patient_cost, gross.trial - self.trial_cost
        return gross._replace(patient=patient, trial=trial)

    def motive(self, stakes: Stakes, belief: float) -> SponsorType:
        """What a design may need to know about it, when its drug works with chance `belief`."""
        payoff = self.net_payoff(stakes)
        gains = payoff.false_approval, payoff.true_approval
        return SponsorType((), (1 - belief, belief), gains, payoff.patient, self.lean)

    @model_validator(mode="after")
    def _pilot_is_used(self) -> Self:
        if self.pilot and self.learns_from == "peers":
            raise InputError("a sponsor who copies its peers has no use for a pilot")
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
