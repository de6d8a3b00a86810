"""What the data say: the ratio, the p-values and the estimate, with a class for each kind."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
import scipy

from regsim.assessment.findings import Estimate, NoRatio
from regsim.assessment.samples import MISS
from regsim.trials.arrays import Floats, Ints
from regsim.trials.beliefs import Hypotheses
from regsim.trials.boundary import Boundary, Region
from regsim.trials.kernels.scores import tilted
from regsim.trials.stagewise import StagewiseOrdering
from regsim.trials.statistics.scores import Scores, within_reach
from regsim.trials.statistics.statistic import Statistic
from regsim.trials.trial import Trial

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
        return self.statistic.log_lr(self.statistics[steps], self.sizes[steps])

    @cached_property
    def log_lr(self) -> float | None:
        return float(self.log_lrs(np.array([-1]))[0])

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

    # The rest is for one trial under a design.

    def p_to_win(self, trial: Trial, region: Region, look: int) -> float:
        """The one-sided nominal p-value of the least result that wins at a look; 0 if none does."""
        least = trial.least_winning(region)[[look]]
        if least[0] == math.inf:
            return 0.0
        return float(trial.statistic.nominal_p(least, trial.looks[[look]])[0])

    def for_quoting(self, trial: Trial) -> Trial:
        """The trial by which to turn a threshold into a ratio at each look."""
        return trial

    def p_stagewise(self, trial: Trial, boundary: Boundary, sides: int) -> float:
        look, ordering = boundary.looks.searchsorted([self.n]), StagewiseOrdering(trial, boundary)
        return float(ordering.p_values(look, self.statistics[-1:], sides)[0])

    def later_wins(self, trial: Trial, rest: Boundary, effects: Floats) -> Floats:
        """For each effect, the chance of a win at the looks that are still to come."""
        rest = rest.after(self.statistics[-1])._replace(looks=rest.looks - self.n)
        return np.array([self.statistic.crossings(rest, each).approving.sum() for each in effects])


class NearlyNormal(Evidence):
    """Evidence whose test is a z test, or can stand in for one at the same nominal levels."""

    scores: Scores
    """That normal statistic: it gives the information, and each effect's drift."""
    is_normal = True
    """Whether nothing is lost by taking the test as normal."""

    @property
    def information(self) -> float:
        return float(self.scores.scale.information(self.sizes[-1:])[0])

    @property
    def score(self) -> float:
        return self.z * math.sqrt(self.information)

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

    def on_scores(self, boundary: Boundary) -> tuple[Floats, Boundary]:
        """The information at each look, and the boundary on the normal score."""
        information = within_reach(self.scores.scale.information(boundary.looks))
        in_z = self.boundary_in_z(boundary)
        return information, in_z._replace(cuts=in_z.cuts * np.sqrt(information)[:, None])

    def later_wins(self, trial: Trial, rest: Boundary, effects: Floats) -> Floats:
        information, rest = self.on_scores(rest)
        _, cuts, labels = rest.after(self.score)
        drifts = self.scores.drift(effects)
        return tilted(information - self.information, cuts, labels, drifts)[1].sum(axis=1)

    @abstractmethod
    def moved(self, errors: float) -> float:
        """The effect this far above the estimate on the scale of z: ±1.96 gives its interval."""
