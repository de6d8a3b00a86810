"""Several trials of one drug, as one bet that is carried on from each to the next (Shafer)."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from regsim.assessment.evidence import MISS, Estimate, OfEvents, evidence_of
from regsim.assessment.samples import Samples
from regsim.trials.arrays import Floats, Ints
from regsim.trials.endpoints import Endpoint


@dataclass(frozen=True)
class Series:
    n: Ints
    """Each trial's patients."""
    log_capital: Floats
    """After each trial, from a stake of 1."""
    peak_log_capital: float
    peak_trial: int
    """The trial after which capital peaked, from 1; 0 if it never rose above the stake."""
    dynamic_p: float
    """1 / the peak. It bounds the null's chance of ever getting so high, and is not a ratio."""


def series_of(endpoint: Endpoint, trials: Samples, sides: int) -> tuple[Series, Estimate, float]:
    """The series, its pooled estimate, and its nominal p-value."""
    if trials.arms == 1:
        # Pooling lets a prior learn from earlier trials. For a point alternative it is the product.
        so_far = Samples.of_counts(trials.n.cumsum(axis=1), trials.total.cumsum(axis=1))
        pooled = evidence_of(endpoint, so_far)
        capital = pooled.log_lrs(np.arange(len(pooled.sizes)))
        estimate, p = pooled.estimate(), pooled.p_nominal(sides)
    else:
        each = [evidence_of(endpoint, trials.at([index])) for index in range(len(trials.sizes))]
        capital = np.cumsum([trial.log_lr for trial in each])
        estimate, p = _stratified([trial for trial in each if isinstance(trial, OfEvents)], sides)
    from_stake = np.append(0, capital)
    peak = float(from_stake.max())
    return (
        Series(trials.sizes, capital, peak, int(from_stake.argmax()), math.exp(-peak)),
        estimate,
        p,
    )


def _stratified(trials: list[OfEvents], sides: int) -> tuple[Estimate, float]:
    """Peto's one-step odds ratio and its score test, which compare the arms within each trial."""
    surplus = sum(trial.surplus[0] for trial in trials)
    variance = sum(trial.variance[0] for trial in trials)
    method = "Peto's approximation, for one effect in all the trials"
    if not variance:
        return Estimate("odds ratio", math.nan, (0.0, math.inf), method), 1.0
    reach = -scipy.special.ndtri(MISS) / math.sqrt(variance)
    value, low, high = np.exp((surplus / variance + np.array([0, -reach, reach])).clip(-700, 700))
    z = trials[0].statistic.direction * surplus / math.sqrt(variance)
    p = sides * scipy.special.ndtr(-abs(z) if sides == 2 else -z)
    return Estimate("odds ratio", float(value), (float(low), float(high)), method), float(p)
