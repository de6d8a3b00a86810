"""What a design may need to know about the sponsor who runs it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from regsim.trials.arrays import Floats
from regsim.trials.priors import Prior
from regsim.trials.spreads import Spread, WeightedEffects

Effect = float | Prior | Spread | WeightedEffects
"""A drug's true effect, or a distribution of effects to average over."""


class SponsorType(NamedTuple):
    effects: tuple[Effect, ...] = ()
    """The effects that its drug may have. By default, the null and the alternative."""
    belief: tuple[float, ...] = (0.5, 0.5)
    """Its chance of each effect."""
    gains: tuple[float, ...] = (1.0, 1.0)
    """What an approval is worth to it at each effect."""
    patient: float = 0.0
    """What a patient is worth to it; a cost is negative."""
    lean: int = 1
    """+1 if it steers the patients with better prospects to the new drug, -1 if the sicker."""


ANY_SPONSOR = SponsorType()


class Planners(tuple[SponsorType, ...]):
    """Sponsors who each plan a stopping rule of their own. All allow for the same effects."""

    @cached_property
    def as_arrays(self) -> tuple[Floats, Floats, Floats]:
        """Their beliefs and gains by [sponsor][effect], and what a patient is worth to each."""
        _, belief, gains, patient, _ = zip(*self, strict=True)
        return np.array(belief, float), np.array(gains, float), np.array(patient, float)
