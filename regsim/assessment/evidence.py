"""What the data say, whatever the design: the ratio, the nominal p-value and the estimate."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
import scipy

from regsim.assessment.findings import Estimate, NoRatio
from regsim.assessment.samples import MISS
from regsim.trials.arrays import Floats, Ints
from regsim.trials.beliefs import Hypotheses
from regsim.trials.boundary import Boundary
from regsim.trials.statistics.scores import Scores
from regsim.trials.statistics.statistic import Statistic

FARTHEST_Z = 37.0  # whose tail is near the smallest float


class Evidence(ABC):
    """Data in one step, or in one for each patient or trial so far. The last step is the whole."""

    statistic: Statistic
    statistics: Floats
    """The statistic's value at each step."""
    null: float
    """On the scale of the estimate."""
    no_difference: float | None = None
    """With two arms, the estimate that says they are alike. A margin sets the null apart."""
    test: str
    first_size = 1
    """The fewest patients that give a statistic: one in each arm, and more for t."""
    no_ratio: NoRatio | None = None

    def __init__(self, sizes: Ints) -> None:
        self.sizes, self.n = sizes, int(sizes[-1])
        self.in_order = len(sizes) > 1

    @property
    @abstractmethod
    def estimate(self) -> Estimate: ...

    def weigh(self, hypotheses: Hypotheses) -> None:
        """With a spread of effects, the ratio is that of the drugs that work to the others."""
        if hypotheses.weighted is not None:
            self.statistic = self.statistic.against(hypotheses.weighted)

    def log_lrs(self, steps: Ints) -> Floats:
        """The log ratio at these steps. It is 0 until there is a statistic."""
        values, ready = np.zeros(len(steps)), self.sizes[steps] >= self.first_size
        values[ready] = self.statistic.log_lr(
            self.statistics[steps[ready]], self.sizes[steps[ready]]
        )
        return values

    @cached_property
    def log_lr(self) -> float | None:
        return float(self.statistic.log_lr(self.statistics[-1:], self.sizes[-1:])[0])

    def totals(self) -> Floats:
        return self.statistic.totals(self.statistics[-1:], self.sizes[-1:])

    def updated(self, effects: Floats, chances: Floats) -> Floats:
        """The chances of these effects after the data."""
        (log_likelihood,) = self.statistic.log_likelihood(self.statistics[-1:], self.n, effects)
        with np.errstate(divide="ignore"):
            return scipy.special.softmax(np.log(chances) + log_likelihood)

    def p_nominal(self, sides: int) -> float:
        return self.tail(1) if sides == 1 else min(2 * self.tail(1), 2 * self.tail(-1), 1.0)

    def tail(self, side: int) -> float:
        """The null chance of a result as far toward the better side (+1), or the worse (-1)."""
        return float(self.statistic.nominal_p(side * self.statistics[-1:], self.sizes[-1:])[0])

    @property
    def sign(self) -> int:
        """+1 if the estimate is above the null, -1 if it is below, and otherwise 0."""
        value = self.estimate.value
        if math.isnan(value) or math.isclose(value, self.null, rel_tol=1e-10):
            return 0
        return 1 if value > self.null else -1

    def shows_harm(self) -> bool:
        """Significantly worse than the null. To fall short of a margin of benefit is no harm."""
        if self.tail(-1) > MISS:
            return False
        direction = self.statistic.direction
        if self.no_difference is None or direction * (self.null - self.no_difference) <= 0:
            return True
        return all(direction * (end - self.no_difference) < 0 for end in self.estimate.interval)


class NearlyNormal(Evidence):
    """Evidence whose test is a z test, or can stand in for one at the same nominal levels."""

    scores: Scores
    """That normal statistic: it gives the information, and each effect's drift."""
    is_normal = True
    """Whether nothing is lost by taking the test as normal."""

    @property
    def z(self) -> float:
        """Toward the better side."""
        if self.is_normal:
            return float(self.scores.reported(self.statistics[-1:], self.sizes[-1:])[0])
        side = 1 if self.tail(1) < 0.5 else -1
        return side * float(np.clip(-scipy.special.ndtri(self.tail(side)), 0, FARTHEST_Z))

    def boundary_in_z(self, boundary: Boundary) -> Boundary:
        looks = boundary.looks[:, None]
        if self.is_normal:
            return boundary._replace(cuts=self.scores.reported(boundary.cuts, looks))
        distance = -scipy.special.ndtri(self.statistic.nominal_p(abs(boundary.cuts), looks))
        return boundary._replace(cuts=np.copysign(distance, boundary.cuts))

    @abstractmethod
    def moved(self, errors: float) -> float:
        """The effect this far above the estimate on the scale of z: ±1.96 gives its interval."""
