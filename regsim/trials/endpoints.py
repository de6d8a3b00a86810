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
from regsim.trials.arms import AllocationRatio, arm_sizes, fewest_for_both_arms, two_arm_information
from regsim.trials.arrays import Floats, Ints
from regsim.trials.kernels.patients import MOST_COVARIATES
from regsim.trials.priors import BetaPrior, CauchyPrior, LognormalPrior, NormalPrior, Prior
from regsim.trials.schema import Chance, Kind, Number, Positive, Rate, Whole, number, validator
from regsim.trials.statistics.allocated import Allocated
from regsim.trials.statistics.counts import Counts
from regsim.trials.statistics.scores import Scores
from regsim.trials.statistics.statistic import Statistic
from regsim.trials.statistics.t_statistics import TStatistics
from regsim.trials.statistics.tables import Arms, Tables, Test

MANY_OUTCOMES = 10_000  # of each kind in each arm; beyond it, rates are close to normal

_positive = validator(Positive)


def _number_or_prior(value: Any) -> float | Prior:
    return Prior.model_validate(value) if isinstance(value, Mapping | Prior) else number(value)


NumberOrPrior = Annotated[
    float | Prior, PlainValidator(_number_or_prior), PlainSerializer(lambda truth: truth)
]
Side = Literal["higher", "lower", "either"]


def _by_default(side: Side) -> Any:
    """The better side is that of a numeric alternative, and otherwise `side`."""

    def better(fields: dict[str, Any]) -> Side:
        alternative, null = fields.get("alternative"), fields.get("null")
        if isinstance(alternative, float) and null is not None:
            return "higher" if alternative > null else "lower"
        return side

    return Field(default_factory=better)


class Endpoint(Kind):
    """A useless drug has the effect `null`, and a working one the effect `alternative`."""

    null: Number
    alternative: NumberOrPrior | None = None
    """A scenario with `[drugs]` has none."""
    better: Side = _by_default("higher")
    """The side of the null on which a drug helps. With "either", any effect counts."""

    priors: ClassVar[tuple[type[Prior], ...]] = ()
    """The kinds of prior that may be its alternative."""
    effect_prior: ClassVar[type[Prior] | None] = None
    """The kind of prior that a list of effects may hold."""
    limits: ClassVar[tuple[float, float]] = (-math.inf, math.inf)

    @abstractmethod
    def statistic(self) -> Statistic:
        """The statistic that trials of this endpoint watch."""

    def statistic_for(self, looks: Ints) -> Statistic:
        """The same, or what approximates it closely in a trial with these looks."""
        return self.statistic()

    def caveats(self, statistic: Statistic) -> list[str]:
        """The approximations behind a trial that watches `statistic`, as sentences."""
        return []

    def allocated(self, allocation: Allocation) -> Statistic:
        """The statistic when patients are allocated one by one."""
        raise InputError(f"an allocation needs a two-arm normal endpoint, not {self.kind}")

    def require_one_parameter(self, what: str) -> None:
        """Refuse `what` unless the effect alone sets the distribution of the statistic."""
        if self.effect_prior is None:
            raise InputError(f"{what} needs a binary, normal or survival endpoint, not {self.kind}")

    def informative_part(self, n: int) -> tuple["Endpoint", int]:
        """An endpoint and a size that say as much about the hypotheses as `n` patients do here."""
        return self, n

    def idealised(self) -> "Endpoint":
        """The endpoint as it would be if no patient's information were ever lost."""
        return self

    def distance(self, effect: Any, start: float) -> Any:
        """How much better an effect is than `start`, on the scale on which gains add up."""
        return self.direction * (effect - start)

    def scaled(self, effect: float, factor: float) -> float:
        """The effect that is `factor` times as far from the null, on that scale."""
        return self.null + factor * (effect - self.null)

    @property
    def direction(self) -> int:
        """+1 if higher is better, and -1 if lower is. With "either", the alternative's side."""
        if self.better != "either":
            return 1 if self.better == "higher" else -1
        centre = self.alternative
        if isinstance(centre, Prior):
            centre = None if centre.positive else centre.centre(self.null)
        return 1 if centre is None or centre >= self.null else -1

    @field_validator("alternative")
    @classmethod
    def _possible_alternative(cls, alternative: float | Prior | None) -> float | Prior | None:
        return None if alternative is None else cls.possible(alternative, cls.priors)

    @classmethod
    def possible(cls, effect: float | Prior, priors: tuple[type[Prior], ...]) -> float | Prior:
        """`effect`, if it is within the endpoint's limits or is one of these kinds of prior."""
        if isinstance(effect, Prior):
            if not isinstance(effect, priors):
                allowed = "".join(f" or a {prior.kind} prior" for prior in priors)
                raise InputError(
                    f"a {cls.kind} endpoint takes a number{allowed}, not a {effect.kind} prior"
                )
        elif math.isinf(effect):
            raise InputError(f"must be finite, not {effect!r}")
        elif not cls.limits[0] < effect < cls.limits[1]:
            low, high = cls.limits
            raise InputError(f"should lie strictly between {low:g} and {high:g}, not {effect!r}")
        return effect

    @model_validator(mode="after")
    def _hypotheses_differ(self) -> Self:
        if not isinstance(self.alternative, float):
            return self
        if math.isclose(self.alternative, self.null):
            raise InputError(f"null and alternative must differ, but both are {self.null:g}")
        if self.direction * (self.alternative - self.null) < 0:
            raise InputError(
                f'better is "{self.better}", but the alternative ({self.alternative:g}) is on the '
                f"other side of the null ({self.null:g})"
            )
        return self

    def sides(self, threshold: Any = None) -> int:
        """Two if the threshold or the prior counts effects on both sides of the null, else one."""
        if isinstance(self.alternative, Prior) and not self.alternative.positive:
            return 2
        return getattr(threshold, "sides", 1)

    def truth(self, value: Any) -> float | Prior:
        """`value` as a true effect of this endpoint: a number, or a prior to average over."""
        effect = value if type(value) is float else _number_or_prior(value)
        return self.possible(effect, self.priors)


