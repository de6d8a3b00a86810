"""What a regulator may demand: a likelihood ratio, which is a plain number, or an error rate."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
import scipy
from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from regsim.errors import InputError
from regsim.trials.arrays import Floats
from regsim.trials.boundary import Boundary, Region
from regsim.trials.kernels import scores
from regsim.trials.schema import Model, Number, Rate, number

SMALLEST_SHAPE_ALPHA = 1e-9  # a shape is fitted to crossing chances, which are good to about 1e-13


class PValue(Model):
    """An unadjusted p-value of `p` or less, at any look."""

    p: Rate
    sides: Literal[1, 2] = 1

    def __str__(self) -> str:
        return f"p ≤ {self.p:g}{_sidedness(self.sides)}"


class AlphaRule(Model):
    """A boundary whose false approvals total `alpha`, half on each side if there are two.

    Futility is non-binding: the boundary is computed as if the trial never gave up.
    """

    alpha: Rate
    sides: Literal[1, 2] = 1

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

    def __str__(self) -> str:
        return f"{_NAMES[self.shape]} at {self.alpha:g}{_sidedness(self.sides)}"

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
        region = z_region(z * np.sqrt(information), self.sides)
        looks = np.arange(len(z))
        _, cuts, labels = Boundary.to_the_end(looks).stop_within(region).approve_within(region)
        return scores.crossings(information, cuts, labels, 0.0, looks[:0], z[:0])[1]


class Spending(AlphaRule):
    """Error spending (Lan and DeMets, "Discrete sequential boundaries for clinical trials")."""

    spending: Literal["pocock", "obrien-fleming", "hwang-shih-decani"]
    gamma: Annotated[Number, Field(ge=-40, le=40)] | None = None

    @model_validator(mode="after")
    def _gamma_fits(self) -> Self:
        if (self.gamma is None) == (self.spending == "hwang-shih-decani"):
            raise InputError("hwang-shih-decani spending needs 'gamma', and no other takes it")
        return self

    def __str__(self) -> str:
        gamma = "" if self.gamma is None else f" (γ = {self.gamma:g})"
        return f"{_NAMES[self.spending]} spending{gamma} at {self.alpha:g}{_sidedness(self.sides)}"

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
        log_errors = self._log_spent(information)
        with np.errstate(divide="ignore"):  # a look with nothing left to spend needs z = inf
            log_errors[1:] += np.log(-np.expm1(np.minimum(log_errors[:-1] - log_errors[1:], 0)))
        alone = -scipy.special.ndtri_exp(log_errors)
        return scores.spending_z(information, np.exp(log_errors), alone, self.sides)


_NAMES = {
    "pocock": "Pocock",
    "obrien-fleming": "O'Brien-Fleming",
    "hwang-shih-decani": "Hwang-Shih-DeCani",
}


def _sidedness(sides: int) -> str:
    return ", two-sided" if sides == 2 else ""


def z_region(cuts: Floats, sides: int) -> Region:
    """At or above `cuts`, and as far below zero if there are two sides."""
    return Region(-cuts, cuts) if sides == 2 else Region.above(cuts)


def _threshold(value: Any) -> float | PValue | AlphaRule:
    if isinstance(value, PValue | AlphaRule):
        return value
    if isinstance(value, Mapping):
        forms = {"spending": Spending, "shape": Shape, "p": PValue}
        for key, form in forms.items():
            if key in value:
                return form.model_validate(value)  # type: ignore[attr-defined]
        raise InputError(f"needs 'p', or 'alpha' with 'shape' or 'spending'; found {list(value)}")
    if (ratio := number(value)) <= 0:
        raise InputError(f"a likelihood ratio must be above 0, not {value!r}")
    return ratio


Threshold = Annotated[
    float | PValue | AlphaRule,
    PlainValidator(_threshold),
    PlainSerializer(lambda threshold: threshold),
]
