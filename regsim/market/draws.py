"""A market's random draws.

Each is keyed by seed, purpose, round, attempt and sponsor, and by nothing that a player decides.
Two policies therefore meet the same drugs and the same patients.
"""

from typing import NamedTuple

import numpy as np

from regsim.game.game import Game
from regsim.game.signals import Place
from regsim.trials.arrays import Bools, Floats, Ints, Keys
from regsim.trials.panels import PANEL_SIZE
from regsim.trials.randomness import Purpose, branches, stream, uniforms

EVERYONE = slice(None)


class Intake(NamedTuple):
    """A round's new drugs, one for each sponsor."""

    effect: Floats
    effective: Bools
    magnitude: Floats
    revenue: Floats
    place: Place
    """Where the sponsor lies among the game's types, given its revenue and its signal."""
    sponsor_type: Ints
    """The nearest of them."""


class Draws:
    def __init__(self, game: Game) -> None:
        self.game, self.seed = game, game.scenario.seed
        counts = [sponsor.count for sponsor in game.scenario.sponsors]
        self.groups = np.repeat(np.arange(len(counts)), counts)
        """Each sponsor's group."""
        # Its group and its place in it, so that resizing one group changes nothing for another.
        places = np.concatenate([np.arange(count) for count in counts])
        self._identities = self.groups << 32 | places
        self._members = [np.flatnonzero(self.groups == group) for group in range(len(counts))]
        cohorts = game.types.cohorts
        self._first_cohorts = np.searchsorted([each.group for each in cohorts], self.groups)
        self._first_rows = np.array([cohort.rows.start for cohort in cohorts])
        self._revenues = np.array([cohort.revenue for cohort in cohorts])

    def keys(self, purpose: Purpose, round: int, sponsors: Ints, *path: int) -> Keys:
        """`path` is the attempt, and then the trial within it if that is not the first."""
        return branches(stream(self.seed, purpose, round, *path), self._identities[sponsors])

    def chances(
        self, purpose: Purpose, round: int, sponsors: Ints | slice = EVERYONE, attempt: int = 1
    ) -> Floats:
        """One uniform draw for each sponsor."""
        return uniforms(stream(self.seed, purpose, round, attempt), self._identities[sponsors])

    def intake(self, round: int) -> Intake:
        game = self.game
        drugs = game.effects.draw(
            self.chances(Purpose.DRUG, round), self.chances(Purpose.EFFECT, round)
        )
        cohort = self._first_cohorts.copy()
        for sponsor, members in zip(game.scenario.sponsors, self._members, strict=True):
            if len(sponsor.revenues) > 1:
                ends = np.cumsum([chance for _, chance in sponsor.revenues])[:-1]
                cohort[members] += ends.searchsorted(self.chances(Purpose.REVENUE, round, members))
        place = self._places(round, cohort, drugs.effect)
        return Intake(*drugs, self._revenues[cohort], place, place.nearest)

    def _places(self, round: int, cohort: Ints, effects: Floats) -> Place:
        types = self.game.types
        width = PANEL_SIZE if len(types.panels) else 1
        rows = self._first_rows[cohort].repeat(width).reshape(-1, width)
        weights = np.full(rows.shape, 1 / width)
        for sponsor, members in zip(self.game.scenario.sponsors, self._members, strict=True):
            if sponsor.pilot and len(members):
                keys = self.keys(Purpose.PILOT, round, members, 1)
                seen = types.cohorts[cohort[members[0]]].signal.observe(keys, effects[members])
                rows[members] += seen.rows
                weights[members] = seen.weights / seen.weights.sum(axis=1, keepdims=True)
        return Place(rows, weights / weights.sum(axis=1, keepdims=True) if width > 1 else weights)
