"""Rules that give each patient a treatment (Kadane and Seidenfeld).

To add one, subclass `Allocation` with a compiled `chance`. Its arguments are:

    settings           what the rule's `settings` returned
    enrolled           the number of patients so far
    imbalance          how many more of them got the new drug than the control
    stratum_imbalance  the same among the patients who share this one's half of a covariate,
                       summed over the covariates
    covariate          this patient's first covariate
    favour             how much the investigator wants this patient to get the new drug
    fit                the linear model so far, if `reads_outcomes`: see `kernels.patients.Fit`
"""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator

from regsim.trials.arrays import Floats, kernel
from regsim.trials.kernels.patients import Fit
from regsim.trials.schema import Cost, Kind, Model, Number, Positive, Whole, validator


class Hypothesis(NamedTuple):
    """The alternative, as rules see it: in residual standard deviations, toward the alternative."""

    null: float
    unit: float
    """One such standard deviation in the endpoint's units; negative if lower is better."""
    effect: float
    slope: float


@kernel
def _toward_balance(imbalance: float, p: float) -> float:
    return 0.5 if imbalance == 0 else p if imbalance < 0 else 1 - p


class Allocation(Kind):
    tag: ClassVar[str] = "rule"
    chance: ClassVar[Any]
    """The chance that the next patient gets the new drug."""
    counts_only: ClassVar[bool] = False
    """Whether `chance` reads nothing but `enrolled` and `imbalance`, which allows exact figures."""
    reads_outcomes: ClassVar[bool] = False
    needs_covariates: ClassVar[bool] = False

    def settings(self, hypothesis: Hypothesis) -> Floats:
        return np.zeros(0)

    @property
    def steerable(self) -> bool:
        """Whether the investigator can foresee, or decide, who gets the new drug."""
        return False


class _Concealable(Allocation):
    concealed: bool = True
    """If false, the investigator knows the rule and the assignments so far."""

    @property
    def steerable(self) -> bool:
        return not self.concealed


class _Alternation(Allocation):
    """What a two-arm design does when it names no rule."""

    counts_only = True

    @staticmethod
    @kernel
    def chance(
        settings: Floats, enrolled: int, imbalance: int, stratum_imbalance: int,
        covariate: float, favour: float, fit: Fit,
    ) -> float:  # fmt: skip
        return 1.0 - enrolled % 2


ALTERNATION = _Alternation.model_construct()


class Simple(_Concealable):
    """A fair coin for each patient. Even in the open, it cannot be foreseen."""

    counts_only = True

    @property
    def steerable(self) -> bool:
        return False

    @staticmethod
    @kernel
    def chance(
        settings: Floats, enrolled: int, imbalance: int, stratum_imbalance: int,
        covariate: float, favour: float, fit: Fit,
    ) -> float:  # fmt: skip
        return 0.5


class Blocks(_Concealable):
    """Random permuted blocks: half of every `size` patients get the new drug."""

    size: Annotated[int, Field(ge=2, le=1000, multiple_of=2), Whole] = 4

    counts_only = True

    def settings(self, hypothesis: Hypothesis) -> Floats:
        return np.array([self.size], float)

    @staticmethod
    @kernel
    def chance(
        settings: Floats, enrolled: int, imbalance: int, stratum_imbalance: int,
        covariate: float, favour: float, fit: Fit,
    ) -> float:  # fmt: skip
        size = int(settings[0])
        places_left = size - enrolled % size
        return (places_left - imbalance) / (2 * places_left)


Bias = Annotated[Number, Field(gt=0.5, le=1)]


class BiasedCoin(_Concealable):
    """Efron's coin: the smaller arm gets the next patient with chance `p`."""

    p: Bias = 2 / 3

    counts_only = True

    def settings(self, hypothesis: Hypothesis) -> Floats:
        return np.array([self.p])

    @staticmethod
    @kernel
    def chance(
        settings: Floats, enrolled: int, imbalance: int, stratum_imbalance: int,
        covariate: float, favour: float, fit: Fit,
    ) -> float:  # fmt: skip
        return _toward_balance(imbalance, settings[0])


