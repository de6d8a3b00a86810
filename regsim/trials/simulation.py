"""Sample trials."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from regsim.trials.arrays import Bools, Floats, Ints
from regsim.trials.boundary import Boundary, Region
from regsim.trials.designs import Design
from regsim.trials.endpoints import Endpoint
from regsim.trials.randomness import Purpose, branches, stream, uniforms
from regsim.trials.schema import Lean, Seed, Whole, checked, validator
from regsim.trials.sponsor_type import Effect
from regsim.trials.statistics.statistic import NO_PATHS, Stops
from regsim.trials.thresholds import ThresholdLike, as_threshold
from regsim.trials.trial import Trial

MOST_TRIALS = 100_000_000
_BATCH = 16_384  # small enough for a batch's columns to stay in the processor's cache

check_threshold = validator(ThresholdLike)
check_lean = validator(Lean)
check_seed = validator(Seed)
check_trials = validator(Annotated[int, Field(ge=1, le=MOST_TRIALS), Whole])


@dataclass(frozen=True)
class Simulation:
    """One entry for each sampled trial; where several must be won, for each programme of them."""

    n: Ints
    log_lr: Floats
    approved: Bools
    estimate: Floats
    """That of the last trial."""


def sample(
    trial: Trial, boundary: Boundary, truth: Effect, numbers: Ints, seed: int,
    paths: Floats = NO_PATHS, lean: int = 0, repeat: int = 0,
) -> Stops:  # fmt: skip
    """Run the trials that `seed` gives these numbers. A `repeat` has the same drugs."""
    effects = trial.statistic.effects(truth, uniforms(stream(seed, Purpose.EFFECT), numbers))
    path = (Purpose.PATIENTS, repeat) if repeat else (Purpose.PATIENTS,)
    keys = branches(stream(seed, *path), numbers)
    test_statistic = trial.statistic.leaning(lean)
    return test_statistic.sample(boundary, trial.looks, keys, effects, np.zeros(len(keys)), paths)


def batches(trials: int, size: int = _BATCH) -> list[slice]:
    return [slice(start, min(start + size, trials)) for start in range(0, trials, size)]


def simulate(
    design: Design | dict[str, Any],
    endpoint: Endpoint | dict[str, Any],
    threshold: Any,
    truth: Any = None,
    trials: int = 10_000,
    seed: int = 1,
    *,
    lean: int = 1,
) -> Simulation:
    """Sample trials of a drug whose effect is `truth`: a number or a prior.

    `truth` defaults to the alternative. More `trials` extend the same sample. `lean` is the
    investigator's, where the allocation can be steered.
    """
    trial = Trial(Endpoint.parse(endpoint, "endpoint"), Design.parse(design, "design"))
    trials, seed = checked(check_trials, trials, "trials"), checked(check_seed, seed, "seed")
    lean = checked(check_lean, lean, "lean")
    truth = trial.endpoint.alternative if truth is None else truth
    truth = checked(trial.endpoint.truth, truth, "truth")
    threshold = checked(check_threshold, threshold, "threshold")
    region, wins = trial.region(threshold), as_threshold(threshold).trials
    boundary = trial.boundary(region)
    result = Simulation(
        np.empty(trials, np.int64), np.empty(trials), np.empty(trials, bool), np.empty(trials)
    )
    for batch in batches(trials):
        numbers = np.arange(batch.start, batch.stop)
        found = _programmes(trial, boundary, region, wins, truth, numbers, seed, lean)
        result.n[batch], result.log_lr[batch], result.approved[batch], result.estimate[batch] = (
            found
        )
    return result


def _programmes(
    trial: Trial, boundary: Boundary, region: Region, wins: int, truth: Effect, numbers: Ints,
    seed: int, lean: int,
) -> tuple[Ints, Floats, Bools, Floats]:  # fmt: skip
    """Each drug's patients, pooled log ratio, approval and last estimate."""

    def run(drugs: Ints, repeat: int) -> tuple[Ints, Floats, Bools, Floats]:
        stops = sample(trial, boundary, truth, drugs, seed, lean=lean, repeat=repeat)
        n, won = trial.looks[stops.look], trial.approves(region, stops.look, stops.statistic)
        return n, trial.statistic.totals(stops.statistic, n, stops.sd), won, stops.estimate

    n, totals, approved, estimate = run(numbers, 0)
    for repeat in range(1, wins):
        winners = np.flatnonzero(approved)
        more_n, more_totals, approved[winners], estimate[winners] = run(numbers[winners], repeat)
        n[winners] += more_n
        totals[:, winners] += more_totals
    return n, trial.statistic.pooled_log_lr(totals), approved, estimate
