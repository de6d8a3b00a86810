"""Two-arm normal outcomes whose patients have covariates, and are allocated one by one."""

import copy
import math
from typing import Any, Protocol, Self

import numpy as np
import scipy

from regsim.trials.allocation import Allocation, Hypothesis
from regsim.trials.arrays import Floats, Ints, Keys
from regsim.trials.boundary import APPROVE, Boundary
from regsim.trials.kernels.patients import compiled
from regsim.trials.statistics.scores import Scores
from regsim.trials.statistics.statistic import NO_PATHS, Crossings, Probes, Statistic, Stops

MOST_ALLOCATED = 100_000
NO_CASE_BOOKS = np.empty((0, 0, 0))


class LinearModel(Protocol):
    """A two-arm normal endpoint with covariates."""

    null: float
    alternative: Any
    sd: Any
    covariates: int
    measured: float
    hidden: float
    slope: float

    @property
    def direction(self) -> int: ...

    def information(self, n: Ints) -> Floats: ...


class Allocated(Scores):
    """The linear model's log ratio, given information V, is N((strength − ½)·V, V).

    V depends on how the patients fell. The statistic is the score that would give the same ratio
    at the planned information, so a threshold on the ratio is applied exactly.
    """

    def __init__(self, endpoint: LinearModel, allocation: Allocation) -> None:
        assert isinstance(endpoint.alternative, float)
        assert isinstance(endpoint.sd, float)
        self.allocation, self.covariates, self.lean = allocation, endpoint.covariates, 0
        fewest = self.covariates + 2
        super().__init__(endpoint.null, endpoint.alternative, endpoint.direction, self, fewest)
        residual = math.sqrt(1 - endpoint.measured)
        self._difference, self._balanced = endpoint.alternative - self.null, endpoint.information
        unit = self.direction * endpoint.sd * residual
        self.hypothesis = Hypothesis(
            self.null, unit, self._difference / unit, endpoint.slope / unit
        )
        self._hidden = min(endpoint.hidden / residual, 1.0)
        self._settings = allocation.settings(self.hypothesis)
        self._laws: dict[bytes, Floats] = {}
        self._information_laws: dict[int, tuple[Floats, Floats]] = {}

    # As its own Scale: a drug's drift is its strength, and the information is the planned V.

    def standardised(self, effect: Any) -> Any:
        return (effect - self.null) / abs(self._difference)

    def effect(self, standardised: Any) -> Any:
        return self.null + standardised * abs(self._difference)

    def information(self, n: Ints) -> Floats:
        _, _, effect, slope = self.hypothesis
        return (effect**2 + slope**2) * self._balanced(n) * (1 - self.covariates / (n - 1))

    def leaning(self, lean: int) -> Self:
        steered = copy.copy(self)
        steered.lean = lean * self.allocation.steerable
        return steered

    def effort(self, looks: Ints) -> int:
        return int(looks[-1])

    def is_exact(self, looks: Ints) -> bool:
        """It is, if V has a known law that owes nothing to the outcomes."""
        if self.allocation.steerable and self._hidden > 0:
            return False
        if not self.allocation.counts_only or self.hypothesis.slope:
            return False
        return len(looks) == 1 or self.as_planned(looks)

    def as_planned(self, looks: Ints) -> bool:
        if self.covariates or not self.allocation.counts_only:
            return False
        chances = self._treated(looks)
        return (
            len(chances) > 0 and not chances[abs(2 * np.arange(len(chances)) - looks[-1]) > 1].any()
        )

    def _treated(self, looks: Ints) -> Floats:
        if (key := looks.tobytes()) not in self._laws:
            rule = self.allocation.chance
            self._laws[key] = compiled("treated_chances")(rule, self._settings, looks)
        return self._laws[key]

    def _information_law(self, looks: Ints) -> tuple[Floats, Floats]:
        """The values of V at a single look, and their chances."""
        if (n := int(looks[0])) not in self._information_laws:
            self._information_laws[n] = self._law_given(n, self._treated(looks))
        return self._information_laws[n]

    def _law_given(self, n: int, chances: Floats) -> tuple[Floats, Floats]:
        """The same, from the chance of each number treated."""
        treated = np.flatnonzero(chances)
        values, chances = self.hypothesis.effect**2 * treated * (n - treated) / n, chances[treated]
        if not self.covariates:
            return values, chances
        # Normal covariates leave a beta-distributed share of it. Tanh-sinh nodes integrate that.
        steps = np.linspace(-3, 3, 49)
        quantiles = scipy.special.expit(math.pi * np.sinh(steps))
        weights = np.cosh(steps) * quantiles * (1 - quantiles)
        left = scipy.special.betaincinv(
            (n - 1 - self.covariates) / 2, self.covariates / 2, quantiles
        )
        return np.outer(values, left).ravel(), np.outer(chances, weights / weights.sum()).ravel()

    def log_likelihood(self, statistic: Floats, n: int, effects: Floats) -> Floats:
        looks = np.array([n])
        values, chances = self._information_law(looks)
        means = (self.drift(effects)[:, None] - 0.5) * values + self.information(looks) / 2
        deviations = statistic[:, None, None] - means
        log_densities = -(deviations**2 / values + np.log(2 * math.pi * values)) / 2
        return scipy.special.logsumexp(log_densities, axis=-1, b=chances)

    def crossings_at(self, boundary: Boundary, effects: Floats) -> tuple[Floats, Floats]:
        return Statistic.crossings_at(self, boundary, effects)

    def _crossings(
        self, boundary: Boundary, information: Floats, drift: float, probes: Probes
    ) -> Crossings:
        if len(boundary.looks) > 1:
            return super()._crossings(boundary, information, drift, probes)
        values, chances = self._information_law(boundary.looks)
        means, spreads = (drift - 0.5) * values + information[0] / 2, np.sqrt(values)

        def tail(cut: float) -> float:
            z = np.where(means >= cut, np.inf, -np.inf)  # with an empty arm, the ratio is 1
            return chances @ scipy.special.ndtr(
                np.divide(means - cut, spreads, z, where=values > 0)
            )

        between = -np.diff([1.0, *map(tail, boundary.cuts[0]), 0.0])
        approval = between[boundary.labels[0] == APPROVE].sum(keepdims=True)
        return Crossings(np.ones(1), approval, np.array([tail(cut) for cut in probes.statistic]))

    def sample(
        self, boundary: Boundary, steps: Ints, keys: Keys, effects: Floats, head_starts: Floats,
        paths: Floats = NO_PATHS, case_books: Floats = NO_CASE_BOOKS,
    ) -> Stops:  # fmt: skip
        looks, cuts, labels = boundary
        rule, (_, _, effect, slope) = self.allocation, self.hypothesis
        look, statistic, strength = compiled("sample")(
            rule.chance, self._settings, rule.reads_outcomes, self.lean,
            self.covariates, self._hidden, effect, slope,
            looks, self.information(looks) / 2, cuts, labels,
            keys, self.drift(effects), head_starts, paths, case_books,
        )  # fmt: skip
        return Stops(look, statistic, self.null + strength * self._difference)
