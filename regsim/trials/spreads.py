"""A prior placed on an endpoint, and the nodes that average over it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regsim.trials.arrays import Floats
from regsim.trials.panels import halved, panel_nodes
from regsim.trials.priors import CauchyPrior, Prior

FAR_TAIL = 1e-12  # the chance that is left out at each end


class Spread(NamedTuple):
    """A prior, or its part above (`side` +1) or below (-1) the null."""

    prior: Prior
    null: float
    side: int = 0

    @property
    def log_share(self) -> float:
        """The log of this part's share of the prior."""
        return float(self.prior.log_tail(self.null, self.null, self.side)) if self.side else 0.0

    def effects(self, chances: Floats) -> Floats:
        """The effect that each uniform draw stands for."""
        log_tail = np.log1p(-chances) + self.log_share
        return self.prior.from_log_tail(log_tail, self.null, self.side or 1)

    def extremes(self) -> Floats:
        return np.sort(self.effects(np.array([FAR_TAIL, 1 - FAR_TAIL])))

    def between(self, edges: Floats) -> Floats:
        """The chance of each interval."""
        log_tails = self.prior.log_tail(edges, self.null, self.side or 1) - self.log_share
        return abs(np.diff(np.exp(np.minimum(log_tails, 0))))

    def density(self, effects: Floats) -> Floats:
        log_density = self.prior.log_density(effects, self.null) - self.log_share
        kept = self.side * (effects - self.null) >= 0
        return np.exp(np.where(kept, log_density, -np.inf))

    def quadrature(self, breaks: Floats) -> tuple[Floats, Floats]:
        """Effects and weights that average a function which is smooth between `breaks`."""
        if isinstance(self.prior, CauchyPrior):
            return self._by_angle(self.prior.scale, breaks)
        _, effects, chances = mixture_nodes([self], [1.0], breaks)
        return effects.ravel(), chances.ravel()

    def _by_angle(self, scale: float, breaks: Floats) -> tuple[Floats, Floats]:
        """A Cauchy prior has no end, but it is uniform in the angle whose tangent is the effect."""
        scaled = (breaks - self.null) / scale
        # A prior much narrower than the first break needs panels of its own to climb to it.
        climb = 3.0 ** np.arange(math.log(scaled[scaled > 0].min(), 3))
        edges = np.unique(np.arctan(np.concatenate([scaled, climb, -climb, [-np.inf, 0, np.inf]])))
        angles, weights = panel_nodes(edges[self.side * edges >= 0])
        return self.null + scale * np.tan(angles.ravel()), weights.ravel() / weights.sum()


class WeightedEffects(NamedTuple):
    """A distribution of effects that is already on nodes."""

    values: Floats
    weights: Floats

    def effects(self, chances: Floats) -> Floats:
        return self.values[self.weights.cumsum()[:-1].searchsorted(chances)]


class Nodes(NamedTuple):
    edges: Floats
    effects: Floats
    """By [panel][node], as is `chances`."""
    chances: Floats


def mixture_nodes(spreads: Sequence[Spread], weights: Sequence[float], breaks: Floats) -> Nodes:
    """One set of nodes for a mixture. Panels are halved until they resolve every component."""
    extremes = np.array([spread.extremes() for spread in spreads])
    jumps = [spread.null for spread in spreads if spread.side]
    ends = extremes.min(), extremes.max()
    edges = np.unique(np.concatenate([breaks, jumps, ends]).clip(*ends))
    if len(edges) == 1:  # a prior narrower than a float can tell
        edges = edges.repeat(2)
    resolution = np.diff(np.unique(breaks)).min()
    while True:
        effects, node_weights = panel_nodes(edges)
        chances, errors = np.zeros(effects.shape), np.zeros(len(effects))
        for spread, weight in zip(spreads, weights, strict=True):
            # The floor gives a panel's chance somewhere to go if the density underflows.
            shape = spread.density(effects).clip(1e-250, 1e250) * node_weights.clip(1e-50)
            exact = spread.between(edges) if edges[0] < edges[-1] else np.ones(1)
            errors += weight * abs(shape.sum(axis=1) - exact)
            chances += weight * shape * (exact / shape.sum(axis=1))[:, None]
        # Each panel has its exact chance, so an error only moves chance within the panel.
        rough = errors * np.minimum(np.diff(edges) / resolution, 1) > 1e-11
        finer = halved(edges, rough)
        if len(finer) <= len(edges):
            return Nodes(edges, effects, chances * sum(weights) / chances.sum())
        edges = finer
