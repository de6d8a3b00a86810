"""Data reduced to what the evidence depends on."""

from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from regsim.errors import InputError
from regsim.trials.arrays import Floats, Ints
from regsim.trials.schema import Model, Number, Whole

MOST_ROWS = 10_000_000
LARGEST_VALUE = 1e100  # so that squares and their sums stay finite
MISS = 0.025  # on each side of an interval


class Samples(NamedTuple):
    """By [arm, treated first][step]. Steps are the trials of a series, or the patients so far."""

    n: Ints
    total: Floats
    """The sum of the outcomes: for yes and no, the count of yes."""
    squares: Floats
    """The sum of squared deviations from the arm's mean; NaN if it is not known."""

    @classmethod
    def of_counts(cls, n: Any, events: Any) -> Self:
        n, events = np.asarray(n, np.int64), np.asarray(events, np.float64)
        return cls(n, events, events - events**2 / np.maximum(n, 1))

    @classmethod
    def of_patients(cls, outcomes: Floats, members: Any, in_order: bool) -> Self:
        """`members` says, by [arm][patient], who is in each arm."""

        def summed(values: Any) -> Any:
            return values.cumsum(axis=1) if in_order else values.sum(axis=1, keepdims=True)

        # Deviations from each arm's first outcome keep the squares accurate, and 0 if all agree.
        first = outcomes[members.argmax(axis=1)][:, None]
        n, deviations = summed(members), (outcomes - first) * members
        total = summed(deviations)
        squares = (summed(deviations**2) - total**2 / np.maximum(n, 1)).clip(0)
        return cls(n, total + n * first, squares)

    @property
    def arms(self) -> int:
        return len(self.n)

    @property
    def sizes(self) -> Ints:
        return self.n.sum(axis=0)

    @property
    def balance(self) -> Floats:
        """The inverse variance of the mean, or of the difference of means, at an sd of 1."""
        return self.n[0] * 1.0 if self.arms == 1 else self.n.prod(axis=0) / self.sizes

    @property
    def difference(self) -> Floats:
        """The mean, or the treated mean minus the control mean."""
        means = self.total / np.maximum(self.n, 1)
        return means[0] if self.arms == 1 else means[0] - means[1]

    @property
    def first_with_all_arms(self) -> int:
        """The first size at which each arm has a patient. Data may open with a run in one arm."""
        return int(self.sizes[np.argmax(self.n.min(axis=0) > 0)])

    def at(self, steps: Any) -> "Samples":
        return Samples(self.n[:, steps], self.total[:, steps], self.squares[:, steps])


def paired_differences(first: Floats, second: Floats) -> Floats:
    """Differences that vary by no more than the rounding of the values are made equal."""
    values, differences = np.array([first, second]), first - second
    with np.errstate(over="ignore"):
        # Statistical packages often store decimals in single precision.
        single = (values.astype(np.float32) == values).all() and (values % 1).any()
    rounding = np.finfo(np.float32 if single else np.float64).eps * abs(values).max()
    if np.ptp(differences) <= 2 * rounding:
        return np.full(len(differences), differences.mean())
    return differences


def as_list(value: Any) -> Any:
    return np.atleast_1d(np.asarray(value, dtype=object)).tolist()


ByArm, Arms = BeforeValidator(as_list), Field(min_length=1, max_length=2)
Value = Annotated[Number, Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]


class Summary(Model):
    """{n, successes} or {n, mean, sd}. With two arms each is a pair, treated first."""

    n: Annotated[tuple[Annotated[int, Field(ge=1, le=MOST_ROWS), Whole], ...], Arms, ByArm]
    successes: Annotated[tuple[Annotated[int, Field(ge=0), Whole], ...], Arms, ByArm] | None = None
    mean: Annotated[tuple[Value, ...], Arms, ByArm] | None = None
    sd: Annotated[tuple[Annotated[Value, Field(ge=0)], ...], Arms, ByArm] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.successes is None) == (self.mean is None) or (self.successes and self.sd):
            raise InputError("give n with successes, or n with mean and sd")
        for key, values in self:
            if values is not None and len(values) != len(self.n):
                raise InputError(f"n and {key} need one value each for every arm")
        for successes, n in zip(self.successes or (), self.n, strict=False):
            if successes > n:
                raise InputError(f"successes ({successes}) cannot exceed n ({n})")
        return self

    def samples(self) -> Samples:
        n = np.array(self.n)[:, None]
        if self.successes:
            return Samples.of_counts(n, np.array(self.successes)[:, None])
        sd = np.array(self.sd or np.nan, ndmin=1)[:, None]
        return Samples(n, n * np.array(self.mean)[:, None], (n - 1) * sd**2)
