"""Stopping rules. A design says when it looks at the data, and where it stops."""

from abc import abstractmethod
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, PlainValidator, model_validator

from regsim.errors import InputError
from regsim.trials.allocation import Allocation
from regsim.trials.arrays import Ints
from regsim.trials.boundary import Boundary, Region
from regsim.trials.endpoints import Binary, Endpoint
from regsim.trials.kernels.induction import best_stops
from regsim.trials.schema import Kind, Positive, Rate, Size, validator
from regsim.trials.statistics.counts import Counts
from regsim.trials.thresholds import AlphaRule, Threshold

if TYPE_CHECKING:
    from regsim.trials.trial import Trial


class SponsorType(NamedTuple):
    """What a design may need to know about the sponsor who runs it."""

    belief: float = 0.5
    """The sponsor's chance that the drug works."""
    true_approval: float = 1.0
    false_approval: float = 1.0
    patient: float = 0.0
    lean: int = 1
    """+1 if it steers the patients with better prospects to the new drug, -1 if the sicker."""


ANY_SPONSOR = SponsorType()


class Design(Kind):
    """A stopping rule. To add one, subclass this with `schedule` and `stopping`."""

    allocation: Allocation | None = None
    """Who gets which treatment, with two arms. By default patients alternate."""

    size_key: ClassVar[str] = "max_n"
    """The field that holds the largest size."""
    monotone: ClassVar[bool] = False
    """Whether a higher ratio can only lower approval chances and raise sizes."""
    personal: ClassVar[bool] = False
    """Whether the rule depends on the sponsor's sponsor."""
    follows_ratio: ClassVar[bool] = False
    """Whether it stops on the likelihood ratio, so that carried-over evidence moves its stop."""

    @abstractmethod
    def schedule(self) -> Ints:
        """The number of patients at each look."""

    @abstractmethod
    def stopping(self, trial: "Trial", goal: Region, sponsor: SponsorType) -> Boundary:
        """Where the trial stops, if the sponsor expects approval within `goal`."""

    @property
    def size(self) -> int:
        return getattr(self, self.size_key)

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


class Fixed(Design):
    """Enrol `n` patients, whatever they show: the design of the paper's Charis."""

    n: Size

    size_key = "n"
    monotone = True

    def schedule(self) -> Ints:
        return np.array([self.n])

    def stopping(self, trial: "Trial", goal: Region, sponsor: SponsorType) -> Boundary:
        return Boundary.to_the_end(trial.looks)

    @property
    def fixed_sample(self) -> bool:
        return True

    def follows_goal(self) -> bool:
        return False


_size, _sizes = validator(Size), validator(Annotated[tuple[Size, ...], Field(min_length=1)])


def _looks(value: Any) -> int | tuple[int, ...]:
    if not isinstance(value, list | tuple | range) and np.ndim(value) == 0:
        return _size(value)
    if any(isinstance(look, float) and 0 < look < 1 for look in value):
        raise InputError("give the size at each look, not a fraction of max_n")
    sizes = _sizes(value)
    for earlier, later in pairwise(sizes):
        if later <= earlier:
            raise InputError(f"sizes must increase, but {later} follows {earlier}")
    return sizes


class Target(Design):
    """Sample until the threshold is reached, or `max_n` is: the design of the paper's Mammona."""

    max_n: Size
    stop_at: Positive | None = None
    """The ratio to stop at (the paper's c), if it is not to follow the threshold."""
    looks: Annotated[int | tuple[int, ...], PlainValidator(_looks)] | None = None
    """A count of equal steps, or a list of sizes. By default, every patient."""
    min_n: Size = 1
    futility: Rate | None = None
    """Give up when the ratio is at or below this."""

    monotone = True
    follows_ratio = True

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_n > self.max_n:
            raise InputError(f"min_n ({self.min_n}) is above max_n ({self.max_n})")
        if self.looks and np.max(self.looks) > self.max_n:
            raise InputError(f"looks ({np.max(self.looks)}) goes beyond max_n ({self.max_n})")
        if self.stop_at and self.futility and self.stop_at <= self.futility:
            raise InputError(f"stop_at ({self.stop_at:g}) must exceed futility ({self.futility:g})")
        return self

    def schedule(self) -> Ints:
        if self.looks is None:
            return np.arange(self.min_n, self.max_n + 1)
        if isinstance(self.looks, int):
            sizes = (np.arange(1, self.looks + 1) * self.max_n + self.looks // 2) // self.looks
        else:
            last = () if self.looks[-1] == self.max_n else (self.max_n,)
            sizes = np.array(self.looks + last)
        return sizes if self.min_n == 1 else sizes[sizes >= self.min_n]

    def stopping(self, trial: "Trial", goal: Region, sponsor: SponsorType) -> Boundary:
        if self.stop_at is not None:
            goal = trial.region(self.stop_at)
        rule = Boundary.to_the_end(trial.looks).stop_within(goal)
        return rule.stop_outside(trial.region_above(self.futility)) if self.futility else rule

    def follows_goal(self) -> bool:
        return self.stop_at is None

    def resized(self, size: int) -> Self:
        """Looks keep their places as shares of the trial, and `min_n` stays."""
        looks = self.looks
        if isinstance(looks, tuple):
            looks = tuple(sorted({max(1, round(n * size / self.max_n)) for n in looks}))
        return self.but(max_n=size, looks=looks)


class _OnCounts(Design):
    """A design that looks after every patient of a binary endpoint."""

    max_n: Size

    def schedule(self) -> Ints:
        return np.arange(1, self.max_n + 1)

    def check_endpoint(self, endpoint: Endpoint) -> None:
        if not isinstance(endpoint, Binary):
            raise InputError(f"the {self.kind} design needs a binary endpoint, not {endpoint.kind}")


class Inverse(_OnCounts):
    """Sample until a set number of successes, or of failures."""

    successes: Size | None = None
    failures: Size | None = None

    monotone = True

    @model_validator(mode="after")
    def _one_count(self) -> Self:
        if (self.successes is None) == (self.failures is None):
            raise InputError("give either 'successes' or 'failures'")
        if self._count > self.max_n:
            raise InputError(f"max_n ({self.max_n}) leaves no room for {self._count} outcomes")
        return self

    @property
    def _count(self) -> int:
        return self.successes or self.failures or 0

    def stopping(self, trial: "Trial", goal: Region, sponsor: SponsorType) -> Boundary:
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


class Free(_OnCounts):
    """The stopping rule that is best for the sponsor, by backward induction."""

    max_n: Annotated[Size, Field(le=2000)]

    personal = True

    def stopping(self, trial: "Trial", goal: Region, sponsor: SponsorType) -> Boundary:
        test_statistic = trial.statistic
        assert isinstance(test_statistic, Counts)
        null_rate, alternative = (
            test_statistic.urn(test_statistic.null)[0],
            test_statistic.urn(test_statistic.alternative),
        )
        aims = sponsor.belief, sponsor.true_approval, sponsor.false_approval, sponsor.patient
        stops = best_stops(trial.ratio_table, *goal, null_rate, *alternative, *map(float, aims))
        return Boundary(trial.looks, *stops)