class Binary(Endpoint):
    """Success or failure in one arm. The hypotheses are rates of success."""

    null: Rate

    priors = (BetaPrior,)
    effect_prior = BetaPrior
    limits = (0, 1)

    def statistic(self) -> Counts:
        return Counts(self.null, self.alternative, self.direction)

    def truth(self, value: Any) -> float | Prior:
        # A hypothesis cannot be certain, but the truth can.
        truth = _number_or_prior(value)
        return truth if truth in (0, 1) else self.possible(truth, self.priors)


class Normal(Endpoint):
    """A normal outcome. The hypotheses are means, or with two arms differences of means.

    With `sd = "unknown"` the statistic is t, and effects are in standard deviations.
    """

    sd: Annotated[
        float | Literal["unknown"],
        PlainValidator(lambda sd: sd if sd == "unknown" else _positive(sd)),
    ]
    arms: Literal[1, 2] = 1
    allocation_ratio: AllocationRatio = 1.0
    covariates: Annotated[int, Field(ge=0, le=MOST_COVARIATES), Whole] = 0
    """How many are measured. Each is standard normal."""
    measured: Annotated[Chance, Field(le=0.999)] = 0.0
    """The share of the outcome's variance that the covariates explain."""
    hidden: Chance = 0.0
    """The outcome's correlation with a prognosis that only the investigator perceives."""
    slope: Number = 0.0
    """What one unit of the first covariate adds to the alternative's effect."""

    priors = (NormalPrior, CauchyPrior)
    effect_prior = NormalPrior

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
        if self.allocation_ratio != 1 and self.arms != 2:
            raise InputError("allocation_ratio needs arms = 2")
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
        if self.allocation_ratio != 1:
            raise InputError(f"{what} needs equal arms, so allocation_ratio must be 1")
        if self.sd == "unknown":
            raise InputError(f"{what} needs a known sd")
        if not isinstance(self.alternative, float):
            raise InputError(f"{what} needs a numeric alternative, not a prior or [drugs]")

    def require_one_parameter(self, what: str) -> None:
        if self.sd == "unknown":
            raise InputError(f"{what} needs a known sd")
        if self.covariates:
            raise InputError(f"{what} needs an endpoint with no covariates")

    def idealised(self) -> Endpoint:
        """As if every covariate were perfectly balanced."""
        if not self.covariates:
            return self
        _, _, effect, slope = self.allocated(ALTERNATION).hypothesis
        return Normal(null=0, alternative=math.hypot(effect, slope), sd=1, arms=2)

    def allocated(self, allocation: Allocation) -> Allocated:
        self._check_linear_model("an allocation")
        if allocation.needs_covariates and not self.covariates:
            raise InputError(f"{allocation.kind} needs an endpoint with covariates of at least 1")
        return Allocated(self, allocation)

    def statistic(self) -> Scores:
        if self.covariates:
            return self.allocated(ALTERNATION)
        fewest = 1 if self.arms == 1 else fewest_for_both_arms(self.allocation_ratio)
        if self.sd == "unknown":
            return TStatistics(self.null, self.alternative, self.direction, self, fewest, self.arms)
        return Scores(self.null, self.alternative, self.direction, self, fewest)

    def standardised(self, effect: Any) -> Any:
        return effect if self.sd == "unknown" else (effect - self.null) / self.sd

    def effect(self, standardised: Any) -> Any:
        return standardised if self.sd == "unknown" else self.null + standardised * self.sd

    def information(self, n: Ints) -> Floats:
        if self.arms == 1:
            return n.astype(np.float64)
        return two_arm_information(*arm_sizes(n, self.allocation_ratio))


