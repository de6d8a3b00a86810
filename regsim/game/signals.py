"""What a sponsor sees in private before it chooses: nothing, a pilot's result, or the effect."""

import math
from typing import NamedTuple

import numpy as np

from regsim.scenario.effects import Continuum, Effects
from regsim.scenario.scenario import Scenario
from regsim.trials.arrays import Floats, Ints, Keys
from regsim.trials.boundary import Boundary
from regsim.trials.panels import PANEL_SIZE, POINTS, halved, interpolation_weights, panel_nodes
from regsim.trials.trial import Trial


class Place(NamedTuple):
    """Where each observed signal lies among a table's rows, by [sponsor][neighbour].

    What holds for the signal is the weighted sum of what holds for those rows.
    """

    rows: Ints
    weights: Floats

    @classmethod
    def at(cls, rows: Ints) -> "Place":
        return cls(rows[:, None], np.ones((len(rows), 1)))

    @classmethod
    def within(cls, continuum: Continuum, values: Floats) -> "Place":
        first, edges = continuum
        panel = edges[1:-1].searchsorted(values)
        share = (values - edges[panel]) / np.diff(edges)[panel].clip(1e-300)
        rows = first + PANEL_SIZE * panel[:, None] + np.arange(PANEL_SIZE)
        return cls(rows, interpolation_weights((2 * share - 1).clip(-1, 1)))

    @property
    def nearest(self) -> Ints:
        return self.rows[np.arange(len(self.rows)), self.weights.argmax(axis=1)]


class Signal:
    """A row for each value of the signal. This one has a single value, and so says nothing."""

    likelihood: Floats
    """By [row][effect], the chance of the row."""
    belief: Floats
    """By [row][effect], the chance of the effect."""
    continua: list[Continuum]
    """The rows that are quadrature nodes of a continuous signal."""

    def __init__(self, effects: Effects) -> None:
        self.belief, self.continua = effects.chance[None], []
        self.likelihood = np.ones(self.belief.shape)

    def observe(self, keys: Keys, effects: Floats) -> Place:
        """Draw a signal for each drug."""
        return Place.at(np.zeros(len(keys), np.int64))


class KnownEffect(Signal):
    def __init__(self, effects: Effects) -> None:
        self.likelihood = self.belief = np.eye(len(effects.chance))
        self.continua = effects.continua
        self._values, self._is_real = np.array(effects.values), effects.real_chance > 0

    def observe(self, keys: Keys, effects: Floats) -> Place:
        real = np.flatnonzero(self._is_real)
        real = real[self._values[real].argsort()]
        rows = real[self._values[real].searchsorted(effects).clip(max=len(real) - 1)]
        listed = self._values[rows] == effects
        if listed.all():
            return Place.at(rows)
        place = Place.within(self.continua[-1], effects)
        place.rows[listed] = rows[listed, None]
        return place


class Pilot(Signal):
    """A private trial with one look."""

    def __init__(self, effects: Effects, trial: Trial) -> None:
        self._trial, self._effects, self.continua = trial, effects, []
        self._n, self._values = int(trial.looks[0]), np.array(effects.values)
        values = trial.statistic.likely_values(self._n, self._values)
        if trial.statistic.discrete:
            self.likelihood, self.belief = self._at(values)
            return
        edges = self._resolved(values)
        nodes, weights = panel_nodes(edges)
        density, self.belief = self._at(nodes.ravel())
        self.likelihood = density * weights.reshape(-1, 1)
        self.likelihood /= self.likelihood.sum(axis=0).clip(1e-3)
        self.continua = [Continuum(0, edges)]

    def _at(self, results: Floats) -> tuple[Floats, Floats]:
        """By [result][effect]: the result's chance or density, and the belief that follows it."""
        log_likelihood = self._trial.statistic.log_likelihood(results, self._n, self._values)
        with np.errstate(divide="ignore"):
            log_joint = log_likelihood + np.log(self._effects.chance)
        joint = np.exp(log_joint - log_joint.max(axis=1, keepdims=True))
        return np.exp(log_likelihood), joint / joint.sum(axis=1, keepdims=True)

    def _resolved(self, edges: Floats) -> Floats:
        """Halve the panels until the density and the belief can be interpolated within each."""
        effects = self._effects
        # The drugs that work matter however rare they are.
        importance = effects.real_chance + effects.given(works=True) + effects.given(works=False)
        checks = (POINTS[:-1] + POINTS[1:])[::5] / 2
        to_checks = interpolation_weights(checks)
        for _ in range(30):
            nodes, weights = panel_nodes(edges)
            shape, widths = (len(nodes), -1, len(importance)), np.diff(edges)
            density, belief = (part.reshape(shape) for part in self._at(nodes.ravel()))
            between = edges[:-1, None] + widths[:, None] * (1 + checks) / 2
            real_density, real_belief = (part.reshape(shape) for part in self._at(between.ravel()))
            chance = np.vecdot(density @ importance, weights)
            errors = (abs(to_checks @ density - real_density) @ importance).max(axis=1) * widths
            errors += abs(to_checks @ belief - real_belief).sum(axis=2).max(axis=1) * chance
            if errors.max() < 1e-7:
                break
            edges = halved(edges, errors >= 1e-7)
        likely = np.flatnonzero(chance > 1e-10)
        return edges[likely[0] : likely[-1] + 2]

    def observe(self, keys: Keys, effects: Floats) -> Place:
        looks = self._trial.looks
        result = self._trial.statistic.sample(
            Boundary.to_the_end(looks), looks, keys, effects, np.zeros(len(keys))
        ).statistic
        if self.continua:
            return Place.within(self.continua[0], result)
        return Place.at(result.astype(np.int64))


def signal_of(scenario: Scenario, effects: Effects, pilot: float) -> Signal:
    if pilot == 0:
        return Signal(effects)
    if pilot == math.inf:
        return KnownEffect(effects)
    return Pilot(effects, scenario.informative_trial(int(pilot), effects.hypotheses))
