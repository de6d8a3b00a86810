"""What a trial measures, and the two hypotheses about it."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
import scipy
from pydantic import Field, PlainSerializer, PlainValidator, field_validator, model_validator

from regsim.errors import InputError
from regsim.trials.allocation import ALTERNATION, Allocation
from regsim.trials.arrays import Floats, Ints
from regsim.trials.kernels.patients import MOST_COVARIATES
from regsim.trials.priors import BetaPrior, CauchyPrior, NormalPrior, Prior
from regsim.trials.schema import Chance, Kind, Number, Positive, Rate, Whole, number, validator
from regsim.trials.statistics.allocated import Allocated
from regsim.trials.statistics.counts import Counts
from regsim.trials.statistics.scores import Scores
from regsim.trials.statistics.statistic import Effect, Statistic
from regsim.trials.statistics.t_statistics import TStatistics
from regsim.trials.thresholds import Threshold

_positive = validator(Positive)


def _number_or_prior(value: Any) -> Effect:
    return Prior.model_validate(value) if isinstance(value, Mapping | Prior) else number(value)


NumberOrPrior = Annotated[
    Effect, PlainValidator(_number_or_prior), PlainSerializer(lambda truth: truth)
]


class Endpoint(Kind):
    """A useless drug has the effect `null`, and a working one the effect `alternative`."""

    null: Number
    alternative: NumberOrPrior

    priors: ClassVar[tuple[type[Prior], ...]] = ()
    limits: ClassVar[tuple[float, float]] = (-math.inf, math.inf)

    @abstractmethod
    def statistic(self) -> Statistic:
        """The statistic that trials of this endpoint watch."""

    def caveats(self, n: int) -> list[str]:
        """The approximations behind a trial of `n` patients, as sentences."""
        return []

    def allocated(self, allocation: Allocation) -> Statistic:
        """The statistic when patients are allocated one by one."""
        raise InputError(f"an allocation needs a two-arm normal endpoint, not {self.kind}")

    @field_validator("alternative")
    @classmethod
    def _possible(cls, truth: Effect) -> Effect:
        if isinstance(truth, Prior):
            if not isinstance(truth, cls.priors):
                allowed = "".join(f" or a {prior.kind} prior" for prior in cls.priors)
                raise InputError(
                    f"a {cls.kind} endpoint takes a number{allowed}, not a {truth.kind} prior"
                )
        elif math.isinf(truth):
            raise InputError(f"must be finite, not {truth!r}")
        elif not cls.limits[0] < truth < cls.limits[1]:
            low, high = cls.limits
            raise InputError(f"should lie strictly between {low:g} and {high:g}, not {truth!r}")
        return truth

    @model_validator(mode="after")
    def _hypotheses_differ(self) -> Self:
        if isinstance(self.alternative, float) and math.isclose(self.alternative, self.null):
            raise InputError(f"null and alternative must differ, but both are {self.null:g}")
        return self

    def sides(self, threshold: Threshold | None = None) -> int:
        """Two if the threshold or the prior counts effects on both sides of the null, else one."""
        prior = self.alternative
        if isinstance(prior, Prior) and not getattr(prior, "positive", False):
            return 2
        return getattr(threshold, "sides", 1)

    def truth(self, value: Any) -> Effect:
        """`value` as a true effect of this endpoint: a number, or a prior to average over."""
        return self._possible(value if type(value) is float else _number_or_prior(value))


class Binary(Endpoint):
    """Success or failure in one arm. The hypotheses are rates of success."""

    null: Rate

    priors = (BetaPrior,)
    limits = (0, 1)

    def statistic(self) -> Counts:
        assert isinstance(self.alternative, float | BetaPrior)
        return Counts(self.null, self.alternative)

    def truth(self, value: Any) -> Effect:
        # A hypothesis cannot be certain, but the truth can.
        truth = _number_or_prior(value)
        return truth if truth in (0, 1) else self._possible(truth)


class Normal(Endpoint):
    """A normal outcome. The hypotheses are means, or with two arms differences of means.

    With `sd = "unknown"` the statistic is t, and effects are in standard deviations.
    """

    sd: Annotated[
        float | Literal["unknown"],
        PlainValidator(lambda sd: sd if sd == "unknown" else _positive(sd)),
    ]
    arms: Literal[1, 2] = 1
    covariates: Annotated[int, Field(ge=0, le=MOST_COVARIATES), Whole] = 0
    """How many are measured. Each is standard normal."""
    measured: Annotated[Chance, Field(le=0.999)] = 0.0
    """The share of the outcome's variance that the covariates explain."""
    hidden: Chance = 0.0
    """The outcome's correlation with a prognosis that only the investigator perceives."""
    slope: Number = 0.0
    """What one unit of the first covariate adds to the alternative's effect."""

    priors = (NormalPrior, CauchyPrior)

    @model_validator(mode="after")
    def _t_tests_zero(self) -> Self:
        if self.sd == "unknown" and self.null != 0:
            raise InputError(
                'with sd = "unknown", effects are standard deviations away from the null, '
                f"so null must be 0, not {self.null:g}"
            )
        return self

    @model_validator(mode="after")
    def _patients_fit(self) -> Self:
        for key in ("covariates", "measured", "hidden", "slope"):
            if getattr(self, key):
                self._check_linear_model(key)
                if not self.covariates and key != "hidden":
                    raise InputError(f"{key} needs covariates of at least 1")
        if self.measured + self.hidden**2 > 1 + 1e-12:
            raise InputError("measured + hidden² is a share of the variance, so cannot exceed 1")
        return self

    def _check_linear_model(self, what: str) -> None:
        if self.arms != 2:
            raise InputError(f"{what} needs a normal endpoint with arms = 2")
        if self.sd == "unknown":
            raise InputError(f"{what} needs a known sd")
        if isinstance(self.alternative, Prior):
            raise InputError(f"{what} needs a numeric alternative, not a prior")

    def allocated(self, allocation: Allocation) -> Allocated:
        self._check_linear_model("an allocation")
        if allocation.needs_covariates and not self.covariates:
            raise InputError(f"{allocation.kind} needs an endpoint with covariates of at least 1")
        return Allocated(self, allocation)

    def statistic(self) -> Scores:
        if self.covariates:
            return self.allocated(ALTERNATION)
        if self.sd == "unknown":
            return TStatistics(self.null, self.alternative, self, self.arms + 1)
        return Scores(self.null, self.alternative, self, self.arms)

    def standardised(self, effect: Any) -> Any:
        return effect if self.sd == "unknown" else (effect - self.null) / self.sd

    def effect(self, standardised: Any) -> Any:
        return standardised if self.sd == "unknown" else self.null + standardised * self.sd

    def information(self, n: Ints) -> Floats:
        return n.astype(np.float64) if self.arms == 1 else _two_arm_information(n)


