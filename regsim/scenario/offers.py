"""What a sponsor sees: its drug, the trials that are open to it, and how the drug fared."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from regsim.trials.thresholds import ThresholdLike


class Drug(NamedTuple):
    """A new drug, as far as its sponsor knows it."""

    revenue: float
    belief: float
    """The chance that it works, given the sponsor's pilot."""


class Offer(NamedTuple):
    """A trial that a sponsor may run."""

    option: int
    """A number for this regulator, design, size and bluff, which is the same in every round."""
    regulator: str
    design: str
    size: int
    threshold: ThresholdLike
    """The one announced."""
    calls_bluff: bool
    """Whether the sponsor stops at P·W, in the hope that the regulator gives way."""
    payoff: float
    """What the sponsor expects from it, less costs, with the drug's revenue as 1."""


class Offers(Sequence[Offer]):
    """The trials that could get a drug approved: by regulator, and then in the sponsor's order.

    Sponsors who are alike in every way share one, and it is listed only if one of them looks.
    """

    def __init__(self, drug: Drug, best: Offer | None, listing: Callable[[], list[Offer]]) -> None:
        self.drug, self._listing = drug, listing
        self.best = best
        """The offer with the highest payoff, or None if no trial pays."""

    @cached_property
    def _listed(self) -> list[Offer]:
        return self._listing()

    @cached_property
    def _options(self) -> set[int]:
        return {offer.option for offer in self._listed}

    def __len__(self) -> int:
        return len(self._listed)

    def __iter__(self) -> Iterator[Offer]:
        return iter(self._listed)

    def __getitem__(self, index: Any) -> Any:
        return self._listed[index]

    def __contains__(self, offer: object) -> bool:
        """An offer from an earlier round counts, if the same trial is still open."""
        return isinstance(offer, Offer) and offer.option in self._options

    def __repr__(self) -> str:
        return f"Offers({self._listed})"


class DrugOutcome(NamedTuple):
    """What came of one drug. Without a trial, `regulator`, `design` and `effective` are None."""

    round: int
    regulator: str | None
    design: str | None
    size: int
    trials: int
    patients: int
    approved: bool
    effective: bool | None
    """The truth about a tested drug comes out at the end of the round."""
    revenue: float
    sales: float
    cost: float
    payoff: float
    """What it was worth to the sponsor, on the scale of an offer's payoff."""

    @property
    def profit(self) -> float:
        return self.sales - self.cost
