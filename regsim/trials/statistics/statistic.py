"""What every test statistic provides."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np

from regsim.errors import InputError
from regsim.trials.arrays import Floats, Ints, Keys
from regsim.trials.boundary import Boundary, Region
from regsim.trials.priors import Prior
from regsim.trials.thresholds import AlphaRule

Effect = float | Prior

NO_PATHS = np.empty((0, 0))


class Probes(NamedTuple):
    """Points, sorted by look, at which to read off the statistic's distribution."""

    look: Ints
    statistic: Floats


NO_PROBES = Probes(np.empty(0, np.int64), np.empty(0))


class Crossings(NamedTuple):
    stopping: Floats
    """Per look, the chance of stopping there, approved or not."""
    approving: Floats
    """Per look, the chance of stopping there with approval."""
    tails: Floats
    """Per probe, the chance of arriving at its look with a statistic at or above it."""


class Stops(NamedTuple):
    """Where sampled trials ended."""

    look: Ints
    statistic: Floats
    estimate: Floats
    """The estimate of the effect, in the units of the endpoint's `null`."""


class Statistic(ABC):
    """An endpoint's statistic, oriented so that larger values lie toward the alternative."""

    null: float
    alternative: Effect
    fewest_patients = 1
    discrete = False
    scale_name = "z"

    @abstractmethod
    def log_lr(self, statistic: Floats, n: Ints) -> Floats:
        """The log likelihood ratio, or log Bayes factor, of the alternative to the null."""

    @abstractmethod
    def estimate(self, statistic: Floats, n: Ints) -> Floats:
        """The estimate of the effect, in the units of the endpoint's `null`."""

    @abstractmethod
    def reported(self, statistic: Floats, n: Ints) -> Floats:
        """The statistic as users know it: successes, z or t."""

    @abstractmethod
    def nominal_p(self, statistic: Floats, n: Ints) -> Floats:
        """The one-sided p-value, as if `n` had been fixed in advance."""

    @abstractmethod
    def ratio_region(self, looks: Ints, log_ratio: Floats) -> Region:
        """Where the log likelihood ratio is at least `log_ratio`, which is given per look."""

    @abstractmethod
    def p_region(self, looks: Ints, p: float, sides: int) -> Region:
        """Where the unadjusted p-value is at most `p`."""

    @abstractmethod
    def alpha_region(self, looks: Ints, rule: AlphaRule) -> Region:
        """Where a group-sequential boundary is crossed."""

    @abstractmethod
    def outcomes(self, n: int) -> tuple[Floats, Floats]:
        """The results of `n` patients, in classes: each one's lowest and typical statistic."""

    def is_exact(self, looks: Ints) -> bool:
        """Whether `crossings` applies. If not, chances have to be simulated."""
        return True

    def as_planned(self, looks: Ints) -> bool:
        """Whether the information at each look is known in advance."""
        return True

    def effort(self, looks: Ints) -> int:
        """The most steps that simulating one trial takes."""
        return len(looks)

    def leaning(self, lean: int) -> Self:
        """The statistic in the hands of an investigator with this lean. By default it has none."""
        return self

    @abstractmethod
    def crossings(self, boundary: Boundary, truth: Effect, probes: Probes = NO_PROBES) -> Crossings:
        """The exact distribution of a trial's end."""

    @abstractmethod
    def sample(
        self, boundary: Boundary, steps: Ints, keys: Keys, effects: Floats, head_starts: Floats,
        paths: Floats = NO_PATHS,
    ) -> Stops:  # fmt: skip
        """Run one trial for each key.

        Designs that are given the same `steps`, which include their looks, meet the same patients.
        """

    def head_start(self, log_lr: Floats) -> Floats:
        """The shift in the statistic that is worth a log ratio carried over from earlier trials."""
        raise InputError("evidence carries over only with a numeric alternative and a known sd")

    def effects(self, truth: Effect, chances: Floats) -> Floats:
        """One effect for each uniform draw: `truth` itself, or a draw from it if it is a prior."""
        if isinstance(truth, Prior):
            return truth.quantile(chances, self.null)
        return np.full(len(chances), truth)
