"""Where sampled trials end under a boundary, for designs whose chances have to be simulated."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from cachetools import LRUCache

from regsim.trials.arrays import Floats, Ints, Labels, kernel
from regsim.trials.boundary import CONTINUE, Boundary, label_of
from regsim.trials.cores import on_all_cores
from regsim.trials.simulation import batches, sample
from regsim.trials.sponsor_type import Effect
from regsim.trials.trial import Trial

T = TypeVar("T")
Ends = Iterator[tuple[Ints, Floats]]
"""The look and the statistic at which trials stop, a batch at a time."""
Sampler = Callable[[Trial, Boundary, Effect, range, int, int], Ends]


def _in_batches(work: Callable[[slice], T], trials: int) -> Iterator[T]:
    """A trial's draws depend on its number alone, so the order of the work does not matter."""
    return on_all_cores(work, batches(trials, max(min(trials // 8, 16_384), 1)))


def fresh_ends(
    trial: Trial, boundary: Boundary, truth: Effect, numbers: range, seed: int, lean: int
) -> Ends:
    def ends(batch: slice) -> tuple[Ints, Floats]:
        some = np.arange(batch.start, batch.stop) + numbers.start
        return sample(trial, boundary, truth, some, seed, lean=lean)[:2]

    return _in_batches(ends, len(numbers))


def whole_paths(trial: Trial, truth: Effect, numbers: range, seed: int, lean: int) -> Floats:
    """The statistic at every look, for trials that never stop early."""
    boundary = Boundary.to_the_end(trial.looks)

    def paths(batch: slice) -> Floats:
        some = np.arange(batch.start, batch.stop) + numbers.start
        filled = np.empty((len(some), len(trial.looks)))
        sample(trial, boundary, truth, some, seed, filled, lean)
        return filled

    return np.concatenate(list(_in_batches(paths, len(numbers))))


class Replay:
    """A sampler that keeps whole paths, so that another boundary costs no new patients."""

    MOST_KEPT = 4_000_000  # statistics in one sample

    def __init__(self) -> None:
        self._paths: LRUCache[object, Floats] = LRUCache(16 * self.MOST_KEPT, getsizeof=np.size)

    def __call__(
        self, trial: Trial, boundary: Boundary, truth: Effect, numbers: range, seed: int, lean: int
    ) -> Ends:
        if len(numbers) * len(trial.looks) > self.MOST_KEPT:
            return fresh_ends(trial, boundary, truth, numbers, seed, lean)
        lean = lean if trial.design.steerable else 0
        patients = trial.endpoint, type(trial.statistic), trial.design.allocation
        key = *patients, trial.looks.tobytes(), truth, numbers, seed, lean
        if key not in self._paths:
            self._paths[key] = whole_paths(trial, truth, numbers, seed, lean)
        return iter([first_stops(self._paths[key], boundary.cuts, boundary.labels)])


@kernel
def first_stops(paths: Floats, cuts: Floats, labels: Labels) -> tuple[Ints, Floats]:
    """The look and the statistic at which each path first stops, or else its last."""
    stopped, statistics = np.empty(len(paths), np.int64), np.empty(len(paths))
    for trial in range(len(paths)):
        for look in range(paths.shape[1]):
            if label_of(cuts, labels, look, paths[trial, look]) != CONTINUE:
                break
        stopped[trial], statistics[trial] = look, paths[trial, look]
    return stopped, statistics
