"""Asking each sponsor for its choice."""

from functools import cached_property

import numpy as np

from regsim.errors import InputError
from regsim.game.response import NO_TRIAL
from regsim.market.sponsors import SponsorAgent
from regsim.scenario.learning import DRAWS
from regsim.scenario.offers import Offer, Offers
from regsim.trials.arrays import Floats, Ints


class ChoiceDraws:
    """A random whole number for each seat, for the sponsor's choice in one round."""

    def __init__(self, seats: Ints, chances: Floats) -> None:
        self._seats = seats
        self.by_row: Ints = (chances * DRAWS).astype(np.int64)

    @cached_property
    def by_seat(self) -> dict[int, int]:
        return dict(zip(self._seats.tolist(), self.by_row.tolist(), strict=True))


def ask(sponsors: list[SponsorAgent], offered: list[Offers]) -> dict[int, int]:
    """Have every sponsor choose. Returns, by seat, the choices that are not the best offer."""
    choices = {}
    for sponsor, offers in zip(sponsors, offered, strict=True):
        sponsor.drug = drug = offers.drug
        offer = sponsor.choose(drug, offers)
        if offer is not offers.best:
            choices[sponsor.seat] = _choice(sponsor, offer, offers)
        sponsor.offer = offer
    return choices


def _choice(sponsor: SponsorAgent, offer: Offer | None, offers: Offers) -> int:
    if offer is None:
        return NO_TRIAL
    if offer not in offers:
        raise InputError(
            f"{type(sponsor).__name__}.choose: must return one of its offers, or None for no "
            f"trial, not {offer!r}"
        )
    return offer.option
