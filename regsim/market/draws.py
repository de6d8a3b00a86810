"""A market's random draws.

Each is keyed by seed, purpose, round, attempt and sponsor, and by nothing that a player decides.
Two policies therefore meet the same drugs and the same patients.
"""

from typing import NamedTuple

import numpy as np

from regsim.game.game import Game
from regsim.trials.arrays import Bools, Floats, Ints, Keys
from regsim.trials.randomness import Purpose, branches, stream, uniforms

EVERYONE = slice(None)


class Intake(NamedTuple):
    """A round's new drugs, one for each sponsor."""

    effective: Bools
    effect: Floats
    position: Ints
    """What the sponsor is and what its pilot showed, as an index into `Game.positions`."""


class Draws:
    def __init__(self, game: Game) -> None:
        self.game, self.seed = game, game.scenario.seed
        counts = [sponsor.count for sponsor in game.scenario.sponsors]
        self.groups = np.repeat(np.arange(len(counts)), counts)
        """Each sponsor's group."""
        # Its group and its place in it, so that resizing one group changes nothing for another.
        places = np.concatenate([np.arange(count) for count in counts])
        self._identities = self.groups << 32 | places
        self._first_positions = game.groups.searchsorted(self.groups)
        sizes = np.array([sponsor.pilot for sponsor in game.scenario.sponsors])[self.groups]
        self._pilots = [(pilot, np.flatnonzero(sizes == n)) for n, pilot in game.pilots.items()]

    def keys(self, purpose: Purpose, round: int, sponsors: Ints, attempt: int = 1) -> Keys:
        return branches(stream(self.seed, purpose, round, attempt), self._identities[sponsors])

    def chances(
        self, purpose: Purpose, round: int, sponsors: Ints | slice = EVERYONE, attempt: int = 1
    ) -> Floats:
        """One uniform draw for each sponsor."""
        return uniforms(stream(self.seed, purpose, round, attempt), self._identities[sponsors])

    def intake(self, round: int) -> Intake:
        drugs = self.game.drugs
        effective = self.chances(Purpose.DRUG, round) < drugs.share
        effect = drugs.draw(effective, self.chances(Purpose.EFFECT, round))
        position = self._first_positions.copy()
        for pilot, sponsors in self._pilots:
            keys = self.keys(Purpose.PILOT, round, sponsors)
            position[sponsors] += pilot.signals(keys, effect[sponsors])
        return Intake(effective, effect, position)
