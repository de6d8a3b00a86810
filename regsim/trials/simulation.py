"""Sample trials."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from regsim.trials.arrays import Bools, Floats, Ints
from regsim.trials.boundary import Boundary
from regsim.trials.designs import Design
from regsim.trials.endpoints import Endpoint
from regsim.trials.randomness import Purpose, branches, stream, uniforms
from regsim.trials.schema import Lean, Seed, Whole, checked, validator
from regsim.trials.statistics.statistic import NO_PATHS, Effect, Stops
from regsim.trials.thresholds import Threshold
from regsim.trials.trial import Trial

MOST_TRIALS = 100_000_000
_BATCH = 16_384  # small enough for a batch's columns to stay in the processor's cache

check_threshold = validator(Threshold)
check_lean = validator(Lean)
check_seed = validator(Seed)
check_trials = validator(Annotated[int, Field(ge=1, le=MOST_TRIALS), Whole])


@dataclass(frozen=True)
class Simulation:
    """One entry for each sampled trial."""

    n: Ints
    log_lr: Floats
    approved: Bools
    estimate: Floats


def sample(
    trial: Trial, boundary: Boundary, truth: Effect, numbers: Ints, seed: int,
    paths: Floats = NO_PATHS, lean: int = 0,
) -> Stops:  # fmt: skip
    """Run the trials that `seed` gives these numbers."""
    effects = trial.statistic.effects(truth, uniforms(stream(seed, Purpose.EFFECT), numbers))
    keys = branches(stream(seed, Purpose.PATIENTS), numbers)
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
    region = trial.region(checked(check_threshold, threshold, "threshold"))
    boundary = trial.boundary(region)
    result = Simulation(
        np.empty(trials, np.int64), np.empty(trials), np.empty(trials, bool), np.empty(trials)
    )
    for batch in batches(trials):
        stops = sample(trial, boundary, truth, np.arange(batch.start, batch.stop), seed, lean=lean)
        result.n[batch] = n = trial.looks[stops.look]
        result.log_lr[batch] = trial.statistic.log_lr(stops.statistic, n)
        result.approved[batch] = region.holds(stops.look, stops.statistic)
        result.estimate[batch] = stops.estimate
    return result