class Minimisation(_Concealable):
    """Pocock and Simon's rule: with chance `p`, the arm that best balances the covariates.

    Each covariate is split at its median, and imbalance is the sum of squared imbalances.
    """

    p: Bias = 0.85

    needs_covariates = True

    def settings(self, hypothesis: Hypothesis) -> Floats:
        return np.array([self.p])

    @staticmethod
    @kernel
    def chance(
        settings: Floats, enrolled: int, imbalance: int, stratum_imbalance: int,
        covariate: float, favour: float, fit: Fit,
    ) -> float:  # fmt: skip
        return _toward_balance(stratum_imbalance, settings[0])


class Discretion(Allocation):
    """The investigator decides. One with no lean tosses a coin."""

    @property
    def steerable(self) -> bool:
        return True

    @staticmethod
    @kernel
    def chance(
        settings: Floats, enrolled: int, imbalance: int, stratum_imbalance: int,
        covariate: float, favour: float, fit: Fit,
    ) -> float:  # fmt: skip
        return _toward_balance(-favour, 1.0)


class Expert(Model):
    """Normal priors on the effect, and on its slope along the first covariate."""

    prior: Literal["normal"] = "normal"
    mean: Number
    sd: Positive
    slope: Number = 0.0
    slope_sd: Cost | None = None
    """By default, the size of the endpoint's slope."""


_panel_size = validator(Annotated[int, Field(ge=1, le=50), Whole])
_panel = validator(Annotated[tuple[Expert, ...], Field(min_length=1, max_length=50)])


class Admissible(_Concealable):
    """Kadane and Sedransk's rule: only a treatment that some expert now recommends.

    Where the experts disagree, the patient gets the one that best balances arms and covariates.
    """

    experts: Annotated[
        int | tuple[Expert, ...],
        PlainValidator(lambda v: _panel(v) if isinstance(v, list | tuple) else _panel_size(v)),
        PlainSerializer(lambda experts: experts),
    ] = 5
    """Their priors, or their number."""

    reads_outcomes = True

    def settings(self, hypothesis: Hypothesis) -> Floats:
        """For each expert: the means of the effect and the slope, then their variances."""
        null, unit, effect, slope = hypothesis
        if isinstance(self.experts, int):
            # From one who expects harm to one who expects twice the hoped-for effect.
            means = effect * np.linspace(-1, 2, self.experts) if self.experts > 1 else [effect / 2]
            return np.array([(mean, 0, effect**2 / 4, slope**2) for mean in means]).ravel()
        rows = [
            (
                (expert.mean - null) / unit,
                expert.slope / unit,
                (expert.sd / unit) ** 2,
                slope**2 if expert.slope_sd is None else (expert.slope_sd / unit) ** 2,
            )
            for expert in self.experts
        ]
        return np.array(rows).ravel()

    @staticmethod
    @kernel
    def chance(
        settings: Floats, enrolled: int, imbalance: int, stratum_imbalance: int,
        covariate: float, favour: float, fit: Fit,
    ) -> float:  # fmt: skip
        tt, ts, ss, ty, sy = fit
        for_drug = for_control = False
        for at in range(0, len(settings), 4):
            effect, slope = settings[at], settings[at + 1]
            v, w = settings[at + 2], settings[at + 3]
            # The posterior mean is m + S(I + AS)⁻¹(b − Am), for prior mean m and covariance S.
            r, s = ty - tt * effect - ts * slope, sy - ts * effect - ss * slope
            determinant = (1 + tt * v) * (1 + ss * w) - ts * ts * v * w
            effect += v * ((1 + ss * w) * r - ts * w * s) / determinant
            slope += w * ((1 + tt * v) * s - ts * v * r) / determinant
            for_drug |= effect + slope * covariate >= 0
            for_control |= effect + slope * covariate <= 0
        return (
            _toward_balance(stratum_imbalance + imbalance, 1.0)
            if for_drug and for_control
            else 1.0 * for_drug
        )
