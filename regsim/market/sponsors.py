"""The sponsor's agent: a firm that gets a new drug in every round."""

from typing import Any

import mesa
import numpy as np

from regsim.errors import InputError, naming
from regsim.game.response import NO_TRIAL
from regsim.scenario.offers import Drug, DrugOutcome, Offer, Offers
from regsim.scenario.sponsors import Sponsor
from regsim.trials.arrays import Floats
from regsim.trials.schema import number


class SponsorAgent(mesa.Agent):
    """Plays from the next round, until it is removed or closes.

    Its `kind` says what it wants and what it may do. Subclass it with `choose` and `learn`.
    """

    has_failed = False
    """Whether it closed and left its seat empty."""

    def __init__(self, model: mesa.Model, kind: Sponsor | dict[str, Any]) -> None:
        self.group = group = model.cast.group_of(kind, type(self))
        super().__init__(model)
        self.seat = group.index << 32 | group.joined
        """The key to its drugs and patients. An entrant takes over that of the firm it replaces."""
        group.joined += 1
        self.start_afresh()

    def start_afresh(self) -> None:
        group = self.group
        self._founded = self.model.steps
        self._capital = group.kind.capital
        self._history: list[DrugOutcome] | None = None
        self.experience = group.learner.experience()
        """What its way of learning has made of its own drugs."""
        self.drug: Drug | None = None
        """Its latest, as it saw it."""
        self.offer: Offer | None = None
        """The one that it took last; None for no trial."""

    def choose(self, drug: Drug, offers: Offers) -> Offer | None:
        """One of the offers, or None for no trial."""
        as_its_kind_chooses = self.group.choose
        return as_its_kind_chooses(self, drug, offers)

    def learn(self, outcome: DrugOutcome) -> None:
        """Hear what came of its drug, at the end of the round."""

    def book(self, profit: float) -> None:
        """Add a round's sales, less its costs, to the capital."""
        self._capital += profit

    def entrant(self) -> "SponsorAgent":
        """A new firm modelled on this one, to replace one that closed."""
        return type(self)(self.model, self.kind)

    @property
    def kind(self) -> Sponsor:
        return self.group.kind

    @kind.setter
    def kind(self, kind: Sponsor | dict[str, Any]) -> None:
        before, self.group = self.group, self.model.cast.group_of(kind, type(self))
        if self.group.learner != before.learner:
            self.experience = self.group.learner.experience()
        self.model.changed_agents.append(self)

    @property
    def capital(self) -> float:
        return self._capital

    @capital.setter
    def capital(self, capital: float) -> None:
        with naming("capital"):
            self._capital = number(capital)
        self.model.changed_agents.append(self)

    @property
    def history(self) -> list[DrugOutcome]:
        """What came of each of its drugs."""
        if not self.model.keeps_rounds:
            raise InputError("history: only a Market keeps it; use the sponsor's `experience`")
        if self._history is None:  # it is read off the market's record, and only if it is wanted
            self._history = []
        known = self._history[-1].round if self._history else 0
        for round in self.model.rounds[known:]:
            if (row := round.seats.row_of(self.seat, self.unique_id)) is not None:
                self._history.append(round.outcome(row))
        return self._history

    @property
    def is_new(self) -> bool:
        """Whether this is its first round."""
        return self._founded + 1 >= self.model.steps

    @property
    def draw(self) -> int:
        """A random whole number below 2**30, its own for this round, whoever else plays."""
        return self.model.choice_draws.by_seat[self.seat]


def capital_of(sponsors: list[SponsorAgent]) -> Floats:
    return np.fromiter([sponsor._capital for sponsor in sponsors], float, len(sponsors))


def ask(sponsors: list[SponsorAgent], offered: list[Offers]) -> dict[int, int]:
    """Have every sponsor choose. Returns, by seat, the choices that are not the best offer."""
    choices = {}
    for sponsor, offers in zip(sponsors, offered, strict=True):
        sponsor.drug = drug = offers.drug
        offer = sponsor.choose(drug, offers)
        if offer is not offers.best:
            if offer is not None and offer not in offers:
                raise InputError(
                    f"{type(sponsor).__name__}.choose: must return one of its offers, or None for "
                    f"no trial, not {offer!r}"
                )
            choices[sponsor.seat] = NO_TRIAL if offer is None else offer.option
        sponsor.offer = offer
    return choices