class Rates(Endpoint):
    """Events in two arms: `null` is the control rate and `alternative` the treated rate."""

    null: Rate

    limits = (0, 1)

    def caveats(self, n: int) -> list[str]:
        assert isinstance(self.alternative, float)
        found = ["Rates use the normal approximation to the log odds ratio."]
        if n / 2 * min(min(rate, 1 - rate) for rate in (self.null, self.alternative)) < 5:
            found.append(
                "An arm expects fewer than 5 patients with the rarer outcome, so the approximation "
                "is poor, and can understate power by 20 points. Do not size a trial by it."
            )
        return found

    def statistic(self) -> Scores:
        return Scores(self.null, self.alternative, self, 2)

    @property
    def spread(self) -> float:
        """The root of one patient's share of Woolf's variance, at the planned rates."""
        assert isinstance(self.alternative, float)
        return math.sqrt(sum(1 / (p * (1 - p)) for p in (self.null, self.alternative)) / 2)

    def standardised(self, effect: Any) -> Any:
        return (scipy.special.logit(effect) - scipy.special.logit(self.null)) / self.spread

    def effect(self, standardised: Any) -> Any:
        return scipy.special.expit(scipy.special.logit(self.null) + standardised * self.spread)

    def information(self, n: Ints) -> Floats:
        return _two_arm_information(n)


class Survival(Endpoint):
    """Time to an event in two equal arms. The hypotheses are hazard ratios, and n counts events."""

    null: Positive = 1.0

    limits = (0, math.inf)

    def caveats(self, n: int) -> list[str]:
        return ["Survival uses the normal approximation to the log hazard ratio."]

    def statistic(self) -> Scores:
        return Scores(self.null, self.alternative, self, 1)

    def standardised(self, effect: Any) -> Any:
        return np.log(effect / self.null)

    def effect(self, standardised: Any) -> Any:
        return self.null * np.exp(standardised)

    def information(self, n: Ints) -> Floats:
        return n / 4


def _two_arm_information(n: Ints) -> Floats:
    """Patients alternate between the arms, so an odd total leaves one arm a patient ahead."""
    return (n // 2) * ((n + 1) // 2) / n
