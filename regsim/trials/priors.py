"""Priors on a working drug's effect. As `alternative`, one makes the ratio a Bayes factor."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np
import scipy

from regsim.trials.arrays import Floats
from regsim.trials.schema import Kind, Number, Positive


class Prior(Kind):
    """A distribution of the effect, in the units of the endpoint's `null`."""

    tag: ClassVar[str] = "prior"

    @abstractmethod
    def quantile(self, chance: Floats, null: float) -> Floats:
        """The effects below which the prior puts each chance."""

    @abstractmethod
    def direction(self, null: float) -> int:
        """+1 if the prior leans above the null or to neither side, and -1 if below."""


class BetaPrior(Prior):
    """A beta(a, b) prior on a binary endpoint's rate."""

    kind: ClassVar[str] = "beta"
    a: Positive
    b: Positive

    def quantile(self, chance: Floats, null: float) -> Floats:
        return scipy.special.betaincinv(self.a, self.b, chance)

    def direction(self, null: float) -> int:
        return 1 if self.a / (self.a + self.b) >= null else -1


class NormalPrior(Prior):
    """A normal prior on the mean. With `positive`, only its part above the null."""

    kind: ClassVar[str] = "normal"
    mean: Number
    sd: Positive
    positive: bool = False

    def _log_kept(self, null: float) -> float:
        return scipy.special.log_ndtr((self.mean - null) / self.sd) if self.positive else 0.0

    def quantile(self, chance: Floats, null: float) -> Floats:
        log_above = np.log1p(-chance) + self._log_kept(null)
        return self.mean - self.sd * scipy.special.ndtri_exp(log_above)

    def direction(self, null: float) -> int:
        return 1 if self.positive or self.mean >= null else -1

    def quadrature(self, null: float, breaks: Floats) -> tuple[Floats, Floats]:
        """Effects and weights that average a function which is smooth between `breaks`."""
        own = self.quantile(np.array([1e-13, 1e-3, 0.5, 1 - 1e-3, 1 - 1e-13]), null)
        effects, weights = _panels(np.append(own, breaks.clip(own[0], own[-1])))
        log_density = -(((effects - self.mean) / self.sd) ** 2) / 2 - self._log_kept(null)
        return effects, weights * np.exp(log_density) / (self.sd * math.sqrt(2 * math.pi))


class CauchyPrior(Prior):
    """A Cauchy prior about the null. With `positive`, only its upper half."""

    kind: ClassVar[str] = "cauchy"
    scale: Positive
    positive: bool = False

    @property
    def _lowest_angle(self) -> float:
        return 0.0 if self.positive else -math.pi / 2

    def quantile(self, chance: Floats, null: float) -> Floats:
        angle = self._lowest_angle + chance * (math.pi / 2 - self._lowest_angle)
        return null + self.scale * np.tan(angle)

    def direction(self, null: float) -> int:
        return 1

    def quadrature(self, null: float, breaks: Floats) -> tuple[Floats, Floats]:
        """Effects and weights that average a function which is smooth between `breaks`."""
        scaled = (breaks - null) / self.scale
        # A prior much narrower than the first break needs panels of its own to climb to it.
        climb = 3.0 ** np.arange(math.log(scaled[scaled > 0].min(), 3))
        edges = np.arctan(np.concatenate([scaled, climb, -climb, [-np.inf, np.inf]]))
        angles, weights = _panels(edges.clip(self._lowest_angle))
        return null + self.scale * np.tan(angles), weights / (math.pi / 2 - self._lowest_angle)


def _panels(edges: Floats) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights between each pair of neighbouring edges."""
    points, weights = np.polynomial.legendre.leggauss(12)
    edges = np.unique(edges)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + points)).ravel(), (half * weights).ravel()
