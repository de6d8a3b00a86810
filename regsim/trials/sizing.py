"""The smallest trial that reaches a given power."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache

import scipy

from regsim.errors import InputError
from regsim.trials.alpha_rules import AlphaRule
from regsim.trials.cores import on_all_cores
from regsim.trials.designs import Design
from regsim.trials.evaluation import DEFAULT_SAMPLING, characteristics
from regsim.trials.futility import FewSuccesses
from regsim.trials.sponsor_type import ANY_SPONSOR, Effect, SponsorType
from regsim.trials.thresholds import Successes, ThresholdLike, as_threshold
from regsim.trials.trial import Trial

MOST_LOOKS_TRIED = 5_000
_SIZES_AT_ONCE = 16


class PowerCurve:
    """A design's power at each size. Boundaries, with their alpha and beta, are worked out anew."""

    def __init__(
        self, design: Design, trial_of: Callable[[Design], Trial], truth: Effect,
        threshold: ThresholdLike, sponsor: SponsorType = ANY_SPONSOR,
    ) -> None:  # fmt: skip
        self.design, self._trial_of, self.truth, self.sponsor = design, trial_of, truth, sponsor
        self.threshold = as_threshold(threshold)
        futility = getattr(design, "futility", None)
        if isinstance(self.threshold, Successes) or isinstance(futility, FewSuccesses):
            raise InputError(
                "power: a cut on successes holds only at the sizes that it was made for; give the "
                "cuts as z or p to search other sizes"
            )
        self._trial, self._chances = cache(self._resized), cache(self._evaluate)
        if len(design.sizes) > 1 and self._trial(design.size) is None:
            raise InputError("power: a threshold for each listed size says nothing of other sizes")

    def _resized(self, size: int) -> Trial | None:
        try:
            trial = self._trial_of(self.design.resized(size))
            trial.check_threshold(self.threshold)
        except InputError:  # too small for its looks, or larger than the design allows
            return None
        return trial

    def _too_large(self, size: int) -> bool:
        return (trial := self._trial(size)) is None or len(trial.looks) > MOST_LOOKS_TRIED

    def _evaluate(self, size: int) -> tuple[float, float]:
        """The power, and the chance of running to the last look."""
        if (trial := self._trial(size)) is None:
            return 0.0, 0.0
        region, sampling = trial.region(self.threshold), DEFAULT_SAMPLING.for_trial(trial)
        result = characteristics(
            trial, [self.truth], trial.boundary(region, sponsor=self.sponsor),
            region, sampling, self.sponsor.lean, wins=self.threshold.trials,
        )  # fmt: skip
        return result.approval[0], result.stopping[0, -1]

    def power(self, size: int) -> float:
        return self._chances(size)[0]

    def sizes_for(self, goal: float) -> tuple[int, int] | None:
        """The smallest size whose power is at least `goal`, and the size from which it stays so.

        They differ with counts, where power is a sawtooth in the size. None if no size is found.
        """
        if (found := self._a_rise_to(goal)) is None:
            return None
        if not self._has_teeth(found):
            return found, found
        enough = [size for size in self._nearby(found, -1, goal) if self.power(size) >= goal]
        short = [size for size in self._nearby(found, 1, goal) if self.power(size) < goal]
        return min(enough, default=found), max(short, default=found - 1) + 1

    def _a_rise_to(self, goal: float) -> int | None:
        """A size that reaches the goal, where the one before does not.

        The search ends at the limit on patients or on looks, or where every trial stops early and
        doubling the size adds nothing.
        """
        smaller, size = 0, self.design.size
        while self.power(size) < goal:
            larger = 2 * size
            if self._too_large(larger):
                larger = size + bisect_left(range(size + 1, larger), True, key=self._too_large)
            if larger == size:
                return None
            (before, unfinished), (after, _) = self._chances(size), self._chances(larger)
            if before > 1e-6 and abs(after - before) < 1e-9 and unfinished < 1e-9:
                return None
            smaller, size = size, larger
        return self._close_in(smaller, size, goal)

    def _close_in(self, short: int, enough: int, goal: float) -> int:
        """The z of the power is nearly linear in √n, so interpolate a few times before halving."""
        guesses = 5
        while enough - short > 1:
            size = (short + enough) // 2
            low, high, needed = scipy.special.ndtri([self.power(short), self.power(enough), goal])
            if guesses and -math.inf < low < high < math.inf:
                root = short**0.5 + (enough**0.5 - short**0.5) * (needed - low) / (high - low)
                size, guesses = min(max(round(root**2), short + 1), enough - 1), guesses - 1
            short, enough = (short, size) if self.power(size) >= goal else (size, enough)
        return enough

    def _has_teeth(self, size: int) -> bool:
        trial = self._trial(size)
        assert trial is not None
        # Where every patient is a look, one more look at the same cuts can only add wins.
        only_adds_a_look = (
            getattr(trial.design, "looks", 1) is None
            and trial.design.follows_ratio
            and trial.design.follows_goal()
            and trial.design.monotone
            and not isinstance(self.threshold, AlphaRule)
        )
        return trial.statistic.has_ties and not only_adds_a_look

    def _nearby(self, start: int, step: int, goal: float) -> Iterator[int]:
        """Sizes from `start` on, until power is farther from the goal than a tooth is high.

        A tooth is one count's worth of z. Power climbs that much within a few times √n patients,
        but rare outcomes make teeth long as well: one for each that the null expects.
        """
        trial = self._trial(start)
        assert trial is not None
        height = 1.5 / trial.statistic.count_spread(start)
        length = 1 / min(trial.endpoint.null, 1 - trial.endpoint.null)
        reach = math.ceil(10 * start**0.5 + 20 + 3 * length)
        sizes = range(start + step, max(start + step * reach, 0), step)
        for first in range(0, len(sizes), _SIZES_AT_ONCE):
            some = sizes[first : first + _SIZES_AT_ONCE]
            for size, power in zip(some, list(on_all_cores(self.power, some)), strict=True):
                if step > 0 and self._too_large(size):
                    return
                yield size
                excess = scipy.special.ndtri(power) - scipy.special.ndtri(goal)
                if step * excess > height and power > 0:
                    return
