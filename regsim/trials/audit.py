"""How an allocation rule treats patients and evidence, from the case books of simulated trials."""

from dataclasses import dataclass

import numpy as np

from regsim.trials.arrays import Floats
from regsim.trials.boundary import Boundary
from regsim.trials.evaluation import Sampling
from regsim.trials.kernels.patients import CHANCE, COVARIATES, TREATED
from regsim.trials.randomness import Purpose, branches, stream
from regsim.trials.statistics.allocated import Allocated
from regsim.trials.statistics.statistic import Stops
from regsim.trials.trial import Trial

AUDIT_SAMPLE = Sampling(trials=20_000, seed=3, steps=100)


@dataclass(frozen=True)
class Audit:
    """Means over trials of a drug that works, each with its standard error."""

    trials: int
    bias: float
    """The estimate minus the effect. Stopping early adds a bias of its own."""
    bias_se: float
    predictability: float
    """The investigator's rate of right guesses at the next assignment."""
    predictability_se: float
    arm_imbalance: float
    """The difference between the sizes of the arms."""
    arm_imbalance_se: float
    covariate_imbalance: float
    """The same difference within a half of a covariate, averaged over all the halves."""
    covariate_imbalance_se: float
    worse_treated: float
    """The patients who get the treatment that is worse for them."""
    worse_treated_se: float


def case_books(
    test_statistic: Allocated, boundary: Boundary, effect: float, numbers: range, seed: int
) -> tuple[Stops, Floats]:
    """Run trials and keep every patient's record, by [trial][patient][column]."""
    keys = branches(stream(seed, Purpose.PATIENTS), np.array(numbers))
    books = np.zeros((len(keys), boundary.looks[-1], COVARIATES + test_statistic.covariates))
    effects, head_starts = np.full(len(keys), effect), np.zeros(len(keys))
    stops = test_statistic.sample(
        boundary, boundary.looks, keys, effects, head_starts, case_books=books
    )
    return stops, books


def audit(trial: Trial, boundary: Boundary, lean: int) -> Audit:
    test_statistic = trial.statistic.leaning(lean)
    assert isinstance(test_statistic, Allocated)
    trials, at_once = AUDIT_SAMPLE.for_trial(trial).trials, max(200_000 // trial.looks[-1], 1)
    batches = (range(trials)[start : start + at_once] for start in range(0, trials, at_once))
    figures = np.concatenate(
        [_figures(test_statistic, boundary, numbers) for numbers in batches], axis=1
    )
    # A trial with an empty arm has no estimate.
    counted = np.ma.masked_invalid(figures)
    errors = counted.std(axis=1, ddof=1) / np.sqrt(counted.count(axis=1))
    return Audit(trials, *np.ravel([counted.mean(axis=1), errors], order="F").tolist())


def _figures(test_statistic: Allocated, boundary: Boundary, numbers: range) -> Floats:
    assert isinstance(test_statistic.alternative, float)
    stops, books = case_books(
        test_statistic, boundary, test_statistic.alternative, numbers, AUDIT_SAMPLE.seed
    )
    n = boundary.looks[stops.look]
    enrolled = np.arange(books.shape[1]) < n[:, None]
    sign, covariates = (2 * books[..., TREATED] - 1) * enrolled, books[..., COVARIATES:]
    foresight = abs(books[..., CHANCE] - 0.5) * enrolled * test_statistic.allocation.steerable
    imbalance, upper_imbalances = sign.sum(axis=1), np.einsum("tp,tpc->tc", sign, covariates > 0)
    within_halves = abs(upper_imbalances) + abs(imbalance[:, None] - upper_imbalances)
    _, _, effect, slope = test_statistic.hypothesis
    benefit = effect + slope * covariates[..., 0] if test_statistic.covariates else effect
    return np.array(
        [
            stops.estimate - test_statistic.alternative,
            0.5 + foresight.sum(axis=1) / n,
            abs(imbalance),
            within_halves.sum(axis=1) / max(2 * test_statistic.covariates, 1),
            (sign * benefit < 0).sum(axis=1),
        ]
    )
