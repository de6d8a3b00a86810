"""What `assess` returns. The words for it are in `views`."""

from dataclasses import dataclass, field
from typing import Literal

from regsim.scenario.drugs import Drugs
from regsim.scenario.readers import Reader
from regsim.scenario.stakes import Stakes
from regsim.trials.arrays import Floats, Ints
from regsim.trials.designs import Design
from regsim.trials.endpoints import Endpoint, Side
from regsim.trials.thresholds import ThresholdLike

Direction = Literal["higher", "lower"]
NoRatio = Literal["unequal variances", "no alternative"]
Reason = Literal[
    # The analysis that the data were taken for.
    "last analysis", "extra look",
    # Why there is no verdict, or why it is a refusal.
    "no ratio", "no entry", "needs one trial", "worse side", "too few trials", "a trial lost",
    # Why there is no p_design.
    "needs a threshold", "needs a side", "needs a ratio", "steerable", "stopped earlier", "overrun",
    "between looks", "sampled on", "stopped in any order",
]  # fmt: skip


@dataclass(frozen=True)
class Remark:
    reason: Reason
    number: int = 0
    """The size, or the trial, that it refers to."""

    @property
    def goes_on(self) -> bool:
        """Whether it says that the design would have taken more patients."""
        return self.reason in ("between looks", "sampled on")


@dataclass(frozen=True)
class Estimate:
    of: str
    value: float
    interval: tuple[float, float]
    """95%."""
    method: str


@dataclass(frozen=True)
class Names:
    """What a table calls things. A summary has no names."""

    outcome: str | None = None
    event: str | None = None
    arms: tuple[str, ...] = ()
    trials: tuple[str, ...] = ()


@dataclass(frozen=True)
class EvidencePath:
    """A log ratio at each of up to a thousand sizes."""

    n: Ints
    log_lr: Floats


@dataclass(frozen=True)
class Series:
    n: Ints
    """Each trial's patients."""
    log_capital: Floats
    """After each trial, from a stake of 1."""
    peak_log_capital: float
    peak_trial: int
    """The trial after which capital peaked, from 1; 0 if it never rose above the stake."""
    dynamic_p: float
    """1 / the peak. It bounds the null's chance of ever getting so high, and is not a ratio."""


@dataclass
class Judgement:
    """The data under one design and one regulator. What was not declared is None."""

    regulator: str | None
    design: str | None
    rule: Design | None
    """The design itself; at one of its sizes, where that matters."""
    threshold: ThresholdLike | None
    sides: int
    """Of the p-values here."""
    approved: bool | None = None
    harm: bool = False
    """Whether the data show significant harm, at 5% two-sided or by this threshold's test."""
    p: float | None = None
    """Under a threshold on p, z or alpha, the nominal p-value that decided the verdict."""
    p_needed: float | None = None
    """The largest nominal p-value that would have been approved."""
    p_design: float | None = None
    """By stage-wise ordering. None if the design would not have stopped at these data."""
    p_design_se: float = 0.0
    stops_at: int | None = None
    """With rows in order, the patient at which the design stops; None if it goes on."""
    adjusted: Estimate | None = None
    """After a sequential trial stops, the median-unbiased estimate and stage-wise interval."""
    conditional_power: float | None = None
    """At an interim look, the chance of a win at any later look, under the alternative."""
    convinced: dict[str, bool | None] = field(default_factory=dict)
    """By reader. None for one whose view turns on something that is not known."""
    boundary: EvidencePath | None = None
    """Unless the threshold is one ratio, the log ratio that it amounts to at each look."""
    caveats: list[str] = field(default_factory=list)
    """The threshold's own."""
    remarks: list[Remark] = field(default_factory=list)
    note: str | None = None
    """The remarks in words."""


@dataclass
class Assessment:
    title: str
    names: Names
    endpoint: Endpoint
    baseline: float
    """With unknown sd, the mean that the endpoint's null of 0 stands for."""
    stakes: Stakes
    drugs: Drugs | None
    _worthwhile: float | None
    break_even: float
    """P·W: the ratio at which approving breaks even."""
    readers: list[Reader]
    n: int
    trials: int | None
    """How many there are, in a series."""
    arms: list[dict[str, float]]
    """Each arm's size, and its successes or its mean. The treated arm comes first."""
    sample_sds: list[float]
    """Each arm's, if the data give them all."""
    left_out: dict[str, int]
    """Rows that were not used, by the reason why."""
    estimate: Estimate
    """Its interval takes the size as fixed."""
    shrunken: Estimate | None
    """With `[drugs]`, the posterior mean and the central 95% of the posterior."""
    null: float
    """On the scale of the estimate."""
    better: Side | None
    """None if nothing says which side is good. There are then no verdicts."""
    direction: Direction | None
    """The side of the null that the estimate is on."""
    harm: bool
    """Whether the data show significant harm, at 5% two-sided."""
    log_lr: float | None
    """None for an estimate with no alternative."""
    no_ratio: NoRatio | None
    """Why the ratio gives no verdict and no posterior, if it does not."""
    prior: float
    """The chance that the drug works; with no better side, that it has an effect."""
    posterior: float | None
    sides: int
    p_nominal: float
    test: str
    """The one behind `p_nominal`."""
    judgements: list[Judgement]
    approved: bool | None
    """With one design and one regulator, as in `judgements`. So are the next three."""
    p_design: float | None
    adjusted: Estimate | None
    conditional_power: float | None
    series: Series | None
    path: EvidencePath | None
    caveats: list[str] = field(default_factory=list)
    """The approximations behind the figures, as sentences."""

    @property
    def worthwhile(self) -> float | None:
        """With `[drugs]`, the effect that a drug has to beat."""
        return self._worthwhile
