"""Results as journals print them: an estimate, with a standard error or a 95% interval."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, NamedTuple, Self

import numpy as np
import scipy
from pydantic import BeforeValidator, Field, model_validator

from regsim.assessment.samples import MISS, MOST_ROWS, Value, as_list
from regsim.errors import InputError, naming
from regsim.trials.arrays import Floats, Ints
from regsim.trials.schema import Model, Whole

MOST_LOPSIDED = 1.25  # the longer half of an interval over the shorter, beyond any rounding
SMALLEST_SE = 1e-50  # so that information stays finite


class Published(Model):
    """{n, estimate, se} or {n, estimate, interval}. The `se` of a ratio is that of its log."""

    n: Annotated[int, Field(ge=1, le=MOST_ROWS), Whole]
    estimate: Value
    se: Annotated[Value, Field(gt=0)] | None = None
    interval: Annotated[tuple[Value, ...], BeforeValidator(as_list)] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.se is None) == (self.interval is None):
            raise InputError("give n and estimate with either se or interval")
        if self.interval is None:
            return self
        if len(self.interval) != 2:
            raise InputError(f"interval: give its two ends, not {len(self.interval)}")
        low, high = self.interval
        if not low <= self.estimate <= high or low == high:
            raise InputError(
                f"interval: it should run from below the estimate of {self.estimate:g} to above "
                f"it, not from {low:g} to {high:g}"
            )
        return self

    @property
    def could_be_ratio(self) -> bool:
        return min(self.interval or [self.estimate]) > 0

    def is_lopsided(self, logged: bool, allowed: float = MOST_LOPSIDED) -> bool:
        """Whether one half of the interval is too long, however its numbers were rounded."""
        if self.interval is None:
            return False
        printed = np.array([self.interval[0], self.estimate, self.interval[1]])
        rounding = 0.4999 * _last_digit(printed, logged)
        for shift in (rounding, -rounding):  # first in favour of the lower half, then the upper
            values = printed + shift * np.array([-1, 1, -1])
            lower, upper = np.diff(np.log(values) if logged else values)
            favoured, other = (lower, upper) if shift > 0 else (upper, lower)
            if other > allowed * favoured:
                return True
        return False

    def on_scale(self, logged: bool, df: float) -> tuple[float, float]:
        """The estimate, or its log, and the standard error. Intervals are t's with this `df`."""
        if logged and not self.could_be_ratio:
            field = "estimate" if self.estimate <= 0 else "interval"
            raise InputError(f"{field}: a ratio is above 0; give the ratio itself, not its log")
        self._refuse_lopsided(logged)
        scale = math.log if logged else float
        se = self.se
        if self.interval is not None:
            low, high = map(scale, self.interval)
            se = (high - low) / (2 * quantile(df))
        if se is None or se < SMALLEST_SE * max(abs(scale(self.estimate)), 1):
            raise InputError(f"se: {se:g} is too small to be a standard error")
        return scale(self.estimate), se

    def _refuse_lopsided(self, logged: bool) -> None:
        if self.interval is None or not self.is_lopsided(logged):
            return
        taken, other = ("a ratio", "a difference") if logged else ("a difference", "a ratio")
        if self.could_be_ratio and not self.is_lopsided(not logged):
            hint = f"it would suit {other}, so check the hypotheses, or look for a typo"
        else:
            hint = "look for a typo, or give the standard error"
        raise InputError(
            f"interval: {self.interval[0]:g} to {self.interval[1]:g} is lopsided about "
            f"{self.estimate:g} for {taken}; {hint}"
        )


def quantile(df: float) -> float:
    """Half the width of a 95% interval, in standard errors."""
    return -float(scipy.special.ndtri(MISS) if df == math.inf else scipy.special.stdtrit(df, MISS))


def _last_digit(printed: Floats, logged: bool) -> float:
    """The unit that they were rounded to. Zeros at the end are lost, so assume the usual ones."""
    finest = min(int(Decimal(repr(value)).as_tuple().exponent) for value in printed.tolist())
    usual = -2 if logged else math.floor(math.log10(abs(printed).max())) - 1
    return 10.0 ** min(finest, usual)


class Estimates(NamedTuple):
    """One published trial, or a series."""

    trials: Sequence[Published]
    places: Sequence[str] = ("data",)
    """Where each came from, for messages."""

    @property
    def sizes(self) -> Ints:
        return np.array([trial.n for trial in self.trials])

    def on_scale(self, logged: bool, df: float = math.inf) -> tuple[Floats, Floats]:
        """Each trial's estimate, or its log, and each one's standard error."""
        found = []
        for trial, place in zip(self.trials, self.places, strict=True):
            with naming(place):
                found.append(trial.on_scale(logged, df))
        values, errors = np.array(found).T
        return values, errors

    def at(self, steps: list[int]) -> "Estimates":
        return Estimates([self.trials[i] for i in steps], [self.places[i] for i in steps])

    def are_ratios(self) -> bool | None:
        """None where their numbers leave it open."""
        if not all(trial.could_be_ratio for trial in self.trials):
            return False
        # Only a ratio's interval is uneven, but a narrow one is even to the digits printed.
        uneven = any(trial.is_lopsided(logged=False, allowed=1) for trial in self.trials)
        if uneven and not any(trial.is_lopsided(logged=True, allowed=1) for trial in self.trials):
            return True
        return None
