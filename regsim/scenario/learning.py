"""Ways in which a sponsor learns what pays: the values of `learns_from`."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol

from regsim.scenario.offers import Drug, DrugOutcome, Offer, Offers
from regsim.trials.schema import Chance, Kind

DRAWS = 2**30

Source = Literal["announcement", "record", "peers"]


class Firm(Protocol):
    """What a way of learning may use of the sponsor's agent."""

    experience: Any
    offer: Offer | None
    """The one that it took last."""

    @property
    def is_new(self) -> bool:
        """Whether this is its first round."""

    @property
    def draw(self) -> int:
        """A random whole number below DRAWS, which is its own for this round."""


class Learner(Kind):
    """To add a way of learning, subclass this with `choose`, and `experience` and `learn`."""

    source: ClassVar[Source] = "announcement"
    """The public information from which the payoffs of its offers are worked out."""
    uses_pilot: ClassVar[bool] = True

    def experience(self) -> Any:
        """What one sponsor knows before its first drug."""
        return None

    def choose(self, sponsor: Firm, drug: Drug, offers: Offers) -> Offer | None:
        return offers.best

    def learn(self, sponsor: Firm, outcome: DrugOutcome) -> None:
        """Update the sponsor's experience at the end of a round."""


class Announcement(Learner):
    """Believes what is announced, and expects an approval to earn the whole revenue."""


class Record(Learner):
    """Watches how often each regulator keeps its word, and how well approved drugs sell."""

    source: ClassVar[Source] = "record"


class Peers(Learner):
    """Copies what has lately paid best for sponsors of its kind, and now and then tries another."""

    source: ClassVar[Source] = "peers"
    uses_pilot: ClassVar[bool] = False

    def choose(self, sponsor: Firm, drug: Drug, offers: Offers) -> Offer | None:
        # In a hundred rounds it explores once, carries on 80 times, and copies 19 times.
        count = len(offers)
        if count == 0:
            return None
        draw = sponsor.draw % (100 * count)
        if draw >= 99 * count:
            return offers[draw % count]
        last = sponsor.offer
        if draw % 99 < 80 and not sponsor.is_new and (last is None or last in offers):
            return last
        return offers.best


@dataclass(slots=True)
class _Averages:
    """Of one sponsor's drugs that took one option."""

    drugs: int = 0
    gain: float = 0.0
    """The payoff before costs."""
    cost: float = 0.0


class Own(Learner):
    """Tries every offer once, and then takes the one that has paid best for its own drugs."""

    uses_pilot: ClassVar[bool] = False

    explores: Chance = 0.1
    """The chance that it takes any offer at random instead."""

    def experience(self) -> dict[int, _Averages]:
        return defaultdict(_Averages)

    def choose(self, sponsor: Firm, drug: Drug, offers: Offers) -> Offer | None:
        def worth(offer: Offer) -> float:
            averages = sponsor.experience[offer.option]
            return averages.gain - averages.cost / drug.revenue

        if not offers:
            return None
        draw = sponsor.draw
        if untried := [offer for offer in offers if offer.option not in sponsor.experience]:
            return untried[draw % len(untried)]
        if draw < self.explores * DRAWS:
            return offers[draw % len(offers)]
        best = max(offers, key=worth)
        return best if worth(best) >= 0 else None

    def learn(self, sponsor: Firm, outcome: DrugOutcome) -> None:
        if sponsor.offer is None:
            return
        averages = sponsor.experience[sponsor.offer.option]
        averages.drugs += 1
        weight = 1 / min(averages.drugs, 100)  # older drugs fade, since policies may change
        gain = outcome.payoff + outcome.cost / outcome.revenue
        averages.gain += weight * (gain - averages.gain)
        averages.cost += weight * (outcome.cost - averages.cost)
