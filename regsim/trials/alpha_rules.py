"""Group-sequential boundaries: thresholds that spread an error rate over the looks."""

import math
from abc import abstractmethod
from typing import Annotated, Literal, Self

import numpy as np
import scipy
from pydantic import Field, model_validator

from regsim.errors import InputError
from regsim.trials.arrays import Floats
from regsim.trials.boundary import Boundary, Region
from regsim.trials.kernels import scores
from regsim.trials.plan import AnalysisPlan
from regsim.trials.schema import Number, Rate
from regsim.trials.thresholds import Threshold

SMALLEST_SHAPE_ALPHA = 1e-9  # a shape is fitted to crossing chances, which are good to about 1e-13

SpendingFunction = Literal["pocock", "obrien-fleming", "hwang-shih-decani"]
Gamma = Annotated[Number, Field(ge=-40, le=40)]


class AlphaRule(Threshold):
    """A boundary whose false approvals total `alpha`, half on each side if there are two.

    Futility is non-binding: the boundary is computed as if the trial never gave up.
    """

    alpha: Rate
    sides: Literal[1, 2] = 1

    error_rate_key = "alpha"

    def region(self, trial: AnalysisPlan) -> Region:
        return trial.statistic.alpha_region(trial.looks, self)

    def caveats(self, trial: AnalysisPlan) -> list[str]:
        if trial.statistic.scale_name != "t" or len(trial.looks) == 1:
            return super().caveats(trial)
        return [
            "With unknown sd, a group-sequential boundary tests t at the nominal levels of the "
            "normal boundary, so its alpha is approximate."
        ]

    @abstractmethod
    def critical_z(self, information: Floats) -> Floats:
        """The z value needed at each look, for a normal statistic."""

    @abstractmethod
    def spent(self, information: Floats) -> Floats:
        """Each side's false approvals, up to and including each look."""


class Shape(AlphaRule):
    """A classical boundary: a constant z (Pocock), or a constant score (O'Brien-Fleming)."""

    shape: Literal["pocock", "obrien-fleming"]

    @model_validator(mode="after")
    def _within_accuracy(self) -> Self:
        if self.alpha < SMALLEST_SHAPE_ALPHA:
            raise InputError(
                f"a shape needs an alpha of at least {SMALLEST_SHAPE_ALPHA:g}, not {self.alpha:g}; "
                "error spending takes any"
            )
        return self

    def demand(self) -> str:
        return f"{_NAMES[self.shape]} at {self.alpha:g}"

    def critical_z(self, information: Floats) -> Floats:
        profile = (information / information[-1]) ** (0 if self.shape == "pocock" else -0.5)

        def excess(final_z: float) -> float:
            return self._errors(information, final_z * profile).sum() / self.alpha - 1

        # The last look alone gives a floor, and Bonferroni's inequality a ceiling.
        floor, ceiling = -scipy.special.ndtri(self.alpha / self.sides / np.array([1, len(profile)]))
        return profile * scipy.optimize.brentq(excess, floor - 0.01, max(ceiling, 0) + 0.01)

    def spent(self, information: Floats) -> Floats:
        return self._errors(information, self.critical_z(information)).cumsum() / self.sides

    def _errors(self, information: Floats, z: Floats) -> Floats:
        region = Region.beyond(z * np.sqrt(information), self.sides)
        looks = np.arange(len(z))
        _, cuts, labels = Boundary.to_the_end(looks).stop_within(region).approve_within(region)
        return scores.crossings(information, cuts, labels, 0.0, looks[:0], z[:0])[1]


class Spending(AlphaRule):
    """Error spending (Lan and DeMets, "Discrete sequential boundaries for clinical trials")."""

    spending: SpendingFunction
    gamma: Gamma | None = None

    @model_validator(mode="after")
    def _gamma_fits(self) -> Self:
        if (self.gamma is None) == (self.spending == "hwang-shih-decani"):
            raise InputError("hwang-shih-decani spending needs 'gamma', and no other takes it")
        return self

    def demand(self) -> str:
        gamma = "" if self.gamma is None else f" (γ = {self.gamma:g})"
        return f"{_NAMES[self.spending]} spending{gamma} at {self.alpha:g}"

    def _log_spent(self, information: Floats) -> Floats:
        time, level = information / information[-1], self.alpha / self.sides
        if self.spending == "obrien-fleming":
            z = scipy.special.ndtri(level / 2)
            return math.log(2) + scipy.special.log_ndtr(z / np.sqrt(time))
        if self.spending == "pocock":
            return np.log(level * np.log1p((math.e - 1) * time))
        share = np.expm1(-self.gamma * time) / math.expm1(-self.gamma) if self.gamma else time
        return np.log(level * share)

    def spent(self, information: Floats) -> Floats:
        return np.exp(self._log_spent(information))

    def critical_z(self, information: Floats) -> Floats:
        return self.critical_z_above(information, np.full(len(information), -np.inf))

    def critical_z_above(self, information: Floats, floor: Floats) -> Floats:
        log_errors = self._log_spent(information)
        with np.errstate(divide="ignore"):  # a look with nothing left to spend needs z = inf
            log_errors[1:] += np.log(-np.expm1(np.minimum(log_errors[:-1] - log_errors[1:], 0)))
        alone = -scipy.special.ndtri_exp(log_errors)
        return scores.spending_z(information, np.exp(log_errors), alone, self.sides, floor)


_NAMES = {
    "pocock": "Pocock",
    "obrien-fleming": "O'Brien-Fleming",
    "hwang-shih-decani": "Hwang-Shih-DeCani",
}
