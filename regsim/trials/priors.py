"""Distributions of a drug's effect. As `alternative`, one makes the ratio a Bayes factor."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import scipy

from regsim.trials.arrays import Floats
from regsim.trials.schema import Kind, Number, Positive


class Prior(Kind):
    """A distribution of the effect, in the units of the endpoint's `null`.

    `side` is +1 for the tail above an effect, and -1 for the tail below it.
    """

    tag: ClassVar[str] = "prior"

    positive: bool = False
    """Whether to keep only the part on the better side of the null."""

    @abstractmethod
    def log_density(self, effect: Floats, null: float) -> Floats: ...

    @abstractmethod
    def log_tail(self, effect: Any, null: float, side: int) -> Any: ...

    @abstractmethod
    def from_log_tail(self, log_tail: Floats, null: float, side: int) -> Floats:
        """The inverse of `log_tail`."""

    @abstractmethod
    def centre(self, null: float) -> float: ...


class BetaPrior(Prior):
    """A beta(a, b) prior on a binary endpoint's rate."""

    kind: ClassVar[str] = "beta"
    a: Positive
    b: Positive

    def log_density(self, effect: Floats, null: float) -> Floats:
        special = scipy.special
        kernel = special.xlogy(self.a - 1, effect) + special.xlog1py(self.b - 1, -effect)
        return kernel - special.betaln(self.a, self.b)

    def log_tail(self, effect: Any, null: float, side: int) -> Any:
        tail = scipy.special.betaincc if side > 0 else scipy.special.betainc
        return np.log(np.maximum(tail(self.a, self.b, effect), 1e-300))

    def from_log_tail(self, log_tail: Floats, null: float, side: int) -> Floats:
        inverse = scipy.special.betainccinv if side > 0 else scipy.special.betaincinv
        return inverse(self.a, self.b, np.exp(log_tail))

    def centre(self, null: float) -> float:
        return self.a / (self.a + self.b)


class NormalPrior(Prior):
    """A normal prior on the mean."""

    kind: ClassVar[str] = "normal"
    mean: Number
    sd: Positive

    def log_density(self, effect: Floats, null: float) -> Floats:
        z = (effect - self.mean) / self.sd
        return -(z**2) / 2 - math.log(self.sd * math.sqrt(2 * math.pi))

    def log_tail(self, effect: Any, null: float, side: int) -> Any:
        return scipy.special.log_ndtr(side * (self.mean - effect) / self.sd)

    def from_log_tail(self, log_tail: Floats, null: float, side: int) -> Floats:
        return self.mean - side * self.sd * scipy.special.ndtri_exp(log_tail)

    def centre(self, null: float) -> float:
        return self.mean


class LognormalPrior(Prior):
    """A prior on a hazard ratio whose log is normal, with standard deviation `sd`."""

    kind: ClassVar[str] = "lognormal"
    median: Positive
    sd: Positive

    @property
    def _of_log(self) -> NormalPrior:
        return NormalPrior(mean=math.log(self.median), sd=self.sd)

    def log_density(self, effect: Floats, null: float) -> Floats:
        return self._of_log.log_density(np.log(effect), null) - np.log(effect)

    def log_tail(self, effect: Any, null: float, side: int) -> Any:
        return self._of_log.log_tail(np.log(effect), null, side)

    def from_log_tail(self, log_tail: Floats, null: float, side: int) -> Floats:
        return np.exp(self._of_log.from_log_tail(log_tail, null, side))

    def centre(self, null: float) -> float:
        return self.median


class CauchyPrior(Prior):
    """A Cauchy prior about the null."""

    kind: ClassVar[str] = "cauchy"
    scale: Positive

    def log_density(self, effect: Floats, null: float) -> Floats:
        return -np.log1p(((effect - null) / self.scale) ** 2) - math.log(math.pi * self.scale)

    def log_tail(self, effect: Any, null: float, side: int) -> Any:
        return np.log(np.arctan2(self.scale, side * (effect - null)) / math.pi)

    def from_log_tail(self, log_tail: Floats, null: float, side: int) -> Floats:
        return null + side * self.scale / np.tan(math.pi * np.exp(log_tail))

    def centre(self, null: float) -> float:
        return null
