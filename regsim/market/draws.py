"""A market's random draws.

Each is keyed by seed, purpose, round, attempt and seat, and by nothing that a player decides.
Two policies therefore meet the same drugs and the same patients, and so do two markets in which
other sponsors come and go.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from regsim.game.game import Game
from regsim.game.signals import Place
from regsim.market.seats import Seats
from regsim.scenario.learning import DRAWS
from regsim.trials.arrays import Bools, Floats, Ints, Keys
from regsim.trials.panels import PANEL_SIZE
from regsim.trials.randomness import Purpose, branches, descend, stream, uniforms


class Intake(NamedTuple):
    """A round's new drugs, one for each seat."""

    effect: Floats
    effective: Bools
    magnitude: Floats
    revenue: Floats
    sponsor_type: Ints
    """Given the drug's revenue and the sponsor's signal; the nearest, if that is continuous."""


class Draws:
    def __init__(self, game: Game) -> None:
        self.game, cohorts = game, game.types.cohorts
        self._streams = {purpose: stream(game.scenario.seed, purpose) for purpose in Purpose}
        groups = np.arange(len(game.scenario.sponsors))
        self._first_cohorts = np.searchsorted([cohort.group for cohort in cohorts], groups)
        self._first_rows = np.array([cohort.rows.start for cohort in cohorts])
        self._revenues = np.array([cohort.revenue for cohort in cohorts])

    def key(self, purpose: Purpose, round: int, *path: int) -> np.uint64:
        return descend(self._streams[purpose], round, *path)

    def keys(self, purpose: Purpose, round: int, seats: Ints, *path: int) -> Keys:
        """`path` is the attempt, and then the trial within it if that is not the first."""
        return branches(self.key(purpose, round, *path), seats)

    def chances(self, purpose: Purpose, round: int, seats: Ints, attempt: int = 1) -> Floats:
        """One uniform draw for each seat's key."""
        return uniforms(self.key(purpose, round, attempt), seats)

    def intake(self, round: int, seats: Seats) -> tuple[Intake, Place | None]:
        """Also, if any signal is continuous, where each sponsor lies between the game's types."""
        drugs = self.game.effects.draw(
            self.chances(Purpose.DRUG, round, seats.keys),
            self.chances(Purpose.EFFECT, round, seats.keys),
        )
        cohorts = self._cohorts(round, seats)
        types, place = self._first_rows[cohorts], None
        if any(kind.pilot for kind in seats.kinds):
            place = self._after_pilots(round, seats, types, drugs.effect)
            types = place.nearest
        intake = Intake(*drugs, self._revenues[cohorts], types)
        return intake, place if len(self.game.types.panels) else None

    def _cohorts(self, round: int, seats: Seats) -> Ints:
        cohorts = self._first_cohorts[seats.groups]
        for group, kind in enumerate(seats.kinds):
            if len(kind.revenues) > 1:
                members = seats.members[group]
                ends = np.cumsum([chance for _, chance in kind.revenues])[:-1]
                chances = self.chances(Purpose.REVENUE, round, seats.keys[members])
                cohorts[members] += ends.searchsorted(chances)
        return cohorts

    def _after_pilots(self, round: int, seats: Seats, first_rows: Ints, effects: Floats) -> Place:
        types = self.game.types
        width = PANEL_SIZE if len(types.panels) else 1
        rows = first_rows.repeat(width).reshape(-1, width)
        weights = np.ones(rows.shape)
        for group, (kind, members) in enumerate(zip(seats.kinds, seats.members, strict=True)):
            if kind.pilot and len(members):
                keys = self.keys(Purpose.PILOT, round, seats.keys[members], 1)
                signal = types.cohorts[self._first_cohorts[group]].signal
                seen = signal.observe(keys, effects[members])
                rows[members] += seen.rows
                weights[members] = seen.weights
        return Place(rows, weights / weights.sum(axis=1, keepdims=True))


class ChoiceDraws:
    """A random whole number for each seat's choice in one round, drawn only if it is wanted."""

    def __init__(self, draws: Draws, round: int, seats: Ints) -> None:
        self._draws, self._round, self._seats = draws, round, seats

    def of(self, rows: Ints | slice) -> Ints:
        chances = self._draws.chances(Purpose.CHOICE, self._round, self._seats[rows])
        return (chances * DRAWS).astype(np.int64)

    @cached_property
    def by_seat(self) -> dict[int, int]:
        return dict(zip(self._seats.tolist(), self.of(np.s_[:]).tolist(), strict=True))
