"""The likelihood ratio of two mixtures of effects.

The statistic belongs to an exponential family: an effect's log likelihood is

    natural · statistic − cumulant · exposure

where the exposure is the information of a score, or the patients behind a count. The effects that
work all have a larger natural parameter than the rest, so the ratio rises with the statistic.
"""

import math

import numpy as np

from regsim.trials.arrays import Floats, kernel

NATURAL, CUMULANT, LOG_WEIGHT = range(3)  # the rows of a mixture, which has a column an effect


@kernel
def _log_likelihood(mixture: Floats, statistic: float, exposure: float) -> tuple[float, float]:
    """The mixture's log likelihood, and its slope in the statistic."""
    natural, cumulant, log_weight = mixture[NATURAL], mixture[CUMULANT], mixture[LOG_WEIGHT]
    peak = -np.inf
    for i in range(len(natural)):
        peak = max(peak, log_weight[i] + natural[i] * statistic - cumulant[i] * exposure)
    total = moment = 0.0
    for i in range(len(natural)):
        log_term = log_weight[i] + natural[i] * statistic - cumulant[i] * exposure - peak
        if log_term > -36:
            term = math.exp(log_term)
            total += term
            moment += term * natural[i]
    return peak + math.log(total), moment / total


@kernel
def log_ratios(working: Floats, others: Floats, statistics: Floats, exposures: Floats) -> Floats:
    result = np.empty(len(statistics))
    for i in range(len(statistics)):
        above, _ = _log_likelihood(working, statistics[i], exposures[i])
        below, _ = _log_likelihood(others, statistics[i], exposures[i])
        result[i] = above - below
    return result


@kernel
def cuts(working: Floats, others: Floats, log_thresholds: Floats, exposures: Floats) -> Floats:
    """The statistic at which the log ratio reaches each threshold: Newton's steps, in a bracket."""
    result = log_thresholds.copy()
    cut = 0.0
    for look in range(len(result)):
        if math.isinf(log_thresholds[look]):
            continue
        low, high = -np.inf, np.inf
        for _ in range(200):
            above, rise = _log_likelihood(working, cut, exposures[look])
            below, fall = _log_likelihood(others, cut, exposures[look])
            excess = above - below - log_thresholds[look]
            if excess < 0:
                low = cut
            else:
                high = cut
            step = -excess / (rise - fall)
            if abs(step) < 1e-12 * (1 + abs(cut)):
                cut += step
                break
            cut = cut + step if low < cut + step < high else (low + high) / 2
        result[look] = cut
    return result
