"""Where sampled trials end under a boundary, for designs whose chances have to be simulated."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from regsim.trials.arrays import Floats, Ints, Labels, kernel
from regsim.trials.boundary import CONTINUE, Boundary, label_of
from regsim.trials.families.family import Truth
from regsim.trials.simulation import batches, sample
from regsim.trials.trial import Trial

Ends = Iterator[tuple[Ints, Floats]]
"""The look and the statistic at which trials stop, a batch at a time."""
Sampler = Callable[[Trial, Boundary, Truth, range, int, int], Ends]


def fresh_ends(
    trial: Trial, boundary: Boundary, truth: Truth, numbers: range, seed: int, lean: int
) -> Ends:
    for batch in batches(len(numbers)):
        some = np.arange(batch.start, batch.stop) + numbers.start
        yield sample(trial, boundary, truth, some, seed, lean=lean)[:2]


def whole_paths(trial: Trial, truth: Truth, numbers: range, seed: int, lean: int) -> Floats:
    """The statistic at every look, for trials that never stop early."""
    paths, boundary = np.empty((len(numbers), len(trial.looks))), Boundary.to_the_end(trial.looks)
    sample(trial, boundary, truth, np.arange(numbers.start, numbers.stop), seed, paths, lean)
    return paths


class Replay:
    """A sampler that keeps whole paths, so that another boundary costs no new patients."""

    MOST_KEPT = 3_000_000  # statistics in one sample

    def __init__(self) -> None:
        self._paths = lru_cache(maxsize=16)(whole_paths)

    def __call__(
        self, trial: Trial, boundary: Boundary, truth: Truth, numbers: range, seed: int, lean: int
    ) -> Ends:
        if len(numbers) * len(trial.looks) > self.MOST_KEPT:
            return fresh_ends(trial, boundary, truth, numbers, seed, lean)
        paths = self._paths(trial, truth, numbers, seed, lean)
        return iter([first_stops(paths, boundary.cuts, boundary.labels)])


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
