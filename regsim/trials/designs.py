"""Stopping rules. A design says when it looks at the data, and where it stops."""

from abc import abstractmethod
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, PlainValidator, model_validator

from regsim.errors import InputError
from regsim.trials.allocation import Allocation
from regsim.trials.alpha_rules import AlphaRule
from regsim.trials.arrays import Ints
from regsim.trials.boundary import Boundary, Region
from regsim.trials.endpoints import Binary, Endpoint
from regsim.trials.futility import BetaSpending, Futility, FutilityLike
from regsim.trials.plan import AnalysisPlan
from regsim.trials.schema import Kind, Positive, Size, validator
from regsim.trials.sponsor_type import ANY_SPONSOR, Planners, SponsorType
from regsim.trials.statistics.counts import Counts
from regsim.trials.thresholds import Threshold

MOST_SIZES = 50
MOST_FREE_PATIENTS = 2000  # on counts
MOST_FREE_LOOKS = 50  # on a normal statistic

_size, _sizes = validator(Size), validator(Annotated[tuple[Size, ...], Field(min_length=1)])


def _one_or_increasing(value: Any) -> int | tuple[int, ...]:
    if not isinstance(value, list | tuple | range) and np.ndim(value) == 0:
        return _size(value)
    if any(isinstance(size, float) and 0 < size < 1 for size in value):
        raise InputError("give the size at each look, not a fraction of max_n")
    sizes = _sizes(value)
    for earlier, later in pairwise(sizes):
        if later <= earlier:
            raise InputError(f"sizes must increase, but {later} follows {earlier}")
    return sizes


def _choice_of_sizes(value: Any) -> int | tuple[int, ...]:
    sizes = _one_or_increasing(value)
    if isinstance(sizes, tuple) and len(sizes) > MOST_SIZES:
        raise InputError(f"a design offers at most {MOST_SIZES} sizes, not {len(sizes):,}")
    return sizes


Sizes = Annotated[int | tuple[int, ...], PlainValidator(_choice_of_sizes)]
"""One size, or a list from which the sponsor chooses."""


class Design(Kind):
    """A stopping rule. To add one, subclass this with `schedule` and `stopping`."""

    allocation: Allocation | None = None
    """Who gets which treatment, with two arms. By default patients alternate."""

    size_key: ClassVar[str] = "max_n"
    """The field that holds the largest size."""
    monotone: ClassVar[bool] = False
    """Whether a higher ratio can only lower approval chances and raise sizes."""
    personal: ClassVar[bool] = False
    """Whether the rule depends on the sponsor's type."""
    follows_ratio: ClassVar[bool] = False
    """Whether it stops on the likelihood ratio, so that carried-over evidence moves its stop."""

    @abstractmethod
    def schedule(self) -> Ints:
        """The number of patients at each look; with several sizes, at the looks of any."""

    @abstractmethod
    def stopping(self, trial: AnalysisPlan, goal: Region, sponsor: SponsorType) -> Boundary:
        """Where the trial stops, if the sponsor expects approval within `goal`."""

    def stopping_of_each(
        self, trial: AnalysisPlan, goal: Region, sponsors: Planners
    ) -> list[Boundary]:
        return [self.stopping(trial, goal, sponsor) for sponsor in sponsors]

    @property
    def sizes(self) -> tuple[int, ...]:
        """The sizes that a sponsor may choose, smallest first."""
        sizes = getattr(self, self.size_key)
        return sizes if isinstance(sizes, tuple) else (sizes,)

    @property
    def size(self) -> int:
        """The largest."""
        sizes = getattr(self, self.size_key)
        return sizes[-1] if isinstance(sizes, tuple) else sizes

    def chosen(self, size: int) -> Self:
        """The design of a sponsor who takes one of its sizes."""
        return self if len(self.sizes) == 1 else self.but(**self._ending_at(size))

    def _ending_at(self, size: int) -> dict[str, Any]:
        """The fields that change when a sponsor takes this size."""
        return {self.size_key: size}

    @property
    def steerable(self) -> bool:
        return self.allocation is not None and self.allocation.steerable

    @property
    def fixed_sample(self) -> bool:
        """Whether the size is fixed in advance."""
        return False

    def as_seen(self, sponsor: SponsorType) -> SponsorType:
        """`sponsor` without what this design ignores, so that like sponsors share their results."""
        lean = sponsor.lean if self.steerable else ANY_SPONSOR.lean
        return (sponsor if self.personal else ANY_SPONSOR)._replace(lean=lean)

    def follows_goal(self) -> bool:
        """Whether the stopping rule changes with the threshold."""
        return True

    def resized(self, size: int) -> Self:
        return self.but(**{self.size_key: size})

    def check_endpoint(self, endpoint: Endpoint) -> None:
        """Refuse an endpoint for which the design has no meaning."""

    def check_threshold(self, threshold: Threshold) -> None:
        """Refuse a threshold for which the design has no meaning."""

    def caveats(self, trial: AnalysisPlan) -> list[str]:
        """The approximations behind its stopping rule, as sentences."""
        return []