class Rates(Endpoint):
    """Events in two arms. The hypotheses are the treated arm's rate."""

    null: Rate
    control: Rate | None = None
    """The control arm's rate, by default `null`. A `null` that differs from it is a margin."""
    test: Test = "exact"
    """Fisher's exact test, or the score test: pooled z, or with a margin Farrington-Manning."""
    allocation_ratio: AllocationRatio = 1.0

    limits = (0, 1)

    @property
    def control_rate(self) -> float:
        return self.null if self.control is None else self.control

    def arm_sizes(self, n: Ints) -> tuple[Ints, Ints]:
        return arm_sizes(n, self.allocation_ratio)

    def statistic(self) -> Tables:
        return self.with_arms(self.arm_sizes, fewest_for_both_arms(self.allocation_ratio))

    def with_arms(self, arms: Arms, fewest_patients: int) -> Tables:
        """The statistic of a trial whose patients divide in this way."""
        if not isinstance(self.alternative, float):
            raise InputError("endpoint.alternative: is required")
        return Tables(
            self.null, self.alternative, self.control_rate, self.test, arms, fewest_patients
        )

    def statistic_for(self, looks: Ints) -> Statistic:
        exact = self.statistic()
        if looks[-1] < 4 * MANY_OUTCOMES:
            return exact
        treated, control = self.arm_sizes(looks[[0, -1]])
        first, last = np.minimum(
            treated * min(self.null, 1 - self.null, exact.alternative, 1 - exact.alternative),
            control * min(self.control_rate, 1 - self.control_rate),
        )
        return (
            self.approximation() if first > MANY_OUTCOMES / 100 and last > MANY_OUTCOMES else exact
        )

    def approximation(self) -> Scores:
        """The normal approximation to the log odds ratio."""
        return Scores(self.null, self.alternative, self.direction, self, 2)

    def caveats(self, statistic: Statistic) -> list[str]:
        if isinstance(statistic, Tables):
            return []
        return [
            f"Each arm expects over {MANY_OUTCOMES:,} of each outcome, so rates use the normal "
            "approximation to the log odds ratio."
        ]

    def informative_part(self, n: int) -> tuple[Endpoint, int]:
        """Both hypotheses give the controls the same rate, so only the treated tell them apart."""
        (treated,), _ = self.arm_sizes(np.array([n]))
        return Binary(null=self.null, alternative=self.alternative), max(int(treated), 1)

    @property
    def spread(self) -> float:
        """The root of Woolf's variance at the planned rates, per unit of information."""
        assert isinstance(self.alternative, float)
        treated, control = (1 / (p * (1 - p)) for p in (self.alternative, self.control_rate))
        return math.sqrt((treated + self.allocation_ratio * control) / (1 + self.allocation_ratio))

    def standardised(self, effect: Any) -> Any:
        return (scipy.special.logit(effect) - scipy.special.logit(self.null)) / self.spread

    def effect(self, standardised: Any) -> Any:
        return scipy.special.expit(scipy.special.logit(self.null) + standardised * self.spread)

    def information(self, n: Ints) -> Floats:
        return two_arm_information(*self.arm_sizes(n))


class Survival(Endpoint):
    """Time to an event in two arms. The hypotheses are hazard ratios, and n counts events."""

    null: Positive = 1.0
    better: Side = _by_default("lower")
    allocation_ratio: AllocationRatio = 1.0

    effect_prior = LognormalPrior
    limits = (0, math.inf)

    def distance(self, effect: Any, start: float) -> Any:
        return self.direction * np.log(effect / start)

    def scaled(self, effect: float, factor: float) -> float:
        return self.null * (effect / self.null) ** factor

    def caveats(self, statistic: Statistic) -> list[str]:
        return ["Survival uses the normal approximation to the log hazard ratio."]

    def statistic(self) -> Scores:
        return Scores(self.null, self.alternative, self.direction, self, 1)

    def standardised(self, effect: Any) -> Any:
        return np.log(effect / self.null)

    def effect(self, standardised: Any) -> Any:
        return self.null * np.exp(standardised)

    def information(self, n: Ints) -> Floats:
        return n / ((1 + self.allocation_ratio) ** 2 / self.allocation_ratio)
