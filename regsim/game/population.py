"""The drugs and the sponsors, reduced to the weights from which expected payoffs follow."""

from typing import Any, NamedTuple

import numpy as np

from regsim.scenario.scenario import Scenario
from regsim.scenario.stakes import Truth, Weighted
from regsim.trials.arrays import Bools, Floats, Ints, Keys
from regsim.trials.beliefs import posterior
from regsim.trials.boundary import Boundary
from regsim.trials.designs import Fixed
from regsim.trials.sponsor_type import SponsorType
from regsim.trials.statistics import statistic
from regsim.trials.trial import Trial


class Drugs:
    """The effects that a drug may have: the two hypotheses first, then any of `[truth]`."""

    def __init__(self, scenario: Scenario) -> None:
        prior, truth = scenario.stakes.prior_effective, scenario.truth or Truth()
        self.effects: list[Any] = [
            scenario.endpoint.null,
            scenario.endpoint.alternative,
        ]
        self.share = prior if truth.share is None else truth.share
        works, within = [False, True], [1.0, 1.0]
        listed: list[tuple[Weighted, ...] | None] = [truth.ineffective, truth.effective]
        for side, effects in enumerate(listed):
            for effect in effects or ():
                within[side] = 0.0
                self.effects.append(effect.value)
                works.append(bool(side))
                within.append(effect.weight / sum(other.weight for other in effects or ()))
        self.works: Bools = np.array(works)
        self.within: Floats = np.array(within)
        """Each effect's real chance among the drugs that work, or among those that do not."""
        self.real = self.within * np.where(self.works, self.share, 1 - self.share)
        self.assumed = self.believed(prior)
        self._family = scenario.endpoint.statistic()
        self._sides = [np.flatnonzero(self.within * (self.works == side)) for side in (0, 1)]

    def draw(self, effective: Bools, chances: Floats) -> Floats:
        """Each drug's real effect, given whether it works and a uniform draw."""
        useless, working = (self._quantiles(side, chances) for side in self._sides)
        return np.where(effective, working, useless)

    def _quantiles(self, side: Ints, chances: Floats) -> Floats:
        if len(side) == 1:
            return self._family.effects(self.effects[side[0]], chances)
        values = np.array([self.effects[index] for index in side])
        return values[self.within[side].cumsum()[:-1].searchsorted(chances)]

    def believed(self, chance: float) -> Floats:
        """The chance of each effect, for one who trusts the hypotheses."""
        return np.array([1 - chance, chance] + [0.0] * (len(self.effects) - 2))


class Pilot:
    """A group's private trial. Its result falls in one of a few classes, called signals."""

    def __init__(self, scenario: Scenario, patients: int) -> None:
        endpoint, patients = scenario.endpoint.informative_part(patients)
        self.trial = Trial(endpoint, Fixed(n=patients))
        self.boundary = Boundary.to_the_end(self.trial.looks)
        self.lowest = typical = np.arange(patients + 1.0)
        if not self.trial.statistic.discrete:
            unit = 1 / self.trial.statistic.reported(np.ones(1), self.trial.looks)
            typical = np.linspace(-5, 12, 200) * unit
            self.lowest = np.append(-np.inf, (typical[1:] + typical[:-1]) / 2)
        self.log_lr = self.trial.statistic.log_lr(typical, np.full(len(typical), patients))

    def chances(self, effect: Any) -> Floats:
        probes = statistic.Probes(np.zeros(len(self.lowest), np.int64), self.lowest)
        return -np.diff(
            self.trial.statistic.crossings(self.boundary, effect, probes).tails, append=0
        )

    def signals(self, keys: Keys, effects: Floats) -> Ints:
        """Run one pilot for each key."""
        trial, head_starts = self.trial, np.zeros(len(keys))
        stops = trial.statistic.sample(self.boundary, trial.looks, keys, effects, head_starts)
        return self.lowest.searchsorted(stops.statistic, side="right") - 1


class Position(NamedTuple):
    """What a sponsor is and knows when it chooses: its group, and what its pilot showed."""

    group: int
    motive: SponsorType
    chances: Floats
    """For each effect, the chance that a drug with that effect has a sponsor in this position."""


def positions(scenario: Scenario, drugs: Drugs, pilots: dict[int, Pilot]) -> list[Position]:
    found, prior = [], scenario.stakes.prior_effective
    for group, sponsor in enumerate(scenario.sponsors):
        beliefs, chances = np.array([prior]), np.ones((len(drugs.effects), 1))
        if pilot := pilots.get(sponsor.pilot):
            beliefs = posterior(prior, pilot.log_lr)
            chances = np.array([pilot.chances(effect) for effect in drugs.effects])
        share = sponsor.count / scenario.sponsor_count
        for belief, column in zip(beliefs.tolist(), chances.T, strict=True):
            found.append(Position(group, sponsor.motive(scenario.stakes, belief), share * column))
    return found