class Fixed(Design):
    """Enrol `n` patients, whatever they show: the design of the paper's Charis."""

    n: Sizes

    size_key = "n"
    monotone = True

    def schedule(self) -> Ints:
        return np.array(self.sizes)

    def stopping(self, trial: AnalysisPlan, goal: Region, sponsor: SponsorType) -> Boundary:
        return Boundary.to_the_end(trial.looks)

    @property
    def fixed_sample(self) -> bool:
        return True

    def follows_goal(self) -> bool:
        return False


class _WithLooks(Design):
    """A design that may stop at any of its looks."""

    max_n: Sizes
    looks: Annotated[int | tuple[int, ...], PlainValidator(_one_or_increasing)] | None = None
    """A count of equal steps, or a list of sizes. By default, every patient."""
    min_n: Size = 1

    @model_validator(mode="after")
    def _looks_fit(self) -> Self:
        if self.min_n > self.sizes[0]:
            raise InputError(f"min_n ({self.min_n}) is above max_n ({self.sizes[0]})")
        if self.looks and np.max(self.looks) > self.size:
            raise InputError(f"looks ({np.max(self.looks)}) goes beyond max_n ({self.size})")
        for size in self.sizes[:-1]:
            if size not in self.schedule():
                raise InputError(f"each size in max_n must be one of the looks, and {size} is not")
        return self

    def schedule(self) -> Ints:
        if self.looks is None:
            return np.arange(self.min_n, self.size + 1)
        if isinstance(self.looks, int):
            size, count = self.size, self.looks
            sizes = np.arange(size + count // 2, size * (count + 1), size) // count
        else:
            last = () if self.looks[-1] == self.size else (self.size,)
            sizes = np.array(self.looks + last)
        return sizes if self.min_n == 1 else sizes[sizes >= self.min_n]

    def _ending_at(self, size: int) -> dict[str, Any]:
        if self.looks is None:
            return super()._ending_at(size)
        return {"max_n": size, "looks": [n for n in self.schedule().tolist() if n <= size]}

    def resized(self, size: int) -> Self:
        """Looks keep their places as shares of the trial, and `min_n` stays."""
        looks = self.looks
        if isinstance(looks, tuple):
            looks = tuple(sorted({max(1, round(n * size / self.size)) for n in looks}))
        return self.but(max_n=size, looks=looks)


class Target(_WithLooks):
    """Sample until the threshold is reached, or `max_n` is: the design of the paper's Mammona."""

    stop_at: Positive | None = None
    """The ratio to stop at (the paper's c), if it is not to follow the threshold."""
    futility: FutilityLike | None = None
    """Give up when the ratio is at or below this, or by a rule on z, successes or beta."""

    follows_ratio = True

    @property
    def monotone(self) -> bool:  # type: ignore[override]
        """Beta that is spent beside a higher threshold goes further, and lets more trials win."""
        return not (isinstance(self.futility, BetaSpending) and self.follows_goal())

    @model_validator(mode="after")
    def _stops_fit(self) -> Self:
        if isinstance(self.futility, Futility):
            self.futility.check_looks(len(self.schedule()) - 1)
        elif self.stop_at and self.futility and self.stop_at <= self.futility:
            raise InputError(f"stop_at ({self.stop_at:g}) must exceed futility ({self.futility:g})")
        return self

    def check_endpoint(self, endpoint: Endpoint) -> None:
        if isinstance(self.futility, Futility):
            self.futility.check_endpoint(endpoint)

    def caveats(self, trial: AnalysisPlan) -> list[str]:
        return self.futility.caveats(trial) if isinstance(self.futility, Futility) else []

    def _ending_at(self, size: int) -> dict[str, Any]:
        changes = super()._ending_at(size)
        if isinstance(self.futility, Futility):
            changes["futility"] = self.futility.first(int(self.schedule().searchsorted(size)))
        return changes

    def stopping(self, trial: AnalysisPlan, goal: Region, sponsor: SponsorType) -> Boundary:
        if self.stop_at is not None:
            goal = trial.ratio_region(self.stop_at)
        rule = Boundary.to_the_end(trial.looks).stop_within(goal)
        if isinstance(self.futility, Futility):
            return rule.stop_outside(self.futility.hopeful(trial, self.schedule(), goal))
        return rule.stop_outside(trial.region_above(self.futility)) if self.futility else rule

    def follows_goal(self) -> bool:
        return self.stop_at is None


class Inverse(Design):
    """Sample until a set number of successes, or of failures."""

    max_n: Sizes
    successes: Size | None = None
    failures: Size | None = None

    monotone = True

    @model_validator(mode="after")
    def _one_count(self) -> Self:
        if (self.successes is None) == (self.failures is None):
            raise InputError("give either 'successes' or 'failures'")
        if self._count > self.sizes[0]:
            raise InputError(f"max_n ({self.sizes[0]}) leaves no room for {self._count} outcomes")
        return self

    def schedule(self) -> Ints:
        return np.arange(1, self.size + 1)

    def check_endpoint(self, endpoint: Endpoint) -> None:
        if not isinstance(endpoint, Binary):
            raise InputError(f"the inverse design needs a binary endpoint, not {endpoint.kind}")

    @property
    def _count(self) -> int:
        return self.successes or self.failures or 0

    def stopping(self, trial: AnalysisPlan, goal: Region, sponsor: SponsorType) -> Boundary:
        assert isinstance(trial.statistic, Counts)
        looks = trial.looks
        if trial.statistic.rising == (self.successes is not None):
            done = Region.above(np.full(len(looks), self._count - 0.5))
        else:
            done = Region(looks.astype(np.float64) - self._count + 0.5, np.full(len(looks), np.inf))
        return Boundary.to_the_end(looks).stop_within(done)

    def follows_goal(self) -> bool:
        return False

    def check_threshold(self, threshold: Threshold) -> None:
        if isinstance(threshold, AlphaRule):
            raise InputError(
                f"{threshold} spreads its error over planned looks, and the inverse design has "
                "one analysis at a random size; use a ratio or { p = ... }"
            )


class Free(_WithLooks):
    """The stopping rule that is best for the sponsor, by backward induction."""

    personal = True

    def check_endpoint(self, endpoint: Endpoint) -> None:
        endpoint.require_one_parameter("the free design")
        if self.allocation:
            raise InputError("the free design takes no allocation")
        if isinstance(endpoint, Binary):
            if self.size > MOST_FREE_PATIENTS:
                raise InputError(
                    f"max_n: on counts it can be at most {MOST_FREE_PATIENTS:,}, not {self.size:,}"
                )
        elif len(self.schedule()) > MOST_FREE_LOOKS:
            raise InputError(
                f"looks: on a {endpoint.kind} endpoint the free design takes at most "
                f"{MOST_FREE_LOOKS} looks, not {len(self.schedule()):,}; set `looks`"
            )

    def check_threshold(self, threshold: Threshold) -> None:
        if threshold.trials > 1:
            raise InputError("trials: the free design plans its rule for a single trial")

    def stopping(self, trial: AnalysisPlan, goal: Region, sponsor: SponsorType) -> Boundary:
        if not sponsor.effects:
            hypotheses: Any = trial.statistic.null, trial.statistic.alternative
            sponsor = sponsor._replace(effects=hypotheses)
        alone = Planners([sponsor])
        return trial.statistic.best_stopping(trial.looks, trial.winning(goal), alone)[0]

    def stopping_of_each(
        self, trial: AnalysisPlan, goal: Region, sponsors: Planners
    ) -> list[Boundary]:
        if type(self).stopping is not Free.stopping:  # a subclass has a rule of its own
            return super().stopping_of_each(trial, goal, sponsors)
        return trial.statistic.best_stopping(trial.looks, trial.winning(goal), sponsors)
